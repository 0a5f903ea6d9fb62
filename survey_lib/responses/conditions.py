"""Conditions: which answers to filter questions make another question apply."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar, cast

Result = TypeVar("Result")
ANY, ALL = "any", "all"


@dataclass(frozen=True)
class Several:
    """Any of these conditions, or all of them."""

    needs: str  # ANY or ALL
    parts: tuple["Condition", ...]


Filter: TypeAlias = tuple  # (a filter question, the codes of its answers that lead on)
Condition: TypeAlias = Filter | Several  # the empty tuple is no condition


def several(needs: str, parts: Iterable[Condition]) -> Condition:
    """Like `Several`, but as simple as possible. An empty part holds for everybody."""
    parts = list(parts)
    if needs == ANY and () in parts:
        return ()
    merged: dict[Hashable, Condition] = {}  # two filters on one question become one
    for part in filter(None, parts):
        for each in part.parts if isinstance(part, Several) and part.needs == needs else [part]:
            if isinstance(each, Several):
                merged[each] = each
            else:
                name, codes = each
                earlier = set(cast(Filter, merged.get(name, each))[1])
                merged[name] = name, tuple(sorted(earlier | set(codes) if needs == ANY else earlier & set(codes)))
    return Several(needs, tuple(merged.values())) if len(merged) > 1 else next(iter(merged.values()), ())


def translate(
    condition: Condition, one: Callable[[Any, Any], Result], joined: Callable[[str, list[Result]], Result]
) -> Result:
    """Apply `one` to each filter, and `joined` to each group of results."""
    if isinstance(condition, Several):
        return joined(condition.needs, [translate(part, one, joined) for part in condition.parts])
    return one(*condition)


def filters_in(condition: Condition) -> list:
    """The filter questions that it depends on."""
    if isinstance(condition, Several):
        return list(dict.fromkeys(name for part in condition.parts for name in filters_in(part)))
    return list(condition[:1])


def in_words(condition: Condition, answer: Callable[[Hashable, Any], str]) -> str:
    """Such as "'car' is Yes, or 'bike' is Yes". `answer` gives the words for a filter question's code."""
    if not isinstance(condition, Several):
        name, codes = condition
        return f"{name!r} is {' or '.join(answer(name, code) for code in codes)}"
    parts = [f"({in_words(p, answer)})" if isinstance(p, Several) else in_words(p, answer) for p in condition.parts]
    return (", or " if condition.needs == ANY else ", and ").join(parts)
