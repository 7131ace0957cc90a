"""Every fault, each in a seeded stage. `python -m benchmarks.faults` runs many more."""

import random

import pytest

from tests.rig.faults import FAULTS, STAGES, Service


@pytest.mark.parametrize("database", FAULTS)
def test_no_fault_loses_doubles_or_changes_a_row(need, tmp_path, database):
    need("redis-server")
    need("initdb")
    draw = random.Random(database)
    stages = draw.sample(STAGES, len(STAGES)) * len(FAULTS[database])
    with Service(tmp_path, database) as service:
        for fault, stage in zip(FAULTS[database], stages, strict=False):
            damage = service.suffer(fault, stage, draw.uniform(0, 0.12))
            assert damage[:3] == (0, 0, 0), f"{fault.__name__} in {stage}"
        assert service.site.query("SELECT 1 FROM shards WHERE attempt > 1")
        assert all(worker.popen.poll() is None for worker in service.workers)
        logs = "".join(process.log.read_text() for process in service.site.processes)
    assert "job=" in logs
    assert "shard=" in logs
    assert not [secret for secret in ("hunter2", "图书馆", "opening hours") if secret in logs]
