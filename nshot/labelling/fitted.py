"""A finished classifier: a predictor with calibrated probabilities, which says what a person should review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nshot import progress
from nshot.example import Example
from nshot.labelling import USUAL_ACCURACY, calibration, outliers
from nshot.labelling.corpus import Corpus
from nshot.labelling.held_out import cross_validate
from nshot.labelling.learners import learner_for
from nshot.labelling.outliers import ClassMeans
from nshot.methods.learner import Learner, Learnt, Predictor, label_scores
from nshot.methods.method import Method
from nshot.methods.saving import Saved
from nshot.models.shared import Shared
from nshot.tasks.own.data import UNSTATED

UNSURE, NO_CLASS = "unsure", "fits no class"
INPUTS_AT_ONCE = 20_000
TYPICAL_TEXTS, FEW_TYPICAL = 300, 100
"""The probabilities of up to so many unlabelled texts show what is usual. If they are few, the labelled ones join."""
_OWN = "classifier."
"""This starts the names of the saved arrays that do not belong to the predictor."""
_DETAILS = ("sharpness", "familiar_sharpness", "held_out", "has_pairs", "about")


class Verdict(NamedTuple):
    """The names of the fields are those of the columns that a table gets."""

    prediction: str
    probability: float
    second_choice: str | None
    needs_review: str | None


@dataclass(frozen=True, kw_only=True)
class Fitted:
    learner: Learner
    predictor: Predictor
    labels: tuple[str, ...]
    sharpness: float
    """What the predictor's log-probabilities are multiplied by."""
    familiar: np.ndarray
    """The hashes of the unlabelled texts that it learnt from. It is surer of those, without being right more often."""
    familiar_sharpness: float
    held_out: int
    """How many held-out predictions the sharpness was chosen on."""
    confidences: np.ndarray
    """What is usual for a prediction's probability. It is fixed here, so that no mark depends on the other inputs."""
    means: ClassMeans | None
    has_pairs: bool
    about: Mapping[str, Any] = field(default_factory=dict)
    """What an interface wants saved with it, such as the names of the columns."""

    def probabilities(self, inputs: Sequence[Example]) -> np.ndarray:
        """[inputs, labels]"""
        parts = (label_scores(self.predictor, part).log_probabilities for part in _in_parts(inputs))
        sharpness = np.where(np.isin(_hashes(inputs), self.familiar), self.familiar_sharpness, self.sharpness)
        return calibration.probabilities(np.concatenate([np.zeros((0, len(self.labels))), *parts]), sharpness[:, None])

    def verdicts(self, inputs: Sequence[Example], accuracy: float = USUAL_ACCURACY) -> list[Verdict]:
        return self.judged(inputs).verdicts(accuracy)

    def judged(self, inputs: Sequence[Example]) -> "Judged":
        probabilities, is_far = self.probabilities(inputs), np.zeros(len(inputs), bool)
        if self.means and inputs and (vectors := self.learner.sentence_vectors(inputs)) is not None:
            is_far = self.means.are_far(vectors, probabilities.argmax(1))
        ranked = np.argsort(-probabilities, axis=1, kind="stable")[:, :2]
        return Judged(self, ranked, np.take_along_axis(probabilities, ranked, 1), is_far)

    def saved(self) -> Saved:
        learnt = self.predictor.learnt()
        arrays = {
            "confidences": self.confidences,
            "familiar": self.familiar,
            **(vars(self.means) if self.means else {}),
        }
        details = {name: getattr(self, name) for name in _DETAILS}
        every_array = learnt.arrays | {_OWN + name: array for name, array in arrays.items()}
        return Saved.of(self.predictor.setup, Learnt(self.labels, every_array, {**learnt.details, _OWN: details}))

    @classmethod
    def restored(cls, saved: Saved, shared: Shared) -> "Fitted":
        learner, learnt = saved.learner(shared), saved.learnt()
        own = learnt.arrays_under(_OWN)
        theirs = {name: array for name, array in learnt.arrays.items() if not name.startswith(_OWN)}
        return cls(
            learner=learner,
            predictor=learner.restore(learnt._replace(arrays=theirs)),
            labels=learnt.labels,
            familiar=own["familiar"],
            confidences=own["confidences"],
            means=ClassMeans(own["means"], own["least_cosine"]) if "means" in own else None,
            **learnt.details[_OWN],
        )


