// The 4-bit GEMM computes D^T = W X^T: the weights are unpacked into wgmma's A registers, and the tokens are
// its N. Tiles, their order, the split of K and the way out are those of gemm/swapped/.
#pragma once

#include "../gemm/swapped/split.cuh"

namespace gemm::w4 {

using swapped::Position;
using swapped::Shared;
using swapped::Work;

constexpr int kColumns = 128;  // of D in a tile

// The weights come in slabs of 128 columns of D by 64 of K: 16 bytes for each of the 256 threads that
// multiply. A group's table is a plane of 128 scales, and then one of zero points if there are any.
constexpr int kSlabK = 64, kSlabBytes = kColumns * kSlabK / 2;
constexpr int kPlaneBytes = kColumns * 2;
constexpr int kLeastGroup = 32;

// The biases of the two columns of D that a thread holds. They lie 8 apart.
struct TwoBiases {
  float first, second;
  __device__ float operator()(float sum, Element at) const { return sum + (at.column & 8 ? second : first); }
};

// The short kernel serves few tokens, and two of its blocks fit an SM. The tall one has an SM to itself.
template <typename T, bool Tall>
struct Config {
  using In = T;
  using Out = T;
  using Epilogue = TwoBiases;
  static constexpr bool kTall = Tall;
  static constexpr int kConsumers = 2, kColumns = w4::kColumns;
  static constexpr int kMostRows = Tall ? 256 : 64;
  static constexpr int kThreads = 256 + (Tall ? 128 : 64);
  static constexpr int kSlabs = Tall ? 1 : 2, kTileK = kSlabs * kSlabK;  // in a stage
  static constexpr int kChunkRows = Tall ? 64 : 32, kChunkBytes = kChunkRows * 64 * 2;

  // wgmma's N is part of the instruction, so the kernel has a main loop for each height that this returns.
  __host__ __device__ static constexpr int height_for(int rows) {
    const int step = Tall || rows > 32 ? 16 : 8;
    return Tall && rows < 64 ? 64 : (rows + step - 1) / step * step;
  }
};

// A stage holds the slabs, their groups' tables and then the tokens. `a` describes the tokens; `b` is unused.
struct Problem : swapped::Problem {
  const uint8_t *slabs, *tables;
  int tile_slabs, tile_groups;  // of one tile's columns, over all of K
  int group_shift;              // k >> group_shift is the group
  int table_bytes;              // of one group
  int stage_table_bytes;
  int table_at[4];  // in a stage, for each 32 of K
  int tokens_at;
};

}  // namespace gemm::w4
