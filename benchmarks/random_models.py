"""Models with random weights, and texts of random words. They take as long as real ones, and need no download."""

import random
from typing import Any

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from nshot.models import hardware

WORDS = [f"w{number}" for number in range(20_000)]
TOKENS = ["<s>", "<unk>", *WORDS]
LABELS = (" w1", " w2")


def save_model(folder: str, auto_class: Any, config: Any) -> None:
    """With a token for each word."""
    tokenizer = Tokenizer(models.WordLevel({token: number for number, token in enumerate(TOKENS)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    special = dict.fromkeys(["bos_token", "eos_token", "pad_token"], "<s>")
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    with hardware.device():
        auto_class.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)


def sentences(count: int, seed: int) -> list[list[str]]:
    """They are about as long as SST-2's."""
    generator = random.Random(seed)
    return [generator.choices(WORDS, k=generator.randint(8, 42)) for _ in range(count)]


def prompts_with_labels(demonstrations: int, queries: int) -> list[tuple[str, str]]:
    shown = [word for words in sentences(demonstrations, seed=1) for word in words]
    return [(" ".join(shown + words), label) for words in sentences(queries, seed=0) for label in LABELS]