@dataclass(frozen=True)
class Judged:
    """Predictions, which can be marked for any accuracy without the model."""

    classifier: Fitted
    choices: np.ndarray
    """[inputs, 2]: the numbers of the likeliest label and the next."""
    probabilities: np.ndarray
    """[inputs, 2]"""
    is_far: np.ndarray

    def verdicts(self, accuracy: float) -> list[Verdict]:
        """Predictions are marked as unsure until `accuracy` percent of the others should be right."""
        labels, lowest = self.classifier.labels, calibration.lowest_trusted(self.classifier.confidences, accuracy / 100)
        verdicts = []
        rows = zip(self.choices.tolist(), self.probabilities.tolist(), self.is_far.tolist(), strict=True)
        for (first, second), (probability, next_probability), is_far in rows:
            mark = None
            if is_far:
                mark = NO_CLASS
            elif probability < lowest:
                mark = UNSURE
            verdicts.append(
                Verdict(labels[first], round(probability, 4), labels[second] if next_probability else None, mark)
            )
        return verdicts


def fit_classifier(
    corpus: Corpus,
    method: Method,
    model: str | None,
    shared: Shared,
    quick: bool = False,
    inputs: Sequence[Example] = (),
) -> Fitted:
    """With `quick`, the method leaves out whatever it does in cross-validation. `inputs` will be predicted."""
    found = method.find_model(model, method.settings_type())
    learner, for_folds = (learner_for(method, found, corpus, shared, own, inputs) for own in (quick, True))
    return fit_with(learner, learner if for_folds.setup.options == learner.setup.options else for_folds, corpus)


def fit_with(learner: Learner, for_folds: Learner, corpus: Corpus) -> Fitted:
    """Fits on all the labelled texts, and takes the sharpness from cross-validating the second, quicker learner."""
    held_out = cross_validate(for_folds, corpus)
    sharpness = calibration.sharpness_for(held_out, learner.usual_sharpness)
    progress.pause()
    predictor = learner.fit(corpus.labelled, corpus.labels, corpus.pool, seed=0)

    pool = corpus.pool[UNSTATED]
    taken = {example.content for example in learner.setup.upcoming.unlabelled}
    familiar = [example for content, example in corpus.unlabelled.items() if content in taken]
    count = min(TYPICAL_TEXTS, len(familiar) // 3 if familiar else len(pool))
    typical, familiar_sharpness = [held_out.log_probabilities] if count < FEW_TYPICAL else [], sharpness
    if count and familiar:
        # A fit that lacks some of the familiar texts shows how sure of them it ought to be.
        progress.pause()
        without = for_folds.fit(corpus.labelled, corpus.labels, dict.fromkeys(corpus.pool, familiar[count:]), seed=0)
        fair, inflated = (label_scores(own, familiar[:count]).log_probabilities for own in (without, predictor))
        familiar_sharpness = calibration.sharpness_matching(inflated, calibration.probabilities(fair, sharpness))
        typical.append(fair)
    elif count:
        typical.append(label_scores(predictor, pool[:count]).log_probabilities)
    return Fitted(
        learner=learner,
        predictor=predictor,
        labels=corpus.labels,
        sharpness=sharpness,
        familiar=_hashes(familiar),
        familiar_sharpness=familiar_sharpness,
        held_out=int(held_out.was_taught.sum()),
        confidences=calibration.usual_confidences(calibration.probabilities(np.concatenate(typical), sharpness)),
        means=_class_means(learner, corpus),
        has_pairs=corpus.has_pairs,
    )


def _class_means(learner: Learner, corpus: Corpus) -> ClassMeans | None:
    """Near copies count once, or each would vouch for the other."""
    distinct = list({(example.wording, example.label): example for example in corpus.labelled}.values())
    if not distinct or (vectors := learner.sentence_vectors(distinct)) is None:
        return None
    numbers = {label: number for number, label in enumerate(corpus.labels)}
    return outliers.class_means(vectors, np.array([numbers[example.label] for example in distinct]), len(numbers))


def _hashes(examples: Sequence[Example]) -> np.ndarray:
    return np.array([int(example.content, 16) for example in examples], np.uint64)


def _in_parts(inputs: Sequence[Example]) -> list[Sequence[Example]]:
    return [inputs[start : start + INPUTS_AT_ONCE] for start in range(0, len(inputs), INPUTS_AT_ONCE)]
