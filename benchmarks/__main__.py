"""Run all comparisons with ``python -m benchmarks``, or name some: ``GROUP`` or ``GROUP.NAME``."""

import sys
from importlib import import_module

from benchmarks.harness import timed

# Each of these modules lists its functions in COMPARISONS.
GROUPS = [
    "commands",
    "curation",
    "names",
    "mentions",
    "codes",
    "codebook",
    "findings",
    "effects",
    "explorer",
    "em",
    "gibbs",
    "classify",
    "semantics",
    "scale",
    "neural",
    "scores",
    "balancing",
    "sweep",
    "themes",
]


def main(names):
    for name in names or GROUPS:
        group, _, only = name.partition(".")
        if group not in GROUPS:
            raise SystemExit(f"There is no benchmark {group}; there are {', '.join(GROUPS)}.")
        known = {f.__name__: f for f in import_module(f"benchmarks.{group}").COMPARISONS}
        if only and only not in known:
            raise SystemExit(f"{group} has no comparison {only}; it has {', '.join(known)}.")
        for title in [only] if only else known:
            print(f"\n== {group}.{title}", flush=True)
            print(f"({timed(known[title])[0]:.0f} s in all)", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
