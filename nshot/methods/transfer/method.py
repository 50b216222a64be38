"""Scores a trained checkpoint on a language, as it is or after adapting it to a support set."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch

from nshot import languages
from nshot.errors import Skipped, require
from nshot.methods.method import Design, Evaluation, Job, Method, Training, tokens_in
from nshot.methods.transfer import adaptation, training
from nshot.methods.transfer.checkpoints import Checkpoint
from nshot.methods.transfer.heads import Classifier, Head
from nshot.methods.transfer.recipes import Options, Settings
from nshot.models import hardware
from nshot.models.encoder import Coverage, Encoder
from nshot.models.hub import ModelRef
from nshot.spec import parse
from nshot.tasks import TaskData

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
    shots_for_own_data = (0,)

    def __init__(self, model: ModelRef, data: TaskData, settings: Mapping[str, Any]) -> None:
        super().__init__(model, data, settings)
        alone = self.task.source is None and len(self.task.languages) == 1  # a user's own data trains itself
        self.settings = parse(Settings, {"source_language": "own"} | dict(settings) if alone else settings)
        require(self.task.kind == "parsing" or not self.settings.gold_pos, "gold_pos applies to parsing only.")
        self._grid = self.settings.grid(self.task)
        source = self.task.languages[0] if self.settings.source_language == "own" else self.settings.source_language
        if self.task.source is None and source in self.task.languages and not self.settings.epochs:
            tokens = tokens_in(data.split(source, "train"))
            self._grid = tuple(point.lengthened_for(tokens) for point in self._grid)
        self._loaded: Loaded | None = None
        self._loaded_for: object = None
        self._jobs: Sequence[Job] = ()
        self._coverage = Coverage()

    def design(self, language: str, shots: int, support_language: str) -> Design:
        settings = self.settings
        source_language = language if settings.source_language == "own" else settings.source_language
        source = self._source(source_language)
        source.task.check_language(source_language)
        if not (examples := source.split(source_language, "train")):
            raise Skipped(f"{source.task.id} has no train split in {languages.name(source_language)}.")
        if source is not self.data and self.task.kind != "entities":
            strange = sorted({*self.data.labels} - {*source.labels})
            require(not strange, f"{source.task.id}, which trains the model, lacks the labels {', '.join(strange)}.")
        if source is self.data and self.data.folds and source_language == language:
            examples = self.data.folds[0].split(language, "train")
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

        # The papers list English among the zero-shot results.
        own = source_language == language and (language != "en" or self.task.source is None)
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

    def trainings(self, jobs: Sequence[Job]) -> list[Training]:
        checkpoints: dict[str, Checkpoint] = {}
        selections: dict[str, dict[str, TaskData]] = defaultdict(dict)
        for job in {(job.spec.language, job.fold): job for job in jobs}.values():
            for checkpoint in self._checkpoints(job):
                checkpoints[folder := training.folder_of(checkpoint.description).name] = checkpoint
                if language := _options(job).selection_language:
                    selections[folder][language] = self._source(language)
        return [
            Training(
                folder,
                partial(checkpoint.complete, [(data, language) for language, data in selections[folder].items()]),
                checkpoint.point.epochs
                * tokens_in(checkpoint.source.split(checkpoint.options.source_language, "train")),
            )
            for folder, checkpoint in checkpoints.items()
        ]

    def weights_for(self, job: Job) -> str:
        return training.folder_of(self._select(job).description).name

    def prepare(self, jobs: Sequence[Job]) -> None:
        self._jobs, self._loaded_for = jobs, None

    def evaluate(self, job: Job) -> Evaluation:
        checkpoint = self._select(job)
        if self._loaded_for != checkpoint.description:  # in cross-validation, each fold may have its own
            sharing = [other for other in self._jobs if self._checkpoints(other)[0].source is checkpoint.source]
            self._load(sharing, checkpoint)
            self._loaded_for = checkpoint.description
        loaded = self._loaded
        assert loaded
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

    def _load(self, jobs: Sequence[Job], checkpoint: Checkpoint) -> None:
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

    def _source(self, language: str) -> TaskData:
        return self.data if language in self.task.languages else self.data.stand_in

    def _checkpoints(self, job: Job) -> list[Checkpoint]:
        options = _options(job)
        source = self._source(options.source_language)
        if source is self.data and job.fold is not None:  # no training may see the fold's queries
            source = source.folds[job.fold]
        return [Checkpoint(self.model, source, options, point) for point in options.grid]

    def _select(self, job: Job) -> Checkpoint:
        checkpoints = self._checkpoints(job)
        if (language := _options(job).selection_language) is None:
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
