"""A questionnaire's branching logic as a `Condition`: comparisons with a constant, joined by and, or and not.

REDCap writes `[a] = '1' and [b(2)] = '1'`, and XLSForm writes `${a} = 'yes' and selected(${b}, 'two')`. With their
fields renamed, both have Python's syntax, so Python's parser reads them. Nothing is ever run.
"""

import ast
import operator
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

from survey_lib.labels import as_number, normalise
from survey_lib.responses.conditions import ALL, ANY, Condition, several

Source: TypeAlias = tuple[Hashable, Mapping[str, str]]  # a column, and its cell for each value that the logic may name

_TOKENS = re.compile(
    r"""(?P<text>'[^']*'|"[^"]*")|\$\{(?P<xlsform>[^}]+)\}|\[(?P<redcap>\w+)(\((?P<option>[^)]+)\))?\]|<>|[<>!]?=|\w+"""
)
_COMPARE: dict[type, Any] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}  # fmt: skip


def parse(logic: Sequence[str], sources: Mapping[tuple[str, str | None], Source]) -> Condition | None:
    """All of these expressions, as a condition on cells, or None if one cannot be followed."""
    try:
        trees = [ast.parse(_TOKENS.sub(_python, " ".join(each.split())), mode="eval") for each in logic if each.strip()]
        return several(ALL, [_condition(tree.body, sources, True) for tree in trees])
    except (SyntaxError, ValueError, LookupError, RecursionError):
        return None


def _python(token: re.Match) -> str:
    if token["text"]:
        return repr(token["text"][1:-1])
    if name := token["xlsform"] or token["redcap"]:
        return f"field({name.lower()!r}, {token['option'] and normalise(token['option'])!r})"
    return {"=": "==", "<>": "!="}.get(token[0], token[0].lower())


def _condition(node: ast.expr, sources: Mapping, wanted: bool) -> Condition:
    """The condition that this expression is `wanted`, true or false."""
    match node:
        case ast.BoolOp(op, parts):  # not (a and b) is (not a) or (not b)
            return several(
                ALL if isinstance(op, ast.And) == wanted else ANY, [_condition(p, sources, wanted) for p in parts]
            )
        case ast.UnaryOp(ast.Not(), part):
            return _condition(part, sources, not wanted)
        case ast.Call(ast.Name("selected"), [ast.Call(ast.Name("field"), [ast.Constant(name), _]), value]):
            option = normalise(ast.literal_eval(value))
            if (name, option) in sources:
                return _filter(sources[name, option], operator.eq, "1", wanted)
            return _filter(sources[name, None], operator.eq, option, wanted)
        case ast.Compare(ast.Call(ast.Name("field"), [ast.Constant(name), ast.Constant(option)]), [op], [value]):
            return _filter(sources[name, option], _COMPARE[type(op)], normalise(ast.literal_eval(value)), wanted)
    raise ValueError("not a comparison with a constant")


def _filter(source: Source, compare: Any, constant: str, wanted: bool) -> Condition:
    def holds(value: str) -> bool:
        numbers = as_number(value), as_number(constant)
        if None in numbers:  # words and blanks have no size
            return compare in (operator.eq, operator.ne) and compare(value, constant)
        return compare(*numbers)

    column, cells = source
    return column, tuple(cell for value, cell in cells.items() if holds(value) == wanted)
