"""An interview frozen into a lookup tree, to be fielded without Python."""

import heapq
import json
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from survey_lib.baselines.fixed_form import best_fixed_list
from survey_lib.checks import require_count
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.interview import Interview
from survey_lib.outputs import csv_bytes
from survey_lib.pages import TEMPLATES

DECLINE = 0.02  # how likely a refusal is taken to be, when deciding where to branch


class Form:
    """Asks `length` questions. The likeliest paths branch first, until `budget` nodes; the rest end in fixed lists.

    A node is {"ask": j, "next": [a node for each level, then one for declining]} or {"list": [j, ...]}.
    A next node of None ends the form.
    """

    def __init__(
        self, model: BayesianModel, length: int, *, budget: int = 2000, required: Sequence[Hashable] = (),
        excluded: Sequence[Hashable] = (),
    ) -> None:  # fmt: skip
        require_count("length", length, 1)
        require_count("budget", budget, 1)
        self.model, self.options = model, {"max_questions": length, "required": required, "excluded": excluded}
        self.length = min(length, int(self._resume([]).available.sum()))
        self.nodes: list[dict[str, Any]] = [{}]
        waiting: list[tuple[float, int, list]] = [(-1.0, 0, [])]  # (-probability, node, the (j, level) pairs so far)
        while waiting:
            priority, node, path = heapq.heappop(waiting)
            interview = self._resume(path)
            last = len(path) + 1 >= self.length
            if not last and len(self.nodes) + model.bank_.codes.shape[1] + 1 > budget:
                first = [j for j in interview.positions(required) if interview.available[j]]
                cov = interview.bayesian_belief.answer_covariance()
                self.nodes[node] = {"list": best_fixed_list(cov, interview.available, self.length - len(path), first)}
                continue
            j = interview.position(interview.next_question())
            self.nodes[node] = {"ask": j, "next": []}
            for level in [*range(len(model.questions_[j].codes)), -1]:
                self.nodes[node]["next"].append(None if last else len(self.nodes))
                if not last:
                    chance = interview.bayesian_belief.probabilities[j, level] if level >= 0 else DECLINE
                    heapq.heappush(waiting, (round(priority * chance, 12), len(self.nodes), [*path, (j, level)]))
                    self.nodes.append({})

    def _resume(self, path: list[tuple[int, int]]) -> Interview:
        questions = self.model.questions_
        answers = {questions[j].name: questions[j].codes[level] for j, level in path if level >= 0}
        skipped = [questions[j].name for j, level in path if level < 0]
        return self.model.interview(answers=answers, skipped=skipped, **self.options)

    def walk(self, levels: np.ndarray) -> list[int]:
        """The questions put to a respondent with these levels; -1 declines."""
        asked: list[int] = []
        node: int | None = 0
        while node is not None and "ask" in self.nodes[node]:
            asked.append(self.nodes[node]["ask"])
            node = self.nodes[node]["next"][levels[asked[-1]]]
        return asked + ([] if node is None else self.nodes[node]["list"])

    def table(self) -> pd.DataFrame:
        """The tree with a row for each answer. A fixed list has a row for each of its questions, in order."""
        rows: list[tuple] = []
        for number, node in enumerate(self.nodes):
            if "ask" in node:
                question = self.model.questions_[node["ask"]]
                for code, label, then in zip(
                    [*question.codes, "declined"], [*question.options, ""], node["next"], strict=True
                ):
                    rows.append((number, question.name, code, label, "end" if then is None else then))
            for k, j in enumerate(node.get("list", []), start=1):
                rows.append((number, self.model.names_[j], "any", "", "end" if k == len(node["list"]) else "next row"))
        return pd.DataFrame(rows, columns=["node", "question", "answer", "label", "next"])

    def files(self) -> dict[str, bytes]:
        """form.json, form.csv, and form.html, a page that asks the questions offline."""
        questions = [
            {"name": q.name, "text": q.wording or str(q.name), "codes": q.codes, "options": q.options}
            for q in self.model.questions_
        ]
        form = {
            "format": "survey-lib form",
            "version": 1,
            "length": self.length,
            "questions": questions,
            "nodes": self.nodes,
        }
        header = csv_bytes(pd.DataFrame(columns=self.model.names_)).decode()
        page = TEMPLATES.get_template("form.html").render(form=form, header=header)
        return {"form.json": json.dumps(form).encode(), "form.csv": csv_bytes(self.table()), "form.html": page.encode()}
