"""What the property tests share: Hypothesis's settings, and count matrices."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)
# For examples that each take a tenth of a second.
few = settings(quick, max_examples=6)

matrices = arrays(
    np.float32,
    st.tuples(st.integers(1, 12), st.integers(1, 12)),
    elements=st.sampled_from([0, 0, 1, 2, 0.5, 1000]),
)
