"""The vectors of an encoder that no run has trained. Methods share them, so each text is read once."""

from nshot.methods.learner import Setup
from nshot.models.encoder import Encoder
from nshot.models.settings import Precision
from nshot.models.vector_cache import VectorCache
from nshot.spec import digest


def pretrained_encoder(setup: Setup, precision: Precision, published: bool) -> Encoder:
    shelf = setup.shared.shelf
    precision = shelf.precision(precision)

    def load() -> Encoder:
        encoder = Encoder(setup.model, precision, published)
        encoder.finish_training()
        return encoder

    return shelf.get("encoder", setup.model, (precision, published), load)


def cached_views(setup: Setup, language: str, precision: Precision, published: bool) -> VectorCache:
    precision = setup.shared.shelf.precision(precision)
    name = digest(["views", setup.model.name, setup.model.revision, precision, published, setup.corpus, language])

    def opened() -> VectorCache:
        folder = setup.shared.path("vectors", name)
        return VectorCache(lambda: pretrained_encoder(setup, precision, published), language, "views", folder=folder)

    return setup.shared.once(name, opened)
