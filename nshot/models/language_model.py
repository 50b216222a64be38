"""A causal or encoder-decoder language model: the likelihood of a continuation, or the most likely one."""

import threading
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from nshot.errors import NshotError
from nshot.models import attention, hardware, onednn
from nshot.models.batched import BatchedEngine
from nshot.models.encoder_decoder import EncoderDecoderEngine
from nshot.models.engine import Engine, Request
from nshot.models.hub import ModelRef
from nshot.models.known import WINDOW_SETTINGS, window_of
from nshot.models.packed import PackedEngine, can_pack
from nshot.models.settings import Dtype
from nshot.models.shared_starts import common_start, tokenize_after
from nshot.models.windows import TEXTS_AT_ONCE


def engine_for(network: Any) -> Engine:
    in_onednn = network.dtype == torch.float32 and hardware.prefers_onednn()
    if not can_pack(network.config):
        if in_onednn:
            onednn.use_products(network)
        return EncoderDecoderEngine(network) if network.config.is_encoder_decoder else BatchedEngine(network)
    if in_onednn:
        onednn.use_products(network.base_model, keep_weights=False)
        onednn.use_products(network)  # the output layer, which often shares its weights with the embeddings
        onednn.fuse_activations(network)
        if network.config.model_type not in attention.UNSUITED:
            network.set_attn_implementation(attention.NAME)
    return PackedEngine(network)


