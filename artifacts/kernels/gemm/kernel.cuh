// The kernel: warpgroup 0 loads, and the others multiply and store.
#pragma once

#include "mainloop.cuh"
#include "ptx/griddepcontrol.cuh"
#include "ptx/warpgroup.cuh"
#include "split_k.cuh"
#include "store.cuh"

namespace gemm {

// region: consumer
template <typename C>
__device__ void consume(Shared<C>& shared, const Problem& p, const typename C::Epilogue& epilogue) {
  constexpr bool kPingPong = C::kSchedule == Schedule::kPingPong;
  constexpr bool kTensorScales = sizeof(typename C::In) == 1 && C::kSum != Sum::kBlockScaled;
  static_assert(!kPingPong || C::kSum == Sum::kDirect);
  const int warp = ptx::warp_index() - 4, consumer = warp / 4;
  const int first_row = kPingPong ? 0 : consumer * 64 * C::kSlabs;
  const float scale = kTensorScales ? *p.scale_a.values * *p.scale_b.values : 1;

  Tiles<C> tiles(p);
  Store<C> store(shared, p, warp);
  typename C::Position at;
  Tile tile;
  for (int count = 0; tiles.next(tile); ++count) {
    if constexpr (kPingPong) {
      if (count % 2 != consumer) {
        at.skip(tile.steps);
        continue;
      }
      // Consumer 0 starts on parity 1, which a new barrier passes.
      kb::wait(&shared.turn[consumer], (count / 2 + consumer + 1) % 2);
    }
    typename C::Accumulators d;
    if constexpr (C::kSum == Sum::kDirect) {
      // The last tile leaves a chunk at a time, behind this tile's wgmmas.
      const auto meanwhile = [&] {
        if constexpr (C::kDeferStore) store.advance();
      };
      const auto pass_turn = [&] {
        if (kPingPong && threadIdx.x % 32 == 0) ptx::mbarrier_arrive(&shared.turn[consumer ^ 1]);
      };
      multiply_direct(d, shared, at, tile, first_row, meanwhile, pass_turn);
    } else {
      multiply_promoted(d, shared, at, tile, first_row);
    }
    if constexpr (C::kDeferStore) store.flush();  // if K was too short to see it all out
    if constexpr (C::kCanSplit) {
      if (p.halvings && !reduce_across_cluster(d, shared, 1 << p.halvings, warp)) return;
    }
    store.take(d, tile, first_row, scale, epilogue);
  }
  if constexpr (C::kDeferStore) store.flush();
  store.drain();
}
// endregion

// region: kernel
template <typename C>
__global__ void __launch_bounds__(C::kThreads, C::kBlocksAnSm)
    kernel(const __grid_constant__ Problem p, const typename C::Epilogue epilogue) {
  extern __shared__ __align__(1024) uint8_t memory[];
  auto& shared = *reinterpret_cast<Shared<C>*>(memory);
  if (threadIdx.x == 32) {
    ptx::prefetch_tensormap(&p.a);
    ptx::prefetch_tensormap(&p.b);
    if (p.d_has_map) ptx::prefetch_tensormap(&p.d);
  }
  init_barriers(shared);
  if (threadIdx.x == 32 && p.prefetch_steps) prefetch_weights<C>(p);
  // All of the above may overlap the end of the previous kernel. The producer waits just before its first
  // load, unless it must read where the groups end.
  if (ptx::warp_index() != 0 || p.group_ends) ptx::griddepcontrol_wait();

  if (ptx::warpgroup_index() == 0) {
    if constexpr (C::kConsumers == 2) ptx::setmaxnreg_dec<40>();
    if (ptx::warp_index() == 0 && ptx::elect_sync()) produce(shared, p);
    if constexpr (C::kScales > 0) {
      if (ptx::warp_index() == 2) produce_scales(shared, p);
    }
    if (ptx::warp_index() == 1 && p.group_ends) clear_ungrouped_rows(p, blockIdx.x, gridDim.x);
  } else {
    if constexpr (C::kConsumers == 2) ptx::setmaxnreg_inc<232>();
    consume(shared, p, epilogue);
  }
}
// endregion

}  // namespace gemm
