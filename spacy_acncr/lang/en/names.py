"""The parts of a personal name: titles, given names and their short forms. All in lower case."""

import re
from collections.abc import Sequence

from ..traits import Gender
from .lexicon import FEMALE_TITLES, MALE_TITLES, TITLES

SURNAMES_TOO = frozenset("king duke lord prince pope".split())
PARTICLES = frozenset("van von de da der den du bin bint ibn al el la le di del".split())
_MALE = MALE_TITLES | frozenset("mister master count baron earl signor don m. mistah".split())
_FEMALE = FEMALE_TITLES | frozenset(
    "mistress missus mademoiselle mlle. mme. countess baroness sister mother auntie frau".split()
)
ALL_TITLES = (
    TITLES
    | _MALE
    | _FEMALE
    | frozenset(
        "doctor prof major general lieutenant sergeant admiral inspector detective superintendent "
        "officer judge justice senator sen. governor gov. mayor rep. rev. reverend cousin squire "
        "nurse minister chancellor secretary capt. col. gen. lt. sgt.".split()
    )
) - {"don"}
_OFFICES = frozenset(
    "chair chairman chairwoman speaker member congressman congresswoman mom mum dad mama papa "
    "grandma grandpa".split()
)
_SUFFIXES = frozenset("jr jr. sr sr. esq esq.".split())
_FEMININE = re.compile(r"[eil]?[lnt]{0,2}[ae]|i[ac]a?|ett[ae]|een")
"""Endings that make a woman's name of a man's: Paula, Danielle, Josephine, Victoria."""
_STATUSES = {
    **dict.fromkeys(("mr", "mr.", "mister"), "mr"),
    **dict.fromkeys(("mrs", "mrs.", "missus", "madame", "mme."), "mrs"),
    **dict.fromkeys(("miss", "mademoiselle", "mlle."), "miss"),
    "lady": "lady",
}
_SHORT_FORMS = """
robert bob bobby rob robbie bert; william bill billy will willie liam; richard dick rick ricky;
edward ed eddie ted teddy ned; edmund ed eddie ned; james jim jimmy jamie; john jack johnny;
joseph joe joey; charles charlie charley chuck; henry harry hank hal; thomas tom tommy;
anthony tony; andrew andy drew; michael mike mick mickey; nicholas nick; lawrence larry;
stephen steve; steven steve; david dave davy; daniel danny; theodore ted teddy; francis frank;
frederick freddie fritz; albert al bert; alexander sandy sasha; eugene gene; gerald jerry;
jacob jake; nathan nate; nathaniel nate; kenneth kenny; ronald ronnie; timothy timmy;
elizabeth liz lizzy lizzie beth betty betsy bess bessie eliza libby lisa;
margaret maggie meg peg peggy madge; catherine kate katie kitty kit cathy;
katherine kate katie kitty kit kathy; mary molly polly; sarah sally; susan sue susie;
anne annie nancy nan; ann annie nancy; eleanor nell nellie ellie nora; helen nell nellie;
dorothy dolly dot; frances fanny; rebecca becky; jennifer jenny; patricia patty trish;
deborah debbie; victoria vicky; abigail abby; amanda mandy; evelyn evie; virginia ginny
"""
_NICKNAMES = frozenset(
    (full, short) for full, *shorts in map(str.split, _SHORT_FORMS.split(";")) for short in shorts
)


def split_name(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The titles, and the name after them."""
    start = after_titles(words)
    name = (word for i, word in enumerate(words[start:]) if not (i and word in _SUFFIXES))
    parts = [word.removesuffix(".") if len(word) == 2 else word for word in name]
    return [word for word in words[:start] if word in ALL_TITLES], parts


def after_titles(words: Sequence[str]) -> int:
    """Where the name itself starts. Its last word is never a title: Carole King."""
    last = max((i for i, word in enumerate(words) if word not in _SUFFIXES), default=0)
    return max((i + 1 for i in range(last) if _is_title(words, i)), default=0)


def _is_title(words: Sequence[str], i: int) -> bool:
    middle_name = i > 0 and (words[i] == "m." or words[i] in SURNAMES_TOO)
    if words[i] == "m." and len(words[i + 1]) == 2 and words[i + 1].endswith("."):
        return False  # the first of several initials
    return words[i] in ALL_TITLES and not (middle_name and words[i - 1] not in ALL_TITLES)


def is_office(parts: Sequence[str]) -> bool:
    """ "The Prime Minister" and "Mom" have capitals, but are not always one person."""
    surname = parts[-1] in SURNAMES_TOO and len(parts) > 1
    return (parts[-1] in ALL_TITLES or parts[-1] in _OFFICES) and not surname


def status_of(titles: Sequence[str]) -> str:
    """One of "mr", "mrs", "miss" and "lady", or nothing."""
    return next((_STATUSES[title] for title in titles if title in _STATUSES), "")


def gender_of(titles: Sequence[str]) -> Gender:
    if not _FEMALE.isdisjoint(titles):
        return Gender.FEMALE
    return Gender.MALE if _MALE.intersection(titles) - {"m."} else Gender.UNKNOWN


def is_nickname(a: str, b: str) -> bool:
    return (a, b) in _NICKNAMES or (b, a) in _NICKNAMES


def same_given_name(a: str, b: str) -> bool:
    """Whether one may stand for the other: Robert, Bob, Rob and R.

    A short form drops a syllable or more. Another ending makes another name: Dan and Dana.
    """
    short, long = sorted((a.rstrip("."), b.rstrip(".")), key=len)
    ending = long[len(short) :]
    clipped = len(short) > 2 and len(ending) > 1 and not _FEMININE.fullmatch(ending)
    shortened = long.startswith(short) and (len(short) == 1 or clipped)
    return shortened or short == long or is_nickname(a, b)
