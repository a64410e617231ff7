// A block's piece of a row, held in registers, in shared memory or not at all. An operator sees it through
// `fetch`, `reduce` and `write`. In every form that has packs, thread t of n adds packs t, t + n, ... of the
// piece in that order, so the bits of a result depend on neither the form nor the row's address.
#pragma once

#include "../common/floats.cuh"
#include "ptx/cp_async.cuh"
#include "team.cuh"
#include "unaligned.cuh"

namespace ops::rows {

// Columns `first` to `first + size` of row `row`. A team past the last row has a size of zero.
struct Piece {
  int64_t row, first;
  int size;
};

// A pack as whole registers. Where 16-bit elements pass through a branch, the compiler reassembles them after
// the load, and so waits for it before it issues the next.
template <typename T, int Width>
struct Raw {
  std::conditional_t<Width == 1, uint32_t, uint4> bits;

  __device__ static Raw load(const T* from) {
    return {*reinterpret_cast<const Word<sizeof(T) * Width>*>(from)};
  }
  __device__ static Raw of(const Pack<T, Width>& pack) {
    Word<sizeof(pack)> word;
    memcpy(&word, &pack, sizeof(pack));
    return {word};
  }
  __device__ Pack<T, Width> pack() const {
    Pack<T, Width> pack;
    memcpy(&pack, &bits, sizeof(pack));
    return pack;
  }
};

// A value for each column. If `values` is null, every column has `otherwise`.
template <typename T>
struct Vector {
  const T* values;
  float otherwise;

  __device__ Vector from(int64_t column) const { return {values ? values + column : nullptr, otherwise}; }

  template <int Width>
  __device__ Raw<T, Width> aligned(int column) const {
    auto raw = Raw<T, Width>::of(narrow<T, Width>([&](int) { return otherwise; }));
    if (values) raw = Raw<T, Width>::load(values + column);
    return raw;
  }
  template <int Width>
  __device__ Raw<T, Width> anywhere(int column) const {
    if constexpr (Width > 1) {
      if (values && skew(values + column)) return {load_shifted(values + column)};
    }
    return aligned<Width>(column);
  }
};

template <typename T, int Width, typename Result, typename... Others>
__device__ __forceinline__ Pack<T, Width> map(Result result, Raw<T, Width> x, Others... others) {
  return narrow<T, Width>([&](int j) { return result(widen(x.pack(), j), widen(others.pack(), j)...); });
}

// A piece that is read once, into registers: as aligned packs, or as single elements if Width is 1. If it
// `HoldsVectors`, they are loaded with the row, and otherwise when they are used.
template <typename T, int Loads, typename Team = BlockTeam, bool HoldsVectors = true, int Width = kWidest<T>>
struct Resident {
  // region: resident
  Team team;
  Piece piece;
  Raw<T, Width> held[Loads];

  __device__ static int column_of(int i) {
    if constexpr (Width > 1) return (i * blockDim.x + threadIdx.x) * Width;
    // Single elements lie a warp apart, so that their addresses differ by constants.
    return int(threadIdx.x / 32 * 32 * Loads + threadIdx.x % 32) + 32 * i;
  }
  // Single elements compare a constant with what is left, so that no column needs a register.
  __device__ bool has(int i) const {
    return Width > 1 ? column_of(i) < piece.size : 32 * i < piece.size - column_of(0);
  }
  template <int Count = Loads, typename Visit>
  __device__ void each(Visit visit, int from = 0) const {
#pragma unroll
    for (int i = from; i < from + Count; ++i) {
      if (has(i)) visit(i, column_of(i));
    }
  }
  __device__ void read(const T* in) {
    if constexpr (Width == 1) memset(held, 0, sizeof(held));
    each([&](int i, int column) { held[i] = Raw<T, Width>::load(in + column); });
  }
  // endregion

