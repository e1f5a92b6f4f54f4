"""Other processes and a Dask cluster give the serial run's results."""

import itertools
import multiprocessing
import os
import signal
import time

import pytest

from agentguard._guard.builtin import load
from agentguard._replay.executors import ordered_map
from agentguard._replay.summary import Replayer
from agentguard._replay.traces import read_runs


@pytest.fixture
def runs(trace, save):
    return save(
        *(trace(("get_db", "a", {"users": n % 3}), ("drop_db", "a", "ok"), id=str(n)) for n in range(300))
    )


def test_jobs(runs, rows):
    assert rows(runs, "--against", "none", "--mask", "--jobs", 2) == rows(runs, "--against", "none", "--mask")


def test_items_are_read_only_a_little_ahead():
    items = itertools.count()
    results = ordered_map(abs, items, jobs=2, chunk=5)
    assert list(itertools.islice(results, 10)) == list(range(10))
    results.close()
    assert next(items) < 50


def test_leaving_early_ends_the_workers_in_the_middle_of_their_tasks():
    before = set(multiprocessing.active_children())
    results = ordered_map(time.sleep, [0, 600, 600, 600], jobs=2)
    next(results)
    results.close()
    assert set(multiprocessing.active_children()) <= before


def test_a_cluster_of_which_one_worker_is_killed_midway(runs, rows, policy, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path)}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert rows(runs, "--scheduler", cluster.scheduler_address) == rows(runs)
        replayer, (victim, _) = Replayer(load(policy)), client.run(os.getpid).values()
        results = []
        for result in ordered_map(replayer, read_runs([runs]), scheduler=cluster.scheduler_address, chunk=10):
            results.append(result)
            if len(results) == 100:
                os.kill(victim, signal.SIGKILL)
        assert victim not in client.run(os.getpid, on_error="ignore").values()
    assert results == list(map(replayer, read_runs([runs])))


@pytest.mark.parametrize(
    ("option", "words"), [("--jobs=0", "at least 1"), ("--scheduler=nonsense://x", "nonsense://x")]
)
def test_bad_options(runs, cli, option, words):
    status, _, err = cli("replay", runs, option)
    assert status == 2
    assert words in err
