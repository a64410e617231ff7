// Wide accesses to an array that may start anywhere.
#pragma once

#include "../common/pack.cuh"

namespace ops::rows {

// How many elements `at` lies past a 16-byte boundary.
template <typename T>
__device__ __forceinline__ int skew(const T* at) {
  return reinterpret_cast<uintptr_t>(at) % 16 / sizeof(T);
}

// region: shifted
// The pack at any address, cut from the two aligned packs that it straddles. Both must be readable.
template <typename T>
__device__ __forceinline__ uint4 load_shifted(const T* from) {
  const unsigned bytes = skew(from) * sizeof(T);
  const uint4* aligned = reinterpret_cast<const uint4*>(from - skew(from));
  const uint4 low = aligned[0], high = aligned[1];
  uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
  // By selects, since an index that is known only at run time would put the words in local memory.
#pragma unroll
  for (int i = 0; i < 6; ++i) words[i] = bytes & 8 ? words[i + 2] : words[i];
#pragma unroll
  for (int i = 0; i < 5; ++i) words[i] = bytes & 4 ? words[i + 1] : words[i];
  if constexpr (sizeof(T) < 4) {
#pragma unroll
    for (int i = 0; i < 4; ++i) words[i] = __funnelshift_r(words[i], words[i + 1], 8 * bytes);
  }
  return {words[0], words[1], words[2], words[3]};
}
// endregion

template <int Width>
using Elements = std::integral_constant<int, Width>;

// region: peel
// `size` elements as a head of single ones, a body of the aligned packs of `array`, and single ones again. At
// least `Margin` elements at each end are single.
template <int Margin, typename T>
struct Peeled {
  int head, body;

  __device__ Peeled(const T* array, int size)
      : head(min(size, Margin + (-skew(array + Margin) & (kWidest<T> - 1)))),
        body(max(size - head - Margin, 0) & -kWidest<T>) {}
  __device__ int single(int index) const { return index < head ? index : index + body; }
};

// Shares them out among the threads along x, as visit(column, width).
template <int Margin, typename T, typename Visit>
__device__ __forceinline__ void peel(const T* array, int size, Visit visit) {
  constexpr int kWidth = kWidest<T>;
  const Peeled<Margin, T> parts(array, size);
#pragma unroll 1
  for (int at = threadIdx.x * kWidth; at < parts.body; at += blockDim.x * kWidth)
    visit(parts.head + at, Elements<kWidth>{});
#pragma unroll 1
  for (int at = threadIdx.x; at < size - parts.body; at += blockDim.x) visit(parts.single(at), Elements<1>{});
}
// endregion

}  // namespace ops::rows
