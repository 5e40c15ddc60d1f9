"""A study's records, and their mirror in memory.

Every change happens inside `writing()` and is on disk, whole or not at all, when that block
ends. `sync()` brings in what other processes have committed.

Runs are stored in batches of consecutive ids, and a later batch overrides an earlier one. A run's
`numbers` are little-endian doubles: state, origin, start and end time, the parameters' values, then
a value and a standard error for each name in the setting "metrics" known when it was written.
"""

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from trimtab.arrays import Floats
from trimtab.errors import StorageError
from trimtab.problem.answers import Answer
from trimtab.problem.checks import within_limit
from trimtab.problem.definition import Problem
from trimtab.problem.rows import Rows
from trimtab.problem.runs import Runs
from trimtab.storage.database import Database

_BATCH, _PAGE = 250, 200  # runs in a batch, and batches read at a time: they bound memory


class Store:
    """`runs`, `answers` and `settings` mirror the file as of the last `sync()`."""

    def __init__(self, path: Path | None, problem: Problem | None = None, **first: Any) -> None:
        """Open a study. Given a `problem`, create it if need be, with the `first` settings."""
        self.path = path
        self._database = Database(path, create=problem is not None)
        self.lock = self._database.lock
        self._writing = False
        self.answers: tuple[Answer, ...] = ()
        self._forget()
        if problem is not None and self._database.is_blank():
            with self._database.transaction():
                if self._database.is_blank():  # still, now that no other process can come between
                    self._database.lay_out()
                    counters = {"revision": 0, "answer_revision": 0, "metrics": []}
                    for name, value in {"problem": problem.to_json(), **counters, **first}.items():
                        self.set(name, value)
            self._forget()
        self.sync()

    def _forget(self) -> None:
        self._version: int | None = None  # of the file, when the mirror was last brought up to date
        self._texts: dict[str, str] = {}
        self.settings: dict[str, Any] = {}

    def close(self) -> None:
        self._database.close()

    def sync(self) -> None:
        with self.lock:
            if self._version is not None and (self.path is None or self._writing):
                return
            if self._version == (version := self._database.version()):
                return
            with self._database.transaction("DEFERRED"):
                self._read()
                self._version = version  # taken before reading, so that no commit can be missed

    def _read(self) -> None:
        texts = dict(self._database.execute("SELECT name, value FROM settings"))
        before, known = self.settings, self._texts
        self._forget()  # stays so if the reading is interrupted
        settings = {name: json.loads(text) for name, text in texts.items()}
        if texts["problem"] != known.get("problem"):
            self.runs, before = Runs(Problem.from_json(settings["problem"])), {}
        if settings["revision"] != before.get("revision"):
            self._read_runs(before.get("revision", -1), settings["metrics"])
        if settings["answer_revision"] != before.get("answer_revision"):
            self._read_answers()
        self.settings, self._texts = settings, texts

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.lock:
            if self._writing:
                yield
                return
            texts = None
            try:
                with self._database.transaction():
                    self.sync()
                    texts, self._writing = dict(self._texts), True
                    yield
            except BaseException:
                if texts != self._texts:  # the mirror holds changes that the file does not
                    self._forget()
                raise
            finally:
                self._writing = False

    def set(self, name: str, value: Any) -> None:
        text = json.dumps(value)
        if text != self._texts.get(name):
            self._texts[name], self.settings[name] = text, json.loads(text)
            self._database.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, text))

    def _advance(self, counter: str) -> int:
        self.set(counter, self.settings[counter] + 1)
        return self.settings[counter]

    def put(self, rows: Rows) -> None:
        """Add or replace runs."""
        count, d = rows.values.shape
        within_limit("runs", int(rows.ids.max(initial=-1)) + 1)
        if rows.names != self.settings["metrics"]:
            self.set("metrics", rows.names)
        numbers = np.empty((count, 4 + d + 2 * len(rows.names)), "<f8")
        numbers[:, 0], numbers[:, 1] = rows.state, rows.origin
        numbers[:, 2:4], numbers[:, 4 : 4 + d] = rows.times, rows.values
        numbers[:, 4 + d :: 2], numbers[:, 5 + d :: 2] = rows.metrics, rows.errors
        for start, end in rows.spans():
            for at in range(start, end, _BATCH):
                batch = numbers[at : min(at + _BATCH, end)]
                self._write_batch(int(rows.ids[at]), batch, rows.details)
        self.runs.put(rows)

    def _write_batch(self, first: int, numbers: Floats, details: Mapping[int, Any]) -> None:
        ids = range(first, first + len(numbers)) if details else ()
        own = json.dumps({id_: details[id_] for id_ in ids if details.get(id_)})
        self._database.execute(
            "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)",
            (self._advance("revision"), first, len(numbers), numbers.tobytes(), own),
        )

    def redefine(self, problem: Problem, rows: Rows) -> None:
        """Replace the problem, and every run by its form under the new one."""
        self.set("problem", problem.to_json())
        self._database.execute("DELETE FROM caches")
        self._database.execute("DELETE FROM runs")
        self._advance("revision")
        self.runs = Runs(problem)
        self.put(rows)

    def _read_runs(self, since: int, names: list[str]) -> None:
        d = len(self.runs.problem.parameters)
        while page := self._database.execute(
            f"SELECT * FROM runs WHERE revision > ? ORDER BY revision LIMIT {_PAGE}", [since]
        ):
            since = page[-1][0]
            ids = np.concatenate([np.arange(first, first + count) for _, first, count, *_ in page])
            numbers = np.full((len(ids), 4 + d + 2 * len(names)), np.nan)
            details: dict[int, dict[str, Any]] = {}
            start = 0
            for _, first, count, blob, text in page:
                batch = np.frombuffer(blob, "<f8").reshape(count, -1)
                numbers[start : start + count, : batch.shape[1]] = batch
                start += count
                for id_ in range(first, first + count) if details else ():
                    details.pop(id_, None)
                details |= {int(id_): each for id_, each in json.loads(text).items()}
            if (ids[1:] <= ids[:-1]).any():  # some run was written again: the last word counts
                ids, from_end = np.unique(ids[::-1], return_index=True)
                numbers = numbers[-1 - from_end]
            rows = Rows(
                ids=ids,
                state=numbers[:, 0].astype(int),
                origin=numbers[:, 1].astype(int),
                values=numbers[:, 4 : 4 + d],
                names=names,
                metrics=numbers[:, 4 + d :: 2],
                errors=numbers[:, 5 + d :: 2],
                times=numbers[:, 2:4],
                details=details,
            )
            self.runs.put(rows)

    def add_answers(self, answers: Sequence[Answer]) -> None:
        """Record answers, but not one whose key was seen before, even if it was undone."""
        self._advance("answer_revision")
        self._database.execute_many(
            "INSERT OR IGNORE INTO answers (expert, choice, pair, key, time) "
            "VALUES (?, ?, ?, ?, ?)",
            [
                (a.expert, a.choice, json.dumps([a.a, a.b, a.trials]), a.key, a.time)
                for a in answers
            ],
        )
        self._read_answers(self.answers)

    def withdraw(self, answer: Answer) -> None:
        self._advance("answer_revision")
        self._database.execute("UPDATE answers SET undone = 1 WHERE id = ?", (answer.id,))
        self.answers = tuple(each for each in self.answers if each.id != answer.id)

    def _read_answers(self, known: tuple[Answer, ...] = ()) -> None:
        answers = list(known)
        for id_, expert, choice, pair, key, time in self._database.execute(
            "SELECT id, expert, choice, pair, key, time FROM answers "
            "WHERE NOT undone AND id > ? ORDER BY id",
            (known[-1].id if known else 0,),
        ):
            a, b, trials = json.loads(pair)
            answers.append(Answer(a, b, choice, expert, tuple(trials), key, time, id_))
        self.answers = tuple(answers)

    def cached(self, name: str) -> dict[str, Floats]:
        """Return the arrays kept under `name`: none if they are lost or damaged."""
        arrays = {}
        for (content,) in self._database.execute(
            "SELECT content FROM caches WHERE name = ?", [name]
        ):
            file = io.BytesIO(content)
            with suppress(ValueError, EOFError, TypeError):
                arrays = {key: np.load(file) for key in np.load(file).tolist()}
        return arrays

    def keep(self, name: str, arrays: Mapping[str, Floats]) -> None:
        """Keep arrays for later processes. A read-only study goes without."""
        file = io.BytesIO()
        for array in (np.array(list(arrays), dtype=str), *arrays.values()):
            np.save(file, array, allow_pickle=False)
        sql, values = "INSERT OR REPLACE INTO caches VALUES (?, ?)", (name, file.getvalue())
        with self.lock:
            if self._writing:  # a failure may have rolled the caller's work back
                self._database.execute(sql, values)
            else:
                with suppress(StorageError):
                    self._database.execute(sql, values)
