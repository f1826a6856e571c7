"""Plain sentences about people and firms, filled with names that the heads were not taught."""

import random

WOMEN = "Adwoa Nkechi Ruqayya Mahnaz Shreya Hyejin Ngoc Itzel Małgorzata Oddný Caoimhe Anne-Sophie"
MEN = (
    "Oluwaseun Tafadzwa Bashir Farrokh Siddharth Daisuke Anselmo Vytautas Torvald Cathal Jean-Yves"
)
EITHER = "Sascha Dominique Kiran Ariel Jules Noam Marley Sky Reese Wren Ash Bay Dale Lark"
SURNAMES = (
    "Achebe,Wanyama,Haddadi,Subramanian,Yamashita,Pham,Kaczmarek,Ólafsson,MacGowan,O'Dwyer,"
    "de la Vega,van den Broek,von Arnim,al-Masri,da Costa,Ruiz-Tagle,Lloyd-Owen,Mason,Frost,Church"
)
FIRMS = "Aalmar Velkor Zorvane Quillon Tessivo Norhavn Brindex Okuma Lumeris Pradex Kivara Ostrel"
TRADES = ["", "", "", " Systems", " Marine", " Foods", " GmbH", " Holdings", " Ltd", " & Sons"]

PEOPLE = [
    ("{} missed the train. {He} was furious.", "{} was furious"),
    ("{} wrote a play, and {he} directed it too.", "and {} directed"),
    ("The prize went to {}. {He} thanked the jury.", "{} thanked the jury"),
    ("We hired {} in May because {he} speaks four languages.", "because {} speaks"),
    ("Last week {} sold {his} flat.", "sold {}'s flat"),
    ("The painter {} lives in Porto. {He} teaches on Mondays.", ". {} teaches"),
    ("{} is a nurse. The patients trust {him}.", "trust {}."),
]
COMPANIES = [
    ("{} raised its forecast on Tuesday.", "raised {}'s forecast"),
    ("{} said that it would cut fifty jobs.", "that {} would cut"),
    ("Shares in {} fell after it reported a loss.", "after {} reported"),
    ("Swiss drug maker {} had cut its forecast.", "cut {}'s forecast"),
    ("{} was founded in 1998. It makes pumps.", ". {} makes pumps"),
    ("Regulators fined {} last year. The company said it would appeal.", "said {} would appeal"),
]


def filled(count, seed):
    """Each text, with the words that its rewrite must have, the name and the label."""
    draw = random.Random(seed)
    for _ in range(count):
        if draw.random() < 0.45:
            name = draw.choice(FIRMS.split()) + draw.choice(TRADES)
            frame, says = draw.choice(COMPANIES)
            yield frame.format(name), says.format(name).replace("s's", "s'"), name, "ORG"
            continue
        names, he, him, his = draw.choice([(WOMEN, "she", "her", "her"), (MEN, "he", "him", "his")])
        given, surname = draw.choice(f"{names} {EITHER}".split()), draw.choice(SURNAMES.split(","))
        name = draw.choice([given, f"{given[0]}. K. {surname}", *[f"{given} {surname}"] * 4])
        frame, says = draw.choice(PEOPLE)
        text = frame.format(name, He=he.title(), he=he, him=him, his=his)
        yield text, says.format(name).replace("s's", "s'"), name, "PERSON"


def test_rewrites_names_and_labels_are_right_whatever_the_name(nlp):
    cases, wrong_rewrites, wrong_names = list(filled(200, seed=7)), [], []
    for text, says, name, label in cases:
        coref = nlp(text)._.coref
        if says not in coref.resolve().replace("s's", "s'"):
            wrong_rewrites.append(coref.resolve())
        if (name, label) not in [(cluster.name, cluster.label) for cluster in coref.clusters]:
            wrong_names.append(text)
    assert len(wrong_rewrites) <= 0.03 * len(cases), wrong_rewrites
    assert len(wrong_names) <= 0.03 * len(cases), wrong_names
