"""Executed notebooks as one self-contained HTML page. Formulas become MathML, so it needs no script or network."""

import re
from collections.abc import Mapping
from typing import Any

import pygments
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from survey_lib.outputs.pages import TEMPLATES


def render(notebooks: Mapping[str, Any], title: str, lesson: bool) -> str:
    """A `lesson` shows its code, and the cells tagged "lesson"; otherwise the page has prose and results only.

    Several notebooks are each folded away, below their headline results and a gallery of the filed figures.
    """

    def formula(tex: str, options: dict) -> str:
        return convert(tex, display="block" if options["display_mode"] else "inline")

    def link(found: re.Match) -> str:
        return f"[{found[1]}](#{found[2]})" if found[2] in notebooks else found[1]

    def prose(source: str) -> str:
        return markdown.render(re.sub(r"\[([^][]*)\]\((\w+)\.ipynb\)", link, source))

    def code(source: str) -> str:
        return pygments.highlight(source, PythonLexer(), HtmlFormatter())

    figures = [
        (output.metadata["file"], name, output.data)
        for name, notebook in notebooks.items()
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if "file" in output.get("metadata", {}) and "headline" not in cell.metadata.get("tags", [])
    ]
    markdown = MarkdownIt().enable("table").use(dollarmath_plugin, renderer=formula)
    return TEMPLATES.get_template("report.html").render(
        notebooks=notebooks, title=title, lesson=lesson, prose=prose, code=code, figures=sorted(figures),
        code_style=HtmlFormatter().get_style_defs(".highlight"),
    )  # fmt: skip
