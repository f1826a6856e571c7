"""Word lists: closed classes written here, and open ones mined from text."""

import gzip
import json
from dataclasses import dataclass
from functools import cache

from ...storage import PRETRAINED

BUNDLED, WORDS = PRETRAINED / "english", "words.json.gz"


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FORMS = {
    "i": "i me my mine myself",
    "we": "we us our ours ourselves",
    "you": "you your yours yourself yourselves thou thee thy thine ya",
    "he": "he him his himself",
    "she": "she her hers herself",
    "it": "it its itself",
    "they": "they them their theirs themselves themself 'em",
    "this": "this that",
    "these": "these those",
}
PRONOUNS = {form: name for name, forms in _FORMS.items() for form in forms.split()}
"""From each form of a pronoun to the name of its class."""

DETERMINERS = _set("the a an this that these those")
INDEFINITES = _set("someone somebody anyone anybody everyone everybody nobody whoever")
QUANTIFIERS = INDEFINITES - {"someone", "somebody"} | _set(
    "every each no any everything nothing anything none neither either whichever whatever"
)
FUNCTION_WORDS = DETERMINERS | frozenset(PRONOUNS) | _set("of and or in on at for to with by 's")
MALE_TITLES = _set("mr mr. sir lord king prince duke uncle father brother pope monsieur herr")
FEMALE_TITLES = _set("mrs mrs. ms ms. miss lady queen princess duchess aunt madam madame dame")
TITLES = MALE_TITLES | FEMALE_TITLES | _set("dr dr. prof. professor president captain colonel")
POSTS = _set("businessman chairman policeman spokesman waiter groom")
"""They suggest a man, but a woman may hold them too."""
_MEN = _set(
    "man boy guy gentleman lad husband son dad daddy papa nephew grandfather grandpa grandson "
    "boyfriend emperor monk widower"
)
MALE_NOUNS = MALE_TITLES | _MEN | POSTS
FEMALE_NOUNS = FEMALE_TITLES | _set(
    "woman girl mother sister wife daughter mom mum mommy mama niece grandmother grandma "
    "granddaughter girlfriend empress nun widow businesswoman spokeswoman chairwoman actress "
    "waitress hostess heroine bride maid mistress countess goddess"
)
PERSON_NOUNS = _set(
    "person people friend doctor nurse teacher student customer user patient driver manager "
    "worker employee neighbor neighbour colleague parent cousin kid reader writer author client "
    "lawyer engineer officer owner partner boss guest stranger visitor applicant tenant"
)
COLLECTIVES = _set(
    "team group company government family band committee police army staff crew club council "
    "party class couple crowd audience jury board court firm community public administration"
)


@dataclass(frozen=True)
class Lexicon:
    """Mined lists. `nouns` has lower-case lemmas and `names` the first words of names.

    `aliases` joins other names of one thing, and `related` a noun or name with its synonyms
    and the nouns for its kind; both are in lower case.
    """

    nouns: dict[str, int]
    names: dict[str, int]
    aliases: dict[str, list[str]]
    related: dict[str, list[str]]

    def to_bytes(self) -> bytes:
        return gzip.compress(json.dumps(vars(self), sort_keys=True).encode(), mtime=0)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Lexicon":
        return cls(**json.loads(gzip.decompress(data)))


@cache
def bundled_lexicon() -> Lexicon:
    return Lexicon.from_bytes((BUNDLED / WORDS).read_bytes())
