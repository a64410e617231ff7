"""Holds the GEMM against products in double precision."""

import itertools
import math
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from kbharness.check import Guarded, check_error, kernel_error, worst_error
from kernelkb.ops.gemm import BLOCK, Tuning, gemm, linear
from plumbing.report import report_check

FP8 = torch.float8_e4m3fn
# The rounding of the result; for fp8 also that of wgmma's short sums, over one stage or over all of K.
TOLERANCE = {
    "bf16": 2.0**-8,
    "fp16": 2.0**-11,
    **{f"bf16_{stored}": 2.0**-8 for stored in ("at", "bt", "at_bt")},
    "fp16_at_bt": 2.0**-11,
    "bf16_bias_gelu": 2.0**-8,
    "fp16_bias_gelu": 2.0**-11,
    "fp8": 2.0**-8 + 2.0**-9,
    "fp8_block": 2.0**-8 + 2.0**-9,
    "fp8_fast": 2.0**-5,
}
MOST_TILINGS = 16


def matrix(rows: int, k: int, dtype: torch.dtype, scale: float = 1.0) -> torch.Tensor:
    """Random, with rows padded to 16 bytes by NaN, which would show if the padding were read."""
    unit = 16 // dtype.itemsize
    padded = torch.full((rows, -(-k // unit) * unit), math.nan, device="cuda")
    padded[:, :k].normal_(std=scale)
    return padded.to(dtype)[:, :k]


@dataclass
class Case:
    a: torch.Tensor
    b: torch.Tensor
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def random(cls, mode: str, m: int, n: int, k: int) -> "Case":
        if not mode.startswith("fp8"):
            dtype = torch.bfloat16 if mode.startswith("bf16") else torch.float16
            bias = {"gelu_bias": torch.randn(n, device="cuda").to(dtype)} if mode.endswith("gelu") else {}
            # Results near 1, where GELU bends.
            a = matrix(k, m, dtype).T if "_at" in mode else matrix(m, k, dtype)
            b = matrix(k, n, dtype, k**-0.5).T if "_bt" in mode else matrix(n, k, dtype, k**-0.5)
            return cls(a, b, bias)
        steps = -(-k // BLOCK)
        shapes = [(steps, m), (-(-n // BLOCK), steps)] if mode == "fp8_block" else [(1, 1)] * 2
        scale_a, scale_b = (0.5 + torch.rand(shape, device="cuda") for shape in shapes)
        options = {"scale_a": scale_a.T, "scale_b": scale_b, "fast_accumulation": mode == "fp8_fast"}
        return cls(matrix(m, k, FP8), matrix(n, k, FP8), options)

    @property
    def out_type(self) -> torch.dtype:
        return torch.bfloat16 if self.a.dtype == FP8 else self.a.dtype

    def reference(self) -> torch.Tensor:
        a, b = self.a.double(), self.b.double()
        if "scale_a" in self.options:
            # region: scales
            scale_a, scale_b = self.options["scale_a"], self.options["scale_b"]
            if scale_a.numel() * scale_b.numel() > 1:
                (n, k) = b.shape
                scale_a = scale_a.repeat_interleave(BLOCK, 1)[:, :k]
                scale_b = scale_b.repeat_interleave(BLOCK, 0).repeat_interleave(BLOCK, 1)[:n, :k]
            a, b = a * scale_a, b * scale_b
            # endregion
        if "gelu_bias" in self.options:
            return torch.nn.functional.gelu(a @ b.T + self.options["gelu_bias"], approximate="tanh")
        return a @ b.T

    def run(self, out: torch.Tensor, tuning: Tuning | None = None) -> None:
        gemm(self.a, self.b, out=out, tuning=tuning, **self.options)

    def error(self, want: torch.Tensor, tuning: Tuning | None = None, offset: int = 0) -> float:
        return kernel_error(lambda out: self.run(out, tuning), want, self.out_type, offset)


def refused(call: Callable[[], object], reason: str) -> bool:
    try:
        call()
    except ValueError as error:
        return reason in str(error)
    return False


TILED = [Tuning(tiling, split) for tiling in range(MOST_TILINGS) for split in (1, 2, 4, 8)]


FORMS = [Tuning(width=width, blocks_an_sm=blocks) for width in (64, 128) for blocks in (1, 2)]
FORMS += [Tuning(tall=True), Tuning(width=192)]
TEAMS = [(2, 1), (1, 2), (3, 1), (1, 3), (4, 1), (1, 4), (2, 2), (4, 2), (2, 4)]  # blocks that share A, and B


def swapped(
    heights: Iterable[int], splits: Iterable[int], teams: Iterable[tuple[int, int]] = ((1, 1),)
) -> list[Tuning]:
    """Each form of the swapped kernel with these heights, splits and teams."""
    return [
        replace(form, height=height, split=split, share_a=a, share_b=b)
        for height, split, (a, b), form in itertools.product(heights, splits, teams, FORMS)
    ]


# Every height whole, and every split and team at some heights.
EVERY = TILED + swapped(range(8, 257, 8), [1]) + swapped([8, 24, 64, 112, 128, 200, 256], range(2, 9))
EVERY += swapped([48, 64, 96], [1, 2, 4], TEAMS)


def tunings(case: Case, among: Iterable[Tuning] = EVERY) -> list[Tuning]:
    """Those that the library offers for this case."""
    out = torch.empty(case.a.shape[0], case.b.shape[-2], dtype=case.out_type, device="cuda")
    offered = []
    for tuning in among:
        try:
            case.run(out, tuning)
            offered.append(tuning)
        except ValueError as error:
            if "no such tiling" not in str(error) and "cannot split" not in str(error):
                raise
    return offered


def check_every_tiling(
    mode: str, shapes: list[tuple[int, int, int]], build: str = "", among: Iterable[Tuning] = EVERY
) -> None:
    errors = []
    for shape in shapes:
        case = Case.random(mode, *shape)
        want = case.reference()
        for tuning in tunings(case, among):
            errors.append(case.error(want, tuning))
            if errors[-1] > TOLERANCE[mode]:
                print(f"{mode} is wrong on {shape} with {tuning}", flush=True)
    check_error(f"{mode}: every tiling and split{build}", max(errors), TOLERANCE[mode])


def check_random_shapes(count: int) -> None:
    chance = random.Random(0)
    errors: dict[str, list[float]] = {mode: [] for mode in TOLERANCE}
    for index in range(count):
        mode = list(TOLERANCE)[index % len(TOLERANCE)]
        # Half are spread evenly over the magnitudes, and half over the sizes.
        m, n, k = (round(4096 ** chance.random()) if chance.random() < 0.5 else chance.randint(1, 4096) for _ in "mnk")
        case = Case.random(mode, m, n if index % 2 else -(-n // 8) * 8, k)
        errors[mode].append(case.error(case.reference(), offset=int(index % 10 == 0)))
    for mode, found in errors.items():
        check_error(f"{mode}: {len(found)} of {count} random shapes", max(found), TOLERANCE[mode])


def check_huge_output() -> None:
    for n in (32776, 32771):  # through TMA, and not
        case = Case.random("bf16", 65600, n, 64)
        out = Guarded((65600, n), torch.bfloat16)
        case.run(out.tensor)
        parts = zip(case.a.split(8192), out.tensor.split(8192), strict=True)
        error = max(worst_error(got, a.double() @ case.b.double().T) for a, got in parts)
        check_error(f"an output of 65600 x {n}, past 2^31 elements", error if out.intact() else math.inf, 2.0**-8)


def grouped_reference(case: Case, ends: list[int]) -> torch.Tensor:
    parts = []
    for group, (begin, end) in enumerate(zip([0, *ends], ends, strict=False)):
        options = dict(case.options)
        if "scale_b" in options and options["scale_b"].dim() == 3:
            options |= {"scale_a": options["scale_a"][begin:end], "scale_b": options["scale_b"][group]}
        if end > begin:
            parts.append(Case(case.a[begin:end], case.b[group], options).reference())
    return torch.cat(parts)


def grouped_case(mode: str, ends: list[int], n: int, k: int) -> Case:
    case = Case.random(mode, ends[-1], len(ends) * n, k)
    if mode == "fp8_block":
        case.options["scale_b"] = 0.5 + torch.rand(len(ends), -(-n // BLOCK), -(-k // BLOCK), device="cuda")
    case.options["group_ends"] = torch.tensor(ends, dtype=torch.int32, device="cuda")
    return replace(case, b=case.b.unflatten(0, (len(ends), n)))


def check_groups() -> None:
    ends = [0, 1, 130, 130, 707, 720, 1500]  # empty, tiny and ragged groups
    for mode, n in (("bf16", 520), ("fp16", 77), ("fp8", 264), ("fp8_block", 200)):
        case = grouped_case(mode, ends, n, 328)
        want = grouped_reference(case, ends)
        error = max(case.error(want, tuning) for tuning in [Tuning(), *tunings(case, TILED)])
        check_error(f"{mode}: groups, every tiling", error, TOLERANCE[mode])
        zeroed = []
        for last in (0, 707, 1499):
            case.options["group_ends"].copy_(torch.tensor(ends).clamp(max=last))
            out = Guarded(want.shape, case.out_type)
            case.run(out.tensor)
            right = not last or worst_error(out.tensor[:last], want[:last]) <= TOLERANCE[mode]
            zeroed.append(right and out.intact() and not out.tensor[last:].any())
        report_check(f"{mode}: rows past the last group are zero", all(zeroed))


def check_graph_and_stream() -> None:
    case, ends = grouped_case("bf16", [100, 200, 900], 256, 512), [333, 333, 900]
    out, graph = torch.empty(900, 256, dtype=torch.bfloat16, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        case.run(out)
    case.a.normal_()
    case.options["group_ends"].copy_(torch.tensor(ends))
    graph.replay()
    check_error("a graph replays on new data and new groups", worst_error(out, grouped_reference(case, ends)), 2.0**-8)

    # Each launch reads what the last one wrote, while dependent launch lets them overlap.
    case = Case.random("bf16", 1024, 1024, 1024)
    results = []
    torch.cuda.synchronize()
    for overlap in (False, True):
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(20_000_000)  # so that the whole chain is queued before it starts
            x, tuning = case.a.clone(), Tuning(dependent_launch=overlap)
            for _ in range(30):
                x = gemm(x, case.b, tuning=tuning)
            for _ in range(30):  # as B, which the next launch prefetches while it is being written
                x = gemm(case.b, x, tuning=tuning)
            few = x[:8]
            for _ in range(30):  # small enough for two launches to share an SM
                few = gemm(few, case.b, tuning=tuning)
            results.append(torch.cat([x, few]))
    torch.cuda.synchronize()
    report_check("a chain on a side stream is the same with dependent launch", torch.equal(*results))


def check_layouts() -> None:
    x, y = torch.randn(2, 64, 64, device="cuda").bfloat16()
    for name, a, b in [
        ("rows of 24 bytes", x[:, :12].contiguous(), y[:, :12]),
        ("a misaligned start", x[:, 1:9], y[:, :8]),
        ("a misaligned transposed operand", x[:, :63], y[:63, 1:].T),
        ("one row, repeated", x[:1].expand(64, 64), y),
    ]:
        check_error(f"copies {name}", worst_error(gemm(a, b), a.double() @ b.double().T), TOLERANCE["bf16"])
    beside = torch.cat([x, x], 1)
    gemm(beside[:, :64], y, out=beside[:, 64:])
    report_check("out may lie between the rows of a", beside.equal(torch.cat([x, gemm(x, y)], 1)))
    report_check("out may be column-major", gemm(x, y, out=torch.empty_like(x).T).equal(gemm(x, y)))
    report_check("K = 0 gives zeros", gemm(x[:, :0], y[:, :0]).equal(torch.zeros_like(x)))


def check_linear() -> None:
    errors = []
    for dtype, leading, n, k in (
        (torch.bfloat16, (3, 67), 264, 520),
        (torch.float16, (), 77, 13),
        (torch.bfloat16, (5,), 8, 0),
    ):
        ours = [
            torch.randn(shape, dtype=dtype, device="cuda", requires_grad=True) for shape in ((*leading, k), (n, k), n)
        ]
        exact = [each.detach().double().requires_grad_() for each in ours]
        got, want = linear(*ours), torch.nn.functional.linear(*exact)
        upstream = torch.randn_like(got)
        gots = got, *torch.autograd.grad(got, ours, upstream)
        wants = want, *torch.autograd.grad(want, exact, upstream.double())
        pairs = [(x.detach(), y.detach()) for x, y in zip(gots, wants, strict=True) if y.numel()]
        errors += [worst_error(x, y) / (torch.finfo(dtype).eps / 2) for x, y in pairs]
    check_error("linear and its three gradients, in roundings", max(errors), 1)


def check_refusals() -> None:
    x = torch.randn(64, 64, device="cuda").bfloat16()
    for name, call, reason in [
        ("unequal K", lambda: gemm(x, x[:, :8]), "b has K"),
        ("a product in place", lambda: gemm(x, x.clone(), out=x), "out overlaps a"),
        ("a result over a part of a", lambda: gemm(x[:48], x.clone(), out=x[16:]), "out overlaps a"),
        ("a result over the bias", lambda: gemm(x.clone(), x.clone(), out=x, gelu_bias=x[5]), "overlaps gelu_bias"),
        ("fp8 without scales", lambda: gemm(x.to(FP8), x.to(FP8)), "needs scale_a"),
    ]:
        report_check(f"refuses {name}", refused(call, reason))
