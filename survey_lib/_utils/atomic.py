"""Writing files so that none is ever seen half-written."""

import os
import shutil
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def write_atomic(path: Path, content: bytes) -> None:
    """A reader sees the old file or the whole new one."""
    write_together({path: content})


def write_together(files: Mapping[Path, bytes]) -> None:
    """Either every file is replaced, or none is."""
    new, old = ({path: path.with_name(f".{uuid.uuid4().hex}.partial") for path in files} for _ in range(2))
    replaced: list[Path] = []
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            new[path].write_bytes(content)
            if path.is_file():
                shutil.copy2(path, old[path])
        for path in files:
            os.replace(new[path], path)
            replaced.append(path)
    except BaseException as error:
        for done in replaced:
            if old[done].exists():
                os.replace(old[done], done)
            else:
                done.unlink()
        if isinstance(error, PermissionError):
            raise PermissionError(f"cannot replace {path}, so nothing was changed: is it open in a program?") from None
        raise
    finally:
        for spare in (*new.values(), *old.values()):
            with suppress(OSError):
                spare.unlink()
