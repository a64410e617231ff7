// The swapped kernel's shared memory, whose layout follows the tile's height, and the producers that fill it.
#pragma once

#include "../pipeline.cuh"
#include "problem.cuh"
#include "ptx/griddepcontrol.cuh"
#include "ptx/tma_prefetch.cuh"

namespace gemm::swapped {

// The stages follow it, each B's tile and then A's; and after them the chunks, if a block has several tiles.
struct alignas(1024) Shared {
  uint64_t full[kMostStages], empty[kMostStages];
  uint64_t landed;  // the other blocks' parts of a split tile

  __device__ uint8_t* ring() { return reinterpret_cast<uint8_t*>(this + 1); }
};

// ptx::RingPosition, for a number of stages that is known only at run time.
struct Position {
  uint32_t stage = 0, lap = 0;
  uint32_t offset = 0;  // of the stage in the ring

  __device__ void advance(const Problem& p) {
    offset += p.stage_bytes;
    if (++stage == p.stages) stage = offset = 0, lap ^= 1;
  }
};

// The boxes of one operand's tile: `rows` of it from `row`, where a full tile has `most`.
template <ptx::Major M>
struct Boxes {
  const CUtensorMap* map;
  int row, rows;

  __device__ Boxes(const CUtensorMap (&maps)[2], int row, int rows, int most)
      : map(&maps[M == ptx::Major::kK && row > 0 && rows < most]), row(row), rows(rows) {}

  __device__ uint32_t bytes() const {
    return M == ptx::Major::kK ? rows * kRowBytes : (rows + kPanel - 1) / kPanel * kPanelBytes;
  }

  // region: transposed
  // Calls `visit(offset in the tile, x, y)`. A transposed operand comes in panels, each one swizzle wide.
  template <typename Visit>
  __device__ void each(int k, Visit visit) const {
    if constexpr (M == ptx::Major::kK) {
      visit(0, k, row);
    } else {
#pragma unroll 1
      for (int first = 0; first < rows; first += kPanel) visit(first * kRowBytes, row + first, k);
    }
  }
  // endregion
};

// region: prefetch
// One thread, before the wait for the previous kernel. That kernel may still write B, but the L2 is coherent,
// so a prefetch is safe where a load is not. Blocks that share these columns each ask for other steps.
template <typename C>
__device__ void prefetch_weights(const Problem& p) {
  Work work;
  if (!Schedule<C>(p).next(work)) return;
  const Boxes<C::kB> b(p.b, work.column, work.columns, C::kColumns);
  const int sharers = p.layout.band.value * p.layout.team.down;
#pragma unroll 1
  for (int i = work.in_band; i < min(work.steps, p.prefetch_steps); i += sharers) {
    b.each(work.k_step(i) * C::kTileK, [&](int, int x, int y) { ptx::tma_prefetch(b.map, x, y); });
  }
}
// endregion

// region: producer
// One thread for A, and one for B. Blocks that share the operand take turns to load it for all.
template <typename C, bool IsA>
__device__ void produce(Shared& shared, const Problem& p) {
  constexpr ptx::Major kMajor = IsA ? C::kA : C::kB;
  uint8_t* tiles = shared.ring() + (IsA ? C::kColumns * kRowBytes : 0);
  Schedule<C> schedule(p);
  Position at;
  for (Work work; schedule.next(work);) {
    const auto boxes = IsA ? Boxes<kMajor>(p.a, work.row, work.rows, p.height)
                           : Boxes<kMajor>(p.b, work.column, work.columns, C::kColumns);
    const Seat seat = p.layout.seat();
    const int sharers = work.is_alone ? 1 : IsA ? p.layout.team.across : p.layout.team.down;
    const uint16_t mask = IsA ? seat.with_a : seat.with_b;
    const auto load_steps = [&](auto to_all, auto... policy) {
      constexpr bool kToAll = decltype(to_all)::value;
      ptx::griddepcontrol_wait();  // as late as can be
#pragma unroll 1
      for (int i = 0, turn = IsA ? seat.x : seat.y; i < work.steps; ++i, at.advance(p)) {
        uint64_t* full = &shared.full[at.stage];
        kb::wait(&shared.empty[at.stage], at.lap ^ 1);
        ptx::mbarrier_arrive_expect_tx(full, boxes.bytes());
        if (kToAll && turn--) continue;
        turn = sharers - 1;
        boxes.each(work.k_step(i) * C::kTileK, [&](int offset, int x, int y) {
          uint8_t* box = tiles + at.offset + offset;
          kToAll ? multicast_box(box, boxes.map, full, mask, x, y, policy...)
                 : load_box<false>(box, boxes.map, full, x, y, policy...);
        });
      }
    };
    // Within a band the next wave reads the same A again; at its end, the same B.
    with_hint(work.leaves_band == IsA ? p.spent : ptx::Evict::kNoHint, [&](auto... policy) {
      sharers > 1 ? load_steps(std::true_type(), policy...) : load_steps(std::false_type(), policy...);
    });
  }
  if constexpr (IsA) return;
  // The memory is about to fall idle, which is when the next kernel's prefetch is worth most.
  ptx::griddepcontrol_launch_dependents();
  // The other blocks' last releases arrive in this block's shared memory, which must still exist then.
  if (p.layout.team_size.value > 1) {
    for (int i = 0; i < p.stages; ++i, at.advance(p)) kb::wait(&shared.empty[at.stage], at.lap ^ 1);
  }
}
// endregion

}  // namespace gemm::swapped
