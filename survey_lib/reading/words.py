"""Columns with words in their cells. The file gives them no order, so they must be a scale that we know."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from survey_lib.labels import as_number, by_phrases, by_quantity, degree_of, fold, is_answer, natural_scale
from survey_lib.reading import codes
from survey_lib.reading.entry import Entry, held_back, left_out, question
from survey_lib.reading.table import SHARED, Column
from survey_lib.responses import MAX_LEVELS

UNORDERED = "free text, or categories with no known order; if they have one, declare it"
UNCHOSEN = "nobody chose some levels of a scale that other questions have, so it may be theirs"


def by_vocabulary(columns: Sequence[Column]) -> Iterator[tuple[Column, Entry]]:
    """A level that nobody chose in one column is known from the rest of its battery, and from nowhere else."""
    seen = {column: _labels(column) for column in columns}
    alike = Counter(map(frozenset, seen.values()))
    batteries = defaultdict(list)
    for column in columns:
        batteries[column.stem or column].append(seen[column])
    scales = {stem: _scales([*each, set().union(*each)]) for stem, each in batteries.items()}
    everybodys = _scales(list(seen.values()))

    for column, labels in seen.items():
        missing = tuple(sorted(column.counts.keys() - labels - {""}))
        own = natural_scale(labels)
        scale = _longer(column, labels, own, scales[column.stem or column]) or own
        if not scale and len(labels) <= MAX_LEVELS:
            scale = by_phrases(labels) or by_quantity(labels)
        if scale in (own, None) and (theirs := _longer(column, labels, own, everybodys)):
            yield column, held_back(UNCHOSEN, scale=_shown(column, theirs), missing=missing)
        elif scale and len(scale) <= MAX_LEVELS:
            yield column, question("a known vocabulary", scale=_shown(column, scale), missing=missing)
        elif len(labels) == 2 and min(column.answers.values()) >= SHARED and column.asks:
            yield column, question("two options", scale=_shown(column, sorted(labels)), missing=missing)
        else:
            yield column, _unknown_words(column, labels, alike[frozenset(labels)] > 2, missing)


def _labels(column: Column) -> set[str]:
    """The column's answers, without codes such as Qualtrics's -99."""
    return {text for text in column.answers if not (as_number(text) or 0) < 0 and as_number(text) not in codes.FAR}


def _scales(label_sets: list[set[str]]) -> Counter[tuple]:
    return Counter(scale for labels in label_sets if (scale := natural_scale(labels)))


def _longer(column: Column, labels: set[str], own: tuple | None, others: Counter[tuple]) -> tuple | None:
    """A longer and commoner scale than the column's own, if its other levels could have gone unchosen by chance."""
    for other, count in others.most_common():
        if labels <= set(other) and len(other) > len(own or ()) and own != ("no", "yes"):
            given = [column.answers[label] for label in other]
            beside = [min(filter(None, given[max(r - 1, 0) : r + 2]), default=0) for r, n in enumerate(given) if not n]
            is_one_end = len(other) > 3 and own in (other[:2], other[-2:])  # "Agree" and "Strongly agree"
            if own is None or is_one_end or (max(beside) <= 2 * codes.MOST_EXPECTED and count >= others[own] - 1):
                return other
    return None


def _shown(column: Column, labels: Sequence[str]) -> tuple[str, ...]:
    """Short labels in one letter case, whatever the file's. Sentences keep their capitals."""
    return tuple(
        column.spelt(text) if text.count(" ") > 4 and text in column.counts else text.capitalize() for text in labels
    )


def _unknown_words(column: Column, labels: set[str], is_shared: bool, missing: tuple) -> Entry:
    """A few answers that recur are held back. The draft lists them all, apart from any that may be somebody's own."""
    counts = column.answers
    known = {text for text, _ in counts.most_common(MAX_LEVELS) if text in labels and is_answer(text)}
    mostly_known = len(known) > 1 and sum(counts[text] for text in known) >= 0.6 * counts.total()
    mostly_recur = sum(count for _, count in counts.most_common(11) if count > 1) >= 0.5 * counts.total()
    if not mostly_known and not mostly_recur:
        return left_out(UNORDERED)

    vocabulary = {word for text in known for word in fold(text).split() if len(word) > 3}
    akin = {text for text in labels if len(text.split()) < 4 and vocabulary & set(fold(text).split())}  # "Super clean"
    quoted = {text for text in labels if is_shared or counts[text] >= SHARED} | known | akin
    numbers = sorted((text for text in quoted if as_number(text) is not None), key=lambda text: as_number(text) or 0)
    ends = sorted(quoted - set(numbers))
    order = list(natural_scale(ends) or natural_scale(known.intersection(ends)) or ())
    order += sorted(set(ends) - set(order), key=lambda text: (_likely_height(text), text))
    if len(numbers) > 2 and len(ends) == 2:
        cause = "its ends have no numbers: check which is the low one"
        low, high = (text for text in order if text in ends)
        steps = tuple(range(int(float(numbers[0])) - 1, int(float(numbers[-1])) + 2))
        scale = (low.capitalize(), *map(str, steps[1:-1]), high.capitalize())
        return held_back(cause, scale=scale, codes=steps, missing=missing)

    cause = "its labels have no known order; check the one drafted"
    if own_words := sorted(labels - quoted):
        first = min(map(column.row_of, own_words[:50]))
        cause = f"respondent {first} has an answer that few others gave: add it to the scale, or to missing"
    return held_back(cause, scale=_shown(column, numbers + order)[:MAX_LEVELS], missing=missing)


def _likely_height(label: str) -> float:
    degree = degree_of(label)
    return 0.5 if degree is None else degree
