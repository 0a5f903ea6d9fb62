"""A study: many trials of the experiment on one survey, run in parallel and kept on disk."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from survey_lib._utils.arguments import require_count
from survey_lib._utils.atomic import write_atomic
from survey_lib.datasets.public import DESCRIPTIONS, load_dataset
from survey_lib.experiment import METRICS, Method, Protocol
from survey_lib.responses import Responses, as_responses
from survey_lib.study import workers

PACKAGE = Path(__file__).parents[1]
MIN_RESPONDENTS = 20
MAX_QUESTIONS = 100  # the baselines fit a model for every pair of step and question


class Study:
    """Every method sees the same training samples, masks and held-out respondents, whatever `jobs` is.

    data: a data set's name, `Responses` or a DataFrame. trials: training samples. targets: interviews for each.
    jobs: processes, or 0 for one a core. scheduler: a Dask address. cache: a folder for finished trials, or "".
    """

    def __init__(
        self, data: str | Responses | pd.DataFrame = "epi", trials: int = 20, targets: int = 25, train_size: int = 499,
        seed: int = 0, *, jobs: int = 0, scheduler: str = "", cache: str | Path = "",
    ) -> None:  # fmt: skip
        require_count("trials", trials, 1)
        require_count("targets", targets, 1)
        require_count("train_size", train_size, 10)
        require_count("seed", seed, 0)
        require_count("jobs", jobs, 0)
        self.trials, self.jobs, self.scheduler, self.cache = trials, jobs, scheduler, cache
        self.name = data if isinstance(data, str) else "your responses"
        self.responses = load_dataset(data) if isinstance(data, str) else as_responses(data)

        # Trials travel to other machines, so they carry the answers alone, and nobody's id or background.
        pool, d = Responses(self.responses.levels, self.responses.questions), len(self.responses.questions)
        if d > MAX_QUESTIONS:
            pool = pool.select(np.sort(np.random.default_rng(seed).permutation(d)[:MAX_QUESTIONS]))
        pool, complete = pool.usable(), pool.complete()
        has_full_data = len(complete) >= max(MIN_RESPONDENTS, min(100, len(pool) / 2))
        self.pool = complete if has_full_data else pool
        self.full = [1.0] if has_full_data else []  # the values of p at which the data are fully observed
        if len(self.pool) < MIN_RESPONDENTS:
            raise ValueError(f"too few respondents to train and test on: {len(self.pool)}")
        spare = len(self.pool) - min(targets, len(self.pool) // 4)
        self.protocol = Protocol(
            self.pool, min(train_size, spare), min(targets, len(self.pool) - min(train_size, spare)), seed
        )
        self._asked_for = train_size

    def __repr__(self) -> str:
        protocol, d = self.protocol, len(self.pool.questions)
        lines = [
            f"{self.name}: {DESCRIPTIONS.get(self.name, 'your own survey')}. This is not the paper's data.",
            f"{self.trials} trials; each trains on {protocol.train_size} of {len(self.pool):,} respondents"
            f" and interviews {protocol.targets} others, on {d} questions.",
        ]
        if protocol.train_size < self._asked_for:
            lines.append(
                f"The survey is small, so the training sample is smaller than the {self._asked_for} asked for."
            )
        if d < len(self.responses.questions):
            lines.append(f"These are a random {d} of its {len(self.responses.questions)} questions.")
        if not self.full:
            lines.append("Too few rows are complete, so Figures 3, 6 and 7, which need full data, cannot be drawn.")
            lines.append("The rest use incomplete rows, and p is the share kept of the answers that were given.")
        return "\n".join(lines)

    def draw(self, trial: int = 0, p: float = 1.0) -> tuple[Responses, Responses]:
        """One trial's training sample and held-out respondents."""
        return self.protocol.draw(trial, p)

    def run(
        self, methods: Mapping[str, Any], p: float | Sequence[float] = 1.0, up_to: int | None = None
    ) -> pd.DataFrame:
        """A row for each method, p, trial and k, with the mean errors `mse`, `wrong` and `whole` of its interviews.

        A method is a model or a (model, rule) pair. `up_to` ends the interviews early.
        """
        pairs = {label: method if isinstance(method, tuple) else (method, None) for label, method in methods.items()}
        length = min(len(self.pool.questions) - 1, MAX_QUESTIONS if up_to is None else up_to)
        shares = [float(share) for share in np.atleast_1d(p)]
        if not all(0 < share <= 1 for share in shares):
            raise ValueError(f"p is the share of answers kept, above 0 and at most 1, not {p}")
        folders = {(label, share): self._folder(pairs[label], share, length) for label in pairs for share in shares}
        scores = {
            (label, share, trial): _read(folder, trial)
            for (label, share), folder in folders.items()
            for trial in range(self.trials)
        }
        tasks = []
        for trial in range(self.trials):
            for share in shares:
                if todo := {label: pair for label, pair in pairs.items() if scores[label, share, trial] is None}:
                    tasks.append(partial(_run_trial, self.protocol, trial, share, todo, length, source_digest()))
        for finished in workers.run(tasks, self.jobs, self.scheduler):
            scores |= finished
            for (label, share, trial), result in finished.items():
                _write(folders[label, share], trial, result)

        index = pd.MultiIndex.from_product(
            [list(pairs), shares, range(self.trials), range(length + 1)], names=["method", "p", "trial", "k"]
        )
        errors = pd.DataFrame(np.reshape(list(scores.values()), (-1, len(METRICS))), index, METRICS).reset_index()
        errors.attrs["data"] = self.name  # so that a figure can name it
        return errors

    def _folder(self, method: Method, p: float, length: int) -> Path | None:
        """Where a curve is kept. Your own models and rules are never cached: their code can change unseen."""
        model, rule = method
        if not self.cache or callable(rule) or not type(model).__module__.startswith("survey_lib."):
            return None
        protocol = self.protocol
        data = (
            hashlib.sha256(self.pool.levels.tobytes()).hexdigest(),
            [(q.codes, q.asked_if) for q in self.pool.questions],
        )
        settings = type(model).__name__, model.get_params(), rule or model.default_rule, p, length
        key = repr((data, protocol.train_size, protocol.targets, protocol.seed, settings, source_digest()))
        return Path(self.cache) / hashlib.sha256(key.encode()).hexdigest()[:20]


@cache
def source_digest() -> str:
    """Changes with the library's code and data files, so an old result is never passed off as a new one."""
    files = sorted(file for file in PACKAGE.rglob("*") if file.suffix in (".py", ".toml"))
    return str(joblib.hash([file.read_text(encoding="utf-8") for file in files]))


def _run_trial(protocol: Protocol, trial: int, p: float, methods: dict[str, Method], length: int, digest: str) -> dict:
    if digest != source_digest():
        raise ValueError("a worker has another version of survey-lib: install the same one, or restart the kernel")
    results = protocol.run(trial, p, list(methods.values()), length)
    return {(label, p, trial): result for label, result in zip(methods, results, strict=True)}


def _read(folder: Path | None, trial: int) -> np.ndarray | None:
    try:
        return np.load(folder / f"{trial}.npy") if folder else None
    except (OSError, ValueError, EOFError):  # not run yet, or cut short by a power failure
        return None


def _write(folder: Path | None, trial: int, scores: np.ndarray) -> None:
    if folder:
        buffer = io.BytesIO()
        np.save(buffer, scores)
        write_atomic(folder / f"{trial}.npy", buffer.getvalue())
