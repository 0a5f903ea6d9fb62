"""What a form of each length loses, question by question and score by score."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from survey_lib._utils import progress
from survey_lib.claims import Gap, gap
from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.form.form import Form
from survey_lib.form.probes import count_probes
from survey_lib.responses import Responses
from survey_lib.scores import Scores
from survey_lib.validation.folds import Fold, Outcome, fit_all, folds, training_sample

ADAPTIVE, FIXED = "Adaptive form", "Best fixed form"
LONGEST = 60  # questions, unless more are asked for
POOR_PREDICTION = 0.1  # of the variance explained


class Validation:
    """Cross-validation of a form as it is fielded, probes included. Incomplete rows count too.

    Parameters
    ----------
    responses : Responses
        Answers to the full questionnaire.
    length : int, optional
        The length that is wanted. Lengths up to 60 are tested, or up to this if it is more.
    required, excluded : list of names, optional
        As for `Form`.
    seed : int, default 0
        The seed of the folds and the probes.
    pooled : list of DataFrame, optional
        Later respondents, who are learned from but never tested on.
    tested : int, optional
        How many people to test on. By default it is 400, or 100 in a survey of over 150 questions.
    **options
        The other parameters of `Form`, such as `probes` and `scores`.

    Attributes
    ----------
    model : CalibratedDRAL
        The model to field.
    sample : Responses
        What it learned from, which leaves nobody out unless the survey is very large.

    Examples
    --------
    >>> from survey_lib import simulate
    >>> from survey_lib.validation import Validation
    >>> validation = Validation(simulate(200, 10, n_traits=2).responses)
    >>> recovered = validation.recovered()
    >>> bool(0 < recovered[2] < recovered[5] < 1)
    True
    >>> validation.by_question(4).columns.tolist()
    ['asked', 'error if not asked', 'variance explained']
    """

    def __init__(
        self, responses: Responses, length: int = 0, required: Sequence[Hashable] = (),
        excluded: Sequence[Hashable] = (), seed: int = 0, *, pooled: Sequence[pd.DataFrame] = (), tested: int = 0,
        **options: Any,
    ) -> None:  # fmt: skip
        self.options = {"required": required, "excluded": excluded, "probes": None, **options}
        self.questions = responses.questions
        self.importance = responses.importance()
        self.seed = seed
        self.scores = Scores(options["scores"], self.questions) if options.get("scores") else None
        _require_possible(responses, length, required, excluded)
        splits = list(folds(responses.usable(), seed, pooled, tested))
        self.held_out = Responses(np.vstack([held_out.levels for _, held_out in splits]), self.questions)
        self.sample = training_sample(responses.pool(*pooled), seed)
        self.model, *models = fit_all([self.sample, *(train for train, _ in splits)])
        self.folds = [Fold(model, *split, self.options) for model, split in zip(models, splits, strict=True)]
        self.shortest = self.folds[0].shortest
        self.longest = max(min(self.folds[0].n_askable - (not excluded), max(LONGEST, length)), self.shortest)
        self._outcomes: dict[str, Outcome] = {}

    def form(self, length: int = 0, **more: Any) -> Form:
        """Make the form to field, from `model`.

        Parameters
        ----------
        length : int, optional
            Its length. By default it is the recommended one.
        **more
            Further parameters of `Form`, such as `purpose`.

        Returns
        -------
        Form
            With this validation's options.
        """
        length = length or self.recommended()
        return Form(self.model, length, **self._options_at(length) | more)

    def _options_at(self, length: int) -> dict[str, Any]:
        """A form that asks everything need not branch, except to follow skip logic."""
        fold = self.folds[0]
        asks_everything = length >= fold.n_askable and not fold.constraints.skip_logic.filtered
        return self.options | ({"budget": 1} if asks_everything else {})

    def outcome(self, length: int, **changes: Any) -> Outcome:
        """Field the form to the held-out respondents. In each fold it is built without those who then take it.

        Parameters
        ----------
        length : int
            The form's length.
        **changes
            Parameters of `Form` to use in place of this validation's own.

        Returns
        -------
        Outcome
            Each respondent's `errors`, what they were `asked`, and each question's `inclusion_probability`.
        """
        changes = self._options_at(length) | changes
        key = repr((length, changes))
        if key not in self._outcomes:
            self._outcomes[key] = _stack(fold.take(fold.form(length, **changes), self.seed) for fold in self.folds)
        return self._outcomes[key]

    def fixed(self, length: int) -> Outcome:
        """Field the best fixed form, aimed at the same things.

        Parameters
        ----------
        length : int
            The form's length.

        Returns
        -------
        Outcome
            As for `outcome`.
        """
        return _stack(fold.take_fixed(length) for fold in self.folds)

    @cached_property
    def nothing_asked(self) -> Outcome:
        """The `outcome` of a form with no questions, against which the others are measured."""
        return _stack(fold.take_start(0, 0, 0) for fold in self.folds)

    def loss(self, outcome: Outcome) -> np.ndarray:
        """Score each held-out respondent.

        Parameters
        ----------
        outcome : Outcome
            From `outcome` or `fixed`.

        Returns
        -------
        ndarray
            Their mean squared error: in the scores if there are any, or else over the whole questionnaire.
        """
        if self.scores:
            return (
                pd.DataFrame(self._score_errors(outcome.errors, self.scores.standardised) ** 2).mean(axis=1).to_numpy()
            )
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
                for name, outcome in (
                    (ADAPTIVE, self.approximate_outcome(k, self.options["probes"])),
                    (FIXED, self.fixed(k)),
                ):
                    tables.append(pd.DataFrame({"method": name, "k": k, "whole": self.loss(outcome)}))
                bar.update()
        return pd.concat(tables).rename_axis("trial").reset_index()

    def approximate_outcome(self, length: int, wanted: int | str | None) -> Outcome:
        """`outcome`, but quicker: the core is the start of the longest one.

        Parameters
        ----------
        length : int
            The form's length.
        wanted : int, "all" or None
            Its probes.

        Returns
        -------
        Outcome
            As for `outcome`.
        """
        fixed = self.folds[0].fixed
        probes = count_probes(min(wanted, max(length - fixed, 0)) if isinstance(wanted, int) else wanted, length, fixed)
        if length - probes > self.longest:
            return self.outcome(length, probes=probes)
        return _stack(fold.take_start(self.longest, length - probes, probes, self.seed) for fold in self.folds)

    def recovers(self, outcome: Outcome) -> Gap:
        """Measure the share of the variance that a form either asks for or predicts.

        Parameters
        ----------
        outcome : Outcome
            From `outcome` or `fixed`.

        Returns
        -------
        Gap
            That share, with its 95% interval.
        """
        lost = gap(pd.DataFrame(self.loss(outcome)), pd.DataFrame(self.loss(self.nothing_asked)), [0])
        return Gap(-lost.estimate, -lost.high, -lost.low)

    def recovered(self, method: str = ADAPTIVE) -> pd.Series:
        """Measure the share of the variance that is recovered, at every length.

        Parameters
        ----------
        method : {"Adaptive form", "Best fixed form"}
            Which form.

        Returns
        -------
        Series
            Indexed by length.
        """
        whole = self.errors[self.errors["method"] == method].pivot(index="trial", columns="k", values="whole")
        return (1 - whole.mean() / whole.notna().mul(whole[0], axis=0).where(whole.notna()).mean().clip(1e-12)).dropna()

    def recommended(self) -> int:
        """Choose a length.

        Returns
        -------
        int
            The length beyond which a question recovers less than its own share, 1 / d, of the variance. If the answers
            can hardly be predicted, it is the whole questionnaire.
        """
        return self._best_length() if self.is_predictable else self.folds[0].n_askable

    @cached_property
    def is_predictable(self) -> bool:
        """Do predictions explain a tenth of the unasked answers' variance, at the best length or with half asked?"""
        half = min(max(len(self.questions) // 2, self.shortest), self.longest)
        return any(
            self._explained(self.approximate_outcome(k, 0)) >= POOR_PREDICTION for k in (self._best_length(), half)
        )

    def _best_length(self) -> int:
        recovered = self.recovered()
        gain = (recovered - recovered.index / len(self.questions)).loc[self.shortest :]
        return int(gain.idxmax()) if len(gain) else self.shortest

    def as_fielded(self, length: int, budget: int | None = None) -> pd.Series:
        """Score a form with a given size of tree.

        Parameters
        ----------
        length : int
            The form's length.
        budget : int, optional
            The most nodes in its tree.

        Returns
        -------
        Series
            Each held-out respondent's `loss`.
        """
        return pd.Series(self.loss(self.outcome(length, **({"budget": budget} if budget else {})))).dropna()

    def predicted(self, length: int) -> float:
        """Measure the predictions alone, with no credit for the answers that were asked for.

        Parameters
        ----------
        length : int
            The form's length.

        Returns
        -------
        float
            The share of the unasked answers' variance that the predictions explain.
        """
        return self._explained(self.outcome(length))

    def _explained(self, outcome: Outcome) -> float:
        after, before = (
            np.nansum(e**2 * self.importance * ~outcome.asked) for e in (outcome.errors, self.nothing_asked.errors)
        )
        return float(1 - after / before) if before else np.nan

    def by_question(self, length: int) -> pd.DataFrame:
        """Measure each question.

        Parameters
        ----------
        length : int
            The form's length.

        Returns
        -------
        DataFrame
            How often each is asked, and how well it is predicted when it is not.
        """
        outcome, names = self.outcome(length), self.held_out.names
        after = pd.DataFrame(outcome.errors**2, columns=names).mask(outcome.asked)
        before = pd.DataFrame(self.nothing_asked.errors**2, columns=names).where(after.notna())
        table = {"error if not asked": after.mean(), "variance explained": 1 - after.mean() / before.mean()}
        table = {key: values.where(after.count() >= 10) for key, values in table.items()}
        return pd.DataFrame({"asked": pd.Series(outcome.asked.mean(axis=0), names), **table})

    def by_score(self, length: int) -> pd.DataFrame:
        """Set each score beside the full questionnaire's, for those who answered all of its questions.

        Parameters
        ----------
        length : int
            The form's length.

        Returns
        -------
        DataFrame
            For each score, its correlation, its typical error, and how often its 95% interval covers the truth.
        """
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
            "coverage": (ours.abs() <= 1.96 * outcome.standard_errors + 1e-9).where(ours.notna()).astype(float).mean(),
        }
        return pd.DataFrame(table).set_axis(self.scores.names)

    def trade(self, length: int, sample_size: int) -> pd.DataFrame:
        """Show the trade between knowing each person and knowing the population.

        Parameters
        ----------
        length : int
            The form's length.
        sample_size : int
            How many interviews are planned.

        Returns
        -------
        DataFrame
            A row for each number of probes: what is recovered of each person, and the margins of error in the means.
        """
        fixed, rows = self.folds[0].fixed, {}
        chosen, most = (count_probes(probes, length, fixed) for probes in (self.options["probes"], "all"))
        for probes in sorted({0, chosen, count_probes(None, length, fixed), most // 2, most}):
            outcome = self.outcome(length) if probes == chosen else self.approximate_outcome(length, probes)
            margins = self.margins(outcome, sample_size)
            known = margins.dropna() if probes else margins[:0]
            rows[probes] = self.recovers(outcome).estimate, known.median(), known.max(), margins.count()
        columns = ["recovered", "typical margin", "widest margin", "questions estimated"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("probes")

    def margins(self, outcome: Outcome, sample_size: int) -> pd.Series:
        """Forecast the precision of the population's figures.

        Parameters
        ----------
        outcome : Outcome
            From `outcome` or `fixed`.
        sample_size : int
            How many interviews are planned.

        Returns
        -------
        Series
            The 95% margin of error in each question's mean, as a share of its scale, or NaN if it gets no figure.
        """
        applies = SkipLogic(self.questions).open(self.held_out.levels)  # a figure is among these people alone
        truth = self.held_out.to_frame().where(applies)
        pi = outcome.inclusion_probability
        pi = np.where((pi > 0) | truth.isna(), pi.clip(1e-9), 0)
        # Var(z) = Var(y) + E[(1 / pi - 1) (y - f)^2]
        # An error is nonzero only if the question is unasked, with probability 1 - pi, so the last term is this:
        added = pd.DataFrame(outcome.errors**2 / pi.clip(1e-9), columns=truth.columns).where(applies).mean()
        n_answers = sample_size * truth.notna().mean()
        spans = np.array([question.codes[-1] - question.codes[0] for question in self.questions])
        margins = 1.96 * np.sqrt((truth.var() + added) / n_answers) / spans
        return margins.where((pi > 0).all(axis=0))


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
