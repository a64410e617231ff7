// Arrays that end where their allocations end, so that compute-sanitizer sees an overrun.
#pragma once

#include <vector>

#include "harness/unguarded.cuh"

using kb::must;

// Allocations that start `offset` elements before their data, and last as long as the process.
struct Memory {
  int offset;

  template <typename T>
  T* output(int64_t count) const {
    return kb::unguarded<T>(count, offset);
  }

  // Scrambled whole numbers from `lowest` to `highest`.
  template <typename T>
  T* input(int64_t count, int lowest = -1, int highest = 100) const {
    std::vector<T> values(count);
    for (int64_t i = 0; i < count; ++i) values[i] = T(int(i * 7919 % (highest - lowest + 1)) + lowest);
    return kb::unguarded_copy(values, offset);
  }
};
