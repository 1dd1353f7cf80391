"""Builders for Antigravity's databases, index and mirror."""

import json
import sqlite3
from contextlib import closing, contextmanager

FOLDER = ".gemini/antigravity-cli"
CONVERSATION = "aaaaaaaa-0000-4000-8000-000000000001"
OTHER = "bbbbbbbb-0000-4000-8000-000000000002"
START = 1_700_000_000
DONE, RUNNING, CANCELLED, ERROR = 3, 2, 6, 7

_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    PRAGMA user_version = 1;
    CREATE TABLE steps (idx INTEGER PRIMARY KEY, step_type, status, step_payload);
    CREATE TABLE trajectory_metadata_blob (id, data);
    CREATE TABLE gen_metadata (data);
    CREATE TABLE parent_references (data);"""


def encode(fields):
    """Encode field numbers and values. A dict is a message, and a list a repeated field."""
    data = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                data += _varint(number << 3) + _varint(value)
                continue
            inner = encode(value) if isinstance(value, dict) else value
            inner = inner.encode() if isinstance(inner, str) else inner
            data += _varint(number << 3 | 2) + _varint(len(inner)) + inner
    return data


def _varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def prompt(text):
    return 14, DONE, {19: {3: {1: text}}}


def call(call_id, name, **arguments):
    return {1: call_id, 2: name, 3: json.dumps(arguments)}


def reply(text="", *calls, thinking="", status=DONE, usage=None):
    return 15, status, {5: {9: usage or {}}, 20: {1: text, 3: thinking, 7: list(calls)}}


def result(answered, text="", status=DONE, error=""):
    return 132, status, {5: {4: answered}, 140: {2: {1: text}}, 31: {3: error}}


def path_of(home, conversation=CONVERSATION):
    return home.path / FOLDER / "conversations" / f"{conversation}.db"


@contextmanager
def writing(home, steps, conversation=CONVERSATION, metadata=None):
    """Yield a connection that still has these steps in its WAL."""
    path = path_of(home, conversation)
    path.parent.mkdir(parents=True, exist_ok=True)
    if metadata is None:
        metadata = {1: {1: "file:///src/shop", 2: "file:///src/shop", 4: "main"}, 2: {1: START}}
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(_SCHEMA)
        connection.execute("INSERT INTO trajectory_metadata_blob VALUES (1, ?)", [encode(metadata)])
        for index, (step_type, status, payload) in enumerate(steps):
            if isinstance(payload, dict):
                payload = encode(payload | {5: payload.get(5, {}) | {1: {1: START + index}}})
            row = index, step_type, status, payload
            connection.execute("INSERT INTO steps VALUES (?, ?, ?, ?)", row)
        yield connection


def write(home, steps, conversation=CONVERSATION, metadata=None):
    with writing(home, steps, conversation, metadata):
        return path_of(home, conversation)


def write_index(home, conversation=CONVERSATION, **columns):
    row = {"conversation_id": conversation} | columns
    with closing(sqlite3.connect(home.path / FOLDER / "conversation_summaries.db")) as connection:
        connection.execute(f"CREATE TABLE conversation_summaries ({', '.join(row)})")
        marks = ", ".join("?" * len(row))
        connection.execute(f"INSERT INTO conversation_summaries VALUES ({marks})", [*row.values()])
        connection.commit()


def line(index, step_type, content="", **fields):
    usual = {"source": "MODEL", "status": "DONE", "created_at": "2026-01-05T09:00:00Z"}
    return {"step_index": index, "type": step_type, "content": content} | usual | fields


def write_mirror(home, lines, file="transcript_full.jsonl", conversation=CONVERSATION):
    return home.write_lines(f"{FOLDER}/brain/{conversation}/.system_generated/logs/{file}", lines)
