"""Print the clusters of a sample text, and the text with its pronouns resolved."""

import spacy

TEXT = (
    "Maria bought a bicycle from a shop in Lisbon. She rides it to her office. "
    "The shop has since closed its doors, and Maria misses its owner."
)

if __name__ == "__main__":
    nlp = spacy.blank("en")
    nlp.add_pipe("acncr")
    doc = nlp(TEXT)
    print(doc.text, end="\n\n")
    for cluster in doc._.coref.clusters:
        print(f"  {cluster}")
    print(f"\n{doc._.coref.resolve()}")
