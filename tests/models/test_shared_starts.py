import random

import numpy as np
import pytest
from transformers import AutoTokenizer

import nshot
from nshot.models.shared_starts import tokenize_after
from tests.conftest import model_or_skip

PIECES = [
    *[
        "the",
        "teacher",
        "Haus",
        "it's",
        "'ll",
        "naïve",
        "e\u0301",
        "很好",
        "我们学习",
        "เรามา",
        "Привет",
        "🙂",
        "👩‍👩‍👧",
    ],
    *[" ", " ", " ", " ", "  ", "\n", "\n\n", "\r\n", "\t", "\u00a0", " " * 90, "0", "12345", "0" * 90, "a" * 90],
    *[".", "...", "=>", ":", "<|endoftext|>", "<|im_start|>", "</s>", "<|", "|>"],
]


@pytest.mark.parametrize(
    "name",
    [
        "openai-community/gpt2",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "google/flan-t5-base",  # Unigram, with a closing token
        "google-bert/bert-base-multilingual-cased",  # WordPiece
    ],
)
def test_the_tokens_are_those_of_the_whole_text(name):
    tokenizer, generator, read = AutoTokenizer.from_pretrained(model_or_skip(name)), random.Random(0), []

    def tokenize(texts):
        read.extend(texts)
        return [np.array(tokenizer(text)["input_ids"]) for text in texts]

    def text(most):
        return "".join(generator.choices(PIECES, k=generator.randint(0, most)))

    starts = [text(80) for _ in range(200)]
    pairs = [(start, text(4)) for start in starts for _ in range(3)]
    known, wholes = dict(zip(starts, tokenize(starts), strict=True)), [start + rest for start, rest in pairs]
    read.clear()
    found = tokenize_after(tokenize, known, pairs)
    assert len("".join(read)) < 0.8 * len("".join(wholes))
    assert [tokens.tolist() for tokens in found] == [tokens.tolist() for tokens in tokenize(wholes)]


def test_a_text_that_changes_the_tokens_far_before_it_is_read_whole():
    def tokenize(texts):
        return [np.array([ord(letter) + text.endswith("!") for letter in text]) for text in texts]

    start = "a word " * 50
    [found] = tokenize_after(tokenize, {start: tokenize([start])[0]}, [(start, "!")])
    assert found.tolist() == tokenize([start + "!"])[0].tolist()


def test_demonstrations_are_tokenized_once(tiny_gpt, monkeypatch):
    model, read = nshot.load_language_model(tiny_gpt), []
    pairs = [("a teacher => yes\n" * 500 + f"query {n} =>", label) for n in range(10) for label in (" yes", " no")]
    wholes = [model.tokenizer(context + label)["input_ids"] for context, label in pairs]
    ids = model._ids
    monkeypatch.setattr(model, "_ids", lambda texts, **options: read.extend(texts) or ids(texts, **options))
    assert [request.tokens.tolist() for request in model.requests(pairs)] == wholes
    assert len("".join(read)) < 2 * len(pairs[0][0])
