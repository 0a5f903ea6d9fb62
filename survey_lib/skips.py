"""Skip logic: a question applies only after certain answers to another, its gate."""

from collections.abc import Sequence

import numpy as np

from survey_lib.responses import MAX_LEVELS, Question


class Skips:
    """The methods take levels (-1 = no answer), for one respondent or with a row for each."""

    def __init__(self, questions: Sequence[Question]) -> None:
        position = {question.name: j for j, question in enumerate(questions)}
        self.gate = np.full(len(questions), -1)  # -1 for a question that applies to everybody
        self.opens = np.zeros((len(questions), MAX_LEVELS + 1), dtype=bool)  # [j, the gate's level]; the last is -1
        for j, question in enumerate(questions):
            if question.asked_if:
                name, codes = question.asked_if
                if name not in position:
                    raise ValueError(f"{question.name!r} depends on {name!r}, which is not a question")
                self.gate[j] = position[name]
                self.opens[j, [questions[self.gate[j]].codes.index(code) for code in codes]] = True
        depths = {j: len(self._above(j, questions)) for j in np.flatnonzero(self.gate >= 0).tolist()}
        self.gated = sorted(depths, key=depths.__getitem__)  # each comes after its own gate

    def _above(self, j: int, questions: Sequence[Question]) -> list[int]:
        chain = self.with_gates([j])
        if self.gate[chain[0]] >= 0:
            raise ValueError(f"the skip logic of {questions[j].name!r} goes round in a circle")
        return chain

    def with_gates(self, columns: Sequence[int]) -> list[int]:
        """These questions, each after the gates that lead to it."""
        found: list[int] = []
        for j in columns:
            chain: list[int] = []
            while j >= 0 and j not in chain:
                chain.insert(0, j)
                j = int(self.gate[j])
            found += chain
        return list(dict.fromkeys(found))

    @property
    def gates(self) -> list[int]:
        return self.with_gates(self.gate[self.gated].tolist())

    def dependants(self) -> np.ndarray:
        """How many questions each one decides on."""
        counts = np.zeros(len(self.gate))
        for j in reversed(self.gated):
            counts[self.gate[j]] += 1 + counts[j]
        return counts

    def open(self, levels: np.ndarray) -> np.ndarray:
        """The questions that are known to apply."""
        known = np.ones(levels.shape, dtype=bool)
        for j in self.gated:
            known[..., j] = self.opens[j, levels[..., self.gate[j]]]
        return known

    def closed(self, levels: np.ndarray) -> np.ndarray:
        """The questions that are known not to apply. Until its gate is answered, a question is neither."""
        known = np.zeros(levels.shape, dtype=bool)
        for j in self.gated:
            answer = levels[..., self.gate[j]]
            known[..., j] = np.where(answer >= 0, ~self.opens[j, answer], known[..., self.gate[j]])
        return known
