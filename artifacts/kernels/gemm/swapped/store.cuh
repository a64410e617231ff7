// The swapped kernel's way out for a whole tile: stmatrix turns it the right way round, and TMA stores it.
#pragma once

#include "../store.cuh"
#include "pipeline.cuh"
#include "ptx/named_barrier.cuh"
#include "ptx/stmatrix_trans.cuh"

namespace gemm::swapped {

template <typename C>
class Store {
  static constexpr int kChunkRows = C::kChunkRows, kChunkBytes = C::kChunkBytes;
  static constexpr int kChunks = C::kMostRows / kChunkRows;

 public:
  __device__ Store(Shared& shared, const Problem& p, int consumer)
      : p_(p), ring_(shared.ring()), consumer_(consumer) {}

  // Frees the accumulators. The tile waits in `packed_` for advance(), flush() or finish().
  __device__ __forceinline__ void take(const float (&d)[C::kMostRows / 2], const Work& work, float scale,
                                       const typename C::Epilogue& epilogue) {
    row_ = work.row, rows_ = work.rows, column_ = work.column + 64 * consumer_, next_ = 0;
    const auto finished = [&](int r) {
      const Element at{row_ + ptx::accumulator_column(r), column_ + ptx::accumulator_row(r), p_.m, p_.n};
      return epilogue(scale * d[r], at);
    };
    unrolled(std::make_integer_sequence<int, C::kMostRows / 4>(),
             [&]<int i>() { packed_[i] = pack<typename C::Out>(finished(2 * i), finished(2 * i + 1)); });
  }

  // Sends the next chunk on its way, if there is one.
  __device__ __forceinline__ void advance() {
    if (next_ * kChunkRows >= rows_) return;
    uint8_t* buffer = ring_ + p_.stages * p_.stage_bytes + (2 * consumer_ + sent_++ % 2) * kChunkBytes;
    unrolled(std::make_integer_sequence<int, kChunks>(), [&]<int chunk>() {
      if (chunk == next_) stage<chunk>(buffer);  // registers can only be indexed by constants
    });
    ptx::fence_proxy_async();
    // The barrier then also says that the other buffer is free.
    if (leads()) ptx::bulk_wait_group_read<0>();
    ptx::bar_sync(1 + consumer_, 128);
    send(buffer, next_++);
  }

  __device__ __forceinline__ void flush() {
#pragma unroll 1
    while (next_ * kChunkRows < rows_) advance();
  }

  // region: finish
  // Nothing hides the store of a block's last tile. But the ring is free by then, so no chunk waits for a
  // buffer.
  __device__ __forceinline__ void finish() {
    const auto buffer = [&](int chunk) { return ring_ + (C::kConsumers * chunk + consumer_) * kChunkBytes; };
    ptx::bar_sync(4, 128 * C::kConsumers);  // barriers 1 to 3 each join one consumer
    unrolled(std::make_integer_sequence<int, kChunks>(), [&]<int chunk>() {
      if (chunk * kChunkRows < rows_) stage<chunk>(buffer(chunk));
    });
    ptx::fence_proxy_async();
    ptx::bar_sync(1 + consumer_, 128);
#pragma unroll 1
    for (; next_ * kChunkRows < rows_; ++next_) send(buffer(next_), next_);
  }
  // endregion

  // Before the block exits: shared memory must outlive the stores that read it.
  __device__ void drain() {
    if (leads()) ptx::bulk_wait_group_read<0>();
  }

 private:
  __device__ static bool leads() { return threadIdx.x % 128 == 0; }

  // region: transpose
  // A warp holds 16 columns of D. Four matrices are those columns, in halves, of twice 8 rows.
  template <int Chunk>
  __device__ __forceinline__ void stage(uint8_t* buffer) const {
    const int lane = threadIdx.x % 32, byte = threadIdx.x / 32 % 4 * 32 + lane / 8 % 2 * 16;
#pragma unroll
    for (int i = 0; i < kChunkRows / 16; ++i) {
      const uint32_t* r = &packed_[Chunk * kChunkRows / 4 + 4 * i];
      const uint32_t offset =
          ptx::swizzled((16 * i + lane / 16 * 8 + lane % 8) * 128 + byte, ptx::Swizzle::k128B);
      ptx::stmatrix_x4_trans(ptx::shared_address(buffer) + offset, r[0], r[1], r[2], r[3]);
    }
  }
  // endregion

  __device__ __forceinline__ void send(const uint8_t* buffer, int chunk) const {
    const int row = row_ + chunk * kChunkRows, rows = min(kChunkRows, rows_ - chunk * kChunkRows);
    if (!p_.d_has_map) return copy_out(buffer, row, rows);
    if (!leads()) return;
    // TMA clips at the edges of D, but a whole chunk would reach into the next tile.
    const bool clipped = rows < kChunkRows && row + rows < p_.m;
    if (column_ < p_.n)
      ptx::tma_store_hinted(&p_.d[clipped], buffer, column_, row, ptx::createpolicy(p_.output));
    ptx::bulk_commit_group();
  }

  __device__ __forceinline__ void copy_out(const uint8_t* buffer, int row, int rows) const {
#pragma unroll 1
    for (int first = 0; first < rows * 64; first += 128) {
      const int i = first + threadIdx.x % 128, x = column_ + i % 64;
      const uint16_t value =
          *reinterpret_cast<const uint16_t*>(buffer + ptx::swizzled(2 * i, ptx::Swizzle::k128B));
      if (i < rows * 64 && x < p_.n) p_.d_elements[(row + i / 64) * p_.d_pitch + x] = value;
    }
  }

  const Problem& p_;
  uint8_t* const ring_;
  const int consumer_;
  uint32_t packed_[C::kMostRows / 4];
  int row_, column_, rows_ = 0, next_ = 0;
  unsigned sent_ = 0;
};

}  // namespace gemm::swapped
