"""Builders for the three generations of OpenCode's store."""

import json
import sqlite3
from contextlib import closing, contextmanager
from itertools import count

FOLDER = ".local/share/opencode"
SESSION = "ses_0123456789abAAAAAAAAAAAAAA"
OTHER = "ses_0123456789abBBBBBBBBBBBBBB"
START = 1_700_000_000_000

_SESSION_COLUMNS = """id TEXT PRIMARY KEY, project_id, parent_id, directory, title, version, revert,
    model, cost, tokens_input, tokens_output, tokens_reasoning, tokens_cache_read,
    tokens_cache_write, time_created, time_updated, time_archived"""
_SCHEMAS = {
    1: f"""
        CREATE TABLE IF NOT EXISTS session ({_SESSION_COLUMNS});
        CREATE TABLE IF NOT EXISTS message (
            id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
        CREATE TABLE IF NOT EXISTS part (
            id TEXT PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
        CREATE INDEX IF NOT EXISTS by_session ON message (session_id, time_created, id);
        CREATE INDEX IF NOT EXISTS by_message ON part (message_id, id);""",
    2: f"""
        CREATE TABLE IF NOT EXISTS session_v2 (
            {_SESSION_COLUMNS}, fork_session_id, idle_outcome, time_suspended);
        CREATE TABLE IF NOT EXISTS session_message (
            id TEXT PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);
        CREATE INDEX IF NOT EXISTS by_seq ON session_message (session_id, seq);""",
}
_COMMON = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS project (id TEXT PRIMARY KEY, worktree);
    CREATE TABLE IF NOT EXISTS credential (value);
    INSERT OR IGNORE INTO project VALUES ('root', '/src/shop'), ('global', '/');"""


def said(text, **fields):
    return {"type": "text", "text": text} | fields


def user(*parts, **fields):
    return {"role": "user", "summary": {"diffs": []}} | fields, _parts(parts)


def assistant(*parts, **fields):
    usual = {"role": "assistant", "modelID": "demo", "finish": "stop", "time": {"completed": START}}
    return usual | fields, _parts(parts)


def tool(name, arguments, status="completed", **state):
    return {"type": "tool", "tool": name, "state": {"status": status, "input": arguments} | state}


def _parts(parts):
    return [said(part) if isinstance(part, str) else part for part in parts]


def message_id(session, position):
    """IDs run backwards here, as they do when their clock wraps."""
    return f"msg_{900 - position}{session[-4:]}"


class Database:
    """A connection that keeps what it writes in the WAL until it closes."""

    def __init__(self, connection):
        self.execute = connection.execute
        self._script = connection.executescript

    def v1(self, session, messages, **columns):
        self._session(1, "session", session, {"version": "1.19.5"} | columns)
        for position, (data, parts) in enumerate(messages):
            message, time = message_id(session, position), START + position
            self._insert("message", message, session, time, time, json.dumps(data))
            for number, part in enumerate(parts):
                part_id = f"prt_{message}{number:03}"
                self._insert("part", part_id, message, session, time, time, json.dumps(part))

    def v2(self, session, messages, **columns):
        self._session(2, "session_v2", session, {"version": "2.2.5"} | columns)
        for seq, (position, (kind, data)) in zip(count(3, 2), enumerate(messages)):
            row = message_id(session, position), session, kind, seq, START, START, json.dumps(data)
            self._insert("session_message", *row)

    def _session(self, generation, table, session, columns):
        self._script(_SCHEMAS[generation])
        row = {"id": session, "project_id": "root", "directory": "/src/shop"}
        row |= {"time_created": START, "time_updated": START + 1000} | columns
        marks = ", ".join("?" * len(row))
        self.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])

    def _insert(self, table, *values):
        self.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)


@contextmanager
def database(home, path=f"{FOLDER}/opencode.db"):
    target = home.path / path
    target.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(target, isolation_level=None)) as connection:
        connection.executescript(_COMMON)
        yield Database(connection)


def write_files(home, session, messages, **fields):
    """Write a session as the JSON generation does, and return its file."""
    storage = f"{FOLDER}/storage"
    home.write(f"{storage}/project/root.json", {"id": "root", "worktree": "/src/shop"})
    for position, (data, parts) in enumerate(messages):
        message = message_id(session, position)
        times = {"time": data.get("time", {}) | {"created": START + position}}
        home.write(f"{storage}/message/{session}/{message}.json", data | times)
        for number, part in enumerate(parts):
            home.write(f"{storage}/part/{message}/prt_{number:03}.json", part)
    stored = {"id": session, "directory": "/src/shop", "time": {"created": START, "updated": START}}
    return home.write(f"{storage}/session/root/{session}.json", stored | fields)
