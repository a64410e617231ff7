"""The measurements behind the table in ways.cuh and the defaults of Tuning, and a test of the table's choices."""

import math
import random
import statistics
from dataclasses import replace

from checks import TILED, Case, swapped, tunings
from timings import CUBLAS, Bench, Shape, label, tuned

from kbharness import timer
from kbharness.timer import Timing
from kernelkb.ops.gemm import Tuning
from plumbing.report import report_check, report_metric

# The rows of the table, for bf16.
TILINGS = [
    "128x256_share_b",
    "128x256_share_a",
    "128x256",
    "128x208_share_b",
    "128x160_share_b",
    "128x128",
    "128x64",
    "128x128_ping_pong",
    "64x128_plain",
    "64x64_plain",
    "64x96_plain",
    "64x96_plain_share_b",
    "128x80",
    "128x112",
    "128x144",
]
SWEPT = [
    (4096, 4096, 4096),
    (4096, 4096, 1024),
    (8192, 8192, 512),
    (3000, 3000, 3000),
    (1536, 1536, 1536),
    (1024, 1024, 1024),
    (512, 4096, 4096),
    (64, 4096, 4096),
]
SPLIT = {(32, 1024, 8192): "64x64_plain", (256, 4096, 14336): "128x128", (512, 4096, 4096): "128x128"}
DEFAULT = Tuning()
UNSWEPT = 16
BRIEF = replace(timer.SWEEP, rounds=3)


def race(shape: Shape, named: dict[str, Tuning], protocol: timer.Protocol = BRIEF) -> dict[str, Timing]:
    contenders = {name: tuned(tuning) for name, tuning in named.items()}
    return Bench(Case.random("bf16", *shape)).time({"cublas": CUBLAS["cublas"], **contenders}, protocol)


def sweep_tilings() -> None:
    offered = {tuning.tiling for tuning in tunings(Case.random("bf16", 8, 8, 8), TILED)}
    report_check("the sweep names every tiling", offered == set(range(len(TILINGS))))
    for shape in SWEPT:
        timings = race(shape, {name: Tuning(row) for row, name in enumerate(TILINGS)})
        for name in TILINGS:
            timer.report_ratio(f"sweep.{name}.{label(shape)}", timings["cublas"], timings[name])


def sweep_splits() -> None:
    for shape, name in SPLIT.items():
        timings = race(shape, {str(split): Tuning(TILINGS.index(name), split) for split in (1, 2, 4, 8)})
        for split in "1248":
            timer.report_time(f"split.{label(shape)}.{split}", timings[split])
        timer.report_ratio(
            f"split_gain.{label(shape)}", timings["1"], min((timings[s] for s in "248"), key=lambda t: t.seconds)
        )


def try_unswept_shapes() -> None:
    """How much slower the table's choice is than the best of all, on shapes that had no part in fitting it."""
    chance = random.Random(1)
    regrets, speedups = [], []
    for index in range(UNSWEPT):
        # Every fourth K makes rows that straddle 128-byte lines.
        unit = 8 if index % 4 == 0 else 64
        shape = (
            round(2 ** chance.uniform(2, 13)),
            8 * round(2 ** chance.uniform(7, 10.5)),
            unit * round(2 ** chance.uniform(9.5, 13.5) / unit),
        )
        m = shape[0]
        heights = {8 * math.ceil(m / 8 / tiles) for tiles in range(math.ceil(m / 256), math.ceil(m / 256) + 3)}
        among = TILED + swapped(heights, (1, 2, 4, 8)) + swapped(heights, [1], [(2, 1), (1, 2)])
        offered = tunings(Case.random("bf16", *shape), [each for each in among if each.split == 1 or m <= 512])
        timings = race(shape, {"table": DEFAULT} | {str(each): each for each in offered})
        cublas, table = timings.pop("cublas"), timings["table"]
        best = min(timings.values(), key=lambda timing: timing.seconds)
        timer.report_ratio(f"unswept.{label(shape)}.time_over_best", table, best)
        timer.report_ratio(f"unswept.{label(shape)}.speedup_vs_cublas", cublas, table)
        regrets.append(table.seconds / best.seconds)
        speedups.append(cublas.seconds / table.seconds)
    report_metric("unswept_mean_time_over_best", statistics.geometric_mean(regrets), "×", mode="burst")
    report_metric("unswept_worst_time_over_best", max(regrets), "×", mode="burst")
    report_metric("unswept_mean_speedup", statistics.geometric_mean(speedups), "×", mode="burst")


