// Runs every path of the row operators, their gradients and cross-entropy in one TYPE, for compute-sanitizer
// to watch. The arguments choose the parts: `blocks`, `clusters`, and `large`, which is too slow for
// racecheck.
#include <string>

#include "../../../kernels/cross_entropy/cross_entropy.cuh"
#include "../../../kernels/normalization/norm_backward.cuh"
#include "../../../kernels/normalization/softmax_backward.cuh"
#include "memory.cuh"

using T = TYPE;
constexpr int kWidth = ops::kWidest<T>;

void run_forward(Memory m, int64_t rows, int64_t columns) {
  const T *in = m.input<T>(rows * columns), *weight = m.input<T>(columns);
  T* out = m.output<T>(rows * columns);
  must(ops::softmax(out, in, rows, columns));
  must(ops::rmsnorm(out, in, weight, rows, columns, 1e-5f));
  must(ops::layernorm(out, in, weight, weight, rows, columns, 1e-5f));
  must(ops::add_rmsnorm(out, m.output<T>(rows * columns), in, in, weight, rows, columns, 1e-5f));
  must(ops::softmax_backward(out, in, in, rows, columns));
  for (const int64_t pitch : {columns + 3, columns + 8}) {
    const ops::Input<T> slice{m.input<T>((rows - 1) * pitch + columns), pitch};
    must(ops::add_rmsnorm(out, m.output<T>(rows * columns), slice, slice, nullptr, rows, columns, 1e-5f));
  }
}

template <bool Centered>
void run_norm_backward(Memory m, int64_t rows, int64_t columns) {
  const T* in = m.input<T>(rows * columns);
  const ops::NormBackward<T, Centered> backward(
      {m.output<T>(rows * columns),
       {m.output<T>(columns), Centered ? m.output<T>(columns) : nullptr},
       in,
       in,
       Centered ? nullptr : in,
       m.input<T>(columns),
       rows,
       columns,
       1e-5f});
  must(backward.run(Memory{0}.output<float>(backward.workspace())));
}

void run_norms_backward(Memory m, int64_t rows, int64_t columns) {
  run_norm_backward<false>(m, rows, columns);
  run_norm_backward<true>(m, rows, columns);
}

// Among the targets are ignored ones, and the first that is out of range.
void run_loss(Memory m, int64_t rows, int64_t classes) {
  std::vector<int64_t> targets(rows, classes - 1);
  for (int64_t row = 1; row < rows; row += 2) targets[row] = row == rows - 2 ? classes : -1;
  const int64_t* on_device = kb::unguarded_copy(targets, m.offset);
  const ops::CrossEntropy<T> problem{
      m.input<T>(rows * classes),           {on_device, true, -1}, rows, classes, ops::Reduction::kMean,
      Memory{0}.output<float>(2 * rows + 1)};
  must(ops::cross_entropy(m.output<float>(1), m.output<float>(rows), problem));
  must(ops::cross_entropy_backward(Memory{0}.output<T>(rows * classes), m.input<float>(1), problem));
}

void run_all(Memory m, int64_t rows, int64_t columns) {
  run_forward(m, rows, columns);
  run_norms_backward(m, rows, columns);
  run_loss(m, rows, columns);
}

// The backward kernel on one block or one cluster, for more turns than its ring or its mailboxes have places.
template <typename Team>
void run_turns(dim3 grid, dim3 block) {
  const Memory m{0};
  const int rows = 9, piece = 1000, columns = grid.x * piece;
  const ops::Input<T> in{m.input<T>(rows * columns), columns};
  const ops::NormGradients<T> gradients{m.output<T>(rows * columns),
                                        {m.output<T>(columns), m.output<T>(columns)},
                                        in,
                                        in,
                                        nullptr,
                                        nullptr,
                                        rows,
                                        columns,
                                        1e-5f};
  const ops::rows::Launch launch{grid, block, nullptr, grid.x, 40 << 10};
  must(launch(ops::rows::backward_kernel<true, kWidth, Team, T>, gradients, piece, nullptr, nullptr));
}

// racecheck is very slow while many warps wait on an mbarrier, so these clusters have two blocks of two
// warps.
void run_small_clusters() {
  using namespace ops::rows;
  const Memory m{0};
  const int columns = 1024;
  const Split split{2, 64, columns / 2};
  const Matrices<T> matrices{m.output<T>(columns), {m.input<T>(columns), columns}, 1, columns};
  const SoftmaxBackward<T> three_reductions{matrices.in};
  must(launch_resident<8, true, ClusterTeam>(three_reductions, matrices, split, nullptr));
  must(launch_staged<ClusterTeam>(three_reductions, matrices, split, nullptr));
  run_turns<LastingCluster>(2, 64);
}

void run_part(Memory m, const std::string& part) {
  if (part == "blocks") {
    for (const int64_t columns : {7, 24, 40, 99, 200, 201}) run_all(m, 19, columns);
    for (const int64_t columns : {520, 1001, 1032}) run_all(m, 3, columns);
    for (const int extra : {0, 1}) run_forward(m, 1, 1025 * kWidth + extra);
    for (int again = 0; again < 4 && m.offset == 0; ++again) run_turns<ops::rows::LastingBlock>(1, {64, 2});
  } else if (part == "clusters") {
    if (m.offset == 0) run_small_clusters();
  } else {
    run_all(m, 1, 2049 * kWidth);
    for (const int64_t columns : {301, 1001}) run_forward(m, 801, columns);
    run_forward(m, 200, 1025 * kWidth + 1);
    run_forward(m, 100, 2049 * kWidth + 1);
    run_all(m, 3, 65'537 * kWidth);
    run_norms_backward(m, 400, 4104);
    run_norms_backward(m, 140, 8200);
    run_loss(m, 8193, 3);
  }
}

int main(int argc, char** argv) {
  for (int at = 1; at < argc; ++at) {
    for (const Memory m : {Memory{0}, Memory{1}}) run_part(m, argv[at]);
  }
  kb::finish();
}
