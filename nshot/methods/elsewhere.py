"""Methods that nshot has results of, and cannot run: those of papers, and those that another copy had registered."""

from functools import cache
from typing import TYPE_CHECKING, NoReturn

from nshot.errors import NshotError
from nshot.methods.method import Cell, Method
from nshot.spec import Frozen

if TYPE_CHECKING:
    from nshot.methods.learner import Setup

_ABSENT = "This copy of nshot does not have the method."
_PUBLISHED = {
    "setfit": ("SetFit", "A sentence encoder is tuned on pairs of labelled texts, and then a classifier is fitted."),
    "linear-probe": ("linear probe", "A logistic regression on the vectors of a frozen encoder."),
    "fine-tuning": ("fine-tuning", "A whole model is trained on the labelled texts."),
    "cloze-tuning": ("cloze tuning", "A masked language model is trained to fill the label into a gap."),
    "intent-detection": ("intent detection", "A system that was built for many intents with few examples of each."),
}


class MethodElsewhere(Method[Frozen, Frozen]):
    colour = "#8A8F98"
    default_model = ""

    def __init__(self, name: str) -> None:
        self.name = name
        self.title, self.explanation = _PUBLISHED.get(name, (name, _ABSENT))

    def design(self, cell: Cell[Frozen]) -> NoReturn:
        raise NshotError(_ABSENT)

    def learner(self, setup: "Setup[Frozen]") -> NoReturn:
        raise NshotError(_ABSENT)


method_elsewhere = cache(MethodElsewhere)
