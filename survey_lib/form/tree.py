"""An interview frozen into a lookup tree, to be fielded without Python.

A node is {"ask": j, "next": [a node for each level, then one for declining]} or {"list": [j, ...]}. A next node of
None ends the tree. A listed question is passed over unless the answers so far have opened it.
"""

import heapq
from typing import Any

import numpy as np

from survey_lib.constraints.skip_logic import SkipLogic
from survey_lib.form.fixed_list import fixed_list
from survey_lib.interview import Interview

Node = dict[str, Any]
DECLINE = 0.02  # how likely a refusal is taken to be, when deciding where to branch


class Tree:
    """The likeliest paths branch first, until there are `budget` nodes. The rest end in fixed lists."""

    def __init__(self, nodes: list[Node], skips: SkipLogic, askable: np.ndarray) -> None:
        self._nodes = nodes
        self.skips = skips
        self.askable = askable
        self._unlisted: dict[int, Interview] = {}  # most nodes are lists, so each is worked out when first needed

    @classmethod
    def grow(cls, start: Interview, budget: int) -> "Tree":
        nodes: list[Node] = [{}]
        tree = cls(nodes, start.constraints.skip_logic, start.constraints.askable)
        most_branches = start.constraints.codes.shape[1] + 1
        waiting = [(-1.0, 0, start)]  # (-probability, node, the interview so far)
        while waiting:
            priority, node, interview = heapq.heappop(waiting)
            is_full = len(nodes) + most_branches > budget
            if is_full or (question := interview.next_question()) is None:
                tree._unlisted[node] = interview
                continue
            j = interview.position(question)
            is_last = len(interview.history) + 1 >= start.max_questions
            nodes[node] = {"ask": j, "next": []}
            for level in [*range(len(start.model.questions_[j].codes)), -1]:
                nodes[node]["next"].append(None if is_last else len(nodes))
                if not is_last:
                    probability = interview.bayesian_belief.probabilities[j, level] if level >= 0 else DECLINE
                    heapq.heappush(waiting, (round(priority * probability, 12), len(nodes), interview.after(j, level)))
                    nodes.append({})
        return tree

    def node(self, number: int) -> Node:
        if number in self._unlisted:
            self._nodes[number] = {"list": _best_list(self._unlisted.pop(number))}
        return self._nodes[number]

    @property
    def nodes(self) -> list[Node]:
        return [self.node(number) for number in range(len(self._nodes))]

    @property
    def reached(self) -> np.ndarray:
        """A mask of the questions that somebody can be asked."""
        planned = [j for node in self.nodes for j in node.get("list", [node.get("ask")])]
        return np.isin(np.arange(len(self.askable)), planned)

    def branch(self, levels: np.ndarray) -> tuple[list[int], list[int]]:
        """The questions on which the tree branches for a respondent with these levels, and the list that follows."""
        asked: list[int] = []
        node = self.node(0)
        while "ask" in node:
            asked.append(node["ask"])
            following = node["next"][levels[asked[-1]]]
            node = {"list": []} if following is None else self.node(following)
        return asked, node["list"]

    def walk(self, levels: np.ndarray) -> list[int]:
        """The questions put to a respondent with these levels; -1 declines."""
        asked, listed = self.branch(levels)
        for j in listed:
            if j not in self.skips.filtered or self.skips.is_open(j, _only(asked, levels)):
                asked.append(j)
        return asked


def _only(asked: list[int], levels: np.ndarray) -> np.ndarray:
    given = np.full(len(levels), -1)
    given[asked] = levels[asked]
    return given


def _best_list(interview: Interview) -> list[int]:
    """The best way to finish without looking at any more answers."""
    constraints, levels, history = interview.constraints, interview.levels, interview.history
    return fixed_list(
        interview.bayesian_belief.covariance(),
        constraints.objective(levels),
        interview.available,
        constraints.max_questions - len(history),
        np.array(constraints.still_required(levels, history), dtype=int),
        constraints.quota(history),
    ).tolist()