  template <int Count>
  struct Group {
    Raw<T, Width> packs[Count];
  };
  template <int Count>
  __device__ static const Group<Count>& group(const Group<Count>& fetched, int) {
    return fetched;
  }
  template <int Count>
  __device__ Group<Count> group(Vector<T> vector, int from) const {
    Group<Count> loaded;
    const auto otherwise = Vector<T>{nullptr, vector.otherwise}.template aligned<Width>(0);
    if constexpr (Width > 1) {
      for (auto& pack : loaded.packs) pack = otherwise;
      const auto load = [&](int i, int column) {
        loaded.packs[i - from] = Raw<T, Width>::load(vector.values + column);
      };
      if (vector.values) each<Count>(load, from);
    } else {
      // One test for both the end of the row and a missing vector. With two, each load gets two branches.
      const int left = vector.values ? piece.size - column_of(0) : 0;
      const T* first = vector.values + column_of(0);
#pragma unroll
      for (int i = from; i < from + Count; ++i)
        loaded.packs[i - from] = 32 * i < left ? Raw<T, 1>::load(first + 32 * i) : otherwise;
    }
    return loaded;
  }

  // Called before the reduction, its loads travel with the row's.
  __device__ auto fetch(Vector<T> vector) const {
    if constexpr (HoldsVectors) {
      return group<Loads>(vector.from(piece.first), 0);
    } else {
      return vector.from(piece.first);
    }
  }

  // visit(i, column, the packs of `fetched`...). Vectors that are not held are loaded a few packs at a time.
  template <typename Visit, typename... Fetched>
  __device__ void each_with(Visit visit, const Fetched&... fetched) const {
    constexpr int kCount = HoldsVectors                          ? Loads
                           : Width == 1                          ? 4
                           : sizeof...(Fetched) > 1 && Loads > 4 ? 1
                                                                 : 2;
#pragma unroll
    for (int from = 0; from < Loads; from += kCount) {
      [&](const auto&... groups) {
        each<kCount>([&](int i, int column) { visit(i, column, groups.packs[i - from]...); }, from);
      }(group<kCount>(fetched, from)...);
    }
  }

  // visit(whether it counts, a pack, those of `fetched`...). One element is too little work to branch around.
  template <typename Visit, typename... Fetched>
  __device__ void each_pack(Visit visit, const Fetched&... fetched) const {
    if constexpr (Width > 1) {
      each_with([&](int i, int, auto... others) { visit(true, held[i], others...); }, fetched...);
    } else {
#pragma unroll
      for (int i = 0; i < Loads; ++i) visit(has(i), held[i], fetched.packs[i]...);
    }
  }

  __device__ static void put(T* to, const Pack<T, Width>& pack) {
    if constexpr (Width > 1) {
      store(to, pack);
    } else {
      *to = pack.at[0];  // unlike `store`, this can be predicated
    }
  }
  // out[column] = result(x[column], fetched[column]...)
  template <typename Result, typename... Fetched>
  __device__ void write(T* out, Result result, const Fetched&... fetched) const {
    each_with([&](int i, int column, auto... others) { put(out + column, map(result, held[i], others...)); },
              fetched...);
  }
  // The same, and the row becomes what was written.
  template <typename Result, typename... Fetched>
  __device__ void replace(T* out, Result result, const Fetched&... fetched) {
    each_with(
        [&](int i, int, auto... others) { held[i] = Raw<T, Width>::of(map(result, held[i], others...)); },
        fetched...);
    each([&](int i, int column) { put(out + column, held[i].pack()); });
  }
};

// An aligned piece that is too long to hold. Every pass takes it through registers again, a batch at a time.
template <typename T, typename Team>
struct Streamed {
  Team team;
  Piece piece;
  const T* x;

  __device__ void read(const T* in) { x = in; }
  __device__ Vector<T> fetch(Vector<T> vector) const { return vector.from(piece.first); }

