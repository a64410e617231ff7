// Launches each kind of way of one mode, KB_MODE, for compute-sanitizer. The operands are all ones, so every
// element of D must be K. `one-way` stops after the first launch, and `short-scales` also commits a fault.
#include <cstdio>
#include <set>
#include <string>

#include "../../../kernels/gemm/gemm.cuh"
#include "../../../kernels/gemm/modes.cuh"
#include "harness/unguarded.cuh"
#include "small_card.cuh"

using namespace gemm;
using kb::must;
using Tested = modes::KB_MODE;
using Kind = std::array<int, 8>;  // the kernel, and which of its paths run

template <typename T>
T* ones(int64_t count) {
  return kb::unguarded_copy(std::vector<T>(count, T(1.0f)));
}

Arguments product(int64_t m, int64_t n, int64_t k, const std::vector<int>& ends = {}) {
  const int64_t groups = std::max<int64_t>(1, ends.size()), steps = divide_up(k, 128);
  return {.d = ones<Tested::Out>(m * n),
          .a = ones<Tested::In>(m * k),
          .b = ones<Tested::In>(groups * n * k),
          .m = m,
          .n = n,
          .k = k,
          .d_pitch = n,
          .a_pitch = kMajorA<Tested> == ptx::Major::kK ? k : m,
          .b_pitch = kMajorB<Tested> == ptx::Major::kK ? k : n,
          .scale_a = {ones<float>(m * steps), 1, m},
          .scale_b = {ones<float>(groups * divide_up(n, 128) * steps), steps, 1},
          .group_ends = ends.empty() ? nullptr : kb::unguarded_copy(ends),
          .groups = groups};
}

bool is_right(const Arguments& x, const Tuning& tuning) {
  std::vector<Tested::Out> d(x.m * x.n);
  must(cudaMemset(x.d, 0xff, d.size() * sizeof(d[0])));
  if (const char* refused = launch_way<Tested>(x, {}, tuning, small_card(), nullptr)) {
    puts(refused);
    return false;
  }
  must(cudaMemcpy(d.data(), x.d, d.size() * sizeof(d[0]), cudaMemcpyDeviceToHost));
  return std::ranges::all_of(d, [&](float value) { return value == x.k; });
}

int main(int count, char** words) {
  const std::string option = count > 1 ? words[1] : "";
  std::vector products{product(184, 760, 1040), product(8, 760, 528), product(376, 1528, 272)};
  if (!kIsTransposed<Tested>) products.push_back(product(200, 504, 272, {70, 70, 200}));
  if (option == "short-scales") products[0].scale_a.values += 1;

  std::set<Kind> kinds;
  bool right = true;
  for (const Arguments& x : products) {
    each_way<Tested>(x, small_card(), [&](const Way& way, const Tuning& t) {
      if (!option.empty() && !kinds.empty()) return;
      const Kind kind{t.tiling,        t.width,       t.tall,        way.share_a > 1,
                      way.share_b > 1, way.split > 1, way.tiles > 1, int(x.groups)};
      if (!kinds.insert(kind).second || is_right(x, t)) return;
      printf("wrong: M = %ld, tiling %d, height %d, split %d\n", x.m, t.tiling, t.height, t.split);
      right = false;
    });
  }
  printf("%zu kinds of way\n", kinds.size());
  return !right || kinds.empty();
}
