"""Random faults on real workers, each during a job of its own, and the rows that they lost or doubled."""

import argparse
import random
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import row
from tests.rig.faults import FAULTS, STAGES, Service


def strike(database, seed, count):
    """Goes through every fault in every stage, in a seeded order, before it repeats one."""
    draw, cases = random.Random(seed), []
    while len(cases) < count:
        cases += draw.sample(
            [(fault, stage) for fault in FAULTS[database] for stage in STAGES], len(FAULTS[database]) * len(STAGES)
        )
    with tempfile.TemporaryDirectory() as folder, Service(folder, database) as service:
        return [(fault.__name__, service.suffer(fault, stage, draw.uniform(0, 0.15))) for fault, stage in cases[:count]]


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--faults", type=int, default=200)
    share = -(-arguments.parse_args().faults // 4)
    with ProcessPoolExecutor(4) as pool:
        runs = pool.map(strike, [*FAULTS] * 2, range(4), [share] * 4)
        damages = [damage for run in runs for damage in run]
    row("fault", "times", "lost", "doubled", "changed", "struck within the stage")
    for name, times in [*sorted(Counter(name for name, _ in damages).items()), ("all", len(damages))]:
        row(name, times, *map(sum, zip(*(damage for fault, damage in damages if name in (fault, "all")), strict=True)))


if __name__ == "__main__":
    main()
