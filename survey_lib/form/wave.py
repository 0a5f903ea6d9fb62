"""A wave of interviews, with its weights and background: all that `survey-lib estimate` publishes."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from survey_lib.form import banner
from survey_lib.form.answers import read_answers
from survey_lib.form.completed import completed
from survey_lib.form.disclosure import publishable
from survey_lib.form.first_wave import LEAST_GROUP, MOST_GROUPS, FirstWave
from survey_lib.form.form import load_form
from survey_lib.form.published import Tables
from survey_lib.form.respondents import join_people
from survey_lib.form.tables import LEAST_FOR_NETS
from survey_lib.labels import listed
from survey_lib.outputs import csv_bytes
from survey_lib.reading import read_people

COLUMNS = ["what", "question", "code", "label", "by", "group", "estimate", "low", "high", "asked"]


class Wave:
    """`folder` is the one that `shorten` wrote. `id`, `weight` and `by` are columns of the table `people`.

    `repeats` is as for `read_answers`.
    """

    def __init__(
        self, folder: str | Path, answers: Sequence[str | Path], people: str | Path = "", id: str = "",
        weight: str = "", by: Sequence[str] = (), repeats: str = "",
    ) -> None:  # fmt: skip
        if (weight or by) and not people:
            raise ValueError("weights and groups come from a table of your own: pass it as people (--people)")
        self.form, self.by = load_form(folder), list(dict.fromkeys(by))
        self.answers = read_answers(self.form, *answers, repeats=repeats)
        self.interviews = self.form.read(self.answers)
        self.people = pd.DataFrame(index=self.interviews.index)
        if people:
            self.people = join_people(self.people, read_people(people, id, weight, self.by))
        self.weights = self.people[weight] if weight else None
        if self.weights is not None and (lacking := self.weights.isna()).any():
            raise ValueError(
                f"{Path(people).name} has no weight for {lacking.sum()} of the finished interviews, such as "
                f"{lacking.idxmax()!r}: add theirs, with 0 to leave one out"
            )
        for name in self.by:
            if self.people[name].nunique() > MOST_GROUPS:
                raise ValueError(f"{name!r} has too many groups for a crosstab: the limit is {MOST_GROUPS}")
        self.first_wave = FirstWave(folder, weighted=bool(weight))
        self.survey = self.form.declared_words.get("title") or self.first_wave.survey or Path(folder).resolve().name
        self._publishable = publishable(self.interviews, self.weights, {name: self.people[name] for name in self.by})

    def figures(self, by: str = "") -> pd.DataFrame:
        """Scores, means, shares and nets, with their bases and their change since the first wave."""
        interviews, weights = self._publishable[by][:2] if by else (self.interviews, self.weights)
        groups = self.people[by] if by else None
        has_nets = bool(self.form.model.n_levels_.max() >= LEAST_FOR_NETS)
        tables = []
        for what in ["scores"] * bool(self.form.scores) + ["means", "shares"] + ["nets"] * has_nets:
            table = interviews.estimate(weights, groups, what=what, since=self.first_wave.table(what, by))
            tables.append(table.assign(what=what.removesuffix("s"), by=by))
        table = pd.concat(tables, ignore_index=True).merge(interviews.bases(weights, groups), how="left")
        return table.assign(base=table["base"].where((table["note"] == "") & (table["what"] != "score")))

    @cached_property
    def _figures(self) -> dict[str, pd.DataFrame]:
        return {by: self.figures(by) for by in ["", *self.by]}

    def table(self, by: str = "") -> pd.DataFrame:
        """Scores, means and shares, as the CSV files have them."""
        table = self._figures[by].query("what != 'net'").drop(columns="base").infer_objects()
        return table[[*COLUMNS, *table.columns.difference([*COLUMNS, "note"], sort=False), "note"]]

    @property
    def about(self) -> list[str]:
        """The survey, the form and the weight."""
        form, weights = self.form, self.weights
        return [
            f"Survey: {self.survey}",
            f"Form: {form.id}, with {form.length} of its {len(form.questions)} questions, {form.probes} at random",
            f"Weight: {'none' if weights is None else weights.name}",
        ]

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.about, banner.columns(self._figures), banner.tables(self.form, self._figures))

    @cached_property
    def toplines(self) -> pd.DataFrame:
        return self.table()

    @cached_property
    def crosstabs(self) -> pd.DataFrame:
        return pd.concat([self.table(name) for name in self.by] or [self.toplines[:0]], ignore_index=True)

    @cached_property
    def drift(self) -> pd.DataFrame:
        return self.interviews.drift()

    def files(self) -> dict[str, bytes]:
        by_person = {
            "interviews.csv": self.answers,
            "completed.csv": completed(self.form, self.answers),
            "adjusted.csv": self.interviews.adjusted(self.weights).round(4),
        }
        tables = {"toplines.csv": self.toplines.drop(columns=["by", "group"]), "crosstabs.csv": self.crosstabs}
        tables = {name: table.round(4) for name, table in (tables | {"drift.csv": self.drift}).items()}
        tables |= {name: pd.concat([table.index.to_frame(), table], axis=1) for name, table in by_person.items()}
        return {name: csv_bytes(table) for name, table in tables.items()} | {"tables.xlsx": self.tables.workbook()}

    def _without_change(self, by: str) -> list:
        """The groups that have figures, but no change in any of them."""
        rows = self.crosstabs[self.crosstabs["by"] == by].dropna(subset="estimate").reindex(columns=["group", "change"])
        return rows.groupby("group", sort=False)["change"].count().loc[lambda counts: counts == 0].index.tolist()

    def summary(self) -> str:
        """Who was counted, and what to be careful of."""
        states, means = self.answers["_finished"].value_counts(), self.toplines[self.toplines["what"] == "mean"]
        lines = [f"{states.get('yes', 0):,} finished interviews are counted."]
        if self.weights is not None:
            lines[0] += f" Once weighted, they are worth {self.weights.sum() ** 2 / (self.weights**2).sum():,.0f}."
        if "no" in states:
            lines.append(f"Unfinished, so kept but not counted: {states['no']:,}. People who leave early may differ.")
        for state, why in (("repeat", "Under an id that was already used"), ("rejected", "Rejected by your reviewer")):
            if len(ids := self.answers.index[self.answers["_finished"] == state]):
                lines.append(f"{why}, so kept but not counted: {len(ids):,}. They are {listed(ids)}.")
        if "repeat" in states:
            lines.append("If those under a used id are different people, count them with --repeats count.")
        lines += [f"In no group of {name}: {n:,}." for name, n in self.people[self.by].isna().sum().items() if n]
        if thinned := [name for name in self.by if self._publishable[name].thinned]:
            lines.append(
                f"By {listed(thinned)}, some figures leave out a few of their group, chosen at random. Otherwise "
                "the total less the published groups would give away the answers of the few who remain."
            )
        for why, rows in means[means["note"] != ""].groupby("note"):
            lines.append(f"No figure for {listed(rows['question'])}, because {why}.")
        if self.first_wave.obstacle:
            lines.append(f"No change since the first wave is given, because {self.first_wave.obstacle}.")
        for name in self.by:
            if not self.first_wave.obstacle and (groups := self._without_change(name)):
                lines.append(
                    f"No change is given for {listed(groups)}, because the first wave has no group of {LEAST_GROUP} or "
                    f"more by that name in a background column {name!r}."
                )
        if self.drift["drifted"].any():
            lines.append(
                f"New respondents differ from the old on {listed(self.drift['question'][self.drift['drifted']])}. The "
                "figures here still hold, but those questions' predictions for each person are off."
            )
        else:
            lines.append(f"No drift was found, in the {len(self.drift)} questions with enough probes to test.")
        return "\n\n".join(["\n".join(self.about), *lines])
