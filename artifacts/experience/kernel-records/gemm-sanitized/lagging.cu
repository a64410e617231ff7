// Holds one block of a team back between its two tiles, so that the others get as far ahead as the barriers
// let them. Each step of K has its own value in B, so a stage that is refilled too early changes the sum.
#include <cstdio>

#include "../../../kernels/gemm/swapped/launch.cuh"
#include "harness/buffer.cuh"
#include "small_card.cuh"

using namespace gemm;
using bf16 = __nv_bfloat16;
constexpr int kHeight = 96, kM = 4 * kHeight, kN = 8 * 128;

struct Lag {
  unsigned block;
  __device__ float operator()(float value, Element at) const {
    if (ptx::cluster_ctarank() == block && at.row % kHeight == 0 && at.column % 64 == 0) __nanosleep(50'000);
    return value;
  }
};

using Lagging = swapped::Config<Mode<bf16, bf16, Sum::kDirect, Lag>, swapped::Form::kShort>;

int wrong_products(int steps) {
  const int k = steps * Lagging::kTileK, sum = k * (steps + 1) / 2;
  std::vector<bf16> values(kN * k);
  for (size_t i = 0; i < values.size(); ++i) values[i] = int(i % k / Lagging::kTileK + 1);
  kb::Buffer<bf16> a(std::vector<bf16>(kM * k, 1)), b(values), d(kM * kN);
  const Arguments x{d.data(), a.data(), b.data(), kM, kN, k, kN, k, k};
  int wrong = 0;
  for (const swapped::Team team : {swapped::Team{4, 1}, {1, 4}, {2, 2}, {4, 2}, {2, 4}}) {
    for (unsigned block = 0; block < unsigned(team.size()); ++block) {
      d.poison();
      const Tuning tuning{.height = kHeight, .share_a = team.across, .share_b = team.down};
      const char* refused = swapped::launch<Lagging>(x, {block}, tuning, small_card(), nullptr);
      if (!refused && std::ranges::all_of(d.read(), [&](float value) { return value == sum; })) continue;
      printf("%s: %d steps, a team of %d x %d, block %u\n", refused ? refused : "wrong", steps, team.across,
             team.down, block);
      ++wrong;
    }
  }
  return wrong;
}

int main() {
  int wrong = 0;
  // A block gets furthest ahead where a tile has one step more than the ring has stages.
  for (int steps = 1; steps <= swapped::kMostStages + 1; ++steps) wrong += wrong_products(steps);
  return wrong > 0 || kb::exit_status();
}
