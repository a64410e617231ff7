"""The matrix product, with its fused epilogues, fp8 scales and groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from kernelkb.ops._define import define, refuse_gradients, remember_inputs
from kernelkb.ops._loader import load
from kernelkb.ops._memory import addressable, overlap, overlaps_itself, padded_copy

BLOCK = 128  # of K for every block scale, and of N for B's
_FP8 = torch.float8_e4m3fn
_MODES = {torch.bfloat16: "bf16", torch.float16: "fp16", _FP8: "fp8"}
_ARGUMENTS = (
    "Tensor a, Tensor b, Tensor? gelu_bias, Tensor? scale_a, Tensor? scale_b, Tensor? group_ends,"
    " bool fast_accumulation, bool swiglu, int[]? tuning"
)


@dataclass(frozen=True)
class Tuning:
    """For sweeps and tests: overrides what the GEMM would choose. `Tuning` in arguments.cuh explains the fields."""

    tiling: int = -1
    split: int = 1
    height: int = 0
    width: int = 128
    tall: bool = False
    share_a: int = 1
    share_b: int = 1
    blocks_an_sm: int = 1
    band_rows: int = 2048
    zigzag: bool = True
    even_waves: bool = True
    short_box: bool = True
    evict_early: bool = True
    kept: int = 0
    dependent_launch: bool = True
    prefetch_steps: int = 4


def _check_scales(m: int, of_b: torch.Size, scale_a: Tensor | None, scale_b: Tensor | None, fast: bool) -> None:
    if scale_a is None or scale_b is None or not scale_a.dtype == scale_b.dtype == torch.float32:
        raise ValueError("fp8 needs scale_a and scale_b as float32 tensors")
    if scale_a.numel() == 1 and scale_b.numel() == 1:
        return
    *groups, n, k = of_b
    steps = (k + BLOCK - 1) // BLOCK
    wanted = (m, steps), (*groups, (n + BLOCK - 1) // BLOCK, steps)
    if (scale_a.shape, scale_b.shape) != wanted:
        raise ValueError(f"scales hold one value each, or have the shapes {wanted}")
    if fast:
        raise ValueError("block scales have no fast accumulation")


def _describe(
    a: Tensor,
    b: Tensor,
    bias: Tensor | None,
    scale_a: Tensor | None,
    scale_b: Tensor | None,
    ends: Tensor | None,
    fast: bool,
    swiglu: bool,
    _tuning: object,
) -> tuple[tuple[int, int], torch.dtype]:
    """Checks the arguments, and gives the result's shape and type."""
    dtype, of_a, of_b = a.dtype, a.shape, b.shape
    if dtype not in _MODES or b.dtype != dtype:
        raise ValueError(f"a and b must both be bfloat16, float16 or float8_e4m3fn, not {dtype} and {b.dtype}")
    if len(of_a) != 2 or len(of_b) != (2 if ends is None else 3):
        raise ValueError(f"a is [M, K] and b is [N, K], or [G, N, K] with group_ends; not {[*of_a]} and {[*of_b]}")
    (m, k), n = of_a, of_b[-2]
    if of_b[-1] != k:
        raise ValueError(f"a has K = {k} and b has K = {of_b[-1]}; b is [N, K]")
    if ends is not None and (ends.shape != (of_b[0],) or ends.dtype != torch.int32):
        raise ValueError(f"group_ends must be [{of_b[0]}] of int32, not {[*ends.shape]} of {ends.dtype}")
    if dtype == _FP8:
        if bias is not None or swiglu:
            raise ValueError("the fused epilogues are for bfloat16 and float16 only")
        _check_scales(m, of_b, scale_a, scale_b, fast)
        return (m, n), torch.bfloat16
    if scale_a is not None or scale_b is not None:
        raise ValueError("scales are for fp8 only")
    if bias is not None and (swiglu or bias.shape != (n,) or bias.dtype != dtype):
        raise ValueError(f"gelu_bias must be [{n}] of {dtype}, and cannot go with swiglu")
    if swiglu and n % 2:
        raise ValueError(f"under swiglu, b holds the gate's rows and then as many more, so not {n} in all")
    return (m, n // 2 if swiglu else n), dtype


def _result(a: Tensor, *others: Any) -> Tensor:
    shape, dtype = _describe(a, *others)
    return a.new_empty(shape, dtype=dtype)


def _in_rows(matrix: Tensor) -> bool:
    return addressable(matrix) and (matrix.is_contiguous() or matrix.stride(0) >= matrix.shape[1])


def _operand(matrix: Tensor, may_be_transposed: bool) -> tuple[Tensor, bool]:
    """What TMA can address, and whether that is stored transposed."""
    if _in_rows(matrix):
        return matrix, False
    if may_be_transposed and matrix.stride(0) == 1 < matrix.stride(1):
        return matrix if _in_rows(matrix.T) else padded_copy(matrix.T).T, True
    return padded_copy(matrix), False


def _launch(
    out: Tensor,
    a: Tensor,
    b: Tensor,
    bias: Tensor | None,
    scale_a: Tensor | None,
    scale_b: Tensor | None,
    ends: Tensor | None,
    fast: bool,
    swiglu: bool,
    tuning: Sequence[int] | None,
    with_bias: str = "_bias_gelu",
) -> None:
    if not b.numel() or not a.numel():
        if bias is None or not out.numel() or (ends is not None and not ends.numel()):
            out.zero_()
            return
        a, b = a.new_zeros((*a.shape[:-1], 8)), b.new_zeros((*b.shape[:-1], 8))  # K is 0, and the bias remains
    mode = _MODES[a.dtype]
    if bias is not None:
        mode, bias = mode + with_bias, bias.contiguous()
    elif swiglu:
        mode += "_swiglu"
    elif scale_a is not None and scale_b is not None:
        mode += "_block" if scale_a.numel() * scale_b.numel() > 1 else "_fast" * fast
        scale_b = scale_b.flatten(0, 1) if scale_b.dim() == 3 else scale_b
    if ends is not None:
        b, ends = b.flatten(0, 1), ends.contiguous()
    plain = mode in ("bf16", "fp16") and ends is None
    (a, a_transposed), (b, b_transposed) = _operand(a, plain), _operand(b, plain)
    load("gemm", mode + "_at" * a_transposed + "_bt" * b_transposed)(out, a, b, bias, scale_a, scale_b, ends, tuning)


def _check_out(out: Tensor, *arguments: Any) -> None:
    shape, dtype = _describe(*arguments)
    if out.shape != shape or out.dtype != dtype:
        raise ValueError(f"out must be {[*shape]} of {dtype}, not {[*out.shape]} of {out.dtype}")


def _launch_into(_: None, out: Tensor, *arguments: Any) -> None:
    if overlaps_itself(out):
        raise ValueError("the elements of out overlap one another")
    for name, given in zip(("a", "b", "gelu_bias", "scale_a", "scale_b", "group_ends"), arguments, strict=False):
        if given is not None and overlap(out, given):
            raise ValueError(f"out overlaps {name}: some blocks would still read what others have stored")
    torch.autograd.graph.increment_version(out)  # so that a backward pass which saved the old values fails
    if out.is_contiguous() or out.stride(1) == 1:
        _launch(out, *arguments)
    else:
        rows = _result(*arguments)
        _launch(rows, *arguments)
        out.copy_(rows)


def _remember(ctx: Any, inputs: Sequence[Any], output: Tensor) -> None:
    a, b, *tensors, _fast, swiglu, _tuning = inputs
    ctx.plain = not swiglu and all(each is None for each in tensors)
    remember_inputs(ctx, inputs, output)
    if ctx.plain:
        ctx.save_for_backward(a if b.requires_grad else None, b if a.requires_grad else None)


def _backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
    if not ctx.plain:
        return refuse_gradients(ctx, upstream, "gemm with an epilogue, scales or groups")
    a, b = ctx.saved_tensors
    of_a = None if b is None else gemm(upstream, b.T)
    of_b = None if a is None else gemm(upstream.T, a.T)
    return of_a, of_b, *[None] * (len(ctx.likes) - 2)


def _linear_result(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    dtype, of_x, of_weight = x.dtype, x.shape, weight.shape
    if dtype not in (torch.bfloat16, torch.float16) or weight.dtype != dtype:
        raise ValueError(f"x and weight must both be bfloat16 or float16, not {dtype} and {weight.dtype}")
    if not of_x or len(of_weight) != 2 or of_weight[1] != of_x[-1]:
        raise ValueError(f"x is [..., K] and weight is [N, K], not {[*of_x]} and {[*of_weight]}")
    if bias is not None and (bias.shape != (of_weight[0],) or bias.dtype != dtype):
        raise ValueError(f"bias must be [{of_weight[0]}] of {dtype}, not {[*bias.shape]} of {bias.dtype}")
    return x.new_empty((*of_x[:-1], of_weight[0]))


def _as_matrix(x: Tensor) -> Tensor:
    return x.flatten(0, -2) if x.dim() > 1 else x[None]


def _launch_linear(out: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None) -> None:
    if x.dim() != 2:
        out, x = _as_matrix(out), _as_matrix(x)
    _launch(out, x, weight, bias, None, None, None, False, False, None, "_bias")


def _remember_linear(ctx: Any, inputs: Sequence[Any], output: Tensor) -> None:
    x, weight, _ = inputs
    ctx.save_for_backward(x if weight.requires_grad else None, weight if x.requires_grad else None)


def _backward_linear(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
    x, weight = ctx.saved_tensors
    columns = _as_matrix(upstream).T
    return (
        None if weight is None else linear(upstream, weight.T),
        None if x is None else linear(columns, _as_matrix(x).T),
        linear(columns.new_ones(columns.shape[1]), columns) if ctx.needs_input_grad[2] else None,
    )


_linear = define(
    "linear(Tensor x, Tensor weight, Tensor? bias) -> Tensor",
    _linear_result,
    _launch_linear,
    _backward_linear,
    _remember_linear,
)
_gemm = define(f"gemm({_ARGUMENTS}) -> Tensor", _result, _launch, _backward, _remember)
_gemm_into = define(f"gemm_into(Tensor(a!) out, {_ARGUMENTS}) -> ()", _check_out, _launch_into)


def gemm(
    a: Tensor,
    b: Tensor,
    *,
    out: Tensor | None = None,
    gelu_bias: Tensor | None = None,
    scale_a: Tensor | None = None,
    scale_b: Tensor | None = None,
    fast_accumulation: bool = False,
    group_ends: Tensor | None = None,
    swiglu: bool = False,
    tuning: Tuning | None = None,
) -> Tensor:
    """`a @ b.T` for `a` [M, K] and `b` [N, K], in bfloat16, float16 or float8_e4m3fn. The result of fp8 is bfloat16.

    The plain 16-bit product has a gradient, and reads a transposed view of either operand in place. With any option
    below but `out`, it copies such a view; and with any, it has no gradient.

    - `out`: where the result goes. It may not overlap an input, and no tensor may then require a gradient.
    - `gelu_bias` [N]: the result is GELU, in its tanh form, of the product plus this bias. 16-bit types only.
    - `swiglu`: `b` is [2 N, K], the gate's rows first, and the result is `silu(a @ gate.T) * (a @ up.T)`. 16-bit only.
    - `scale_a`, `scale_b`: for fp8, in float32. One value each; or [M, K/128] and [N/128, K/128], rounded up.
    - `fast_accumulation`: fp8 with one scale each sums all of K in the tensor cores, which is less exact.
    - `group_ends` [G], int32: `b` is [G, N, K], and rows of `a` up to `group_ends[g]` are multiplied by `b[g]`.
      Rows past the last end are zero. Block scales of `b` are then [G, N/128, K/128].
    - `tuning`: a `kernelkb.ops.gemm.Tuning` that forces a tiling or another choice, for sweeps.
    """
    choices = None if tuning is None else [int(each) for each in vars(tuning).values()]
    arguments = a, b, gelu_bias, scale_a, scale_b, group_ends, fast_accumulation, swiglu, choices
    if out is None:
        return _gemm(*arguments)
    if torch.is_grad_enabled() and any(each is not None and each.requires_grad for each in (out, *arguments[:6])):
        raise ValueError("gemm with out= has no gradient, but a tensor requires one: drop out=, or use torch.no_grad()")
    _gemm_into(out, *arguments)
    return out


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`: `x @ weight.T + bias` for `x` [..., K] and `weight` [N, K], in bfloat16 or float16.

    The bias is added in float32, before the one rounding. All three arguments have gradients.
    """
    return _linear(x, weight, bias)
