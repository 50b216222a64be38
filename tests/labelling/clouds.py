"""Texts that stand for points in Gaussian clouds, and a learner of class means. The truth about them is known."""

from types import SimpleNamespace

import numpy as np
from scipy.special import log_softmax

from nshot.example import Example
from nshot.labelling.corpus import Corpus
from nshot.methods.learner import Upcoming
from nshot.metrics.predictions import LabelScores


class Clouds:
    usual_sharpness = None
    setup = SimpleNamespace(upcoming=Upcoming())

    def __init__(self, count, seed=0, apart=2.2, classes=4, width=12, sharpness=1.0):
        generator, self.sharpness = np.random.default_rng(seed), sharpness
        self.labels, self.centres = tuple("abcdefgh"[:classes]), apart * np.eye(classes, width)
        gold = generator.integers(classes, size=count + 2000)
        self.points = self.centres[gold] + generator.normal(size=(len(gold), width))
        every = [Example(text=f"{seed} {n}", label=self.labels[own]) for n, own in enumerate(gold)]
        self.texts, self.queries = every[:count], every[count:]
        self._blank = Corpus([example.unanswered() for example in self.texts])

    def corpus(self, labelled):
        """Only the texts with these hashes show their labels."""
        shown = {n: self.texts[n].label for n, content in enumerate(self._blank.contents) if content in labelled}
        return self._blank.relabelled(shown, dict.fromkeys(self.labels, ""))

    def sentence_vectors(self, inputs):
        return self.points[[int(example.text.split()[1]) for example in inputs]]

    def fit(self, support, labels, unlabelled, seed):
        """A class's name is worth two examples, at half of its centre. It is too sure of texts that it saw."""
        members = np.array([[example.label == label for example in support] for label in labels], float)
        means = (members @ self.sentence_vectors(support) + self.centres) / (members.sum(1, keepdims=True) + 2)
        seen = {example.text for texts in unlabelled.values() for example in texts}

        def predict(inputs):
            logits = self.sentence_vectors(inputs) @ means.T - np.square(means).sum(1) / 2
            surer = np.array([[3 if example.text in seen else 1] for example in inputs])
            return LabelScores(labels, log_softmax(self.sharpness * surer * logits, axis=1))

        return SimpleNamespace(predict=predict)

    def accuracy(self, corpus):
        scores = self.fit(corpus.labelled, self.labels, {}, 0).predict(self.queries).log_probabilities
        return 100 * np.mean(np.array(self.labels)[scores.argmax(1)] == [query.label for query in self.queries])
