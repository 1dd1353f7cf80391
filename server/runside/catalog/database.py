"""The index's files, and how they are opened."""

import os
import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from runside.system.host import private_folder

SHARDS = 2
"""Inserting words is most of the work and SQLite has one writer a file, so each worker has one."""

_QUEUE = """
CREATE TABLE IF NOT EXISTS units (
    ticket INTEGER PRIMARY KEY AUTOINCREMENT,  -- A new one for each change.
    id INTEGER NOT NULL UNIQUE,
    store INTEGER NOT NULL,
    stamp INTEGER,                             -- NULL once it is gone, like `unit`.
    path INTEGER,
    rank INTEGER NOT NULL,
    modified REAL NOT NULL,
    unit BLOB
);
CREATE INDEX IF NOT EXISTS units_by_store ON units (store, id, stamp);
CREATE INDEX IF NOT EXISTS units_by_path ON units (path);
CREATE INDEX IF NOT EXISTS wanted_units ON units (ticket) WHERE rank = 2;
CREATE TABLE IF NOT EXISTS stores (id INTEGER PRIMARY KEY, path BLOB NOT NULL);
"""

_SHARD = """
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS records (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    id INTEGER NOT NULL UNIQUE,
    ticket INTEGER NOT NULL,
    complete INTEGER NOT NULL,
    record BLOB,                               -- NULL once the unit is gone.
    unit BLOB
);
CREATE TABLE IF NOT EXISTS bookmarks (id INTEGER PRIMARY KEY, reading BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY,                    -- Its transcript's number, then its index.
    time REAL,
    prompt INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    place BLOB
);
CREATE TABLE IF NOT EXISTS edits (
    entry INTEGER, path TEXT, name TEXT NOT NULL, PRIMARY KEY (entry, path)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS edits_by_name ON edits (name);
CREATE TABLE IF NOT EXISTS commits (
    entry INTEGER, sha TEXT, branch TEXT, subject TEXT NOT NULL, PRIMARY KEY (entry, sha)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    text, content = '', columnsize = 0, tokenize = 'ascii'
);
INSERT INTO words (words, rank) VALUES ('automerge', 0), ('crisismerge', 32), ('hashsize', 8000000);
"""


class UnwritableError(sqlite3.Error):
    """The disk is full, or the folder may not be written."""


def open_queue(folder: Path) -> sqlite3.Connection:
    return _open(folder / "queue.db", _QUEUE)


def open_shard(folder: Path, number: int) -> sqlite3.Connection:
    return _open(folder / f"shard-{number}.db", _SHARD)


def identify(folder: Path) -> list[int]:
    """Return what changes when someone deletes or replaces the index's files."""
    names = ["queue.db", *(f"shard-{number}.db" for number in range(SHARDS))]
    try:
        return [os.stat(folder / name).st_ino for name in names]
    except OSError:
        return []


@contextmanager
def transaction(connection: sqlite3.Connection, mode: str = "") -> Iterator[None]:
    connection.execute(f"BEGIN {mode}")
    with connection:
        yield


@contextmanager
def lock(folder: Path, name: str, wait: float = 0) -> Iterator[bool]:
    """Try for a lock that ends with its process. SQLite's own works on every system."""
    with closing(_connect(folder / f"{name}.lock", wait)) as connection:
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
        yield connection.in_transaction


def unpickle(blob: bytes) -> Any:
    try:
        return pickle.loads(blob)
    except Exception as error:  # Damaged bytes can raise anything.
        raise sqlite3.DatabaseError(f"a stored value is damaged: {error!r}") from error


def is_damage(error: sqlite3.Error) -> bool:
    """Tell a damaged index, which is rebuilt, from one that cannot be written."""
    if isinstance(error, sqlite3.OperationalError):
        return error.sqlite_errorcode == sqlite3.SQLITE_ERROR  # Such as a missing table.
    return not isinstance(error, UnwritableError)


def _open(path: Path, schema: str) -> sqlite3.Connection:
    connection = _connect(path, 30)
    if not connection.execute("PRAGMA user_version").fetchone()[0]:
        # Switching to WAL does not wait its turn as other statements do.
        with lock(path.parent, "create", wait=30):
            if not connection.execute("PRAGMA user_version").fetchone()[0]:
                connection.executescript(
                    "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;"
                    f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = 1; COMMIT;"
                )
    connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 1000000")
    return connection


def _connect(path: Path, wait: float) -> sqlite3.Connection:
    try:
        if not path.exists():
            private_folder(path.parent)
            path.touch(0o600)  # SQLite gives its side files the same mode.
    except OSError as error:
        raise UnwritableError(error.strerror) from error
    return sqlite3.connect(path, timeout=wait, isolation_level=None, check_same_thread=False)
