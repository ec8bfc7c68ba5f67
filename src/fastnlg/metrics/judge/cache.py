"""Replies on disk, in one SQLite file that any number of processes may share."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fastnlg.core.errors import FormatError
from fastnlg.core.files import FilePath
from fastnlg.metrics.judge.replies import CAUSES, Reply

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"FNLJ", "big")
LOCK_SECONDS = 60

_TABLE = """CREATE TABLE replies (
    request TEXT PRIMARY KEY,
    reply TEXT NOT NULL,
    failure TEXT NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL
) WITHOUT ROWID"""


class ReplyCache:
    """Replies by the digest of their request. Each is committed as soon as it is set."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, request: str) -> Reply | None:
        query = "SELECT * FROM replies WHERE request = ?"
        rows = self._connection.execute(query, [request]).fetchall()
        return next((Reply(*row[1:]) for row in rows if row[2] in ("", *CAUSES)), None)

    def __setitem__(self, request: str, reply: Reply) -> None:
        self._connection.execute("REPLACE INTO replies VALUES (?, ?, ?, ?, ?)", [request, *reply])


def default_path() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "fastnlg", "judge.sqlite")


@contextmanager
def open_cache(path: FilePath) -> Iterator[ReplyCache]:
    """The cache may be handed to another thread, but serves only one at a time."""
    file = Path(path).expanduser().absolute()
    if file.is_dir():
        raise ValueError(f"the cache {path} is a folder; name a file, such as judge.sqlite in it")
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(
            sqlite3.connect(file, LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        ) as connection:
            _prepare(connection, path)
            yield ReplyCache(connection)
    except sqlite3.OperationalError as error:
        raise OSError(f"cannot use the cache {path} ({error}); name another file") from None
    except sqlite3.DatabaseError as error:
        raise FormatError(
            f"{path} is not a judge's cache, or is damaged ({error}); name another file"
        ) from None


def _prepare(connection: sqlite3.Connection, path: FilePath) -> None:
    def value(query: str) -> int:
        return int(connection.execute(query).fetchall()[0][0])

    if not value("PRAGMA application_id"):
        connection.execute("BEGIN IMMEDIATE")  # Of several processes, one makes the table.
        if not value("SELECT count(*) FROM sqlite_master"):
            connection.execute(_TABLE)
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        connection.execute("COMMIT")
    if value("PRAGMA application_id") != APPLICATION_ID:
        raise FormatError(f"{path} is a database, but not a judge's cache; name another file")
    if value("PRAGMA user_version") > FORMAT_VERSION:
        raise FormatError(f"the cache {path} is from a later release; upgrade fastnlg")
