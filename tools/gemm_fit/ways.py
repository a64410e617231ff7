"""The GEMM's likely ways for a product, as its own code lists them, and the file that holds their timings."""

import ctypes
import functools
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TextIO

import click

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build" / "gemm_fit"
MODES = ("bf16", "fp8_block", "bf16_bt", "bf16_at_bt")
Choices = tuple[int, ...]  # the first eight fields of Tuning
_TAKE = ctypes.CFUNCTYPE(
    None, ctypes.POINTER(ctypes.c_int), ctypes.c_double, ctypes.c_double, ctypes.POINTER(ctypes.c_float), ctypes.c_int
)


class Card(ctypes.Structure):
    _fields_ = (("capacity", ctypes.c_int * 18), ("bytes_a_ns", ctypes.c_double))


@dataclass(frozen=True)
class Product:
    mode: str
    m: int
    n: int
    k: int
    groups: int = 1

    def sizes(self) -> "ctypes.Array[ctypes.c_int64]":
        return (ctypes.c_int64 * 4)(self.m, self.n, self.k, self.groups)


@dataclass(frozen=True)
class Way:
    choices: Choices
    formula_ns: float
    corrected_ns: float
    features: list[float]


@dataclass(frozen=True)
class Timed:
    product: Product
    card: Card
    ns: dict[Choices, float]

    def line(self) -> str:
        card = [list(self.card.capacity), self.card.bytes_a_ns]
        return json.dumps({"product": asdict(self.product), "card": card, "ns": list(self.ns.items())})

    @classmethod
    def of_line(cls, line: str) -> "Timed":
        saved = json.loads(line)
        card = Card(tuple(saved["card"][0]), saved["card"][1])
        return cls(Product(**saved["product"]), card, {tuple(choices): ns for choices, ns in saved["ns"]})


def read_timings(file: TextIO) -> list[Timed]:
    timings = []
    for number, line in enumerate(file, 1):
        try:
            if line.strip():
                timings.append(Timed.of_line(line))
        except (ValueError, LookupError, TypeError):
            problem = f"line {number} of {file.name} is not a whole timing; delete it if a sweep was cut off there"
            raise click.ClickException(problem) from None
    return timings


@functools.cache
def library(mode: str) -> ctypes.CDLL:
    if not (BUILD / f"{mode}.so").is_file():
        raise click.ClickException("the GEMM's ways are not built; run `bash tools/gemm_fit/build.sh` first")
    loaded = ctypes.CDLL(str(BUILD / f"{mode}.so"))
    loaded.time_way.restype = ctypes.c_double
    return loaded


def likely_ways(product: Product, card: Card) -> list[Way]:
    ways: list[Way] = []
    take = _TAKE(
        lambda choices, ns, corrected, told, count: ways.append(Way(tuple(choices[:8]), ns, corrected, told[:count]))
    )
    library(product.mode).list_ways(product.sizes(), ctypes.byref(card), take)
    return ways
