"""A graph-based biaffine dependency parser (Dozat and Manning 2017), at Wu and Dredze's sizes."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from nshot.example import Example
from nshot.methods.transfer.heads import Head
from nshot.methods.transfer.spanning_tree import best_tree
from nshot.metrics.predictions import Trees
from nshot.models.windows import batches_by_length

ARC, RELATION, POS = 512, 128, 100
DROPOUT = 0.33
POS_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
WORDS_AT_ONCE = 1024


class Parser(Head):
    def __init__(self, width: int, relations: Sequence[str], gold_pos: bool) -> None:
        super().__init__(relations)
        self.pos = nn.Embedding(len(POS_TAGS), POS) if gold_pos else None
        if gold_pos:
            width += POS
        self.root = nn.Parameter(torch.randn(1, width) * 0.5)
        self.project = nn.Sequential(nn.Linear(width, 2 * ARC + 2 * RELATION), nn.LeakyReLU(0.1), nn.Dropout(DROPOUT))
        self.arc = nn.Linear(ARC, ARC)
        self.relation = nn.Linear(RELATION, len(relations) * RELATION, bias=False)
        self.relation_prior = nn.Linear(2 * RELATION, len(relations))
        for parameter in (*self.arc.parameters(), self.relation.weight):
            nn.init.zeros_(parameter)

    def loss(self, vectors: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
        arcs, dependents, governors = self._score_arcs(vectors, examples)
        heads = [example.heads for example in examples]
        relations = self._score_relations(dependents, governors, heads)
        sentence, word, head = _arcs(heads, vectors.device)
        targets = torch.tensor([self.index[r] for example in examples for r in example.relations], device=head.device)
        cross_entropy = nn.CrossEntropyLoss(reduction="sum")
        return cross_entropy(arcs[sentence, word - 1], head) + cross_entropy(relations, targets)

    def predict(self, vectors: torch.Tensor, examples: Sequence[Example]) -> Trees:
        lengths = [len(example.words) for example in examples]
        sentences = vectors.split(lengths)
        trees = {}
        for batch in batches_by_length(lengths, range(len(lengths)), WORDS_AT_ONCE):
            rows = torch.cat([sentences[index] for index in batch])
            arcs, dependents, governors = self._score_arcs(rows, [examples[index] for index in batch])
            scores = arcs.cpu().numpy()
            heads = [best_tree(scores[row, : lengths[index], : lengths[index] + 1]) for row, index in enumerate(batch)]
            relations = self._score_relations(dependents, governors, heads)  # [words, relations]
            # A treebank may spell the root's relation ROOT, or have none that is kept for the root.
            if roots := [number for label, number in self.index.items() if label.casefold() == "root"]:
                at_root = _arcs(heads, rows.device)[2] == 0  # the root word, and no other, has that relation
                relations[:, roots] = torch.where(at_root[:, None], relations[:, roots] + 1e6, -torch.inf)
            best = iter(relations.argmax(-1).tolist())
            for index, tree in zip(batch, heads, strict=True):
                trees[index] = [(head, self.labels[next(best)]) for head in tree]
        return Trees([trees[index] for index in range(len(examples))])

    def _score_arcs(self, vectors: torch.Tensor, examples: Sequence[Example]) -> tuple[torch.Tensor, ...]:
        """Arc scores [sentences, words, 1 + words], and two vectors per position for `_score_relations`."""
        lengths = [len(example.words) for example in examples]
        if self.pos is not None:
            tags = [POS_TAGS.index(tag if tag in POS_TAGS else "X") for example in examples for tag in example.tags]
            vectors = torch.cat([vectors, self.pos(torch.tensor(tags, device=vectors.device))], dim=1)
        rows = self.project(torch.cat([row for words in vectors.split(lengths) for row in (self.root, words)]))
        padded = pad_sequence(list(rows.split([1 + length for length in lengths])), batch_first=True)
        as_dependent, as_head, dependents, governors = padded.split([ARC, ARC, RELATION, RELATION], dim=-1)
        arcs = (self.arc(as_dependent[:, 1:]) @ as_head.mT).float() / ARC**0.5
        positions = torch.arange(arcs.shape[2], device=arcs.device)
        padding = positions > torch.tensor(lengths, device=arcs.device)[:, None, None]  # [sentences, 1, 1 + words]
        return arcs.masked_fill(padding, -torch.inf), dependents, governors

    def _score_relations(
        self, dependents: torch.Tensor, governors: torch.Tensor, heads: Sequence[Sequence[int]]
    ) -> torch.Tensor:
        sentence, word, head = _arcs(heads, dependents.device)
        dependent, governor = dependents[sentence, word], governors[sentence, head]  # [words, RELATION]
        bilinear = self.relation(dependent).unflatten(1, (-1, RELATION)) @ governor[:, :, None]  # [words, relations, 1]
        return bilinear[:, :, 0].float() / RELATION**0.5 + self.relation_prior(torch.cat([dependent, governor], dim=1))


def _arcs(heads: Sequence[Sequence[int]], device: torch.device) -> tuple[torch.Tensor, ...]:
    """The sentence, position and head of every word."""
    arcs = [(row, word, head) for row, tree in enumerate(heads) for word, head in enumerate(tree, start=1)]
    return torch.tensor(arcs, device=device).unbind(1)
