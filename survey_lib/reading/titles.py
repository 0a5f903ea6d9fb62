"""What a column's name and wording say about it: some columns are not questions, whatever they hold."""

import re

# Patterns match a whole title, lower-cased and without punctuation.
_WHOSE = r"((what|which) (is |are )?)?(your |respondent |response |recipient |participant |user |case |survey )?"
_BOOKKEEPING = re.compile(
    rf"{_WHOSE}(id|no|number|#)|(\w+ ){{1,2}}(id|date)|(resp|respondent|response|case|user|sub|subj|subject|p|u|uu)id"
    r"|(start|end|completion|interview|submit) ?(date|time)|(time|date) ?stamp|date( submitted| started| last action)?"
    r"|duration( in seconds)?|status|response type|progress|finished|completed?|consent|distribution channel|index"
    r"|(user|start) ?language|last ?page|seed|token|ref ?url|group ?time ?\d+|total time|wave|weights?|version|batch"
    r"|external( data)? reference|custom data.*|.* (first click|last click|page submit|click count|nps group)"
    r"|column \d+|unnamed \d+|row|total( points)?|(total )?score|condition|group|respondent|participant|subject"
    r"|remarks?|comments?|notes?|filter|redcap .*|q (recaptcha|relevant|ballot).*|q\d+( \d+)? text"
    r"|(q\d+|fl \d+) do( .*)?|.* display order( .*)?"
)
_PERSON = (
    r"((first|last|full|sur|user) ?)?name|(e ?mail|ip ?(addr)?|(tele)?phone)( address| number)?"
    r"|(address|location|latitude|longitude|lat|lon|lng|(zip|post|postal) ?(code)?|city|town|county"
    r"|state|country|region|district|province)( (code|of residence))?"
)
_TRAIT = (
    r"gender( identity)?|sex|sexual orientation|(race|ethnicity)( (or |and )?(race|ethnicity))?|ethnic (group|grp)"
    r"|religion|marital( status)?|employment status|occupation|department|language|party|nationality"
    r"|age( group| range)?|year( of birth)?|birth ?(year|month)|dob( \w+)?"
)
_PERSONAL = re.compile(rf"{_WHOSE}({_PERSON}|location .*)")
_BACKGROUND = re.compile(rf"([a-z]?\d+ )?{_WHOSE}({_TRAIT})( are you)?")
# Whole questions that ask for the same things. Their tick boxes are ruled out too.
_ASKS_FOR = r"(.* )?(what is|what s|best describes?|select|indicate|specify|enter) your (current )?"
_ASKS_PERSONAL = re.compile(rf"{_ASKS_FOR}({_PERSON})|(in )?(what|which) \w+ do you (currently )?(live|reside)( in)?")
_ASKS_BACKGROUND = re.compile(rf"{_ASKS_FOR}({_TRAIT})|({_TRAIT}) choice .*|are you (of )?(spanish )?hispanic.*")


def ruled_out(name: str, wording: str, worded_levels: int) -> str:
    """Why a column is not a question, or "". `worded_levels` counts the levels of its scale, if that is in words."""
    texts = [name, wording, re.sub(r"^\w+\. ", "", name), re.sub(r"___\d+$", " choice 1", name)]  # "Q2. Age", REDCap
    titles = [_plain(each) for text in texts for each in (text, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))]
    stems = [_plain(re.split(r"\?| - |\[", text)[0]) for text in texts]
    if worded_levels > 2:  # "Location", rated from poor to excellent, is a question
        return ""
    if any(map(_BOOKKEEPING.fullmatch, titles)) or (name.endswith("_complete") and not worded_levels):
        return "an id, a time or other bookkeeping"
    titles = [] if worded_levels else titles  # "Phone", answered yes or no, is one too
    if any(map(_PERSONAL.fullmatch, titles)) or any(map(_ASKS_PERSONAL.fullmatch, stems)):
        return "a name, contact detail or location"
    if any(map(_BACKGROUND.fullmatch, titles)) or any(map(_ASKS_BACKGROUND.fullmatch, stems)):
        return "background, not a rating; to keep it, declare its scale"
    return ""


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", text.casefold()))
