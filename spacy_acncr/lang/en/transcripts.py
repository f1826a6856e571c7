"""Recognising a transcript by its "Name: text" turns."""

import re
from collections import Counter
from collections.abc import Iterator

from spacy.tokens import Doc

from ...text.markup import Markup
from ...text.text import SPEAKERS_KEY, Turn
from .lexicon import FEMALE_NOUNS, MALE_NOUNS, PERSON_NOUNS, PRONOUNS, TITLES, Lexicon

_CLOCK = (
    r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T])?\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?:\s?[AaPp][Mm])?"
)
_TIME = rf"[\[(]?{_CLOCK}(?: ?(?:-->|[-–]) ?{_CLOCK})?[\])]?"
_NAME = r"[^\W\d_][\w.'’-]{0,30}(?: (?:[A-Z][\w.'’-]{0,30}|#?\d{1,5})){0,3}"
_HEADING = re.compile(
    r"(?:^[ \t\ufeff]{0,20}(?:[-*>] )?|(?P<inline>(?<=[.?!] )))"
    rf"(?P<time>{_TIME}[ \t]{{1,9}}(?:[-–] )?)?"
    rf"(?:\*\*)?(?P<label>{_NAME})(?:\*\*)?(?P<later> ?{_TIME})?(?: \([^()\n]{{1,30}}\))?"
    r":(?:\*\*)?(?=\s)",
    re.M,
)
_PERSONAL = re.compile(r"(?i)\b(i|me|my|you|your|we|our)\b")
_ROLES = (
    (PERSON_NOUNS - {"author", "owner", "people", "reader"})
    | MALE_NOUNS
    | FEMALE_NOUNS
    | TITLES
    | frozenset(
        "agent caller assistant human ai bot chatbot speaker interviewer interviewee host "
        "narrator operator participant respondent reporter witness judge court counsel defendant "
        "moderator "
        "therapist support rep chair candidate clerk buyer seller receptionist me q a".split()
    )
)
_NUMBERED = frozenset("speaker person participant user agent player student witness voice".split())
_HEADINGS = frozenset(
    "from to cc bcc re fwd sent subject date note notes nb ps p.s. tip hint warning caution todo "
    "fixme pros cons summary overview verdict conclusion example usage args returns raises input "
    "output default error info debug edit update disclaimer abstract background keywords tags "
    "author url email e-mail phone tel fax address license licence copyright yes no why how what "
    "when where who first second third next finally also before after today yesterday tomorrow "
    "monday tuesday wednesday thursday friday saturday sunday january february march july august "
    "september october november december morning afternoon evening breakfast lunch dinner good bad "
    "new old important remember correct wrong".split()
)
_DERIVED = re.compile(r"...(ed|ing|tion|sion|ment|ness|ity|ous|ful|ally|able)s?$")
_NOT, _UNLIKELY, _POSSIBLE, _SURE = range(4)


def find_turns(doc: Doc, text: str, markup: Markup, lexicon: Lexicon) -> list[Turn]:
    """The turns of a Doc that names no speakers itself; none unless it is a transcript."""
    if SPEAKERS_KEY in doc.spans or ":" not in text:
        return []
    headings = list(_headings(text, markup))
    counts = Counter(match["label"] for match in headings)
    timed = {match["label"] for match in headings if match["time"] or match["later"]}
    ranks = {label: _rank(label, lexicon) for label in counts}
    if not _PERSONAL.search(text):
        return []
    # A doubtful label counts if it comes back or has a time stamp, and a possible one in company.
    speakers = {
        label
        for label, rank in ranks.items()
        if rank >= _POSSIBLE or (rank == _UNLIKELY and (counts[label] > 1 or label in timed))
    }
    headings = [match for match in headings if match["label"] in speakers]
    alone = len(speakers) == 1 and not (
        headings[0].start() == 0 and ranks[headings[0]["label"]] == _SURE
    )
    if not headings or alone or headings[0]["inline"] is not None:
        return []
    return [Turn(m["label"].lower(), m.span(), m.span("label")) for m in headings]


def _headings(text: str, markup: Markup) -> Iterator[re.Match[str]]:
    matches = list(_HEADING.finditer(text))
    hidden = bytearray(len(text))
    for start, end in markup.hidden if matches else ():
        hidden[start:end] = b"\1" * (end - start)
    for match in matches:
        before = text[max(0, match.start() - 30) : match.start()]
        # A line of wrapped prose may start with a word and a colon too.
        wrapped = re.search(r"(,|\b(a|an|the|to|of|and|by|with|said|told|wrote))[ \r]*\n$", before)
        if not wrapped and not hidden[match.start("label")]:
            yield match


def _rank(label: str, lexicon: Lexicon) -> int:
    """How like a speaker's name this is."""
    words = label.lower().split()
    first = words[0]
    if label.lower() in _HEADINGS or first in _HEADINGS or first in PRONOUNS.keys() - {"me"}:
        return _NOT
    if words[-1].lstrip("#").isdigit():
        return _SURE if first in _NUMBERED else _NOT
    if first in _ROLES - {"a"} or words[-1] in _ROLES - {"a"}:
        return _SURE
    common = any(word in lexicon.nouns or word.removesuffix("s") in lexicon.nouns for word in words)
    if first.title() in lexicon.names:
        return _POSSIBLE if common else _SURE
    return _UNLIKELY if common or _DERIVED.search(words[-1]) else _POSSIBLE
