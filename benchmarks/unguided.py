"""Without preferences: what is still missing after 20 and 40 runs, beside Optuna, egobox and Ax.

With several objectives the score is the share of the hypervolume missing; with one, the regret
(0 at the optimum, 1 at the median feasible design). Each optimizer uses its own start.
Figures are geometric means over seeds of score + 0.001. "Lead" is the better of Optuna and
egobox on that row, divided by trimtab.
"""

from benchmarks import comparison, problems
from benchmarks.scores import geometric_mean, hypervolume_share, simple_regret

SEVERAL = (
    "bnh", "osy", "zdt1-5", "vehicle-safety", "welded-beam", "disc-brake",
    "noisy-branin-currin", "mixed-dtlz2",
)  # fmt: skip
SINGLE = (
    "branin", "hartmann-6", "rosenbrock-4", "ackley-5", "gramacy", "pressure-vessel",
    "speed-reducer", "noisy-hartmann-3",
)  # fmt: skip
FURTHER = (
    "zdt2-4", "zdt3-4", "tnk", "four-bar-truss", "dtlz2-5x3", "kursawe", "fonseca", "dtlz7",
    "two-bar-truss", "hartmann-4", "goldstein-price", "camel", "levy-5", "styblinski-tang-4",
    "michalewicz-3", "dixon-price-6", "griewank-8", "trid-10", "spring", "g24", "cantilever",
    "noisy-camel",
)  # fmt: skip
# Never used to choose a method or a constant.
HELD_OUT = (
    "poloni", "viennet", "srn", "i-beam", "water", "rastrigin-3", "powell", "beale", "alpine-3",
    "three-bar-truss", "g9", "bird", "noisy-levy-3", "mixed-styblinski-tang",
)  # fmt: skip
GROUPS = {"several": SEVERAL, "single": SINGLE, "further": FURTHER, "held-out": HELD_OUT}
AX_PROBLEMS, AX_SEEDS = ("bnh", "zdt1-5", "noisy-branin-currin"), range(3)
BUDGETS = (20, 40)
FLOOR = 0.001


def score(problem, designs) -> float:
    if problem.m == 1:
        return simple_regret(problem, designs) + FLOOR
    return max(1 - hypervolume_share(problem, designs), 0) + FLOOR


def rows_of(name: str, runs: dict[str, list], rivals) -> list[dict]:
    problem, rows = problems.get(name), []
    for budget in BUDGETS:
        row = {"problem": name, "runs": budget}
        for optimizer in filter(runs.get, runs):
            scores = [score(problem, run["designs"][:budget]) for run in runs[optimizer]]
            row[optimizer] = geometric_mean(scores)
        if row.keys() >= {"trimtab", *rivals}:
            row["lead"] = min(row[rival] for rival in rivals) / row["trimtab"]
        rows.append(row)
    return rows


def report(title: str, rows: list[dict]) -> None:
    if not rows:
        return
    comparison.print_table(title, rows)
    leads = {}
    for row in rows:
        if "lead" in row:
            leads.setdefault(row["problem"], []).append(row["lead"])
    if leads:
        leads = {name: geometric_mean(values) for name, values in leads.items()}
        worst, overall = min(leads, key=leads.get), geometric_mean(list(leads.values()))
        print(f"\nLead: {overall:.2f} overall; least on {worst}, {leads[worst]:.2f}")


def main() -> None:
    parser = comparison.parser(__doc__, ["several", "single"], seeds=5)
    parser.epilog = f"--problems also takes the groups {', '.join(GROUPS)}."
    parser.add_argument(
        "--off-centre", action="store_true", help="make trimtab's first run a random design"
    )
    args = parser.parse_args()
    several, single, beside_ax = [], [], []
    for name in [name for word in args.problems for name in GROUPS.get(word, [word])]:

        def runs_of(optimizer, seeds, name=name):
            return comparison.unguided_runs(
                "unguided", optimizer, name, seeds, max(BUDGETS), args.run_peers, args.off_centre
            )

        rivals = ("optuna", "egobox")
        runs = {each: runs_of(each, args.seeds) for each in comparison.optimizers(args, *rivals)}
        (single if problems.get(name).m == 1 else several).extend(rows_of(name, runs, rivals))
        if name in AX_PROBLEMS and args.seeds[: len(AX_SEEDS)] == list(AX_SEEDS):
            fewer = {each: found[: len(AX_SEEDS)] for each, found in runs.items()}
            beside_ax += rows_of(name, fewer | {"ax": runs_of("ax", AX_SEEDS)}, ["ax"])
    report("Share of the hypervolume missing", several)
    report("The same on the first three seeds, with the lead over Ax", beside_ax)
    report("Regret with one objective", single)


if __name__ == "__main__":
    main()
