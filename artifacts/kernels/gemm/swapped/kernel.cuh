// The swapped kernel: the first warpgroups multiply and store, and the two warps after them load.
#pragma once

#include "mainloop.cuh"
#include "ptx/warpgroup.cuh"
#include "split.cuh"

namespace gemm::swapped {

// region: heights
// Calls `body` with the first of the accumulators: those of the least height that holds so many rows.
template <typename C, int Height = C::height_for(1), typename Body>
__device__ __forceinline__ void with_height(float (&d)[C::kMostRows / 2], int rows, Body body) {
  if constexpr (Height < C::kMostRows) {
    if (rows > Height) return with_height<C, C::height_for(Height + 1)>(d, rows, body);
  }
  body(reinterpret_cast<float (&)[Height / 2]>(d));
}
// endregion

template <typename C>
__device__ __forceinline__ void consume(Shared& shared, const Problem& p,
                                        const typename C::Epilogue& epilogue, int consumer) {
  constexpr bool kTensorScales = sizeof(typename C::In) == 1 && C::kSum != Sum::kBlockScaled;
  // A consumer waits for the previous kernel only when it is about to touch global memory.
  if constexpr (sizeof(typename C::In) == 1) ptx::griddepcontrol_wait();
  const float scale = kTensorScales ? *p.scale_a.values * *p.scale_b.values : 1;
  Schedule<C> schedule(p);
  Store<C> store(shared, p, consumer);
  const Reader<C> reader(shared, consumer);
  Position at;
  for (Work work; schedule.next(work);) {
    float d[C::kMostRows / 2];
    // Zeros end the last tile's values, whose registers only the tall form can spare. Direct sums need none.
    if constexpr (!C::kTall) {
      for (float& sum : d) sum = 0;
    }
    with_height<C>(d, work.rows, [&](auto& used) __attribute__((always_inline)) {
      if constexpr (C::kSum == Sum::kDirect) {
        // The last tile leaves a chunk at a time, behind this tile's wgmmas.
        multiply_direct<C>(used, shared, at, p, work, reader, [&]() __attribute__((always_inline)) {
          if constexpr (C::kDeferStore) store.advance();
        });
      } else {
        multiply_promoted<C>(used, shared, at, p, work, reader);
      }
    });
    ptx::griddepcontrol_wait();
    if constexpr (C::kDeferStore) store.flush();  // if K was too short to see it all out
    if (work.is_part) {
      const int groups = (work.rows + 7) / 8;
      send_parts<C>(d, shared, groups, p);
      sum_parts<C>(shared, p, work, groups, scale, epilogue);
      break;
    }
    store.take(d, work, scale, epilogue);
    if (work.is_last) {
      store.finish();
      break;
    }
    if constexpr (!C::kDeferStore) store.flush();
  }
  store.drain();
}

template <typename C>
__global__ void __launch_bounds__(C::kThreads, C::kMostBlocksAnSm)
    kernel(const __grid_constant__ Problem p, const typename C::Epilogue epilogue) {
  extern __shared__ __align__(1024) uint8_t memory[];
  // The shuffle keeps ptxas from working the address out again, through a special register, in every step.
  auto& shared = *static_cast<Shared*>(
      __cvta_shared_to_generic(__shfl_sync(0xffffffff, ptx::shared_address(memory), 0)));
  constexpr int kWarps = 4 * C::kConsumers;
  const int warp = ptx::warp_index();
  if (threadIdx.x < p.stages) {
    ptx::mbarrier_init(&shared.full[threadIdx.x], 2);
    ptx::mbarrier_init(&shared.empty[threadIdx.x], kWarps * p.layout.team_size.value);
    if (threadIdx.x == 0) ptx::mbarrier_init(&shared.landed, 1);
    ptx::fence_mbarrier_init();
  } else if (threadIdx.x == 32) {
    ptx::prefetch_tensormap(&p.a[0]);
    ptx::prefetch_tensormap(&p.b[0]);
    if (p.d_has_map && p.layout.whole) ptx::prefetch_tensormap(&p.d[0]);
  }
  __syncthreads();
  if (p.layout.team_size.value > 1) __cluster_barrier_arrive_relaxed();
  if (warp == 1 && p.prefetch_steps && ptx::elect_sync()) prefetch_weights<C>(p);
  if (p.layout.team_size.value > 1) __cluster_barrier_wait();

  if (warp >= kWarps) {
    if constexpr (C::kTall) ptx::setmaxnreg_dec<40>();
    if (warp == kWarps && ptx::elect_sync()) produce<C, false>(shared, p);
    if (warp == kWarps + 1 && ptx::elect_sync()) produce<C, true>(shared, p);
  } else {
    if constexpr (C::kTall) ptx::setmaxnreg_inc<232>();
    consume<C>(shared, p, epilogue, warp / 4);
  }
}

}  // namespace gemm::swapped
