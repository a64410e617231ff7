// Arrays for compute-sanitizer, which last as long as the process. Each ends where its allocation ends, since
// the tool would not see an overrun into the guard band of a Buffer.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/cuda_check.h"

namespace kb {

// The allocation starts `offset` elements before the array.
template <typename T>
T* unguarded(int64_t count, int offset = 0) {
  T* data;
  must(cudaMalloc(&data, (offset + count) * sizeof(T)));
  return data + offset;
}

template <typename T>
T* unguarded_copy(const std::vector<T>& values, int offset = 0) {
  T* data = unguarded<T>(values.size(), offset);
  must(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return data;
}

}  // namespace kb
