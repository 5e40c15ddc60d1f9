"""How long the rest of a study will take."""

from collections import deque
from collections.abc import Collection
from statistics import fmean, median


class Pace:
    """Judges by recent runs, since both runs and proposals change as a study goes on."""

    def __init__(self) -> None:
        self.runs: deque[float] = deque(maxlen=100)
        self.proposals: deque[float] = deque([0.0], maxlen=15)

    @property
    def typical(self) -> float:
        """Seconds that a run takes; 0 until one has ended."""
        return fmean(self.runs) if self.runs else 0.0

    def seconds_left(self, unstarted: int, ages: Collection[float], slots: int) -> float | None:
        """Return the time for `unstarted` runs and those in flight, which have the given `ages`.

        >>> pace = Pace()
        >>> pace.runs.append(60)
        >>> pace.seconds_left(5, [10, 10], slots=2)  # 50 s, then three rounds
        230.0
        """
        if not self.runs or not slots:
            return None
        run, proposal = self.typical, median(self.proposals)  # the first one compiles
        free = sorted([max(run - age, 0.0) for age in ages] + [0.0] * (slots - len(ages)))
        rounds, extra = divmod(unstarted, len(free))
        ends = [at + (rounds + (i < extra)) * (run + proposal) for i, at in enumerate(free)]
        return max(*ends, unstarted * proposal)
