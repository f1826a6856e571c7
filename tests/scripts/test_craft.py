"""CRAFT's pronouns as training data."""

import convert_craft
import spacy
from conftest import texts

from spacy_acncr.training.gold import DECIDED_KEY, PARTIAL_KEY

ARTICLE = "The gene\n\nIt seems that the gene and its partner bind.\nThey fold.\n"


def knowtator(chains, empty):
    """A mention is a list of pieces of ARTICLE, each as its text and a place to seek it from."""
    notes, graph = [], []
    for number, chain in enumerate([*chains, *([mention] for mention in empty)]):
        kind = "Noun Phrase" if number < len(chains) else "Nonreferential pronoun"
        for i, pieces in enumerate(chain):
            name, starts = f"{number}-{i}", [(ARTICLE.index(*p), len(p[0])) for p in pieces]
            spans = "".join(f'<span start="{a}" end="{a + n}"/>' for a, n in starts)
            notes.append(f'<annotation id="{name}"><class id="{kind}"/>{spans}</annotation>')
            graph.append(f'<vertex annotation="{name}" id="v{name}"/>')
            if number < len(chains):
                edge = f'subject="c{number}" object="v{name}" property="Coreferring strings"'
                graph.append(f"<triple {edge}/>")
    return f"<p>{''.join(notes)}<graph-space>{''.join(graph)}</graph-space></p>".encode()


def test_craft_decides_only_the_pronouns_that_their_paragraph_explains():
    gene = [[("The gene", 0)], [("the gene", 0)], [("its", 0)]]
    both = [[("the gene", 0), ("partner", 0)], [("They", 0)]]
    xml = knowtator([gene, both], [[("It", 0)]])
    (doc,) = convert_craft.paragraphs(spacy.blank("en"), ARTICLE, xml)
    assert texts(doc) == [["It"], ["the gene", "its"]]
    assert [span.text for span in doc.spans[DECIDED_KEY]] == ["It", "its"]
    assert doc.user_data[PARTIAL_KEY]