class LanguageModel:
    """Threads may share one: they take turns."""

    def __init__(self, model: ModelRef, dtype: Dtype = "float32") -> None:
        config = model.load(AutoConfig)
        decodes = config.is_encoder_decoder or getattr(config, "is_decoder", False)
        if config.model_type in MODEL_FOR_MASKED_LM_MAPPING_NAMES and not decodes:
            raise NshotError(f"{model.name} is an encoder, and cannot continue a prompt. Try openai-community/gpt2.")
        self.name = model.name
        self.tokenizer = model.load_tokenizer(AutoTokenizer)
        self._causal = not config.is_encoder_decoder
        loader = AutoModelForCausalLM if self._causal else AutoModelForSeq2SeqLM
        self.network = model.load_network(loader, dtype=getattr(torch, dtype)).to(hardware.device()).eval()
        text_config = config.get_text_config()
        self.window = window_of({name: getattr(text_config, name, None) for name in WINDOW_SETTINGS})
        self._lock = threading.RLock()

        # Follow the tokenizer on BOS. An EOS that it appends would land between a context and its continuation.
        self._bos = self.tokenizer.bos_token_id
        self.adds_bos: bool = self._bos is not None and self.tokenizer("a")["input_ids"][0] == self._bos
        ends = self.network.generation_config.eos_token_id
        self._ends = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self.engine = engine_for(self.network)

    def loglikelihoods(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The log-probability of each continuation after its context, as lm-evaluation-harness defines it."""
        return self.score(self.requests(pairs))

    def requests(self, pairs: Sequence[tuple[str, str]]) -> list[Request]:
        """A context's trailing whitespace belongs to the continuation, so the two are encoded together and then cut."""
        if not all(continuation for _, continuation in pairs):
            raise NshotError("A continuation is empty, so it has no likelihood. Give it some text.")
        pairs = [(context.rstrip(), context[len(context.rstrip()) :] + rest) for context, rest in pairs]
        contexts = list(dict.fromkeys(context for context, _ in pairs))
        encoded = dict(zip(contexts, self.encode(contexts), strict=True))
        joints = tokenize_after(self._encode_whole, encoded, pairs) if self._causal else [np.empty(0)] * len(pairs)
        requests = []
        for (context, continuation), joint in zip(pairs, joints, strict=True):
            start = encoded[context]
            if len(joint) > len(start) and np.array_equal(joint[: len(start)], start):
                requests.append(Request(joint, len(joint) - len(start)))
                continue
            rest = self._ids([continuation])[0]
            if not rest:
                raise NshotError(f"{self.name} has no tokens for the continuation {continuation!r}. Use another.")
            split_apart = self._causal and bool(context)
            requests.append(Request(np.append(start, rest).astype(np.int32), len(rest), split_apart))
        return requests

    def score(self, requests: Sequence[Request]) -> list[float]:
        if not requests:
            return []
        self._check_fits(max(len(request.tokens) for request in requests) - 1)
        with self._lock:
            return [likelihood.value for likelihood in self.engine.score(requests)]

    def generate(self, prompts: Sequence[str], max_tokens: int = 32, stop: Sequence[str] = ("\n",)) -> list[str]:
        """Greedy continuations, each up to its first stop string."""
        if not prompts:
            return []

        def finished(tokens: list[int]) -> bool:
            if len(tokens) >= max_tokens or tokens[-1] in self._ends:
                return True
            text = self.tokenizer.decode(tokens)
            return any(string in text for string in stop)

        encoded = self.encode([prompt.rstrip(" ") for prompt in prompts])
        self._check_fits(max(map(len, encoded)) + max_tokens - 1)
        with self._lock:
            texts = self.tokenizer.batch_decode(self.engine.generate(encoded, finished), skip_special_tokens=True)
        return [text[: min((text.index(s) for s in stop if s in text), default=None)] for text in texts]

    def remember(self, prefix: str) -> None:
        """Later prompts that start with this text do not pay for it again. An empty one forgets the last."""
        if isinstance(self.engine, PackedEngine):
            with self._lock:
                self.engine.remember(self.encode([prefix])[0][: self.window if prefix else 0])

    def encode(self, texts: Sequence[str]) -> list[np.ndarray]:
        """With one BOS if the tokenizer adds one. An empty text becomes BOS, or failing that EOS."""
        if len(texts) < 2:
            return self._encode_whole(texts)
        shared = common_start(texts)
        [tokens] = self._encode_whole([shared])
        return tokenize_after(self._encode_whole, {shared: tokens}, [(shared, text[len(shared) :]) for text in texts])

    def chat(self, turns: Sequence[str]) -> str:
        """The user's and the assistant's turns in the model's template, up to where its next answer starts."""
        if not self.tokenizer.chat_template:
            raise NshotError(f"{self.name} has no chat template. Leave `chat` out, or use an instruction-tuned model.")
        messages = [{"role": role, "content": turn} for role, turn in zip(cycle(["user", "assistant"]), turns)]
        options = {"add_generation_prompt": True, "enable_thinking": False}  # a thinking model would not answer yet
        return str(self.tokenizer.apply_chat_template(messages, tokenize=False, **options))

    def erases(self, separator: str) -> bool:
        """Whether the tokenizer cannot tell the separator from a space."""
        separated, spaced = self._ids([f"a{separator}b", "a b"])
        return separator != " " and separated == spaced

    def describe(self) -> dict[str, str]:
        engine = type(self.engine).__name__
        return hardware.describe(self.network.dtype) | {"engine": engine, "adds_bos": str(self.adds_bos).lower()}

    def _encode_whole(self, texts: Sequence[str]) -> list[np.ndarray]:
        encoded = []
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            for ids in self._ids(texts[start : start + TEXTS_AT_ONCE], special=not self._causal):
                if self.adds_bos and ids[:1] != [self._bos]:
                    ids = [self._bos, *ids]
                encoded.append(
                    np.array(ids or [self.tokenizer.eos_token_id if self._bos is None else self._bos], np.int32)
                )
        return encoded

    def _ids(self, texts: Sequence[str], special: bool = False) -> list[list[int]]:
        with self._lock:
            encoded = self.tokenizer(list(texts), add_special_tokens=special, return_attention_mask=False)
        return list(encoded["input_ids"])

    def _check_fits(self, tokens: int) -> None:
        if tokens > self.window:
            raise NshotError(
                f"The prompt and its answer need {tokens:,} tokens, and {self.name} reads {self.window:,}. Shorten it."
            )
