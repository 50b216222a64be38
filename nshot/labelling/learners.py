"""The learner for a user's texts, outside any experiment."""

from collections.abc import Sequence
from dataclasses import replace

from nshot.errors import require
from nshot.example import Example
from nshot.formats.reading import Reading
from nshot.methods import default_methods
from nshot.methods.learner import Learner, Setup, Upcoming
from nshot.methods.method import Cell, Method
from nshot.models.hub import ModelRef
from nshot.models.shared import Shared
from nshot.tasks.own.data import UNSTATED, own_data


def labelling_methods() -> list[Method]:
    """The methods that label a user's texts. The first is the default."""
    return default_methods("classification")


def learner_for(
    method: Method, model: ModelRef, support: Reading, inputs: Sequence[Example], shared: Shared, quick: bool
) -> Learner:
    """The method with its default settings, as `nshot run` would design it. A quick one is as in cross-validation."""
    # A task with a test split is not cross-validated, and so may be as small as a prompt's demonstrations.
    stand_in = replace(support, examples=support.labelled[:1])
    data = own_data({(UNSTATED, "train"): support, (UNSTATED, "test"): stand_in}, "predictions")
    design = method.design(Cell(model, data, method.settings_type(), UNSTATED, len(support.labelled), UNSTATED, quick))
    require(
        not (method.prompts or design.source_language),
        f"The method {method.name} is for experiments, and does not label files. Choose another.",
    )
    setup = Setup(
        method=method,
        model=model,
        options=design.options,
        kind="classification",
        language=UNSTATED,
        support_language=UNSTATED,
        shared=shared,
        upcoming=Upcoming([example.unanswered() for example in support.labelled], inputs),
    )
    return method.learner(setup)
