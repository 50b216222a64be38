"""Scores nearest class means on a whole query set, or over many small episodes."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Literal

import torch
from pydantic import NonNegativeInt, PositiveInt

from nshot import paths
from nshot.errors import Skipped, require
from nshot.methods.labelling import Classifier
from nshot.methods.method import Design, Evaluation, Job, Method, Training, tokens_in
from nshot.methods.prototypes.episodic_training import EpisodicTraining, train_or_restore
from nshot.methods.prototypes.nearest_mean import log_probabilities
from nshot.methods.transfer import training
from nshot.metrics import outcomes
from nshot.metrics.outcomes import Outcome
from nshot.models import hardware
from nshot.models.encoder import Coverage, Encoder, Pooling
from nshot.models.hub import ModelRef
from nshot.models.vector_cache import VectorCache
from nshot.spec import Frozen, digest, parse
from nshot.tasks import Example, TaskData
from nshot.tasks.episodes import episodes, unseen_classes
from nshot.tasks.support import sample_queries

CENTRING_TEXTS = 256
"""A language's mean vector comes from this many texts of its support pool. Neither labels nor queries are used."""


class Settings(Frozen):
    """What a user may set."""

    layer: NonNegativeInt | None = None
    pooling: Pooling = "mean"
    centre: bool = True
    precision: hardware.Precision = "mixed"
    episodes: PositiveInt | None = None
    episode_queries: PositiveInt = 15
    classes: Literal["all", "unseen"] = "all"
    trained_layers: PositiveInt | None = None
    training_episodes: PositiveInt = 300


class Options(Frozen):
    """What a run's id holds."""

    layer: int | None
    pooling: Pooling
    precision: hardware.Precision
    centre: bool
    episodes: int | None
    episode_queries: int | None
    classes: Literal["all", "unseen"]
    training: EpisodicTraining | None


