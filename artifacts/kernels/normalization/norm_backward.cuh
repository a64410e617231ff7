// The gradients of RMSNorm and LayerNorm. A thread keeps the same columns through many rows, and adds up
// their weight's gradient in registers. A second kernel adds the blocks' sums, in a fixed order.
#pragma once

#include "lasting_team.cuh"
#include "launch.cuh"

namespace ops {

template <typename T>
struct NormGradients {
  T* of_x;           // contiguous
  T* of_vectors[2];  // the weight's and the bias's; either may be null
  rows::Pitched<T> upstream, x;
  rows::Pitched<T> added;  // to the gradient of x, by RMSNorm only; may be null
  const T* weight;         // may be null
  int64_t rows, columns;
  float epsilon;
};

namespace rows {

constexpr int kOwned = 16;  // the columns of one thread
constexpr int kWidestPiece = kOwned * kLastingThreads;

struct Length {
  float columns, inverse;

  __device__ explicit Length(int64_t columns) : columns(columns), inverse(1.0f / columns) {}
  // With a correction, or a constant row would differ from its own mean.
  __device__ float divide(float sum) const {
    const float rough = sum * inverse;
    return fmaf(fmaf(-rough, columns, sum), inverse, rough);
  }
};

// region: statistics
// The gradient of x is (g - shift) * scale - n * slope,
// where g = upstream * weight and n = (x - mean) * scale.
struct alignas(16) Statistics {
  float mean, scale, slope, shift;
};

// each(visit) calls visit(x, g, whether it counts) for this thread's columns. Where it does not, x and g are
// zero. A thread adds its own terms as `Total`.
template <bool Centered, typename Total = float, typename Team, typename Each>
__device__ __forceinline__ Statistics statistics(Team& team, Each each, Length length, float epsilon) {
  Total total = 0, squares = 0, dot = 0, of_g = 0;
  float mean = 0;
  if constexpr (Centered) {
    each([&](float x, float, bool) { total += x; });
    float sum[] = {float(total)};
    team.add_up(sum);
    mean = length.divide(sum[0]);
  }
  each([&](float x, float g, bool counts) {
    if constexpr (Centered) x -= counts ? mean : 0, of_g += g;
    squares += x * x, dot += x * g;
  });
  float sums[2 + Centered] = {float(squares), float(dot)};
  if constexpr (Centered) sums[2] = of_g;
  team.add_up(sums);
  const float scale = rsqrtf(sums[0] * length.inverse + epsilon);
  return {mean, scale, sums[1] * length.inverse * scale * scale,
          Centered ? sums[1 + Centered] * length.inverse : 0};
}
// endregion

// For rows too long for a cluster. An earlier kernel has read them, and left their statistics.
struct NoTeam {};

template <bool Centered, typename T>
__global__ void __launch_bounds__(kLastingThreads) statistics_kernel(NormGradients<T> p, Statistics* out) {
  ptx::griddepcontrol_wait();
  const T *x = p.x.row(blockIdx.x), *upstream = p.upstream.row(blockIdx.x);
  const auto each = [&](auto visit) {
#pragma unroll 8
    for (int64_t at = threadIdx.x; at < p.columns; at += kLastingThreads)
      visit(x[at], __fmul_rn(upstream[at], p.weight ? float(p.weight[at]) : 1), true);
  };
  LastingBlock team;
  // A thread has thousands of terms here, and in fp32 their roundings would show.
  const Statistics found = statistics<Centered, double>(team, each, Length(p.columns), p.epsilon);
  if (threadIdx.x == 0) out[blockIdx.x] = found;
}

template <typename T>
constexpr int kRingStages = sizeof(T) == 2 ? 3 : 2;

// Block (x, y) takes piece x of the rows in group y, and writes row y of `partial`,
// [groups][vectors][columns].
template <bool Centered, int Width, typename Team, typename T>
__global__ void __launch_bounds__(kLastingThreads, 1)
    backward_kernel(NormGradients<T> p, int piece, float* partial, const Statistics* known) {
  constexpr int kLoads = kOwned / Width, kVectors = 1 + Centered, kMatrices = Centered ? 2 : 3;
  constexpr int kStages = kRingStages<T>;
  using Owned = Resident<T, kLoads, BlockTeam, true, Width>;
  using Packs = Raw<T, Width>[kLoads];
  extern __shared__ uint4 stage[];
  Team team;
  const int64_t first = int64_t{blockIdx.x} * piece, start = first + Owned::column_of(0);
  const int size = min(p.columns - first, int64_t{piece}), step = gridDim.y * blockDim.y;
  const int thread = threadIdx.y * blockDim.x + threadIdx.x, matrices = !Centered && p.added.data ? 3 : 2;
  const Length length(p.columns);
  const auto offset = [&](int i) { return i * (Width > 1 ? int(blockDim.x) * Width : 32); };
  const auto owns = [&, room = size - Owned::column_of(0)](int i) { return offset(i) < room; };
  const auto matrix = [&](int m) { return m == 0 ? p.x : m == 1 ? p.upstream : p.added; };
  const auto each_matrix = [&](auto visit) {
#pragma unroll
    for (int m = 0; m < kMatrices; ++m) {
      if (m < matrices) visit(m);
    }
  };
  const auto prefetch = [&](int64_t row) {
    if (threadIdx.x > 0 || blockDim.x < 32 || row >= p.rows) return;
    each_matrix([&](int m) { prefetch_l2(matrix(m).row(row), first, first + size); });
  };

  // region: ring
  // No thread reads another's packs, so the ring needs no barrier. Packs outside the row become zeros.
  uint4* const ring = stage + thread / 32 * 32 * matrices * kLoads + thread % 32;
  const int stage_size = blockDim.x * blockDim.y * matrices * kLoads;
  const auto request = [&](int64_t row, int turn) {
    if (row - threadIdx.y < p.rows) {
      each_matrix([&](int m) {
        const T* from = matrix(m).row(row) + start;
#pragma unroll
        for (int i = 0; i < kLoads; ++i)
          ptx::cp_async_zfill(ring + turn * stage_size + 32 * (m * kLoads + i), from + offset(i),
                              owns(i) && row < p.rows ? 16 : 0);
      });
    }
    ptx::cp_async_commit_group();
  };
  // endregion
  const auto read = [&](Packs& packs, int m, int64_t row, int turn) {
    const T* from = matrix(m).row(row) + start;
    asm("" : "+l"(from));  // or the compiler keeps an address for every element
    __builtin_assume(__isGlobal(from));
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      if constexpr (Width > 1) {
        packs[i] = {ring[turn * stage_size + 32 * (m * kLoads + i)]};
      } else if (owns(i) && row < p.rows) {
        packs[i] = Raw<T, 1>::load(from + offset(i));
      }
    }
  };

