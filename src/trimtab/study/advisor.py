"""Questions and recommendations, in the user's terms."""

import zlib
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.errors import Exhausted, InputError, NothingFeasible
from trimtab.preference.group import Belief
from trimtab.problem.answers import OWNER, RULES, Question, expert_name
from trimtab.problem.checks import one_of
from trimtab.problem.display import counted, listing
from trimtab.problem.findings import Recommendation, RunnerUp
from trimtab.strategies import asking
from trimtab.strategies.tastes import informative, pairs_of
from trimtab.study import overview, polling
from trimtab.study.ledger import Ledger
from trimtab.threads import one_thread

_CONTENDERS = 600
_RUNNERS_UP = 3


@dataclass(frozen=True)
class Ranking:
    """The runs that may be best, most recommended first, and their utilities (n, P)."""

    ids: Ints
    utilities: Floats
    belief: Belief


class Advisor:
    """Advice on a study as it stands. The caller holds the study's lock."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.history = ledger, ledger.history()
        self.problem, self.guide = self.history.problem, ledger.planner.guide
        self.designs = ledger.planner.designs(self.history)
        self._rankings: dict[str | None, Ranking] = {}

    def rng(self, name: str | None) -> np.random.Generator:
        """The same until the next result, or this person's next answer."""
        answered = sum(answer.expert == name for answer in self.history.answers)
        key = zlib.crc32((name or "").encode())
        return np.random.default_rng([self.history.seed, len(self.designs.complete), key, answered])

    def known(self, expert: str | None) -> str | None:
        """Return an expert's name, refusing one that looks misspelt."""
        names = {answer.expert for answer in self.history.answers}
        if expert is None or not names:
            return expert and expert_name(expert)
        names |= {OWNER, *polling.invitations(self.ledger)}
        return one_of(expert_name(expert), sorted(names), "expert")

    def question(self, expert: str, rule: str) -> Question:
        one_of(rule, RULES, "question rule")
        problem, designs = self.problem, self.designs
        if designs.m == 1 and not self.history.guided:
            raise Exhausted("With one objective there is no trade-off to ask about.")
        if len(designs.complete) < 2:
            raise Exhausted(
                "A question needs at least two finished runs: run or import some first."
            )
        own = [answer for answer in self.history.answers if answer.expert == expert]
        with one_thread():
            belief = self.guide.belief(designs, expert, reframe=True)
            asked = pairs_of(problem, own, designs.frame)
            y, ids = asking.next_pair(designs, belief, asked, rule, self.rng(expert))
        raw, trials = problem.restore(y), [int(id_) if id_ >= 0 else None for id_ in ids]
        for side, id_ in enumerate(trials):  # undo the rounding of a target's shift
            if id_ is not None and np.array_equal(y[side], self.history.outcomes[id_, : designs.m]):
                raw[side] = problem.objective_row(self.history.runs.trial(id_).metrics, "the run")
        within = np.concatenate([problem.restore(designs.front), raw])
        ends = zip(within.min(axis=0).tolist(), within.max(axis=0).tolist(), strict=True)
        return Question(
            a=problem.named(raw[0]),
            b=problem.named(raw[1]),
            expert=expert,
            trials=(trials[0], trials[1]),
            objectives=problem.objectives,
            reach=dict(zip(problem.objectives, ends, strict=True)),
            imagined=(bool(ids[0] == asking.IMAGINED), bool(ids[1] == asking.IMAGINED)),
        )

    def ranking(self, expert: str | None) -> Ranking:
        if expert not in self._rankings:
            self._rankings[expert] = self._rank(expert)
        return self._rankings[expert]

    def _rank(self, expert: str | None) -> Ranking:
        designs = self.designs
        if not len(ids := designs.feasible):
            raise self._nothing_feasible()
        with one_thread():
            belief = self.guide.belief(designs, expert)
            stated = designs.stated_scores(designs.y[ids]) if self._by_statement else None
            contenders = belief.shortlist(designs.feasible_y, _CONTENDERS)
            if stated is not None:
                contenders = np.union1d(contenders, np.argsort(-stated)[:_CONTENDERS])
            # Under noise a dominated run may still be the best, and the doubt must show.
            noisy = designs.models is not None and designs.models.noisy[: designs.m].any()
            if not noisy:
                contenders = contenders[
                    np.isin(ids[contenders], designs.undominated(ids[contenders]))
                ]
            ids = ids[contenders]
            utilities = belief.utilities(designs.y[ids])
            keys = [-utilities.mean(axis=1)] + ([] if stated is None else [-stated[contenders]])
            order = np.lexsort(keys)
            if noisy:
                utilities = belief.evaluate(self._draws(ids, len(belief)))[0]
        return Ranking(ids[order], utilities[order], belief)

    @property
    def _by_statement(self) -> bool:
        """Whether the stated weight, rather than a utility, ranks the runs."""
        return bool(self.history.statements) and not self.history.guided and self.designs.m > 1

    def _draws(self, ids: Ints, count: int) -> Floats:
        """Return (n, m, count) draws of the runs' true objectives."""
        models = self.designs.models
        assert models is not None
        y = np.repeat(self.designs.y[ids, :, None], count, axis=2)
        mean, std = models.latent(self.history.x[ids])
        for j in np.flatnonzero(models.noisy[: self.designs.m]).tolist():
            noise = np.random.default_rng([self.history.seed, j]).standard_normal((len(ids), count))
            y[:, j] = models.warps[j].inverse(mean[:, j, None] + std[:, j, None] * noise)
        return y

    def best(self, expert: str | None) -> Recommendation:
        expert = self.known(expert)
        ranking = self.ranking(expert)
        wins = np.bincount(ranking.utilities.argmax(axis=0), minlength=len(ranking.ids))
        chances = (wins / wins.sum()).tolist()
        others = 1 + np.argsort(-wins[1:], kind="stable")[:_RUNNERS_UP]
        trial = self.history.runs.trial
        if expert is None:
            overview.remember(self.ledger, int(ranking.ids[0]), self._notes(), self._progress())
        runners_up = [RunnerUp(trial(ranking.ids[i]), chances[i]) for i in others]
        basis = self._basis(expert)
        return Recommendation(trial(ranking.ids[0]), chances[0], runners_up, basis, self.problem)

    def headline(self) -> str | None:
        """Describe the group's best run in one line, if there is one."""
        try:
            trial = self.best(None).trial
        except NothingFeasible:
            return None
        return f"run {trial.id}: {listing(trial.metrics, self.problem.objectives)}"

    def scores(self, expert: str | None) -> Floats:
        designs, scores = self.designs, np.full(len(self.history), np.nan)
        if len(ids := designs.feasible):
            ranking = self.ranking(self.known(expert))
            if self._by_statement:
                logs = designs.stated_scores(designs.y[ids])
                worth = np.exp(logs - logs.max())
            else:
                draws = max(int(2e7 / designs.y.size / len(ranking.belief.members)), 16)
                worth = ranking.belief.first(draws).utilities(designs.y[ids]).mean(axis=1)
            top = worth[ids == ranking.ids[0]][0]
            # Runs crowd around the best, so "typical" is taken from the poorer half.
            gap = max(top - np.quantile(worth, 0.25), 0.0) or np.ptp(worth) or 1.0
            scores[ids] = np.minimum(1 + (worth - top) / gap, 1.0)
        return scores

    def _basis(self, expert: str | None) -> str:
        """Say what a recommendation rests on."""
        history = self.history
        if self.designs.m == 1 and not history.guided:
            return f"the best {next(iter(self.problem.objectives))} of the feasible runs"
        used = [answer.expert for answer in history.answers if informative(self.problem, answer)]
        grounds = []
        if expert is not None and used:
            helped = ", informed by the other experts' answers" * bool(set(used) - {expert})
            grounds.append(f"{counted(used.count(expert), 'answer')} by {expert}{helped}")
        elif used:
            by = f" from {len(set(used))} experts, each counting equally" * (len(set(used)) > 1)
            grounds.append(counted(len(used), "answer") + by)
        if history.statements:
            grounds.append(f"the stated preference ({'; '.join(map(str, history.statements))})")
        if history.utility is not None:
            grounds.append(f"the priors of the {type(history.utility).__name__} utility")
        return " and ".join(grounds) or (
            "no preference given yet, so this is the balanced compromise that the prior favours"
        )

    def _progress(self) -> float | None:
        if self._by_statement and len(self.designs.feasible) <= _CONTENDERS:
            return self.designs.hypervolume()
        return None

    def _notes(self) -> list[str]:
        designs, problem = self.designs, self.problem
        notes = list(designs.models.notes) if designs.models is not None else []
        if self.history.statements and len(designs.feasible):
            from trimtab.strategies.wishes import wish_note

            observed = problem.costs(designs.y[designs.feasible[-5000:]])
            with suppress(InputError):  # a Weight whose function was not supplied
                note = wish_note(
                    problem, self.history.statements, observed, problem.costs(designs.front)
                )
                notes += [note] if note else []
        return notes

    def _nothing_feasible(self) -> NothingFeasible:
        history = self.history
        if not len(ids := np.flatnonzero(history.finished)):
            failed = f" ({int(history.failed.sum())} failed)" * bool(history.failed.any())
            return NothingFeasible(f"No run has finished yet{failed}, so nothing is feasible.")
        excess = self.problem.violation(history.outcomes[ids])
        spread = np.ptp(np.nan_to_num(excess), axis=0) + np.nan_to_num(excess).mean(axis=0)
        distance = np.nan_to_num(excess / np.where(spread > 0, spread, 1.0), nan=1.0).sum(axis=1)
        nearest = [history.runs.trial(id_) for id_ in ids[np.argsort(distance, kind="stable")[:3]]]
        misses = "".join(f"\n  run {trial.id}: {trial.reason}" for trial in nearest)
        return NothingFeasible(
            f"Nothing is feasible among the {counted(len(ids), 'finished run')}. "
            f"The nearest misses:{misses}",
            nearest,
        )
