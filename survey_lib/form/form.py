"""The form: an adaptive core, and then probes drawn at random with known probabilities."""

import hashlib
import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from survey_lib._utils.arguments import require_count
from survey_lib.dral.bayesian import BayesianModel
from survey_lib.dral.saved import load_model
from survey_lib.form import estimates, export, fieldwork, result
from survey_lib.form.fieldwork import Fieldwork
from survey_lib.form.probes import asked_first, count_probes, probes_for
from survey_lib.form.tree import Node, Tree
from survey_lib.labels import page_words
from survey_lib.reading.profiles import read_profiles
from survey_lib.reading.read import Source
from survey_lib.responses import Responses, levels_for
from survey_lib.scores import Keys

FORMAT, VERSION = "survey-lib form", 3


class Form:
    """A short form that can be fielded without Python, and from whose answers population figures can be estimated.

    It has two parts. The *core* is the model's interview, frozen into a tree. It is followed by *probes*: questions
    drawn at random from the rest. These give every question a known inclusion probability, which `estimate` needs.

    Parameters
    ----------
    model : DRAL or CalibratedDRAL
        A fitted model, which chooses the core's questions and predicts the unasked ones.
    length : int
        How many questions each respondent gets, probes included.
    probes : int or "all", optional
        How many of them are drawn at random. By default it is a fifth of the length, and at least one.
    scores : dict, optional
        Aim at these scale scores, as for an `Interview`.
    min_per_score : int, default 0
        Ask at least this many of each score's questions.
    budget : int, default 2000
        The most nodes in the tree. The likeliest paths branch first, and the others end in fixed lists.
    required : list of names, optional
        Always ask these, first. Filter questions are required too, if they fit.
    excluded : list of names, optional
        Never ask these.
    purpose : {"both", "people", "population"}, default "both"
        A form for people has no probes, and its page ends with the respondent's own result. One for the population has
        all probes. One for both has `probes`.
    profiles : str, Path or DataFrame, optional
        For people: the parties, candidates or products to rank, as `read_profiles` takes them.
    first_wave : Responses, optional
        For people: the respondents whose scores the page shows beside their own.
    words : dict, optional
        The form's `language` and `title`, and any of its own words. By default they follow the questions' language.
    tree : Tree, optional
        A core that has been grown already, to be followed by `probes`. `load_form` passes the stored one.

    Attributes
    ----------
    length, probes : int
        As worked out. The length is never more than the questions that can be asked.
    profiles : DataFrame or None
        The profiles' codes, which `match` takes.

    Examples
    --------
    >>> from survey_lib import DRAL, Form, simulate
    >>> people = simulate(1000, 10).responses
    >>> form = Form(DRAL().fit(people.take(slice(500))), length=5)
    >>> form.length, form.probes
    (5, 1)
    >>> answers = form.simulate(people.take(slice(500, None)))
    >>> form.estimate(answers).columns.tolist()
    ['question', 'group', 'estimate', 'low', 'high', 'asked', 'standard_error', 'margin', 'note']
    """

    def __init__(
        self,
        model: BayesianModel,
        length: int,
        *,
        probes: int | str | None = None,
        scores: Keys | None = None,
        min_per_score: int = 0,
        budget: int = 2000,
        required: Sequence[Hashable] = (),
        excluded: Sequence[Hashable] = (),
        purpose: str = "both",
        profiles: Source | None = None,
        first_wave: Responses | None = None,
        words: Mapping[str, str] | None = None,
        tree: Tree | None = None,
    ) -> None:
        if not isinstance(model, BayesianModel):
            raise ValueError(
                f"a form needs a fitted DRAL or CalibratedDRAL, not a {type(model).__name__}: "
                "try Form(CalibratedDRAL().fit(responses), length)"
            )
        require_count("length", length, 1)
        require_count("budget", budget, 1)
        probes = probes_for(purpose, probes, matching=profiles is not None)
        options: dict[str, Any] = {"excluded": excluded, "scores": scores, "min_per_score": min_per_score}
        constraints = model.interview(max_questions=length, required=required, **options).constraints
        self.model = model
        self.scores = constraints.scores.keys if constraints.scores else {}
        self.declared_words = dict(words or {})
        self.words = page_words.words_for(export.texts(model.questions_), self.declared_words)
        self.profiles = None if profiles is None else read_profiles(profiles, model.questions_)
        self._result = result.comparisons(self.scores, first_wave, self.profiles) if purpose == "people" else None
        if tree is None:
            self.length = min(length, int(constraints.askable.sum()))
            first = asked_first(constraints, self.length)
            self.probes = count_probes(probes, self.length, constraints.least_length(first))
            core = model.interview(max_questions=self.length - self.probes, required=model.names_[first], **options)
            self.tree = Tree.grow(core, budget)
        else:
            self.length = length
            self.probes = count_probes(probes, length, fixed=0)
            self.tree = tree

    @property
    def askable(self) -> np.ndarray:
        """A mask of the questions that the form may ask."""
        return self.tree.askable

    @property
    def nodes(self) -> list[Node]:
        """The core's tree, as form.json has it."""
        return self.tree.nodes

    def walk(self, levels: np.ndarray) -> list[int]:
        """Follow one respondent through the core.

        Parameters
        ----------
        levels : ndarray of shape (d,)
            The level that they would give to each question, or -1 to decline it.

        Returns
        -------
        list of int
            The positions of the questions that they are asked, in order. The probes follow these.
        """
        return self.tree.walk(self.model._checked(levels))

    def simulate(self, full: Responses | pd.DataFrame, random_state: int | None = 0) -> pd.DataFrame:
        """Field the form to people whose answers to the full questionnaire are known.

        Parameters
        ----------
        full : Responses or DataFrame
            Their answers. They decline what they left blank.
        random_state : int or None, default 0
            The seed of the probes.

        Returns
        -------
        DataFrame
            What the form would collect, as its page saves it.
        """
        frame = full.to_frame(labels=True) if isinstance(full, Responses) else full
        levels = levels_for(frame, self.model.questions_)
        work = self.field(levels, np.random.default_rng(random_state))
        return work.to_frame(self.model.questions_, frame.index)

    def field(self, levels: np.ndarray, rng: np.random.Generator) -> Fieldwork:
        """`simulate`, on arrays.

        Parameters
        ----------
        levels : ndarray of shape (n, d)
            Each respondent's levels, as for `walk`.
        rng : numpy.random.Generator
            Draws the probes.

        Returns
        -------
        Fieldwork
            What each was asked, and with what probability.
        """
        levels = self.model._checked(levels, ndim=2)
        cores = map(self.tree.walk, levels)
        return fieldwork.simulate(cores, self.tree.skips, self.askable, self.probes, levels, rng)

    def read(self, answers: pd.DataFrame) -> estimates.Interviews:
        """Do the slow step of `estimate` once, for any number of tables.

        Parameters
        ----------
        answers : DataFrame
            This form's answers, from `read_answers` or `simulate`.

        Returns
        -------
        Interviews
            The finished ones. It has `estimate` and `adjusted`, which take no `answers`, and `drift`.
        """
        if "_form" in answers:
            self.require_own(answers["_form"].dropna())
        answers = fieldwork.finished(answers)
        work = fieldwork.from_frame(self.tree, self.probes, self.model.questions_, answers)
        return estimates.Interviews(work, self.model.questions_, answers.index, self.scores, self.model)

    def require_own(self, ids: Iterable[str]) -> None:
        """Refuse answers that carry another form's id.

        Parameters
        ----------
        ids : list of str
            The values of their `_form` column.
        """
        if others := set(ids) - {self.id}:
            raise ValueError(
                f"it holds answers to another form, {min(others)}, and this one is {self.id}; a form that `shorten` "
                f"has replaced is kept in its folder earlier/{min(others)}"
            )

    def estimate(
        self, answers: pd.DataFrame, weights: pd.Series | None = None, by: pd.Series | None = None, *,
        what: str = "means", since: pd.DataFrame | None = None,
    ) -> pd.DataFrame:  # fmt: skip
        """Estimate what the full questionnaire would have shown. The intervals hold however wrong the model is.

        Parameters
        ----------
        answers : DataFrame
            This form's answers, from `read_answers` or `simulate`.
        weights : Series, optional
            Survey weights, on the index of `answers`.
        by : Series, optional
            Each respondent's group, on the same index, for a crosstab.
        what : {"means", "shares", "nets", "scores"}, default "means"
            Each question's mean code, the share who chose each level, the shares in its top two and bottom two levels
            if it has four or more, or each score's mean.
        since : DataFrame, optional
            The same table for the first wave, from `toplines`. This adds the change, and its interval.

        Returns
        -------
        DataFrame
            A row for each figure in each group: its `estimate`, its 95% interval from `low` to `high`, and how many
            were `asked`. Where there is no figure, `note` says why.
        """
        return self.read(answers).estimate(weights, by, what=what, since=since)

    def adjusted(self, answers: pd.DataFrame, weights: pd.Series | None = None) -> pd.DataFrame:
        """Find each person's adjusted answers, to be the outcome in your own regressions.

        An adjusted answer is a prediction, plus the inverse-probability-weighted residual if the question was asked.
        It is right on average, but noisy, so use robust standard errors.

        Parameters
        ----------
        answers : DataFrame
            This form's answers, from `read_answers` or `simulate`.
        weights : Series, optional
            Survey weights, on the index of `answers`.

        Returns
        -------
        DataFrame
            A row for each finished interview, and a column for each question. What does not apply is NaN.
        """
        return self.read(answers).adjusted(weights)

    @cached_property
    def questions(self) -> list[dict[str, Any]]:
        """The questions as respondents see them, and as form.json has them."""
        return export.described(self.model.questions_, self.askable, self.words)

    @cached_property
    def _content(self) -> dict[str, Any]:
        return {"length": self.length, "probes": self.probes, "questions": self.questions, "nodes": self.nodes}

    @cached_property
    def id(self) -> str:
        """Changes with the questions, their wording or their order. Every saved interview carries it."""
        return "f" + hashlib.sha256(json.dumps(self._content).encode()).hexdigest()[:11]

    def files(self) -> dict[str, bytes]:
        """Export the form.

        Returns
        -------
        dict
            Each file's name and bytes: form.json, form.csv, the offline page form.html, the XLSForm form.xlsx, and
            form.surveyjs.json.
        """
        scores = {name: list(key.items()) for name, key in self.scores.items()}
        stored = {"format": FORMAT, "version": VERSION, "id": self.id, **self._content, "scores": scores}
        return export.files(stored | {"words": self.declared_words, "result": self._result}, self.words, self.page())

    def page(self) -> bytes:
        """Export the page alone.

        Returns
        -------
        bytes
            form.html, which needs no other file and sends nothing.
        """
        shown = self._result and result.for_page(self.model, self.tree, self.length, self.scores, self._result)
        return export.page({"id": self.id, **self._content, "result": shown}, self.words)

    def table(self) -> pd.DataFrame:
        """Lay the tree out for somebody who will program it by hand.

        Returns
        -------
        DataFrame
            A row for each answer at each node, as in form.csv.
        """
        return export.table(self._content)


