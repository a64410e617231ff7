"""Checks softmax, RMSNorm and LayerNorm at any size and on hard rows, then times them beside PyTorch."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import cases
import torch
from torch.nn import functional

from kbharness import timer
from kbharness.check import Guarded, check_error, worst_error
from kbharness.field import MOST_CALLS, Racetrack
from kbharness.memory_bound import FLOATS, HUGE, error_beyond_rounding, normal, report_shares, sliced_error
from kbharness.native import Library
from plumbing.report import report_check, report_metric

BF16 = torch.bfloat16
TOLERANCE = 2.0**-8  # rounding the result to bf16
# Beyond rounding the result: 64 roundings of fp32, for a sum's tree, an approximate ex2 or rsqrt, and the rounding
# of a softmax's exponent, which the exponential magnifies by up to ten here.
ARITHMETIC = 2.0**-18
EPSILON = 1e-5
OPERATORS = ["softmax", "rmsnorm", "layernorm"]
VARIANTS = ["naive", "rereading"]
# Each kind of team, with aligned rows and others: part of a warp, a block, a cluster, and a row too long to hold.
SHAPES = [(1, 1), (301, 7), (301, 8), (301, 56), (77, 99), (77, 200), (77, 201), (35, 1001), (35, 1032), (9, 3001)]
SHAPES += [(9, 8192), (5, 8200), (3, 50257), (9, 9001), (9, 20001), (3, 32000), (9, 131071), (3, 524288), (2, 524296)]
SHAPES += [(2, 2_000_000), (2, 3_000_001), (2100, 4096), (1700, 5001), (77, 264), (77, 768), (2000, 1024)]
SHAPES += [(810, columns) for columns in (301, 511, 513, 701, 771, 1023)]  # a warp to a row, where few rows get two
SHAPES += [(201, 9001), (91, 20001)]  # too many rows to stage the vectors, as a row alone does
RESIDUAL_SHAPES = [(1, 1), (131, 24), (131, 40), (77, 99), (9, 520), (35, 1001), (77, 1032), (9, 3001), (7, 8192)]
RESIDUAL_SHAPES += [(5, 8200), (3, 40000), (3, 50257), (2, 262144), (2, 524288), (2, 524296), (2, 2_000_001)]
RESIDUAL_SHAPES += [(810, 771), (201, 9001), (91, 20001)]
OFFSETS = [(1, 0, 0, 0), (0, 2, 0, 0), (0, 0, 4, 0), (0, 0, 0, 3)]  # of out, x, weight and bias
TIMED = (65536, 8192)
LENGTHS = [32, 1024, 16384, 32768, 50257, 131072, 1048576]


@dataclass(frozen=True)
class Case:
    operator: str
    x: torch.Tensor
    weight: torch.Tensor
    bias: torch.Tensor

    def run(self, library: Library, variant: str, out: torch.Tensor, _: int = 0) -> None:
        operator = OPERATORS.index(self.operator)
        library.call(variant, operator, out, self.x, self.weight, self.bias, *self.x.shape, EPSILON)

    def result(self, library: Library, variant: str = "ours") -> torch.Tensor:
        out = torch.empty_like(self.x)
        self.run(library, variant, out)
        return out

    def in_torch(self, _: int) -> torch.Tensor:
        if self.operator == "softmax":
            return self.x.softmax(-1)
        if self.operator == "rmsnorm":
            return functional.rms_norm(self.x, self.weight.shape, self.weight, EPSILON)
        return functional.layer_norm(self.x, self.weight.shape, self.weight, self.bias, EPSILON)

    def want(self, rows: slice = slice(None)) -> torch.Tensor:
        x = self.x[rows].double()
        if self.operator == "softmax":
            return x.softmax(-1)
        if self.operator == "layernorm":
            x = x - x.mean(-1, keepdim=True)
        scaled = x * (x.square().mean(-1, keepdim=True) + EPSILON).rsqrt() * self.weight.double()
        return scaled + self.bias.double() if self.operator == "layernorm" else scaled

    def error(self, library: Library, variant: str = "ours", offset: int = 0) -> float:
        return sliced_error(partial(self.run, library, variant), self.want, self.x.shape, BF16, offset)

    def excess(self, library: Library, offset: int = 0) -> float:
        return error_beyond_rounding(partial(self.run, library, "ours"), self.want(), self.x.dtype, offset)


def case(
    operator: str, shape: tuple[int, int], x: int = 0, weight: int = 0, bias: int = 0, dtype: torch.dtype = BF16
) -> Case:
    """Random operands, each that many elements past an aligned address."""
    values = normal(shape, dtype, x).add_(0.5)
    return Case(operator, values, normal(shape[1:], dtype, weight), normal(shape[1:], dtype, bias))


def check_sizes(library: Library, operator: str) -> None:
    make = partial(case, operator)
    check_error(f"{operator}: odd sizes", max(make(shape).error(library) for shape in SHAPES), TOLERANCE)
    worst = max(make(shape, *each[1:]).error(library, offset=each[0]) for shape in SHAPES for each in OFFSETS)
    check_error(f"{operator}: unaligned pointers", worst, TOLERANCE)
    worst = max(make((HUGE // columns + 9, columns)).error(library) for columns in (8192, 8191))
    check_error(f"{operator}: more than 2^31 elements", worst, TOLERANCE)
    for variant in VARIANTS:
        check_error(f"{operator}: {variant}", make((99, 8192)).error(library, variant), TOLERANCE)
    same_alone = same_in_place = True
    for shape in SHAPES:
        batch = make(shape)
        together = batch.result(library)
        for row, among_others in zip(batch.x[-8:].split(1), together[-8:].split(1), strict=True):  # every skew
            same_alone &= torch.equal(replace(batch, x=row.clone()).result(library), among_others)
        batch.run(library, "ours", batch.x)
        same_in_place &= torch.equal(batch.x, together)
    report_check(f"{operator}: a row alone gives the same bits as in a batch", same_alone)
    report_check(f"{operator}: in place", same_in_place)


def check_type(library: Library, operator: str, name: str) -> None:
    make = partial(case, operator, dtype=FLOATS[name])
    shapes = [*SHAPES, (301, 24), (3, 262144)]  # the shortest and longest rows in registers are halved in fp32
    check_error(f"{operator}, {name}: odd sizes", max(make(shape).excess(library) for shape in shapes), ARITHMETIC)
    worst = max(make(shape, *each[1:]).excess(library, each[0]) for shape in SHAPES[:13] for each in OFFSETS)
    check_error(f"{operator}, {name}: unaligned pointers", worst, ARITHMETIC)


def check_missing_vectors(library: Library, name: str) -> None:
    """A null weight must act as ones, and a null bias as zeros."""

    def excess(operator: str, has_weight: bool, has_bias: bool, shape: tuple[int, int]) -> float:
        full = case(operator, shape, dtype=FLOATS[name])
        want = replace(
            full, weight=full.weight if has_weight else torch.ones_like(full.weight), bias=full.bias * has_bias
        ).want()
        vectors = full.weight if has_weight else None, full.bias if has_bias else None

        def launch(out: torch.Tensor) -> None:
            library.call("ours", OPERATORS.index(operator), out, full.x, *vectors, *shape, EPSILON)

        return error_beyond_rounding(launch, want, full.x.dtype)

    forms = [
        ("rmsnorm", False, False),
        ("layernorm", False, False),
        ("layernorm", True, False),
        ("layernorm", False, True),
    ]
    shapes = [(131, 24), (35, 1001), (35, 1032), (3, 40000), (2, 524296)]
    worst = max(excess(*form, shape) for form in forms for shape in shapes)
    check_error(f"{name}: no weight or no bias", worst, ARITHMETIC)


def check_residual(library: Library, name: str) -> None:
    dtype = FLOATS[name]

    def excess(
        shape: tuple[int, int], offsets: tuple[int, int] = (0, 0), in_place: bool = False, weighted: bool = True
    ) -> float:
        """Infinite unless the sum is exactly PyTorch's. The offsets are those of the sum and the residual."""
        norm, residual = case("rmsnorm", shape, dtype=dtype), normal(shape, dtype, offsets[1])
        added = replace(norm, x=norm.x + residual, weight=norm.weight if weighted else torch.ones_like(norm.weight))
        total, weight = Guarded(shape, dtype, offset=offsets[0]), norm.weight if weighted else None

        def launch(out: torch.Tensor) -> None:
            operands = (out.copy_(norm.x), total.tensor.copy_(residual)) if in_place else (norm.x, residual)
            library.call("with_residual", out, total.tensor, *operands, weight, *shape, EPSILON)

        error = error_beyond_rounding(launch, added.want(), dtype)
        return error if total.intact() and torch.equal(total.tensor, added.x) else math.inf

    forms: dict[str, list[Callable[[tuple[int, int]], float]]] = {
        "odd sizes": [excess],
        "unaligned pointers": [partial(excess, offsets=each) for each in [(1, 0), (0, 1)]],
        "in place": [partial(excess, in_place=True)],
        "no weight": [partial(excess, weighted=False)],
    }
    for form, runs in forms.items():
        worst = max(run(shape) for run in runs for shape in RESIDUAL_SHAPES)
        check_error(f"residual, {name}: {form}", worst, ARITHMETIC)


