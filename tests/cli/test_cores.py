"""The default number of workers follows a container's CPU limit."""

import os

import pytest

from podplan.cli.cores import core_count


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "20000 100000\n"}, 1),
        ({"cpu.max": "9900000 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({"pods/cpu.max": "300000 100000", "pods/one/cpu.max": "max 100000", "pods/two/cpu.max": "1 1"}, 3),
        ({"cpu/pods/one/cpu.cfs_quota_us": "500000\n", "cpu/pods/one/cpu.cfs_period_us": "100000\n"}, 5),
    ],
)
def test_the_quota_bounds_the_cores(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    files = files | {"membership": "2:cpu,cpuacct:/pods/one\n0::/pods/one\n"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert core_count(tmp_path, tmp_path / "membership") == cores
