"""Scale scores: a score is the mean of its questions, some of them reversed along their scales."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from survey_lib.responses import Question

Keys = Mapping[str, Mapping[Hashable, int]]  # score -> question -> 1, or -1 to reverse it


class Scores:
    """Scale scores as a linear map: scores = matrix @ answers + offset.

    Parameters
    ----------
    keys : dict
        For each score's name, its questions, each with 1, or -1 to reverse it.
    questions : tuple of Question
        All d questions of the survey.

    Attributes
    ----------
    names : list of str
        The scores' names.
    matrix, members : ndarray of shape (scores, d)
        Each question's weight in each score, and whether it has any.
    offset, lowest, highest : ndarray of shape (scores,)
        What reversing adds to each score, and the ends of its range.

    Examples
    --------
    >>> import numpy as np
    >>> from survey_lib import Question
    >>> from survey_lib.scores import Scores
    >>> questions = [Question(name, (1, 2, 3, 4, 5)) for name in ("calm", "tense")]
    >>> Scores({"Calm": {"calm": 1, "tense": -1}}, questions).of(np.array([5, 2]))
    array([4.5])
    """

    def __init__(self, keys: Keys, questions: Sequence[Question]) -> None:
        if not isinstance(keys, Mapping) or not all(isinstance(key, Mapping) and key for key in keys.values()):
            raise ValueError("scores must map each score's name to its questions, as in {'Calm': {'Q1': 1, 'Q4': -1}}")
        position = {question.name: j for j, question in enumerate(questions)}
        self.keys = {name: dict(key) for name, key in keys.items()}
        self.names = list(keys)
        self.matrix = np.zeros((len(keys), len(questions)))
        for row, (score, key) in zip(self.matrix, keys.items(), strict=True):
            for name, sign in key.items():
                if name not in position:
                    raise ValueError(f"the score {score!r} uses {name!r}, which is not a question")
                if sign not in (1, -1):
                    raise ValueError(f"in the score {score!r}, {name!r} must be 1, or -1 to reverse it, not {sign!r}")
                row[position[name]] = sign / len(key)
        self.members = self.matrix != 0
        lowest = np.array([question.codes[0] for question in questions], dtype=float)
        highest = np.array([question.codes[-1] for question in questions], dtype=float)
        self.offset = -self.matrix.clip(max=0) @ (lowest + highest)  # reversed, x becomes lowest + highest - x
        self.lowest = np.abs(self.matrix) @ lowest
        self.highest = np.abs(self.matrix) @ highest

    def of(self, answers: np.ndarray) -> np.ndarray:
        """Score some answers.

        Parameters
        ----------
        answers : ndarray of shape (d,) or (n, d)
            Codes, with NaN for no answer.

        Returns
        -------
        ndarray of shape (scores,) or (n, scores)
            The scores. One with a NaN among its questions is NaN.
        """
        scores = np.nan_to_num(answers) @ self.matrix.T + self.offset
        lacks_an_answer = np.isnan(answers) @ self.members.T
        return np.where(lacks_an_answer, np.nan, scores)

    @property
    def standardised(self) -> np.ndarray:
        """`matrix`, with each score stretched to the same range, so that all count alike."""
        span = self.highest - self.lowest
        return self.matrix * (span.mean() / span)[:, None]
