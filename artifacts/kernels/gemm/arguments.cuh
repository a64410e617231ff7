// What a caller gives either kernel's launcher, and the host code that the two share.
#pragma once

#include <climits>

#include "config.cuh"
#include "harness/wait.cuh"
#include "ptx/tensor_map.cuh"

namespace gemm {

// Pitches count elements; that of a transposed operand is from one k to the next. With groups, B is their
// matrices one above the other. D must not overlap A or B.
struct Arguments {
  void* d;
  const void *a, *b;
  int64_t m, n, k, d_pitch, a_pitch, b_pitch;
  Scales scale_a{}, scale_b{};
  const int* group_ends = nullptr;
  int64_t groups = 1;
};

// What a sweep may vary. The defaults are what it found best.
struct Tuning {
  int tiling = -1;  // a row of the table in ways.cuh. With neither this nor `height`, the launcher chooses.
  int split = 1;
  int height = 0;     // of a tile of the swapped kernel, which this selects
  int width = 128;    // of that tile: 64, 128 or 192
  bool tall = false;  // which of the two forms of width 128
  // Its team: so many blocks side by side share A by multicast, and so many stacked ones share B.
  int share_a = 1, share_b = 1;
  int blocks_an_sm = 1;  // where two fit: one has twice the stages, two let the next kernel start early
  int band_rows = 2048;
  bool zigzag = true;
  bool even_waves = true;
  bool short_box = true;
  bool evict_early = true;
  ptx::Evict kept = ptx::Evict::kNoHint;
  bool dependent_launch = true;  // the launch overlaps the end of the kernel before it
  int prefetch_steps = 4;        // of 128 rows of B, that a block asks for meanwhile
};

// Null, or why these arguments cannot be served.
template <typename Mode>
const char* refusal(const Arguments& x) {
  constexpr int64_t kLargest = INT_MAX - 1024, kBytes = sizeof(typename Mode::In);
  constexpr int kRowsPerColumn = kIsGated<typename Mode::Epilogue> ? 2 : 1;
  const auto misaligned = [](const void* address, int64_t pitch) {
    return (reinterpret_cast<uintptr_t>(address) | pitch * kBytes) % 16 != 0;
  };
  if (std::min({x.m, x.n, x.k, x.groups}) < 1) return "M, N, K and the number of groups must be at least 1";
  if (std::max({x.m, x.n, x.k, x.groups}) > kLargest || x.n * x.groups > kLargest / kRowsPerColumn) {
    return "M, K and the rows of B in all groups must each be below 2^31 - 1024";
  }
  const int64_t a_row = kMajorA<Mode> == ptx::Major::kK ? x.k : x.m,
                b_row = kMajorB<Mode> == ptx::Major::kK ? x.k : x.n;
  if (x.a_pitch < a_row || x.b_pitch < b_row || x.d_pitch < x.n) return "a pitch is shorter than its row";
  if (x.d == x.a || x.d == x.b) return "D cannot be A or B: other blocks still read what one has stored";
  // region: alignment
  if (misaligned(x.a, x.a_pitch) || misaligned(x.b, x.b_pitch)) {
    return "TMA cannot address A or B: each row must start on a multiple of 16 bytes; pad the rows";
  }
  // endregion
  if (x.groups > 1 && !x.group_ends) return "groups need their row ends";
  if (kBytes == 1 && !(x.scale_a.values && x.scale_b.values)) return "fp8 needs both scales";
  if (kIsTransposed<Mode> && x.group_ends) return "groups cannot have a transposed operand";
  return nullptr;
}

inline bool encode_matrix(CUtensorMap* map, const void* address, uint64_t bytes, uint64_t rows,
                          uint64_t columns, uint64_t pitch, uint32_t box_rows) {
  const auto type = bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
  const uint32_t box_columns = kRowBytes / bytes;
  return ptx::encode(map, {type,
                           address,
                           2,
                           {columns, rows},
                           {pitch * bytes},
                           {box_columns, box_rows},
                           ptx::Swizzle::k128B}) == CUDA_SUCCESS;
}

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Evicting one operand early helps only if the other then stays. A small D is left for the next kernel to
// find.
struct Hints {
  static constexpr int64_t kL2Share = 16 << 20;
  ptx::Evict spent, output;

  Hints(const Arguments& x, const Tuning& tuning, int bytes, ptx::Major a = ptx::Major::kK) {
    // A weight's gradient, whose A is transposed, was faster without.
    const bool band_fits_l2 =
        a == ptx::Major::kK && std::min<int64_t>(x.m, tuning.band_rows) * x.k * bytes <= kL2Share;
    spent = tuning.evict_early && band_fits_l2 ? ptx::Evict::kFirst : tuning.kept;
    output = tuning.evict_early && x.m * x.n * 2 > kL2Share ? ptx::Evict::kFirst : ptx::Evict::kNoHint;
  }
};

struct Launch {
  unsigned blocks, threads, cluster, shared_bytes;
  bool overlap;  // with the end of the kernel before
};

// Returns null, or a message.
template <typename Problem, typename Epilogue>
const char* start(void (*kernel)(Problem, Epilogue), const Problem& p, const Epilogue& epilogue,
                  const Launch& launch, cudaStream_t stream) {
  cudaLaunchAttribute attributes[2] = {{.id = cudaLaunchAttributeProgrammaticStreamSerialization},
                                       {.id = cudaLaunchAttributeClusterDimension}};
  attributes[0].val.programmaticStreamSerializationAllowed = launch.overlap;
  attributes[1].val.clusterDim = {launch.cluster, 1, 1};
  const cudaLaunchConfig_t config{launch.blocks, launch.threads, launch.shared_bytes,
                                  stream,        attributes,     launch.cluster > 1 ? 2u : 1u};
  kb::watch_waits();
  const cudaError_t status = cudaLaunchKernelEx(&config, kernel, p, epilogue);
  return status ? cudaGetErrorString(status) : nullptr;
}

}  // namespace gemm
