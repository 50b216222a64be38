"""`nshot.Classifier`: a scikit-learn estimator for texts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from nshot.errors import NshotError, require
from nshot.example import Example
from nshot.formats.limits import LOCAL
from nshot.formats.table import text_of
from nshot.formats.texts import cleaned
from nshot.labelling import USUAL_ACCURACY
from nshot.labelling.corpus import Corpus, spelt_as_in
from nshot.labelling.fitted import INPUTS_AT_ONCE, Fitted, Verdict, fit_classifier
from nshot.labelling.inputs import PathText, Percentage, Request
from nshot.labelling.learners import labelling_method, read_saved
from nshot.methods.saving import Saved
from nshot.models.shared import Shared, Shelf
from nshot.spec import Frozen, parse

_shelf = Shelf()
"""All classifiers share the encoder that was used last, so that cross-validation loads it once."""


class NotFitted(NshotError, NotFittedError):
    """Both nshot's users and scikit-learn catch it."""


class _Arguments(Request):
    method: str


class _Places(Frozen):
    folder: PathText
    model: PathText | None = None


class _Review(Frozen):
    accuracy: Percentage


class Classifier(ClassifierMixin, BaseEstimator):
    """Learns classes from their names, from labelled texts and from unlabelled ones. Its probabilities are calibrated.

    `labels` lists categories, or maps them to descriptions. Those that labelled texts have need not be listed.
    `method` is quickfit, prototypes or tf-idf. `model` is a sentence encoder's Hugging Face id, or its folder.
    """

    def __init__(self, labels: Any = None, method: str = "quickfit", model: str | Path | None = None) -> None:
        self.labels, self.method, self.model = labels, method, model

    def fit(self, texts: Any = (), labels: Any = None, unlabelled: Any = ()) -> Self:
        """Texts are a list, a column, or two columns for pairs. A text whose label is missing counts as unlabelled."""
        arguments = parse(_Arguments, {"labels": self.labels, "method": self.method, "model": self.model})
        examples = _examples(texts, "texts")
        given = [None] * len(examples) if labels is None else _values(labels)
        require(len(given) == len(examples), f"There are {len(examples):,} texts and {len(given):,} labels.")
        listed = [] if self.labels is None or isinstance(self.labels, str) else _values(self.labels)
        values = {_name(value): value for value in (*listed, *given) if _name(value)}
        examples = [replace(example, label=_name(value)) for example, value in zip(examples, given, strict=True)]
        examples = [example for example in (*examples, *_examples(unlabelled, "unlabelled")) if example.text]
        _check_not_swapped(examples)
        corpus = Corpus(examples, spelt_as_in(examples, arguments.labels))
        fitted = fit_classifier(corpus, labelling_method(arguments.method), arguments.model, Shared(shelf=_shelf))
        classes = [values.get(label, label) for label in fitted.labels]
        if any(isinstance(value, str) for value in classes):
            classes = [value if isinstance(value, str) else _name(value) for value in classes]
        self._take(replace(fitted, about={"classes": classes}).saved())
        return self

    def predict(self, texts: Any) -> np.ndarray:
        best = self.predict_proba(texts).argmax(1)
        return self.classes_[best]

    def predict_proba(self, texts: Any) -> np.ndarray:
        """[texts, classes], in the order of `classes_`."""
        fitted, inputs = self._ready_for(texts)
        return fitted.probabilities(inputs)[:, self._order]

    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """The accuracy on the texts that have a label."""
        predicted, given = self.predict(texts).tolist(), _values(labels)
        require(len(given) == len(predicted), f"There are {len(predicted):,} texts and {len(given):,} labels.")
        weights = np.array([bool(_name(own)) for own in given]) * np.asarray(
            1 if sample_weight is None else sample_weight
        )
        require(weights.any(), "None of the texts has a label to score on.")
        right = [_name(ours) == _name(theirs) for ours, theirs in zip(predicted, given, strict=True)]
        return float(np.average(right, weights=weights))

    def review(self, texts: Any, accuracy: float = USUAL_ACCURACY) -> pd.DataFrame:
        """Each prediction with its probability, a second choice, and any reason for a person to look at it.

        About `accuracy` percent of the predictions without such a reason should be right.
        """
        fitted, inputs = self._ready_for(texts)
        verdicts = fitted.verdicts(inputs, parse(_Review, {"accuracy": accuracy}).accuracy)
        index = texts.index if isinstance(texts, pd.Series | pd.DataFrame) else None
        frame = pd.DataFrame(verdicts, index, list(Verdict._fields))
        own = dict(zip((fitted.labels[number] for number in self._order), self.classes_, strict=True))
        return frame.assign(**{name: frame[name].map(own) for name in ("prediction", "second_choice")})

    def save(self, folder: str | Path) -> None:
        """It replaces a classifier that the folder holds, and leaves other files alone."""
        self._check_fitted()
        self._saved.write(Path(parse(_Places, {"folder": folder}).folder).expanduser())

    @classmethod
    def load(cls, folder: str | Path, model: str | Path | None = None) -> Self:
        """Takes a folder, or the Your data page's zip file. `model` is the new place of an encoder's own folder."""
        places = parse(_Places, {"folder": folder, "model": model})
        saved = read_saved(Path(places.folder).expanduser(), places.model)
        manifest = saved.manifest
        require(manifest.kind == "classification", f"{folder} holds a tagger. Give it to nshot.predict as classifier.")
        descriptions = manifest.options.get("descriptions", {})
        labels = {label: descriptions.get(label, "") for label in manifest.labels}
        loaded = cls(labels, manifest.method, manifest.model_folder or manifest.model)
        loaded._take(saved)
        return loaded

    def _take(self, saved: Saved) -> None:
        """A fitted classifier predicts from its saved form too, so that saving changes nothing."""
        self._saved, self._texts_seen = saved, 0
        self._fitted: Fitted | None = Fitted.restored(saved, Shared(shelf=_shelf))
        classes = np.array(self._fitted.about.get("classes", self._fitted.labels))
        self._order = np.argsort(classes, kind="stable")
        self.classes_ = classes[self._order].astype(object if classes.dtype.kind == "U" else classes.dtype)

    def _ready_for(self, texts: Any) -> tuple[Fitted, list[Example]]:
        self._check_fitted()
        if self._fitted is None or self._texts_seen > INPUTS_AT_ONCE:  # it keeps the vectors of all that it has seen
            self._take(self._saved)
        assert self._fitted, "it has just been restored"
        inputs = _examples(texts, "texts")
        if any(example.text for example in inputs) and any(e.pair for e in inputs) != self._fitted.has_pairs:
            raise NshotError(
                f"It was fitted on {'pairs of' if self._fitted.has_pairs else 'single'} texts. Give those."
            )
        self._texts_seen += len(inputs)
        return self._fitted, inputs

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFitted("This classifier has not been fitted. Call fit first.")

    def __getstate__(self) -> dict[str, Any]:
        """For scikit-learn's parallel jobs. The models stay behind, and are loaded again."""
        state = dict(super().__getstate__())
        return state | {"_fitted": None} if "_fitted" in state else state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        return tags


