import itertools

import numpy as np
import pytest
import torch

from nshot.example import Example
from nshot.methods.transfer.parser import Parser
from nshot.methods.transfer.spanning_tree import best_tree
from nshot.metrics.scores import METRICS
from nshot.metrics.scoring import scored

RELATIONS = ["root", "nsubj", "obj"]


def is_tree(heads):
    def reaches_root(word):
        for _ in heads:
            word = heads[word - 1] if word else 0
        return word == 0

    return heads.count(0) == 1 and all(map(reaches_root, range(1, len(heads) + 1)))


@pytest.mark.parametrize("seed", range(60))
def test_the_decoder_agrees_with_brute_force(seed):
    generator = np.random.default_rng(seed)
    words = seed % 5 + 1
    scores = generator.normal(size=(words, words + 1)) * 5
    scores[:, 0] += seed % 3 * 5  # several words prefer the root
    trees = filter(is_tree, itertools.product(range(words + 1), repeat=words))
    assert best_tree(scores) == list(max(trees, key=lambda heads: scores[range(words), heads].sum()))


def test_equal_scores_still_give_a_tree():
    assert is_tree(best_tree(np.zeros((6, 7))))


def sentences(count):
    generator = np.random.default_rng(0)
    for length in generator.integers(1, 8, count):
        heads = best_tree(generator.normal(size=(length, length + 1)))
        relations = tuple(RELATIONS[1 + word % 2] if head else "root" for word, head in enumerate(heads))
        yield Example(words=("w",) * length, tags=("NOUN",) * length, heads=tuple(heads), relations=relations)


@pytest.mark.parametrize("gold_pos", [False, True])
def test_the_parser_learns_trees_whatever_their_batch(gold_pos):
    torch.manual_seed(0)
    examples = list(sentences(8))
    rows = [torch.randn(len(example.words), 32) for example in examples]
    parser = Parser(32, RELATIONS, gold_pos).eval()
    optimiser = torch.optim.Adam(parser.parameters(), 3e-3)
    for _ in range(40):
        optimiser.zero_grad()
        parser.loss(torch.cat(rows), examples).backward()
        optimiser.step()
    with torch.no_grad():
        assert METRICS["las"].value(scored(examples, parser.predict(torch.cat(rows), examples), ["las"])) == 100
        alone = [parser.predict(vectors, [example]).trees[0] for vectors, example in zip(rows, examples, strict=True)]
        assert alone == parser.predict(torch.cat(rows), examples).trees
