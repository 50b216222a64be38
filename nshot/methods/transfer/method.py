"""Scores a trained checkpoint on a language, as it is or after adapting it to a support set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from nshot import languages
from nshot.errors import Skipped
from nshot.methods.method import Design, Evaluation, Job, Method, parse, require
from nshot.methods.transfer import adaptation, training
from nshot.methods.transfer.checkpoints import Checkpoint
from nshot.methods.transfer.heads import Classifier, Head
from nshot.methods.transfer.recipes import Options, Settings
from nshot.models import hardware
from nshot.models.encoder import Coverage, Encoder
from nshot.models.hub import ModelRef
from nshot.tasks import TaskData, get_task

ENCODER_ADAPTATION = {"learning_rate": 3e-5, "head_learning_rate": None, "batch_size": 16, "batch_tokens": None}
ENCODER_ADAPTATION_EPOCHS = 10


@dataclass
class Loaded:
    """A checkpoint in memory, with the vectors of the language at hand."""

    checkpoint: Checkpoint
    encoder: Encoder
    head: Head
    queries: dict[str, torch.Tensor] = field(default_factory=dict)
    support: dict[str, torch.Tensor] = field(default_factory=dict)


class Transfer(Method):
    version = 1
    default_model = "google-bert/bert-base-multilingual-cased"
    kinds = ("classification", "tagging", "entities", "parsing")
    accepts = Settings

    def __init__(self, model: ModelRef, data: TaskData, settings: Mapping[str, Any]) -> None:
        super().__init__(model, data, settings)
        self.settings = parse(Settings, settings)
        require(self.task.kind == "parsing" or not self.settings.gold_pos, "gold_pos applies to parsing only.")
        self._grid = self.settings.grid(self.task)
        self._stand_in = TaskData(get_task(self.task.trained_on)) if self.task.trained_on else data
        self._loaded: Loaded | None = None
        self._coverage = Coverage()

    def design(self, language: str, shots: int, support_language: str) -> Design:
        settings = self.settings
        source_language = language if settings.source_language == "own" else settings.source_language
        source = self._source(source_language)
        source.task.check_language(source_language)
        if not (examples := source.split(source_language, "train")):
            raise Skipped(f"{source.task.id} has no train split in {languages.name(source_language)}.")
        source_data = [source.fingerprint(source_language, "train")]

        selection_language = None
        if len(self._grid) > 1:
            selection_language = language if settings.select_on == "target" else source_language
            dev = self._source(selection_language)
            if not dev.split(selection_language, dev.task.dev_split):
                raise Skipped(f"{dev.task.id} has no dev split in {languages.name(selection_language)} to select on.")
            source_data.append(dev.fingerprint(selection_language, dev.task.dev_split))
        else:
            require(settings.select_on == "source", "select_on = target needs a grid, such as recipe = paper.")

        own = source_language == language != "en"  # the papers list English among the zero-shot results
        if own:
            setting = "translate-train" if self.task.translated_train else "in-language"
        else:
            setting = "few-shot-transfer" if shots else "zero-shot-transfer"
        return Design(
            options=Options(
                source_task=source.task.id,
                source_language=source_language,
                grid=self._grid,
                selection_language=selection_language,
                gold_pos=settings.gold_pos,
                precision=settings.precision,
                adaptation=settings.adaptation if shots else None,
            ),
            setting=setting,
            variant=self._variant(shots, "en" if own else source_language, selection_language, source_language),
            source_language=source_language,
            source_examples=len(examples),
            source_data=tuple(source_data),
            target_dev_selection=selection_language not in (None, source_language),
        )

    def prepare(self, jobs: Sequence[Job]) -> None:
        checkpoint = self._select(_options(jobs[0]))
        if self._loaded is None or self._loaded.checkpoint.description != checkpoint.description:
            self._loaded = None  # frees the old weights first
            self._loaded = Loaded(checkpoint, *checkpoint.load())
            self._loaded.encoder.finish_training()
        loaded, spec, pooling = self._loaded, jobs[0].spec, checkpoint.point.pooling

        queries = {query.id: query for job in jobs for query in job.queries}  # with `ways`, each seed has its own
        windows = loaded.encoder.windows(list(queries.values()))
        self._coverage = loaded.encoder.coverage(windows)
        loaded.queries = dict(zip(queries, loaded.encoder.encode(windows, spec.language, pooling), strict=True))
        refitted = [job for job in jobs if _options(job).adaptation == "head"]
        if support := {example.id: example for job in refitted for example in job.support}:
            windows = loaded.encoder.windows(list(support.values()))
            vectors = loaded.encoder.encode(windows, refitted[0].spec.support_language or spec.language, pooling)
            loaded.support = dict(zip(support, vectors, strict=True))

    def evaluate(self, job: Job) -> Evaluation:
        loaded = self._loaded
        assert loaded, "prepare comes first"
        head, dtype = _head_for(job, loaded.head), loaded.encoder.dtype
        vectors = torch.cat([loaded.queries[query.id] for query in job.queries]).to(hardware.device())
        if _options(job).adaptation == "head":
            rows = [loaded.support[example.id] for example in job.support]
            head = adaptation.refit(head, rows, job.support, job.spec.seed, dtype)
        elif _options(job).adaptation == "encoder":
            head, vectors = _fine_tune(loaded.checkpoint, job)
        # A linear head is cheap enough for float32.
        with torch.no_grad(), hardware.autocast(dtype if self.task.kind == "parsing" else torch.float32):
            outcomes = head.outcomes(vectors, job.queries)

        environment = hardware.describe(dtype)
        if len(self._grid) > 1:
            environment["selected"] = loaded.checkpoint.point.model_dump_json(exclude_none=True)
        notes = []
        if unseen := sorted(set(self.data.labels) - set(loaded.checkpoint.source.labels)):
            notes.append(f"{', '.join(unseen)} is read as O, because the training data has no such entities.")
        notes += self._coverage.notes
        return Evaluation(
            outcomes=outcomes, environment=environment, unknown_share=self._coverage.unknown_share, notes=notes
        )

    def _source(self, language: str) -> TaskData:
        return self.data if language in self.task.languages else self._stand_in

    def _select(self, options: Options) -> Checkpoint:
        source = self._source(options.source_language)
        checkpoints = [Checkpoint(self.model, source, options, point) for point in options.grid]
        if (language := options.selection_language) is None:
            return checkpoints[0]
        return max(checkpoints, key=lambda checkpoint: checkpoint.dev_score(self._source(language), language))

    def _variant(self, shots: int, transfer_from: str, selection: str | None, source: str) -> tuple[str, ...]:
        settings = self.settings
        parts = {
            f"{settings.recipe} recipe": settings.recipe != "quick",
            f"from {languages.name(transfer_from)}": transfer_from != "en",
            "selected on target dev": selection not in (None, source),
            "gold POS": settings.gold_pos,
            "encoder adapted": shots and settings.adaptation == "encoder",
            "float32": settings.precision == "float32",
            f"training seed {settings.training_seed}": settings.training_seed,
        }
        overrides = [f"{name.replace('_', ' ')} {value}" for name, value in settings.overrides(self.task).items()]
        return (*(part for part, applies in parts.items() if applies), *overrides)


def _options(job: Job) -> Options:
    assert isinstance(job.spec.options, Options)
    return job.spec.options


def _head_for(job: Job, head: Head) -> Head:
    return head.narrowed(job.labels) if job.spec.ways and isinstance(head, Classifier) else head


def _fine_tune(checkpoint: Checkpoint, job: Job) -> tuple[Head, torch.Tensor]:
    """Goes on training a fresh copy of the checkpoint on the support set. Gives its head and the queries' vectors."""
    encoder, head = checkpoint.load()
    head = _head_for(job, head)
    changes = {**ENCODER_ADAPTATION, "epochs": ENCODER_ADAPTATION_EPOCHS, "seed": job.spec.seed}
    point = checkpoint.point.model_copy(update=changes)
    training.train(encoder, head, job.support, job.spec.support_language or job.spec.language, point)
    encoder.finish_training()
    vectors = encoder.encode(encoder.windows(job.queries), job.spec.language, point.pooling)
    return head, torch.cat(vectors).to(hardware.device())
