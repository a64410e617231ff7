"""Times the GEMM's likely ways on drawn products, and adds the timings to a file for fit.py. It needs a GPU."""

import ctypes
import itertools
import math
import random
import time
from typing import TextIO

import click
import torch

from gemm_fit.ways import MODES, Card, Product, Timed, library, likely_ways
from kbharness import field

POOL = 1 << 30  # elements of each operand
GRAPH_US = 400  # a much shorter graph flatters some ways, which slow down after their first calls
LONG_US = 100
FAVOURED, OTHERS = 10, 6  # ways timed for a product: the best by today's fit, and random ones that may prove it wrong


def least_us(p: Product) -> float:
    size = 1 if p.mode == "fp8_block" else 2
    return max(size * p.m * p.n * p.k / 7e8, (size * (p.m + p.groups * p.n) * p.k + 2 * p.m * p.n) / 3.5e6, 2)


def any_product(draw: random.Random) -> Product:
    """Most are layers of models. Some have any size, so that the fit does not learn those layers by heart."""
    mode = draw.choices(MODES, [72, 12, 10, 6])[0]
    m = round(2 ** draw.choice([draw.uniform(0, 14), draw.uniform(0, 8), draw.uniform(5, 11)]))
    n, k = field.weight(draw)
    kind = draw.random()
    if kind < 0.2:
        n, k = (unit * round(2 ** draw.uniform(7.5, 14.5) / unit) for unit in draw.choices([16, 64, 128, 256], k=2))
    elif kind < 0.24:
        model = draw.choice(field.MODELS)
        n, k = model.vocabulary // model.shards[-1] // 8 * 8, model.hidden
    elif mode in MODES[:2] and kind < (0.28 if mode == "bf16" else 0.5):
        groups = 2 ** draw.randint(2, 7)
        n, k = draw.choices([768, 1536, 2048, 4096, 7168], k=2)
        return Product(mode, groups * round(2 ** draw.uniform(0, 10)), n, k, groups)
    return Product(mode, *{"bf16_bt": (m, k, n), "bf16_at_bt": (n, k, m)}.get(mode, (m, n, k)))


class Bench:
    def __init__(self) -> None:
        self.card = Card()
        if library("bf16").ask_card(ctypes.byref(self.card)):
            raise click.ClickException("there is no usable GPU")
        wide = [torch.randn(POOL, dtype=torch.bfloat16, device="cuda") for _ in "ab"]
        self._inputs = {False: wide, True: [each.to(torch.float8_e4m3fn) for each in wide]}
        self._d, self._filler = torch.empty_like(wide[0]), torch.ones(1 << 25, device="cuda")
        self._scales = 0.5 + torch.rand(POOL // 64, device="cuda")

    def time(self, p: Product, draw: random.Random) -> Timed:
        ways = sorted(likely_ways(p, self.card), key=lambda way: way.corrected_ns)
        favoured, others = (FAVOURED, OTHERS) if least_us(p) < LONG_US / 2 else (6, 3)
        ways = ways[:favoured] + draw.sample(ways[favoured:], min(others, len(ways[favoured:])))
        shares = list(itertools.accumulate(0.25 + draw.random() for _ in range(p.groups)))
        ends = torch.tensor([round(p.m * share / shares[-1]) for share in shares], dtype=torch.int32, device="cuda")
        tensors = self._d, *self._inputs[p.mode == "fp8_block"], self._scales, ends, self._filler
        operands = (ctypes.c_void_p * len(tensors))(*(each.data_ptr() for each in tensors))
        calls = min(max(2, math.ceil(GRAPH_US / least_us(p))), field.MOST_CALLS, POOL // (p.groups * p.n * p.k))
        torch.cuda.synchronize()
        found = {}
        for way in ways:
            choices = (ctypes.c_int * len(way.choices))(*way.choices)
            ns = library(p.mode).time_way(p.sizes(), choices, operands, calls, ctypes.c_double(calls * least_us(p)))
            if ns < 0:
                raise click.ClickException(f"{p} failed with {way.choices}")
            if ns:
                found[way.choices] = ns
        return Timed(p, self.card, found)


@click.command(help=__doc__)
@click.argument("timings", type=click.File("a", encoding="utf-8"))
@click.option("--seconds", default=120.0, show_default=True)
def main(timings: TextIO, seconds: float) -> None:
    draw, bench, end = random.Random(), Bench(), time.monotonic() + seconds
    while time.monotonic() < end:
        p = any_product(draw)
        fits = max(p.m * p.n, p.m * p.k, 2 * p.groups * p.n * p.k) <= POOL
        # A long product takes long to time, so few are taken.
        if fits and least_us(p) < 10 * LONG_US and draw.random() < LONG_US / least_us(p):
            print(bench.time(p, draw).line(), file=timings, flush=True)


if __name__ == "__main__":
    main()
