"""Each question's condition: as declared, or from its questionnaire's branching, or else as the answers show it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.labels import listed as in_a_sentence
from survey_lib.labels import normalise
from survey_lib.reading import names, routing
from survey_lib.reading.cells import NOT_OFFERED, Coded
from survey_lib.reading.declarations import listed, matching
from survey_lib.reading.table import Column
from survey_lib.responses.conditions import ALL, ANY, Condition, Filter, filters_in, several, translate

Found = dict[Hashable, Condition | str]  # by question: its condition, or why no form could follow its routing
UNFOLLOWED = "its branching logic cannot be followed on a form"
ROWS, MOST_VALUES = 20_000, 30  # routing is looked for in this many rows, and in columns with this many values
MOST_BANDED = 500  # values of an age or the like, which are then put into bands


def declared(conditions: Mapping[str, Any], coded: Sequence[Coded], recoded: set[Hashable]) -> Found:
    """A table of filters needs all of them, and a list of tables needs any. An empty table is no condition.

    A number could mean two things in a `recoded` question, whose codes may not be those in the file.
    """
    by_name = {each.question.name: each for each in coded}

    def condition(entry: Any, pattern: str) -> Condition:
        if isinstance(entry, list) and entry:
            return several(ANY, [condition(each, pattern) for each in entry])
        if not isinstance(entry, Mapping):
            raise ValueError(f"the condition of {pattern!r} must name questions and their answers: {{ Q1 = [1, 2] }}")
        filters: list[Condition] = []
        for name, answers in entry.items():
            question, *_, level_of = by_name[matching([name], list(by_name), "question")[0]]
            in_file = {
                answer: level_of.get(normalise(answer)) for answer in listed(answers) if question.name in recoded
            }
            if any(level not in (None, question.level(answer)) for answer, level in in_file.items()):
                raise ValueError(f"the condition of {pattern!r} must give the answers to {question.name!r} in words")
            levels = sorted({question.level(answer) for answer in listed(answers)})
            if not levels or levels[0] < 0:
                raise ValueError(f"the condition of {pattern!r} needs answers on the scale of {question.name!r}")
            filters.append((question.name, tuple(question.codes[level] for level in levels)))
        return several(ALL, filters)

    found: Found = {}
    for pattern, entry in conditions.items():
        own = condition(entry, pattern)
        found |= {name: own for name in matching([pattern], list(by_name), "question") if name not in filters_in(own)}
    return found


def from_branching(
    branching: Mapping[Hashable, Condition | None], coded: Sequence[Coded], columns: Mapping[Hashable, Column]
) -> Found:
    """From conditions on cells. A part that every respondent met, such as consent, need not be on the form."""
    by_column = {each.column.name: each for each in coded}
    respondents = _respondents(coded) if branching else slice(None)

    def outcome(condition: Condition | None, met: np.ndarray) -> tuple[Condition | None, np.ndarray]:
        """The condition on questions, or None if there is none, and who met it."""
        return () if condition is None and met[respondents].all() else condition, met

    def one(name: Hashable, cells: tuple) -> tuple:
        column, each = columns[name], by_column.get(name)
        met = np.array([text.replace(NOT_OFFERED, "") in cells for text in (*column.texts, "")])[column.which]
        levels = sorted({each.level_of.get(cell, -1) for cell in cells} - {-1}) if each else []
        return outcome((name, tuple(each.question.codes[r] for r in levels)) if each and levels else None, met)

    def joined(needs: str, results: list[tuple]) -> tuple:
        parts, met = zip(*results, strict=True)
        return outcome(None if None in parts else several(needs, parts), (np.any if needs == ANY else np.all)(met, 0))

    found: Found = {}
    for name in (name for name in by_column if name in branching):
        logic = branching[name]
        condition = translate(logic, one, joined)[0] if logic else None
        if condition != ():
            found[name] = UNFOLLOWED if condition is None else condition
    return found


def _respondents(coded: Sequence[Coded]) -> np.ndarray:
    """Those who were not screened out at the start."""
    answers = np.sum([each.levels >= 0 for each in coded], axis=0)
    return answers >= max(1, 0.1 * len(coded))


def shown(coded: Sequence[Coded], others: Sequence[Column], known: Found, lone: set[Hashable]) -> tuple[Found, dict]:
    """What the answers show of the questions that are not `known`, and the split ballot that any of them was in.

    A `lone` question may turn out to be such a split itself.
    """
    n, d = len(coded[0].levels), len(coded)
    rows = np.linspace(0, n - 1, min(n, ROWS)).astype(int)
    if all((each.levels[rows] < 0).sum() < routing.LEAST for each in coded):
        return {}, {}
    evidence, titles, about = _evidence(coded, others, lone, rows)
    place = np.arange(len(titles))
    suspects = np.array([j for j in range(d) if titles[j] not in known and evidence.is_patterned(j)], dtype=int)

    # An unnamed column that splits people as a coin would is never a filter question, and may be a split ballot.
    askable = (place < d) & [not isinstance(known.get(title), str) for title in titles]
    fieldwork = about == names.FIELDWORK
    for c in np.flatnonzero(about == "").tolist() if len(suspects) else ():
        if evidence.is_random(c, compared=about == names.PERSON):
            askable[c], fieldwork[c] = False, evidence.has_own_questions(c, suspects)

    def as_filter(part: routing.ColumnFilter) -> Filter:
        codes = coded[part.column].question.codes
        return titles[part.column], tuple(code for code, opens in zip(codes, part.opens, strict=False) if opens)

    found: Found = {}
    splits, people = {}, _respondents(coded)[rows]
    for_everybody = ~np.isin(place, suspects) & [not known.get(title) for title in titles]
    for j in suspects.tolist():
        earlier = (place < j) | (place >= d)
        # Columns get reordered, so a later question can be a filter too, if it is put to everybody.
        result = evidence.explain(j, routing.Columns(askable & (earlier | for_everybody), earlier, fieldwork), people)
        filters = [[as_filter(part) for part in any_of] for any_of in result.condition]
        only_dont_know = [name for any_of in filters for name, codes in any_of if not codes]
        if unstated := [titles[c] for c in result.unstated] + only_dont_know:
            found[titles[j]], askable[j] = _only_some(unstated), False
        elif filters:
            found[titles[j]] = several(ALL, [several(ANY, any_of) for any_of in filters])
        if result.split is not None:
            splits[titles[j]] = titles[result.split]
    return found, splits


def _evidence(
    coded: Sequence[Coded], others: Sequence[Column], lone: set[Hashable], rows: np.ndarray
) -> tuple[routing.Evidence, list, np.ndarray]:
    """The questions and then the other columns, with each one's name and what it is about, if that is known."""
    values, sizes, titles, about = [], [], [], []
    for each in coded:
        n_levels, is_lone = len(each.question.codes), each.question.name in lone
        values.append(np.where(each.levels >= 0, each.levels, np.where(each.shown(), n_levels, -1))[rows])
        sizes.append(n_levels + (not is_lone))
        titles.append(each.question.name)
        about.append("" if is_lone else names.PERSON)
    for column in (column for column in others if len(column.values) < MOST_BANDED):
        subject = names.describes(column)
        if (groups := _groups(column, subject, rows)).max() > 0:
            values.append(groups)
            sizes.append(groups.max() + 1)
            titles.append(column.name)
            about.append(subject)
    return routing.Evidence(np.array(values, dtype=np.int8).T, sizes), titles, np.array(about)


