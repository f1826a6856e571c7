"""Where the noun phrase inside a mention ends, and which word is its head."""

from spacy.tokens import Span, Token

from ...lang.en.agreement import pronoun_class
from ...lang.en.lexicon import FUNCTION_WORDS

POSSESSIVE_ENDINGS = ("'s", "’s", "'", "’")
_RELATIVES = frozenset("who whom whose which that where when".split())
_PREPOSITIONS = frozenset("of in on at from with for by to about under near".split())
_BRACKETS = {"(": ")", "[": "]"}


def outside_brackets(mention: Span) -> list[Token]:
    """Brackets that touch the word before them are part of it: "Section 4(b)", "parse()"."""
    words: list[Token] = []
    closers: list[str] = []
    for token in mention:
        # The tokenizer takes "(;" and ":)" for emoticons.
        if token.text[0] in _BRACKETS and words and token.nbor(-1).whitespace_:
            closers += _BRACKETS[token.text[0]] * _is_open([token])
        elif closers and token.text[-1] == closers[-1]:
            closers.pop()
        elif not closers:
            words.append(token)
    doc = mention.doc
    while words and (end := words[-1].i + 1) < len(doc) and not words[-1].whitespace_:
        if not (_is_open(words) and doc[end].text in _BRACKETS.values()):
            break
        words.append(doc[end])
    return words


def _is_open(words: list[Token]) -> bool:
    text = "".join(word.text for word in words)
    return any(text.count(opener) > text.count(closer) for opener, closer in _BRACKETS.items())


def strip(words: list[Token]) -> list[Token]:
    """Without the punctuation at either end, other than possessives and pairs of quotes."""
    paired = sum(word.is_quote for word in words) % 2 == 0

    def stays(word: Token) -> bool:
        return not word.is_punct or word.text in "%#@'’" or (word.is_quote and paired)

    kept = [i for i, word in enumerate(words) if stays(word)]
    while kept and kept[-1] + 1 < len(words) and _is_open(words[kept[0] : kept[-1] + 1]):
        kept.append(kept[-1] + 1)
    return words[kept[0] : kept[-1] + 1] if kept else []


def ends_name(words: list[Token], personal: bool) -> bool:
    """Whether a final "'s" or "'" is no possessive: "McDonald's said", "'Emma'"."""
    last = words[-1]
    if len(last) == 1:
        return any(word.text in "'‘" for word in words[:-1])
    following = last.doc[last.i + 1 : last.i + 2]
    ends_phrase = any(t.tag_ in ("VBD", "VBZ", "MD", "IN", ".", ",") for t in following)
    return ends_phrase and not personal and words[-2].text[0].isupper()


def end_of_noun(words: list[Token], singular: bool) -> int:
    """Where the first apposition or relative clause starts."""
    inside = {word.i for word in words}
    clauses = {
        t.left_edge.i
        for t in words
        if t.dep_ in ("relcl", "acl") and t.head.i in inside and t.head.i < t.i
        if t.left_edge.lower_ != "to" and t.text[0].islower()
    }
    for position, word in enumerate(words[1:], 1):
        before, after = words[position - 1], words[position + 1 : position + 2]
        if word.i in clauses or (word.text in _RELATIVES and before.lower_ not in _PREPOSITIONS):
            return position
        if word.text in _PREPOSITIONS and after and after[0].text in ("which", "whom", "whose"):
            return position
        if (
            word.text in ("as", "if")
            and after
            and after[0].dep_ == "nsubj"
            and pronoun_class(after[0])
        ):
            return position
        spaced_dash = word.text in ("-", "–") and bool(before.whitespace_)
        if spaced_dash or word.text in ("—", "--", ";"):
            return position
        if word.text == "," and after:
            between_modifiers = before.pos_ == "ADJ" and before.dep_ == "amod"
            if not before.pos_:  # unparsed: a comma stays unless what follows shows otherwise
                opens = after[0].lower_ in FUNCTION_WORDS | _RELATIVES
                between_modifiers = before.is_lower and after[0].is_lower and not opens
            in_date = before.like_num and after[0].like_num
            if not (between_modifiers or in_date or (not singular and _lists(words, position))):
                return position
    return len(words)


def _lists(words: list[Token], comma: int) -> bool:
    """Whether the comma is one of a list, as in "Tom, Mia and Joe"."""
    rest = words[comma + 1 :]
    if rest[0].lower_ in _RELATIVES or not any(word.lower_ == "and" for word in rest):
        return False
    return not (words[comma - 1].text[0].isupper() and rest[0].text in ("a", "an", "the", "both"))


def _before_preposition(words: list[Token]) -> list[Token]:
    ends = (i for i, word in enumerate(words) if i and word.text in _PREPOSITIONS)
    before = words[: next((i for i in ends if words[i - 1].text != "-"), len(words))]
    if len(before) > 2 and before[-1].pos_ == "NOUN":  # "a black and white cat" is one thing
        return [t for t in before if not (t.lower_ == "and" and t.nbor(-1).pos_ == "ADJ")]
    return before


def is_coordination(words: list[Token], head: Token) -> bool:
    """ "A man in a hat and a girl in a coat" are two, but "the owner of a cat and a dog" is one."""
    if any(word.lower_ == "and" for word in _before_preposition(words)):
        return True
    texts = [word.text for word in words]
    if "and" not in texts:
        return False
    joint = texts.index("and")
    # The parser often joins the second part to the nearest noun, but like parts give it away.
    alike = _PREPOSITIONS.intersection(texts[:joint], texts[joint + 2 :])
    return bool(alike) or any(word.dep_ == "conj" and word.head == head for word in words[joint:])


def head_of(words: list[Token]) -> Token:
    """The last word before any preposition. That is surer than the parse of a short phrase."""
    before = _before_preposition(words)
    root = words[0].doc[words[0].i : words[-1].i + 1].root
    later = [word for word in before if word.i > root.i]
    last_noun = root.pos_ in ("NOUN", "PROPN") and not (
        later and later[-1].pos_ in ("NOUN", "PROPN")
    )
    if root in before and (last_noun or root.pos_ in ("VERB", "AUX")):
        return root
    nouns = [word for word in before if word.lower_ not in POSSESSIVE_ENDINGS and not word.is_punct]
    return (nouns or before)[-1]
