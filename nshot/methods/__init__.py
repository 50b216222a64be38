"""The methods. Each has a description, which needs no torch, and a learner, which fits predictors."""

from nshot.errors import unknown
from nshot.example import Kind
from nshot.methods.elsewhere import method_elsewhere
from nshot.methods.in_context.method import IN_CONTEXT
from nshot.methods.method import Method
from nshot.methods.prototypes.method import PROTOTYPES
from nshot.methods.quickfit.method import QUICKFIT
from nshot.methods.tf_idf.method import TF_IDF
from nshot.methods.transfer.method import TRANSFER

METHODS: dict[str, Method] = {}


def register(method: Method) -> None:
    """After this, the method can be run, and its results appear on every page."""
    METHODS[method.name] = method


register(IN_CONTEXT)
register(QUICKFIT)
register(PROTOTYPES)
register(TRANSFER)
register(TF_IDF)


def get_method(name: str) -> Method:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[name]


def described(name: str) -> Method:
    """A stored result may come from a method that this nshot does not have."""
    return METHODS.get(name) or method_elsewhere(name)


def default_methods(kind: Kind) -> list[Method]:
    """The methods for a user's own data of this kind, if they name none."""
    return [method for method in METHODS.values() if kind in method.default_for]
