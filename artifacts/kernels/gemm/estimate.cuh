// How long a way of computing a product will take, by a formula. It only has to put the ways in order.
#pragma once

#include <cmath>

#include "card.cuh"
#include "swapped/problem.cuh"

namespace gemm {

// Nanoseconds. A tile's area counts in units of 128 elements of D.
struct Costs {
  double of_area, least_step;  // one stage: on the tensor cores, and however small it is
  double between_tiles;        // at an area of 128
  double start_and_end;
  double split, split_of_area;
};

// One way: the tile, and the work of the busiest block.
struct Way {
  Costs costs;
  bool is_swapped;
  bool hides_store;  // of one tile, behind the next
  int consumers;
  int rows, columns;     // of A and of B in a stage
  int share_a, share_b;  // blocks that get each tile of the operand from one load
  int split;
  int64_t all_tiles, down;
  int64_t tiles, steps, splits;  // `splits` of its `tiles` end in a sum over the cluster
  int64_t blocks;
  int cluster;
  bool crowded;  // some SMs run two blocks
  bool half_sm;  // a block leaves room for another, which may be the next kernel's
};

// Nanoseconds: the whole, and the three limits that go into it.
struct Estimate {
  double ns, block, l2, memory;
};

// region: estimate
// The constants are fitted to timings on an H100.
inline Estimate estimate(const Way& w, const Arguments& x, int bytes, const Card& card) {
  const double sms = card.sms(), area = w.rows * w.columns / 128.0;
  const double k_steps = divide_up(x.k * bytes, kRowBytes);
  const bool shares = w.share_a * w.share_b > 1, most_sms = 2 * w.blocks > sms;
  // Two limits that are about equal hurt more than either alone.
  const auto blend = [](auto... limits) {
    return std::sqrt(std::sqrt(((limits * limits * limits * limits) + ...)));
  };
  // Rows that straddle 128-byte lines are slow to fetch, and slower still if they straddle 32-byte sectors.
  const auto straddling = [&](int64_t pitch) {
    return pitch * bytes % 32 ? (w.is_swapped ? 1.9 : 1.7) : pitch * bytes % 128 ? 1.45 : 1;
  };
  const double a_rows = std::min<int64_t>(w.rows, x.m) * straddling(x.a_pitch);
  const double b_rows = w.columns * straddling(x.b_pitch);

  // The busiest block. A load takes longer on a full card, and the stages hide that between them.
  const double crowding = w.crowded ? 1.73 : 1;
  const int stages =
      std::min(swapped::kMostStages, (w.half_sm ? kHalfSm : kWholeSm) / ((w.rows + w.columns) * kRowBytes));
  const double latency = (shares ? 1240 : 750) * std::min(1.0, w.blocks / sms);
  const double step = blend(crowding * w.costs.of_area * area * (w.is_swapped && w.share_b > 1 ? 1.06 : 1),
                            crowding * 0.565 * (a_rows + b_rows), latency / stages, w.costs.least_step);
  // Over many waves, blocks that share nothing drift apart, and ask the L2 for a tile at different times.
  const double drift = (shares ? 0 : 0.0061) + (w.is_swapped ? 0.0335 : 0);
  const double block = (w.steps * step + (w.tiles - 1) * w.costs.between_tiles * area / 128) *
                       (1 + drift * std::log2(w.tiles) + (w.share_a > 1 && !w.is_swapped ? 0.7 : 0) / w.down);

  const double share_split = w.splits * std::ceil(k_steps / w.split) / w.steps;
  const double l2 = w.all_tiles * k_steps * (a_rows / w.share_a + b_rows / w.share_b) * kRowBytes *
                    (1 + 0.81 * share_split) / (w.is_swapped ? 15100 : 17700);

  // A and D are mostly found and left in the L2. A grid that takes most SMs, but not all, streams B slowly.
  const double unused = most_sms ? std::max(0.0, 1 - w.blocks / (sms * (1 + w.crowded))) : 0;
  const double memory = (1.0 * x.n * x.groups * x.k * bytes + 0.3 * x.m * (x.k * bytes + 2.0 * x.n)) /
                        card.bytes_a_ns * (1 + (w.share_b > 1 ? 0 : 0.39) * (1 - 1.0 / w.down)) *
                        (1 + 0.25 * unused * (w.half_sm + (w.split > 1)));

  // On half the SMs or fewer, the next kernel can start on the others.
  const double hand_over = w.crowded ? 1330 : !most_sms ? 0 : w.half_sm ? 720 : 580;
  const double sums = w.splits * (w.costs.split + w.costs.split_of_area * area + 101 * w.split);
  const double fixed = w.costs.start_and_end + 4.9 * area + sums + 670 * shares + hand_over;
  return {blend(block, l2, memory) + fixed, block, l2, memory};
}
// endregion

}  // namespace gemm
