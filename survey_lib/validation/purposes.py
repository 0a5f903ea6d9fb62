"""The form for each purpose, beside what one could do with no model: a fixed form, a random split, fewer interviews."""

import numpy as np
import pandas as pd

from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.form.matching import agreement, completed_probabilities
from survey_lib.form.probes import PROBES_FOR
from survey_lib.validation.folds import Outcome
from survey_lib.validation.lengths import FIXED, Validation

NAMES = {"people": "For people", "both": "For both", "population": "For the population"}
SPLIT, FULL = "Random split", "Fewer full interviews"


def purpose_of(validation: Validation) -> str:
    """The purpose that the user's form serves, going by its probes."""
    return next((name for name, probes in PROBES_FOR.items() if probes == validation.options["probes"]), "both")


def outcomes(validation: Validation, length: int) -> dict[str, Outcome]:
    """Each way of asking `length` questions, put to the held-out respondents."""
    found = {
        name: validation.outcome(length)
        if purpose == purpose_of(validation)
        else validation.approximate_outcome(length, PROBES_FOR[purpose])
        for purpose, name in NAMES.items()
    }
    random = found[NAMES["population"]]
    split = random._replace(errors=validation.nothing_asked.errors * ~random.asked)  # the same, but predicting nothing
    return found | {FIXED: validation.fixed(length), SPLIT: split}


def worth(validation: Validation, outcome: Outcome) -> pd.Series:
    """For each question, the full interviews that would be as precise as one of these. It is NaN with no figure."""
    everything = outcome._replace(errors=outcome.errors * 0, inclusion_probability=np.ones(outcome.errors.shape))
    return (validation.margins(everything, 1) / validation.margins(outcome, 1)) ** 2


def _beliefs(validation: Validation, asked: np.ndarray) -> np.ndarray:
    """(n, d, L): the probabilities after the questions `asked`, each from a model that has not seen that person."""
    given = np.where(asked, validation.held_out.levels, -1)
    by_fold = np.split(given, np.cumsum([len(fold.levels) for fold in validation.folds[:-1]]))
    return np.vstack([*map(completed_probabilities, (fold.model for fold in validation.folds), by_fold)])


def guessed_right(validation: Validation, asked: np.ndarray) -> tuple[float, float]:
    """How often the likeliest answer to an unasked question is the real one, and how often the commonest answer is."""
    levels = validation.held_out.levels
    guesses = _beliefs(validation, asked).argmax(axis=2), validation.sample.counts().argmax(axis=1)
    ours, commonest = ((guess == levels)[~asked & (levels >= 0)].mean() for guess in guesses)
    return ours, commonest


def best_match_found(validation: Validation, asked: np.ndarray, profiles: pd.DataFrame, predict: bool = True) -> float:
    """How often the best match, after the questions `asked`, is also the best by all of a person's real answers."""
    levels, codes, questions = validation.held_out.levels, profiles.to_numpy(), validation.questions
    is_level = levels[:, :, None] == np.arange(validation.held_out.n_levels.max())
    truth = np.where(levels[:, :, None] >= 0, is_level, np.nan)
    beliefs = _beliefs(validation, asked) if predict else np.where(asked[:, :, None], truth, np.nan)
    full, short = (np.nan_to_num(agreement(each, codes, questions)) for each in (truth, beliefs))
    # Candidates can be both the respondents and the profiles, and finding oneself is too easy.
    is_own = full > 1 - 1e-9
    is_own &= is_own.sum(axis=0) == 1
    full[is_own] = short[is_own] = -1
    is_best, is_chosen = (each >= each.max(axis=1, keepdims=True) - 1e-9 for each in (full, short))
    return float(np.mean((is_best & is_chosen).sum(axis=1) / is_chosen.sum(axis=1)))  # a tie is drawn by lot


def share_asked(validation: Validation, outcome: Outcome) -> float:
    """How much of a full interview one of these costs."""
    return outcome.asked.sum() / SkipLogic(validation.questions).open(validation.held_out.levels).sum()


def compare(
    validation: Validation, length: int, sample_size: int, profiles: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row for each way. `typical` and `worst` are what `sample_size` interviews are worth, in full ones."""
    rows, ways = {}, outcomes(validation, length)
    applies = SkipLogic(validation.questions).open(validation.held_out.levels)
    for name, outcome in ways.items():
        each = sample_size * worth(validation, outcome)
        # Each fold has a form of its own, so the questions that get a figure are counted in one of them.
        figures = ((outcome.inclusion_probability > 0) | ~applies)[: len(validation.folds[0].levels)].all(axis=0).sum()
        is_random = ((outcome.inclusion_probability > 0) & (outcome.inclusion_probability < 1)).any()
        worths = each if is_random or figures == len(each) else each[:0]
        rows[name] = {"people": sample_size, "recovered": validation.recovers(outcome).estimate}
        rows[name] |= {"figures": figures, "typical": worths.median(), "worst": worths.min()}
        if profiles is not None:
            rows[name]["match"] = best_match_found(validation, outcome.asked, profiles, predict=name != SPLIT)

    fewer = sample_size * share_asked(validation, ways[SPLIT])
    rows[FULL] = {
        "people": fewer,
        "recovered": 1,
        "figures": len(validation.questions),
        "typical": fewer,
        "worst": fewer,
    }
    rows[FULL] |= {} if profiles is None else {"match": 1}
    return pd.DataFrame.from_dict(rows, "index")


def readable(comparison: pd.DataFrame) -> pd.DataFrame:
    """`compare`'s table, as the report shows it."""

    def full_interviews(row: pd.Series) -> str:
        if pd.isna(row["typical"]):
            return f"only for {row['figures']:.0f} of the questions" if row["figures"] else "none"
        return f"{row['typical']:,.0f} (at worst {row['worst']:,.0f})"

    shown = {
        "People reached": comparison["people"].map("{:,.0f}".format),
        "Each person recovered": comparison["recovered"].map("{:z.0%}".format),
    }
    if "match" in comparison:
        shown["Best match found"] = comparison["match"].map("{:.0%}".format)
    return pd.DataFrame(shown | {"Population figures, in full interviews": comparison.apply(full_interviews, axis=1)})
