"""Random faults on real workers, each during a job of its own, and the rows that they lost or doubled."""

import argparse
import random
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import product

from tqdm import tqdm

from benchmarks.harness import row
from tests.rig.faults import FAULTS
from tests.rig.ordeal import MOMENTS, TARGETS, Damage, Service

SERVICES = 4


def strike(database, seed, count):
    """Goes through every fault at every moment of every stage, in a seeded order, before it repeats one."""
    draw, cases, each = random.Random(seed), [], list(product(FAULTS[database], TARGETS, MOMENTS))
    while len(cases) < count:
        cases += draw.sample(each, len(each))
    with tempfile.TemporaryDirectory() as folder, Service(folder, database) as service:
        shown = tqdm(cases[:count], f"service {seed}", position=seed, mininterval=10)
        return [(fault.__name__, service.suffer(fault, *target, moment)) for fault, target, moment in shown]


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--faults", type=int, default=1000)
    share = -(-arguments.parse_args().faults // SERVICES)
    with ProcessPoolExecutor(SERVICES) as pool:
        runs = pool.map(strike, [*FAULTS] * SERVICES, range(SERVICES), [share] * SERVICES)
        damages = [damage for run in runs for damage in run]
    row("fault", "times", *Damage._fields)
    for name, times in [*sorted(Counter(name for name, _ in damages).items()), ("all", len(damages))]:
        row(name, times, *map(sum, zip(*(damage for fault, damage in damages if name in (fault, "all")), strict=True)))


if __name__ == "__main__":
    main()
