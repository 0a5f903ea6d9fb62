"""The form as XLSForm, for KoboToolbox and ODK. The tree and the wording are lists in its choices sheet."""

import re
from collections.abc import Iterator
from typing import Any

from survey_lib.form.export import slots
from survey_lib.form.export.slots import JOINER, WIDTH
from survey_lib.labels.bookkeeping import RECORD
from survey_lib.outputs.workbook import Workbook
from survey_lib.responses.conditions import ANY, translate

SURVEY = [
    "type",
    "name",
    "label",
    "hint",
    "calculation",
    "relevant",
    "required",
    "choice_filter",
    "constraint",
    "constraint_message",
]
CHOICES = ["list_name", "name", "label", "question", "title", "aside", "opens", "askable"]


def workbook(form: dict[str, Any]) -> bytes:
    settings = {"form_title": plain(form["words"]["title"]), "form_id": form["id"], "version": "1", "style": "pages"}
    sheets = [
        ("survey", SURVEY, _survey(form)),
        ("choices", CHOICES, _choices(form)),
        ("settings", list(settings), [settings]),
    ]
    book = Workbook()
    for name, columns, rows in sheets:
        sheet = book.sheet(name)
        sheet.append(columns)
        for row in rows:
            sheet.append([book.cell(sheet, row.get(column)) for column in columns])
    return book.to_bytes()


def plain(text: str) -> str:
    """Text that neither pyxform's ${references}, nor the apps' HTML and Markdown, will act on.

    Enketo would show a backslash or an HTML entity, so the marks are parted by characters that take up no room.
    """
    text = re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text)
    text = re.sub(r"\$(?=\{)|<(?=[\w/!?])|&(?=#?\w+;)|\](?=[(:])|\\(?=[\W_])|instance(?=\()", rf"\g<0>{JOINER}", text)
    if text.count("_") > 1:  # emphasis cannot open in the middle of a word, and this counts as part of one
        text = text.replace("_", "\N{ZERO WIDTH JOINER}_")
    if text.count("*") > 1:  # nor before a space
        text = re.sub(r"\*(?=\S)", "*\N{HAIR SPACE}", text)
    if text.count("`") > 1:  # nothing stops code from opening, so this one is replaced by a look-alike
        text = text.replace("`", "\N{MODIFIER LETTER GRAVE ACCENT}")
    # At the start of a line, these make headings, quotations, lists, rules and code.
    return re.sub(r"(?m)^(?=[ \t#>~*]|[-+=]([-= \t]|$)|\d+[.)](\s|$))", JOINER, text)


def _opens(question: dict[str, Any]) -> str:
    """A regular expression for the histories after which it applies. Each filter looks ahead from the start."""
    if "asked_if" not in question:
        return ".*"
    pattern = translate(
        slots.condition(question["asked_if"]),
        lambda _, answers: f"(?=.*({'|'.join(answers)}))",
        lambda needs, parts: f"({('|' if needs == ANY else '').join(parts)})",
    )
    return f"^{pattern}.*"


def _choices(form: dict[str, Any]) -> Iterator[dict]:
    for j, question in enumerate(form["questions"]):
        for number, text in slots.choices(question, form["words"]["decline"]):
            yield {
                "list_name": "options",
                "name": f"{slots.code(j)}_{number}",
                "label": plain(text),
                "question": slots.code(j),
            }
    for j, question in enumerate(form["questions"]):
        title, aside = map(plain, slots.heading(question))
        yield {
            "list_name": "questions", "name": slots.code(j), "label": slots.code(j), "title": title, "aside": aside,
            "opens": _opens(question), "askable": "yes" if question["askable"] else "no",
        }  # fmt: skip
    for number, row in enumerate(slots.rows(form)):
        packed = f"d{row.depth:0{WIDTH}}{row.plan}n{row.following}"  # one column, since every look-up scans the tree
        yield {"list_name": "tree", "name": f"n{number:0{WIDTH}}", "label": packed}


def _select(table: str, condition: str, column: str) -> str:
    """An XPath to one column of a choice list's matching rows. ODK keeps each row as an `item` under `root`."""
    return "/".join([f"instance('{table}')", "root", f"item[{condition}]", column])


