"""The tables of `banner.py`, as HTML for the report and as an Excel workbook."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from survey_lib.form.banner import Cell, Column, Row, Table
from survey_lib.outputs.pages import TEMPLATES
from survey_lib.outputs.workbook import Workbook

KEY = [
    "Each figure is what these people would have answered had they been asked everything.",
    "± is its 95% margin of error. Where the interval is lopsided, this is its longer side.",
    "The base is how many people a table describes, after any weighting, and Asked is how many of them really "
    "answered. The others' answers are estimated, which the margin allows for.",
    "The count below a percentage is that much of the base. Where some people declined, the base is an estimate too, "
    "so the groups' bases need not add up exactly.",
]
LETTERS = (
    "A letter means that the figure is significantly above that group's. Each row has at most a 5% chance of a false "
    "letter among the groups of one heading."
)
CHANGE = "Change is in everybody's figure, since the first wave. Expect one change in twenty to be marked by chance."
SHARES = ("share", "net")
ARROWS = {"up": "▲", "down": "▼", "": ""}
GREY = {"size": 10, "color": "595959"}
STYLES: dict[str, dict[str, Any]] = {
    "title": {"align": "left", "bold": True},
    "text": {"align": "left"},
    "note": {"align": "left", **GREY},
    "heading": {"bold": True},
    "letters": {"bold": True, "color": "0072B2"},
    "share": {"number_format": "0%"},
    "mean": {"number_format": "0.00"},
    "share change": {"number_format": "+0.0%;-0.0%;0.0%"},
    "mean change": {"number_format": "+0.00;-0.00;0.00"},
    "share margin": {"number_format": '"±"0.0%', **GREY},
    "mean margin": {"number_format": '"±"0.00', **GREY},
    "count": {"number_format": "#,##0", **GREY},
}


@dataclass(repr=False)
class Tables:
    """A notebook shows this as its tables."""

    about: list[str]  # the survey, the form and the weight
    columns: list[Column]
    tables: list[Table]

    @cached_property
    def has_change(self) -> bool:
        return any(math.isfinite(row.change.estimate) for table in self.tables for row in table.rows)

    @property
    def key(self) -> list[str]:
        return KEY + [LETTERS] * (len(self.columns) > 1) + [CHANGE] * self.has_change

    def __repr__(self) -> str:
        return f"<{len(self.tables)} tables, with the columns {', '.join(column.group for column in self.columns)}>"

    def _repr_html_(self) -> str:
        template = TEMPLATES.get_template("tables.html")
        return template.render(report=self, shares=SHARES, arrows=ARROWS, is_known=math.isfinite)

    def workbook(self) -> bytes:
        """Its figures are numbers, so that they can be charted."""
        book = Workbook()
        for name, style in STYLES.items():
            book.add_style(name, **style)
        lines = [[(self.about[0], "note")], *(line for table in self.tables for line in self._lines(table))]
        book.add_page("Tables", lines, widths=(64, 14))
        book.add_page("About", [[(text, "text")] for text in [*self.about, *self.key]], widths=(110, 14))
        return book.to_bytes()

    def _lines(self, table: Table) -> Iterator[list[tuple[Any, str]]]:
        """Each cell of the sheet, with its style."""
        yield []
        yield [(table.title, "title")]
        if table.rows:
            names = [f"{column.group} ({column.letter})" if column.letter else column.group for column in self.columns]
            if len(self.columns) > 1:
                yield [("", ""), *((column.by, "heading") for column in self.columns)]
            yield [
                (f"Base: {table.base}", "note"),
                *((name, "heading") for name in names + ["Change"] * self.has_change),
            ]
            if math.isfinite(table.sizes[0]):
                yield [("Base", "note"), *(_number(size, "count") for size in table.sizes)]
            yield [(table.counted, "note"), *(_number(asked, "count") for asked in table.asked)]
        for row in table.rows:
            yield from self._row(row)
        yield from ([(note, "note")] for note in table.notes)

    def _row(self, row: Row) -> Iterator[list[tuple[Any, str]]]:
        kind = "share" if row.kind in SHARES else "mean"
        change: list[Cell] = [row.change._replace(above=ARROWS[row.change.above])] * self.has_change
        figures = [_number(cell.estimate, kind, blank="–") for cell in row.cells]
        yield [(row.label, "text"), *figures, *(_number(cell.estimate, f"{kind} change") for cell in change)]
        yield [("    margin", "note"), *(_number(cell.margin, f"{kind} margin") for cell in row.cells + change)]
        if kind == "share":
            yield [("    count", "note"), *(_number(cell.people, "count") for cell in row.cells)]
        if any(cell.above for cell in row.cells + change):
            yield [("    significant", "note"), *((cell.above, "letters") for cell in row.cells + change)]


def _number(value: float, style: str, blank: str = "") -> tuple[Any, str]:
    return (round(value, 0 if style == "count" else 4) if math.isfinite(value) else blank), style
