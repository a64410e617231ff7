// Runs an operator on each row of a matrix: chooses the team and where it holds the row, and launches.
#pragma once

#include <algorithm>
#include <bit>

#include "../common/prefetch.cuh"
#include "ptx/griddepcontrol.cuh"
#include "rows.cuh"

namespace ops::rows {

// A matrix whose rows start `pitch` elements apart. A plain pointer stands for a contiguous one.
template <typename T>
struct Pitched {
  const T* data;
  int64_t pitch;

  Pitched(const T* data, int64_t pitch = -1) : data(data), pitch(pitch) {}
  Pitched resolved(int64_t columns) const { return {data, pitch < 0 ? columns : pitch}; }
  __device__ const T* row(int64_t index) const { return data + index * pitch; }
};

template <typename T>
struct Matrices {
  T* out;  // contiguous
  Pitched<T> in;
  int64_t rows, columns;
};

// How a row is shared out: `blocks` blocks of `threads` threads each take `piece` columns.
struct Split {
  unsigned blocks, threads;
  int piece;

  // Teams of a warp or less are stacked, to make a block of four warps.
  dim3 block() const { return {threads, threads <= 32 ? 128 / threads : 1}; }
};

#ifdef KB_SERIAL_LAUNCH
constexpr bool kDependentLaunch = false;
#else
constexpr bool kDependentLaunch = true;
#endif
constexpr int64_t kPrefetchBytes = 8 << 20;  // about what the first wave of blocks reads
constexpr int kMostShared = 132 << 10;

// Of the current device. If that cannot be asked, the launch fails too, and says why.
inline int multiprocessors() {
  int device, count = 1;
  if (!cudaGetDevice(&device)) cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device);
  return count;
}

// How many blocks an SM runs at once, as far as their registers decide.
constexpr int64_t blocks_an_sm(int registers, unsigned threads) {
  return std::min<int64_t>(32, 4 * std::min(16, 512 / registers) / ceil_div(threads, 32));
}

// When a block lets the next kernel start.
enum class Signal { kAtStart, kAtEnd, kNever };

// region: signal
// Signalling slows the rate at which blocks start, which a large grid of small blocks cannot afford. A grid
// that fits the card once, but clearly not twice, is faster if the next one does not start beside it.
constexpr Signal signal_for(int64_t blocks, int64_t capacity, size_t block_bytes) {
  if (blocks > 4096 && block_bytes < 3072) return Signal::kNever;
  return blocks > 0.55 * capacity && blocks <= 0.95 * capacity ? Signal::kAtEnd : Signal::kAtStart;
}
// endregion

template <typename T>
unsigned blocks_that_prefetch(Split split) {
  return kPrefetchBytes / (sizeof(T) * split.block().y * split.piece);
}

// region: kernel
template <typename Row, int Registers, typename Operator, typename T>
__global__ void __maxnreg__(Registers)
    kernel(Operator op, Matrices<T> m, int piece, unsigned prefetching, Signal signal) {
  Row row;
  const int64_t first_row = row.team.first_row(), first = int64_t{row.team.block()} * piece;
  const int size = min(m.columns - first, int64_t{piece});
  // A team past the last row stays, with an empty piece: the shuffles of its warp need every lane.
  const unsigned stacked = row.team.row_in_block();
  row.piece = {first_row + stacked, first, stacked == 0 || first_row + stacked < m.rows ? size : 0};
  const T* in = m.in.row(row.piece.row) + first;
  T* out = m.out + row.piece.row * m.columns + first;
  asm("" : "+l"(out));  // or the compiler works it out again for every store
  __builtin_assume(__isGlobal(out));
  // The kernel before this one may still be running. A prefetch is safe, since its writes go to the L2 too.
  if (blockIdx.x < prefetching && threadIdx.x == 0 && stacked == 0) {
    const int adjoining = m.in.pitch == m.columns ? min(m.rows - first_row, int64_t{blockDim.y}) : 1;
    prefetch_l2(in, 0, adjoining * size);
    op.prefetch(row.piece);
  }
  ptx::griddepcontrol_wait();
  if (signal == Signal::kAtStart) ptx::griddepcontrol_launch_dependents();
  row.read(in);
  op(row, out);
  if (signal == Signal::kAtEnd) ptx::griddepcontrol_launch_dependents();
}
// endregion

// The kernel may start before the one before it has ended, so it must call griddepcontrol_wait.
struct Launch {
  dim3 grid, block;
  cudaStream_t stream;
  unsigned cluster = 1;
  size_t shared = 0;

