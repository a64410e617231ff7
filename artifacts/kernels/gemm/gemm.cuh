// The entry point: chooses a way to compute the product, and launches.
#pragma once

#include <array>
#include <bit>
#include <tuple>

#include "correction.cuh"
#include "ways.cuh"

namespace gemm {

// region: choose
// Calls `visit(way, tuning, estimate)` for the ways that the formula puts within a third of its best.
template <typename Mode, typename Visit>
void each_likely_way(const Arguments& x, const Card& card, Visit visit) {
  std::vector<std::tuple<Way, Tuning, Estimate>> likely;
  double least = INFINITY;
  each_way<Mode>(x, card, [&](const Way& way, const Tuning& tuning) {
    const Estimate time = estimate(way, x, sizeof(typename Mode::In), card);
    least = std::min(least, time.ns);
    if (time.ns <= least * 4 / 3) likely.emplace_back(way, tuning, time);
  });
  for (const auto& [way, tuning, time] : likely) {
    if (time.ns <= least * 4 / 3) visit(way, tuning, time);
  }
}

// The way with the least corrected estimate. There are hundreds, so a thread remembers the shapes that it has
// met.
template <typename Mode>
Tuning choose(const Arguments& x, const Card& card, int device) {
  constexpr int kBytes = sizeof(typename Mode::In);
  thread_local std::map<std::array<int64_t, 7>, Tuning> chosen;
  if (chosen.size() == 4096) chosen.clear();
  // The key must hold all that the estimate reads, or a call's bits would depend on the calls before it.
  const auto alignment = [](int64_t pitch) { return std::countr_zero(uint64_t(pitch * kBytes)); };
  const auto [place, is_new] = chosen.try_emplace(
      {x.m, x.n, x.k, x.group_ends ? x.groups : 0, alignment(x.a_pitch), alignment(x.b_pitch), device});
  Tuning& best = place->second;
  if (!is_new) return best;
  // The fit saw few long products, and the formula alone orders their ways as well.
  const bool is_long = !x.group_ends && 1.0 * x.m * x.n * x.k * kBytes > 3e11;
  double least = INFINITY;
  each_likely_way<Mode>(x, card, [&](const Way& way, const Tuning& tuning, const Estimate& time) {
    const double ns = time.ns * (is_long ? 1 : correction(features<Mode>(way, time, x, card)));
    if (ns < least) least = ns, best = tuning;
  });
  return best;
}
// endregion

// Launches the way that `tuning` names, on arguments that `refusal` has passed.
template <typename Mode>
const char* launch_way(const Arguments& x, const typename Mode::Epilogue& epilogue, const Tuning& tuning,
                       const Card& card, cudaStream_t stream) {
  if (tuning.split < 1 || tuning.split > kMaxSplit) return "this kernel cannot split K that many ways";
  const auto& table = candidates<Mode>();
  if (!tuning.height && size_t(tuning.tiling) < table.size())
    return table[tuning.tiling].launch(x, epilogue, tuning, card.sms(), stream);
  const char* message = "there is no such tiling";
  each_form<Mode>([&]<typename C>(C) {
    if (tuning.height && !x.group_ends && tuning.width == C::kColumns && tuning.tall == C::kTall)
      message = swapped::launch<C>(x, epilogue, tuning, card, stream);
  });
  return message;
}

// Returns null, or why nothing was launched.
template <typename Mode>
const char* gemm(const Arguments& x, const typename Mode::Epilogue& epilogue, cudaStream_t stream,
                 Tuning tuning = {}) {
  if (const char* message = refusal<Mode>(x)) return message;
  const Card* card;
  int device;
  if (const cudaError_t status = Card::of_current_device(card, device)) return cudaGetErrorString(status);
  if (tuning.tiling < 0 && !tuning.height) {
    const Tuning way = choose<Mode>(x, *card, device);
    tuning.tiling = way.tiling, tuning.split = way.split, tuning.height = way.height;
    tuning.width = way.width, tuning.tall = way.tall, tuning.share_a = way.share_a,
    tuning.share_b = way.share_b;
    tuning.blocks_an_sm = way.blocks_an_sm;
  }
  return launch_way<Mode>(x, epilogue, tuning, *card, stream);
}

}  // namespace gemm
