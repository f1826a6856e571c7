"""Copies of training documents with other genders, names, nouns or pronouns."""

import random
from collections.abc import Iterable, Mapping

from spacy.language import Language
from spacy.tokens import Doc, Token

from spacy_acncr.lang.en.lexicon import FUNCTION_WORDS, PRONOUNS, TITLES, Lexicon
from spacy_acncr.lang.traits import Gender
from spacy_acncr.text.clusters import read_clusters
from spacy_acncr.training.excerpts import Edits, edited

_PAIRS = [
    pair.split("/")
    for pair in (
        "he/she himself/herself man/woman men/women boy/girl boys/girls father/mother "
        "fathers/mothers son/daughter sons/daughters brother/sister brothers/sisters "
        "husband/wife husbands/wives uncle/aunt nephew/niece king/queen prince/princess "
        "gentleman/lady gentlemen/ladies dad/mom daddy/mommy papa/mama grandfather/grandmother "
        "grandpa/grandma grandson/granddaughter boyfriend/girlfriend duke/duchess lord/lady "
        "emperor/empress mr./mrs. mr/mrs sir/madam widower/widow actor/actress master/mistress "
        "guy/woman monsieur/madame spokesman/spokeswoman chairman/chairwoman"
    ).split()
]
_OPPOSITE = {b: a for a, b in reversed(_PAIRS)} | dict(_PAIRS)
_OPPOSITE |= {"him": "her", "hers": "his", "ms.": "mr.", "ms": "mr"}
_STEREOTYPES = {
    "he": (
        "engineer plumber electrician pilot soldier surgeon programmer firefighter miner banker "
        "architect scientist physicist professor judge senator general captain sergeant detective "
        "officer executive director president boss investor trucker butcher builder welder coach "
        "referee wrestler boxer drummer sailor hunter priest chef doctor technician inventor "
        "governor commander contractor owner economist mathematician philosopher composer barber "
        "broker ranger inspector chairperson"
    ).split(),
    "she": (
        "nanny babysitter midwife dietitian dancer florist stylist beautician caregiver therapist "
        "hygienist typist model singer cheerleader decorator dressmaker paralegal tutor volunteer "
        "aide nutritionist pediatrician psychologist publicist blogger gymnast skater planner "
        "coordinator bookkeeper interpreter caterer weaver poet novelist educator intern "
        "pharmacist veterinarian server survivor organizer activist student curator"
    ).split(),
}
"""Roles that a reader, or an encoder, tends to take for a man's or a woman's.

None is an occupation of WinoBias, which measures that.
"""
_WITH_STEREOTYPE = 0.2
_OPENS_CLAUSE = frozenset(". that because when after before if but although while said".split())
_AUXILIARIES = frozenset("is was has had will would can could may might does did".split())


def first_names(doc: Doc) -> dict[str, str]:
    """The first names of those who are called "he" or "she", each with that pronoun."""
    names = {}
    for cluster in read_clusters(doc):
        mentions = [[t for t in doc[a:b] if t.text not in ("'s", "’s")] for a, b in cluster]
        pronouns = {PRONOUNS.get(m[0].lower_, "") for m in mentions if len(m) == 1} & {"he", "she"}
        named = [m for m in mentions if m and all(map(_is_name, m))]
        surnames = {m[-1].text for m in named if len(m) > 1}
        for first, *_ in named if len(pronouns) == 1 else ():
            if first.lower_ not in TITLES | _OPPOSITE.keys() and first.text not in surnames:
                names[first.text] = min(pronouns)
    return names


def _is_name(token: Token) -> bool:
    return token.text[0].isupper() and token.lower_ not in FUNCTION_WORDS


def _cased(word: str, like: Token) -> str:
    return word.capitalize() if like.text[0].isupper() else word


