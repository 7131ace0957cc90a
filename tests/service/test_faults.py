"""Every fault, each in a seeded stage. `python -m benchmarks.faults` runs many more."""

import random

import pytest

from tests.rig.faults import FAULTS, freeze_worker
from tests.rig.ordeal import MOMENTS, TARGETS, Service


@pytest.mark.parametrize("database", FAULTS)
def test_no_fault_loses_doubles_or_changes_a_row(need, tmp_path, database):
    need("redis-server")
    need("initdb")
    draw = random.Random(database)
    targets = draw.sample(TARGETS, len(TARGETS)) * len(FAULTS[database])
    with Service(tmp_path, database) as service:
        for fault, target in zip(FAULTS[database], targets, strict=False):
            damage = service.suffer(fault, *target, draw.choice(MOMENTS))
            assert not any(damage), f"{fault.__name__} in {target}: {damage}"
        assert service.site.query("SELECT 1 FROM shards WHERE attempt > 1")
        assert all(worker.popen.poll() is None for worker in service.workers)
        logs = "".join(process.log.read_text() for process in service.site.processes)
    assert "job=" in logs
    assert "shard=" in logs
    assert not [secret for secret in ("hunter2", "图书馆", "opening hours") if secret in logs]


def test_the_count_sees_the_rows_that_a_woken_worker_doubles_without_the_fence(need, tmp_path):
    need("redis-server")
    with Service(tmp_path, "sqlite", TEST_WITHOUT_FENCE="1") as service:
        assert service.suffer(freeze_worker, "score", "score", "computing").doubled
