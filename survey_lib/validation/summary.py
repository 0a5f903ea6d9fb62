"""The plain sentences that open a report on a shortened survey.

Each figure is measured on people who took this form, at this length, and whom its model had not seen.
"""

import re
from collections import Counter

import numpy as np
import pandas as pd

from survey_lib.claims import gap
from survey_lib.form.answerable import unanswerable
from survey_lib.form.form import Form
from survey_lib.labels import listed
from survey_lib.responses import Responses
from survey_lib.validation import purposes
from survey_lib.validation.lengths import POOR_PREDICTION, Validation

POOR_SCORE = 0.8  # a correlation with the full score
SMALL_GAIN = 1.1  # in the worth of an interview, over a random split's


def decision(validation: Validation, form: Form, responses: Responses, sample_size: int) -> str:
    paragraphs = [_length(validation, form)]
    if form.length < form.askable.sum():
        paragraphs += [_branching(validation, form), _loss(validation, form), _poorly_known(validation, form)]
        paragraphs += [_matches(validation, form), _adapting(validation, form)]
    paragraphs += [
        _population(validation, form, sample_size),
        _not_collected(form, responses),
        validation.sample.seldom_answered(),
        unanswerable(form),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _length(validation: Validation, form: Form) -> str:
    asks = f"The form asks {form.length} of the {len(validation.questions)} questions."
    if validation.is_predictable:
        return f"{asks} The recommended length is {validation.recommended()}."
    return (
        "This survey is not worth shortening. Its answers say too little about one another, so a question that is left "
        f"out is simply lost. We recommend asking them all, of fewer people if you must. {asks}"
    )


def _branching(validation: Validation, form: Form) -> str:
    """The tree has a limited size, so a form may stop adapting well before it ends."""
    people, core = validation.held_out.levels, form.length - form.probes
    if not core:
        return "Every question is drawn at random, so it does not adapt."
    depths = [min(len(form.tree.branch(levels)[0]), core - 1) for levels in people]  # the last answer chooses nothing
    if len({frozenset(form.walk(levels)) for levels in people}) == 1:
        text = f"It does not adapt: everybody gets the same {core}."
    elif min(depths) == core - 1:
        text = f"It branches on each of a person's first {core - 1} answers."
    elif np.median(depths) > core - 2:
        text = f"It branches on each of a typical person's first {core - 1} answers, and on fewer of some people's."
    else:
        text = (
            f"It branches on only the first {np.median(depths):.0f} of a typical person's answers. Those choose a list "
            f"that takes it to {core} questions, and later answers do not change that list."
        )
    return text + f" It ends with {form.probes} drawn at random." * bool(form.probes)


def _loss(validation: Validation, form: Form) -> str:
    ours, fixed = (validation.recovers(of(form.length)) for of in (validation.outcome, validation.fixed))
    text = (
        f"It recovers {ours.estimate:.0%} of the differences between people's {'scores' if form.scores else 'answers'} "
        f"(95% interval {ours.low:.0%} to {ours.high:.0%}), and loses the rest. The best fixed form of this length "
        f"recovers {fixed.estimate:.0%}."
    )
    if not validation.predicted(form.length) > 0.05:
        return f"{text} That is only what it asks for: it predicts the other answers hardly better than averages do."
    right, commonest = purposes.guessed_right(validation, validation.outcome(form.length).asked)
    return (
        f"{text} Where it does not ask, its best guess is the person's exact answer {right:.0%} of the time. Guessing "
        f"the commonest answer is right {commonest:.0%} of the time."
    )


def _poorly_known(validation: Validation, form: Form) -> str:
    if form.scores:
        correlation = validation.by_score(form.length)["correlation"].sort_values()
        weak = correlation[correlation < POOR_SCORE]
        if len(weak):
            return f"Poorly known for each person (a correlation under {POOR_SCORE}): {listed(weak.index)}."
        return f"Every score correlates at least {correlation.min():.2f} with the full questionnaire's."
    quality = validation.by_question(form.length).sort_values("variance explained")
    weak = quality[(quality["variance explained"] < POOR_PREDICTION) & (quality["asked"] < 0.9)]
    return f"Hardly better than a guess, for those who are not asked them: {listed(weak.index)}." * bool(len(weak))


def _matches(validation: Validation, form: Form) -> str:
    if form.profiles is None:
        return ""
    adaptive, fixed = (of(form.length).asked for of in (validation.outcome, validation.fixed))
    ours, theirs = (purposes.best_match_found(validation, asked, form.profiles) for asked in (adaptive, fixed))
    alone = purposes.best_match_found(validation, fixed, form.profiles, predict=False)
    return (
        f"Of the {len(form.profiles):,} profiles, which cover {form.profiles.notna().any().sum()} questions, it finds "
        f"the full questionnaire's best match for {ours:.0%} of people. The best fixed form finds it for {theirs:.0%} "
        f"with the same predictions, and for {alone:.0%} from its own questions alone."
    )


def _adapting(validation: Validation, form: Form) -> str:
    """Would something simpler serve this purpose as well?"""
    ways = purposes.outcomes(validation, form.length)
    if purposes.purpose_of(validation) == "population":
        ours, split = (
            purposes.worth(validation, ways[name]) for name in (purposes.NAMES["population"], purposes.SPLIT)
        )
        text = "The model adds little here: a plain random split, with plain averages, is nearly as precise."
        return text * bool(ours.median() < SMALL_GAIN * split.median())
    adaptive, fixed = (pd.DataFrame(validation.loss(ways[name])) for name in (purposes.NAMES["people"], purposes.FIXED))
    if gap(adaptive, fixed, [0]).high < 0:
        return ""
    names = validation.held_out.select(validation.folds[0].fixed_order(form.length)).names
    return (
        "Adapting is not worth it here: even with no random questions, it is not clearly better than asking everybody "
        f"the same ones. To know each person, this list is about as good, and works on paper: {listed(names, 60)}."
    )


def _population(validation: Validation, form: Form, sample_size: int) -> str:
    outcome = validation.outcome(form.length)
    margins = validation.margins(outcome, sample_size)
    if not form.probes and margins.isna().any():
        return "It gives population figures only for questions that everybody is asked. For more, use --for both."
    text = (
        f"With {sample_size:,} interviews, a typical question's mean has a margin of error of "
        f"±{100 * margins.median():.1f} points out of 100."
    )
    if form.length < form.askable.sum():
        worth, cost = purposes.worth(validation, outcome).median(), purposes.share_asked(validation, outcome)
        text += f" They are worth {sample_size * worth:,.0f} full interviews, and cost as many questions as "
        text += f"{sample_size * cost:,.0f}."
        if worth < cost and purposes.purpose_of(validation) == "both":
            text += " So if population figures are all that you want, use --for population."
    lacking = margins.index[margins.isna()]
    return text + (f" There will be no population figure for {listed(lacking)}." if len(lacking) else "")


def _not_collected(form: Form, responses: Responses) -> str:
    """A grid's columns are named once, by their stem."""
    stems = Counter(re.sub(r"(?s) \[.*\]$", "", str(name)) for name, role in responses.roles.items() if role != "id")
    columns = [stem if count == 1 else f"{stem} ({count} columns)" for stem, count in stems.items()]
    never = form.model.names_[~(form.askable if form.probes else form.tree.reached)]
    held_back = list(responses.roles.values()).count("held back")
    sentences = {
        f"The form no longer collects these columns of your file: {listed(columns, 20, '; ')}.": columns,
        f"Of those, {held_back} may be questions, and are held back for the reasons below.": held_back,
        f"Nobody is asked these questions, so they are only ever predicted: {listed(never)}.": len(never),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
