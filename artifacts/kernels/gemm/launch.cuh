// The host side of one tiling of the kernel: builds the tensor maps and launches.
#pragma once

#include <bit>

#include "arguments.cuh"
#include "kernel.cuh"

namespace gemm {

// The arguments have passed `refusal`. Returns null, or a message.
template <typename C>
const char* launch(const Arguments& x, const typename C::Epilogue& epilogue, const Tuning& tuning, int sms,
                   cudaStream_t stream) {
  constexpr int kBytes = sizeof(typename C::In), kClusterRows = C::kTileM * C::kClusterM;
  static_assert(sizeof(Shared<C>) <= (C::kBlocksAnSm == 1 ? kWholeSm : kHalfSm));
  const int k_steps = divide_up(x.k, C::kTileK), split = tuning.split;
  if (split != 1 && (!C::kCanSplit || x.group_ends || split < 1 || kMaxSplit % split || split > k_steps)) {
    return "this kernel cannot split K that many ways";
  }
  // region: short-box
  // With few rows, load only those. The rest of the stage is never written, and nor are its results.
  const int a_rows = C::kClusterN > 1 || !tuning.short_box ? C::kTileM : std::min<int64_t>(C::kTileM, x.m);
  // endregion
  const int last_rows =
      C::kClusterN == 1 && tuning.short_box && !x.group_ends && x.m > C::kTileM ? x.m % C::kTileM : 0;
  const Hints hints(x, tuning, kBytes);
  Problem p{.last_rows = last_rows,
            .m = int(x.m),
            .n = int(x.n),
            .k_steps = k_steps,
            .a_rows = a_rows,
            // Before the wait, the ends of the groups may not be read.
            .prefetch_steps = tuning.dependent_launch && !x.group_ends && !C::kGated
                                  ? tuning.prefetch_steps * 128 / C::kTileN
                                  : 0,
            .group_ends = x.group_ends,
            .groups = int(x.groups),
            .halvings = std::countr_zero(unsigned(split)),
            .band = std::max(1, tuning.band_rows / kClusterRows),
            .zigzag = tuning.zigzag,
            .spent = hints.spent,
            .kept = tuning.kept,
            .output = hints.output,
            .d_elements = static_cast<uint16_t*>(x.d),
            .d_pitch = x.d_pitch,
            .scale_a = x.scale_a,
            .scale_b = x.scale_b};
  // This comes first because it gives a new thread its context, without which no map can be encoded.
  cudaError_t status =
      cudaFuncSetAttribute(kernel<C>, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared<C>));
  if (status) return cudaGetErrorString(status);
  const int64_t b_rows = x.n * x.groups * (C::kGated ? 2 : 1);
  if (!encode_matrix(&p.a, x.a, kBytes, x.m, x.k, x.a_pitch, a_rows / C::kClusterN) ||
      (last_rows && !encode_matrix(&p.last_a, x.a, kBytes, x.m, x.k, x.a_pitch, last_rows)) ||
      !encode_matrix(&p.b, x.b, kBytes, b_rows, x.k, x.b_pitch,
                     C::kGated ? C::kOutN : C::kTileN / C::kClusterM)) {
    return "cuTensorMapEncodeTiled refused A or B";
  }
  p.d_has_map = x.n % 8 == 0 && encode_matrix(&p.d, x.d, 2, x.m, x.n, x.d_pitch, kChunkRows);

  // region: grid
  // One block an SM walks the tiles; but a split tile has a cluster to itself.
  const int64_t tiles =
      (divide_up(x.m, kClusterRows) + x.groups - 1) * divide_up(x.n, C::kOutN * C::kClusterN);
  const unsigned cluster = C::kCluster * split;
  // The fewest clusters that need no more waves: 512 tiles go to 128 blocks, which then keep in step.
  const int64_t waves = divide_up(tiles, sms / cluster);
  const int64_t persistent =
      tuning.even_waves && !x.group_ends ? divide_up(tiles, waves) : std::min<int64_t>(tiles, sms / cluster);
  const unsigned blocks = cluster * (split > 1 ? tiles : persistent);
  // endregion
  return start(kernel<C>, p, epilogue,
               {blocks, C::kThreads, cluster, sizeof(Shared<C>), tuning.dependent_launch}, stream);
}

}  // namespace gemm
