"""What an export has delivered, kept on disk so that the next one neither repeats nor skips."""

import sqlite3
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path

import msgspec

from tracetui.spans.exporters.position import Position
from tracetui.spans.model.system import user_folder

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS delivered (run INT, span INT, PRIMARY KEY (run, span)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS position (id INT PRIMARY KEY, json BLOB);
"""


def digest(*parts: object) -> int:
    """64 bits that are the same in every process. A checkpoint holds no text of the log."""
    return int.from_bytes(blake2b(ascii(parts).encode(), digest_size=8).digest(), signed=True)


def span_key(span_id: str, end: int | None) -> int:
    """With the end, as a log that is written by hand may use an id again."""
    return digest(span_id, end)


def checkpoint_path(*identity: object) -> Path:
    """Where the export with this `identity` keeps its checkpoint."""
    home = Path(user_folder("XDG_STATE_HOME", "~/.local/state"))
    return home / f"follow-{digest(*identity) % 2**64:016x}.sqlite"


class Checkpoint:
    """Raises `OSError` or `sqlite3.Error` if its file cannot be used."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._database = sqlite3.connect(path)
        self._database.executescript(_SCHEMA)
        self._saved = b""

    def close(self) -> None:
        self._database.close()

    def delivered(self, trace: str) -> set[int]:
        """The `span_key` of each of the run's spans that has been delivered."""
        rows = self._database.execute("SELECT span FROM delivered WHERE run = ?", [digest(trace)])
        return {key for (key,) in rows}

    def add(self, spans: Iterable[tuple[str, int]]) -> None:
        """Record these spans, each a trace id and a `span_key`, as delivered."""
        with self._database as database:
            rows = [(digest(trace), key) for trace, key in spans]
            database.executemany("INSERT OR IGNORE INTO delivered VALUES (?, ?)", rows)

    def keep_only(self, traces: Iterable[str]) -> None:
        """Forget the other runs, whose files will not be read again."""
        with self._database as database:
            known = set(database.execute("SELECT DISTINCT run FROM delivered"))
            gone = known - {(digest(trace),) for trace in traces}
            database.executemany("DELETE FROM delivered WHERE run = ?", gone)

    def position(self) -> Position | None:
        row = self._database.execute("SELECT json FROM position").fetchone()
        return msgspec.json.decode(row[0], type=Position) if row else None

    def save(self, position: Position) -> None:
        if (saved := msgspec.json.encode(position)) != self._saved:
            with self._database as database:
                database.execute("REPLACE INTO position VALUES (0, ?)", [saved])
            self._saved = saved
