"""The taggers and parsers that earlier runs have left under NSHOT_CHECKPOINTS, for sentences that a user types."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nshot import paths
from nshot.errors import NshotError
from nshot.models.hub import ModelRef
from nshot.tasks import Example, Task, TaskData, all_tasks

if TYPE_CHECKING:
    from nshot.methods.transfer.heads import Head
    from nshot.models.encoder import Encoder

MOST_WORDS = 200
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s.,;:!?()\"«»„“”。，、؟،]+(?:[.,:]\d+)*|\S")


@dataclass(frozen=True)
class Trained:
    weights: Path
    task: Task
    model: str
    """Its id or folder."""
    revision: str
    language: str
    frozen_layers: int | None

    def load(self, model: ModelRef) -> tuple["Encoder", "Head"]:
        from nshot.methods.transfer import checkpoints, training  # listing the checkpoints must not import torch
        from nshot.models import hardware, tensor_files
        from nshot.models.encoder import Encoder

        if model.folder and model.revision != self.revision:
            raise NshotError(f"{model.name} has changed since this checkpoint was trained. Run its experiment again.")
        encoder = Encoder(ModelRef(model.name, self.revision, model.folder), "float32")
        encoder.freeze(self.frozen_layers)
        head = checkpoints.new_head(TaskData(self.task), encoder.width, gold_pos=False).to(hardware.device())
        training.restore(encoder, head, tensor_files.load(self.weights))
        encoder.finish_training()
        return encoder, head.eval().requires_grad_(False)


def trained() -> list[Trained]:
    """The newest first. A parser that needs gold tags is left out."""
    found = []
    for weights in sorted(paths.checkpoints().glob(f"*/{paths.WEIGHTS}"), key=lambda path: -path.stat().st_mtime):
        about = json.loads(weights.with_name("checkpoint.json").read_bytes())
        task = all_tasks().get(about.get("task", ""))
        if task and task.kind != "classification" and not about["gold_pos"]:
            model, frozen = about.get("folder", about["model"]), about["training"].get("frozen_layers")
            found.append(Trained(weights, task, model, about["revision"], about["language"], frozen))
    return found


def words_of(sentence: str) -> tuple[str, ...]:
    """Split at spaces and punctuation, and between Chinese or Japanese characters."""
    words = tuple(_WORD.findall(sentence))
    if not 0 < len(words) <= MOST_WORDS:
        raise NshotError(f"Type a sentence of 1 to {MOST_WORDS} words.")
    return words


def annotate(encoder: "Encoder", head: "Head", words: tuple[str, ...], language: str) -> str:
    """The tags, or the heads and relations, as a run stores them."""
    blank = Example(words=words, tags=("O",) * len(words), heads=(0,) * len(words), relations=("",) * len(words))
    [vectors] = encoder.encode(encoder.windows([blank]), language, "first")
    return str(head.outcomes(vectors.to(next(head.parameters()).device), [blank])[0].prediction)
