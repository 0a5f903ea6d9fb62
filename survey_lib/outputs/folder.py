"""An output folder in which nobody's own work is ever replaced."""

import hashlib
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from survey_lib._utils.atomic import write_together

LEDGER = ".survey-lib"
NO_LEDGER = (
    f"exists, and its folder lacks the hidden {LEDGER} by which survey-lib knows its own files (a copy often leaves "
    "that behind)"
)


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
                why = "is yours, or you edited it" if (self.path / LEDGER).is_dir() else NO_LEDGER
                raise ValueError(f"{self.path / name} {why}: move it, or choose another folder")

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