def switch_off_each_feature() -> None:
    changes = {
        "row_by_row_order": Tuning(band_rows=1),
        "no_zigzag": Tuning(zigzag=False),
        "all_sms": Tuning(even_waves=False),
        "no_eviction_hints": Tuning(evict_early=False),
        "no_multicast": Tuning(TILINGS.index("128x256")),
        "never_dependent_launch": Tuning(dependent_launch=False),
    }
    # All on the first tiling, whatever the launcher would choose.
    changes = {name: replace(each, tiling=max(each.tiling, 0)) for name, each in changes.items()}
    for size in (2048, 4096, 8192):
        timings = race((size,) * 3, {"default": Tuning(0), **changes}, replace(timer.BURST, rounds=7))
        for name in changes:
            timer.report_ratio(f"time_with.{name}.{size}", timings[name], timings["default"])


def try_swapped_choices() -> None:
    """What each choice in the swapped kernel is worth: the time with it changed, over the time as chosen."""
    few, wide, ragged, long_k = (8, 4096, 4096), (8, 10240, 4096), (777, 6144, 4096), (200, 5120, 13824)
    short, tall = Tuning(split=2, height=8, blocks_an_sm=2), Tuning(split=2, height=200, tall=True)
    small, thirds, team = (944, 768, 3072), (432, 6144, 4096), Tuning(height=72, split=2, share_a=2, share_b=2)
    narrow, broad = Tuning(height=96, width=64, share_a=4), Tuning(height=112, width=192, share_b=2)
    races = {
        small: (narrow, {"width_128": Tuning(height=48), "no_team": replace(narrow, share_a=1)}),
        thirds: (broad, {"width_128": Tuning(height=216, tall=True), "no_team": replace(broad, share_b=1)}),
        (428, 1280, 8192): (team, {"no_team": replace(team, share_a=1, share_b=1)}),
        few: (
            short,
            {
                "no_prefetch": replace(short, prefetch_steps=0),
                "no_dependent_launch": replace(short, dependent_launch=False),
                "no_split": replace(short, split=1),
                "whole_sm": replace(short, blocks_an_sm=1),
                "first_kernel": Tuning(TILINGS.index("64x64_plain"), 2),
            },
        ),
        wide: (replace(short, split=1), {"whole_sm": replace(short, split=1, blocks_an_sm=1)}),
        ragged: (
            tall,
            {
                "no_split": replace(tall, split=1),
                "height_256": replace(tall, height=256),
                "first_kernel": Tuning(TILINGS.index("128x160_share_b")),
            },
        ),
        long_k: (
            replace(tall, split=3),
            {"no_split": replace(tall, split=1), "first_kernel": Tuning(TILINGS.index("128x128"))},
        ),
    }
    for shape, (chosen, changes) in races.items():
        timings = race(shape, {"chosen": chosen, "launcher": DEFAULT, **changes}, replace(timer.BURST, rounds=7))
        for name in changes:
            timer.report_ratio(f"swapped.{name}.{label(shape)}", timings[name], timings["chosen"])
        timer.report_time(f"lead.{label(shape)}.ours", timings["launcher"])
        timer.report_time(f"lead.{label(shape)}.cublas", timings["cublas"])


def show_traps() -> None:
    alone = Tuning(TILINGS.index("128x256"), evict_early=False)
    timings = race((4096,) * 3, {"none": alone, "normal": replace(alone, kept=2)})
    timer.report_ratio("evict_normal_slowdown", timings["normal"], timings["none"])

    tall = Tuning(TILINGS.index("128x64"))
    timings = race((1, 8192, 8192), {"short": tall, "whole": replace(tall, short_box=False)})
    timer.report_ratio("overhanging_box_slowdown", timings["whole"], timings["short"])

    # The last row of tiles has 9 of its 128 rows, in a product of one wave and in one of several.
    for name, shape, tiling in ("one_wave", (393, 3584, 4096), "128x112"), ("waves", (777, 6144, 4096), TILINGS[0]):
        short = Tuning(TILINGS.index(tiling))
        timings = race(shape, {"short": short, "whole": replace(short, short_box=False)})
        timer.report_ratio(f"overhanging_last_tile_slowdown.{name}", timings["whole"], timings["short"])

    # Both have 64 steps of K. The rows of the first start 16 bytes off a line.
    for name in ("128x256", "128x256_share_b"):
        skewed, aligned = (race((4096, 4096, k), {name: Tuning(TILINGS.index(name))})[name] for k in (4088, 4096))
        timer.report_ratio(f"straddling_slowdown.{name}", skewed, aligned)
