"""The learner for a user's texts, outside any experiment."""

from collections.abc import Sequence
from pathlib import Path

from nshot.errors import NshotError
from nshot.example import Example
from nshot.labelling.corpus import Corpus
from nshot.methods import default_methods, get_method
from nshot.methods.learner import Learner, Setup, Upcoming
from nshot.methods.method import Cell, Method
from nshot.methods.saving import Saved
from nshot.models.hub import ModelRef
from nshot.models.shared import Shared
from nshot.tasks.own.data import UNSTATED, OwnData, own_task


def labelling_methods() -> list[Method]:
    """The methods that label a user's texts. The first is the default."""
    return default_methods("classification")


def labelling_method(name: str | None) -> Method:
    method = get_method(name) if name else labelling_methods()[0]
    if method not in labelling_methods():
        others = ", ".join(own.name for own in labelling_methods())
        raise NshotError(f"The method {method.name} is for experiments, and labels no texts. Choose from: {others}.")
    return method


def read_saved(place: Path, model_folder: str | None) -> Saved:
    """Another method than those for a user's data could send the texts to a server that the file names."""
    saved = Saved.read(place, model_folder)
    if get_method(saved.manifest.method) not in default_methods(saved.manifest.kind):
        raise NshotError(f"{place} was made by {saved.manifest.method}, which is for experiments, and labels no texts.")
    return saved


def can_learn(method: Method, corpus: Corpus) -> bool:
    return method.fewest_shots == 0 or not corpus.untaught


def default_learner(corpus: Corpus, model: str | None, shared: Shared, inputs: Sequence[Example] = ()) -> Learner:
    """The quick form of the default method, for work that takes many fits or that a person waits for."""
    method = labelling_methods()[0]
    return learner_for(method, method.find_model(model, method.settings_type()), corpus, shared, True, inputs)


def learner_for(
    method: Method, model: ModelRef, corpus: Corpus, shared: Shared, quick: bool, inputs: Sequence[Example] = ()
) -> Learner:
    """The method with its default settings. A quick one is as in cross-validation. It will be asked about `inputs`."""
    corpus.check_classes()
    if not can_learn(method, corpus):
        raise NshotError(
            f"The method {method.name} needs labelled rows of every category, and {corpus.untaught[0]!r} has none. "
            f"Label one, or use {labelling_methods()[0].name}, which learns from names too."
        )
    # Float32 gives the same predictions on every processor, and whatever else is in the batch.
    wanted = {"precision": "float32", "descriptions": corpus.descriptions}
    settings = method.settings_type(**{n: v for n, v in wanted.items() if n in method.settings_type.model_fields})
    data = OwnData(own_task("predictions", "classification", corpus.labels), {})
    design = method.design(Cell(model, data, settings, UNSTATED, len(corpus.labelled), UNSTATED, quick))
    setup = Setup(
        method=method,
        model=model,
        options=design.options,
        kind="classification",
        language=UNSTATED,
        support_language=UNSTATED,
        shared=shared,
        upcoming=Upcoming(
            [example.unanswered() for example in corpus.labelled],
            inputs,
            corpus.pool[UNSTATED][: design.unlabelled_texts],
        ),
    )
    return method.learner(setup)
