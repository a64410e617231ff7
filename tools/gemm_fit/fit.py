"""Fits the network of correction.cuh to timings from sweep.py, and writes fitted.cuh. It needs no GPU."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TextIO

import click
import torch
from torch import Tensor, nn

from gemm_fit.ways import ROOT, Timed, likely_ways, read_timings

HEADER = ROOT / "artifacts" / "kernels" / "gemm" / "fitted.cuh"
WIDTHS = (48, 24)
STEPS, BATCH = 24000, 192
LEAST_PRODUCTS = 1000


@dataclass(frozen=True)
class Table:
    """A row for each product, and a column for each of its timed ways. Times are logarithms, and padding is inf."""

    features: Tensor
    formula: Tensor
    measured: Tensor

    @classmethod
    def of(cls, timings: Sequence[Timed]) -> "Table":
        rows = []
        for timed in timings:
            ways = [way for way in likely_ways(timed.product, timed.card) if way.choices in timed.ns]
            if len(ways) > 1:
                rows.append(
                    [[*way.features, math.log(way.formula_ns), math.log(timed.ns[way.choices])] for way in ways]
                )
        if len(rows) < LEAST_PRODUCTS:
            raise click.ClickException(
                f"a fit needs {LEAST_PRODUCTS} timed products, not {len(rows)}; sweep for longer"
            )
        most = max(map(len, rows))
        table = torch.tensor([row + [[*row[0][:-1], math.inf]] * (most - len(row)) for row in rows])
        return cls(table[..., :-2], table[..., -2], table[..., -1])

    def __getitem__(self, rows: Tensor) -> "Table":
        return Table(self.features[rows], self.formula[rows], self.measured[rows])

    def regrets(self, estimates: Tensor) -> Tensor:
        """For each product, the time of the way with the least estimate over that of the best."""
        chosen = estimates.masked_fill(self.measured.isinf(), math.inf).argmin(1, keepdim=True)
        return (self.measured.gather(1, chosen)[:, 0] - self.measured.amin(1)).exp()


class Network(nn.Module):
    def __init__(self, table: Table) -> None:
        super().__init__()
        self.least = table.features.amin((0, 1))
        self.most = table.features.amax((0, 1)).maximum(self.least + 1)
        self.linear = [nn.Linear(*sizes) for sizes in zip((len(self.least), *WIDTHS), (*WIDTHS, 1), strict=True)]
        self.layers = nn.Sequential(self.linear[0], nn.ReLU(), self.linear[1], nn.ReLU(), self.linear[2])

    def forward(self, table: Table) -> Tensor:
        held = 2 * (table.features.clamp(self.least, self.most) - self.least) / (self.most - self.least) - 1
        corrections: Tensor = self.layers(held)[..., 0]
        return table.formula + corrections

    def header(self) -> str:
        def braced(values: Tensor) -> str:
            return "{" + ",".join(map(braced, values)) + "}" if values.dim() else f"{values.item():.4g}"

        arrays = {"kLeast": self.least, "kMost": self.most}
        for name, layer in zip(("kFirst", "kSecond", "kThird"), self.linear, strict=True):
            arrays |= {name: layer.weight.T, f"{name}Biases": layer.bias}
        lines = "".join(
            f"constexpr float {name}{''.join(f'[{size}]' for size in values.shape)}{braced(values)};\n"
            for name, values in arrays.items()
        ).replace("},", "},\n    ")
        return (
            "// The weights of the network in correction.cuh. tools/gemm_fit/fit.py writes this file.\n"
            "// clang-format off\n#pragma once\n\n"
            f"namespace gemm::fitted {{\n\n{lines}\n}}  // namespace gemm::fitted\n"
        )


def loss(estimates: Tensor, table: Table) -> Tensor:
    """Mostly the errors between the ways of one product, and most of all between its fastest, which decide."""
    behind = table.measured - table.measured.amin(1, keepdim=True)
    weights = (0.15 + (-behind / 0.08).exp()) * behind.isfinite()
    errors = estimates - table.measured.nan_to_num(posinf=0)
    common = (weights * errors).sum(1, keepdim=True) / weights.sum(1, keepdim=True)
    apart = nn.functional.smooth_l1_loss(errors, common.expand_as(errors), reduction="none", beta=0.05)
    return (weights * apart).sum() / weights.sum() + 0.1 * common.abs().mean()


def fitted(table: Table, steps: int) -> Network:
    torch.manual_seed(0)
    torch.set_num_threads(1)  # more only slow so small a network
    network = Network(table)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, steps)
    for _ in range(steps):
        batch = table[torch.randint(len(table.formula), (BATCH,))]
        optimizer.zero_grad()
        loss(network(batch), batch).backward()
        optimizer.step()
        schedule.step()
    return network


def fit_header(table: Table) -> str:
    """Refuses timings on which a trial fit chooses no better than the formula."""
    kept_out = torch.arange(len(table.formula)) % 5 == 0
    test, means = table[kept_out], {}
    print(f"{len(kept_out)} products. On a fifth that a trial fit did not see, the chosen way's time over the best:")
    for name, estimates in ("formula", test.formula), ("corrected", fitted(table[~kept_out], STEPS)(test)):
        regrets = test.regrets(estimates)
        means[name] = regrets.log().mean().exp()
        print(f"  {name}: mean {means[name]:.3f}, 99th percentile {regrets.quantile(0.99):.3f}")
    if means["corrected"] >= means["formula"]:
        raise click.ClickException(f"the correction is no better than the formula, so {HEADER.name} is unchanged")
    return fitted(table, STEPS).header()


@click.command(help=__doc__)
@click.argument("files", type=click.File(encoding="utf-8-sig", errors="replace"), nargs=-1, required=True)
def main(files: Sequence[TextIO]) -> None:
    table = Table.of([timed for file in files for timed in read_timings(file)])
    HEADER.write_text(fit_header(table), encoding="utf-8")


if __name__ == "__main__":
    main()
