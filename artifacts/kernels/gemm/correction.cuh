// Corrects the formula of estimate.cuh with a small neural network, which tools/gemm_fit fits to timings.
#pragma once

#include <array>
#include <bit>
#include <cfloat>

#include "estimate.cuh"
#include "fitted.cuh"

namespace gemm {

using Features = std::array<float, 40>;  // with room for a few more

// What the network is told about a way. After a change here, fit it again.
template <typename Mode>
Features features(const Way& w, const Estimate& time, const Arguments& x, const Card& card) {
  constexpr int kBytes = sizeof(typename Mode::In);
  const auto floats = [](auto... values) { return Features{float(values)...}; };
  const auto log = [](float value) { return std::log2(value); };
  const double rows = divide_up(x.m, x.groups), filled = 1.0 * w.blocks / card.sms();
  return floats(
      // The formula, and the share of each limit in it.
      log(time.ns), time.block / time.ns, time.l2 / time.ns, time.memory / time.ns,
      // The kernel and its tile.
      w.is_swapped, w.hides_store, w.consumers == 1, w.consumers == 3, w.half_sm, log(w.rows), log(w.columns),
      // The cluster.
      log(w.share_a), log(w.share_b), w.share_a * w.share_b > 1, log(w.split), w.split > 1,
      // The grid.
      filled, 2 * w.blocks <= card.capacity[0][w.cluster],
      2 * w.blocks <= card.capacity[w.half_sm][w.cluster],
      1.0 * w.blocks / card.capacity[w.half_sm][w.cluster], w.crowded, log(w.down), w.down == 1, log(w.tiles),
      log(w.steps), rows / (w.down * w.rows), log(x.n),
      // The product and the card.
      log(rows), log(x.k * kBytes), x.groups > 1, Mode::kSum != Sum::kDirect, kMajorA<Mode> != ptx::Major::kK,
      kMajorB<Mode> != ptx::Major::kK, (x.a_pitch | x.b_pitch) * kBytes % 128 != 0,
      std::countr_zero(uint64_t(x.b_pitch * kBytes)), card.bytes_a_ns / 1000);
}

// region: correction
// What to multiply the formula's time by. Each feature is held to the range that the fit saw, so an unusual
// product or card is treated like the nearest usual one.
inline double correction(const Features& given) {
  using namespace fitted;
  const auto layer = []<size_t In, size_t Out>(const std::array<float, In>& in,
                                               const float (&weights)[In][Out], const float (&biases)[Out],
                                               float least) {
    auto out = std::to_array(biases);
    for (size_t i = 0; i < In; ++i) {
      for (size_t j = 0; j < Out; ++j) out[j] += in[i] * weights[i][j];
    }
    for (float& value : out) value = std::max(value, least);
    return out;
  };
  Features held;
  for (size_t i = 0; i < held.size(); ++i)
    held[i] = 2 * (std::clamp(given[i], kLeast[i], kMost[i]) - kLeast[i]) / (kMost[i] - kLeast[i]) - 1;
  const auto hidden = layer(layer(held, kFirst, kFirstBiases, 0), kSecond, kSecondBiases, 0);
  return std::exp(layer(hidden, kThird, kThirdBiases, -FLT_MAX)[0]);
}
// endregion

}  // namespace gemm