  int64_t row = blockIdx.y * blockDim.y + threadIdx.y;
  prefetch(row);
  ptx::griddepcontrol_wait();
  ptx::griddepcontrol_launch_dependents();
  if constexpr (Width > 1) {
#pragma unroll 1
    for (int turn = 0; turn < kStages; ++turn) request(row + turn * step, turn);
  }
  Packs weights = {};
#pragma unroll
  for (int i = 0; i < kLoads; ++i) {
    if (owns(i)) weights[i] = Vector<T>{p.weight, 1}.from(start).template aligned<Width>(offset(i));
  }

  // region: rows
  float sums[kVectors][kLoads][Width] = {};
  // A block's teams all take as many turns. Some share a warp's shuffles, and racecheck misreads unequal
  // counts of named barriers.
  for (int turn = 0; row - threadIdx.y < p.rows; row += step, turn = turn + 1 < kStages ? turn + 1 : 0) {
    Packs xs = {}, upstreams = {}, addends = {};
    if constexpr (Width > 1) {
      ptx::cp_async_wait_group<kStages - 1>();
    } else {
      prefetch(row + step);
      if (matrices == 3) read(addends, 2, row, turn);
    }
    read(xs, 0, row, turn), read(upstreams, 1, row, turn);
    const auto at = [](const Packs& packs, int i, int j) { return widen(packs[i].pack(), j); };
    const auto g = [&](int i, int j) { return __fmul_rn(at(upstreams, i, j), at(weights, i, j)); };
    const auto each_column = [&](auto visit) {
#pragma unroll
      for (int k = 0; k < kOwned; ++k) {
        if (Width > 1 || owns(k))
          visit(at(xs, k / Width, k % Width), g(k / Width, k % Width), owns(k / Width));
      }
    };
    Statistics s;
    if constexpr (std::is_same_v<Team, NoTeam>) {
      s = known[row];
    } else {
      s = statistics<Centered>(team, each_column, length, p.epsilon);
    }
    if (row >= p.rows) s.scale = 0;
    if (Width > 1 && matrices == 3) read(addends, 2, row, turn);
    T* out = p.of_x + row * p.columns + start;
    asm("" : "+l"(out));
    __builtin_assume(__isGlobal(out));
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      if (Width == 1 && !owns(i)) continue;
      const float mean = owns(i) ? s.mean : 0;
      const auto of_x = narrow<T, Width>([&](int j) {
        const float normal = (Centered ? at(xs, i, j) - mean : at(xs, i, j)) * s.scale;
        sums[0][i][j] += at(upstreams, i, j) * normal;
        if constexpr (Centered) sums[1][i][j] += at(upstreams, i, j);
        return fmaf(normal, -s.slope,
                    Centered ? (g(i, j) - s.shift) * s.scale : fmaf(g(i, j), s.scale, at(addends, i, j)));
      });
      if (owns(i) && row < p.rows) Owned::put(out + offset(i), of_x);
    }
    if constexpr (Width > 1) request(row + kStages * step, turn);
  }
  // endregion

