"""Mining a Lexicon from parsed text."""

from collections import Counter, defaultdict

from spacy.tokens import Doc, Token

from ..traits import Gender
from .agreement import lemma, name_tokens
from .lexicon import TITLES, Lexicon

_BOUND = {"his": "m", "himself": "m", "her": "f", "herself": "f", "its": "n", "itself": "n"}
_SUBJECT = {"he": "m", "she": "f", "it": "n"}
_RELATIVE = {"who": "p", "whom": "p", "which": "n"}
_VAGUE = frozenset(
    "part member example type kind form result one thing number name term way subject".split()
)


class Miner:
    """Counts the evidence in each Doc that it is shown.

    Gender and animacy come from pronouns that are most likely bound to a subject ("the
    court lost its case") and from "who" and "which". Aliases come from "X, also known as
    Y" and "X (Y)"; related words from "X is a Y", appositions and "Ys such as X".
    """

    def __init__(self) -> None:
        self._nouns: dict[str, Counter[str]] = defaultdict(Counter)
        self._names: dict[str, Counter[str]] = defaultdict(Counter)
        self._aliases: Counter[tuple[str, str]] = Counter()
        self._related: Counter[tuple[str, str]] = Counter()

    def read(self, doc: Doc) -> None:
        subject = None
        for token in doc:
            word, dep = token.lower_, token.dep_
            if word in _BOUND and (dep == "poss" or word.endswith("self")):
                self._vote(clause_subject(token), _BOUND[word])
            elif word in _RELATIVE and token.head.dep_ == "relcl":
                self._vote(token.head.head, _RELATIVE[word])
            elif dep in ("nsubj", "nsubjpass") and token.head.dep_ == "ROOT":
                if word in _SUBJECT and subject is not None and subject.tag_ == "NNP":
                    self._vote(subject, _SUBJECT[word])
                subject = token
            elif dep in ("attr", "appos", "pobj", "oprd") and token.tag_.startswith("NN"):
                self._relate(token)

    def _vote(self, noun: Token | None, vote: str) -> None:
        if noun is None or not noun.is_alpha:
            return
        if noun.tag_ == "NN" or (noun.tag_ == "NNS" and noun.n_rights):
            self._nouns[lemma(noun)][vote] += 1
        elif noun.tag_ == "NNP":
            name = [token for token in name_tokens(noun) if token.lower_ not in TITLES]
            if name and (vote != "n" or len(name) == 1):
                self._names[name[0].text][vote] += 1

    def _relate(self, noun: Token) -> None:
        head = noun.head
        naming = head.head if head.lower_ == "as" else head
        if naming.lower_ in ("known", "called", "nicknamed", "renamed"):
            other = naming.head if naming.dep_ in ("acl", "relcl") else _subject_of(naming)
            if other is not None and other.tag_ == noun.tag_ == "NNP":
                self._aliases[_name(other), _name(noun)] += 1
            elif other is not None and other.tag_ == noun.tag_:
                self._related[lemma(other), lemma(noun)] += 1
        elif noun.dep_ == "appos" and noun.tag_ == head.tag_ == "NNP":
            short = noun.is_upper and noun.is_alpha and noun.lower_[0] == _name(head)[0]
            if short and noun.nbor(-1).text == "(" and not head.is_upper:
                self._aliases[_name(head), _name(noun)] += 1
        elif noun.dep_ == "appos" and {noun.tag_, head.tag_} == {"NN", "NNP"}:
            name, kind = (noun, head) if noun.tag_ == "NNP" else (head, noun)
            self._related[lemma(name), lemma(kind)] += 1
        elif noun.dep_ == "attr" and noun.tag_ == "NN" and noun.left_edge.lower_ in ("a", "an"):
            subject = _subject_of(head)
            if subject is not None and subject.tag_ in ("NN", "NNP"):
                self._related[lemma(subject), lemma(noun)] += 1
        elif head.lower_ == "as" and head.left_edge.lower_ == "such" and head.head.tag_ == "NNS":
            self._related[lemma(noun), lemma(head.head)] += 1

    def lexicon(self) -> Lexicon:
        nouns = {word: _verdict(votes, gendered=False) for word, votes in self._nouns.items()}
        names = {word: _verdict(votes, gendered=True) for word, votes in self._names.items()}
        related = [p for p, n in self._related.items() if n > 1 and not _VAGUE & set(p)]
        return Lexicon(
            nouns={word: int(gender) for word, gender in nouns.items() if gender},
            names={word: int(gender) for word, gender in names.items() if gender},
            aliases=_both_ways(list(self._aliases)),
            related=_both_ways(related),
        )


def _subject_of(verb: Token) -> Token | None:
    return next((t for t in verb.lefts if t.dep_ in ("nsubj", "nsubjpass")), None)


def clause_subject(token: Token) -> Token | None:
    return next(filter(None, map(_subject_of, token.ancestors)), None)


def _name(head: Token) -> str:
    return " ".join(token.lower_ for token in name_tokens(head))


def _verdict(votes: Counter[str], *, gendered: bool) -> Gender:
    """A noun's own gender is not mined: that would learn who held which jobs."""
    male, female, neuter = votes["m"], votes["f"], votes["n"]
    if not gendered:
        # "His" often belongs to someone else, as in "the book made his name".
        people = votes["p"] + 0.25 * (male + female)
        if people + neuter < 2:
            return Gender.UNKNOWN
        share = people / (people + neuter)
        if share > 0.6 and votes["p"]:
            return Gender.PERSON
        return Gender.NEUTER if share < 0.4 else Gender.UNKNOWN
    total = votes.total()
    if total < 2 or 0.3 < neuter / total < 0.7:
        return Gender.UNKNOWN
    if neuter / total >= 0.7:
        return Gender.NEUTER
    if max(male, female) >= max(2, 3 * min(male, female)):
        return Gender.MALE if male > female else Gender.FEMALE
    return Gender.PERSON


def _both_ways(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    table = defaultdict(set)
    for a, b in pairs:
        if a != b:
            table[a].add(b)
            table[b].add(a)
    return {word: sorted(others) for word, others in table.items()}
