// What one GEMM kernel is, at compile time, and what it is told at run time.
// D[M, N] = epilogue(A[M, K] * B[N, K]^T), all row-major. Under a gated epilogue B has 2 N rows.
#pragma once

#include <cuda.h>

#include <algorithm>

#include "epilogues.cuh"
#include "ptx/ring.cuh"
#include "ptx/tma_hint.cuh"
#include "ptx/wgmma.cuh"

namespace gemm {

// region: tiling
enum class Schedule {
  kPlain,        // one consumer warpgroup
  kCooperative,  // two split the rows of each tile
  kPingPong,     // two take whole tiles in turn
};

// Blocks stacked along M share B by multicast, and blocks side by side share A.
template <Schedule S, int TileM, int TileN, int ClusterM = 1, int ClusterN = 1>
struct Tiling {
  static constexpr Schedule kSchedule = S;
  static constexpr int kTileM = TileM, kTileN = TileN, kClusterM = ClusterM, kClusterN = ClusterN;
  static constexpr int kCluster = ClusterM * ClusterN;
  static constexpr bool kCanSplit = kCluster == 1 && S != Schedule::kPingPong;
  static_assert(TileN >= 64 && TileN % 16 == 0 && (ClusterM == 1 || ClusterN == 1));
};
// endregion

enum class Sum {
  kDirect,       // all of K in wgmma's accumulators
  kPromoted,     // fp8: each 128 of K is added into ordinary fp32 registers
  kBlockScaled,  // likewise, times that block's scales
};

// A 16-bit mode whose A is stored [K, M], or whose B is stored [K, N], or both.
template <typename Plain, bool A, bool B>
struct Transposed : Plain {};

template <typename Mode>
constexpr ptx::Major kMajorA = ptx::Major::kK;
template <typename Mode>
constexpr ptx::Major kMajorB = ptx::Major::kK;
template <typename Plain, bool B>
constexpr ptx::Major kMajorA<Transposed<Plain, true, B>> = ptx::Major::kMN;
template <typename Plain, bool A>
constexpr ptx::Major kMajorB<Transposed<Plain, A, true>> = ptx::Major::kMN;
template <typename Mode>
constexpr bool kIsTransposed = kMajorA<Mode> != ptx::Major::kK || kMajorB<Mode> != ptx::Major::kK;

constexpr int kMaxSplit = 8;                              // the largest portable cluster
constexpr int kWholeSm = 227 << 10, kHalfSm = 113 << 10;  // the shared memory that a block may have
constexpr int kRowBytes = 128;                            // of K in one stage: one swizzle row
constexpr int kChunkRows = 16, kChunkColumns = 64;        // what a warp stores at a time
constexpr int kChunkBytes = kChunkRows * kChunkColumns * 2;

template <typename InType, typename OutType, Sum S = Sum::kDirect, typename EpilogueType = Identity>
struct Mode {
  using In = InType;
  using Out = OutType;
  using Epilogue = EpilogueType;
  static constexpr Sum kSum = S;
};

template <typename Mode, typename T>
struct Config : Mode, T {
  static constexpr int kTileK = kRowBytes / sizeof(typename Mode::In);
  static constexpr int kConsumers = T::kSchedule == Schedule::kPlain ? 1 : 2;
  static constexpr int kReaders = T::kSchedule == Schedule::kCooperative ? 2 : 1;  // warpgroups, of a stage
  static constexpr int kSlabs = T::kTileM / 64 / kReaders;  // of 64 rows, in a consumer
  static constexpr int kThreads = 128 * (1 + kConsumers);
  static constexpr bool kGated = kIsGated<typename Mode::Epilogue>;
  static constexpr int kOutN = kGated ? T::kTileN / 2 : T::kTileN;  // columns of D in a tile

  // The smallest tile leaves room for a block of the next kernel, which can then start early.
  static constexpr int kBlocksAnSm = T::kTileM * T::kTileN <= 64 * 64 ? 2 : 1;

  // region: budget
  // The ring gets what is left of 227 KiB after two chunks for each consumer warp, and the barriers.
  static constexpr int kStageBytes = (T::kTileM + T::kTileN) * kRowBytes;
  // Block scales ride beside a stage: one for each row of A, then one for each 32 rows of B.
  static constexpr int kScales = Mode::kSum == Sum::kBlockScaled ? T::kTileM + T::kTileN / 32 : 0;
  static constexpr int kStages =
      ((kBlocksAnSm == 1 ? kWholeSm : kHalfSm) - 256 - 4 * kConsumers * 2 * kChunkBytes) /
      (kStageBytes + 4 * kScales);
  // A promoted sum stores several chunks behind one fence, which is slow, and takes a third buffer if it
  // fits.
  static constexpr int kAtOnce = Mode::kSum == Sum::kDirect ? 1 : T::kTileN == 192 ? 3 : 2;
  static constexpr int kBuffers = kAtOnce == 3 ? 3 : 2;
  // A finished tile can wait in 16-bit form beside the next one's accumulators, if there is room.
  // A fused epilogue needs those registers for itself, as does a split sum with a scale. A gated one needs
  // some too, but leaves half the tile.
  static constexpr bool kDeferStore = T::kSchedule != Schedule::kPingPong && Mode::kSum == Sum::kDirect &&
                                      (kGated || std::is_same_v<typename Mode::Epilogue, Identity>) &&
                                      kSlabs * T::kTileN <= 256 &&
                                      (sizeof(typename Mode::In) == 2 || !T::kCanSplit);
  // endregion

  using Accumulators = float[kSlabs][T::kTileN / 2];
  using Position = ptx::RingPosition<kStages>;
};

// fp8 only. One float for the tensor; or, with block scales, one for each row of A or 128 rows of B, and
// each 128 of K. Each group's matrix of B starts a new row of scales.
struct Scales {
  const float* values;
  int64_t row_stride, k_stride;

  __device__ const float* at(int row, int step) const { return values + row * row_stride + step * k_stride; }
};

struct Problem {
  CUtensorMap a, b, d;
  CUtensorMap last_a;  // its box has only the `last_rows` that the last tile needs; 0 if there is none
  int last_rows;
  int m, n, k_steps;
  int a_rows;  // in A's box: less than a tile if M is
  int prefetch_steps;
  // Grouped: rows up to group_ends[g] are multiplied by the gth matrix of B, and rows past the last
  // end are zero. Null for one group.
  const int* group_ends;
  int groups;
  int halvings;  // of K: a tile is shared by a block for each part
  int band;      // cluster rows that are walked together
  bool zigzag;   // every second tile runs through K backwards
  // L2 hints: for the operand that the next wave has no use for, for the one that it reads again, and for D.
  ptx::Evict spent, kept, output;
  bool d_has_map;  // false if TMA cannot address D
  uint16_t* d_elements;
  int64_t d_pitch;
  Scales scale_a, scale_b;
};

}  // namespace gemm
