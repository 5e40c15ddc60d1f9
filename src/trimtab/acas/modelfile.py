"""The text format of MIT Lincoln Laboratory's encounter models: sections opened by `# name`."""

import math
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.errors import InputError

LARGEST_FILE = 50_000_000


@dataclass(frozen=True)
class Network:
    """A Bayesian network. `counts[j]` has a row for each combination of j's parents' bins."""

    labels: list[str]
    sizes: list[int]
    parents: list[list[int]]
    counts: dict[int, Floats]
    order: list[int]  # the variables that have counts, parents first

    def rows(self, j: int, bins: Ints) -> Ints:
        """Return the row of `counts[j]` for each column of bins: parent 1 varies fastest."""
        rows = np.zeros(bins.shape[1], int)
        for parent in reversed(self.parents[j]):
            rows = rows * self.sizes[parent] + bins[parent]
        return rows


class ModelFile:
    """A model file, split into sections that are checked as they are asked for."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        try:
            with self.path.open(encoding="utf-8-sig") as file:
                text = file.read(LARGEST_FILE + 1)
        except OSError as error:
            raise InputError(f"Cannot read the encounter model {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"The encounter model {path} is not UTF-8 text.") from None
        if len(text) > LARGEST_FILE:
            raise InputError(f"The encounter model {path} is over {LARGEST_FILE // 10**6} MB.")
        self._sections: dict[str, list[list[str]]] = {}
        lines: list[str] = []
        for line in filter(None, map(str.strip, text.splitlines())):
            if line.startswith("#"):
                lines = []
                self._sections.setdefault(line[1:].strip(), []).append(lines)
            else:
                lines.append(line)

    def error(self, section: str, cause: str) -> InputError:
        """Return the error to raise for a fault in a section."""
        return InputError(f"{self.path}, section '{section}': {cause}.")

    def network(self, kind: str, given: Network | None = None) -> Network:
        """Return the network `kind`, whose leading variables are those of `given`, if any."""
        text = ",".join(self._lines(f"labels_{kind}"))
        labels = [label.strip().strip('"') for label in text.split(",") if label.strip()]
        n = len(labels)
        if len(set(labels)) < n:
            raise self.error(f"labels_{kind}", "a name occurs twice")
        reason = f"'labels_{kind}' names {n} variables"
        graph = self._numbers(f"G_{kind}", n * n, reason).reshape(n, n)
        if not np.isin(graph, (0, 1)).all():
            raise self.error(f"G_{kind}", "only 0 and 1 may occur")
        parents = [np.flatnonzero(column).tolist() for column in graph.T]
        try:
            order = list(TopologicalSorter(dict(enumerate(parents))).static_order())
        except CycleError as cycle:
            name = labels[cycle.args[1][0]]
            raise self.error(f"G_{kind}", f'"{name}" is its own ancestor') from None

        numbers = self._numbers(f"r_{kind}", n, reason)
        if (numbers < 1).any() or (numbers % 1).any():
            raise self.error(f"r_{kind}", "numbers of bins must be whole and positive")
        sizes = [int(number) for number in numbers]
        first = len(given.sizes) if given else 0
        if given and sizes[:first] != given.sizes:
            raise self.error(f"r_{kind}", "it must begin with the numbers of 'r_initial'")

        lengths = [sizes[j] * math.prod(sizes[i] for i in parents[j]) for j in range(first, n)]
        numbers = self._numbers(f"N_{kind}", sum(lengths), f"'G_{kind}' and 'r_{kind}' say so")
        if (numbers < 0).any():
            raise self.error(f"N_{kind}", "a count is negative")
        tables = np.split(numbers, np.cumsum(lengths[:-1], dtype=int))
        counts = {j: tables[j - first].reshape(-1, sizes[j]) for j in range(first, n)}
        return Network(labels, sizes, parents, counts, [j for j in order if j >= first])

    def boundaries(self, network: Network) -> dict[str, Floats]:
        """Return the bin edges of the variables that are not categorical."""
        lines = self._lines("boundaries")
        if len(lines) != len(network.labels):
            raise self.error(
                "boundaries", f"it has {len(lines)} lines for {len(network.labels)} variables"
            )
        edges = {}
        for name, size, line in zip(network.labels, network.sizes, lines, strict=True):
            if line != "*":
                edges[name] = self._parse("boundaries", line)
                if len(edges[name]) != size + 1 or (np.diff(edges[name]) <= 0).any():
                    raise self.error("boundaries", f'"{name}" needs {size + 1} increasing edges')
        return edges

    def resample_rates(self, network: Network) -> dict[str, float]:
        """Return each variable's chance per second of a new value within its bin."""
        rates = self._numbers("resample_rates", len(network.labels), "each variable has one")
        if ((rates < 0) | (rates > 1)).any():
            raise self.error("resample_rates", "rates must lie between 0 and 1")
        return dict(zip(network.labels, rates.tolist(), strict=True))

    def _lines(self, section: str) -> list[str]:
        found = self._sections.get(section, [])
        if len(found) > 1:
            raise self.error(section, "it occurs twice")
        if not found or not found[0]:
            raise self.error(section, "it is empty" if found else f"no line reads '# {section}'")
        return found[0]

    def _numbers(self, section: str, expected: int, reason: str) -> Floats:
        numbers = self._parse(section, " ".join(self._lines(section)))
        if len(numbers) != expected:
            raise self.error(
                section, f"it holds {len(numbers):,} numbers but needs {expected:,}, as {reason}"
            )
        return numbers

    def _parse(self, section: str, text: str) -> Floats:
        try:
            numbers = np.array(text.split(), dtype=float)
        except ValueError as error:
            raise self.error(section, f"{error!s:.100}") from None
        if not np.isfinite(numbers).all():
            raise self.error(section, "a number is not finite")
        return numbers
