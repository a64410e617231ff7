"""The fit behind the GEMM's choice of a way, and the C++ that evaluates it."""

import math
import shutil
import subprocess

import click
import pytest
import torch
from click.testing import CliRunner

from gemm_fit import fit, ways
from gemm_fit.ways import ROOT, Card, Product, Timed
from kernelkb.toolchain import find_tool


def made_up_table(products):
    """The formula is blind to the first feature, which slows a way by up to a third."""
    features = torch.rand(products, 6, 40)
    formula = 9 + 0.1 * torch.rand(products, 6)
    measured = formula + 0.3 * features[..., 0]
    measured[::2, -1] = math.inf
    return fit.Table(features, formula, measured)


def printed_by(source, folder):
    """Builds and runs a program that needs no GPU."""
    (folder / "main.cu").write_text(f"#include <cstdio>\n{source}")
    nvcc = find_tool("nvcc")
    flags = ["-std=c++20", "-gencode=arch=compute_90a,code=compute_90a", f"-I{ROOT}/artifacts/include"]
    subprocess.run([nvcc, *flags, f"-L{nvcc.parent}/../lib", "main.cu"], cwd=folder, check=True)
    return subprocess.run([folder / "a.out"], capture_output=True, check=True, text=True).stdout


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
    shutil.copytree(fit.HEADER.parents[1], tmp_path, dirs_exist_ok=True)
    (tmp_path / "gemm" / fit.HEADER.name).write_text(network.header())
    given = ", ".join(f"{value}f" for value in table.features[0, 0].tolist())
    source = f'#include "gemm/correction.cuh"\nint main() {{ printf("%f", gemm::correction({{{given}}})); }}\n'
    printed = printed_by(source, tmp_path)
    assert float(printed) == pytest.approx((network(table) - table.formula)[0, 0].exp().item(), rel=2e-3)


CHOICES = """
int main() {
  const gemm::Card card{
      {{0, 132, 132, 117, 120, 110, 102, 105, 120}, {0, 264, 264, 237, 248, 235, 234, 224, 240}}, 4814};
  int device = 0;  // each has its own remembered choices
  const auto show = [&](const gemm::Arguments& x) {
    const gemm::Tuning t = gemm::choose<gemm::modes::bf16_bt>(x, card, device);
    printf("%d,%d,%d,%d,%d,%d,%d ", t.split, t.height, t.width, t.tall, t.share_a, t.share_b, t.blocks_an_sm);
  };
  for (const long m : {1, 8, 33, 100, 300, 777}) {
    for (const long n : {1024, 4096, 8192}) {
      gemm::Arguments x{.m = m, .n = n, .k = 4096, .a_pitch = 4096, .b_pitch = n}, padded = x;
      padded.b_pitch += 64;
      ++device, show(x);
      ++device, show(padded), show(x);
      puts("");
    }
  }
}
"""


def test_a_choice_does_not_depend_on_the_calls_before_it(tmp_path):
    includes = "".join(f'#include "{fit.HEADER.parent / name}"\n' for name in ("gemm.cuh", "modes.cuh"))
    alone, padded, after_padded = zip(
        *map(str.split, printed_by(includes + CHOICES, tmp_path).splitlines()), strict=True
    )
    assert after_padded == alone
    assert padded != alone, "the pitch no longer sways the choice, so this test needs other cases"


def test_timings_come_back_from_their_line():
    timed = Timed(Product("bf16", 3, 768, 64), Card(tuple(range(18)), 4814.3), {(-1, 2, 8, 64, 0, 1, 1, 2): 2100.5})
    back = Timed.of_line(timed.line())
    assert (back.product, back.ns, bytes(back.card)) == (timed.product, timed.ns, bytes(timed.card))


LINE = Timed(Product("bf16", 3, 768, 64), Card(), {(2, 1, 0, 128, 0, 1, 1, 1): 2100.5}).line()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs 1000 timed products, not 0"),
        (f"{LINE}\n{LINE[:-9]}", "line 2 of timings.jsonl is not a whole timing"),
        (f"\ufeff{LINE}\r\n\r\n", "run `bash tools/gemm_fit/build.sh` first"),  # so the file was read
    ],
)
def test_a_mistake_is_named(text, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ways, "BUILD", tmp_path)
    (tmp_path / "timings.jsonl").write_text(text, encoding="utf-8")
    result = CliRunner().invoke(fit.main, ["timings.jsonl"])
    assert result.exit_code == 1
    assert message in result.output


def test_only_a_correction_that_helps_gives_a_header(monkeypatch):
    monkeypatch.setattr(fit, "STEPS", 60)
    table = made_up_table(300)
    assert "kFirstBiases" in fit.fit_header(table)
    with pytest.raises(click.ClickException, match="no better than the formula"):
        fit.fit_header(fit.Table(table.features, table.measured.nan_to_num(posinf=9), table.measured))