  template <typename Use>
  cudaError_t configured(Use use) const {
    cudaLaunchAttribute attributes[] = {
        {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
         .val = {.programmaticStreamSerializationAllowed = kDependentLaunch}},
        {.id = cudaLaunchAttributeClusterDimension, .val = {.clusterDim = {cluster, 1, 1}}}};
    return use(cudaLaunchConfig_t{grid, block, shared, stream, attributes, cluster > 1 ? 2u : 1u});
  }
  template <typename... Parameters, typename... Arguments>
  cudaError_t operator()(void (*function)(Parameters...), Arguments... arguments) const {
    return configured(
        [&](const auto& config) { return cudaLaunchKernelEx(&config, function, arguments...); });
  }
};

template <typename Row, int Registers, typename Operator, typename T>
cudaError_t launch_teams(Operator op, Matrices<T> m, Split split, cudaStream_t stream, size_t shared = 0) {
  static_assert(Operator::kReductions <= kMaxReductions);
  const auto function = kernel<Row, Registers, Operator, T>;
  const dim3 block = split.block();
  const int64_t grid = ceil_div(m.rows, block.y) * split.blocks;
  if (grid > kMaxBlocks) return cudaErrorInvalidValue;
  if (shared > 40 << 10) {  // always to the same limit, so that threads cannot undo one another's
    const auto status =
        cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, kMostShared);
    if (status) return status;
  }
  // Shared memory and clusters set other limits, which are not modelled.
  const int64_t room =
      shared || split.blocks > 1 ? 0 : multiprocessors() * blocks_an_sm(Registers, block.x * block.y);
  const Signal signal = signal_for(grid, room, sizeof(T) * block.y * split.piece);
  return Launch{dim3(grid), block, stream, split.blocks, shared}(function, op, m, split.piece,
                                                                 blocks_that_prefetch<T>(split), signal);
}

// The registers for a thread that holds `words` of the row, and as many of each of the operator's vectors.
template <typename Operator>
constexpr int registers_for(int words) {
  return (std::max(words * (1 + Operator::kVectors) + 24, words + 24 + (words > 8) * 8) + 7) / 8 * 8;
}

constexpr int kLeanRegisters = 56;  // for one that holds four packs or sixteen elements, and no vectors

// Whether every row reads the same two vectors, which the L1 then holds.
template <typename Operator>
constexpr bool kSharesTwoVectors = false;

// An operator with a third reduction needs more registers for eight packs, so its blocks have fewer threads.
template <typename Operator>
constexpr bool kHeavy = Operator::kReductions > 2;

template <int Loads, bool HoldsVectors, typename Team = StackedTeam, typename Operator, typename T>
cudaError_t launch_resident(Operator op, Matrices<T> m, Split split, cudaStream_t stream) {
  constexpr int kRegisters = HoldsVectors ? registers_for<Operator>(4 * Loads) + (Loads > 4) * 8
                             : Loads > 4  ? (kHeavy<Operator> ? 80 : 64)
                                          : kLeanRegisters;
  return launch_teams<Resident<T, Loads, Team, HoldsVectors>, kRegisters>(op, m, split, stream);
}

template <int Loads, bool HoldsVectors = true, typename Operator, typename T>
cudaError_t launch_singles(Operator op, Matrices<T> m, cudaStream_t stream) {
  constexpr int kRegisters =
      HoldsVectors ? (Loads * std::max(2, 1 + Operator::kVectors) + 39) / 8 * 8 : kLeanRegisters;
  const Split split{1, unsigned(32 * ceil_div(m.columns, 32 * Loads)), int(m.columns)};
  return launch_teams<Resident<T, Loads, StackedTeam, HoldsVectors, 1>, kRegisters>(op, m, split, stream);
}

// region: one-warp
// Many short rows are bound by their instructions. One warp for each, with no loads to spare, needs the
// fewest.
template <int Loads = 4, typename Operator, typename T>
cudaError_t launch_warps(Operator op, Matrices<T> m, cudaStream_t stream) {
  if constexpr (Loads < 2 * kRun) {
    if (m.columns > 32 * Loads) return launch_warps<Loads + 4>(op, m, stream);
  }
  return launch_singles<Loads>(op, m, stream);
}
// endregion

// A few rows wait for each load of a vector in turn, unless it is staged too. Among many, its copy would
// leave room for fewer rows.
template <typename Team, typename Operator, typename T>
cudaError_t launch_staged(Operator op, Matrices<T> m, Split split, cudaStream_t stream) {
  constexpr int kArrays = 1 + Operator::kVectors;
  const size_t bytes = sizeof(T) * split.block().y * staged_size<T>(split.piece);
  if constexpr (kArrays > 1) {
    if (sizeof(T) * m.rows * m.columns <= 3 << 20 && kArrays * bytes <= kMostShared)
      return launch_teams<Unaligned<T, kArrays, Team>, 64>(op, m, split, stream, kArrays * bytes);
  }
  // Softmax fits 32 registers, but takes more if it may.
  return launch_teams<Unaligned<T, 1, Team>, (kArrays > 1 ? 48 : 32)>(op, m, split, stream, bytes);
}

