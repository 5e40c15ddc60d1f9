"""What stating a preference gains: the share of the reachable weighted hypervolume still missing.

BNH repeats the experiment of Feliot, Bect and Vazquez (2017): 10 starting runs and 20 more, with
their two weights. With 4 and 8 objectives the wish is a box, and BoTorch's qLogNEHVI gets its
corner as the reference point; all start from the same 2d + 2 runs and add 20.
Scores use none of trimtab's code.
"""

import time
from functools import cache, partial

import moocore
import numpy as np
from scipy.stats import multivariate_normal, qmc

from benchmarks import comparison, peers, problems
from benchmarks.fronts import reference_front
from benchmarks.peers.runs import advance, feed, obtain

STEPS = 20
CENTRES, COVARIANCE = [(80, 20), (30, 40)], [[204.5, 195.5], [195.5, 204.5]]
SPHERES = {"dtlz2-7x4": np.linspace(0.45, 0.8, 4), "dtlz2-10x8": np.linspace(0.35, 0.7, 8)}
DISTANCES = {"distances-6x4": (6, 4), "distances-10x8": (10, 8)}


def exponential(y):
    return np.exp(-y[..., 0] / 15) * ((y >= 0) & (y <= (150, 60))).all(axis=-1)


def two_regions(y):
    return sum(multivariate_normal(centre, COVARIANCE).pdf(y) for centre in CENTRES)


def bnh_statements():
    """Return the statements that stand for each weight."""
    import trimtab as tt

    regions = [tt.Around({"f1": a, "f2": b}, covariance=COVARIANCE) for a, b in CENTRES]
    return {
        None: [],
        exponential: [tt.Emphasis("f1", scale=15), tt.Within({"f1": (0, 150), "f2": (0, 60)})],
        two_regions: [tt.AnyOf(*regions)],
    }


def run(optimizer, problem, seed: int, given: int) -> dict:
    start, rng = problem.sample(given, seed), np.random.default_rng(seed)
    feed(optimizer, problem, start, rng)
    began = time.process_time()
    designs = np.array([*start, *advance(optimizer, problem, STEPS, rng)])
    return {"designs": designs, "step": round((time.process_time() - began) / STEPS, 4)}


def run_trimtab(problem, seed: int, given: int, statements) -> dict:
    optimizer = peers.load("trimtab")(problem, seed)
    optimizer.study.prefer(*statements)
    return run(optimizer, problem, seed, given)


def run_botorch(problem, seed: int, given: int, corner) -> dict:
    from benchmarks.stated_botorch import Optimizer

    return run(Optimizer(problem, seed, corner), problem, seed, given)


def feasible_costs(problem, designs):
    outcomes = problem.evaluate(designs)
    return outcomes[problem.feasible(outcomes), : problem.m]


@cache
def weight_above(weight):
    """Return a fine grid over BNH's objectives, and the weight above each node of each column."""
    first, second = np.linspace(0, 200, 8001)[1::2], np.linspace(0, 140, 1401)
    cells = weight(np.stack(np.meshgrid(first, second + 0.05, indexing="ij"), axis=-1))
    return first, second, np.cumsum(cells[:, ::-1], axis=1)[:, ::-1]


def bnh_volume(weight, designs) -> float:
    costs = feasible_costs(problems.get("bnh"), designs)
    costs = costs[np.argsort(costs[:, 0])]
    first, second, above = weight_above(weight)
    floor = np.append(np.inf, np.minimum.accumulate(costs[:, 1]))[costs[:, 0].searchsorted(first)]
    return sum(np.interp(y, second, column) for y, column in zip(floor, above, strict=True))


def bnh_rows(seeds) -> list[dict]:
    problem = problems.get("bnh")
    runs = {
        weight: [
            obtain("", "trimtab", "", partial(run_trimtab, problem, seed, 10, said), False)
            for seed in seeds
        ]
        for weight, said in bnh_statements().items()
    }
    rows = []
    for name, weight in (("ω₁", exponential), ("ω₂", two_regions)):
        whole = bnh_volume(weight, reference_front("bnh"))
        flat, stated = (
            np.array([1 - bnh_volume(weight, each["designs"]) / whole for each in runs[key]])
            for key in (None, weight)
        )
        rows.append(
            {"weight": name, "EHVI": flat.mean(), "EWHI": stated.mean()}
            | {"ratio": flat.mean() / stated.mean(), "least ratio": (flat / stated).min()}
            | {"s per step": np.median([each["step"] for each in runs[weight]])}
        )
    return rows


def sphere_case(name: str):
    """Return DTLZ2, the wish's corner, and the hypervolume of the whole front up to it."""
    problem, corner = problems.get(name), SPHERES[name]
    inside = corner * qmc.Sobol(problem.m, seed=0).random(2**18)
    return problem, corner, corner.prod() * (np.linalg.norm(inside, axis=1) >= 1).mean()


def distance_case(name: str):
    """Likewise for the distances to m sites, whose convex hull is the Pareto set.

    The wish is to come within 0.15 of a design that favours the first sites.
    """
    (d, m), rng = DISTANCES[name], np.random.default_rng(0)
    sites, favour = rng.uniform(0.1, 0.9, (m, d)), 0.6 ** np.arange(m)

    def formula(*x):
        return np.linalg.norm(np.transpose(x) - sites[:, None], axis=2)

    problem = problems.Problem(name, formula, [(0, 1)] * d, m)
    corner = problem.evaluate(favour @ sites / favour.sum())[0] + 0.15
    front = problem.evaluate(rng.dirichlet(0.5 + 3 * favour, 20_000) @ sites)
    front = front[(front < corner).all(axis=1)]
    return problem, corner, moocore.hv_approx(front, ref=corner, nsamples=2**13)


def box_rows(name: str, args) -> list[dict]:
    problem, corner, whole = (sphere_case if name in SPHERES else distance_case)(name)
    given = 2 * problem.d + 2
    makers = {("botorch", "qLogNEHVI"): partial(run_botorch, corner=corner)}
    if not args.peers_only:
        import trimtab as tt

        wish = tt.Within({f"f{j + 1}": (None, high) for j, high in enumerate(corner)})
        makers["trimtab", "no statement"] = partial(run_trimtab, statements=[])
        makers["trimtab", "Within"] = partial(run_trimtab, statements=[wish])
    rows = []
    for (optimizer, label), make in makers.items():
        runs = [
            obtain(
                "stated",
                optimizer,
                f"{name}/{seed}",
                partial(make, problem, seed, given),
                args.run_peers,
            )
            for seed in args.seeds or range(3)
        ]
        if runs := [each for each in runs if each]:
            reached = [feasible_costs(problem, each["designs"]) for each in runs]
            shares = [moocore.hypervolume(costs, ref=corner) / whole for costs in reached]
            rows.append(
                {"problem": name, "optimizer": f"{optimizer}, {label}", "seeds": len(runs)}
                | {
                    "missing": 1 - np.mean(shares),
                    "least": 1 - max(shares),
                    "most": 1 - min(shares),
                }
                | {"s per step": np.median([each["step"] for each in runs])}
            )
    return rows


def main() -> None:
    args = comparison.parser(__doc__, ("bnh", *DISTANCES, *SPHERES), seeds=None).parse_args()
    if "bnh" in args.problems and not args.peers_only:
        comparison.print_table(
            "BNH: weighted hypervolume missing", bnh_rows(args.seeds or range(20))
        )
    if rows := [row for name in args.problems if name != "bnh" for row in box_rows(name, args)]:
        comparison.print_table("Hypervolume missing inside the box", rows)


if __name__ == "__main__":
    main()
