import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from topicsieve.kernels.blas import one_blas_thread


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