def load_form(folder: str | Path) -> Form:
    """Open a form that this release or an earlier one wrote.

    Parameters
    ----------
    folder : str or Path
        The folder that `survey-lib shorten` wrote, or any other with its form.json and model.json.

    Returns
    -------
    Form
        Exactly as it was fielded.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from survey_lib import DRAL, Form, load_form, simulate
    >>> form = Form(DRAL().fit(simulate(300, 8).responses), length=4)
    >>> with TemporaryDirectory() as folder:
    ...     form.model.save(Path(folder) / "model.json")
    ...     _ = (Path(folder) / "form.json").write_bytes(form.files()["form.json"])
    ...     load_form(folder).id == form.id
    True
    """
    path = Path(folder) / "form.json"
    if not path.is_file() or not path.with_name("model.json").is_file():
        raise ValueError(f"{folder} lacks form.json or model.json: give the folder that `survey-lib shorten` wrote")
    model = load_model(path.with_name("model.json"))
    try:
        return _rebuild(json.loads(path.read_bytes()), model)
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"cannot open {path}: {error}") from None


def _rebuild(stored: dict[str, Any], model: BayesianModel) -> Form:
    if stored["format"] != FORMAT:
        raise ValueError("it is another kind of file")
    if stored["version"] > VERSION:
        raise ValueError(f"its version, {stored['version']}, is newer than {VERSION}: upgrade survey-lib")
    if [(q["name"], tuple(q["codes"])) for q in stored["questions"]] != [(q.name, q.codes) for q in model.questions_]:
        raise ValueError("its questions are not those of the model beside it")

    # Version 1 had no probes, scores or id.
    askable = np.array([question.get("askable", True) for question in stored["questions"]])
    scores = {name: dict(key) for name, key in stored.get("scores", {}).items()}
    tree = Tree(stored["nodes"], model.constraints_.skip_logic, askable)
    probes, words = stored.get("probes", 0), stored.get("words")
    form = Form(model, stored["length"], probes=probes, scores=scores, words=words, tree=tree)
    form._result = stored.get("result")
    if form._result and form._result["profiles"]:
        codes = {profile["name"]: profile["codes"] for profile in form._result["profiles"]}
        form.profiles = pd.DataFrame.from_dict(codes, "index", float, model.names_)
    if stored["version"] > 1:
        # Keep the wording that was fielded, and so the id, even if this release would lay it out differently.
        form.questions = stored["questions"]
        if form.id != stored["id"]:
            raise ValueError("it has been edited")
    return form
