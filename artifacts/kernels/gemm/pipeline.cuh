// Shared memory, its barriers, and the producer that fills it.
#pragma once

#include "../common/warp_arrival.cuh"
#include "harness/wait.cuh"
#include "ptx/cluster.cuh"
#include "ptx/cp_async.cuh"
#include "ptx/griddepcontrol.cuh"
#include "ptx/mbarrier.cuh"
#include "ptx/tma.cuh"
#include "ptx/tma_prefetch.cuh"
#include "tiles.cuh"

namespace gemm {

// region: shared
template <typename C>
struct Shared {
  struct alignas(1024) Stage {
    uint8_t a[C::kTileM * kRowBytes];
    uint8_t b[C::kTileN * kRowBytes];
  } stage[C::kStages];
  alignas(1024) uint8_t chunk[4 * C::kConsumers][C::kBuffers][kChunkBytes];  // each warp's way out to D
  uint64_t full[C::kStages];   // every byte of the stage has landed, from this block and its peers
  uint64_t empty[C::kStages];  // every warp in the cluster that reads the stage is done with it
  uint64_t turn[2];            // ping-pong: this consumer may start its main loop
  float scales[C::kStages * C::kScales + 1];
};
// endregion

template <typename C>
__device__ void init_barriers(Shared<C>& shared) {
  if (threadIdx.x == 0) {
    for (int stage = 0; stage < C::kStages; ++stage) {
      ptx::mbarrier_init(&shared.full[stage], C::kScales ? 1 + 32 : 1);
      ptx::mbarrier_init(&shared.empty[stage], 4 * ops::kWarpArrivals * C::kReaders * C::kCluster);
    }
    for (uint64_t& turn : shared.turn) ptx::mbarrier_init(&turn, 4);
    ptx::fence_mbarrier_init();
  }
  if constexpr (C::kCluster > 1) {
    ptx::cluster_sync();
  } else {
    __syncthreads();
  }
}

// region: release
// A warp is done with a stage. Each block that writes into that stage has to hear of it.
template <typename C>
__device__ void release(Shared<C>& shared, int stage) {
  static_assert(C::kCluster <= 2);
  if constexpr (C::kCluster == 2) {
    ops::warp_arrive_in_pair(&shared.empty[stage]);
  } else {
    ops::warp_arrive(&shared.empty[stage]);
  }
}
// endregion

// region: with-hint
// Calls `body` with the L2 policy, or with nothing. A load with a hint is another instruction, and choosing
// it inside the loop over K would make the producer, one thread, the slowest part of a small tile's step.
template <typename Body>
__device__ __forceinline__ void with_hint(ptx::Evict evict, Body body) {
  if (evict == ptx::Evict::kNoHint) return body();
  body(ptx::createpolicy(evict));
}
// endregion

// `blocks` has a bit for each block of the cluster that gets the box.
template <typename... Policy>
__device__ __forceinline__ void multicast_box(uint8_t* box, const CUtensorMap* map, uint64_t* full,
                                              uint16_t blocks, int x, int y, Policy... policy) {
  if constexpr (sizeof...(policy)) {
    ptx::tma_load_multicast_hinted(box, map, full, blocks, x, y, policy...);
  } else {
    ptx::tma_load_multicast(box, map, full, blocks, x, y);
  }
}

template <bool ToBoth, typename... Policy>
__device__ __forceinline__ void load_box(uint8_t* box, const CUtensorMap* map, uint64_t* full, int x, int y,
                                         Policy... policy) {
  if constexpr (ToBoth) {
    multicast_box(box, map, full, 0b11, x, y, policy...);
  } else if constexpr (sizeof...(policy)) {
    ptx::tma_load_hinted(box, map, full, x, y, policy...);
  } else {
    ptx::tma_load(box, map, full, x, y);
  }
}

// region: producer
// An operand that two blocks need is loaded in two slices, each sent to both. The slices start `apart` rows
// apart in the matrix.
template <int Sharers, int Rows, typename... Policy>
__device__ __forceinline__ void load_operand(uint8_t* tile, const CUtensorMap* map, uint64_t* full, int rank,
                                             int k, int row, int apart, Policy... policy) {
  static_assert(Sharers <= 2);
  if constexpr (Sharers == 2) tile += rank * (Rows / 2) * kRowBytes, row += rank * apart;
  load_box<Sharers == 2>(tile, map, full, k, row, policy...);
}

// One thread.
template <typename C>
__device__ void produce(Shared<C>& shared, const Problem& p) {
  Tiles<C> tiles(p);
  typename C::Position at;
  for (Tile tile; tiles.next(tile);) {
    // Within a band the next wave reads the same A again; at its end, the same B.
    const ptx::Evict evict_a = tile.leaves_band ? p.spent : p.kept,
                     evict_b = tile.leaves_band ? p.kept : p.spent;
    // A box that overhangs A is slow. A cluster's second block may have no rows at all, and only helps with
    // B.
    const bool is_last = p.last_rows && tile.row + C::kTileM > p.m;
    const int a_rows = C::kClusterM > 1 && tile.row >= tile.row_end ? 0 : is_last ? p.last_rows : p.a_rows;
    const CUtensorMap* a = is_last ? &p.last_a : &p.a;
    const int rank = tiles.rank(), apart = C::kGated ? p.n : C::kTileN / 2;
    with_hint(evict_a, [&](auto... of_a) {
      with_hint(evict_b, [&](auto... of_b) {
        ptx::griddepcontrol_wait();  // as late as can be: finding the tile takes several divisions
#pragma unroll 1
        for (int i = 0; i < tile.steps; ++i, at.advance()) {
          auto& stage = shared.stage[at.stage];
          uint64_t* full = &shared.full[at.stage];
          const int k = tile.k_step(i) * C::kTileK;
          kb::wait(&shared.empty[at.stage], at.empty_parity());
          ptx::mbarrier_arrive_expect_tx(full, (a_rows + C::kTileN) * kRowBytes);
          // region: gated
          load_operand<C::kClusterM, C::kTileN>(stage.b, &p.b, full, rank, k, tile.b_row, apart, of_b...);
          // Gates fill the first half of the tile and their partners the second. Two blocks load one each.
          if constexpr (C::kGated && C::kClusterM == 1) {
            load_box<false>(stage.b + C::kOutN * kRowBytes, &p.b, full, k, tile.b_row + apart, of_b...);
          }
          // endregion
          if (a_rows)
            load_operand<C::kClusterN, C::kTileM>(stage.a, a, full, rank, k, tile.row, C::kTileM / 2,
                                                  of_a...);
        }
      });
    });
  }
  ptx::griddepcontrol_launch_dependents();  // now that the memory is about to fall idle
  // Our peers' last releases arrive in this block's shared memory, which must still exist then.
  if constexpr (C::kCluster > 1) {
    for (int i = 0; i < C::kStages; ++i, at.advance()) kb::wait(&shared.empty[at.stage], at.empty_parity());
  }
}
// endregion

// One thread, before the wait for the previous kernel. swapped/pipeline.cuh says why that is safe.
template <typename C>
__device__ void prefetch_weights(const Problem& p) {
  Tile tile;
  if (!Tiles<C>(p).next(tile)) return;
  const int sharers = min(p.band * C::kClusterM, (p.m - 1) / C::kTileM + 1);
#pragma unroll 1
  for (int i = tile.row / C::kTileM % sharers; i < min(tile.steps, p.prefetch_steps); i += sharers) {
    for (int slice = 0; slice < C::kClusterM; ++slice) {
      ptx::tma_prefetch(&p.b, tile.k_step(i) * C::kTileK, tile.b_row + slice * C::kTileN / C::kClusterM);
    }
  }
}

__device__ __forceinline__ void arrive_after_copies(uint64_t* barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(ptx::shared_address(barrier))
               : "memory");
}

