"""From the scores of arcs to one tree for each sentence."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


def best_trees(scores: NDArray[np.float32], sentences: Ints) -> Ints:
    """Each token's head. `scores` is [tokens, heads], and a root is its own head."""
    places = np.arange(len(scores))
    scores = np.where(sentences[:, None] == sentences, scores, -np.inf)
    heads = scores.argmax(1)
    tops = _far_above(heads)
    # Mostly each token's best head makes a tree already: all lead to one root.
    firsts = np.searchsorted(sentences, sentences)
    for sentence in np.unique(sentences[(heads[tops] != tops) | (tops != tops[firsts])]):
        own = places[sentences == sentence]
        arcs = scores[np.ix_(own, own)].astype(np.float64)
        root = (arcs.diagonal() - np.logaddexp.reduce(arcs, 1)).argmax()
        np.fill_diagonal(arcs, -np.inf)
        arcs[root], arcs[root, root] = -np.inf, 0
        heads[own] = own[0] + _spanning_tree(arcs)
    return heads


def _far_above(heads: Ints) -> Ints:
    """Each token's root, or a token of the cycle that it leads into."""
    for _ in range(len(heads).bit_length()):
        heads = heads[heads]
    return heads


def _spanning_tree(arcs: NDArray[np.float64]) -> Ints:
    """Chu, Liu and Edmonds's algorithm: a cycle is made one node, then broken at least cost."""
    heads = arcs.argmax(1)
    tops = _far_above(heads)
    if not len(looping := tops[heads[tops] != tops]):
        return heads
    cycle = [looping[0]]
    while heads[cycle[-1]] != cycle[0]:
        cycle.append(heads[cycle[-1]])
    rest = np.setdiff1d(np.arange(len(arcs)), cycle)
    into, out_of = (
        arcs[np.ix_(rest, cycle)],
        arcs[np.ix_(cycle, rest)] - arcs[cycle].max(1)[:, None],
    )
    smaller = np.block([[arcs[np.ix_(rest, rest)], into.max(1)[:, None]], [out_of.max(0), -np.inf]])
    *above, outside = _spanning_tree(smaller)
    for row, head in enumerate(above):
        heads[rest[row]] = rest[head] if head < len(rest) else cycle[into[row].argmax()]
    heads[cycle[out_of[:, outside].argmax()]] = rest[outside]
    return heads
