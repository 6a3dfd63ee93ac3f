"""The first fit after installing, whose kernels two processes compile side by side.

Numba compiles on one core. While a command compiles the kernels that read text, a second process
fits a tiny matrix, and so leaves the models' kernels in the cache before the command needs them.
If it fails or is late, the command compiles them itself.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from topicsieve.cli.terminal import notify


@contextmanager
def compiling_ahead(n_jobs: int | None = None) -> Iterator[None]:
    """Have a second process compile during the block, if that is needed and a core is free."""
    from topicsieve.kernels.em import update_documents
    from topicsieve.kernels.jit import awaits_caching
    from topicsieve.kernels.threads import thread_count

    with ExitStack() as stack:
        if awaits_caching(update_documents):
            if sys.stderr.isatty():
                notify("This first run also compiles the kernels; later ones are faster.")
            if thread_count(n_jobs) > 1 and sys.executable and not hasattr(sys, "frozen"):
                with suppress(OSError):
                    stack.callback(stack.enter_context(_second_process()).kill)
        yield


def _second_process() -> subprocess.Popen[bytes]:
    # With -P it imports nothing from the folder in which the command runs.
    arguments = [sys.executable, "-P", "-c", f"from {__name__} import fit_tiny; fit_tiny()"]
    nowhere = subprocess.DEVNULL
    return subprocess.Popen(arguments, stdin=nowhere, stdout=nowhere, stderr=nowhere)


def fit_tiny() -> None:
    """Call the models' kernels: EM's first, since they take longest and a fit needs them last."""
    import numpy as np

    from topicsieve import ARTM, TopicModel

    counts = np.random.default_rng(0).poisson(0.1 + np.kron(np.eye(4), np.ones((50, 20))))
    ARTM(4, max_iter=1, random_state=0, n_jobs=1).fit(counts)
    TopicModel(random_state=0, n_jobs=1).fit(counts)
