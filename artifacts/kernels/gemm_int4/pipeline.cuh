// The two threads that fill the ring: one with the weights, and one with the tokens.
#pragma once

#include "../common/prefetch.cuh"
#include "problem.cuh"
#include "ptx/bulk_hint.cuh"

namespace gemm::w4 {

// Unsigned products take fewer registers, of which the tall kernel's producer has only 24.
template <typename C>
__device__ const uint8_t* slabs_of(const Problem& p, const Work& work, unsigned step) {
  const uint64_t tile = unsigned(work.column) / kColumns;
  return p.slabs + (tile * unsigned(p.tile_slabs) + step * C::kSlabs) * kSlabBytes;
}

template <typename C>
__device__ const uint8_t* tables_of(const Problem& p, const Work& work, unsigned step) {
  const uint64_t tile = unsigned(work.column) / kColumns;
  return p.tables +
         (tile * unsigned(p.tile_groups) + (step * C::kTileK >> p.group_shift)) * unsigned(p.table_bytes);
}

// region: prefetch
// One warp, before the wait for the previous kernel. That kernel may still write the weights, but the L2 is
// coherent, so a prefetch is safe where a load is not.
template <typename C>
__device__ void prefetch_weights(const Problem& p) {
  Work work;
  if (!swapped::Schedule<C>(p).next(work) || work.row) return;
  for (int i = threadIdx.x % 32; i < min(work.steps, p.prefetch_steps); i += 32) {
    ops::prefetch_l2(slabs_of<C>(p, work, work.k_step(i)), 0, C::kSlabs * kSlabBytes);
    ops::prefetch_l2(tables_of<C>(p, work, work.k_step(i)), 0, p.stage_table_bytes);
  }
}
// endregion

// region: load-weights
// The packing made a stage's weights contiguous, so they need no tensor map.
template <typename C>
__device__ void load_weights(Shared& shared, const Problem& p) {
  constexpr int kBytes = C::kSlabs * kSlabBytes;
  const uint64_t policy = ptx::createpolicy(p.spent);
  swapped::Schedule<C> schedule(p);
  Position at;
  for (Work work; schedule.next(work);) {
    ptx::griddepcontrol_wait();
#pragma unroll 1
    for (int i = 0; i < work.steps; ++i, at.advance(p)) {
      uint64_t* full = &shared.full[at.stage];
      uint8_t* stage = shared.ring() + at.offset;
      kb::wait(&shared.empty[at.stage], at.lap ^ 1);
      ptx::mbarrier_arrive_expect_tx(full, kBytes + p.stage_table_bytes);
      ptx::bulk_load_hinted(stage, slabs_of<C>(p, work, work.k_step(i)), kBytes, full, policy);
      ptx::bulk_load(stage + kBytes, tables_of<C>(p, work, work.k_step(i)), p.stage_table_bytes, full);
    }
  }
  // The memory is about to fall idle, which is when the next kernel's prefetch is worth most.
  ptx::griddepcontrol_launch_dependents();
}
// endregion

// TMA fills what lies past K with zeros, so the weights' padding adds nothing.
template <typename C>
__device__ void load_tokens(Shared& shared, const Problem& p) {
  swapped::Schedule<C> schedule(p);
  Position at;
  for (Work work; schedule.next(work);) {
    const swapped::Boxes<ptx::Major::kK> box(p.a, work.row, work.rows, p.height);
    ptx::griddepcontrol_wait();
#pragma unroll 1
    for (int i = 0; i < work.steps; ++i, at.advance(p)) {
      uint64_t* full = &shared.full[at.stage];
      uint8_t* tokens = shared.ring() + at.offset + p.tokens_at;
      const int k = work.k_step(i) * C::kTileK;
      kb::wait(&shared.empty[at.stage], at.lap ^ 1);
      ptx::mbarrier_arrive_expect_tx(full, C::kSlabs * box.bytes());
#pragma unroll
      for (int slab = 0; slab < C::kSlabs; ++slab)
        ptx::tma_load(tokens + slab * C::height_for(work.rows) * kRowBytes, box.map, full, k + slab * kSlabK,
                      work.row);
    }
  }
}

}  // namespace gemm::w4
