"""The codebook: every column's role and coding. It alone turns cells into `Responses`."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.labels import as_number, is_dont_know, name_key, normalise
from survey_lib.reading import cells, conditions, evidence, people, remarks
from survey_lib.reading.batteries import LONE
from survey_lib.reading.cells import Coded
from survey_lib.reading.declarations import Declarations, by_column, listed, matching, relabelled
from survey_lib.reading.derived import SUM
from survey_lib.reading.entry import BACKGROUND, ID, QUESTION, WEIGHT, Coding, Entry, left_out
from survey_lib.reading.table import Column, Table
from survey_lib.responses import MAX_QUESTIONS, Question, Responses
from survey_lib.responses.conditions import filters_in
from survey_lib.scores import Scores


class Codebook:
    """`entries` has each column's role, the reason for it, and a question's coding.

    `conditions` has the skip logic by question, or the cause where no form could follow a question's routing.
    """

    def __init__(self, table: Table, declared: Declarations) -> None:
        self.table, self.declared = table, declared
        self.columns = {column.name: column for column in table.columns()}
        names = list(self.columns)
        self.overridden: dict[str, Hashable] = {}  # a value listed as missing -> a column whose scale keeps it
        self.unseen: list[str] = []  # values listed as missing that no cell holds
        codings = declared.codings(names)
        self._mark_missing(codings)
        for name, text in by_column(declared.wording, names).items():
            self.columns[name].wording = str(text)
        chosen = names if declared.columns is None else matching(declared.columns, names)
        vouched = {self.columns[name] for name in matching([*listed(declared.columns or []), *declared.labels], names)}

        weighed = evidence.weigh(list(self.columns.values()), table, vouched)
        self.entries = {column.name: _without_missing(column, entry) for column, entry in weighed.items()}
        self.entries |= {name: Entry(QUESTION, "as declared", coding) for name, coding in codings.items()}
        for name, labels in by_column(declared.labels, names).items():
            self.entries[name] = replace(self.entries[name], coding=relabelled(name, self.entries[name].coding, labels))
        for name in (set(names) - set(chosen)) | set(matching(declared.exclude, names)):
            self.entries[name] = left_out("left out on request")
        for role, wanted in ((BACKGROUND, declared.background), (WEIGHT, declared.weight), (ID, declared.id)):
            found = matching(wanted or [], names)
            if role != BACKGROUND and len(found) > 1:
                raise ValueError(f"{role} must name one column, not {len(found)}")
            self.entries |= dict.fromkeys(found, Entry(role, f"{role}, as declared"))
        self.conditions: conditions.Found = {}
        self.splits: dict[Hashable, Hashable] = {}  # a question -> the column of its split ballot or wave
        self.routed: dict[Hashable, Entry] = {}  # the columns held back for their routing, as they were read
        self.coded = self._follow_routing()

    def _mark_missing(self, codings: Mapping[Hashable, Coding]) -> None:
        """A declared scale keeps its levels. Only `missing` by column overrides one, and only in `questions`."""
        names, declared = list(self.columns), self.declared
        in_scales, by_name = by_column(declared.scales, names), isinstance(declared.missing, Mapping)
        listed_for = declared.missing_for(names)
        seen = {
            str(value) for name, values in listed_for.items() for value in values if self.columns[name].holds(value)
        }
        self.unseen = sorted({str(value) for values in listed_for.values() for value in values} - seen)
        for name, values in listed_for.items():
            column, coding, missing = self.columns[name], codings.get(name, Coding()), set(map(normalise, values))
            levels = set(map(normalise, coding.scale + coding.codes))
            if coding.slider:
                low, high = map(float, coding.slider)
                levels = {text for text in missing if (at := as_number(text)) is not None and low <= at <= high}
            if by_name and name not in in_scales:
                levels -= missing
            self.overridden |= dict.fromkeys(sorted(levels & missing & column.counts.keys()), name)
            column.missing = (column.missing | missing) - levels

    def _follow_routing(self) -> list[Coded]:
        """The questions that a form can ask. A lone coded column is one after all, if it is a filter question."""
        named = {name_key(name) for entry in self.declared.conditions.values() for name in _keys(entry)}
        lone = {
            name for name, entry in self.entries.items()
            if entry.reason == LONE and (len(entry.coding.scale) == 2 or name_key(name) in named)
        }  # fmt: skip
        used = {name for name, entry in self.entries.items() if entry.role == QUESTION or name in lone}
        coded = [
            each for name, column in self.columns.items() if name in used
            for each in cells.coded(column, self.entries[name].coding, self.columns)
        ]  # fmt: skip
        if len(coded) - len(lone) > MAX_QUESTIONS:
            raise ValueError(f"there are {len(coded) - len(lone):,} questions; a survey has 1 to {MAX_QUESTIONS:,}")
        if not coded:
            return []

        others = [
            self.columns[name] for name, entry in self.entries.items()
            if name not in used and entry.role not in (ID, WEIGHT) and entry.reason != SUM
        ]  # fmt: skip
        recoded = {name for name in used if self.columns[name].labels and self.entries[name].reason != "as declared"}
        declared = conditions.declared(self.declared.conditions, coded, recoded)
        known = conditions.from_branching(self.table.branching, coded, self.columns) | declared
        shown, self.splits = conditions.shown(coded, others, known, lone)
        found = conditions.checked(shown | known, coded, set(declared), set(known))

        needed = [name for name in found if name not in lone]
        for name in needed:  # it grows as filters are found
            needed += [] if isinstance(each := found.get(name, ()), str) else filters_in(each)
        for name in lone.intersection(needed):
            self.entries[name] = Entry(QUESTION, "it decides who was asked others", self.entries[name].coding)
        self.conditions = {name: each for name, each in found.items() if name in needed}
        for question, column, *_ in coded:
            if isinstance(cause := self.conditions.get(question.name), str) and column.name not in self.routed:
                self.routed[column.name] = self.entries[column.name]
                self.entries[column.name] = self.entries[column.name].held_back(cause)
        return [each for each in coded if self.entries[each.column.name].role == QUESTION]

    def having(self, role: str) -> list[Column]:
        return [self.columns[name] for name, entry in self.entries.items() if entry.role == role]

    def responses(self) -> Responses:
        self._require_questions()
        names = [each.question.name for each in self.coded]
        declared = by_column(self.declared.instructions, [*names, *self.routed], "question")
        instructions = self.table.instructions | declared
        asked_if = {name: each for name, each in self.conditions.items() if not isinstance(each, str)}
        questions = [
            replace(q, asked_if=asked_if.get(q.name, ()), instruction=instructions.get(q.name, ""))
            for q, *_ in self.coded
        ]
        levels, skips = np.column_stack([each.levels for each in self.coded]), SkipLogic(questions)
        strays = skips.closed(levels) & (levels >= 0)
        levels[strays] = -1
        applies = skips.open(levels)
        offered = self._dont_know(applies)
        questions = [self._as_fielded(replace(question, dont_know=offered[question.name])) for question in questions]

        scores = {
            str(name): by_column(key, names, "question") if isinstance(key, Mapping) else key
            for name, key in self.declared.scores.items()
        }
        Scores(scores, questions)
        who = people.table(self.having(ID), self.having(WEIGHT), self.having(BACKGROUND), len(self.table.frame))
        roles = {name: entry.role for name, entry in self.entries.items() if entry.role != QUESTION}
        n_strays = dict(zip(names, strays.sum(axis=0).tolist(), strict=True))
        n_unsure = dict(zip(names, (~applies & (levels >= 0)).sum(axis=0).tolist(), strict=True))
        account = remarks.account(self, questions, n_strays, n_unsure)
        notes = self._notes(questions, n_strays)
        return Responses(levels, tuple(questions), notes, roles, who, scores, account, dict(self.declared.words))

    def _as_fielded(self, question: Question) -> Question:
        """In the language that its questionnaire showed."""
        fielded = self.table.fielded.get(question.name, {})
        labels, dont_know, (wording,) = (
            tuple(fielded.get(text, text) for text in texts)
            for texts in (question.labels, question.dont_know, [question.wording])
        )
        return replace(question, labels=labels, dont_know=dont_know, wording=wording)

    def _dont_know(self, applies: np.ndarray) -> dict[Hashable, tuple[str, ...]]:
        """The options off the scale that people chose, where a question applied, anywhere in its battery."""
        chosen: dict[tuple, dict[str, str]] = defaultdict(dict)
        quotable: set[str] = set()
        # With labelled codes, each question has options of its own.
        keys = [(c.stem if c.stem and not c.value_labels else c, q.options) for q, c, *_ in self.coded]
        for key, each, among in zip(keys, self.coded, applies.T, strict=True):
            for text in each.no_answers(among):
                if is_dont_know(label := each.column.words(text)):
                    chosen[key].setdefault(normalise(label), each.column.spelt(text))
                    quotable |= {normalise(label)} if each.column.may_quote(text) else set()
        return {
            each.question.name: tuple(spelt for text, spelt in sorted(chosen[key].items()) if text in quotable)
            for key, each in zip(keys, self.coded, strict=True)
        }

    def _require_questions(self) -> None:
        for pattern in listed(self.declared.columns or []):
            for name in matching([pattern], list(self.columns)) if "*" not in str(pattern) else ():
                entry = self.entries[name]
                if entry.role != QUESTION and not entry.reason.endswith(("on request", "as declared")):
                    needs = "its condition" if name in self.routed else "its scale"
                    raise ValueError(f"{name!r} is named in columns, but needs {needs} declared: {entry.reason}")
        if not self.coded:
            reasons = remarks.held_back(self) or dict.fromkeys(entry.reason for entry in self.entries.values())
            raise ValueError(f"no column reads as a question ({'; '.join(reasons)}); {remarks.DRAFTS}")

    def _notes(self, questions: Sequence[Question], n_strays: Mapping[Hashable, int]) -> dict[Hashable, str]:
        """On every column, or on each of its questions."""
        parts: dict[Hashable, dict] = defaultdict(dict)
        for each, question in zip(self.coded, questions, strict=True):
            note = [self.entries[each.column.name].reason]
            if no_answers := remarks.no_answers([each]):
                note.append(f"no answer: {no_answers}")
            if question.asked_if:
                note.append(remarks.asked_if(question, questions))
            if n_strays[question.name]:
                note.append(f"{n_strays[question.name]:,} others answered it, and those answers are dropped")
            parts[each.column.name][question.name] = "; ".join(note)
        return {
            key: note
            for name, entry in self.entries.items()
            for key, note in (parts[name] or {name: entry.reason}).items()
        }


def _keys(entry: object) -> list:
    """The filter questions that a declared condition names."""
    return [name for each in entry for name in _keys(each)] if isinstance(entry, list) else listed(entry)


def _without_missing(column: Column, entry: Entry) -> Entry:
    """A code declared missing in this column is no level of it, whatever the rest of its battery has."""
    scale = tuple(code for code in entry.coding.scale if str(code) not in column.missing)
    return entry if entry.coding.labels or len(scale) < 2 else replace(entry, coding=replace(entry.coding, scale=scale))
