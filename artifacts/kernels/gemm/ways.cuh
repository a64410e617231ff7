// The ways to compute a product: a kernel, a tile, the blocks that share loads, and a split of K.
#pragma once

#include <vector>

#include "estimate.cuh"
#include "launch.cuh"
#include "swapped/launch.cuh"

namespace gemm {

// region: costs
constexpr Costs kCooperativeCosts{2.19, 185, 990, 1840, 575, 25};
constexpr Costs kPingPongCosts{2.36, 137, 390, 1400, 575, 25};
constexpr Costs kPlainCosts{2.49, 159, 3360, 1260, 575, 25};
constexpr Costs kHalfSmCosts{1.51, 208, 1690, 1470, 575, 25};
constexpr Costs kPromotedCooperativeCosts{2.73, 276, 1190, 1480, 575, 25};
constexpr Costs kPromotedPlainCosts{4.95, 245, 2100, 1090, 575, 25};
constexpr Costs kTallCosts{2.01, 185, 1100, 2620, 24, 10.5};
// The other swapped forms: with one block on an SM, and with room for two.
constexpr Costs kShortCosts[]{{2.17, 155, 2000, 2020, 24, 10.5}, {3.5, 282, 2660, 1110, 24, 10.5}};
constexpr Costs kPromotedShortCosts[]{{21.3, 453, 1280, 1850, 24, 10.5}, {19.9, 396, 1340, 1190, 24, 10.5}};
// endregion

template <typename Mode>
struct Candidate {
  const char* (*launch)(const Arguments&, const typename Mode::Epilogue&, const Tuning&, int, cudaStream_t);
  int tile_m, tile_n, out_n, cluster_m, cluster_n, consumers, blocks_an_sm;
  bool can_split, hides_store;
  Costs costs;
};

template <typename Mode, typename T>
void offer(std::vector<Candidate<Mode>>& table) {
  constexpr bool kDirect = Mode::kSum == Sum::kDirect, kPlain = T::kSchedule == Schedule::kPlain;
  constexpr bool kPingPong = T::kSchedule == Schedule::kPingPong;
  constexpr bool kSums = kDirect || (!kPingPong && (Mode::kSum == Sum::kPromoted || T::kTileN % 32 == 0));
  using C = Config<Mode, T>;
  if constexpr (kSums && !kIsTransposed<Mode> && C::kOutN >= kChunkColumns) {
    const Costs costs = !kDirect              ? (kPlain ? kPromotedPlainCosts : kPromotedCooperativeCosts)
                        : C::kBlocksAnSm == 2 ? kHalfSmCosts
                        : kPlain              ? kPlainCosts
                        : kPingPong           ? kPingPongCosts
                                              : kCooperativeCosts;
    table.push_back({launch<C>, T::kTileM, T::kTileN, C::kOutN, T::kClusterM, T::kClusterN, C::kConsumers,
                     C::kBlocksAnSm, T::kCanSplit, C::kDeferStore || kPingPong, costs});
  }
}

template <typename Mode>
const std::vector<Candidate<Mode>>& candidates() {
  static const auto table = [] {
    using enum Schedule;
    std::vector<Candidate<Mode>> table;
    // region: table
    offer<Mode, Tiling<kCooperative, 128, 256, 2, 1>>(table);
    offer<Mode, Tiling<kCooperative, 128, 256, 1, 2>>(table);
    offer<Mode, Tiling<kCooperative, 128, 256>>(table);
    offer<Mode, Tiling<kCooperative, 128, 208, 2, 1>>(table);
    offer<Mode, Tiling<kCooperative, 128, 160, 2, 1>>(table);
    offer<Mode, Tiling<kCooperative, 128, 128>>(table);
    offer<Mode, Tiling<kCooperative, 128, 64>>(table);
    offer<Mode, Tiling<kPingPong, 128, 128, 2, 1>>(table);
    offer<Mode, Tiling<kPlain, 64, 128>>(table);
    offer<Mode, Tiling<kPlain, 64, 64>>(table);
    offer<Mode, Tiling<kPlain, 64, 96>>(table);
    // A product of one wave is as slow as one SM, so it wants the smallest tile that makes one wave.
    if constexpr (Mode::kSum == Sum::kDirect && !kIsGated<typename Mode::Epilogue>) {
      offer<Mode, Tiling<kPlain, 64, 96, 2, 1>>(table);
      offer<Mode, Tiling<kCooperative, 128, 80>>(table);
      offer<Mode, Tiling<kCooperative, 128, 112>>(table);
      offer<Mode, Tiling<kCooperative, 128, 144>>(table);
    }
    // A promoted sum has no tall swapped tiles to fill the gaps.
    if constexpr (Mode::kSum != Sum::kDirect) {
      offer<Mode, Tiling<kCooperative, 128, 192, 2, 1>>(table);
      offer<Mode, Tiling<kCooperative, 128, 192, 1, 2>>(table);
      offer<Mode, Tiling<kCooperative, 128, 160, 1, 2>>(table);
      offer<Mode, Tiling<kCooperative, 128, 128, 1, 2>>(table);
      offer<Mode, Tiling<kCooperative, 128, 96, 1, 2>>(table);
    }
    // endregion
    return table;
  }();
  return table;
}

// Only the device knows the sizes of groups. They are taken to lie evenly from half to one and a half of the
// mean.
inline int64_t rows_of_tiles(const Arguments& x, int height) {
  if (x.groups == 1) return divide_up(x.m, height);
  int64_t sum = 0;
  for (int sixteenths = 9; sixteenths < 24; sixteenths += 2)
    sum += divide_up(x.m * sixteenths, 16 * x.groups * height);
  return std::min(x.m, divide_up(sum * x.groups, 8));
}

// Calls `visit(way, tuning)` for each row of the table, and each split that it allows.
template <typename Mode, typename Visit>
void each_tiling(const Arguments& x, const Card& card, int64_t k_steps, Visit visit) {
  const auto& table = candidates<Mode>();
  for (int row = 0; row < int(table.size()); ++row) {
    const Candidate<Mode>& c = table[row];
    const int64_t rows = divide_up(x.m, x.groups);
    const int64_t tiles = rows_of_tiles(x, c.tile_m * c.cluster_m) * c.cluster_m *
                          divide_up(x.n, c.out_n * c.cluster_n) * c.cluster_n;
    for (int split = 1; split <= (c.can_split && !x.group_ends ? std::min<int64_t>(4, k_steps) : 1);
         split *= 2) {
      const int capacity =
          card.capacity[split > 1 ? c.blocks_an_sm - 1 : 0][c.cluster_m * c.cluster_n * split];
      if (!capacity) continue;
      const int64_t waves = divide_up(tiles * split, capacity);
      const int64_t blocks = split > 1 ? std::min<int64_t>(capacity, tiles * split) : divide_up(tiles, waves);
      visit(Way{c.costs, false, c.hides_store, c.consumers, c.tile_m, c.tile_n, c.cluster_n, c.cluster_m,
                split, tiles, divide_up(rows, c.tile_m), waves, waves * divide_up(k_steps, split),
                split > 1 ? waves : 0, blocks, c.cluster_m * c.cluster_n * split, blocks > card.sms(),
                c.blocks_an_sm == 2},
            Tuning{.tiling = row, .split = split});
    }
  }
}

// region: swapped-ways
constexpr swapped::Team kTeams[]{{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1},
                                 {1, 4}, {3, 1}, {1, 3}, {2, 4}, {4, 2}};

// The same for a form of the swapped kernel. The heights worth trying cut M into equal tiles with no rows to
// spare.
template <typename C, typename Visit>
void each_height(const Arguments& x, const Card& card, int64_t k_steps, Visit visit) {
  const auto& short_costs = C::kSum == Sum::kDirect ? kShortCosts : kPromotedShortCosts;
  const int64_t across = divide_up(x.n, C::kColumns);
  for (int height = C::height_for(1); height <= C::kMostRows; height = C::height_for(height + 1)) {
    const int64_t down = divide_up(x.m, height);
    if (height != C::height_for(divide_up(x.m, down)) || down * across > swapped::kMostTiles) continue;
    if (C::kTall && height < 48 && down <= 2) continue;  // the short form does these better
    for (const swapped::Team team : kTeams) {
      if (down % team.down || across % team.across) continue;
      for (int split = 1; split <= std::min<int64_t>(kMaxSplit, k_steps); ++split) {
        // Some forms may leave room for a second block on an SM.
        for (int half_sm = 0; half_sm < C::kMostBlocksAnSm; ++half_sm) {
          const swapped::Grid grid(down, across, split, team, card.capacity[half_sm]);
          if (!grid.blocks || (split > 1 && grid.whole() == grid.tiles)) continue;
          const bool crowded = grid.blocks > card.capacity[0][grid.cluster];
          if (crowded && height > 48 && C::kA == ptx::Major::kK) continue;
          if ((team.size() > 2 || C::kConsumers == 1) && grid.waves > 2) continue;
          visit(Way{C::kTall ? kTallCosts : short_costs[half_sm], true, C::kDeferStore, C::kConsumers, height,
                    C::kColumns, team.across, team.down, split, grid.tiles, down, grid.waves + (split > 1),
                    grid.waves * k_steps + (split > 1 ? divide_up(k_steps, split) : 0), split > 1,
                    grid.blocks, grid.cluster, crowded, half_sm != 0},
                Tuning{.split = split,
                       .height = height,
                       .width = C::kColumns,
                       .tall = C::kTall,
                       .share_a = team.across,
                       .share_b = team.down,
                       .blocks_an_sm = 1 + half_sm});
        }
      }
    }
  }
}
// endregion

// Calls `visit(config)` for each form of the swapped kernel. It has no gate. A promoted sum has registers for
// the short form alone, and a heavy epilogue would spill in the last two.
template <typename Mode, typename Visit>
void each_form(Visit visit) {
  using enum swapped::Form;
  if constexpr (!kIsGated<typename Mode::Epilogue>) {
    visit(swapped::Config<Mode, kShort>());
    if constexpr (Mode::kSum == Sum::kDirect) visit(swapped::Config<Mode, kTall>());
    if constexpr (Mode::kSum == Sum::kDirect && kIsLight<typename Mode::Epilogue>) {
      visit(swapped::Config<Mode, kNarrow>());
      visit(swapped::Config<Mode, kWide>());
    }
  }
}

// Calls `visit(way, tuning)` for every way to compute the product.
template <typename Mode, typename Visit>
void each_way(const Arguments& x, const Card& card, Visit visit) {
  const int64_t k_steps = divide_up(x.k * sizeof(typename Mode::In), kRowBytes);
  each_tiling<Mode>(x, card, k_steps, visit);
  if (!x.group_ends) each_form<Mode>([&]<typename C>(C) { each_height<C>(x, card, k_steps, visit); });
}

}  // namespace gemm