  ptx::cp_async_wait_group<0>();  // the ring now takes the teams' sums
  float* const of_teams = reinterpret_cast<float*>(stage);
  const int pitch = blockDim.x * kOwned;
#pragma unroll
  for (int vector = 0; vector < kVectors; ++vector) {
    if (!p.of_vectors[vector]) continue;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      float* to = static_cast<float*>(
          __builtin_assume_aligned(of_teams + threadIdx.y * pitch + Owned::column_of(i), 4 * min(Width, 4)));
#pragma unroll
      for (int j = 0; j < Width; ++j) to[j] = sums[vector][i][j];
    }
    __syncthreads();
#pragma unroll 4
    for (int column = threadIdx.y * blockDim.x + threadIdx.x; column < size;
         column += blockDim.x * blockDim.y) {
      float sum = of_teams[column];
      for (int y = 1; y < blockDim.y; ++y) sum += of_teams[y * pitch + column];
      if (gridDim.y == 1) {
        p.of_vectors[vector][first + column] = sum;
      } else {
        partial[(blockIdx.y * kVectors + vector) * p.columns + first + column] = sum;
      }
    }
  }
}

// region: add-groups
// Block (x, y) adds up 32 columns of vector y. Each warp takes every kAdders-th group.
constexpr int kAdders = 16;

template <typename T>
__global__ void __launch_bounds__(32 * kAdders)
    add_groups_kernel(T* of_weight, T* of_bias, const float* partial, int groups, int64_t columns) {
  __shared__ float of_warp[kAdders][32];
  T* const out = blockIdx.y ? of_bias : of_weight;
  const int64_t column = int64_t{blockIdx.x} * 32 + threadIdx.x;
  const bool counts = out && column < columns;
  ptx::griddepcontrol_wait();
  ptx::griddepcontrol_launch_dependents();
  float sum = 0;
  for (int from = threadIdx.y; from < groups; from += 9 * kAdders) {
    float loaded[9];
#pragma unroll
    for (int i = 0, group = from; i < 9; ++i, group += kAdders)
      loaded[i] = counts && group < groups ? partial[(group * gridDim.y + blockIdx.y) * columns + column] : 0;
#pragma unroll
    for (const float each : loaded) sum += each;
  }
  of_warp[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (!counts || threadIdx.y > 0) return;
#pragma unroll
  for (int warp = 1; warp < kAdders; ++warp) sum += of_warp[warp][threadIdx.x];
  out[column] = sum;
}
// endregion

}  // namespace rows

