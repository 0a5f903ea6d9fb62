"""model.json: versioned JSON with a checksum. The model says what goes in it."""

import hashlib
import json
from pathlib import Path
from typing import Any, Protocol

from survey_lib._utils.atomic import write_atomic

FORMAT, VERSION = "survey-lib model", 3


class Storable(Protocol):
    def content(self) -> dict[str, Any]:
        """The questions and the population, as lists, arrays and numbers."""


def model_bytes(model: Storable) -> bytes:
    content = json.loads(json.dumps(model.content(), default=lambda array: array.tolist(), allow_nan=False))
    return json.dumps({"format": FORMAT, "version": VERSION, "sha256": _checksum(content), "model": content}).encode()


def write(model: Storable, path: Path) -> None:
    """Replaces an earlier model, but no other file."""
    if path.exists() and path.stat().st_size and not _is_model(path):
        raise ValueError(f"{path} exists and is not a survey-lib model: move it, or choose another name")
    write_atomic(path, model_bytes(model))


def read(path: Path) -> dict[str, Any]:
    """The content that `write` stored."""
    if not _is_model(path):
        raise ValueError(f"{path} is damaged, or is not a survey-lib model")
    document = json.loads(path.read_bytes())
    if isinstance(document.get("version"), int) and document["version"] > VERSION:
        raise ValueError(f"{path} has format version {document['version']}, newer than {VERSION}: upgrade survey-lib")
    if document.get("sha256") != _checksum(document.get("model")):
        raise ValueError(f"{path} is damaged: its checksum does not match")
    return document["model"]


def _is_model(path: Path) -> bool:
    try:
        return json.loads(path.read_bytes())["format"] == FORMAT
    except (ValueError, KeyError, TypeError, IsADirectoryError):
        return False


def _checksum(content: Any) -> str:
    canonical = json.loads(json.dumps(content), parse_int=float)  # JSON tools may rewrite 1.0 as 1
    return hashlib.sha256(json.dumps(canonical, sort_keys=True).encode()).hexdigest()
