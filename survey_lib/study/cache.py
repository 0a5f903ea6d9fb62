"""Finished trials, kept on disk under a key of everything that they depend on."""

import hashlib
import io
from functools import cache
from pathlib import Path

import joblib
import numpy as np

from survey_lib._utils.atomic import write_atomic
from survey_lib.experiment import Method, Protocol

PACKAGE = Path(__file__).parents[1]
# The code that a trial runs. The reader and its word lists only make the answers, which are in the key themselves.
TRIAL_CODE = [
    "experiment.py", "model.py", "interview.py", "rules.py", "beliefs.py", "scores.py",
    "dral/*.py", "baselines/*.py", "constraints/*.py", "responses/*.py", "_utils/*.py",
]  # fmt: skip


@cache
def source_digest() -> str:
    """Changes with that code, so an old result is never passed off as a new one."""
    files = sorted(file for pattern in TRIAL_CODE for file in PACKAGE.glob(pattern))
    return str(joblib.hash([file.read_text(encoding="utf-8") for file in files]))


def folder_for(root: str | Path, protocol: Protocol, method: Method, p: float, length: int) -> Path | None:
    """Where one curve's trials are kept. A user's own models and rules never are: their code can change unseen."""
    model, rule = method
    if not root or callable(rule) or not type(model).__module__.startswith("survey_lib."):
        return None
    key = (
        hashlib.sha256(protocol.pool.levels.tobytes()).hexdigest(),
        [(question.codes, question.asked_if) for question in protocol.pool.questions],
        (protocol.train_size, protocol.targets, protocol.seed, p, length),
        (type(model).__name__, model.get_params(), rule or model.default_rule),
        source_digest(),
    )
    return Path(root) / hashlib.sha256(repr(key).encode()).hexdigest()[:20]


def read(folder: Path | None, trial: int) -> np.ndarray | None:
    try:
        return np.load(folder / f"{trial}.npy") if folder else None
    except (OSError, ValueError, EOFError):  # not run yet, or cut short by a power failure
        return None


def write(folder: Path | None, trial: int, scores: np.ndarray) -> None:
    if folder:
        buffer = io.BytesIO()
        np.save(buffer, scores)
        write_atomic(folder / f"{trial}.npy", buffer.getvalue())
