"""The form as SurveyJS JSON, with no custom functions. The tree and the wording are text in hidden questions."""

from collections.abc import Iterator
from typing import Any

from survey_lib.form.export import slots
from survey_lib.form.export.slots import JOINER, WIDTH
from survey_lib.labels.bookkeeping import RECORD
from survey_lib.responses.conditions import ANY, translate

PRIME = 67_108_859  # just under 2^26, so that a square is still exact
PLACE = 7  # digits in an index into a table


def survey(form: dict[str, Any]) -> dict[str, Any]:
    rows, questions, words = slots.rows(form), form["questions"], form["words"]
    tables = {
        **_table("plans", [row.plan for row in rows]),
        **_table("following", [row.following for row in rows]),
        "depths": "".join(f"{row.depth:0{WIDTH}}" for row in rows),
        **_table("titles", [slots.heading(question)[0] for question in questions]),
        **_table("asides", [slots.heading(question)[1] for question in questions]),
    }
    hidden = [
        {"type": "text", "name": name, "visible": False, "placeholder": f"#{text}"} for name, text in tables.items()
    ]
    kept = {"visible": False, "clearIfInvisible": "none"}
    # SurveyJS has no random(), but it seeds each interview in order to shuffle things.
    seed = {"type": "text", "name": "seed", "defaultValueExpression": "propertyValue('depths', 'randomSeed')", **kept}
    once = "iif({started} empty, 1 * currentDate(), {started})"
    started = {"type": "text", "name": "started", "defaultValueExpression": once, **kept}
    history = f"{{history{form['length'] - form['probes']}}}", f"{{probed{form['length']}}}"
    who = "iif({respondent} empty, '', {respondent})"
    own = "'seed ' + {seed} + ' at ' + {started}"
    record = f"'{RECORD}{form['id']}|' + {history[0]} + '|' + {history[1]} + '|' + {who} + '|' + {own}"
    opening = [{"type": "text", "name": "respondent", "title": _literal(words["your_id"])}, *hidden, seed, started]
    return {
        "title": _literal(words["title"]),
        "locale": words["language"].lower(),  # of its own buttons
        "showPrevButton": False,  # a slot would keep its answer while its question changed
        "showQuestionNumbers": False,
        "calculatedValues": [{"name": name, "expression": expression} for name, expression in _values(form)],
        "pages": [
            {
                "name": "opening",
                "elements": [*opening, {"type": "expression", "name": "record", "expression": record, **kept}],
            },
            *({"name": f"slot{k}", "elements": list(_slot(form, k))} for k in range(1, form["length"] + 1)),
        ],
    }


def _literal(text: str) -> str:
    """SurveyJS would fill in {braces}."""
    return text.replace("{", "{" + JOINER)


