"""A real scheduler and two worker processes on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import causaltoolkit as toolkit
from causaltoolkit.cli import main
from causaltoolkit.parallel import cluster, spread
from causaltoolkit.testing import linked_frame

distributed = pytest.importorskip("distributed")

FRAME = linked_frame(bystanders=2)


@pytest.fixture
def address(tmp_path):
    """Nothing restarts these workers: one that is killed stays dead."""
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path)}
    with distributed.LocalCluster(n_workers=0, silence_logs=100, **local) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address=127.0.0.1:0"]
        workers = [subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_gives_the_serial_answers_also_when_a_worker_is_killed(address, method, tmp_path, capsys):
    data, pids, arrivals = tmp_path / "data.csv", tmp_path / "pids", tmp_path / "arrivals"
    parent = os.getpid()

    def sign(path):
        with Path(path).open("a") as file:
            print(os.getpid(), file=file)

    # The command line.
    FRAME.to_csv(data, index=False)
    words = ["run", str(data), "--method", "gc_var", "--bootstrap", "8"]
    main(words)
    serial = capsys.readouterr().out
    assert main([*words, "--scheduler", address]) == 0
    assert capsys.readouterr().out == serial

    # The data reach each worker once, and both work.
    class Parcel:
        def __getstate__(self):
            return {"log": arrivals}

        def __setstate__(self, state):
            sign(state["log"])

    def slow_pid(parcel, task):
        time.sleep(0.05)
        return os.getpid()

    with cluster(address):
        workers = set(spread(slow_pid, Parcel(), range(60), toolkit.Options(), ""))
    assert len(workers) == 2 and parent not in workers
    assert max(Counter(arrivals.read_text().split()).values()) == 1

    # An active client, a method registered by hand, and a worker that dies in the middle of the run.
    victim = min(workers)

    def answer(series, options, pairs):
        if os.getpid() != parent:
            sign(pids)
            time.sleep(0.03)
            if os.getpid() == victim and pids.read_text().split().count(str(victim)) == 3:
                os.kill(victim, signal.SIGKILL)
        windows = series.windows(1)
        return toolkit.Evidence(links=abs(windows.past[:, :, 0].T @ windows.present) > 0.08 * len(windows))

    method(answer=answer)
    expected = toolkit.run("probe", FRAME, bootstrap=60).stability
    with distributed.Client(address) as client:
        pd.testing.assert_frame_equal(toolkit.run("probe", FRAME, bootstrap=60).stability, expected)
        assert len(client.nthreads()) == 1


def test_a_run_inside_a_task_does_not_wait_for_its_own_thread(tmp_path):
    def stability():
        return toolkit.run("gc_var", FRAME, bootstrap=10).stability

    expected = stability()
    local = {"dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path)}
    with distributed.Client(processes=False, n_workers=1, threads_per_worker=1, **local) as client:
        pd.testing.assert_frame_equal(client.submit(stability).result(timeout=60), expected)


def test_an_absent_scheduler_is_a_clear_error(monkeypatch, capsys):
    monkeypatch.setattr("causaltoolkit.parallel.CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:  # ours, but not listening
        reserved.bind(("127.0.0.1", 0))
        words = ["run", "--example", "internet", "--scheduler", f"127.0.0.1:{reserved.getsockname()[1]}"]
        assert main(words) == 2
    assert "Cannot reach a Dask scheduler" in capsys.readouterr().err