// region: scales
// One warp. The scales may have any strides, so TMA cannot take them. They run as far ahead as the stages do,
// and each lane's copies count as one arrival on the stage's barrier.
template <typename C>
__device__ void produce_scales(Shared<C>& shared, const Problem& p) {
  const int lane = threadIdx.x % 32;
  Tiles<C> tiles(p);
  typename C::Position at;
  for (Tile tile; tiles.next(tile);) {
    const int block = tile.group * ((p.n + 127) / 128) + min(tile.column + 32 * lane, p.n - 1) / 128;
    const int rows = p.m - tile.row - lane;
    const float *of_a = p.scale_a.at(tile.row + lane, tile.first_step),
                *of_b = p.scale_b.at(block, tile.first_step);
#pragma unroll 1
    for (int i = 0; i < tile.steps; ++i, at.advance()) {
      float* scales = shared.scales + at.stage * C::kScales + lane;
      kb::wait(&shared.empty[at.stage], at.empty_parity());
#pragma unroll
      for (int row = 0; row < C::kTileM; row += 32) {
        if (row < rows) ptx::cp_async<4>(scales + row, of_a + row * p.scale_a.row_stride);
      }
      if (lane < C::kTileN / 32) ptx::cp_async<4>(scales + C::kTileM, of_b);
      of_a += tile.direction * p.scale_a.k_stride, of_b += tile.direction * p.scale_b.k_stride;
      arrive_after_copies(&shared.full[at.stage]);
    }
  }
  ptx::cp_async_commit_group();
  ptx::cp_async_wait_group<0>();
}
// endregion

}  // namespace gemm
