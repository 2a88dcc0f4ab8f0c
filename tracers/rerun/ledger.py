"""What the processes of a rerun share: a private folder, with its plan and what has happened."""

import contextlib
import os
import shutil
import tempfile
from hashlib import blake2b
from pathlib import Path

import msgspec

from tracetui.spans.model.errors import InputError
from tracetui.tracers.rerun.plan import Plan
from tracetui.tracers.system import append, create, file_type, native, open_to_append, read_file

_STOP = "the stop"


class Ledger:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._stop_file = self._claim_file(_STOP)
        self._noted: set[tuple[str, str]] = set()

    @classmethod
    def create(cls, plan: Plan) -> "Ledger":
        try:
            encoded = msgspec.json.encode(plan, enc_hook=repr)
        except (TypeError, RecursionError) as error:
            raise InputError(f"an answer cannot be written as JSON: {error}") from None
        ledger = cls(tempfile.mkdtemp(prefix="tracetui-rerun-"))
        Path(ledger.folder, "plan").write_bytes(encoded)
        return ledger

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def plan(self) -> Plan:
        return msgspec.json.decode(read_file(f"{self.folder}/plan"), type=Plan)

    def claim(self, span: str) -> bool:
        """False if a call, in any process, has used this span."""
        try:
            native.close(create(self._claim_file(span)))
        except FileExistsError:
            return False
        return True

    def is_claimed(self, span: str) -> bool:
        return native.access(self._claim_file(span), os.F_OK)

    def _claim_file(self, span: str) -> str:
        """An id is from the log, so it must not become a path."""
        return f"{self.folder}/{blake2b(span.encode(errors='replace'), digest_size=12).hexdigest()}"

    def note(self, what: str, detail: str = "") -> None:
        """Add to the tally, in one write, so that the notes of two processes do not mix."""
        descriptor = open_to_append(f"{self.folder}/tally")
        try:
            append(descriptor, msgspec.json.encode([what, _encodable(detail)]) + b"\n")
        finally:
            native.close(descriptor)

    def note_once(self, what: str, detail: str) -> None:
        if (what, detail) not in self._noted:
            self._noted.add((what, detail))
            self.note(what, detail)

    def notes(self) -> list[tuple[str, str]]:
        with contextlib.suppress(FileNotFoundError):
            tally = read_file(f"{self.folder}/tally")
            return msgspec.json.Decoder(tuple[str, str]).decode_lines(tally)
        return []

    def stop(self, message: str) -> None:
        with contextlib.suppress(FileNotFoundError):  # a child has outlived the rerun
            if self.claim(_STOP):
                self.note("stop", message)

    @property
    def is_stopped(self) -> bool:
        return native.access(self._stop_file, os.F_OK) or file_type(self.folder) is None


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
