"""The fit behind the GEMM's choice of a way, and the C++ that evaluates it."""

import math
import shutil
import subprocess

import pytest
import torch

from gemm_fit import fit
from gemm_fit.ways import ROOT, Card, Product, Timed
from kernelkb.toolchain import find_tool


def made_up_table(products):
    """The formula is blind to the first feature, which slows a way by up to a third."""
    features = torch.rand(products, 6, 40)
    formula = 9 + 0.1 * torch.rand(products, 6)
    measured = formula + 0.3 * features[..., 0]
    measured[::2, -1] = math.inf
    return fit.Table(features, formula, measured)


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return fit.fitted(made_up_table(300), steps=150)


def test_the_fit_learns_what_the_formula_misses(network):
    unseen = made_up_table(200)
    without, corrected = (unseen.regrets(each).log().mean() for each in (unseen.formula, network(unseen)))
    assert corrected < without / 5


def test_the_written_header_gives_the_networks_correction(network, tmp_path):
    table = made_up_table(1)
    table.features[0, 0, :20] *= 3  # some beyond what the fit saw
    shutil.copytree(fit.HEADER.parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / fit.HEADER.name).write_text(network.header())
    given = ", ".join(f"{value}f" for value in table.features[0, 0].tolist())
    (tmp_path / "main.cu").write_text(
        f'#include <cstdio>\n#include "correction.cuh"\nint main() {{ printf("%f", gemm::correction({{{given}}})); }}\n'
    )
    nvcc = find_tool("nvcc")
    flags = ["-std=c++20", "-gencode=arch=compute_90a,code=compute_90a", f"-I{ROOT}/artifacts/include"]
    subprocess.run([nvcc, *flags, f"-L{nvcc.parent}/../lib", "main.cu"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "a.out"], capture_output=True, check=True).stdout
    assert float(printed) == pytest.approx((network(table) - table.formula)[0, 0].exp().item(), rel=2e-3)


def test_timings_come_back_from_their_line():
    timed = Timed(Product("bf16", 3, 768, 64), Card(tuple(range(18)), 4814.3), {(-1, 2, 8, 64, 0, 1, 1, 2): 2100.5})
    back = Timed.of_line(timed.line())
    assert (back.product, back.ns, bytes(back.card)) == (timed.product, timed.ns, bytes(timed.card))