def _only_some(deciding: Sequence[Hashable]) -> str:
    by = in_a_sentence(map(repr, deciding))
    return f"only some kinds of people were asked it, going by {by}, and a form cannot follow that"


def _groups(column: Column, subject: str, rows: np.ndarray) -> np.ndarray:
    """Each person's value, from 0, or -1. Ages and the like are cut into 20 bands; other measures make no groups."""
    if len(column.values) <= MOST_VALUES:
        values = column.answer_numbers()[rows]
        return pd.factorize(np.where(values < 0, np.nan, values))[0]
    if subject == names.PERSON and names.hint(column):
        if column.is_numeric and len(column.value_labels) < MOST_VALUES:
            return pd.factorize(np.ceil(20 * pd.Series(column.numbers()[rows]).rank(method="min", pct=True)))[0]
        values = pd.Series(column.answer_numbers()[rows]).replace(-1, np.nan)
        return pd.factorize(values.where(values.isin(values.value_counts().index[:MOST_VALUES])))[0]
    return np.full(len(rows), -1)


def checked(found: Found, coded: Sequence[Coded], declared: set[Hashable], branched: set[Hashable]) -> Found:
    """A condition falls with any of its filters. So does one that leaves out many who answered, unless `declared`."""
    found, levels = dict(found), np.column_stack([each.levels for each in coded]) if found else np.zeros((0, 0))
    by_name = {each.question.name: each for each in coded}
    while conditions := {name: each for name, each in found.items() if each and not isinstance(each, str)}:
        skips = SkipLogic([replace(each.question, asked_if=conditions.get(name, ())) for name, each in by_name.items()])
        closed, passed_over = skips.closed(levels), ~skips.open(levels)
        failed: Found = {}
        for j, name in enumerate(by_name):
            filters, answered = filters_in(conditions.get(name, ())), levels[:, j] >= 0
            if lost := [g for g in filters if isinstance(found.get(g), str)]:
                failed[name] = _only_some(lost)
            elif filters and name not in declared:
                # A blank filter may be lost data, unless the questionnaire says that it leads on. "Don't know" is not.
                no_answer = np.any([by_name[g].shown() & (by_name[g].levels < 0) for g in filters], axis=0)
                left_out = answered & passed_over[:, j] & (closed[:, j] | no_answer | (name in branched))
                if not routing.is_few(left_out.sum(), answered.sum()):
                    failed[name] = _also_asked(filters)
        if not failed:
            break
        found |= failed
    return found


def _also_asked(filters: Sequence[Hashable]) -> str:
    by = in_a_sentence(map(repr, filters))
    return f"it depends on {by}, but many were asked it after no answer to that, or after an answer that skips it"
