"""Opening a study file, and its transactions.

The journal is SQLite's default rollback journal: WAL fails on network file systems, and a copy
of the file would miss commits. No stored value is ever executed.
"""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from trimtab.errors import InputError, StorageError

FORMAT = 1
_APPLICATION = int.from_bytes(b"trim")
_PATIENCE = 600.0  # seconds to wait for another process: a result is worth more than that

_TABLES = (
    "settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """runs (
        revision INTEGER PRIMARY KEY, first INTEGER NOT NULL, count INTEGER NOT NULL,
        numbers BLOB NOT NULL, details TEXT NOT NULL, UNIQUE (first, count)
    )""",
    """answers (
        id INTEGER PRIMARY KEY AUTOINCREMENT, expert TEXT NOT NULL, choice TEXT NOT NULL,
        pair TEXT NOT NULL, key TEXT UNIQUE, time REAL NOT NULL, undone INTEGER NOT NULL DEFAULT 0
    )""",
    "caches (name TEXT PRIMARY KEY, content BLOB NOT NULL)",
)


class Database:
    """One connection, shared by threads under `lock`."""

    def __init__(self, path: Path | None, *, create: bool) -> None:
        self.path = path
        self.lock = threading.RLock()
        if path is not None:
            _check_path(path, create)
        with self._explained():
            self._connection = sqlite3.connect(
                path or ":memory:", _PATIENCE, isolation_level=None, check_same_thread=False
            )
            self.close = weakref.finalize(self, self._connection.close)
            self._check_format(create)
            self._connection.execute("PRAGMA synchronous = EXTRA")

    def _check_format(self, create: bool) -> None:
        with self.transaction("DEFERRED"):
            [(application,)] = self.execute("PRAGMA application_id")
            [(version,)] = self.execute("PRAGMA user_version")
            blank = self.is_blank()
        if application != _APPLICATION and not (blank and create):
            raise InputError(f"{self.path} is not a trimtab study{': it is empty' * blank}.")
        if version > FORMAT:
            raise InputError(
                f"{self.path} is in study format {version}, from a newer trimtab. This release "
                f"reads format {FORMAT}: upgrade trimtab to open it."
            )

    def is_blank(self) -> bool:
        return not self.execute("SELECT 1 FROM sqlite_schema")

    def version(self) -> int:
        """Return a number that changes whenever another connection commits."""
        return self.execute("PRAGMA data_version")[0][0]

    def lay_out(self) -> None:
        """Within a write, create the tables of a new study."""
        for table in _TABLES:
            self.execute(f"CREATE TABLE {table} STRICT")
        self.execute(f"PRAGMA application_id = {_APPLICATION}")
        self.execute(f"PRAGMA user_version = {FORMAT}")

    def execute(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Fetch everything at once: a half-read cursor would block other processes."""
        with self.lock, self._explained():
            return self._connection.execute(sql, values).fetchall()

    def execute_many(self, sql: str, rows: Any) -> None:
        with self.lock, self._explained():
            self._connection.executemany(sql, rows)

    @property
    def in_transaction(self) -> bool:
        with self._explained():
            return self._connection.in_transaction

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        """Writes begin IMMEDIATE: a read that upgrades to a write does not wait for its turn."""
        with self.lock:
            if self.in_transaction:
                yield
                return
            try:
                self.execute(f"BEGIN {kind}")
                yield
                self.execute("COMMIT")
            finally:
                if self.in_transaction:
                    self._connection.rollback()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
                raise InputError(f"{self.path} is not a trimtab study.") from None
            raise StorageError(
                f"Cannot use the study {self.path or 'in memory'}: {error}."
            ) from error


def _check_path(path: Path, create: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a study file.")
    if not create and not path.exists():
        raise InputError(f"There is no study at {path}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot create {path.name}: the folder {path.parent} does not exist.")
    # SQLite takes a one-byte file for an empty database, and would overwrite it.
    if path.exists() and path.stat().st_size == 1:
        raise InputError(f"{path} is not a trimtab study.")
