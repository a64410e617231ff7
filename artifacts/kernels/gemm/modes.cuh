// The types, sums, epilogues and layouts for which the GEMM is built.
#pragma once

#include "config.cuh"

namespace gemm::modes {

// region: modes
using bf16 = Mode<__nv_bfloat16, __nv_bfloat16>;
using fp16 = Mode<__half, __half>;
using bf16_bias = Mode<__nv_bfloat16, __nv_bfloat16, Sum::kDirect, Bias<__nv_bfloat16>>;
using fp16_bias = Mode<__half, __half, Sum::kDirect, Bias<__half>>;
using bf16_bias_gelu = Mode<__nv_bfloat16, __nv_bfloat16, Sum::kDirect, BiasGelu<__nv_bfloat16>>;
using fp16_bias_gelu = Mode<__half, __half, Sum::kDirect, BiasGelu<__half>>;
using bf16_swiglu = Mode<__nv_bfloat16, __nv_bfloat16, Sum::kDirect, SwiGlu>;
using fp16_swiglu = Mode<__half, __half, Sum::kDirect, SwiGlu>;
using fp8 = Mode<__nv_fp8_e4m3, __nv_bfloat16, Sum::kPromoted>;
using fp8_fast = Mode<__nv_fp8_e4m3, __nv_bfloat16>;
using fp8_block = Mode<__nv_fp8_e4m3, __nv_bfloat16, Sum::kBlockScaled>;
// endregion
using bf16_at = Transposed<bf16, true, false>;
using bf16_bt = Transposed<bf16, false, true>;
using bf16_at_bt = Transposed<bf16, true, true>;
using fp16_at = Transposed<fp16, true, false>;
using fp16_bt = Transposed<fp16, false, true>;
using fp16_at_bt = Transposed<fp16, true, true>;

}  // namespace gemm::modes