// How many packs a thread takes. Fewer shorten the wait for a few rows, and more spread a reduction's cost.
constexpr int loads_for(int64_t packs, bool ragged) {
  // A team of up to a warp is a power of two, and with three packs each, half as many threads may do.
  if (packs > 8 && packs <= 96 && 4 * packs <= 3 * std::bit_ceil(uint64_t(packs))) return 3;
  if (packs <= 64) return 2;
  return packs <= (ragged ? 5120 : 1024) ? 4 : 8;
}

// region: team-size
// The split that leaves a thread `loads` packs. It depends on the row's length alone, so a row gives the same
// bits in a batch of any size.
template <typename T>
Split split_row(int64_t packs, int loads) {
  const unsigned blocks = std::min<uint64_t>(std::bit_ceil<uint64_t>(ceil_div(packs, 2048)), kMaxCluster);
  const int64_t piece = blocks == 1 ? packs : ceil_div(packs, 8 * blocks) * 8;  // in whole 128-byte lines
  const unsigned threads = std::min<int64_t>(ceil_div(piece, loads), 1024);
  return {blocks, threads <= 32 ? std::bit_ceil(threads) : (threads + 31) / 32 * 32, int(piece * kWidest<T>)};
}
// endregion

template <typename T>
bool is_aligned(Pitched<T> matrix, int64_t columns) {
  return packs_fit<kWidest<T>>(matrix.resolved(columns).pitch, matrix.data);
}

// Whether two grids of four-warp blocks fit the card side by side only if they do not hold their vectors.
template <typename Operator>
bool fits_twice_only_if_lean(int64_t blocks) {
  const int64_t on_an_sm = ceil_div(2 * blocks, multiprocessors());
  return on_an_sm <= blocks_an_sm(kLeanRegisters, 128) &&
         on_an_sm > blocks_an_sm(registers_for<Operator>(16), 128);
}

// region: dispatch
// `others` are the other arrays that `op` uses, since their alignment counts too. A ragged row does not
// divide into packs.
template <typename T, typename Operator, typename... Others>
cudaError_t launch(Operator op, Matrices<T> m, cudaStream_t stream, Others... others) {
  constexpr int64_t kMostHeld = kMaxCluster * (kHeavy<Operator> ? 640 : 1024) * 8;  // packs
  if (m.rows < 0 || m.columns < 0 || m.columns > (int64_t{kMaxCluster} << 30)) return cudaErrorInvalidValue;
  if (m.rows == 0 || m.columns == 0) return cudaSuccess;
  m.in = m.in.resolved(m.columns);
  const bool ragged = m.columns % kWidest<T> != 0;
  const int64_t packs = ceil_div(m.columns, kWidest<T>);
  // Held vectors shorten the wait for a few rows. Among many, their registers would leave room for fewer
  // rows.
  constexpr bool kAlwaysHolds = !kSharesTwoVectors<Operator>;
  const bool many = m.rows * packs > 1 << 20;
  if (ragged && m.columns > 32 && m.columns <= 8192) {
    if (m.columns <= (m.rows < 800 ? 256 : 1024)) return launch_warps(op, m, stream);
    return many ? launch_singles<kRun, kAlwaysHolds>(op, m, stream) : launch_singles<kRun>(op, m, stream);
  }
  const int loads = loads_for(packs, ragged);
  const Split split = split_row<T>(packs, loads);
  if (!is_aligned<T>(m.out, m.columns) || !is_aligned(m.in, m.columns) ||
      !(is_aligned<T>(others, m.columns) && ...)) {
    if (packs > kMostHeld) return launch_teams<Unaligned<T, 0, ClusterTeam>, 64>(op, m, split, stream);
    return split.blocks > 1 ? launch_staged<ClusterTeam>(op, m, split, stream)
                            : launch_staged<StackedTeam>(op, m, split, stream);
  }
  if (packs > kMostHeld) return launch_teams<Streamed<T, ClusterTeam>, 64>(op, m, split, stream);
  if (split.blocks > 1) return launch_resident<8, kHeavy<Operator>, ClusterTeam>(op, m, split, stream);
  if (loads == 8) return launch_resident<8, false, BlockTeam>(op, m, split, stream);
  if (loads == 2) return launch_resident<2, true>(op, m, split, stream);
  if (loads == 3) return launch_resident<3, true>(op, m, split, stream);
  const bool frees =
      packs > 128 ? many : fits_twice_only_if_lean<Operator>(ceil_div(m.rows, split.block().y));
  return frees ? launch_resident<4, kAlwaysHolds>(op, m, split, stream)
               : launch_resident<4, true>(op, m, split, stream);
}
// endregion

}  // namespace ops::rows
