// D = X W^T + bias, with 4-bit weights and 16-bit activations. Chooses a way to compute it, and launches.
#pragma once

#include "launch.cuh"

namespace gemm::w4 {

// How long a way will take. It only has to put the ways in order. The constants are fitted to timings of many
// ways on shapes drawn from models, on an H100.
template <typename C>
double estimate_ns(const Arguments& x, const Tuning& way, const Card& card) {
  const int64_t all_steps = divide_up(x.k, C::kTileK);
  const swapped::Grid grid(divide_up(x.m, way.height), divide_up(x.n, kColumns), way.split, {},
                           card.capacity[!C::kTall]);
  if (!grid.blocks) return INFINITY;
  const double steps = grid.waves * all_steps + (way.split > 1 ? divide_up(all_steps, way.split) : 0);
  double step;
  if constexpr (C::kTall) {  // the clock falls as more of the card multiplies
    const double busy = std::min(1.0, 1.0 * grid.tiles * all_steps / steps / card.sms());
    step = std::hypot(294, 1.71 * way.height) * (1 + 0.27 * busy);
  } else {
    const bool crowded = grid.blocks > card.capacity[0][way.split];  // some SMs run two blocks
    step =
        (309 + 3.24 * way.height) * (crowded ? 1.67 + 0.29 * grid.blocks / card.capacity[1][way.split] : 1);
  }
  const double blocks = steps * step, memory = (0.52 * x.n * x.k + 2.0 * x.m * (x.n + x.k)) / 3130;
  const double stores = 13.0 * way.height * std::max<int64_t>(grid.waves, 1);
  const double sums = way.split > 1 ? 30 + 10 * way.height + 148 * way.split : 0;
  return std::sqrt(std::hypot(blocks * blocks, memory * memory)) + stores + sums;
}

// Keeps in `best` the quickest way so far.
template <typename C>
void consider(const Arguments& x, const Card& card, Tuning& best, double& least_ns) {
  Tuning way = best;
  way.tall = C::kTall;
  const int tallest = C::height_for(divide_up(x.m, divide_up(x.m, C::kMostRows)));
  const int most_parts = std::min<int64_t>(kMaxSplit, divide_up(x.k, C::kTileK));
  for (way.height = tallest; way.height >= std::max(C::height_for(1), tallest / 3); way.height -= 8) {
    if (way.height != C::height_for(way.height)) continue;
    for (way.split = 1; way.split <= most_parts; ++way.split) {
      if (const double ns = estimate_ns<C>(x, way, card); ns < least_ns) best = way, least_ns = ns;
    }
  }
}

// T is __nv_bfloat16 or __half. Returns null, or a message.
template <typename T>
const char* gemm_int4(const Arguments& x, cudaStream_t stream, Tuning tuning = {}) {
  if (std::min({x.m, x.n, x.k}) < 1 || std::max({x.m, x.n, x.k}) > INT_MAX - 1024)
    return "M, N and K must each be at least 1, and below 2^31 - 1024";
  if (x.group != 0 && x.group != 32 && x.group != 64 && x.group != 128) return "there is no such group";
  if ((reinterpret_cast<uintptr_t>(x.slabs) | reinterpret_cast<uintptr_t>(x.tables)) % 16)
    return "the weight's tensors must start on multiples of 16 bytes";
  const Card* card;
  int device;
  if (const cudaError_t status = Card::of_current_device(card, device)) return cudaGetErrorString(status);
  if (!tuning.height) {
    double least_ns = INFINITY;
    consider<Config<T, false>>(x, *card, tuning, least_ns);
    if (x.m > 64) consider<Config<T, true>>(x, *card, tuning, least_ns);
  }
  return tuning.tall ? launch<Config<T, true>>(x, tuning, *card, stream)
                     : launch<Config<T, false>>(x, tuning, *card, stream);
}

}  // namespace gemm::w4