def _cells(given: Any, argument: str, most_columns: int) -> np.ndarray:
    """[rows, columns]"""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise NshotError(f"{argument} takes a list or a column, and not one {type(given).__name__}.")
    cells = np.asarray(given if isinstance(given, pd.DataFrame | np.ndarray) else list(given), object)
    cells = cells[:, None] if cells.ndim == 1 else cells
    if cells.ndim != 2 or not 1 <= cells.shape[1] <= most_columns:
        raise NshotError(f"{argument} takes one column{', or two for pairs' if most_columns > 1 else ''}.")
    return cells


def _examples(texts: Any, argument: str) -> list[Example]:
    require(not isinstance(texts, Mapping), f"{argument} takes a list or a column, and not a dictionary.")
    examples = []
    for position, cells in enumerate(_cells(() if texts is None else texts, argument, 2)):
        for cell in cells:
            if not isinstance(cell, str) and pd.isna(cell) is not True:
                raise NshotError(f"Item {position} of {argument} is {type(cell).__name__}, and not a text.")
        text, *pair = (cleaned(cell)[: LOCAL.text] if isinstance(cell, str) else "" for cell in cells)
        examples.append(Example(text=text, pair="".join(pair)))
    return examples


def _check_not_swapped(examples: list[Example]) -> None:
    labelled = [example for example in examples if example.label]
    texts, labels = len({(e.text, e.pair) for e in labelled}), len({e.label for e in labelled})
    require(labels <= 2 * texts, f"There are {labels:,} different labels for {texts:,} texts. Give the texts first.")


def _values(labels: Any) -> list[Any]:
    """Plain Python values, with None for a missing one."""
    values = [cell.item() if isinstance(cell, np.generic) else cell for cell in _cells(labels, "labels", 1)[:, 0]]
    for value in values:
        if not isinstance(value, str | int | float) and pd.isna(value) is not True:
            raise NshotError(f"A label is a name or a number, and {value!r} is neither. Each text takes one label.")
    return [None if pd.isna(value) else value for value in values]


def _name(value: Any) -> str:
    return text_of(value) if text_of(value).strip() else ""
