"""Skip logic, as declared or as the answers show it."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from survey_lib.reading.declarations import listed, matching
from survey_lib.responses import Question

ROWS = 5_000  # gates are looked for in this many rows, and then checked in all
LEAST = 15  # people on each side of a gate


class Condition(NamedTuple):
    gate: Hashable
    answers: tuple  # the codes of the gate after which the question applies
    exceptions: int = 0  # people who answered all the same; if there are any, it is only suggested


def declared(conditions: Mapping[str, Any], questions: list[Question]) -> dict[Hashable, Condition | None]:
    """`{"bike_*": {"has_bike": ["Yes"]}}`. An empty entry says that a question applies to everybody."""
    by_name = {question.name: question for question in questions}
    found: dict[Hashable, Condition | None] = {}
    for pattern, entry in conditions.items():
        if not isinstance(entry, Mapping) or len(entry) > 1:
            raise ValueError(f"the condition of {pattern!r} must name one question and its answers: {{ Q1 = [1, 2] }}")
        condition = None
        for name, answers in entry.items():
            gate = by_name[matching([name], list(by_name), "question")[0]]
            levels = sorted({gate.level(answer) for answer in listed(answers)})
            if not levels or levels[0] < 0:
                raise ValueError(f"the condition of {pattern!r} needs answers on the scale of {gate.name!r}")
            condition = Condition(gate.name, tuple(gate.codes[level] for level in levels))
        names = matching([pattern], list(by_name), "question")
        found |= {name: condition for name in names if not condition or name != condition.gate}
    return found


def shown(questions: list[Question], levels: np.ndarray) -> dict[Hashable, Condition]:
    """Where an earlier answer decides who answered a question: nearly all on one side, and none on the other."""
    answered = levels >= 0
    gappy = np.flatnonzero(
        (answered.sum(axis=0) >= LEAST) & ((~answered).sum(axis=0) >= LEAST) & (answered.mean(axis=0) < 0.97)
    )
    rows = np.linspace(0, len(levels) - 1, min(len(levels), ROWS)).astype(int)
    sample, best = answered[rows][:, gappy].astype(np.float32), dict[int, tuple[float, int, np.ndarray]]()
    for g, gate in enumerate(questions if len(gappy) else []):
        chose = (levels[rows, g] == np.arange(len(gate.codes))[:, None]).astype(np.float32)
        people, answers = chose.sum(axis=1, keepdims=True), chose @ sample  # by level, and for each gappy question
        opens = answers > 0.3 * people
        inside, outside = (people * opens).sum(axis=0), (people * ~opens).sum(axis=0)
        kept, rate = (answers * opens).sum(axis=0), (answers * opens).sum(axis=0) / np.maximum(inside, 1)
        fits = (gappy > g) & (rate > 0.8) & (outside >= LEAST) & (kept >= 0.98 * sample.sum(axis=0))
        for k in np.flatnonzero(fits):
            if rate[k] > best.get(gappy[k], (0.0,))[0] + 1e-6:
                best[gappy[k]] = rate[k], g, np.flatnonzero(opens[:, k])
    found = {}
    for j, (_, g, opening) in sorted(best.items()):
        exceptions = int((answered[:, j] & ~np.isin(levels[:, g], opening)).sum())
        found[questions[j].name] = Condition(
            questions[g].name, tuple(questions[g].codes[r] for r in opening), exceptions
        )
    return found