// LayerNorm's gradients if `Centered`, and otherwise RMSNorm's. There must be a row and a column.
template <typename T, bool Centered>
class NormBackward {
 public:
  explicit NormBackward(NormGradients<T> gradients) : p_(gradients) {
    using namespace rows;
    const int64_t pieces = ceil_div(p_.columns, kWidestPiece);
    bool packed = pieces <= kMaxCluster && packs_fit<kWidest<T>>(p_.columns, p_.of_x, p_.weight);
    Pitched<T>* const matrices[] = {&p_.upstream, &p_.x, &p_.added};
    for (Pitched<T>* matrix : matrices) {
      *matrix = matrix->resolved(p_.columns);
      packed &= is_aligned(*matrix, p_.columns);
    }
    piece_ = pieces == 1 ? p_.columns : ceil_div(p_.columns, 64 * pieces) * 64;
    const unsigned least = ceil_div(piece_, kOwned);
    const unsigned threads = packed && least <= 32 ? std::bit_ceil(least) : ceil_div(least, 32) * 32;
    launch_ = {dim3(pieces), dim3(threads), nullptr, pieces <= kMaxCluster ? unsigned(pieces) : 1};
    kernel_ = pieces > kMaxCluster ? backward_kernel<Centered, 1, NoTeam, T>
              : pieces > 1         ? kernel_for<LastingCluster>(packed)
                                   : kernel_for<LastingBlock>(packed);
    status_ = share_out_rows(packed);
  }

  // In floats.
  int64_t workspace() const {
    return known_floats() + (adds_groups() ? launch_.grid.y * kVectors * p_.columns : 0);
  }

  // `workspace` is aligned to 16 bytes.
  cudaError_t run(float* workspace, cudaStream_t stream = nullptr) const {
    using namespace rows;
    if (status_) return status_;
    const auto known = reinterpret_cast<Statistics*>(workspace);
    float* const partial = workspace + known_floats();
    if (known_floats()) {
      const Launch by_rows{dim3(p_.rows), kLastingThreads, stream};
      if (const auto status = by_rows(statistics_kernel<Centered, T>, p_, known)) return status;
    }
    Launch launch = launch_;
    launch.stream = stream;
    const auto status = launch(kernel_, p_, piece_, partial, known);
    if (status || !adds_groups()) return status;
    return Launch{dim3(ceil_div(p_.columns, 32), kVectors), dim3(32, kAdders), stream}(
        add_groups_kernel<T>, p_.of_vectors[0], p_.of_vectors[1], partial, launch_.grid.y, p_.columns);
  }

 private:
  static constexpr int kVectors = 1 + Centered;
  using Kernel = void (*)(NormGradients<T>, int, float*, const rows::Statistics*);

  template <typename Team>
  static Kernel kernel_for(bool packed) {
    return packed ? rows::backward_kernel<Centered, kWidest<T>, Team, T>
                  : rows::backward_kernel<Centered, 1, Team, T>;
  }
  int64_t known_floats() const { return launch_.grid.x > rows::kMaxCluster ? 4 * p_.rows : 0; }
  bool adds_groups() const { return launch_.grid.y > 1 && (p_.of_vectors[0] || p_.of_vectors[1]); }

  // As many groups as the card holds at once, so that there are few sums to add.
  cudaError_t share_out_rows(bool packed) {
    int most = rows::multiprocessors();
    const unsigned threads = launch_.block.x;
    const auto shared_for = [&](int64_t turns) {  // the ring, which later holds the teams' sums
      const size_t ring = packed * std::min<int64_t>(turns, rows::kRingStages<T>) *
                          (!Centered && p_.added.data ? 3 : 2) * sizeof(T);
      return std::max(ring, sizeof(float)) * rows::kOwned * threads * launch_.block.y;
    };
    // Always to the same limit, so that threads cannot undo one another's.
    if (const auto status =
            cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, 192 << 10))
      return status;
    launch_.shared = shared_for(p_.rows);
    if (launch_.cluster > 1) {
      const auto ask = [&](const auto& config) {
        return cudaOccupancyMaxActiveClusters(&most, kernel_, &config);
      };
      if (const auto status = launch_.configured(ask)) return status;
    } else if (launch_.grid.x > 1) {
      most /= launch_.grid.x;
    } else {
      const unsigned in_warp = std::max(32 / threads, 1u), room = rows::kLastingThreads / threads;
      const int64_t wanted = p_.rows <= room ? p_.rows : ceil_div(p_.rows, most);
      launch_.block.y = std::min<int64_t>(ceil_div(wanted, in_warp) * in_warp, room);
    }
    const int64_t stacks = ceil_div(p_.rows, launch_.block.y);
    const int64_t turns = ceil_div(stacks, std::max(most, 1));
    launch_.grid.y = ceil_div(stacks, turns);
    launch_.shared = shared_for(turns);
    return cudaSuccess;
  }

  NormGradients<T> p_;
  int piece_;
  rows::Launch launch_;
  Kernel kernel_;
  cudaError_t status_;
};

}  // namespace ops
