"""The best dependency tree with a single root, by the algorithm of Chu, Liu and Edmonds."""

import numpy as np


def best_tree(scores: np.ndarray) -> list[int]:
    """`scores[word, head]` is [words, words + 1], where head 0 is the root. Returns each word's head."""
    words = len(scores)
    square = np.full((words + 1, words + 1), -np.inf)
    square[1:] = scores
    np.fill_diagonal(square, -np.inf)
    heads = square.argmax(1)
    if (heads[1:] == 0).sum() != 1 or len(_cycle(heads)):  # a trained parser's first choices are usually a tree
        # Every tree has at least one root arc. If each costs more than any tree can gain, the best has exactly one.
        square[:, 0] -= 1 + words * np.ptp(square[np.isfinite(square)])
        heads = _best_heads(square)
    return heads[1:].tolist()


def _best_heads(scores: np.ndarray) -> np.ndarray:
    """Each cycle among the best heads is contracted to one node. They are then expanded again, in reverse."""
    contractions = []
    while len(cycle := _cycle(heads := scores.argmax(1))):
        is_outside = np.ones(len(scores), bool)
        is_outside[cycle] = False
        outside = np.flatnonzero(is_outside)
        # What a member gains by taking a head from outside, in place of its head in the cycle: [cycle, outside].
        gains = scores[cycle][:, outside] - scores[cycle, heads[cycle], None]
        below_members = scores[outside][:, cycle]  # [outside, cycle]
        contractions.append((heads, outside, cycle[gains.argmax(0)], cycle[below_members.argmax(1)]))
        smaller = np.full((len(outside) + 1, len(outside) + 1), -np.inf)
        smaller[:-1, :-1] = scores[outside][:, outside]
        smaller[-1, :-1], smaller[:-1, -1] = gains.max(0), below_members.max(1)
        scores = smaller
    for larger, outside, member_below, member_above in reversed(contractions):
        hangs_from_cycle = heads[:-1] == len(outside)
        larger[outside] = np.where(hangs_from_cycle, member_above, outside[np.where(hangs_from_cycle, 0, heads[:-1])])
        larger[member_below[heads[-1]]] = outside[heads[-1]]
        heads = larger
    return heads


def _cycle(heads: np.ndarray) -> np.ndarray:
    """The nodes of one cycle, or none. Node 0 is the root."""
    head_of, visited_from = heads.tolist(), [0] * len(heads)
    for start in range(1, len(heads)):
        path, node = [], start
        while node and not visited_from[node]:
            visited_from[node] = start
            path.append(node)
            node = head_of[node]
        if node and visited_from[node] == start:
            return np.array(path[path.index(node) :])
    return np.zeros(0, int)
