// The 4-bit kernel: warpgroups 0 and 1 unpack, multiply and store, and the two warps after them load.
#pragma once

#include "../gemm/swapped/kernel.cuh"
#include "mainloop.cuh"
#include "pipeline.cuh"

namespace gemm::w4 {

template <typename T>
__device__ TwoBiases biases_of(const T* bias, const Problem& p, const Work& work) {
  const int column = work.column + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  const auto read = [&](int at) { return bias && at < p.n ? float(bias[at]) : 0.f; };
  return {read(column), read(column + 8)};
}

template <typename C>
__device__ __forceinline__ void consume(Shared& shared, const Problem& p, const typename C::In* bias,
                                        int consumer) {
  swapped::Schedule<C> schedule(p);
  swapped::Store<C> store(shared, p, consumer);
  Position at;
  for (Work work; schedule.next(work);) {
    const TwoBiases biases = biases_of(bias, p, work);
    float d[C::kMostRows / 2] = {};
    swapped::with_height<C>(d, work.rows, [&](auto& used) __attribute__((always_inline)) {
      // The tall kernel's last tile leaves a chunk at a time, behind this tile's wgmmas.
      multiply<C>(used, shared, at, p, work, [&]() __attribute__((always_inline)) {
        if constexpr (C::kTall) store.advance();
      });
    });
    if constexpr (C::kTall) store.flush();  // if K was too short to see it all out
    if (work.is_part) {
      const int groups = (work.rows + 7) / 8;
      swapped::send_parts<C>(d, shared, groups, p);
      swapped::sum_parts<C>(shared, p, work, groups, 1, biases);
      break;
    }
    store.take(d, work, 1, biases);
    if (work.is_last) {
      store.finish();
      break;
    }
    if constexpr (!C::kTall) store.flush();
  }
  store.drain();
}

template <typename C>
__global__ void __launch_bounds__(C::kThreads, C::kTall ? 1 : 2)
    kernel(const __grid_constant__ Problem p, const typename C::In* bias) {
  extern __shared__ __align__(1024) uint8_t memory[];
  // The shuffle keeps ptxas from working the address out again, through a special register, in every step.
  auto& shared = *static_cast<Shared*>(
      __cvta_shared_to_generic(__shfl_sync(0xffffffff, ptx::shared_address(memory), 0)));
  const int warp = ptx::warp_index();
  if (threadIdx.x < p.stages) {
    ptx::mbarrier_init(&shared.full[threadIdx.x], 2);
    ptx::mbarrier_init(&shared.empty[threadIdx.x], 8);
    if (threadIdx.x == 0) ptx::mbarrier_init(&shared.landed, 1);
    ptx::fence_mbarrier_init();
  } else if (threadIdx.x == 32) {
    ptx::prefetch_tensormap(&p.a[0]);
    if (p.d_has_map && p.layout.whole) ptx::prefetch_tensormap(&p.d[0]);
  }
  __syncthreads();
  if (warp == 1) prefetch_weights<C>(p);
  // All of the above may overlap the end of the previous kernel. The producers wait just before their first
  // loads.
  if (warp < 8) ptx::griddepcontrol_wait();

  if (warp >= 8) {
    if constexpr (C::kTall) ptx::setmaxnreg_dec<24>();
    if (warp == 8 && ptx::elect_sync()) load_weights<C>(shared, p);
    if (warp == 9 && ptx::elect_sync()) load_tokens<C>(shared, p);
  } else {
    if constexpr (C::kTall) ptx::setmaxnreg_inc<240>();
    consume<C>(shared, p, bias, warp / 4);
  }
}

}  // namespace gemm::w4
