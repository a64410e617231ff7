// A card of 16 SMs, on which even a small product gives a block several tiles.
#pragma once

#include "../../../kernels/gemm/card.cuh"

inline gemm::Card small_card() {
  gemm::Card card{};
  for (int half = 0; half < 2; ++half) {
    for (int cluster = 1; cluster <= 8; ++cluster)
      card.capacity[half][cluster] = (16 << half) / cluster * cluster;
  }
  return card;
}
