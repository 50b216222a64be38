"""The description of the prototypes method."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from nshot.errors import require
from nshot.methods.learner import Learner, Setup
from nshot.methods.method import Cell, Choice, Circumstances, Design, Method, Scope
from nshot.models.settings import Pooling, Precision
from nshot.spec import Frozen

CENTRING_TEXTS = 256
"""A language's mean vector comes from this many texts of its support pool. Neither labels nor queries are used."""
MOST_EPISODES = 100_000


class Settings(Frozen):
    layer: NonNegativeInt | None = None
    pooling: Pooling | None = None
    """Left out, a sentence encoder is used as published, and any other gives the mean of its tokens."""
    centre: bool = True
    precision: Precision = "mixed"
    episodes: int | None = Field(None, ge=1, le=MOST_EPISODES)
    episode_queries: PositiveInt = 15
    classes: Literal["all", "unseen"] = "all"
    trained_layers: PositiveInt | None = None
    training_episodes: int = Field(300, ge=1, le=MOST_EPISODES)


class EpisodicRecipe(Frozen):
    layers: int
    episodes: int
    language: str
    ways: int = 10
    """There are more classes than at test time, as Snell et al. advise."""
    shots: int = 2
    queries_per_class: int = 2
    learning_rate: float = 5e-5


class Options(Frozen):
    layer: int | None = None
    pooling: Pooling
    published: bool | None = None
    """For a sentence encoder: whether it is used as its makers publish it, in place of `layer` and `pooling`."""
    precision: Precision
    centre: bool
    episodes: int | None = None
    episode_queries: int | None = None
    classes: Literal["all", "unseen"]
    training: EpisodicRecipe | None = None


class Prototypes(Method[Settings, Options]):
    name = "prototypes"
    title = "prototypes"
    explanation = "Each text gets the class whose labelled examples have the nearest mean vector."
    colour = "#E69F00"
    default_for = ("classification",)
    model_role = "encoder"
    default_model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    settings_type = Settings
    options_type = Options

    def usual_setting(self, shots: int | None) -> str:
        return "episodic"

    def design(self, cell: Cell[Settings]) -> Design[Options]:
        settings, data, training = cell.settings, cell.data, None
        if settings.trained_layers:
            require(settings.layer is None, "Episodic training uses the top layer. Leave `layer` out.")
            require(data.split("en", "train"), f"Episodic training needs English data, which {data.task.id} lacks.")
            training = EpisodicRecipe(
                layers=settings.trained_layers, episodes=settings.training_episodes, language="en"
            )
        if training or settings.episodes:
            require(not data.folds, "Episodes and their training need test data of their own.", "test_data")
        published = None
        if cell.model.is_sentence_encoder():
            published = settings.layer is None and settings.pooling is None
        centre = settings.centre and cell.support_language != cell.language  # in one language it changes no distance
        options = Options(
            layer=settings.layer,
            pooling=settings.pooling or "mean",
            published=published,
            precision=settings.precision,
            centre=centre,
            episodes=settings.episodes,
            episode_queries=settings.episode_queries if settings.episodes else None,
            classes="unseen" if training else settings.classes,
            training=training,
        )
        return Design(
            options=options,
            source_language=training.language if training else None,
            unlabelled_texts=CENTRING_TEXTS if centre else 0,
        )

    def scope(self, options: Options) -> Scope:
        unseen = options.classes == "unseen"
        return Scope(unseen_classes=unseen, episodes=options.episodes, episode_queries=options.episode_queries)

    def choices(self, options: Options, circumstances: Circumstances) -> list[Choice]:
        found = []
        if options.layer is not None:
            found.append(Choice("layer", str(options.layer), f"layer {options.layer}"))
        if options.pooling == "first":
            found.append(Choice("pooling", "first", "first token"))
        elif options.published is False and options.layer is None:
            found.append(Choice("pooling", "mean", "plain mean of tokens"))
        if circumstances.support_language != circumstances.language and not options.centre:
            found.append(Choice("centre", "false", "not centred"))
        if options.precision == "float32":
            found.append(Choice("precision", "float32", "float32"))
        if recipe := options.training:
            caption = f"top {recipe.layers} layers trained for {recipe.episodes} steps"
            found.append(Choice("training", recipe.model_dump_json(), caption))
        if options.classes == "unseen":
            found.append(Choice("classes", "unseen", "unseen classes"))
        if options.episodes:
            caption = f"{options.episodes} episodes of {options.episode_queries} queries per class"
            found.append(Choice("episodes", str(options.episodes), caption))
        return found

    def learner(self, setup: Setup[Options]) -> Learner[Options]:
        from nshot.methods.prototypes.learner import PrototypeLearner

        return PrototypeLearner(setup)


PROTOTYPES = Prototypes()