def check_views(name: str) -> None:
    """A slice of a wider matrix must give the bits that a copy of it gives, and must not be copied."""
    operator, same, in_place = cases.ROW_OPERATORS[name], True, True
    for rows, columns in SHAPES[1:]:
        operands = cases.Case(name, rows, columns).operands()
        want = operator.ours(*operands)
        for before, after in [(8, 16), (3, 2), (0, 1)]:
            views = [
                functional.pad(each, (before, after + 8 * at), value=math.nan)[None, :, before : before + columns]
                for at, each in enumerate(operands[: operator.matrices])
            ]
            allocations = torch.cuda.memory_stats()["allocation.all.allocated"]
            got = operator.ours(*views, *operands[operator.matrices :])
            in_place &= torch.cuda.memory_stats()["allocation.all.allocated"] - allocations == operator.matrices
            pairs = zip(got, want, strict=True) if name == "residual" else [(got, want)]
            same &= all(torch.equal(of_view[0], of_copy) for of_view, of_copy in pairs)
    report_check(f"{name}: a view with a pitch gives the same bits as its copy", same)
    report_check(f"{name}: a view with a pitch is not copied", in_place)


def check_chain() -> None:
    """Each kernel starts before the last has ended, reads its output as rows and as a weight, and reuses its input."""

    def chain(x: torch.Tensor, bias: torch.Tensor, between: Callable[[], None]) -> torch.Tensor:
        for _ in range(4):
            for operator in cases.ROW_OPERATORS.values():
                made = operator.ours(*[x] * operator.matrices, *[x[-1], bias][: operator.vectors])
                x = made[0] if isinstance(made, tuple) else made
                between()
        return x

    same = True
    for shape in [(1, 4096), (64, 4096), (3000, 1001), (5, 128256), (300, 50257)]:
        x, bias, graph = normal(shape, BF16), normal(shape[1:], BF16), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            got = chain(x, bias, lambda: None)
        for _ in range(3):
            x.normal_()
            graph.replay()
            same &= torch.equal(got, chain(x, bias, torch.cuda.synchronize))
    report_check("a chain of dependent launches gives the same bits as one call at a time", same)


