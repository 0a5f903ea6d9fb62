"""The paper's regression baselines (Algorithms 2 to 4), fitted by statsmodels."""

import warnings
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from survey_lib._utils.argmax import best
from survey_lib._utils.arguments import require_count
from survey_lib.baselines.base import Baseline, Fit
from survey_lib.responses import Responses


def _fit(target: Any, design: Any) -> Any:
    from statsmodels.regression.linear_model import OLS  # a second to import, and most notebooks never need it

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*(rank.deficient|singular).*")
        return OLS(target, design, hasconst=True, missing="none").fit()


def least_squares(target: np.ndarray, design: np.ndarray) -> Any:
    """OLS whose first column is the constant. Collinear answers get the minimum-norm solution."""
    result = _fit(target, design)
    relative = result.model.wexog_singular_values / result.model.wexog_singular_values.max()
    if not ((relative > 1e-15) & (relative < 1e-9)).any():
        return result
    # statsmodels took a rounding error for a real direction. Rows that act as a faint ridge pin it to zero.
    size = design.shape[1]
    padded = np.concatenate([target, np.zeros((size, *target.shape[1:]))])
    return _fit(padded, np.vstack([design, 1e-4 * np.eye(size)]))


def with_constant(columns: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(columns)), columns])


class Regression(Baseline):
    def design(self, j: int, asked: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """The training rows, design matrix and column names of the regression that predicts question j."""
        raise NotImplementedError

    def regression(self, question: Hashable, given: Iterable[Hashable] = ()) -> Any:
        """The statsmodels result behind the prediction of `question`, once the questions `given` are answered."""
        interview = self.interview()
        j, asked = interview.position(question), np.array(sorted(interview.positions(given)), dtype=int)
        rows, design, names = self.design(j, asked)
        model = least_squares(self.data_[rows, j], design).model
        return _fit(pd.Series(model.endog, name=str(question)), pd.DataFrame(model.exog, columns=["const", *names]))

    def named(self, columns: Iterable[int]) -> list[str]:
        return [str(self.names_[k]) for k in columns]


class LinearBaseline(Regression):
    """Algorithm 2: regress every question on those asked, and ask the one with the largest training error."""

    needs_complete_rows = True

    def design(self, j: int, asked: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
        return self.observed_[:, j], with_constant(self.data_[:, asked]), self.named(asked)

    def solve(self, asked: np.ndarray) -> Fit:
        # argmin sum_i (b_j + sum_k w_kj D_ik - D_ij)^2. Every j has the same design, so one fit serves them all.
        design = with_constant(self.data_[:, asked])
        params = least_squares(self.data_, design).params.reshape(len(asked) + 1, -1)
        return Fit(params[0], params[1:], self.mean_squared(design @ params))


class CompleteCaseBaseline(Regression):
    """Algorithm 3: regress on as many asked questions as leave `min_rows` (the paper's K) complete respondents."""

    def __init__(self, min_rows: int = 50) -> None:
        self.min_rows = min_rows

    def learn(self, responses: Responses) -> None:
        require_count("min_rows", self.min_rows, 1)
        super().learn(responses)
        self._regressions: dict[tuple, tuple[np.ndarray, float]] = {}
        self._variances = self.mean_squared(self.means_)
        self._answered = np.ascontiguousarray(np.packbits(self.observed_.T, axis=1))  # a bit for each respondent
        # Subsets grow in the order in which this method asks, whatever order the answers arrived in.
        self.order_: list[int] = []
        available = np.ones(len(self.means_), dtype=bool)
        while available.any():
            self.order_.append(
                best(self.solved(np.flatnonzero(~available)).training_error * self.importance_, available)
            )
            available[self.order_[-1]] = False

    def _subsets(self, asked: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The asked questions in order; and for each target, which of them it keeps, and its complete rows."""
        wanted = set(asked.tolist())
        ordered = np.array([k for k in self.order_ if k in wanted], dtype=int)
        rows, keeps = self._answered.copy(), np.zeros((len(self.means_), len(asked)), dtype=bool)
        for position, k in enumerate(ordered):
            complete = rows & self._answered[k]
            keeps[:, position] = np.bitwise_count(complete).sum(axis=1) >= self.min_rows
            np.copyto(rows, complete, where=keeps[:, position, None])
        return ordered, keeps, np.unpackbits(rows, axis=1, count=len(self.data_)).view(bool)

    def design(self, j: int, asked: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
        ordered, keeps, rows = self._subsets(asked)
        subset = ordered[keeps[j]]
        return rows[j], with_constant(self.data_[rows[j]][:, subset]), self.named(subset)

    def solve(self, asked: np.ndarray) -> Fit:
        fit = Fit(self.means_.copy(), np.zeros((len(asked), len(self.means_))), self._variances.copy())
        ordered, keeps, rows = self._subsets(asked)
        keeps[asked] = False
        subsets = {j: ordered[keeps[j]] for j in np.flatnonzero(keeps.any(axis=1)).tolist()}  # others keep the mean
        shared: dict[tuple[bytes, bytes], list[int]] = {}
        for j, subset in subsets.items():
            if (j, subset.tobytes()) not in self._regressions:
                shared.setdefault((keeps[j].tobytes(), rows[j].tobytes()), []).append(j)
        for group in shared.values():  # targets with the same rows and subset share one fit
            subset, data = subsets[group[0]], self.data_[rows[group[0]]]
            design = with_constant(data[:, subset])
            params = least_squares(data[:, group], design).params.reshape(len(subset) + 1, -1)
            errors = ((design @ params - data[:, group]) ** 2).mean(axis=0)
            for j, column, error in zip(group, params.T, errors, strict=True):
                self._regressions[j, subset.tobytes()] = column, error
        for j, subset in subsets.items():
            params, fit.training_error[j] = self._regressions[j, subset.tobytes()]
            fit.intercept[j], fit.weights[asked.searchsorted(subset), j] = params[0], params[1:]
        return fit


class MissingIndicatorBaseline(Regression):
    """Algorithm 4: regress each question on all the others, with a weight for each one's being missing."""

    def learn(self, responses: Responses) -> None:
        super().learn(responses)
        d = len(self.means_)
        self._missing = 1.0 - self.observed_
        self._columns = with_constant(np.hstack([self._filled, self._missing]))
        self.intercept_, self.weights_, self.missing_weights_ = self.means_.copy(), np.zeros((d, d)), np.zeros((d, d))
        for j in np.flatnonzero(self.observed_.any(axis=0)).tolist():
            rows, design, _ = self.design(j, self._rows)
            # With [design, target] = QR, the few rows of R give the same weights as all the respondents.
            few = np.asarray(np.linalg.qr(np.column_stack([design, self.data_[rows, j]]), mode="r"))
            params, others = least_squares(few[:, -1], few[:, :-1]).params, self._rows != j
            self.intercept_[j] = params[0]
            self.weights_[others, j], self.missing_weights_[others, j] = params[1:d], params[d:]

    def design(self, j: int, asked: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
        rows, others = self.observed_[:, j], self._rows != j
        columns = self._columns[rows][:, np.concatenate([[True], others, others])]
        names = [str(name) for name in self.names_[others].tolist()]
        return rows, columns, names + [f"{name} missing" for name in names]

    def solve(self, asked: np.ndarray) -> Fit:
        # x_j = b_j + sum over asked k of w_kj x_k + sum over unasked k of w~_kj
        intercept = self.intercept_ + np.delete(self.missing_weights_, asked, axis=0).sum(axis=0)
        training = (
            self._filled[:, asked] @ self.weights_[asked] + self._missing[:, asked] @ self.missing_weights_[asked]
        )
        return Fit(intercept, self.weights_[asked], self.mean_squared(intercept + training))


class RepairedMissingIndicatorBaseline(Baseline):
    """MIM, refitted on the asked questions alone, so that no weight stands for a question that was never asked."""

    def learn(self, responses: Responses) -> None:
        super().learn(responses)
        # Columns: the constant, the answers with 0 for missing, the indicators. Each target has its own rows.
        columns = with_constant(np.hstack([self._filled, ~self.observed_]))
        self._grams = np.array([columns[rows].T @ columns[rows] for rows in self.observed_.T])

    def solve(self, asked: np.ndarray) -> Fit:
        d, used = len(self.means_), np.concatenate([[0], 1 + asked, 1 + len(self.means_) + asked])
        gram, moment = self._grams[:, used[:, None], used], self._grams[self._rows, 1 + self._rows][:, used]
        # The normal equations of every target at once. A faint ridge picks the minimum-norm solution.
        params = np.linalg.solve(gram + 1e-6 * np.eye(len(used)), moment[:, :, None])[:, :, 0]
        squares, counts = self._grams[range(d), 1 + self._rows, 1 + self._rows], self._grams[:, 0, 0]
        error = (squares - (params * moment).sum(axis=1)) / np.maximum(counts, 1)
        return Fit(np.where(counts > 0, params[:, 0], self.means_), params[:, 1 : 1 + len(asked)].T, error)