class Prototypes(Method):
    version = 1
    default_model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    kinds = ("classification",)
    accepts = Settings

    def __init__(self, model: ModelRef, data: TaskData, settings: Mapping[str, Any]) -> None:
        super().__init__(model, data, settings)
        self.settings = parse(Settings, settings)
        self._training = None
        if layers := self.settings.trained_layers:
            require(self.settings.layer is None, "Episodic training uses the top layer. Leave `layer` out.")
            require(data.split("en", "train"), f"Episodic training needs English data, which {self.task.id} lacks.")
            self._training = EpisodicTraining(layers=layers, episodes=self.settings.training_episodes, language="en")
        self._unseen = bool(self._training) or self.settings.classes == "unseen"
        require(not self._unseen or len(data.labels) >= 4, f"{self.task.id} has too few classes to hold half out.")
        plain = not (self._training or self.settings.episodes)
        require(plain or not data.folds, "Episodes and their training need test data of its own. Add --test-data.")
        self._borrowed: VectorCache | None = None
        self._vectors: dict[str, VectorCache] = {}
        self._centres: dict[str, torch.Tensor] = {}
        self._coverage = Coverage()

    def borrow(self, encoder: Encoder, vectors: VectorCache) -> None:
        """In place of loading an encoder, and of storing its vectors."""
        self._encoder, self._borrowed = encoder, vectors

    def classifier(self, texts: Sequence[Example]) -> Classifier:
        """For support sets and queries from among these texts."""
        vectors = partial(self._encoded, language=self.task.languages[0])
        vectors(texts)
        return lambda support, queries, labels: log_probabilities(
            vectors(support).double(), support, vectors(queries).double(), labels
        ).numpy()

    def design(self, language: str, shots: int, support_language: str) -> Design:
        if not shots:
            raise Skipped("Prototypes need examples of each class. Use 1 shot or more.")
        settings, crosses = self.settings, support_language != language
        centre = settings.centre and crosses  # within a language, a shift changes no distance
        seen = [self.data.fingerprint(language, self.data.support_split(language))] if centre else []
        seen += [self.data.fingerprint("en", "train")] if self._training else []
        variant = {
            f"layer {settings.layer}": settings.layer is not None,
            "first token": settings.pooling == "first",
            "not centred": crosses and not centre,
            "float32": settings.precision == "float32",
            f"top {settings.trained_layers} layers trained for {settings.training_episodes} steps": self._training,
            "unseen classes": self._unseen,
            f"{settings.episodes} episodes of {settings.episode_queries} queries per class": settings.episodes,
        }
        return Design(
            options=Options(
                **settings.model_dump(include={"layer", "pooling", "precision", "episodes"}),
                centre=centre,
                episode_queries=settings.episode_queries if settings.episodes else None,
                classes="unseen" if self._unseen else "all",
                training=self._training,
            ),
            setting="episodic",
            variant=tuple(part for part, applies in variant.items() if applies),
            classes=unseen_classes(self.data.labels) if self._unseen else (),
            draws_episodes=bool(settings.episodes),
            source_language="en" if self._training else None,
            source_examples=len(self._training_examples) if self._training else None,
            source_data=tuple(seen),
        )

    def trainings(self, jobs: Sequence[Job]) -> list[Training]:
        if not (recipe := self._training):
            return []
        texts = recipe.episodes * recipe.ways * (recipe.shots + recipe.queries_per_class)
        tokens = texts * tokens_in(self._training_examples) / len(self._training_examples)
        folder = training.folder_of(self._description).name
        return [Training(folder, lambda: training.is_done(self._description) or self._encoder, tokens)]

    def prepare(self, jobs: Sequence[Job]) -> None:
        """Encodes in large batches what the runs would otherwise ask for a few texts at a time."""
        spec = jobs[0].spec
        self._vectors, self._centres = {}, {}
        queries = list({query.id: query for job in jobs for query in job.queries}.values())
        self._coverage = self._encoder.coverage(self._encoder.windows(queries))
        if not self.settings.episodes:
            self._encoded(queries, spec.language)
            support = {example.id: example for job in jobs for example in job.support}
            self._encoded(list(support.values()), str(spec.support_language))

    def evaluate(self, job: Job) -> Evaluation:
        found = self._episodes(job) if self.settings.episodes else self._whole_set(job)
        return Evaluation(
            outcomes=found,
            environment=hardware.describe(self._encoder.dtype),
            floors={"accuracy": 100 / (job.spec.ways or len(job.labels))} if self.settings.episodes else {},
            unknown_share=self._coverage.unknown_share,
            notes=list(self._coverage.notes),
        )

    def _whole_set(self, job: Job) -> list[Outcome]:
        """Seeds are cheap here, and their log-probabilities would be most of the stored bytes."""
        scores = self._classify(job, job.support, job.queries, job.labels).numpy()
        return outcomes.labelled([query.label for query in job.queries], job.labels, scores, keep=not job.spec.seed)

    def _episodes(self, job: Job) -> list[Outcome]:
        spec, support_language = job.spec, str(job.spec.support_language)
        sizes = {"ways": spec.ways or len(job.labels), "queries_per_class": self.settings.episode_queries}
        pool, count = self.data.pool(support_language, spec.language), self.settings.episodes or 0
        drawn = list(episodes(pool, job.queries, job.labels, **sizes, shots=spec.shots, count=count, seed=spec.seed))
        self._encoded([example for episode in drawn for example in episode.support], support_language)
        self._encoded([query for episode in drawn for query in episode.queries], spec.language)
        found = []
        for number, episode in enumerate(drawn):
            best = self._classify(job, episode.support, episode.queries, episode.labels).argmax(1).tolist()
            correct = sum(episode.labels[n] == query.label for n, query in zip(best, episode.queries, strict=True))
            name = f"episode-{number}"
            found.append(Outcome(id=name, cluster=name, correct=correct, total=len(best)))
        return found

    def _classify(
        self, job: Job, support: Sequence[Example], queries: Sequence[Example], labels: Sequence[str]
    ) -> torch.Tensor:
        assert isinstance(job.spec.options, Options)
        language, support_language = job.spec.language, str(job.spec.support_language)
        support_vectors, query_vectors = self._encoded(support, support_language), self._encoded(queries, language)
        if job.spec.options.centre:
            support_vectors -= self._centre(support_language, language)
            query_vectors -= self._centre(language, language)
        return log_probabilities(support_vectors.double(), support, query_vectors.double(), labels)

    def _centre(self, language: str, query_language: str) -> torch.Tensor:
        if language not in self._centres:
            texts = sample_queries(self.data.pool(language, query_language), CENTRING_TEXTS)
            self._centres[language] = self._encoded(texts, language).mean(0)
        return self._centres[language]

    def _encoded(self, examples: Sequence[Example], language: str) -> torch.Tensor:
        if self._borrowed:
            return self._borrowed[examples]
        if language not in self._vectors:
            shared = self.task.source is None and "own data"  # so that predictions reuse a comparison's vectors
            folder = paths.checkpoints() / "vectors" / digest([self._description, shared or self.task.id, language])
            self._vectors[language] = VectorCache(folder, partial(self._encode, language))
        return self._vectors[language][examples]

    def _encode(self, language: str, examples: Sequence[Example]) -> torch.Tensor:
        layers = None if self.settings.layer is None else [self.settings.layer]
        vectors = self._encoder.encode(self._encoder.windows(examples), language, self.settings.pooling, layers)
        return torch.cat(vectors).flatten(1)

    @cached_property
    def _training_examples(self) -> list[Example]:
        unseen = unseen_classes(self.data.labels)
        return [example for example in self.data.split("en", "train") if example.label not in unseen]

    @cached_property
    def _description(self) -> dict[str, object]:
        """Everything that a text's vector depends on."""
        trained = self._training and [self._training.canonical(), self.data.fingerprint("en", "train")]
        chosen = self.settings.model_dump(include={"layer", "pooling", "precision"})
        weights = {"model": self.model.name, "revision": self.model.revision, "training": trained}
        return {"method": "prototypes", "version": self.version, **weights, **chosen}

    @cached_property
    def _encoder(self) -> Encoder:
        encoder = Encoder(self.model, self.settings.precision)
        require(
            max(self.settings.layer or 0, self.settings.trained_layers or 0) <= encoder.depth,
            f"{encoder.name} has {encoder.depth} layers. Set layer or trained_layers to {encoder.depth} or less.",
        )
        if self._training:
            train_or_restore(encoder, self._training_examples, self._training, self.settings.pooling, self._description)
        encoder.finish_training()
        return encoder
