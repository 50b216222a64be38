"""Turns texts and sentences into an encoder's inputs, and groups those into batches with little padding."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile, groupby, islice
from typing import Any

TEXTS_AT_ONCE = 64
"""The tokenizer's output takes far more memory than the ids that are kept of it."""
BARE_SPACES = ["▁", "Ġ"]
"""SentencePiece's and byte-level tokenizers' pieces for a space. A word is read from its first piece after these."""


@dataclass(frozen=True, slots=True)
class Window:
    """One input of the encoder. A text has one; a sentence has as many as its words need."""

    tokens: list[int]
    segments: list[int] | None = None
    word_starts: list[int] | None = None
    """The positions of the first subwords of the words that this window answers for."""
    cut: bool = False


def for_language(tokenizer: Any, language: str) -> Any:
    """XLM's tokenizer splits words by their language, but transformers gives no public way to say which it is."""
    if not hasattr(tokenizer, "lang_with_custom_tokenizer"):
        return tokenizer
    own = copy.copy(tokenizer)
    own._tokenize = partial(tokenizer._tokenize, lang=language)
    return own


def text_windows(tokenizer: Any, texts: Sequence[tuple[str, str]], length: int) -> list[list[Window]]:
    """Texts, each with its second text or "". What exceeds `length` tokens is cut, and marked so."""
    windows = []
    for _, alike in groupby(texts, lambda text: bool(text[1])):
        while batch := list(islice(alike, TEXTS_AT_ONCE)):
            for text, window in zip(batch, _tokenized(tokenizer, batch, length + 1), strict=True):
                if len(window.tokens) > length:
                    window = replace(_tokenized(tokenizer, [text], length)[0], cut=True)
                windows.append([window])
    return windows


def _tokenized(tokenizer: Any, texts: Sequence[tuple[str, str]], length: int) -> list[Window]:
    """Either all the texts have a second one, or none has."""
    firsts, seconds = map(list, zip(*texts, strict=True))
    options = {"split_special_tokens": True, "return_attention_mask": False, "truncation": True, "max_length": length}
    encoded = tokenizer(firsts, seconds if seconds[0] else None, **options)
    return list(map(Window, encoded["input_ids"], encoded.get("token_type_ids") or [None] * len(texts)))


def sentence_windows(tokenizer: Any, sentences: Sequence[Sequence[str]], length: int) -> list[list[Window]]:
    """Every word is answered for exactly once, however long the sentence. A word with no subwords becomes unknown."""
    probe = tokenizer("a", return_special_tokens_mask=True)
    special = probe["special_tokens_mask"]
    opening, closing = (
        probe["input_ids"][: special.index(0)],
        probe["input_ids"][len(special) - special[::-1].index(0) :],
    )
    room = length - len(opening) - len(closing)

    # Each word is split on its own, so alignment never depends on offsets. The space is for byte-level tokenizers.
    vocabulary = sorted({word for sentence in sentences for word in sentence})
    split = tokenizer([f" {word}" for word in vocabulary], add_special_tokens=False, split_special_tokens=True)
    bare_spaces = set(tokenizer.convert_tokens_to_ids(BARE_SPACES)) - {tokenizer.unk_token_id}
    pieces = {
        word: list(dropwhile(bare_spaces.__contains__, ids))[: room // 4] or [tokenizer.unk_token_id]
        for word, ids in zip(vocabulary, split["input_ids"], strict=True)
    }

    def windows(sentence: Sequence[str]) -> list[Window]:
        tokens: list[int] = []
        starts = []
        for word in sentence:
            starts.append(len(tokens))
            tokens += pieces[word]
        found = []
        done = 0
        while done < len(starts):  # windows overlap, so that each word has a quarter of a window on either side
            begin = max(0, min(starts[done] - room // 4, len(tokens) - room))
            end = begin + room
            last = end if end >= len(tokens) else end - room // 4
            mine = [start - begin + len(opening) for start in starts[done : done + room] if start < last]
            found.append(Window([*opening, *tokens[begin:end], *closing], word_starts=mine))
            done += len(mine)
        return found

    return [windows(sentence) for sentence in sentences]


def size(windows: Sequence[Window]) -> int:
    return sum(len(window.tokens) for window in windows)


def row_count(windows: Sequence[Window]) -> int:
    """How many vectors an example has: one for a text, or one for each word."""
    return sum(len(window.word_starts) if window.word_starts else 1 for window in windows)


def batches_by_length(sizes: Sequence[int], order: Sequence[int], tokens: int) -> list[list[int]]:
    """Groups examples of similar size, up to `tokens` a batch with padding. `order` breaks ties."""
    batches: list[list[int]] = []
    for index in sorted(order, key=sizes.__getitem__):
        if batches and sizes[index] * (len(batches[-1]) + 1) <= tokens:
            batches[-1].append(index)
        else:
            batches.append([index])
    return batches


def parts_with_little_padding(sizes: Sequence[int], most_padding: int) -> list[list[int]]:
    """Splits a batch, longest first, so that no part needs more than `most_padding` tokens of padding."""
    parts: list[list[int]] = []
    padding = 0
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index]):
        if parts and (padding := padding + sizes[parts[-1][0]] - sizes[index]) <= most_padding:
            parts[-1].append(index)
        else:
            parts.append([index])
            padding = 0
    return parts
