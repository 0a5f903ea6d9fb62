"""Scale scores: a score is the mean of its questions, some of them reversed along their scales."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from survey_lib.responses import Question

Keys = Mapping[str, Mapping[Hashable, int]]  # score -> question -> 1, or -1 to reverse it


class Scores:
    """scores = matrix @ answers + offset"""

    def __init__(self, keys: Keys, questions: Sequence[Question]) -> None:
        if not isinstance(keys, Mapping) or not all(isinstance(key, Mapping) and key for key in keys.values()):
            raise ValueError("scores must map each score's name to its questions, as in {'Calm': {'Q1': 1, 'Q4': -1}}")
        position = {question.name: j for j, question in enumerate(questions)}
        self.keys, self.names = {name: dict(key) for name, key in keys.items()}, list(keys)
        self.matrix = np.zeros((len(keys), len(questions)))
        for row, (score, key) in zip(self.matrix, keys.items(), strict=True):
            for name, sign in key.items():
                if name not in position:
                    raise ValueError(f"the score {score!r} uses {name!r}, which is not a question")
                if sign not in (1, -1):
                    raise ValueError(f"in the score {score!r}, {name!r} must be 1, or -1 to reverse it, not {sign!r}")
                row[position[name]] = sign / len(key)
        self.members = self.matrix != 0
        lowest, highest = np.array([(question.codes[0], question.codes[-1]) for question in questions], dtype=float).T
        self.offset = -self.matrix.clip(max=0) @ (lowest + highest)  # reversed, x becomes lowest + highest - x
        self.lowest, self.highest = np.abs(self.matrix) @ lowest, np.abs(self.matrix) @ highest

    def of(self, answers: np.ndarray) -> np.ndarray:
        """The scores of one row of codes or of many. A score with a NaN among its questions is NaN."""
        known = np.nan_to_num(answers) @ self.matrix.T + self.offset
        return np.where(np.isnan(answers) @ self.members.T, np.nan, known)

    @property
    def alike(self) -> np.ndarray:
        """`matrix`, with each score stretched to the same range, so that all count alike."""
        span = self.highest - self.lowest
        return self.matrix * (span.mean() / span)[:, None]
