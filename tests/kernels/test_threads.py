import threading
import time

import numpy as np
import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from topicsieve.kernels.threads import (
    in_background,
    meanwhile,
    one_blas_thread,
    row_ranges,
    thread_count,
    thread_map,
)


def test_results_keep_their_order_and_calls_may_nest():
    nested = thread_map(lambda n: thread_map(lambda m: n * m, range(20), 3), range(20), 3)
    np.testing.assert_array_equal(nested, np.outer(range(20), range(20)))


def test_tasks_run_side_by_side():
    barrier = threading.Barrier(3, timeout=30)
    assert sorted(thread_map(lambda _: barrier.wait(), range(3), 3)) == [0, 1, 2]


def test_error_in_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda n: 1 / (n - 5), range(10), 3)


def test_negative_jobs_count_back_from_all_cores():
    assert thread_count(-1) == thread_count(None)
    assert thread_count(-10_000) == 1


def test_ranges_cover_every_row_once():
    assert row_ranges(np.array([0, 0, 3, 50, 51, 60, 60]), 10) == [(0, 3), (3, 6)]
    assert row_ranges(np.array([0]), 10) == []


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_callers_keep_the_limit_until_the_last_one_leaves():
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        during = blas_threads()
        second.__exit__(None, None, None)
        assert during <= {1}
        assert blas_threads() == before


def test_background_work_runs_beside_the_caller_and_hands_over_its_error():
    started = threading.Event()
    result = in_background(lambda: started.set() or threading.get_ident(), 2)
    assert started.wait(30)
    assert result() != threading.get_ident()
    assert in_background(threading.get_ident, 1)() == threading.get_ident()
    with pytest.raises(ZeroDivisionError):
        in_background(lambda: 1 / 0, 2)()


def test_work_beside_a_failing_block_ends_before_the_error_leaves():
    done = []
    with pytest.raises(KeyError), meanwhile(lambda: done.append(time.sleep(0.05)), 2):
        raise KeyError
    assert done == [None]
