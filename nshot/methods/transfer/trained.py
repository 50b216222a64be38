"""The taggers and parsers that earlier runs have left under NSHOT_CHECKPOINTS, for sentences that a user types."""

import json
from dataclasses import dataclass
from pathlib import Path

from nshot import paths
from nshot.errors import NshotError
from nshot.example import WORD_KINDS, Example, Kind
from nshot.formats.words import words_of
from nshot.methods.learner import Learnt, Predictor, Setup
from nshot.methods.transfer.method import TRANSFER
from nshot.methods.transfer.recipes import Options
from nshot.models.hub import ModelRef, find_model
from nshot.models.settings import Hyperparameters
from nshot.models.shared import Shared
from nshot.tasks import all_tasks

MOST_WORDS = 200


@dataclass(frozen=True)
class TrainedTagger:
    weights: Path
    task: str
    kind: Kind
    labels: tuple[str, ...]
    model: ModelRef
    language: str
    point: Hyperparameters

    def predictor(self) -> Predictor:
        from nshot.models import tensor_files  # listing the checkpoints must not import torch

        changed = self.model.folder and find_model(str(self.model.folder)).revision != self.model.revision
        if changed or not (weights := tensor_files.load(self.weights)):
            raise NshotError(f"This checkpoint is damaged, or {self.model.name} has changed. Run its experiment again.")
        options = Options(
            source_task=self.task,
            source_language=self.language,
            grid=(self.point,),
            gold_pos=False,
            precision="float32",
        )
        setup = Setup(
            method=TRANSFER,
            model=self.model,
            options=options,
            kind=self.kind,
            language=self.language,
            support_language=self.language,
            shared=Shared(),
        )
        arrays = {name: tensor.numpy() for name, tensor in weights.items()}
        return TRANSFER.learner(setup).restore(Learnt(self.labels, arrays, {"point": self.point.canonical()}))


def trained_taggers() -> list[TrainedTagger]:
    """The newest comes first. A parser that needs gold tags is left out."""
    found = []
    for weights in sorted(paths.checkpoints().glob(f"*/{paths.WEIGHTS}"), key=lambda path: -path.stat().st_mtime):
        about = json.loads(weights.with_name(paths.CHECKPOINT_DESCRIPTION).read_bytes())
        if task := all_tasks().get(about.get("task", "")):
            about |= {"kind": task.kind, "labels": task.labels}
        if about.get("kind") in WORD_KINDS and not about["gold_pos"]:
            model = ModelRef(about["model"], about["revision"], Path(about["folder"]) if "folder" in about else None)
            labels, point = tuple(about["labels"]), Hyperparameters(**about["training"])
            found.append(TrainedTagger(weights, about["task"], about["kind"], labels, model, about["language"], point))
    return found


def typed_sentence(text: str) -> Example:
    words = tuple(word.text for word in words_of(text))
    if not 0 < len(words) <= MOST_WORDS:
        raise NshotError(f"Type a sentence of 1 to {MOST_WORDS} words.")
    return Example(words=words)
