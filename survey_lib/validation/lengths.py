"""What a form of each length loses, question by question and score by score."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from survey_lib._utils import progress
from survey_lib.claims import Gap, gap
from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.form.form import count_probes
from survey_lib.responses import Responses
from survey_lib.scores import Scores
from survey_lib.validation.folds import Fold, Outcome, fit_all, folds, training_sample

ADAPTIVE, FIXED = "Adaptive form", "Best fixed form"
LONGEST = 60  # questions, unless more are asked for


class Validation:
    """Cross-validation of the form as it is fielded, probes included. Incomplete rows count too.

    `pooled` are later respondents, who are learned from but never tested on. `tested` is how many people to test on,
    by default 400, or 100 in a wide survey. `options` go to `Form`.
    `model` is the one to field: it has learned from `sample`, which leaves nobody out unless the survey is very large.
    """

    def __init__(
        self, responses: Responses, length: int = 0, required: Sequence[Hashable] = (),
        excluded: Sequence[Hashable] = (), seed: int = 0, *, pooled: Sequence[pd.DataFrame] = (), tested: int = 0,
        **options: Any,
    ) -> None:  # fmt: skip
        self.options = {"required": required, "excluded": excluded, "probes": None, **options}
        self.questions, self.importance, self.seed = responses.questions, responses.importance(), seed
        self.scores = Scores(options["scores"], self.questions) if options.get("scores") else None
        _require_possible(responses, length, required, excluded)
        splits = list(folds(responses.usable(), seed, pooled, tested))
        self.held_out = Responses(np.vstack([held_out.levels for _, held_out in splits]), self.questions)
        self.sample = training_sample(responses.pool(*pooled), seed)
        self.model, *models = fit_all([self.sample, *(train for train, _ in splits)])
        self.folds = [Fold(model, *split, self.options) for model, split in zip(models, splits, strict=True)]
        self.shortest = self.folds[0].shortest
        self.longest = max(min(self.folds[0].askable - (not excluded), max(LONGEST, length)), self.shortest)
        self._outcomes: dict[str, Outcome] = {}

    def outcome(self, length: int, **changes: Any) -> Outcome:
        """Of the form of this length. In each fold it is built without the people who then take it."""
        key = repr((length, self.options | changes))
        if key not in self._outcomes:
            self._outcomes[key] = _stack(fold.take(fold.form(length, **changes), self.seed) for fold in self.folds)
        return self._outcomes[key]

    def fixed(self, length: int) -> Outcome:
        """The same for the best fixed form, aimed at the same things."""
        return _stack(fold.take_fixed(length) for fold in self.folds)

    @cached_property
    def nothing_asked(self) -> Outcome:
        return _stack(fold.take_start(0, 0, 0) for fold in self.folds)

    def loss(self, outcome: Outcome) -> np.ndarray:
        """Each respondent's mean squared error: in the scores if there are any, or over the whole questionnaire."""
        if self.scores:
            return pd.DataFrame(self._score_errors(outcome.errors, self.scores.alike) ** 2).mean(axis=1).to_numpy()
        # A blank cannot be scored. Every answer that was given counts alike, at every length and for every form.
        typical_answers = (self.held_out.levels >= 0).sum(axis=1).mean()
        return np.nansum(outcome.errors**2 * self.importance, axis=1) / typical_answers

    @staticmethod
    def _score_errors(errors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(errors) @ (matrix != 0).T, np.nan, np.nan_to_num(errors) @ matrix.T)

    @cached_property
    def errors(self) -> pd.DataFrame:
        """Both forms' `loss` at every length, as `whole` in the same tidy table as a `Study` gives."""
        tables = []
        with progress.bar(self.longest + 1, "length", desc="Testing", delay=2) as bar:
            for k in range(self.longest + 1):
                for name, outcome in ((ADAPTIVE, self._nearly(k, self.options["probes"])), (FIXED, self.fixed(k))):
                    tables.append(pd.DataFrame({"method": name, "k": k, "whole": self.loss(outcome)}))
                bar.update()
        return pd.concat(tables).rename_axis("trial").reset_index()

    def _nearly(self, length: int, wanted: int | str | None) -> Outcome:
        """`outcome`, but quicker: the core is the start of the longest one."""
        fixed = self.folds[0].fixed
        probes = count_probes(min(wanted, max(length - fixed, 0)) if isinstance(wanted, int) else wanted, length, fixed)
        return _stack(fold.take_start(self.longest, length - probes, probes, self.seed) for fold in self.folds)

    def recovers(self, outcome: Outcome) -> Gap:
        """The share of the variance that is known or predicted, with its 95% interval."""
        lost = gap(pd.DataFrame(self.loss(outcome)), pd.DataFrame(self.loss(self.nothing_asked)), [0])
        return Gap(-lost.estimate, -lost.high, -lost.low)

    def recovered(self, method: str = ADAPTIVE) -> pd.Series:
        """That share at each length."""
        whole = self.errors[self.errors["method"] == method].pivot(index="trial", columns="k", values="whole")
        return (1 - whole.mean() / whole.notna().mul(whole[0], axis=0).where(whole.notna()).mean().clip(1e-12)).dropna()

    def recommended(self) -> int:
        """The length beyond which a question recovers less than its own share, 1/d, of the variance."""
        recovered = self.recovered()
        gain = (recovered - recovered.index / len(self.questions)).loc[self.shortest :]
        return int(gain.idxmax()) if len(gain) else self.shortest

    def as_fielded(self, length: int, budget: int | None = None) -> pd.Series:
        """Each held-out respondent's `loss`."""
        return pd.Series(self.loss(self.outcome(length, **({"budget": budget} if budget else {})))).dropna()

    def predicted(self, length: int) -> float:
        """The share of the variance of the answers that were *not* asked which the predictions explain."""
        outcome = self.outcome(length)
        after, before = (
            np.nansum(e**2 * self.importance * ~outcome.asked) for e in (outcome.errors, self.nothing_asked.errors)
        )
        return float(1 - after / before) if before else np.nan

    def by_question(self, length: int) -> pd.DataFrame:
        """How often each question is asked, and how well it is predicted when it is not."""
        outcome, names = self.outcome(length), self.held_out.names
        after = pd.DataFrame(outcome.errors**2, columns=names).mask(outcome.asked)
        before = pd.DataFrame(self.nothing_asked.errors**2, columns=names).where(after.notna())
        table = {"error if not asked": after.mean(), "variance explained": 1 - after.mean() / before.mean()}
        table = {key: values.where(after.count() >= 10) for key, values in table.items()}
        return pd.DataFrame({"asked": pd.Series(outcome.asked.mean(axis=0), names), **table})

    def by_score(self, length: int) -> pd.DataFrame:
        """Each score beside the full questionnaire's, for those who answered all of its questions."""
        if not self.scores:
            raise ValueError("there are no scores: pass scores= to Validation")
        outcome, truth = self.outcome(length), pd.DataFrame(self.scores.of(self.held_out.to_numpy()))
        ours, fixed = (
            pd.DataFrame(self._score_errors(each.errors, self.scores.matrix)) for each in (outcome, self.fixed(length))
        )
        table = {
            "questions asked": outcome.asked.mean(axis=0) @ self.scores.members.T,
            "correlation": truth.corrwith(truth + ours),
            "correlation, fixed form": truth.corrwith(truth + fixed),
            "typical error": (ours**2).mean() ** 0.5,
            "coverage": (ours.abs() <= 1.96 * outcome.score_spread + 1e-9).where(ours.notna()).astype(float).mean(),
        }
        return pd.DataFrame(table).set_axis(self.scores.names)

    def trade(self, length: int, sample_size: int) -> pd.DataFrame:
        """A row for each number of probes: what is recovered of each person, and the margins of error in the means."""
        fixed, rows = self.folds[0].fixed, {}
        chosen, most = (count_probes(probes, length, fixed) for probes in (self.options["probes"], "all"))
        for probes in sorted({0, chosen, count_probes(None, length, fixed), most // 2, most}):
            outcome = self.outcome(length) if probes == chosen else self._nearly(length, probes)
            margins = self.margins(outcome, sample_size)
            known = margins.dropna() if probes else margins[:0]
            rows[probes] = self.recovers(outcome).estimate, known.median(), known.max(), margins.count()
        columns = ["recovered", "typical margin", "widest margin", "questions estimated"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("probes")

    def margins(self, outcome: Outcome, sample_size: int) -> pd.Series:
        """The 95% margin of error to expect in each question's mean, as a share of its scale; NaN if it has none."""
        applies = SkipLogic(self.questions).open(self.held_out.levels)  # a figure is among these people alone
        truth = self.held_out.to_frame().where(applies)
        # Var(z) = Var(y) + E[(1 / pi - 1) (y - f)^2], and a question goes unasked with chance 1 - pi.
        inclusion_probability = np.where(
            (outcome.inclusion_probability > 0) | truth.isna(), outcome.inclusion_probability.clip(1e-9), 0
        )
        added = (
            pd.DataFrame(outcome.errors**2 / inclusion_probability.clip(1e-9), columns=truth.columns)
            .where(applies)
            .mean()
        )
        spans = np.array([question.codes[-1] - question.codes[0] for question in self.questions])
        margins = 1.96 * np.sqrt((truth.var() + added) / (sample_size * truth.notna().mean())) / spans
        return margins.where((inclusion_probability > 0).all(axis=0))


def _require_possible(
    responses: Responses, length: int, required: Sequence[Hashable], excluded: Sequence[Hashable]
) -> None:
    """Refuse a mistake before anything is fitted."""
    if unknown := {*required, *excluded} - set(responses.names):
        raise ValueError(f"{min(unknown, key=str)!r} is not one of the survey's questions")
    if both := set(required) & set(excluded):
        raise ValueError(f"{min(both, key=str)!r} cannot be both required and never asked")
    least, most = max(1, len(set(required))), len(responses.questions) - len(set(excluded))
    if length and not least <= length <= most:
        raise ValueError(f"the number of questions must be from {least} to {most}")


def _stack(outcomes: Iterable[Outcome]) -> Outcome:
    return Outcome(*map(np.concatenate, zip(*outcomes, strict=True)))
