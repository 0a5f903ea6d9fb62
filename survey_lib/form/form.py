"""The form: an adaptive core, and then probes drawn at random with known chances."""

import hashlib
import json
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from survey_lib._utils.arguments import require_count
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.dral.saved import load_model
from survey_lib.form import estimates, export, fieldwork
from survey_lib.form.fieldwork import Fieldwork
from survey_lib.form.tree import Node, Tree
from survey_lib.responses import Responses, levels_for
from survey_lib.scores import Keys, Scores

FORMAT, VERSION = "survey-lib form", 3


class Form:
    """Asks `length` questions. The last `probes` are drawn at random from the rest, so that `estimate` is valid.

    probes: a number or "all"; by default a fifth of the length, and at least one.
    scores, min_per_score, required, excluded: as for an interview. Filter questions are required if they fit.
    budget: the most nodes in the core's tree.
    """

    def __init__(
        self, model: BayesianModel, length: int, *, probes: int | str | None = None, scores: Keys | None = None,
        min_per_score: int = 0, budget: int = 2000, required: Sequence[Hashable] = (),
        excluded: Sequence[Hashable] = (),
    ) -> None:  # fmt: skip
        require_count("length", length, 1)
        require_count("budget", budget, 1)
        options: dict[str, Any] = {"excluded": excluded, "scores": scores, "min_per_score": min_per_score}
        whole = model.interview(max_questions=length, required=required, **options)
        self.model, self.scores, self.askable = model, whole.aimed.keys if whole.aimed else {}, whole.askable
        self.length = min(length, int(self.askable.sum()))

        first = whole.still_required
        with_filters = model.skips_.with_filters([*first, *(j for j in model.skips_.filters if self.askable[j])])
        if len(with_filters) < self.length and self.askable[with_filters].all():
            first = with_filters
        self.first, self.fixed = first, whole.least_length(first)  # asked first; and how many turns are spoken for
        self.probes = count_probes(probes, self.length, self.fixed)
        start = model.interview(max_questions=self.length - self.probes, required=model.names_[first], **options)
        self.tree = Tree.grow(start, budget)

    @property
    def nodes(self) -> list[Node]:
        return self.tree.nodes

    def walk(self, levels: np.ndarray) -> list[int]:
        """The core questions put to a respondent with these levels; -1 declines. The probes follow them."""
        return self.tree.walk(levels)

    def simulate(self, full: Responses | pd.DataFrame, random_state: int | None = 0) -> pd.DataFrame:
        """What the form would collect from people who answered the full questionnaire, as the page saves it."""
        frame = full.to_frame(labels=True) if isinstance(full, Responses) else full
        levels = levels_for(frame, self.model.questions_)
        return self.field(levels, np.random.default_rng(random_state)).to_frame(self.model.questions_, frame.index)

    def field(self, levels: np.ndarray, rng: np.random.Generator) -> Fieldwork:
        """`simulate`, on levels."""
        return fieldwork.simulate(map(self.walk, levels), self.tree.skips, self.askable, self.probes, levels, rng)

    def read(self, answers: pd.DataFrame) -> estimates.Interviews:
        """The finished interviews in a table of this form's answers, ready for any number of estimates."""
        if "_form" in answers:
            self.require_own(answers["_form"].dropna())
        answers = fieldwork.finished(answers)
        work = fieldwork.from_frame(self.tree, self.askable, self.probes, self.model.questions_, answers)
        return estimates.Interviews(work, self.model.questions_, answers.index, self.scores, self.model)

    def require_own(self, ids: Iterable[str]) -> None:
        """Refuse answers that carry another form's id."""
        if others := set(ids) - {self.id}:
            raise ValueError(
                f"it holds answers to another form, {min(others)}, and this one is {self.id}; a form that `shorten` "
                f"has replaced is kept in its folder earlier/{min(others)}"
            )

    def estimate(
        self, answers: pd.DataFrame, weights: pd.Series | None = None, by: pd.Series | None = None, *,
        what: str = "means", since: pd.DataFrame | None = None,
    ) -> pd.DataFrame:  # fmt: skip
        """What the full questionnaire would have shown, with 95% intervals that hold however wrong the model is.

        weights, by: Series on the index of `answers`. what: "means", "shares" of each level, or "scores".
        since: the same table for the first wave, from `toplines`; this adds the change, and its interval.
        """
        return self.read(answers).estimate(weights, by, what=what, since=since)

    def adjusted(self, answers: pd.DataFrame, weights: pd.Series | None = None) -> pd.DataFrame:
        """Each person's adjusted answers, to be the outcome in your own regressions, with robust standard errors."""
        return self.read(answers).adjusted(weights)

    @cached_property
    def _content(self) -> dict[str, Any]:
        questions = export.described(self.model.questions_, self.askable)
        return {"length": self.length, "probes": self.probes, "questions": questions, "nodes": self.nodes}

    @cached_property
    def id(self) -> str:
        """Changes with anything that the respondents would see. Every saved interview carries it."""
        return "f" + hashlib.sha256(json.dumps(self._content).encode()).hexdigest()[:11]

    def files(self) -> dict[str, bytes]:
        """form.json and form.csv, the offline page form.html, the XLSForm form.xlsx, and form.surveyjs.json."""
        scores = {name: list(key.items()) for name, key in self.scores.items()}
        return export.files({"format": FORMAT, "version": VERSION, "id": self.id, **self._content, "scores": scores})

    def table(self) -> pd.DataFrame:
        """The tree with a row for each answer, as in form.csv."""
        return export.table(self._content)


def count_probes(probes: int | str | None, length: int, fixed: int) -> int:
    """`fixed` questions are required, or owed to scores."""
    free = max(length - fixed, 0)
    if probes is None:
        return min(max(1, round(length / 5)), free)
    if probes == "all":
        return free
    if isinstance(probes, str):
        raise ValueError(f'probes must be a number or "all", not {probes!r}')
    require_count("probes", probes, 0)
    if probes > free:
        raise ValueError(
            f"{probes} probes do not fit: the form asks {length} questions, and {fixed} of them are required"
        )
    return probes


def load_form(folder: str | Path) -> Form:
    """Open the form.json and model.json that `survey-lib shorten` wrote to this folder."""
    path, form = Path(folder) / "form.json", Form.__new__(Form)
    if not path.is_file() or not path.with_name("model.json").is_file():
        raise ValueError(f"{folder} lacks form.json or model.json: give the folder that `survey-lib shorten` wrote")
    form.model = load_model(path.with_name("model.json"))
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError("it is another kind of file")
        if stored["version"] > VERSION:
            raise ValueError(f"its version, {stored['version']}, is newer than {VERSION}: upgrade survey-lib")
        if [(q["name"], tuple(q["codes"])) for q in stored["questions"]] != [
            (q.name, q.codes) for q in form.model.questions_
        ]:
            raise ValueError("its questions are not those of the model beside it")
        form.length, form.probes = stored["length"], stored.get("probes", 0)
        form.askable = np.array([question.get("askable", True) for question in stored["questions"]])
        form.scores = {name: dict(key) for name, key in stored.get("scores", {}).items()}
        form.tree = Tree(stored["nodes"], form.model.skips_)
        Scores(form.scores, form.model.questions_)
        if stored["version"] > 1:
            form._content = {key: stored[key] for key in ("length", "probes", "questions", "nodes")}
            if form.id != stored["id"]:
                raise ValueError("it has been edited")
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"cannot open {path}: {error}") from None
    return form
