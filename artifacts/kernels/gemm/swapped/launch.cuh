// The host side of the swapped kernel: lays out its grid and shared memory, builds the tensor maps and
// launches.
#pragma once

#include "../card.cuh"
#include "kernel.cuh"

namespace gemm::swapped {

// How a problem's tiles fall on the blocks. There are no blocks if the card cannot run it that way.
struct Grid {
  int64_t down, across, tiles;
  int split, cluster;
  Team team;
  int64_t blocks = 0, waves = 0;  // `waves` counts those of whole tiles

  // region: grid
  // The fewest blocks that need no more waves. With a split, each cluster can finish one further tile.
  // `capacity` is how many blocks run at once, by the size of their clusters.
  Grid(int64_t down, int64_t across, int split, Team team, const int (&capacity)[kMaxSplit + 1])
      : down(down),
        across(across),
        tiles(down * across),
        split(split),
        cluster(team.size() * split),
        team(team) {
    if (team.size() > kMaxSplit || down % team.down || across % team.across) return;
    if (split > 1 && cluster <= kMaxSplit && tiles * split <= capacity[cluster]) {
      blocks = tiles * split;
    } else if (split == 1 && capacity[cluster]) {
      waves = divide_up(tiles, capacity[cluster]);
      blocks = cluster * divide_up(tiles, cluster * waves);
    } else if ((team.size() == 1 || team.size() == split) && capacity[split]) {
      cluster = split;
      waves = divide_up(tiles - capacity[split] / split, capacity[split]);
      if (waves > 0) blocks = split * divide_up(tiles, waves * split + 1);
    }
  }
  // endregion
  int64_t whole() const { return std::min(tiles, waves * blocks); }

  // `band` is the most rows of tiles to walk together.
  Layout layout(int64_t band) const {
    const int64_t rows = down / team.down, columns = across / team.across;
    band = divide_up(rows, divide_up(rows, divide_up(band, team.down)));
    Layout l{.tiles = int(tiles),
             .whole = int(whole()),
             .members = waves ? 1 : team.size(),
             .team = team,
             .down = int(rows),
             .across = int(columns),
             .split = ops::Divisor(split),
             .team_size = ops::Divisor(team.size()),
             .band = ops::Divisor(band),
             .last_band = ops::Divisor((rows - 1) % band + 1),
             .band_teams = ops::Divisor(band * columns)};
    for (int rank = 0; rank < cluster; ++rank) {
      Seat& seat = l.seats[rank];
      seat.x = rank / team.down % team.across, seat.y = rank % team.down;
      seat.part = rank / l.members, seat.member = rank % l.members;
      for (int x = 0; x < team.across; ++x) seat.with_a |= 1 << (rank + (x - seat.x) * team.down);
      for (int y = 0; y < team.down; ++y) seat.with_b |= 1 << (rank + y - seat.y);
      seat.with_team = ((1 << team.size()) - 1) << (rank - rank % team.size());
    }
    return l;
  }
};

constexpr int64_t kMostTiles = INT_MAX / 2;

// The arguments have passed `refusal`. Returns null, or a message.
template <typename C>
const char* launch(const Arguments& x, const typename C::Epilogue& epilogue, const Tuning& tuning,
                   const Card& card, cudaStream_t stream) {
  constexpr int kBytes = sizeof(typename C::In);
  const int k_steps = divide_up(x.k, C::kTileK), height = tuning.height, split = tuning.split;
  if (height < 1 || height > C::kMostRows || height != C::height_for(height))
    return "there is no such tiling";
  if (split > std::min(k_steps, kMaxSplit)) return "this kernel cannot split K that many ways";
  const int64_t down = divide_up(x.m, height), across = divide_up(x.n, C::kColumns);
  if (down * across > kMostTiles) return "D has too many tiles of this size";
  const Team team{tuning.share_a, tuning.share_b};
  if (std::min(team.across, team.down) < 1 || std::max(team.across, team.down) > kMaxSplit)
    return "there is no such tiling";
  const bool half_sm = C::kMostBlocksAnSm == 2 && tuning.blocks_an_sm == 2;
  const Grid grid(down, across, split, team, card.capacity[half_sm]);
  if (!grid.blocks) return "there is no such tiling";

  const int chunks_bytes = grid.waves + (split > 1) > 1 ? 2 * C::kConsumers * C::kChunkBytes : 0;
  const int stage_bytes = (C::kColumns + height) * kRowBytes;
  const int room = (half_sm ? kHalfSm : kWholeSm) - sizeof(Shared) - chunks_bytes;
  const int stages = std::min(room / stage_bytes, kMostStages);
  if (divide_up(height / 8, split) * split * kGroupBytes<C> > stages * stage_bytes)
    return "this kernel cannot split K that many ways";
  const Hints hints(x, tuning, kBytes, C::kA);
  Problem p{.m = int(x.m),
            .n = int(x.n),
            .k_steps = k_steps,
            .height = height,
            .layout = grid.layout(divide_up(std::max(1, tuning.band_rows), height)),
            .stages = stages,
            .stage_bytes = stage_bytes,
            .prefetch_steps = tuning.dependent_launch ? tuning.prefetch_steps * 128 / C::kColumns : 0,
            .spent = hints.spent,
            .output = hints.output,
            .d_elements = static_cast<uint16_t*>(x.d),
            .d_pitch = x.d_pitch,
            .scale_a = x.scale_a,
            .scale_b = x.scale_b};

  cudaError_t status = cudaFuncSetAttribute(kernel<C>, cudaFuncAttributeMaxDynamicSharedMemorySize, kWholeSm);
  if (status) return cudaGetErrorString(status);
  const auto encode_operand = [&](CUtensorMap(&maps)[2], ptx::Major major, const void* address, int64_t rows,
                                  int64_t pitch, int tile) {
    if (major == ptx::Major::kMN)
      return encode_matrix(&maps[0], address, kBytes, x.k, rows, pitch, C::kTileK);
    if (!encode_matrix(&maps[0], address, kBytes, rows, x.k, pitch, std::min<int64_t>(rows, tile)))
      return false;
    return rows <= tile || rows % tile == 0 ||
           encode_matrix(&maps[1], address, kBytes, rows, x.k, pitch, rows % tile);
  };
  if (!encode_operand(p.a, C::kA, x.a, x.m, x.a_pitch, height) ||
      !encode_operand(p.b, C::kB, x.b, x.n, x.b_pitch, C::kColumns)) {
    return "cuTensorMapEncodeTiled refused A or B";
  }
  const auto encode_d = [&](CUtensorMap& map, int rows) {
    return encode_matrix(&map, x.d, 2, x.m, x.n, x.d_pitch, rows);
  };
  p.d_has_map = x.n % 8 == 0 && (reinterpret_cast<uintptr_t>(x.d) | x.d_pitch * 2) % 16 == 0;
  if (p.d_has_map && p.layout.whole) {
    p.d_has_map = encode_d(p.d[0], C::kChunkRows) &&
                  (down == 1 || height % C::kChunkRows == 0 || encode_d(p.d[1], height % C::kChunkRows));
  }
  const int bytes = sizeof(Shared) + stages * stage_bytes + chunks_bytes;
  return start(
      kernel<C>, p, epilogue,
      {unsigned(grid.blocks), C::kThreads, unsigned(grid.cluster), unsigned(bytes), tuning.dependent_launch},
      stream);
}

}  // namespace gemm::swapped