def _table(name: str, texts: list[str]) -> dict[str, str]:
    """Texts end to end, and where each starts, counted in UTF-16 as JavaScript does."""
    starts = [0]
    for text in texts:
        starts.append(starts[-1] + len(text.encode("utf-16-le")) // 2)
    return {name: "".join(texts), f"{name}_index": "".join(f"{start:0{PLACE}}" for start in starts)}


def _piece(table: str, start: str, width: int) -> str:
    return f"substring(propertyValue('{table}', 'placeholder'), 1 + {start}, {1 + width} + {start})"


def _number(text: str) -> str:
    return f"(1 * {text})"


def _start(table: str, row: str) -> str:
    return _number(_piece(f"{table}_index", f"{PLACE} * ({row})", PLACE))


def _entry(table: str, row: str) -> str:
    start, stop = _start(table, row), _start(table, f"{row} + 1")
    return f"substring(propertyValue('{table}', 'placeholder'), 1 + {start}, 1 + {stop})"


def _is_open(question: dict[str, Any], history: str) -> str:
    return translate(
        slots.condition(question["asked_if"]),
        lambda _, answers: " or ".join(f"{history} contains '{answer}'" for answer in answers),
        lambda needs, parts: (" or " if needs == ANY else " and ").join(f"({part})" for part in parts),
    )


def _values(form: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each calculated value's name and expression."""
    n_core, questions = form["length"] - form["probes"], form["questions"]
    yield from [("node1", "0"), ("history0", "','"), (f"probed{n_core}", "','")]
    for k in range(1, n_core + 1):
        node, history = f"{{node{k}}}", f"{{history{k - 1}}}"
        start = f"{WIDTH} * ({k - 1} - {_number(_piece('depths', f'{WIDTH} * {node}', WIDTH))})"
        yield f"planned{k}", f"iif({node} < 0, '', substring({_entry('plans', node)}, {start}, {start} + {WIDTH}))"
        shut = [
            f"({{planned{k}}} = '{slots.code(j)}' and !({_is_open(q, history)}))"
            for j, q in enumerate(questions)
            if "asked_if" in q
        ]
        yield f"ask{k}", f"iif({' or '.join(shut)}, '', {{planned{k}}})" if shut else f"{{planned{k}}}"
        yield from _slot_values(form, k, "history")
        first = _start("following", node)
        step = _number(_piece("following", f"{first} + {WIDTH} * ({{option{k}}} % {slots.DECLINED})", WIDTH))
        is_list = f"{first} = {_start('following', f'{node} + 1')}"
        yield f"node{k + 1}", f"iif({node} < 0 or {is_list}, {node}, iif({{option{k}}} = 0, -1, {step}))"

    core, parts = f"{{history{n_core}}}", []
    for j, question in enumerate(questions):
        closed = f" or !({_is_open(question, core)})" if "asked_if" in question else ""
        if question["askable"] and form["probes"]:
            parts.append(
                (
                    f"iif({core} contains '{slots.code(j)}'{closed}, '', '{slots.code(j)}')",
                    f"iif({core} contains '{slots.code(j)}'{closed}, 0, 1)",
                )
            )
    chunks = [parts[start : start + 40] for start in range(0, len(parts), 40)]  # one long sum would be too deep
    yield f"pool{n_core + 1}", " + ".join(["'#'", *(f"({' + '.join(text for text, _ in chunk)})" for chunk in chunks)])
    yield "size", f"sum({', '.join(['0', *(count for _, count in parts)])})"
    yield f"random{n_core}", f"((({{seed}} + {2**31}) % {PRIME}) ^ 2 + 12345) % {PRIME}"
    for k in range(n_core + 1, form["length"] + 1):
        pool, start, left = f"{{pool{k}}}", f"{{start{k}}}", f"({{size}} - {k - n_core - 1})"
        yield f"random{k}", f"({{random{k - 1}}} ^ 2 + {7919 * k}) % {PRIME}"
        yield f"start{k}", f"iif({left} > 0, 1 + {WIDTH} * ({{random{k}}} % {left}), 1)"
        yield f"ask{k}", f"substring({pool}, {start}, {start} + {WIDTH})"
        yield from _slot_values(form, k, "probed")
        yield f"pool{k + 1}", f"substring({pool}, 0, {start}) + substring({pool}, {start} + {WIDTH})"


def _slot_values(form: dict[str, Any], k: int, history: str) -> Iterator[tuple[str, str]]:
    ask, before = f"{{ask{k}}}", f"{{{history}{k - 1}}}"
    yield f"number{k}", f"iif({ask} empty, 0, {_number(f'substring({ask}, 1)')})"
    yield f"title{k}", f"iif({ask} empty, '', {_entry('titles', f'{{number{k}}} - 1')})"
    yield f"aside{k}", f"iif({ask} empty, '', {_entry('asides', f'{{number{k}}} - 1')})"
    yield f"option{k}", f"sum(0, {', '.join(f'{{{element}}}' for element in _names(form, k))})"
    yield (
        f"{history}{k}",
        f"iif({ask} empty or {{option{k}}} = 0, {before}, {before} + {ask} + '_' + {{option{k}}} + ',')",
    )


def _layouts(form: dict[str, Any]) -> dict[tuple, list[int]]:
    """The numbers of the questions that have each set of options, with an aside or without."""
    layouts: dict[tuple, list[int]] = {}
    for j, question in enumerate(form["questions"]):
        choices = tuple(slots.choices(question, form["words"]["decline"]))
        layouts.setdefault((choices, bool(slots.heading(question)[1])), []).append(j + 1)
    return layouts


def _names(form: dict[str, Any], k: int) -> list[str]:
    return [f"answer{k}_{layout}" for layout in range(1, len(_layouts(form)) + 1)]


def _slot(form: dict[str, Any], k: int) -> Iterator[dict[str, Any]]:
    """One element for each layout, of which one shows. An empty aside would show as "{aside1}"."""
    for name, ((choices, has_aside), numbers) in zip(_names(form, k), _layouts(form).items(), strict=True):
        yield {
            "type": "radiogroup", "name": name, "title": f"{{title{k}}}", "isRequired": True,
            "description": f"{{aside{k}}}" if has_aside else "",
            "visibleIf": f"{numbers} contains {{number{k}}}",
            "choices": [{"value": number, "text": _literal(text)} for number, text in choices],
        }  # fmt: skip
