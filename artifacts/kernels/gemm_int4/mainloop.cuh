// A consumer warpgroup's pass over K: it unpacks one half of a stage while the other half is multiplied.
#pragma once

#include "../gemm/swapped/mainloop.cuh"
#include "problem.cuh"
#include "unpack.cuh"

namespace gemm::w4 {

// What a thread needs of one stage's weights: a word for each 16 of K, and a group's values for each 32.
template <typename C>
struct Packed {
  using T = typename C::In;
  using Pair = ops::Pair<T>;
  static constexpr int kWords = C::kTileK / 16;
  alignas(16) uint32_t words[kWords];
  Pair scales[kWords / 2], offsets[kWords / 2];

  // Waits for the stage.
  __device__ __forceinline__ void read(Shared& shared, Position at, const Problem& p) {
    const uint8_t* stage = shared.ring() + at.offset;
    kb::wait(&shared.full[at.stage], at.lap);
#pragma unroll
    for (int slab = 0; slab < C::kSlabs; ++slab) {
      reinterpret_cast<uint4*>(words)[slab] =
          reinterpret_cast<const uint4*>(stage + slab * kSlabBytes)[threadIdx.x];
    }
    const uint32_t magic = kMagic<T>, eight = kMagic<T> + 0x00080008;
#pragma unroll
    for (int i = 0; i < kWords / 2; ++i) {
      const Pair* table = reinterpret_cast<const Pair*>(stage + p.table_at[i]) + threadIdx.x / 4;
      scales[i] = *table;
      offsets[i] = reinterpret_cast<const Pair&>(eight);
      if (p.table_bytes > kPlaneBytes)
        offsets[i] = __hadd2_rn(table[kColumns / 2], reinterpret_cast<const Pair&>(magic));
    }
  }
};

// region: multiply
// `meanwhile` runs once a stage, while its last wgmmas do.
template <typename C, int Registers, typename Meanwhile>
__device__ __forceinline__ void multiply(float (&d)[Registers], Shared& shared, Position& at,
                                         const Problem& p, const Work& work, Meanwhile meanwhile) {
  using T = typename C::In;
  constexpr int kHalf = Packed<C>::kWords / 2;
  const uint64_t first_tokens = ptx::wgmma_descriptor(shared.ring() + p.tokens_at);
  Packed<C> packed;
  uint32_t a[2][4 * kHalf];
  const auto unpack_half = [&](int half) {
#pragma unroll
    for (int i = 0, word = half * kHalf; i < kHalf; ++i, ++word)
      unpack<T>(&a[half][4 * i], packed.words[word], packed.scales[word / 2], packed.offsets[word / 2]);
    ptx::pin_registers(a[half]);
  };
  const auto start_half = [&](int half) {
    const uint64_t tokens = ptx::wgmma_advance(first_tokens, at.offset);
    ptx::wgmma_fence();
#pragma unroll
    for (int i = 0, word = half * kHalf; i < kHalf; ++i, ++word) {
      const uint32_t slice = word / 4 * (2 * Registers) * kRowBytes + word % 4 * kMmaBytes;
      ptx::wgmma_rs<T>(d, &a[half][4 * i], ptx::wgmma_advance(tokens, slice));
    }
    ptx::wgmma_commit_group();
  };
  packed.read(shared, at, p);
  unpack_half(0);
  __builtin_assume(work.steps > 0);
#pragma unroll 1
  for (int left = work.steps; left > 0; --left) {
    start_half(0);
    unpack_half(1);
    start_half(1);
    const uint32_t stage = at.stage;
    at.advance(p);
    if (left > 1) {
      packed.read(shared, at, p);
      ptx::wgmma_wait_group<1>();  // the first half's registers are free again
      unpack_half(0);
    }
    meanwhile();
    // With a wgmma still in flight at the end of the loop, ptxas serialises this kernel (C7512).
    ptx::wgmma_wait_group<0>();
    if (threadIdx.x % 32 == 0) ptx::mbarrier_arrive(&shared.empty[stage]);
  }
  ptx::pin_registers(d);
}
// endregion

}  // namespace gemm::w4
