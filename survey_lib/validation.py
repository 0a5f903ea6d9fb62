"""How well a shortened survey predicts respondents whom the model has not seen."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.model_selection import KFold

from survey_lib.baselines.fixed_form import FixedFormBaseline
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.dral.calibrated import CalibratedDRAL
from survey_lib.experiment.protocol import METRICS, interview_errors, reply, score
from survey_lib.form.tree import Form
from survey_lib.model import SurveyModel
from survey_lib.responses import Responses

MAX_ROWS, MAX_ANSWERS = 10_000, 2_000_000  # to train on; more would take long and add little
HELD_OUT, FOLDS, LONGEST = 400, 5, 60


def training_sample(responses: Responses, seed: int = 0) -> Responses:
    """Everyone, or in a very large survey a random sample."""
    rows = np.random.default_rng(seed).permutation(len(responses))[:MAX_ROWS]
    return responses.take(np.sort(rows[(responses.levels >= 0).sum(axis=1)[rows].cumsum() <= MAX_ANSWERS]))


def folds(responses: Responses, seed: int = 0) -> Iterator[tuple[Responses, Responses]]:
    """Five-fold (training, held-out) splits, stopped once enough respondents are held out."""
    wanted = HELD_OUT if len(responses.questions) <= 150 else HELD_OUT // 4  # wide rows are slow, and say more each
    shuffled = np.random.default_rng(seed).permutation(len(responses))
    for _, fold in KFold(FOLDS).split(shuffled):
        if wanted:
            rows = shuffled[fold[:wanted]]
            wanted -= len(rows)
            yield training_sample(responses.take(np.setdiff1d(shuffled, rows)), seed), responses.take(rows)


class Validation:
    """Cross-validation of shorter interviews. Incomplete rows count too."""

    def __init__(
        self, responses: Responses, length: int = 0, required: Sequence[Hashable] = (),
        excluded: Sequence[Hashable] = (), seed: int = 0,
    ) -> None:  # fmt: skip
        self.questions, self.required, self.excluded = responses.questions, required, excluded
        self.longest = min(len(self.questions) - max(1, len(set(excluded))), max(LONGEST, length, len(required)))
        splits = list(folds(responses.usable(), seed))
        self.folds = [(CalibratedDRAL().fit(train), held_out) for train, held_out in splits]
        fixed = [(FixedFormBaseline().fit(train), held_out) for train, held_out in splits]
        self._errors = {"CalibratedDRAL": self._interview(self.folds), "Best fixed form": self._interview(fixed)}

    def _interview(self, fits: Sequence[tuple[SurveyModel, Responses]]) -> np.ndarray:
        """Errors as (held-out respondent, k, question)."""
        options = {"required": self.required, "excluded": self.excluded}
        people = [(model, levels) for model, held_out in fits for levels in held_out.levels]
        return np.array([interview_errors(model, levels, self.longest, **options) for model, levels in people])

    @cached_property
    def errors(self) -> pd.DataFrame:
        """The same tidy table as a `Study` gives, with each held-out respondent as a trial."""
        scores = np.array([score(each, self.questions) for each in self._errors.values()])
        levels = [list(self._errors), range(scores.shape[1]), range(self.longest + 1)]
        index = pd.MultiIndex.from_product(levels, names=["method", "trial", "k"])
        return pd.DataFrame(scores.reshape(-1, len(METRICS)), index, METRICS).reset_index()

    def recovered(self) -> pd.Series:
        """At each length, the share of the answers' variance that is known or predicted."""
        whole = self.errors[self.errors["method"] == "CalibratedDRAL"].groupby("k")["whole"].mean()
        return (1 - whole / max(whole[0], 1e-12)).dropna()

    def recommended(self) -> int:
        """The length beyond which a question recovers less than its own share, 1/d, of the variance."""
        recovered = self.recovered()
        return max(int((recovered - recovered.index / len(self.questions)).idxmax()), len(self.required), 1)

    def by_question(self, length: int) -> pd.DataFrame:
        """How often each question is asked, and how well it is predicted when it is not."""
        errors = self._errors["CalibratedDRAL"]
        after = pd.DataFrame(errors[:, min(length, self.longest)] ** 2, columns=[q.name for q in self.questions])
        before = pd.DataFrame(errors[:, 0] ** 2, columns=after.columns)
        explained = 1 - after.mean() / before.where(after.notna()).mean()
        table = {
            "asked": 1 - after.count() / before.count(),
            "error if not asked": after.mean(),
            "variance explained": explained,
        }
        return pd.DataFrame(table).assign(**{"variance explained": explained.where(after.count() >= 10)})

    def as_fielded(self, length: int, budget: int) -> pd.Series:
        """Each held-out respondent's error over the whole questionnaire, under a `Form` built without them."""
        errors = []
        for model, held_out in self.folds:
            form = Form(model, length, budget=budget, required=self.required, excluded=self.excluded)
            for levels, truth in zip(held_out.levels, held_out.to_numpy(), strict=True):
                asked = np.isin(np.arange(len(levels)), form.walk(levels))
                expected = model.condition(np.where(asked, levels, np.int8(-1))).expected
                unasked = pd.Series((expected - truth)[~asked] ** 2)
                errors.append(0.0 if asked.all() else unasked.mean() * (1 - asked.mean()))
        return pd.Series(errors).dropna()


def forecasts(model: BayesianModel, held_out: Responses, k: int) -> pd.DataFrame:
    """After k questions: the probability given to each level of each unasked question, and whether it was chosen."""
    predicted, chosen = [], []
    for levels in held_out.levels:
        interview = model.interview(max_questions=k)
        while (question := interview.next_question()) is not None:
            reply(interview, question, levels)
        level = np.arange(interview.bayesian_belief.probabilities.shape[1])
        real = (interview.available & (levels >= 0))[:, None] & (level < np.diff(model.bank_.first)[:, None] + 1)
        predicted.append(interview.bayesian_belief.probabilities[real])
        chosen.append((level == levels[:, None])[real])
    return pd.DataFrame({"predicted": np.concatenate(predicted), "observed": np.concatenate(chosen)})


def reliability(forecast: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Predicted against observed frequency in ten equal bins, and their mean gap: the expected calibration error."""
    predicted = forecast["predicted"].to_numpy()
    if not len(predicted):
        return forecast, np.nan
    observed, mean = calibration_curve(forecast["observed"], predicted, n_bins=10)
    counts = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], predicted))
    gap = np.average(np.abs(mean - observed), weights=counts[counts > 0])
    return pd.DataFrame({"predicted": mean, "observed": observed}), float(gap)
