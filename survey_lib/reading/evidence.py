"""The rules that give each column its role. A column is used only when the evidence settles it.

The evidence, strongest first:

1. The user's declaration (`declarations.py`), which overrides all that follows.
2. What the file says: its bookkeeping, its value labels and its missing codes.
3. A known vocabulary (`words.py`), or a known shape (`shapes.py`).
4. Agreement across a battery of coded columns (`batteries.py`).

A column that may be a question, but is not settled, is held back with its cause and the likely fix.
"""

from collections.abc import Iterable, Mapping

from survey_lib.labels import as_number, is_yes_no, natural_scale, normalise
from survey_lib.reading import batteries, names, shapes, words
from survey_lib.reading.entry import HELD_BACK, LEFT_OUT, QUESTION, Entry, held_back, left_out, question
from survey_lib.reading.names import Hint
from survey_lib.reading.table import MANY, Column

NOT_A_SCALE = "too many different values: an id, a time, text or a measure"


def weigh(columns: list[Column], bookkeeping: Mapping, vouched: set[Column]) -> dict[Column, Entry]:
    """An entry for every column. `vouched` columns are questions on the user's word, whatever their names."""
    entries: dict[Column, Entry] = {}
    order = {column: place for place, column in enumerate(columns)}
    hints = {column: None if column in vouched else names.hint(column) for column in columns}

    def settle(found: Iterable[tuple[Column, Entry | None]]) -> list[Column]:
        """Record these entries, and return the columns that still have none."""
        entries.update({column: entry for column, entry in found if entry and column not in entries})
        return [column for column in columns if column not in entries]

    settle((c, left_out(bookkeeping[c.name])) for c in columns if c.name in bookkeeping and c not in vouched)
    rest = settle((c, left_out(NOT_A_SCALE)) for c in columns if len(c.values) > MANY)
    settle(shapes.tick_boxes(rest))
    settle((c, left_out("no answers")) for c in rest if not c.answers)
    settle((c, left_out("everybody gave the same answer")) for c in rest if len(c.answers) == 1 and len(c.which) >= 100)
    stems = {column.stem for column in columns if "/" in str(column.name)}  # KoboToolbox's "q" and "q/option"
    rest = settle(
        (c, left_out("its options have columns of their own")) for c in rest if str(c.name).casefold() in stems
    )
    rest = settle((c, words.by_labels(c)) for c in rest if words.is_labelled(c))

    numeric = [c for c in rest if c.is_numeric]
    rest = settle((c, shapes.select_all(c)) for c in rest if not c.is_numeric)
    settle(words.by_vocabulary([c for c in rest if not c.is_numeric]))
    n_worded = sum(entry.role == QUESTION and not c.is_numeric for c, entry in entries.items())

    settle(shapes.orderings(shapes.by_stem(numeric)))
    settle(shapes.sliders([c for c in numeric if c not in entries and not ((h := hints[c]) and h.plain)], order))
    rest = settle((c, _not_codes(c)) for c in numeric if c not in entries)
    for column, entry in entries.items():
        entries[column] = _despite_its_name(column, entry, hints[column])
    found = batteries.find(rest, order)
    settle(shapes.orderings([battery.columns for battery in found]))
    settle((c, _open_top(c)) for c in rest if c.labels and not c.value_labels)
    settle(batteries.judge(found, hints, vouched, n_worded))

    # A total can pass for a long scale, a slider or a lone column, but not for one of the short scales that it sums.
    short = [c for c in columns if entries[c].role == QUESTION and 0 < len(entries[c].coding.scale) <= 7]
    certain = {*short, *vouched}
    doubtful = [c for c in numeric if c not in certain and entries[c].role in (QUESTION, HELD_BACK)]
    entries.update(shapes.sums(doubtful, short))
    return {column: entries[column] for column in columns}


def _not_codes(column: Column) -> Entry | None:
    """Numbers that cannot be a scale's codes."""
    counts = column.answers
    if len(counts) > 30 or len(counts) == counts.total() > 11:
        return left_out(NOT_A_SCALE)
    fractions = [text for text in counts if not float(as_number(column.code(text)) or 0).is_integer()]
    if fractions and 10 * sum(counts[text] for text in fractions) < counts.total():
        scale = tuple(sorted(int(float(column.code(text))) for text in counts if text not in fractions))
        cause = f"respondent {column.row_of(fractions[0])} has a fraction, off the others' scale"
        return held_back(cause, scale=scale, others_missing=True)
    return left_out("measurements, not whole-number codes") if fractions else None


def _open_top(column: Column) -> Entry | None:
    """A count such as 0, 1, 2, "3 or more"."""
    scale = sorted(batteries.whole_numbers(column) or ())
    if scale == list(range(scale[0], scale[-1] + 1)) and scale[0] <= 1 and 2 < len(scale) <= 11:
        labels = tuple(column.label(str(code)) or str(code) for code in scale)
        return question("numbers, with words at one end", scale=tuple(scale), labels=labels)
    return None


def _despite_its_name(column: Column, entry: Entry, hint: Hint | None) -> Entry:
    """A name drops facts, such as "Married: yes", but never opinions, such as "Location: poor"."""
    if hint is None:
        return entry
    labels = [normalise(label) for label in entry.coding.labels or entry.coding.scale if isinstance(label, str)]
    ends = labels[:1] + labels[-1:]
    if entry.role != LEFT_OUT and any(natural_scale(each) and not is_yes_no(each) for each in (labels, ends)):
        return entry
    if entry.role == QUESTION and hint.reason == names.KINDS["personal"] and natural_scale(labels):
        return entry  # "Phone: yes"
    if entry.role == QUESTION and not hint.plain:
        return entry.held_back(f"it reads as a question, but is named like {hint.kind}")
    return left_out(hint.reason)
