"""Writing files safely: never half-written, never over somebody's work, never as a spreadsheet formula."""

import hashlib
import os
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

LEDGER = ".survey-lib"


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

    def _receipt(self, name: str, content: bytes) -> Path:
        return self.path / LEDGER / hashlib.sha256(name.encode() + b"\0" + content).hexdigest()[:32]

    def _matching(self, patterns: Iterable[str]) -> list[str]:
        return sorted(
            file.relative_to(self.path).as_posix() for pattern in patterns for file in self.path.glob(pattern)
        )

    def is_ours(self, name: str) -> bool:
        """Absent, or exactly as survey-lib left it."""
        file = self.path / name
        return not file.exists() or (file.is_file() and self._receipt(name, file.read_bytes()).exists())

    def claim(self, patterns: Iterable[str]) -> None:
        """Refuse if writing files with these names would destroy anything."""
        for name in self._matching(patterns):
            if not self.is_ours(name):
                raise ValueError(f"{self.path / name} is yours, or you edited it: move it, or choose another folder")

    def write(self, name: str, content: bytes) -> None:
        self.claim([name])
        write_atomic(self._receipt(name, content), b"")  # first, so that a run killed here still knows its own file
        write_atomic(self.path / name, content)

    def clear(self, patterns: Iterable[str]) -> None:
        """Remove an earlier run's untouched files, which might otherwise pass for this run's."""
        for name in filter(self.is_ours, self._matching(patterns)):
            (self.path / name).unlink()