  template <int Loads, typename Visit>
  __device__ void each_batch(Visit visit) const {
#pragma unroll 1
    for (int at = 0; at < piece.size; at += Loads * blockDim.x * kWidest<T>) {
      Resident<T, Loads> batch;
      batch.piece = {piece.row, at, piece.size - at};
      batch.read(x + at);
      visit(batch);
    }
  }
  template <typename Visit, typename... Fetched>
  __device__ void each_pack(Visit visit, const Fetched&... fetched) const {
    each_batch<4>([&](const auto& batch) { batch.each_pack(visit, batch.fetch(fetched)...); });
  }
  template <typename Result, typename... Fetched>
  __device__ void write(T* out, Result result, const Fetched&... fetched) const {
    each_batch<2>(
        [&](const auto& batch) { batch.write(out + batch.piece.first, result, batch.fetch(fetched)...); });
  }
  // A thread reads back only the packs that it stored itself, so no barrier is needed.
  template <typename Result, typename... Fetched>
  __device__ void replace(T* out, Result result, const Fetched&... fetched) {
    write(out, result, fetched...);
    read(out);
  }
};

// The elements of shared memory that a staged piece takes: it keeps its skew, and a shifted load reads past
// its end.
template <typename T>
__host__ __device__ constexpr int staged_size(int piece) {
  return ((piece - 1) / kWidest<T> + 3) * kWidest<T>;
}

// A piece of any length, whose arrays may start anywhere. Every pass reads them again. The first `Staged`
// arrays, of the row and then its vectors, are read from copies in shared memory.
template <typename T, int Staged, typename Team>
struct Unaligned {
  static constexpr int kWidth = kWidest<T>;
  static constexpr bool kStagesRow = Staged > 0, kStagesVectors = Staged > 1;
  Team team;
  Piece piece;
  const T* x;
  int vectors = 0;
  bool is_copying = false;
  const T* originals[Staged + 1] = {};  // of the copies that are under way

  // region: stage
  // A copy has the skew of its original, so that aligned packs of one are aligned packs of the other.
  __device__ T* copy_of(const T* array, int slot) const {
    extern __shared__ uint4 stage[];
    const int place = (team.row_in_block() * Staged + slot) * staged_size<T>(piece.size);
    return reinterpret_cast<T*>(stage) + place + skew(array);
  }
  __device__ const T* start_copy(const T* array, int slot) {
    T* copy = copy_of(array, slot);
    const Peeled<0, T> parts(array, piece.size);
#pragma unroll 1
    for (int at = threadIdx.x * kWidth; at < parts.body; at += blockDim.x * kWidth)
      ptx::cp_async<16>(copy + parts.head + at, array + parts.head + at);
    originals[slot] = array, is_copying = true;
    return copy;
  }

  // The single elements at the ends pass through registers. Those of all arrays load before any is stored.
  __device__ void finish_copies() {
    if (!is_copying) return;
#pragma unroll 1
    for (int at = threadIdx.x; at < 2 * kWidth; at += blockDim.x) {
      int columns[Staged + 1];
      Raw<T, 1> values[Staged + 1];
#pragma unroll
      for (int slot = 0; slot < Staged; ++slot) {
        columns[slot] = originals[slot] ? Peeled<0, T>(originals[slot], piece.size).single(at) : piece.size;
        if (columns[slot] < piece.size) values[slot] = Raw<T, 1>::load(originals[slot] + columns[slot]);
      }
#pragma unroll
      for (int slot = 0; slot < Staged; ++slot) {
        if (columns[slot] < piece.size)
          copy_of(originals[slot], slot)[columns[slot]] = values[slot].pack().at[0];
      }
    }
    ptx::cp_async_commit_group();
    ptx::cp_async_wait_group<0>();
    __syncthreads();
    for (auto& array : originals) array = nullptr;
    is_copying = false;
  }
  // endregion

  __device__ void read(const T* in) { x = kStagesRow ? start_copy(in, 0) : in; }
  // Called before the first pass, its copy travels with the row's.
  __device__ Vector<T> fetch(Vector<T> vector) {
    vector = vector.from(piece.first);
    if (kStagesVectors && vectors + 1 == Staged) __trap();  // the operator's kVectors is too small
    if (++vectors < Staged && vector.values) vector.values = start_copy(vector.values, vectors);
    return vector;
  }

