"""Checks the GEMM in every mode, then times it. With --small it only checks, briefly, for compute-sanitizer."""

import sys

import checks
import sweep
import timings
import torch

from kernelkb.ops._loader import built_with
from plumbing.report import exit_status, report_version

# One row; ragged in every way, with an N that TMA cannot store; several tiles to a block, with a short K; and
# tiles that divide among every team.
SHAPES = [(1, 520, 1100), (333, 267, 1100), (3000, 4296, 136), (380, 1528, 1100)]


def check_briefly() -> None:
    some = checks.TILED + checks.swapped([8, 64, 200], [1, 2, 3]) + checks.swapped([48], [1, 2], [(1, 2), (2, 2)])
    checks.check_every_tiling("bf16", [(1, 72, 520), (140, 267, 520), (90, 760, 520), (2000, 2560, 136)], among=some)
    for mode in ("bf16_at_bt", "bf16_bias_gelu", "fp8_block"):
        checks.check_every_tiling(mode, [(140, 248, 392)], among=some)
    checks.check_groups()


def check_and_time() -> None:
    with built_with("-DKB_CHECKED_WAITS"):
        checks.check_every_tiling("bf16", SHAPES, ", checked waits")
    for mode in checks.TOLERANCE:
        checks.check_every_tiling(mode, SHAPES)
    checks.check_groups()
    checks.check_random_shapes(330)
    checks.check_huge_output()
    checks.check_graph_and_stream()
    checks.check_layouts()
    checks.check_linear()
    checks.check_refusals()
    benches = timings.time_bursts()
    timings.time_fp8()
    timings.time_fused()
    timings.time_groups()
    sweep.sweep_tilings()
    sweep.sweep_splits()
    sweep.try_unswept_shapes()
    sweep.switch_off_each_feature()
    sweep.try_swapped_choices()
    sweep.show_traps()
    # Last, because it leaves the card hot.
    timings.time_sustained(benches)


if __name__ == "__main__":
    torch.manual_seed(0)
    report_version("torch", torch.__version__)
    if sys.argv[1:] == ["--small"]:
        check_briefly()
    else:
        check_and_time()
    sys.exit(exit_status())
