"""The limit on the names that a file's rows bring with them: JSON keys, or modalities.

Each name has a place in every row. So with a new name on each row, reading would take time and
memory by the square of the rows.
"""

import re
from collections import Counter
from collections.abc import Collection

from topicsieve.errors import InputError

# The limit in docs/input.md.
MOST_NAMES = 2000

_KEY = re.compile(rb'"([^"]*)"\s*:')
# Keys are sampled from so many bytes in every so many. A larger share slows down every file.
_WINDOW, _STRIDE = 2**10, 2**16


def check_names(names: Collection[str], source: str, kind: str) -> None:
    """Refuse too many different keys or modalities."""
    if len(names) > MOST_NAMES:
        *_, last = names
        raise InputError(
            f"{source} has more than the limit of {MOST_NAMES:,} different {kind}, such as "
            f'"{last:.60}". Use the same {kind} in each row, and save what varies as a value.'
        )


def has_many_keys(records: bytes) -> bool:
    """Tell whether JSON has over `MOST_NAMES` keys. They are counted only if a sample says so."""
    starts = range(0, len(records), _STRIDE)
    windows = Counter(key for at in starts for key in set(_KEY.findall(records, at, at + _WINDOW)))
    # A key that only one window holds stands for many more between the windows.
    unseen = list(windows.values()).count(1) * _STRIDE // _WINDOW
    return len(windows) + unseen > MOST_NAMES and len(set(_KEY.findall(records))) > MOST_NAMES