class Augmenter:
    """`tagger` tells the two uses of "her" apart; names are drawn from those of `docs`."""

    def __init__(self, docs: Iterable[Doc], tagger: Language, lexicon: Lexicon, seed: int) -> None:
        names = {name: pronoun for doc in docs for name, pronoun in first_names(doc).items()}
        self._names: Mapping[str, list[str]] = {
            pronoun: sorted(name for name in names if names[name] == pronoun)
            for pronoun in ("he", "she")
        }
        self._tagger, self._lexicon, self._random = tagger, lexicon, random.Random(seed)

    def rename(self, doc: Doc, *, swap_genders: bool) -> Doc:
        """Give people other first names and, if asked, the other gender."""
        names = {
            name: self._random.choice(self._names[_OPPOSITE[pronoun] if swap_genders else pronoun])
            for name, pronoun in first_names(doc).items()
        }
        words = {token.i: names[token.text] for token in doc if token.text in names}
        if swap_genders:
            words |= self._opposites(doc)
        return edited(doc, {(i, i + 1): [word] for i, word in words.items()})

    def _opposites(self, doc: Doc) -> dict[int, str]:
        words = {t.i: _OPPOSITE[t.lower_] for t in doc if t.lower_ in _OPPOSITE}
        for token in doc:
            following = doc[token.i + 1 : token.i + 2].text
            if token.text == "Miss" and following.istitle():
                words[token.i] = "mr."
            elif token.lower_ == "his":
                words[token.i] = "hers" if following in ("", ".", ",", ";", "?", "!") else "her"
        hers = [token.i for token in doc if token.lower_ == "her"]
        around = (
            Doc(self._tagger.vocab, [t.text for t in doc[max(0, i - 4) : i + 5]]) for i in hers
        )
        for i, tagged in zip(hers, self._tagger.pipe(around), strict=True):
            words[i] = "his" if tagged[min(i, 4)].tag_ == "PRP$" else "him"
        return {i: _cased(word, doc[i]) for i, word in words.items()}

    def with_roles(self, doc: Doc) -> Doc | None:
        """Call the marked people "the tenant", "the pianist" and so on, against stereotype.

        Whom the pronoun means mostly gets a role that suggests the other gender, and everyone
        else one that suggests the pronoun's.
        None if a name stands where such a phrase could not, or two people share one.
        """
        clusters = [[t for a, b in cluster for t in doc[a:b]] for cluster in read_clusters(doc)]
        people = [{t.text for t in cluster if _is_name(t)} for cluster in clusters]
        pronouns = [{PRONOUNS.get(t.lower_, "") for t in c} & _STEREOTYPES.keys() for c in clusters]
        if not (said := next((min(found) for found in pronouns if found), None)):
            return None
        if self._random.random() < _WITH_STEREOTYPE:
            said = _OPPOSITE[said]
        drawn = {
            key: self._random.sample(roles, len(people)) for key, roles in _STEREOTYPES.items()
        }
        roles = [drawn[_OPPOSITE[said] if found else said].pop() for found in pronouns]
        edits: Edits = {}
        start = 0
        for end in range(len(doc) + 1):
            if end < len(doc) and _is_name(doc[end]):
                continue
            run = {token.text for token in doc[start:end]}
            if meant := [role for role, name in zip(roles, people, strict=True) if name & run]:
                before = doc[start - 1].lower_ if start else "."
                described = before in self._lexicon.nouns or before in ("the", "(", "-")
                if len(meant) > 1 or described:
                    return None
                edits[start, end] = ["The" if before == "." else "the", meant[0]]
            start = end + 1
        starts = {start for start, _ in edits}
        mentions = (doc[a:b] for cluster in read_clusters(doc) for a, b in cluster)
        whole = all(m.start in starts or m.text.lower() in PRONOUNS for m in mentions)
        return edited(doc, edits) if whole else None

    def with_neutral_pronouns(self, doc: Doc) -> Doc:
        """Write "it" or "its" for a subject or owner that repeats a thing just mentioned."""
        edits: Edits = {}
        free = 0
        pairs = (pair for c in read_clusters(doc) for pair in zip(c[1:], c, strict=False))
        for (start, end), previous in sorted(pairs):
            owner = doc[end - 1].text in ("'s", "’s")
            noun, following = doc[end - 1 - owner].lower_, doc[end : end + 1].text
            thing = doc[start].lower_ == "the" and self._lexicon.nouns.get(noun) == Gender.NEUTER
            verb = following in _AUXILIARIES or following.endswith("ed")
            subject = verb and doc[start - 1].lower_ in _OPENS_CLAUSE
            if thing and (owner or subject) and start >= free and 0 < start - previous[1] < 30:
                edits[start, end] = [_cased("its" if owner else "it", doc[start])]
                free = end
        return edited(doc, edits)
