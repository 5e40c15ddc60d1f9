"""What the comparisons with peers share: their options, their runs and their tables."""

import argparse
import sys
from functools import partial

from benchmarks import problems
from benchmarks.peers.runs import obtain, run_unguided


def parser(description: str, names, seeds: int | None, peers=True) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("--problems", nargs="+", default=list(names), metavar="NAME")
    options.add_argument("--seeds", nargs="+", type=int, default=seeds and list(range(seeds)))
    if peers:
        options.add_argument("--run-peers", action="store_true", help="make peers' missing runs")
        options.add_argument("--peers-only", action="store_true", help="leave trimtab out")
    return options


def optimizers(args, *peers: str) -> list[str]:
    return list(peers) if args.peers_only else ["trimtab", *peers]


def unguided_runs(
    suite: str, name: str, problem: str, seeds, budget: int, run_peers: bool, off_centre=False
):
    """Return an optimizer's runs, or [] unless it has one for every seed.

    Each optimizer uses its own start, but `off_centre` makes trimtab's first run a random design.
    """
    runs, given = [], int(off_centre and name == "trimtab")
    for seed in seeds:
        make = partial(run_unguided, name, problems.get(problem), seed, budget - given, given)
        runs.append(obtain(suite, name, f"{problem}/{seed}", make, run_peers))
    if None in runs:
        return []
    if name == "trimtab":
        print(f"{problem}: {sum(run['seconds'] for run in runs):.1f} CPU s", file=sys.stderr)
    return runs


def print_table(title: str, rows: list[dict]) -> None:
    """Print rows as a Markdown table, with a dash where a row lacks a column."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, *([_cell(row.get(column)) for column in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|", flush=True)


def _cell(value):
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
    return "-" if value is None else str(value)
