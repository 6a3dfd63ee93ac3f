import pytest

import topicsieve as ts
from topicsieve.errors import recorded_warnings, warn


def test_only_labelled_warnings_inside_the_block_are_recorded():
    def warn_three_times():
        with recorded_warnings() as recorded:
            warn("first", "a label")
            warn("second")
        warn("third", "a label")
        return recorded

    with pytest.warns(ts.TopicSieveWarning) as shown:
        recorded = warn_three_times()
    assert recorded == [("a label", "first")]
    assert [str(warning.message) for warning in shown] == ["first", "second", "third"]