def check_hard_rows(library: Library) -> None:
    logits = case("softmax", (6, 1000))
    logits.x[0] *= 1000
    logits.x[1, :990] = -math.inf
    logits.x[2] = torch.finfo(BF16).min
    logits.x[3] -= 200
    logits.x[4] = -math.inf
    logits.x[5, 17] = math.nan
    got = logits.result(library)
    check_error("softmax: large and masked logits", worst_error(got[:4], logits.want()[:4]), TOLERANCE)
    both_nan = bool(got[4:].isnan().all()) and bool(logits.in_torch(0)[4:].isnan().all())
    report_check("softmax: a row of -inf, or with a NaN, is NaN as in PyTorch", both_nan)

    offset = case("layernorm", (1024, 5000))
    offset.x.copy_(3008 + 16 * (torch.rand(offset.x.shape, device="cuda") < 0.002))  # neighbouring bf16 values
    offset.x[0] = 3008
    check_error("layernorm: a large mean with a small spread", offset.error(library), TOLERANCE)
    check_error("layernorm: raw_moments", case("layernorm", (99, 8192)).error(library, "raw_moments"), TOLERANCE)
    for variant in ("ours", "raw_moments"):
        got = offset.result(library, variant)
        finite = got.isfinite().all(-1)
        report_metric(f"large_mean.nan_rows.{variant}", int((~finite).sum()))
        report_metric(f"large_mean.error.{variant}", worst_error(got[finite], offset.want()[finite]))

    batch = case("rmsnorm", (4096, 8192))
    changed = (batch.result(library) != batch.result(library, "naive")).any(-1)
    report_metric("rows_changed_by_another_split", int(changed.sum()))


