"""Training samples, the people held out from each, and what a form makes of them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd

from survey_lib._utils import progress
from survey_lib._utils.linalg import Covariance
from survey_lib.baselines.ridge import FixedFormBaseline
from survey_lib.dral.calibrated import CalibratedDRAL
from survey_lib.form import fieldwork
from survey_lib.form.fixed_list import fixed_list
from survey_lib.form.form import Form
from survey_lib.form.probes import asked_first
from survey_lib.responses import Responses

MAX_ROWS, MAX_ANSWERS = 10_000, 2_000_000  # to train on; more would take long and add little
HELD_OUT, FOLDS = 400, 5


def training_sample(responses: Responses, seed: int = 0) -> Responses:
    """Choose whom to train on, since more than 10,000 respondents or 2 million answers would add little.

    Parameters
    ----------
    responses : Responses
        The survey.
    seed : int, default 0
        The seed of the sample.

    Returns
    -------
    Responses
        Everyone, or in a very large survey a random sample.

    Examples
    --------
    >>> from survey_lib import simulate
    >>> from survey_lib.validation import training_sample
    >>> len(training_sample(simulate(12_000, 5).responses))
    10000
    """
    rows = np.random.default_rng(seed).permutation(len(responses))[:MAX_ROWS]
    return responses.take(np.sort(rows[(responses.levels >= 0).sum(axis=1)[rows].cumsum() <= MAX_ANSWERS]))


def folds(
    responses: Responses, seed: int = 0, pooled: Sequence[pd.DataFrame] = (), wanted: int = 0
) -> Iterator[tuple[Responses, Responses]]:
    """Five-fold (training, held-out) splits, stopped once enough respondents are held out."""
    if not wanted:
        wanted = HELD_OUT if len(responses.questions) <= 150 else HELD_OUT // 4  # wide rows are slow, and say more each
    shuffled = np.random.default_rng(seed).permutation(len(responses))
    for fold in np.array_split(shuffled, FOLDS):
        if wanted:
            rows = fold[:wanted]
            wanted -= len(rows)
            train = responses.take(np.setdiff1d(shuffled, rows)).pool(*pooled)
            yield training_sample(train, seed), responses.take(rows)


def fit_all(samples: list[Responses]) -> list[CalibratedDRAL]:
    """A model for each. Large ones spend their time in kernels, so threads can share the cores."""
    threads = -1 if (samples[0].levels >= 0).sum() > 100_000 else 1
    tasks = (joblib.delayed(CalibratedDRAL().fit)(sample) for sample in samples)
    models = []
    # `Responses.seldom_answered` says once what every fit would warn of.
    with warnings.catch_warnings(action="ignore"), progress.bar(len(samples), "model", desc="Fitting") as bar:
        for model in joblib.Parallel(threads, backend="threading", return_as="generator")(tasks):
            models.append(model)
            bar.update()
    return models


class Outcome(NamedTuple):
    """What a form made of the held-out respondents. Each array has a row for each of them."""

    errors: np.ndarray  # of each prediction: 0 where the question was answered, and NaN where the truth is unknown
    asked: np.ndarray
    inclusion_probability: np.ndarray
    standard_errors: np.ndarray  # of each score, if there are scores


class Fold:
    """One training sample's models, and the people whom they have not seen."""

    def __init__(self, model: CalibratedDRAL, train: Responses, held_out: Responses, options: dict[str, Any]) -> None:
        self.model = model
        with warnings.catch_warnings(action="ignore"):
            self.regression = FixedFormBaseline().fit(train)
        self.levels = held_out.levels
        self.truth = held_out.to_numpy()
        self.options = options
        interview_options = {key: options[key] for key in options.keys() - {"probes", "budget"}}
        self.constraints = constraints = model.interview(**interview_options).constraints
        self.n_askable = int(constraints.askable.sum())
        self._first = asked_first(constraints, self.n_askable)
        self.fixed = constraints.least_length(self._first)  # how many questions are required, or owed to scores
        least_probes = options["probes"] if isinstance(options["probes"], int) else 0
        self.shortest = min(max(constraints.least_length(constraints.required) + least_probes, 1), self.n_askable)
        self._cores: list[list[int]] = []

    def form(self, length: int, **changes: Any) -> Form:
        return Form(self.model, length, **self.options | changes)

    def _outcome(self, asked: np.ndarray, inclusion_probability: np.ndarray, expected: Callable) -> Outcome:
        given = np.where(asked, self.levels, np.int8(-1))
        errors = np.where(given >= 0, 0, expected(given) - self.truth)
        return Outcome(errors, asked, inclusion_probability, np.zeros((len(asked), 0)))

    def take(self, form: Form, seed: int) -> Outcome:
        work = form.field(self.levels, np.random.default_rng(seed))
        outcome = self._outcome(work.core | work.probed, work.inclusion_probability, self.model.expected)
        if self.constraints.scores is None:
            return outcome
        scored = self.constraints.estimate_scores(work.levels, map(self.model.condition, work.levels))
        return outcome._replace(standard_errors=scored[:, :, 1])

    def take_start(self, longest: int, n_core: int, n_probes: int, seed: int = 0) -> Outcome:
        """The first `n_core` questions of the longest core, and then probes."""
        if n_core and not self._cores:
            form = self.form(longest, probes=0)
            self._cores = [form.walk(levels) for levels in self.levels]
        cores = [core[:n_core] for core in self._cores] if n_core else [[]] * len(self.levels)
        skip_logic, askable = self.constraints.skip_logic, self.constraints.askable
        work = fieldwork.simulate(cores, skip_logic, askable, n_probes, self.levels, np.random.default_rng(seed))
        return self._outcome(work.core | work.probed, work.inclusion_probability, self.model.expected)

    @cached_property
    def _covariance(self) -> Covariance:
        return Covariance.of(self.regression.covariance_)

    def fixed_order(self, length: int) -> np.ndarray:
        """The best fixed form's list. It is longer than the form if skip logic may pass over some of it."""
        constraints = self.constraints
        size = length + len(constraints.skip_logic.filtered)
        objective = constraints.objective(np.full(self.levels.shape[1], -1))
        first = np.array(self._first[:size], dtype=int)
        return fixed_list(self._covariance, objective, constraints.askable, size, first, constraints.quota([]))

    def take_fixed(self, length: int) -> Outcome:
        """Everybody goes down one list, passing over what does not apply, until they have been asked enough."""
        order = self.fixed_order(length)
        applies = self.constraints.skip_logic.open(self.levels)[:, order]
        asked = np.zeros(self.levels.shape, dtype=bool)
        asked[:, order] = applies & (applies.cumsum(axis=1) <= length)
        return self._outcome(asked, asked * 1.0, lambda rows: [self.regression.guess(row).expected for row in rows])
