// A consumer warpgroup's pass over K in the swapped kernel. Its accumulators' rows are columns of D.
#pragma once

#include "../mainloop.cuh"
#include "pipeline.cuh"

namespace gemm::swapped {

// region: step
// A consumer's view of the ring. B's tile is wgmma's A, and A's tile is its B.
template <typename C>
class Reader {
 public:
  __device__ Reader(Shared& shared, int consumer)
      : b_(describe(shared.ring() + consumer * kPanelBytes, C::kB)),
        a_(describe(shared.ring() + C::kColumns * kRowBytes, C::kA)) {}

  // Starts one stage's wgmmas as one group.
  template <int Registers>
  __device__ __forceinline__ void start(float (&d)[Registers], Position at, bool accumulate) const {
    ptx::wgmma_fence();
#pragma unroll
    for (int k = 0; k < kRowBytes / kMmaBytes; ++k) {
      ptx::wgmma_ss<typename C::In, C::kB, C::kA>(d, slice(b_, C::kB, at, k), slice(a_, C::kA, at, k),
                                                  accumulate || k > 0);
    }
    ptx::wgmma_commit_group();
  }

 private:
  __device__ static uint64_t describe(const uint8_t* tile, ptx::Major major) {
    return ptx::wgmma_descriptor(tile, ptx::Swizzle::k128B, major == ptx::Major::kK ? 16 : kPanelBytes);
  }
  __device__ static uint64_t slice(uint64_t tile, ptx::Major major, Position at, int k) {
    return ptx::wgmma_advance(ptx::wgmma_advance(tile, at.offset),
                              k * (major == ptx::Major::kK ? kMmaBytes : 16 * kRowBytes));
  }

  const uint64_t b_, a_;
};
// endregion

// region: release
// Hands a stage back. A lane of every warp tells each block of the team, even one that never writes here:
// that block could otherwise get a lap ahead, and its next arrival would count in place of ours. While a team
// shares nothing, those lanes all tell their own block, whose barriers count as many arrivals as before.
class Releaser {
 public:
  __device__ Releaser(Shared& shared, const Problem& p, const Work& work) : barriers_(shared.empty) {
    const int lane = threadIdx.x % 32;
    const bool tells = p.layout.seat().with_team >> lane & 1;
    block_ = !tells ? -1 : work.is_alone ? int(ptx::cluster_ctarank()) : lane;
  }

  __device__ __forceinline__ void operator()(int stage, bool really = true) const {
    if (really && block_ >= 0) ptx::mbarrier_arrive_cluster(&barriers_[stage], block_);
  }

 private:
  uint64_t* barriers_;
  int block_;  // -1 in a lane that tells nobody
};
// endregion

// `meanwhile` runs once a step, while that step's wgmmas do.
template <typename C, int Registers, typename Meanwhile>
__device__ __forceinline__ void multiply_direct(float (&d)[Registers], Shared& shared, Position& at,
                                                const Problem& p, const Work& work, const Reader<C>& reader,
                                                Meanwhile meanwhile) {
  const Releaser release(shared, p, work);
  uint32_t previous = 0;
  __builtin_assume(work.steps > 0);
#pragma unroll 1
  for (int i = 0; i < work.steps; ++i) {
    kb::wait(&shared.full[at.stage], at.lap);
    reader.start(d, at, i > 0);
    ptx::wgmma_wait_group<1>();
    release(previous, i > 0);
    previous = at.stage;
    at.advance(p);
    meanwhile();
  }
  ptx::wgmma_wait_group<0>();
  ptx::pin_registers(d);
  release(previous);
}

// fp8, with each stage summed on its own. A tile has one scale of B, and a thread two of A for every 8 rows.
template <typename C, int Registers>
__device__ __forceinline__ void multiply_promoted(float (&d)[Registers], Shared& shared, Position& at,
                                                  const Problem& p, const Work& work,
                                                  const Reader<C>& reader) {
  constexpr bool kScaled = C::kSum == Sum::kBlockScaled;
  const Releaser release(shared, p, work);
  float partial[Registers] = {}, of_a[Registers / 2], of_b;
#pragma unroll 1
  for (int i = 0; i < work.steps; ++i, at.advance(p)) {
    if constexpr (kScaled) {  // asked for ahead of the wait for the stage, which hides their latency
      of_b = *p.scale_b.at(work.column / C::kColumns, work.k_step(i));
#pragma unroll
      for (int j = 0; j < Registers / 2; ++j) {
        const int row = ptx::accumulator_column(j / 2 * 4 + j % 2);
        of_a[j] = row < work.rows ? *p.scale_a.at(work.row + row, work.k_step(i)) : 0;
      }
    }
    kb::wait(&shared.full[at.stage], at.lap);
    reader.start(partial, at, false);
    ptx::wgmma_wait_group<0>();
    ptx::pin_registers(partial);
    release(at.stage);
#pragma unroll
    for (int r = 0; r < Registers; ++r)
      d[r] += kScaled ? of_a[r / 4 * 2 + r % 2] * of_b * partial[r] : partial[r];
    ptx::pin_registers(d);
  }
}

}  // namespace gemm::swapped
