import os
import signal
import sys
import time

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from causaltoolkit import DataError, Options, parallel
from causaltoolkit.errors import ToolkitError
from causaltoolkit.parallel import blas_threads_for, spread

TWO = Options(n_jobs=2)


def test_workers_give_the_serial_answers_in_order():
    def draw(values, seed):
        return values[np.random.default_rng(seed).integers(len(values))]

    values = np.arange(300_000.0)  # large enough to be mapped
    assert list(spread(draw, values, range(40), TWO, "")) == [draw(values, seed) for seed in range(40)]


def test_workers_share_the_cores_and_start_no_pool_of_their_own(monkeypatch):
    def where(*_):
        inner = set(spread(lambda *_: os.getpid(), None, range(3), TWO, ""))
        return inner == {os.getpid()}, os.getpid(), int(os.environ["OPENBLAS_NUM_THREADS"])

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "64")
    stayed, pids, threads = zip(*spread(where, None, range(4), TWO, ""), strict=True)
    assert all(stayed) and os.getpid() not in pids
    assert set(threads) == {max(1, joblib.cpu_count() // 2)}


def test_a_workers_error_keeps_its_kind():
    def refuse(*_):
        raise DataError("Too thin.")

    with pytest.raises(DataError, match="Too thin"):
        list(spread(refuse, None, range(2), TWO, ""))


def test_a_killed_worker_is_a_clear_error_and_the_next_call_works():
    def die(parent, _):
        assert os.getpid() != parent
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(ToolkitError, match="worker process was killed.*--n-jobs 1"):
        list(spread(die, os.getpid(), range(2), TWO, ""))
    assert list(spread(pow, 2, range(3), TWO, "")) == [1, 2, 4]


def test_quick_or_unwatched_work_shows_no_bar(capsys, monkeypatch):
    list(spread(max, 0, range(5), Options(progress=True), "Quick"))
    monkeypatch.setattr(parallel, "BAR_DELAY", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)  # another test may have imported it
    list(spread(max, 0, range(5), Options(), "No terminal"))
    assert capsys.readouterr() == ("", "")


def test_only_the_outer_bar_shows(capsys, monkeypatch):
    def inner(options, _):
        return list(spread(lambda *_: time.sleep(0.06), None, range(2), options, "Inner"))

    monkeypatch.setattr(parallel, "BAR_DELAY", 0.01)
    options = Options(progress=True)
    list(spread(inner, options, range(2), options, "Outer"))
    out, err = capsys.readouterr()
    assert "Outer" in err and "left" in err and "Inner" not in err and not out


def test_small_data_use_one_blas_thread_for_a_while():
    def widths():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before = widths()
        with blas_threads_for(2000):
            assert widths() <= {1}
        with blas_threads_for(10**7):
            assert widths() == before