def measure(library: Library, operator: str) -> None:
    timed = case(operator, TIMED)
    out = torch.empty_like(timed.x)
    contenders = {variant: partial(timed.run, library, variant, out) for variant in ["ours", *VARIANTS]}
    report_shares(operator, 2 * out.nbytes, contenders | {"torch": timed.in_torch})
    for columns in LENGTHS:
        timed = case(operator, (math.ceil(TIMED[0] * TIMED[1] / columns), columns))
        out = torch.empty_like(timed.x)
        contenders = {operator: partial(timed.run, library, "ours", out), f"{operator}_torch": timed.in_torch}
        report_shares(f"columns.{columns}", 2 * out.nbytes, contenders, timer.SWEEP)


def measure_type(library: Library, operator: str, name: str) -> None:
    dtype = FLOATS[name]
    timed = case(operator, (TIMED[0] * 2 // dtype.itemsize, TIMED[1]), dtype=dtype)
    out = torch.empty_like(timed.x)
    report_shares(operator, 2 * out.nbytes, {name: partial(timed.run, library, "ours", out)}, timer.SWEEP)


def measure_odd_rows(library: Library) -> None:
    timed = case("softmax", (4096, 50257))
    out = torch.empty_like(timed.x)
    contenders = {variant: partial(timed.run, library, variant, out) for variant in ("ours", "naive")}
    report_shares("odd_rows", 2 * out.nbytes, contenders, timer.SWEEP)


def measure_few_rows(libraries: dict[str, Library]) -> None:
    sets = [case("rmsnorm", (64, 4096)) for _ in range(MOST_CALLS)]
    out = torch.empty_like(sets[0].x)

    def run(library: Library, variant: str, call: int) -> None:
        sets[call].run(library, variant, out)

    contenders = {
        f"{weight}.{launch}": partial(run, library, variant)
        for launch, library in libraries.items()
        for weight, variant in [("late", "late_weight"), ("early", "ours")]
    }
    for name, timing in Racetrack().race(contenders, len(sets)).items():
        timer.report_time(f"few_rows.{name}", timing)


def check_all() -> None:
    libraries = {"bf16": Library("operator.so"), "fp16": Library("fp16.so"), "fp32": Library("fp32.so")}
    check_hard_rows(libraries["bf16"])
    check_error("rmsnorm: late_weight", case("rmsnorm", (99, 4096)).error(libraries["bf16"], "late_weight"), TOLERANCE)
    for operator in OPERATORS:
        check_sizes(libraries["bf16"], operator)
        for name in ("fp16", "fp32"):
            check_type(libraries[name], operator, name)
    for name, library in libraries.items():
        check_missing_vectors(library, name)
        check_residual(library, name)
    for operator in cases.ROW_OPERATORS:
        check_views(operator)
    check_chain()


def measure_all() -> None:
    library = Library("operator.so")
    for operator in OPERATORS:
        measure(library, operator)
        for name in ("fp16", "fp32"):
            measure_type(Library(f"{name}.so"), operator, name)
    measure_odd_rows(library)
    measure_few_rows({"serial": Library("serial.so"), "dependent": library})
