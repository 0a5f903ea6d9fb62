"""How a form's length is shared between its required questions, its adaptive ones and its probes."""

from survey_lib._utils.arguments import require_count
from survey_lib.constraints import Constraints

PROBES_FOR: dict[str, int | str | None] = {"people": 0, "population": "all", "both": None}


def probes_for(purpose: str, probes: int | str | None = None, matching: bool = False) -> int | str | None:
    """The probes that a purpose calls for. Only a form for both leaves them open."""
    if purpose not in PROBES_FOR:
        raise ValueError(f'the purpose must be "people", "population" or "both", not {purpose!r}')
    if matching and purpose != "people":
        raise ValueError('only a form for people matches them with profiles: add --for people (purpose="people")')
    if purpose != "both" and probes not in (None, PROBES_FOR[purpose]):
        raise ValueError(
            f"a form for {purpose} has {PROBES_FOR[purpose] or 'no'} probes: to choose them, use --for both"
        )
    return probes if purpose == "both" else PROBES_FOR[purpose]


def asked_first(constraints: Constraints, length: int) -> list[int]:
    """The required questions and, if there is space for them too, all the filter questions."""
    skip_logic, askable = constraints.skip_logic, constraints.askable
    with_filters = skip_logic.with_filters([*constraints.required, *(j for j in skip_logic.filters if askable[j])])
    return with_filters if len(with_filters) < length and askable[with_filters].all() else constraints.required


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
