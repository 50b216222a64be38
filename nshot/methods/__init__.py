"""The methods: a run in, an outcome per query out."""

from importlib import import_module

from nshot.errors import unknown
from nshot.methods.method import Method

METHODS = {
    "in-context": "nshot.methods.in_context.method:InContext",
    "prototypes": "nshot.methods.prototypes.method:Prototypes",
    "transfer": "nshot.methods.transfer.method:Transfer",
    "tf-idf": "nshot.methods.tf_idf:TfIdf",
}
"""Imported on demand, because they load torch."""


def get_method(name: str) -> type[Method]:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    module, _, attribute = METHODS[name].partition(":")
    method: type[Method] = getattr(import_module(module), attribute)
    return method
