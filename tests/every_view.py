"""Calls every public view on many texts. A fault may kill the interpreter, so it is a program.

    python tests/every_view.py PIPELINE WEIGHTS SEED COUNT

With `-` for WEIGHTS the clusters are drawn at random, as a careless user might write them.
"""

import random
import sys
import warnings

import spacy

from spacy_acncr.formats import Format, write_docs

PIECES = """Paul van J. R. Hallam Dr. Ms. de la Torre O'Neil Anne-Marie Acme Inc. Jr. III the a and
of who he He she She her his him it It its they their them I you himself it's she'd they're can't
y'all gonna 's ' bought said is are was named 3 4.5 1990s $5 10% v2.1 🎉 👩\u200d👧 :) (; . . , ? !
: ; … " “ ” ‘ ’ ( ) [ ] - -- — – / * ** _ ` `x` <b> </b> <PRE> [a](#b) [[ ]] $ | # http://a.org/it
s/he \u200b Ada:""".split()
GAPS = [" "] * 12 + ["", "", "", "—", "-", "\n", "\n\n", "\n- ", "\n    ", "\r\n"]


def generated(draw):
    return "".join(draw.choice(PIECES) + draw.choice(GAPS) for _ in range(draw.randrange(30)))


def with_random_clusters(doc, draw):
    starts = draw.sample(range(len(doc)), len(doc) // 2)
    for number in (1, 2, 3):
        spans = [doc[i : i + draw.choice((1, 1, 1, 2, 5))] for i in starts[number - 1 :: 3]]
        doc.spans[f"coref_clusters_{number}"] = spans
    return doc


def call_every_view(doc):
    coref, text = doc._.coref, doc.text
    for cluster in coref.clusters:
        assert cluster.main.doc is doc and len(cluster.scores) == len(cluster)
        assert cluster.name not in cluster.aliases and cluster.name != ""
        assert isinstance(cluster.label + cluster.kb_id + repr(cluster), str)
        for mention in cluster:
            assert coref.cluster_named(mention) is not None
            assert all(part.doc is doc for part in coref.parts_of(mention))
    for token in doc[:40]:
        assert (token._.coref_cluster is None) == (coref.cluster_of(token) is None)
        coref.cluster_named(doc[token.i : token.i + 2])
    for options in ({}, {"nouns": True, "parts": True}, {"min_confidence": 0.8}, {"gloss": True}):
        resolved, done, rest = coref.resolve(**options), 0, 0
        for edit in coref.edits(**options):
            assert resolved[edit.new_start : edit.new_end] == edit.text
            assert resolved[rest : edit.new_start] == text[done : edit.start]
            done, rest = edit.end, edit.new_end
        assert resolved[rest:] == text[done:]
    coref.resolve(doc[len(doc) // 2 :], protect=[doc[-2:]])
    for start, end in coref._cut_up(max(20, len(text) // 8)):
        chunk = coref.chunk((start, end))
        assert chunk.edits or chunk.text == text[start:end]
        assert all(chunk.headings) and chunk.speaker != ""
    assert all(quote.span.doc is doc for quote in coref.quotes)
    assert coref.to_html().endswith("</html>\n")
    assert all(write_docs([doc], Format.JSONLINES))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    pipeline, weights, seed, count = sys.argv[1:]
    nlp, draw = spacy.load(pipeline), random.Random(seed)
    if weights != "-":
        nlp.add_pipe(
            "acncr" + "_adaptive" * (weights == "en-adaptive"), config={"pretrained": weights}
        )
    for text in ["Paul bought a van—it's red.", *(generated(draw) for _ in range(int(count)))]:
        print(ascii(text), flush=True)
        doc = nlp(text)
        call_every_view(with_random_clusters(doc, draw) if weights == "-" else doc)