  // At either end of an array without padding, a shifted load could leave it.
  __device__ Raw<T, kWidth> pack_at(const T* array, int column, bool padded = false) const {
    if (padded || (column > 0 && column + 2 * kWidth <= piece.size)) return {load_shifted(array + column)};
    Pack<T, kWidth> pack;
#pragma unroll
    for (int j = 0; j < kWidth; ++j) pack.at[j] = array[column + j];
    return Raw<T, kWidth>::of(pack);
  }
  // No vector may be null here.
  template <typename Visit, typename... Fetched>
  __device__ void each_pack(Visit visit, const Fetched&... fetched) {
    finish_copies();
    const int body = piece.size & -kWidth;
#pragma unroll 1
    for (int column = threadIdx.x * kWidth; column < body; column += blockDim.x * kWidth)
      visit(true, pack_at(x, column, kStagesRow), pack_at(fetched.values, column, kStagesVectors)...);
#pragma unroll 1
    for (int column = body + threadIdx.x; column < piece.size; column += blockDim.x)
      visit(true, Raw<T, 1>::load(x + column), Raw<T, 1>::load(fetched.values + column)...);
  }

  // No sum depends on the order here, so the packs are those of `out`. The margin keeps shifted loads in
  // bounds.
  template <typename Result, typename... Fetched>
  __device__ void write(T* out, Result result, const Fetched&... fetched) {
    constexpr int kMargin = kStagesRow && (kStagesVectors || sizeof...(Fetched) == 0) ? 0 : kWidth;
    finish_copies();
    __builtin_assume(x != nullptr);
    peel<kMargin>(out, piece.size, [&]<int Width>(int column, Elements<Width>) {
      store(out + column, map(result, Vector<T>{x}.template anywhere<Width>(column),
                              fetched.template anywhere<Width>(column)...));
    });
  }
  template <typename Result, typename... Fetched>
  __device__ void replace(T* out, Result result, const Fetched&... fetched) {
    write(out, result, fetched...);
    __syncthreads();  // a block reads back only what it stored itself
    read(out);
  }
};

// region: runs
// Single elements are added in runs of 16 to a thread. A warp that holds two runs keeps their sums apart, and
// so gives the same bits as two warps with one each.
constexpr int kRun = 16;
template <typename Row>
constexpr bool kTwoRuns = false;
template <typename T, int Loads, typename Team, bool HoldsVectors>
constexpr bool kTwoRuns<Resident<T, Loads, Team, HoldsVectors, 1>> = Loads > kRun;
// endregion

// Op over term(x, fetched...) for every x of the row. An operator may reduce kMaxReductions times.
template <typename Op, typename Row, typename Term, typename... Fetched>
__device__ __forceinline__ float reduce(Row& row, Term term, const Fetched&... fetched) {
  float value = Op::kIdentity, first_run;
  int added = 0;
  const auto add = [&]<typename T, int Width>(bool counts, Raw<T, Width> x, auto... others) {
    if (kTwoRuns<Row> && added++ == kRun) first_run = value, value = Op::kIdentity;
    const auto term_at = [&](int j) { return term(widen(x.pack(), j), widen(others.pack(), j)...); };
    float of_pack = term_at(0);
    // Of two products that are added, the compiler may fuse either. This makes it the second, in every form.
    if constexpr (Width > 1) asm("" : "+f"(of_pack));
#pragma unroll
    for (int j = 1; j < Width; ++j) of_pack = Op{}(of_pack, term_at(j));
    value = counts ? Op{}(value, of_pack) : value;
  };
  row.each_pack(add, fetched...);
  if constexpr (kTwoRuns<Row>) return Op{}(across_lanes<Op>(first_run), across_lanes<Op>(value));
  return row.team.template reduce<Op>(value);
}

}  // namespace ops::rows
