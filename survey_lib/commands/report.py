"""Executed notebooks as one self-contained HTML page. Formulas become MathML, so it needs no network."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import pygments
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from survey_lib.outputs.pages import TEMPLATES

CODE_STYLE = HtmlFormatter().get_style_defs(".highlight")
# Left as they are, browsers draw primes too small to see, and set no space after a log or around a tilde.
LEGIBLE = {"''": r"\text{″}", "'": r"\text{′}", r"\log ": r"\log\,", r"\sim ": r"\;\text{∼}\;"}


def formula(tex: str, is_block: bool) -> str:
    for plain, legible in LEGIBLE.items():
        tex = tex.replace(plain, legible)
    if not is_block:
        return convert(tex)
    parts = "".join(convert(part, display="block") for part in tex.split(r"\qquad"))  # on a phone, a line each
    return f'<div style="display: flex; flex-wrap: wrap; justify-content: safe center; gap: .6em 2em">{parts}</div>'


MARKDOWN = MarkdownIt().enable("table")
MARKDOWN.use(dollarmath_plugin, renderer=lambda tex, options: formula(tex, options["display_mode"]))


def prose(source: str, present: Collection[str] = ()) -> str:
    """Markdown as HTML. A link to a notebook leads to its place if it is `present`, and is otherwise plain text."""

    def link(found: re.Match) -> str:
        return f"[{found[1]}](#{found[2]})" if found[2] in present else found[1]

    return MARKDOWN.render(re.sub(r"\[([^][]*)\]\((\w+)\.ipynb\)", link, source))


def code(source: str) -> str:
    return pygments.highlight(source, PythonLexer(), HtmlFormatter())


def render(notebooks: Mapping[str, Any], title: str, lesson: bool, beside: Collection[str] = ()) -> str:
    """A `lesson` shows its code, and the cells tagged "lesson"; otherwise the page has prose and results only.

    Several notebooks are each folded away, below their headline results and a gallery of the filed figures. Where the
    prose names a file that is `beside` the report, that is a link.
    """
    figures = {
        output.metadata["file"]: output
        for notebook in notebooks.values()
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if "file" in output.get("metadata", {}) and "headline" not in cell.metadata.get("tags", [])
    }

    def linked(table: str) -> str:
        """Each of the paper's figures that a table names leads to that figure."""

        def link(found: re.Match) -> str:
            file = f"figures/figure_{found[1]:0>2}"
            return f'<a href="#{file}">{found[0]}</a>' if file in figures else found[0]

        return re.sub(r"Figure (\d+)", link, table)

    def text(source: str) -> str:
        for file in beside:
            source = source.replace(f"`{file}`", f"[`{file}`]({file})")
        return prose(source if lesson else re.sub(r"^# \w+\. ", "# ", source), notebooks)  # a report is no chapter

    return TEMPLATES.get_template("report.html").render(
        notebooks=notebooks, title=title, lesson=lesson, prose=text, code=code, linked=linked,
        figures=sorted(figures.items()), code_style=CODE_STYLE,
    )  # fmt: skip
