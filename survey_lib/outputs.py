"""Writing files safely: never half-written, never over somebody's work, never as a spreadsheet formula."""

import csv
import hashlib
import io
import json
import os
import tempfile
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

LEDGER = ".survey-lib"


def write_atomic(path: Path, content: bytes) -> None:
    """A reader sees the old file or the whole new one."""
    write_together({path: content})


def write_together(files: Mapping[Path, bytes]) -> None:
    """No file is replaced until every one has been written in full."""
    partials = {path: path.with_name(f".{uuid.uuid4().hex}.partial") for path in files}
    try:
        for path, partial in partials.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(files[path])
        for path, partial in partials.items():
            os.replace(partial, path)
    finally:
        for partial in partials.values():
            with suppress(OSError):
                partial.unlink()


def as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def csv_bytes(table: "pd.DataFrame") -> bytes:
    def written(column: "pd.Series") -> Any:
        """Each distinct value is formatted once."""
        which, values = column.factorize()
        texts = values.map(as_text).astype(str).astype(object).insert(len(values), "")
        return texts.to_numpy()[which]

    text = io.StringIO()
    rows = zip(*(written(column) for _, column in table.items()), strict=True)
    csv.writer(text, lineterminator="\n").writerows([map(as_text, table.columns), *rows])
    return text.getvalue().encode()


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

    def require_writable(self) -> None:
        """Find out before the work starts, and leave nothing behind."""
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise ValueError(f"cannot write to {self.path}: {error.strerror}") from None

    def write(self, name: str, content: bytes) -> None:
        self.write_all({name: content})

    def write_all(self, files: Mapping[str, bytes]) -> None:
        """Replace a set of files together."""
        self.claim(files)
        receipts = {self._receipt(name, content): b"" for name, content in files.items()}
        # The receipts go first, so that a run killed here still knows its own files.
        write_together(receipts | {self.path / name: content for name, content in files.items()})

    def clear(self, patterns: Iterable[str]) -> None:
        """Remove an earlier run's untouched files, which might otherwise pass for this run's."""
        for name in filter(self.is_ours, self._matching(patterns)):
            (self.path / name).unlink()


def keeping_earlier_form(folder: Folder, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """`files`, and a copy under earlier/ of the form that they replace: answers to it may still be coming in."""
    if "form.json" not in files or not (folder.path / "form.json").is_file():
        return dict(files)
    paths = [folder.path / name for name in ("form.json", "model.json", "first_wave.json")]
    old = {path.name: path.read_bytes() for path in paths if path.is_file()}
    name = json.loads(old["form.json"]).get("id", "version-1")
    if name == json.loads(files["form.json"])["id"]:
        return dict(files)
    return {**{f"earlier/{name}/{file}": content for file, content in old.items()}, **files}
