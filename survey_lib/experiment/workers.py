"""Run tasks through joblib, on this machine or on a Dask cluster, with a progress bar."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import joblib
from tqdm import tqdm

TEXT_PROGRESS = "SURVEY_LIB_TEXT_PROGRESS"  # set when a notebook's progress should reach a terminal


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
    with backend(scheduler), _progress_bar(len(tasks)) as bar:
        parallel = joblib.Parallel(-1 if scheduler else jobs or -1, return_as="generator_unordered", batch_size=1)
        for result in parallel(joblib.delayed(task)() for task in tasks):
            bar.update()
            yield result


def _progress_bar(total: int) -> Any:
    if "ipykernel" not in sys.modules or TEXT_PROGRESS in os.environ:
        return tqdm(total=total, unit="trial", leave=False, mininterval=1, disable=os.environ.get(TEXT_PROGRESS) == "0")
    from IPython.display import display
    from tqdm.notebook import tqdm as widget_bar

    # Shown as a widget alone, with no text for nbval to compare: a cached run shows no bar at all.
    bar = widget_bar(total=total, unit="trial", leave=False, display=False)
    bar.displayed = True
    display(bar.container, include=["application/vnd.jupyter.widget-view+json"])
    return bar
