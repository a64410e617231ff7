// Which tiles a block computes, and in what order. The producer and the consumers each walk the same list.
#pragma once

#include "config.cuh"

namespace gemm {

struct Tile {
  int row, column;
  int row_end;  // of its group
  int group;
  int b_row;  // in the stacked matrices of B
  int first_step, steps, direction;
  bool leaves_band;  // this block's next tile is in another band

  __device__ int k_step(int i) const { return first_step + direction * i; }
};

template <typename C>
class Tiles {
 public:
  __device__ explicit Tiles(const Problem& p)
      : p_(p),
        shift_(C::kCanSplit ? p.halvings : C::kCluster / 2),
        index_(blockIdx.x >> shift_),
        across_((p.n - 1) / (C::kOutN * C::kClusterN) + 1) {}

  __device__ int rank() const { return blockIdx.x & ((1 << shift_) - 1); }

  // False when this block has no more work.
  __device__ bool next(Tile& tile) {
    // region: groups
    // Tiles are numbered through one group after another, so the counts never have to reach the host.
    while (index_ >= down_ * across_) {
      if (++group_ >= p_.groups) return false;
      index_ -= down_ * across_;
      begin_ = end_;
      end_ = p_.group_ends ? min(max(p_.group_ends[group_], begin_), p_.m) : p_.m;
      down_ = (end_ - begin_ + C::kTileM * C::kClusterM - 1) / (C::kTileM * C::kClusterM);
    }
    // endregion
    // region: order
    // Down a band of rows, then one column on: the tiles in flight form a square and share operands in the
    // L2. Every second band runs right to left, and so starts on the columns of B that were used last.
    const int band = index_ / (p_.band * across_), top = band * p_.band;
    const int inside = index_ - top * across_, height = min(p_.band, down_ - top);
    const int y = top + inside % height, x = band % 2 ? across_ - 1 - inside / height : inside / height;
    index_ += gridDim.x >> shift_;
    // endregion
    tile.row = begin_ + (y * C::kClusterM + rank() % C::kClusterM) * C::kTileM;
    tile.column = (x * C::kClusterN + rank() % C::kClusterN) * C::kOutN;
    tile.leaves_band = index_ >= (top + height) * across_ && top + height < down_;
    tile.row_end = end_, tile.group = group_;
    tile.b_row = group_ * p_.n * (C::kGated ? 2 : 1) + tile.column;

    const int part = C::kCanSplit ? rank() : 0, halvings = C::kCanSplit ? shift_ : 0;
    const int first = p_.k_steps * part >> halvings, last = (p_.k_steps * (part + 1) >> halvings) - 1;
    tile.steps = last - first + 1;
    // Turning round starts the next tile on the part of K that is freshest in the L2.
    tile.first_step = backwards_ ? last : first;
    tile.direction = backwards_ ? -1 : 1;
    backwards_ ^= p_.zigzag;
    return true;
  }

 private:
  const Problem& p_;
  const int shift_;  // a cluster has 2^shift_ blocks
  int index_;        // of the next tile, within the current group
  const int across_;
  int group_ = -1, begin_ = 0, end_ = 0, down_ = 0;
  bool backwards_ = false;
};

}  // namespace gemm
