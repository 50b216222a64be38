"""Counts a prompt's tokens without loading a model, or torch."""

import json
from functools import lru_cache
from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.utils import disable_progress_bars
from tokenizers import Tokenizer

from nshot.errors import NshotError
from nshot.models.hub import plain_errors
from nshot.models.known import window_of


def measure(name: str, text: str) -> tuple[int, int] | None:
    """The text's tokens and the model's window. None for a model whose tokenizer.json cannot be had."""
    if not (found := _tokenizer(name)):
        return None
    return len(found[0].encode(text)), found[1]


@lru_cache(maxsize=2)
def _tokenizer(name: str) -> tuple[Tokenizer, int] | None:
    def file(filename: str) -> str:
        path = Path(name).expanduser() / filename
        return str(path) if path.is_file() else hf_hub_download(name, filename)

    try:
        with plain_errors(name), disable_progress_bars():
            config, tokenizer = (
                json.loads(Path(file("config.json")).read_bytes()),
                Tokenizer.from_file(file("tokenizer.json")),
            )
    except NshotError:
        return None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer, window_of(config.get("text_config", config))
