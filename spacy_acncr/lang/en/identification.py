"""Telling that a text is not English, from its commonest words and its script."""

from ...text.text import Text
from .names import PARTICLES

_ENGLISH = frozenset(
    "the of and that it with you this be are from or have has had not but they she his their its "
    "which would were been there what when who them him said at by our your can if about "
    "he her".split()
)
_FOREIGN = frozenset(
    # German, Dutch and the Scandinavian languages
    "der das und ist nicht ein eine einen sie er mit von zu auf für sich dem ich wir sein ihr ihre "
    "im aus nach het een zijn niet dat hij zij ze voor naar heeft haar ik op och att det som är "
    "han hon på inte og ikke hun jeg til af ett har "
    # French, Spanish, Italian, Portuguese and Romanian
    "le la les des du et est une un il elle dans pour que qui sur avec ses sa au de en pas ce ont "
    "el los las y es por con una del su se para ella lo muy che di è della gli nel sono suo sua "
    "não uma os da em com ele ela seu foi și cu este "
    # Polish, Czech, Finnish, Hungarian, Turkish and Indonesian
    "się nie na jest że w je ja ei että hän oli az és egy hogy bir ve bu için dan yang itu".split()
)


_IN_NAMES = PARTICLES | frozenset(
    "las los les des y e della das dos do af zu ten ter op en".split()
)


def is_other_language(text: Text) -> bool:
    """Whether it surely is not English. Names, with their particles, are no evidence."""
    words = [word for word in text.words if word.isalpha()]
    english = sum(word.lower() in _ENGLISH for word in words)
    common = [word for word in words if not word[0].isupper()]
    other_script = sum(
        word[0] >= "\u0370" and not "\u1e00" <= word[0] < "\u1f00" for word in common
    )
    foreign = [word for word in common if word in _FOREIGN]
    bar = max(2 * english + min(english, 5), len(words) / 12)
    sure = len(set(foreign) - _IN_NAMES) > 1 and len(foreign) > bar
    return sure or other_script > max(6 * english, len(words) / 2)
