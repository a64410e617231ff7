// What ops/gemm.py calls. KB_MODE names one of the modes.
#include <tvm/ffi/container/array.h>

#include "../common/entry.h"
#include "gemm.cuh"
#include "modes.cuh"

namespace entry {

namespace modes = gemm::modes;

// PyTorch leaves any stride on a dimension of one element, where TMA still wants a legal one.
int64_t pitch(const Tensor& matrix, ptx::Major major = ptx::Major::kK) {
  const int outer = major == ptx::Major::kMN;
  return matrix.size(outer) > 1 ? matrix.stride(outer) : gemm::divide_up(matrix.size(1 - outer), 16) * 16;
}

gemm::Scales scales(const OptionalTensor& given) {
  if (!given.has_value() || given.value().ndim() != 2) return {data<float>(given), 0, 0};
  return {data<float>(given), given.value().stride(0), given.value().stride(1)};
}

// The fields of Tuning in ops/gemm.py, in its order.
gemm::Tuning tuning(const tvm::ffi::Array<int64_t>& t) {
  return {int(t[0]),  int(t[1]),         int(t[2]),  int(t[3]), t[4] != 0,  int(t[5]),
          int(t[6]),  int(t[7]),         int(t[8]),  t[9] != 0, t[10] != 0, t[11] != 0,
          t[12] != 0, ptx::Evict(t[13]), t[14] != 0, int(t[15])};
}

// `b` is the matrices of all groups, one above the other.
void multiply(Tensor d, Tensor a, Tensor b, OptionalTensor epilogue_input, OptionalTensor scale_a,
              OptionalTensor scale_b, OptionalTensor group_ends,
              tvm::ffi::Optional<tvm::ffi::Array<int64_t>> tuned) {
  const Call call(d);
  const gemm::Arguments arguments{.d = data(d),
                                  .a = data(a),
                                  .b = data(b),
                                  .m = d.size(0),
                                  .n = d.size(1),
                                  .k = a.size(1),
                                  .d_pitch = pitch(d),
                                  .a_pitch = pitch(a, gemm::kMajorA<modes::KB_MODE>),
                                  .b_pitch = pitch(b, gemm::kMajorB<modes::KB_MODE>),
                                  .scale_a = scales(scale_a),
                                  .scale_b = scales(scale_b),
                                  .group_ends = data<int>(group_ends),
                                  .groups = group_ends.has_value() ? group_ends.value().size(0) : 1};
  check(gemm::gemm<modes::KB_MODE>(arguments, {data(epilogue_input)}, call.stream,
                                   tuned.has_value() ? tuning(tuned.value()) : gemm::Tuning{}));
}

}  // namespace entry

KB_LAUNCH(entry::multiply)