def _look_up(table: str, key: str, column: str) -> str:
    return _select(table, f"name = {key}", column)


def _calculate(name: str, calculation: str) -> dict:
    return {"type": "calculate", "name": name, "calculation": calculation}


def _slot(k: int, history: str, form: dict[str, Any]) -> Iterator[dict]:
    """Asks the question ${ask k}, if there is one, and adds the answer to the history."""
    ask = f"${{ask{k}}}"
    yield _calculate(f"title{k}", _look_up("questions", ask, "title"))
    yield _calculate(f"aside{k}", _look_up("questions", ask, "aside"))
    yield {
        "type": "select_one options", "name": f"answer{k}", "label": f"${{title{k}}}", "hint": f"${{aside{k}}}",
        "relevant": f"{ask} != ''", "required": "yes", "choice_filter": f"question = {ask}",
        "constraint": f"starts-with(., {ask})", "constraint_message": plain(form["words"]["choose_again"]),
    }  # fmt: skip
    yield _calculate(f"history{k}", f"if({ask} = '', {history}, concat({history}, ${{answer{k}}}, ','))")


def _survey(form: dict[str, Any]) -> Iterator[dict]:
    yield {"type": "start", "name": "start"}
    yield {"type": "end", "name": "end"}
    yield {"type": "text", "name": "respondent", "label": plain(form["words"]["your_id"])}
    yield _calculate("generated", "once(uuid())")
    n_core, history = form["length"] - form["probes"], "''"
    yield _calculate("node1", f"'n{0:0{WIDTH}}'")
    for k in range(1, n_core + 1):
        node, row, planned = f"${{node{k}}}", f"${{row{k}}}", f"${{planned{k}}}"
        # A look-up with nothing around it is plain XPath, which Enketo leaves to the browser: that is far quicker.
        yield _calculate(f"row{k}", _look_up("tree", node, "label"))
        start = f"{1 + WIDTH} + {WIDTH} * ({k - 1} - substr({row}, 1, {1 + WIDTH}))"
        yield _calculate(f"planned{k}", f"substr(substring-before({row}, 'n'), {start}, {start} + {WIDTH})")
        yield _calculate(f"opens{k}", _look_up("questions", planned, "opens"))
        is_open = f"regex({history}, ${{opens{k}}})"
        yield _calculate(f"ask{k}", f"if(string-length({planned}) = {WIDTH} and {is_open}, {planned}, '')")
        yield from _slot(k, history, form)
        following = f"substring-after({row}, 'n')"
        start = f"{WIDTH} * (substring-after(${{answer{k}}}, '_') mod {slots.DECLINED})"
        step = f"if(${{answer{k}}} = '', 'none', concat('n', substr({following}, {start}, {start} + {WIDTH})))"
        yield _calculate(f"node{k + 1}", f"if({following} = '', {node}, {step})")
        history = f"${{history{k}}}"

    core, history = history, "''"
    left = f"askable = 'yes' and not(contains({core}, name)) and regex({core}, opens)"
    yield _calculate(f"pool{n_core + 1}", f"join('', {_select('questions', left, 'name')})")
    for k in range(n_core + 1, form["length"] + 1):
        pool, start = f"${{pool{k}}}", f"${{start{k}}}"
        yield _calculate(f"random{k}", "once(random())")
        yield _calculate(f"start{k}", f"{WIDTH} * int(${{random{k}}} * string-length({pool}) div {WIDTH})")
        yield _calculate(f"ask{k}", f"substr({pool}, {start}, {start} + {WIDTH})")
        yield from _slot(k, history, form)
        yield _calculate(f"pool{k + 1}", f"concat(substr({pool}, 0, {start}), substr({pool}, {start} + {WIDTH}))")
        history = f"${{history{k}}}"
    who = "coalesce(${respondent}, ${generated})"
    yield _calculate(
        "record", f"concat('{RECORD}{form['id']}|', {core}, '|', {history}, '|', {who}, '|', ${{generated}})"
    )
