"""How well a shortened survey predicts respondents whom the model has not seen."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from survey_lib.baselines.fixed_form import FixedFormBaseline
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.dral.calibrated import CalibratedDRAL
from survey_lib.experiment.protocol import METRICS, interview_errors, reply, score
from survey_lib.form.tree import Form
from survey_lib.responses import Responses
from survey_lib.sources import usable

MAX_ROWS, MAX_ANSWERS = 10_000, 2_000_000  # to train on; more would take long and add little
HELD_OUT, FOLDS, LONGEST = 400, 5, 60


def training_sample(responses: Responses, seed: int = 0) -> Responses:
    """Everyone, or in a very large survey a random sample."""
    rows = np.random.default_rng(seed).permutation(len(responses))[:MAX_ROWS]
    return responses.take(np.sort(rows[(responses.levels >= 0).sum(axis=1)[rows].cumsum() <= MAX_ANSWERS]))


class Validation:
    """Five-fold cross-validation, stopped once enough respondents are held out. Incomplete rows count too."""

    def __init__(
        self, responses: Responses, length: int = 0, required: Sequence[Hashable] = (),
        excluded: Sequence[Hashable] = (), seed: int = 0,
    ) -> None:  # fmt: skip
        responses = usable(responses)
        self.questions, self.required, self.excluded = responses.questions, required, excluded
        self.longest = min(len(self.questions) - max(1, len(set(excluded))), max(LONGEST, length, len(required)))
        self.folds: list[tuple[CalibratedDRAL, Responses]] = []
        errors: dict[str, list[np.ndarray]] = {"CalibratedDRAL": [], "Best fixed form": []}
        enough = HELD_OUT if len(self.questions) <= 150 else HELD_OUT // 4  # wide rows are slow, and say more each
        for rows in np.array_split(np.random.default_rng(seed).permutation(len(responses)), FOLDS):
            if wanted := enough - len(errors["CalibratedDRAL"]):
                held_out = responses.take(rows[:wanted])
                train = training_sample(responses.take(~np.isin(np.arange(len(responses)), rows[:wanted])), seed)
                self.folds.append((CalibratedDRAL().fit(train), held_out))
                for name, model in zip(errors, (self.folds[-1][0], FixedFormBaseline().fit(train)), strict=True):
                    for levels in held_out.levels:
                        errors[name].append(
                            interview_errors(model, levels, self.longest, required=required, excluded=excluded)
                        )
        self._errors = {name: np.array(each) for name, each in errors.items()}

        # The same tidy table as a `Study` gives, with each held-out respondent as a trial.
        scores = np.array([score(each, self.questions) for each in self._errors.values()])
        levels = [list(errors), range(scores.shape[1]), range(self.longest + 1)]
        index = pd.MultiIndex.from_product(levels, names=["method", "trial", "k"])
        self.errors = pd.DataFrame(scores.reshape(-1, len(METRICS)), index, METRICS).reset_index()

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
        level = np.arange(interview.belief.probabilities.shape[1])
        real = (interview.available & (levels >= 0))[:, None] & (level < np.diff(model.bank_.first)[:, None] + 1)
        predicted.append(interview.belief.probabilities[real])
        chosen.append((level == levels[:, None])[real])
    return pd.DataFrame({"predicted": np.concatenate(predicted), "observed": np.concatenate(chosen)})


def reliability(forecast: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Predicted against observed frequency in ten equal bins, and their mean gap: the expected calibration error."""
    bins = forecast.groupby(np.minimum(forecast["predicted"] * 10 // 1, 9))
    table = bins.mean()
    return table, float(((table["predicted"] - table["observed"]).abs() * bins.size()).sum() / max(len(forecast), 1))
