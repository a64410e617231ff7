// The swapped kernel computes D^T = B A^T, so that the rows of A, the tokens, are wgmma's N. A tile is 64
// columns of D for each consumer warpgroup, and any multiple of 8 of its rows. This is what the kernel is
// told, and the order of its work.
#pragma once

#include "../../common/divisor.cuh"
#include "../config.cuh"
#include "ptx/cluster.cuh"

namespace gemm::swapped {

constexpr int kPanel = 64;  // rows of a transposed operand in one box
constexpr int kPanelBytes = kPanel * kRowBytes;
constexpr int kMostStages = 16;

// region: team
// Blocks of one cluster that work on neighbouring tiles in step. Those side by side share their rows of A by
// multicast, and those above one another their rows of B. Blocks are numbered downwards first.
struct Team {
  int across = 1, down = 1;

  constexpr int size() const { return across * down; }
};

// A block's place in its cluster. The host works these out, since divisions would delay the first load.
struct Seat {
  uint8_t x, y;            // in its team
  uint8_t with_a, with_b;  // a bit for each block that shares the operand, this one included
  uint8_t with_team;       // and for each block of the team
  uint8_t part, member;    // of a split tile: which part of K it takes, and of which of the cluster's tiles
};
// endregion

// region: config
// Only the tall form has the registers to store one tile behind the next. The short and the narrow one have
// few enough threads and registers for two blocks to share an SM.
enum class Form { kShort, kTall, kNarrow, kWide };

template <typename Mode, Form F>
struct Config : Mode {
  static constexpr bool kTall = F == Form::kTall;
  static constexpr int kConsumers = F == Form::kNarrow ? 1 : F == Form::kWide ? 3 : 2;
  static constexpr int kColumns = 64 * kConsumers;
  static constexpr int kMostRows = kTall                        ? 256
                                   : kConsumers != 2            ? 192
                                   : Mode::kSum == Sum::kDirect ? 128
                                                                : 64;
  static constexpr int kMostBlocksAnSm = F == Form::kShort || F == Form::kNarrow ? 2 : 1;
  static constexpr int kThreads = 128 * kConsumers + (kTall ? 128 : 64);
  static constexpr int kChunkRows = kTall ? 64 : 32;  // that a consumer stores at a time
  static constexpr int kChunkBytes = kChunkRows * 64 * 2;
  static constexpr int kTileK = kRowBytes / sizeof(typename Mode::In);
  static constexpr ptx::Major kA = kMajorA<Mode>, kB = kMajorB<Mode>;
  static constexpr bool kDeferStore = kTall && kIsLight<typename Mode::Epilogue>;

  // wgmma's N is part of the instruction, so the kernel has a main loop for each height that this returns.
  __host__ __device__ static constexpr int height_for(int rows) {
    const int step = kA == ptx::Major::kMN ? kPanel : kTall && rows <= 128 ? 16 : 8;
    return (rows + step - 1) / step * step;
  }
};
// endregion

// How the tiles are numbered, and which blocks take them.
struct Layout {
  int tiles;
  int whole;  // tiles that one block computes; each later one is split
  // Where no tile is whole, a cluster holds a team for each part of K, and so `members` split tiles.
  // Otherwise the split tiles are the remainder, and each has a cluster to itself.
  int members;
  Team team;
  int down, across;  // in teams
  ops::Divisor split{1}, team_size{1};
  ops::Divisor band{1}, last_band{1};  // the rows of teams that are walked together
  ops::Divisor band_teams{1};
  Seat seats[kMaxSplit];

  __device__ Seat seat() const { return seats[ptx::cluster_ctarank()]; }
};

struct Problem {
  // The second of each is for the last tile, or the last chunk of a tile: a box that overhangs is slow.
  CUtensorMap a[2], b[2], d[2];
  int m, n, k_steps;
  int height;  // the rows of a tile
  Layout layout;
  int stages, stage_bytes;
  int prefetch_steps;
  ptx::Evict spent, output;
  bool d_has_map;  // false if TMA cannot address D
  uint16_t* d_elements;
  int64_t d_pitch;
  Scales scale_a, scale_b;
};

struct Work {
  int row, column, rows, columns;
  int first_step, steps, direction;
  int in_band;       // which row of tiles
  bool leaves_band;  // this block's next tile is in another band
  bool is_part;      // of a split tile
  bool is_alone;     // it shares nothing with a team
  bool is_last;      // for this block

  __device__ int k_step(int i) const { return first_step + direction * i; }
};

// The producers and the consumers each walk the same list.
template <typename C>
class Schedule {
 public:
  __device__ explicit Schedule(const Problem& p) : p_(p) {}

  // region: schedule
  // A block takes whole tiles, a wave at a time. The tiles that cannot fill a last wave are split: several
  // blocks of a cluster each take a part of K.
  __device__ bool next(Work& work) {
    if (done_) return false;
    const Layout& l = p_.layout;
    const int split_tile = l.whole + __clusterIdx().x * l.members + l.seat().member;
    const bool has_part = split_tile < l.tiles;
    work.is_part = index_ >= l.whole;
    if (work.is_part && !has_part) return false;
    const int tile = work.is_part ? split_tile : index_;
    index_ += gridDim.x;
    done_ = work.is_last = work.is_part || (index_ >= l.whole && !has_part);
    work.is_alone = work.is_part && l.whole;
    const int before = p_.k_steps * l.seat().part;
    const int first = work.is_part ? l.split.divide(before).quotient : 0;
    const int last = (work.is_part ? l.split.divide(before + p_.k_steps).quotient : p_.k_steps) - 1;
    // endregion

    // The order of the teams, and the turning round in K, are those of tiles.cuh.
    const auto [place, member] = l.team_size.divide(tile);
    const auto [band, inside] = l.band_teams.divide(place);
    const int top = band * l.band.value;
    const bool is_lowest = top + l.band.value >= l.down;
    const auto [x, y] = is_lowest ? l.last_band.divide(inside) : l.band.divide(inside);
    work.row = ((top + y) * l.team.down + l.seats[member].y) * p_.height;
    work.column = ((band % 2 ? l.across - 1 - x : x) * l.team.across + l.seats[member].x) * C::kColumns;
    work.rows = min(p_.height, p_.m - work.row), work.columns = min(C::kColumns, p_.n - work.column);
    work.leaves_band = !is_lowest && index_ >= (band + 1) * l.band_teams.value * l.team_size.value;
    work.in_band = y * l.team.down + l.seats[member].y;
    work.steps = last - first + 1;
    work.first_step = backwards_ ? last : first;
    work.direction = backwards_ ? -1 : 1;
    backwards_ = !backwards_;
    return true;
  }

 private:
  const Problem& p_;
  int index_ = blockIdx.x;
  bool done_ = false, backwards_ = false;
};

}  // namespace gemm::swapped
