"""The distinct prefixes of a list of token sequences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class PrefixTree:
    """A node per distinct prefix, numbered depth first: the nodes below node i are i + 1 to `ends[i]` - 1."""

    tokens: np.ndarray
    positions: np.ndarray
    ends: np.ndarray

    def __len__(self) -> int:
        return len(self.tokens)

    def sees(self, nodes: np.ndarray, others: np.ndarray) -> np.ndarray:
        """[nodes, others]: whether the other is the node itself or on the path to it."""
        rows, starts, ends = (own.astype(np.int32) for own in (nodes[:, None], others, self.ends[others]))
        return np.asarray((starts <= rows) & (rows < ends))

    def path(self, tokens: np.ndarray) -> np.ndarray:
        """The nodes along the longest start of `tokens` that the tree has."""
        nodes: list[int] = []
        node, end = 0, len(self)
        while node < end and len(nodes) < len(tokens):
            if self.tokens[node] == tokens[len(nodes)]:
                nodes.append(node)
                node, end = node + 1, self.ends[node]
            else:
                node = self.ends[node]  # its next sibling
        return np.array(nodes, np.int64)


def shared_length(first: np.ndarray, second: np.ndarray) -> int:
    length = min(len(first), len(second))
    differences = np.flatnonzero(first[:length] != second[:length])
    return int(differences[0]) if len(differences) else length


def build(sequences: Sequence[np.ndarray], tails: Sequence[int]) -> tuple[PrefixTree, list[np.ndarray]]:
    """Also gives, for each sequence, the nodes of its last `tail` tokens."""
    tokens, positions, closed, found = [], [], [], {}
    previous = path = np.empty(0, np.int64)
    count = 0
    for index in sorted(range(len(sequences)), key=lambda index: sequences[index].tobytes()):
        sequence = sequences[index]
        shared = shared_length(previous, sequence)
        closed.append((path[shared:].copy(), count))  # in sorted order, no later sequence passes through these
        tokens.append(sequence[shared:])
        positions.append(np.arange(shared, len(sequence)))
        path = np.concatenate([path[:shared], count + np.arange(len(sequence) - shared)])
        count += len(sequence) - shared
        found[index] = path[len(path) - tails[index] :].copy()
        previous = sequence
    ends = np.full(count, count)
    for nodes, end in closed:
        ends[nodes] = end
    tree = PrefixTree(np.concatenate(tokens), np.concatenate(positions), ends)
    return tree, [found[index] for index in range(len(sequences))]
