"""A simulator that is a program of its own."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from trimtab.errors import InputError, suggestion
from trimtab.runners import dakota as dakota_files
from trimtab.runners.decks import Deck, Files, PathLike
from trimtab.runners.durations import Duration, to_seconds
from trimtab.runners.outcome import Blame, DesignError, MachineError, read_status
from trimtab.runners.outputs import (
    STDERR,
    STDOUT,
    Pattern,
    read_json,
    read_output,
    read_patterns,
    unquote,
)
from trimtab.runners.placeholders import check_spelling, fill, used_names
from trimtab.runners.text import last_lines

_PARAMS = "params.json"
_PYTHONS = {"{python}", "python", "python3"}
_SHELL_WORDS = {"|", "||", "&&", "&", ";", "<", ">", ">>", "2>", "2>&1", "&>"}


class Command:
    """A program that simulates one design in a fresh folder, which holds `params.json`.

    Parameters
    ----------
    command : text such as ``"python wing.py --span {span}"``, or a list of words.
        No shell runs it, and a value is always one word. A word that names a file in `base`
        becomes that file's full path. ``{python}`` is the Python that runs trimtab.
    timeout : seconds, or text such as ``"30m"``, after which all the run's processes are ended.
    templates : files copied into the folder with ``{span}`` or ``{span:10.3e}`` filled in.
        A list (a final ``.template`` is dropped) or ``{name in the folder: source}``.
    links : files or folders that the program only reads, listed as templates are.
    stdin : a file, usually one of the templates, to feed to the program.
    results : the JSON file of metrics. Without it, the last JSON object printed counts.
    metrics : ``{name: pattern}``, or ``{name: {"file": ..., "pattern" or "after": ...}}``,
        to take numbers from the printed output or from other files.
    dakota : True for a Dakota driver, or the names of its responses in the order it writes them.
    env : environment variables to add, whose values may hold placeholders.
    retry_on : exit statuses, and patterns in a failed run's last lines, that blame the machine.
    runs : where the runs' folders go, if not in ``<study>.runs``.
    base : the folder that file names are relative to; by default the current one.
    """

    def __init__(
        self,
        command: str | Sequence[PathLike],
        *,
        timeout: Duration | None = None,
        templates: Files = (),
        links: Files = (),
        stdin: str | None = None,
        results: str = "results.json",
        metrics: Mapping[str, str | Mapping[str, str]] | None = None,
        dakota: bool | Sequence[str] = False,
        env: Mapping[str, Any] | None = None,
        retry_on: int | str | Sequence[int | str] = (),
        runs: PathLike | None = None,
        base: PathLike = ".",
    ) -> None:
        _expect("stdin", stdin, str | None, "the name of a file")
        _expect("results", results, str, "the name of a file")
        _expect("metrics", metrics, Mapping | None, "a table of patterns")
        _expect("dakota", dakota, bool | list | tuple, "true, or a list of names")
        _expect("env", env, Mapping | None, "a table of variables")
        _expect("runs", runs, str | os.PathLike | None, "the name of a folder")
        self.base = Path(base).resolve()
        self.words = _split(command)
        self.timeout = None if timeout is None else to_seconds(timeout, "timeout")
        self.deck = Deck(templates, links, self.base)
        self.stdin = stdin
        self.results = results
        self.patterns = {name: Pattern.parse(name, each) for name, each in (metrics or {}).items()}
        self.dakota = dakota
        self.env = {name: str(value) for name, value in (env or {}).items()}
        self.retry_statuses, self.retry_patterns = _retry_rules(retry_on)
        self.runs = None if runs is None else self.base / Path(runs).expanduser()

        outputs = {results, _PARAMS, STDOUT, STDERR, *(p.file for p in self.patterns.values())}
        if dakota:
            outputs |= {dakota_files.PARAMS, dakota_files.RESULTS}
            if dakota_files.PARAMS not in self.words:
                self.words += [dakota_files.PARAMS, dakota_files.RESULTS]
        for output in map(Path, outputs):
            linked = any(output.is_relative_to(link) for link in self.deck.links)
            if linked or output.is_absolute() or ".." in output.parts:
                raise InputError(
                    f"All runs would share {output}, and read each other's results. "
                    "Have the simulator write it inside the run's own folder, not through a link."
                )
        self._own_files = {
            Path(name) for name in (*outputs, *self.deck.templates, *self.deck.links)
        }

    def __repr__(self) -> str:
        return f"Command({shlex.join(self.words)!r})"

    def check(self, parameters: Collection[str]) -> None:
        """Refuse a missing input file or a misspelt placeholder, before anything runs."""
        names = [*parameters, "python"]
        for word in self.words:
            whole = re.fullmatch(r"(?:[-\w.]+=)?\{(\w+)(?::\S+)?\}", word)
            if whole and whole[1] not in names and word != "{print}":  # which is awk's
                raise InputError(
                    f"In the command, {{{whole[1]}}} is not a parameter. "
                    + suggestion(whole[1], parameters)
                )
        check_spelling(" ".join(self.words), names, "the command")
        self.deck.check(parameters)
        if self.stdin and not (
            Path(self.stdin) in self._own_files or (self.base / self.stdin).is_file()
        ):
            raise InputError(f"stdin: there is no template or file {self.stdin!r}.")

    def run(
        self, folder: Path, run: int, params: Mapping[str, Any], needed: Sequence[str]
    ) -> dict[str, Any]:
        """Simulate one design in the empty `folder`, and return its metrics.

        The program inherits this process's output, which the caller has sent to the folder's logs.
        """
        responses = needed if isinstance(self.dakota, bool) else self.dakota
        (folder / _PARAMS).write_text(json.dumps(params, indent=2) + "\n", encoding="utf-8")
        if self.dakota:
            text = dakota_files.params_text(run, params, responses)
            (folder / dakota_files.PARAMS).write_text(text, encoding="utf-8")
        self.deck.write(folder, params)
        status = self._execute(folder, run, params)
        try:
            if status:
                self._raise_for(status, folder)
            return self._read_metrics(folder, responses, needed)
        except DesignError as error:
            said = "\n".join(last_lines(folder / STDOUT) + last_lines(folder / STDERR))
            if any(pattern.search(said) for pattern in self.retry_patterns):
                raise MachineError(str(error)) from None
            raise

    def _locate(self, word: str) -> str:
        """Return the full path of a file in `base`, unless the run has its own of that name."""
        # Unlike Path.is_file, os.path.isfile accepts a word that is too long to be a name.
        beside = os.path.isfile(self.base / word)  # noqa: PTH113
        return str(self.base / word) if beside and Path(word) not in self._own_files else word

    def _execute(self, folder: Path, run: int, params: Mapping[str, Any]) -> int:
        values = {"python": sys.executable, **params}
        env = {name: fill(value, values, f"env.{name}") for name, value in self.env.items()}
        env = {**os.environ, "PWD": str(folder), "TRIMTAB_RUN": str(run), **env}
        words = []
        for word in self.words:
            filled = fill(word, values, "the command")
            # A value on its own stays a value, even if some file happens to have its name.
            is_value = used_names(word, values) and re.fullmatch(r"\$?\{[^/]*\}", word)
            words.append(filled if is_value else self._locate(filled))
        program = self._program(words[0], folder, env.get("PATH"))
        self._require_script(words, folder)
        stdin = folder / self._locate(self.stdin) if self.stdin else Path(os.devnull)
        with stdin.open("rb") as feed:
            try:
                # In a session of its own, so that a script's `kill 0` spares its supervisor.
                process = subprocess.Popen(
                    [program, *words[1:]], cwd=folder, env=env, stdin=feed, start_new_session=True
                )
            except OSError as error:
                raise InputError(
                    f"Cannot start {program}: {error.strerror}. A script needs permission to "
                    "execute, and a first line such as #!/bin/sh with a Unix line ending; "
                    "or else put its interpreter first in the command."
                ) from None
        return process.wait()

    def _program(self, word: str, folder: Path, search_path: str | None) -> str:
        word = os.path.expanduser(word)  # noqa: PTH111 (a Path would lose a leading "./")
        if (folder / word).is_file():
            return str(folder / word)
        if found := shutil.which(word, path=search_path):
            return str(Path(found).absolute())
        if word in ("python", "python3"):
            return sys.executable
        raise InputError(f"The program {word!r} was not found, on the PATH or in {self.base}.")

    def _require_script(self, words: Sequence[str], folder: Path) -> None:
        """Refuse a Python script that is not there: the exit status would blame the design."""
        script = words[1] if self.words[0] in _PYTHONS and len(words) > 1 else ""
        if script.endswith(".py") and not script.startswith("-") and not (folder / script).exists():
            raise InputError(f"The script {script!r} was not found in {self.base}.")

    def _raise_for(self, status: int, folder: Path) -> None:
        blame, what = read_status(status)
        said = last_lines(folder / STDERR, 1) or last_lines(folder / STDOUT, 1)
        reason = ": ".join([f"the simulator {what}", *map(str.strip, said)])
        retry = blame is Blame.MACHINE or status in self.retry_statuses
        raise MachineError(reason) if retry else DesignError(reason)

    def _read_metrics(
        self, folder: Path, responses: Sequence[str], needed: Sequence[str]
    ) -> dict[str, Any]:
        found: dict[str, Any] | None = None
        if self.dakota:
            found = dakota_files.read_results(read_output(folder, dakota_files.RESULTS), responses)
        elif (folder / self.results).exists() or not self.patterns.keys() >= set(needed):
            found = read_json(folder, self.results)
        if found is None and not self.patterns:
            is_python = any("{'" in line for line in last_lines(folder / STDOUT))
            raise DesignError(
                f"the simulator wrote no {self.results} and printed no valid JSON object"
                + " (JSON has double quotes: print it with json.dumps)" * is_python
            )
        return unquote(found or {}, needed) | read_patterns(folder, self.patterns, needed)


def _expect(setting: str, value: object, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"{setting} must be {wanted}, not {value!r}.")


def _split(command: str | Sequence[PathLike]) -> list[str]:
    _expect("command", command, str | os.PathLike | list | tuple, "text or a list of words")
    if isinstance(command, str):
        lexer = shlex.shlex(command, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        if os.name == "nt":
            lexer.escape = ""  # a backslash separates folders there
        try:
            words = list(lexer)
        except ValueError as error:
            raise InputError(f"The command {command!r} cannot be split: {error}.") from None
        for word in _SHELL_WORDS.intersection(words).intersection(command.split()):
            raise InputError(
                f"The command holds {word!r}, but no shell runs it. Put the steps in a script. "
                f"Output is kept in {STDOUT}, and the setting 'stdin' feeds a file to the program."
            )
    else:
        words = [str(word) for word in ([command] if isinstance(command, os.PathLike) else command)]
    if not words:
        raise InputError("The command is empty.")
    return words


def _retry_rules(rules: int | str | Sequence[int | str]) -> tuple[set[int], list[re.Pattern[str]]]:
    listed = list(rules) if isinstance(rules, list | tuple) else [rules]
    for rule in listed:
        _expect("retry_on", rule, int | str, "exit statuses and patterns")
    try:
        patterns = [re.compile(rule, re.IGNORECASE) for rule in listed if isinstance(rule, str)]
    except re.error as error:
        raise InputError(f"retry_on: {error.pattern!r} is not a pattern: {error}.") from None
    return {rule for rule in listed if isinstance(rule, int)}, patterns
