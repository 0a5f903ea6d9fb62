"""Writing files safely: never half-written, never over somebody's work, never as a spreadsheet formula."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pandas as pd

LEDGER = ".survey-lib.json"


def write_atomic(path: Path, content: bytes) -> None:
    """A reader sees the old file or the whole new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def csv_bytes(table: pd.DataFrame) -> bytes:
    return table.map(as_text).rename(columns=as_text).to_csv(index=False, lineterminator="\n").encode()


class Folder:
    """An output folder with a ledger of what survey-lib wrote there, so that it replaces nothing else."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if self.path.exists() and not self.path.is_dir():
            raise ValueError(f"{path} is a file, not a folder")
        ledger = self.path / LEDGER
        self.written: dict[str, list[str]] = json.loads(ledger.read_bytes()) if ledger.exists() else {}

    def is_ours(self, name: str) -> bool:
        """Absent, or exactly as survey-lib left it."""
        file = self.path / name
        return not file.exists() or (file.is_file() and _digest(file.read_bytes()) in self.written.get(name, []))

    def claim(self, patterns: Iterable[str]) -> None:
        """Refuse if writing files with these names would destroy anything."""
        for pattern in patterns:
            for file in sorted(self.path.glob(pattern)):
                if not self.is_ours(file.relative_to(self.path).as_posix()):
                    raise ValueError(f"{file} is yours, or you have edited it: move it, or choose another folder")

    def write(self, name: str, content: bytes) -> None:
        self.claim([name])
        # The ledger goes first and remembers both versions, so a run killed here still knows its own file.
        self.written[name] = [_digest(content), *self.written.get(name, [])[:3]]
        write_atomic(self.path / LEDGER, json.dumps(self.written, indent=1).encode())
        write_atomic(self.path / name, content)

    def clear(self, patterns: Iterable[str]) -> None:
        """Remove an earlier run's untouched files, which might otherwise pass for this run's."""
        for pattern in patterns:
            for name in self.written:
                if fnmatch(name, pattern) and self.is_ours(name):
                    (self.path / name).unlink(missing_ok=True)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
