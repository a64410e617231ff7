// Adds up a tile whose K was split over a cluster. There is no workspace and no atomic, and the order of the
// sum is fixed. The blocks own the tile's groups of 8 rows in turn.
#pragma once

#include "ptx/dsmem.cuh"
#include "ptx/movmatrix.cuh"
#include "store.cuh"

namespace gemm::swapped {

// One block's part of 8 rows: four sums from each thread.
template <typename C>
constexpr int kGroupBytes = 128 * C::kConsumers * sizeof(float4);

// Stores four floats, and counts their bytes on `barrier`, which lies in the same block as `address`.
__device__ __forceinline__ void st_async(uint32_t address, const float* values, uint32_t barrier) {
  asm volatile(
      "st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
          address),
      "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]), "r"(barrier)
      : "memory");
}

// region: send-parts
// Each thread sends its sums to the same thread of their owner, into that block's ring.
template <typename C, int Registers>
__device__ __forceinline__ void send_parts(const float (&d)[Registers], Shared& shared, int groups,
                                           const Problem& p) {
  const int split = p.layout.split.value, rank = p.layout.seat().part, member = p.layout.seat().member;
  // Every block must be through with its stages. Nothing is published, so this needs no release, which is
  // slow.
  __cluster_barrier_arrive_relaxed();
  __cluster_barrier_wait();
  uint8_t* slot = shared.ring() + rank * kGroupBytes<C> + threadIdx.x * sizeof(float4);
  int owner = 0;
#pragma unroll
  for (int group = 0; group < Registers / 4; ++group) {
    if (group >= groups) break;
    const float* sums = &d[4 * group];
    if (owner == rank) {
      *reinterpret_cast<float4*>(slot) = {sums[0], sums[1], sums[2], sums[3]};
    } else {
      const int block = owner * p.layout.members + member;
      st_async(ptx::mapa(slot, block), sums, ptx::mapa(&shared.landed, block));
    }
    if (++owner == split) owner = 0, slot += split * kGroupBytes<C>;
  }
}
// endregion

// Stores a warp's 8 rows of 16 columns, from a thread's four accumulators of them.
template <typename C>
__device__ __forceinline__ void store_group(const Problem& p, int row, int column, float4 sums, float scale,
                                            const typename C::Epilogue& epilogue) {
  const int lane = threadIdx.x % 32;
  const auto finished = [&](float sum, int r) {
    return epilogue(scale * sum,
                    Element{row + ptx::accumulator_column(r), column + lane / 4 + r / 2 * 8, p.m, p.n});
  };
  const uint32_t left = ptx::movmatrix_trans(pack<typename C::Out>(finished(sums.x, 0), finished(sums.y, 1)));
  const uint32_t right =
      ptx::movmatrix_trans(pack<typename C::Out>(finished(sums.z, 2), finished(sums.w, 3)));
  // Neighbours trade, so that each lane has four columns and the warp writes whole sectors.
  const uint32_t traded = __shfl_xor_sync(0xffffffff, lane % 2 ? left : right, 1);
  const uint2 quad = lane % 2 ? uint2{traded, right} : uint2{left, traded};
  const int y = row + lane / 4, x = column + lane % 2 * 8 + lane / 2 % 2 * 4;
  uint16_t* out = p.d_elements + y * p.d_pitch + x;
  if (y >= p.m || x >= p.n) return;
  if (p.d_has_map) {  // so the rows divide into aligned quads
    *reinterpret_cast<uint2*>(out) = quad;
  } else {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (x + i < p.n) out[i] = (i < 2 ? quad.x : quad.y) >> i % 2 * 16;
    }
  }
}

// Waits for the parts of this block's groups, and stores their sums.
template <typename C>
__device__ __forceinline__ void sum_parts(Shared& shared, const Problem& p, const Work& work, int groups,
                                          float scale, const typename C::Epilogue& epilogue) {
  constexpr int kThreads = 128 * C::kConsumers;
  const int split = p.layout.split.value, rank = p.layout.seat().part;
  const int owned = p.layout.split.divide(groups - rank + split - 1).quotient;
  if (threadIdx.x == 0) ptx::mbarrier_arrive_expect_tx(&shared.landed, owned * (split - 1) * kGroupBytes<C>);
  while (!ptx::mbarrier_try_wait_cluster(ptx::shared_address(&shared.landed), 0)) {
  }
  const float4* part = reinterpret_cast<const float4*>(shared.ring()) + threadIdx.x;
#pragma unroll 2
  for (int i = 0; i < owned; ++i, part += kThreads * split) {
    float4 sums = part[0];
#pragma unroll
    for (int from = 1; from < kMaxSplit; ++from) {
      const float4 x = from < split ? part[kThreads * from] : float4{};
      sums.x += x.x, sums.y += x.y, sums.z += x.z, sums.w += x.w;
    }
    store_group<C>(p, work.row + 8 * (rank + i * split), work.column + threadIdx.x / 32 * 16, sums, scale,
                   epilogue);
  }
}

}  // namespace gemm::swapped
