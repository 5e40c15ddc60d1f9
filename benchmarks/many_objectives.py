"""6 and 12 objectives without preferences: hypervolume after 60 runs, beside egobox.

Figures are shares of the whole front's hypervolume up to 1.1 times its nadir, so more is better.
Above 8 objectives the hypervolume is moocore's quasi-Monte-Carlo estimate.
trimtab's first run is a random design, since its own, the centre, lies on DTLZ2's front.
"""

import numpy as np

from benchmarks import comparison, problems
from benchmarks.scores import hypervolume_share

PROBLEMS = ("dtlz2-8x6", "dtlz2-16x12")
BUDGET = 60


def main() -> None:
    args = comparison.parser(__doc__, PROBLEMS, seeds=3).parse_args()
    rows = []
    for name in args.problems:
        for optimizer in comparison.optimizers(args, "egobox"):
            runs = comparison.unguided_runs(
                "many-objectives",
                optimizer,
                name,
                args.seeds,
                BUDGET,
                args.run_peers,
                off_centre=True,
            )
            if shares := [hypervolume_share(problems.get(name), run["designs"]) for run in runs]:
                figures = {"mean": np.mean(shares), "least": min(shares), "most": max(shares)}
                rows.append({"problem": name, "optimizer": optimizer} | figures)
    comparison.print_table(f"Share of the hypervolume after {BUDGET} runs", rows)


if __name__ == "__main__":
    main()
