"""Run tasks through joblib, on this machine or on a Dask cluster, with a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import joblib

from survey_lib._utils import progress
from survey_lib.experiment import Method, Protocol
from survey_lib.study import cache


@contextmanager
def backend(scheduler: str) -> Iterator[None]:
    if not scheduler:
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: pip install distributed") from None
    try:
        client = Client(scheduler, timeout=3)
    except (OSError, ValueError, RuntimeError):
        raise ValueError(f"cannot reach a Dask scheduler at {scheduler}") from None
    with client, joblib.parallel_config("dask", wait_for_workers_timeout=60):
        yield


def run(tasks: Sequence[Callable[[], Any]], jobs: int, scheduler: str = "") -> Iterator[Any]:
    """Yield results as they finish. A task carries its own data, so workers need no shared disk and can be lost."""
    if not tasks:
        return
    with backend(scheduler), progress.bar(len(tasks), "trial") as bar:
        parallel = joblib.Parallel(-1 if scheduler else jobs or -1, return_as="generator_unordered", batch_size=1)
        for result in parallel(joblib.delayed(task)() for task in tasks):
            bar.update()
            yield result


def run_trial(protocol: Protocol, trial: int, p: float, methods: dict[str, Method], length: int, digest: str) -> dict:
    """One task: each method's scores, keyed by (its label, p, trial)."""
    if digest != cache.source_digest():
        raise ValueError("a worker has another version of survey-lib: install the same one, or restart the kernel")
    results = protocol.run(trial, p, list(methods.values()), length)
    return {(label, p, trial): result for label, result in zip(methods, results, strict=True)}
