// The host side of one way of computing the product: lays out the grid and shared memory, and launches.
#pragma once

#include <bit>

#include "../gemm/swapped/launch.cuh"
#include "kernel.cuh"

namespace gemm::w4 {

// D [m, n] is contiguous. `slabs` and `tables` are as ops/int4_weight.py packs them: N and K are padded to
// multiples of 128.
struct Arguments {
  void* d;
  const void *x, *slabs, *tables, *bias;  // `bias` may be null
  int64_t m, n, k, x_pitch;
  int group;  // 32, 64 or 128, or 0 for the whole row
  bool zero_points;
};

// What a sweep may vary. The defaults are what it found best.
struct Tuning {
  int height = 0;  // of a tile, in tokens. With 0, the launcher chooses this and the next two.
  bool tall = false;
  int split = 1;
  bool dependent_launch = true;
  int prefetch_kb = 64;  // of weights, that a block asks for while the kernel before it ends
};

constexpr int kBandRows = 1024;  // of tokens, whose tiles are walked together

// Returns null, or a message.
template <typename C>
const char* launch(const Arguments& x, const Tuning& tuning, const Card& card, cudaStream_t stream) {
  const int k_steps = divide_up(x.k, C::kTileK), height = tuning.height, split = tuning.split;
  if (height < 1 || height > C::kMostRows || height != C::height_for(height))
    return "there is no such tiling";
  if (split < 1 || split > std::min(k_steps, kMaxSplit)) return "this kernel cannot split K that many ways";
  const int64_t down = divide_up(x.m, height), across = divide_up(x.n, kColumns);
  if (down * across > swapped::kMostTiles) return "the result has too many tiles";
  const swapped::Grid grid(down, across, split, {}, card.capacity[!C::kTall]);
  if (!grid.blocks) return "there is no such tiling";

  Problem p{};
  p.slabs = static_cast<const uint8_t*>(x.slabs), p.tables = static_cast<const uint8_t*>(x.tables);
  p.tile_slabs = 2 * divide_up(x.k, 2 * kSlabK);
  p.tile_groups = x.group ? p.tile_slabs * kSlabK / x.group : 1;
  p.group_shift = x.group ? std::countr_zero(unsigned(x.group)) : 31;
  p.table_bytes = (1 + x.zero_points) * kPlaneBytes;
  p.stage_table_bytes = std::max(1, C::kTileK >> p.group_shift) * p.table_bytes;
  for (int i = 0; i < C::kTileK / kLeastGroup; ++i)
    p.table_at[i] = C::kSlabs * kSlabBytes + (i * kLeastGroup >> p.group_shift) * p.table_bytes;
  p.tokens_at = C::kSlabs * kSlabBytes + divide_up(p.stage_table_bytes, 1024) * 1024;

  const int chunks_bytes = grid.waves + (split > 1) > 1 ? 4 * C::kChunkBytes : 0;
  const int room = (C::kTall ? kWholeSm : kHalfSm) - sizeof(Shared) - chunks_bytes;
  p.stage_bytes = p.tokens_at + C::kSlabs * height * kRowBytes;
  p.stages = std::min(room / p.stage_bytes, swapped::kMostStages);
  if (divide_up(height / 8, split) * split * swapped::kGroupBytes<C> > p.stages * p.stage_bytes)
    return "this kernel cannot split K that many ways";

  p.m = x.m, p.n = x.n, p.k_steps = k_steps;
  p.height = height, p.layout = grid.layout(divide_up(kBandRows, height));
  p.prefetch_steps = tuning.dependent_launch ? tuning.prefetch_kb * 1024 / (C::kSlabs * kSlabBytes) : 0;
  // Weights that one block alone reads need not stay, nor need a large result.
  p.spent = down == 1 ? ptx::Evict::kFirst : ptx::Evict::kNoHint;
  p.output = x.m * x.n * 2 > Hints::kL2Share ? ptx::Evict::kFirst : ptx::Evict::kNoHint;
  p.d_elements = static_cast<uint16_t*>(x.d), p.d_pitch = x.n;

  const cudaError_t status =
      cudaFuncSetAttribute(kernel<C>, cudaFuncAttributeMaxDynamicSharedMemorySize, kWholeSm);
  if (status) return cudaGetErrorString(status);
  const auto encode_x = [&](CUtensorMap& map, int rows) {
    return encode_matrix(&map, x.x, 2, x.m, x.k, x.x_pitch, rows);
  };
  if (!encode_x(p.a[0], std::min<int64_t>(x.m, height)) ||
      (down > 1 && x.m % height && !encode_x(p.a[1], x.m % height)))
    return "TMA cannot address x: each row must start on a multiple of 16 bytes";
  const auto encode_d = [&](CUtensorMap& map, int rows) {
    return encode_matrix(&map, x.d, 2, x.m, x.n, x.n, rows);
  };
  p.d_has_map = x.n % 8 == 0 && reinterpret_cast<uintptr_t>(x.d) % 16 == 0;
  if (p.d_has_map && p.layout.whole) {
    p.d_has_map = encode_d(p.d[0], C::kChunkRows) &&
                  (down == 1 || height % C::kChunkRows == 0 || encode_d(p.d[1], height % C::kChunkRows));
  }
  const unsigned bytes = sizeof(Shared) + p.stages * p.stage_bytes + chunks_bytes;
  return start(kernel<C>, p, static_cast<const typename C::In*>(x.bias),
               {unsigned(grid.blocks), C::kThreads, unsigned(split), bytes, tuning.dependent_launch}, stream);
}

}  // namespace gemm::w4
