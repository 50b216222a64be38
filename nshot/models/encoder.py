"""Any Hugging Face encoder: a vector per text, or per word."""

import copy
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, Literal

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES as _MASKED_MODELS

from nshot.errors import NshotError, unknown
from nshot.example import Example
from nshot.models import encoder_attention, hardware, onednn
from nshot.models.hub import ModelRef, plain_errors
from nshot.models.lower_layers import LowerLayers, layers_of
from nshot.models.sentence_pipeline import SentencePipeline
from nshot.models.settings import Pooling, Precision
from nshot.models.windows import (
    Window,
    batches_by_length,
    for_language,
    parts_with_little_padding,
    row_count,
    sentence_windows,
    size,
    text_windows,
)

INFERENCE_TOKENS = 1024
"""Per batch on a CPU: enough for full-speed matrix products, while activations stay in its cache."""
_ATTENTION = ("attention", "attn", "self_attn")
"""What the families of encoders call a layer's attention."""
MOST_PADDING = 48
"""On a CPU, this many tokens of padding cost about as much as one more pass through the weights."""
OPENING_DECAY = 0.6
"""In the vector of a text's opening, each token counts this much less than the one before."""

Summary = Pooling | Literal["views"]
"""How a text's tokens become a vector. `views` joins three: the usual one, and an upper layer's mean and opening."""


class Encoder:
    """With `published`, a sentence encoder reads and pools a text as its makers do, whatever pooling is asked for."""

    def __init__(self, model: ModelRef, precision: Precision = "mixed", published: bool = False) -> None:
        self._pipeline = SentencePipeline(model) if published else None
        self.name, self.folder = model.name, model.folder
        config, self.tokenizer = model.load(AutoConfig), model.load_tokenizer(AutoTokenizer)
        # Newer sentence encoders are language models that have been trained further.
        is_language_model = config.model_type in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.keys() - _MASKED_MODELS.keys()
        has_no_vectors = config.is_encoder_decoder or (is_language_model and not model.is_sentence_encoder())
        if has_no_vectors or self.tokenizer.pad_token_id is None or not hasattr(config, "max_position_embeddings"):
            raise NshotError(
                f"{model.name} is not an encoder. Use one such as google-bert/bert-base-multilingual-cased."
            )
        self.network = model.load_network(AutoModel, dtype=torch.float32).to(hardware.device()).eval()
        self.network.config.use_cache = False
        if hasattr(self.network, "pooler"):
            self.network.pooler = None
        self.dtype = hardware.product_dtype(precision)
        self.width: int = config.hidden_size
        self.depth: int = config.num_hidden_layers
        positions = config.max_position_embeddings
        embeddings = getattr(self.network, "embeddings", None)
        offset = getattr(embeddings, "padding_idx", None)  # RoBERTa counts positions from after this id
        longest = (self._pipeline.length or self.tokenizer.model_max_length) if self._pipeline else 512
        self.length: int = min(positions if offset is None else positions - offset - 1, longest)
        self._stock = _sharing_weights(self.network)
        """The network's own modules, which gradients can pass through even after `finish_training`."""
        self._lower: LowerLayers | None = None
        """In a copy that has only the upper layers, these give the input of its first layer."""
        self._first_layer: torch.nn.Module = torch.nn.Identity()
        self._unpooled = 0
        """How many tokens at the start of a text are left out of its vector."""
        [[empty]] = self.windows([Example()])
        self._first_word = len(empty.tokens)
        """The position at which a text starts, after any opening token and prompt."""
        if len(empty.tokens) > 1 and empty.tokens[-1] in self.tokenizer.all_special_ids:
            self._first_word -= 1  # the closing token follows the text
        if self._pipeline and self._pipeline.prompt and not self._pipeline.pools_prompt:
            self._unpooled = self._first_word

    def freeze(self, layers: int | None) -> None:
        """Freezes the embeddings and the lowest `layers` layers. None freezes nothing."""
        if layers is None:
            return
        if layers > self.depth:
            raise NshotError(f"{self.name} has {self.depth} layers. Set frozen_layers to {self.depth} or fewer.")
        for name, parameter in self.network.named_parameters():
            layer = _layer_of(name)
            below = "emb" in name if layer is None else layer < layers
            parameter.requires_grad_(not below)

    def finish_training(self) -> None:
        self.network.eval().requires_grad_(False)
        if hardware.prefers_onednn():
            onednn.use_products(self.network, self.dtype)
            onednn.fuse_activations(self.network)
            if self.dtype == torch.bfloat16 and self.network.config.model_type in encoder_attention.SUITED:
                self.network.set_attn_implementation(encoder_attention.NAME)

    def lower_layers(self, count: int) -> LowerLayers | None:
        """None for an encoder that cannot be split."""
        network = _sharing_weights(self.network)
        layers = layers_of(network)
        return LowerLayers(network, layers, count) if layers else None

    def tunable_above(self, lower: LowerLayers) -> "Encoder | None":
        """A copy with only the upper layers, and with attention weights of its own. It shares the others.

        There is none if the layers' attention is not built as usual.
        """
        other = copy.copy(self)
        other.network, other._lower = _sharing_weights(self._stock).requires_grad_(False), lower
        layers = layers_of(other.network) or torch.nn.ModuleList()
        del layers[: lower.count]
        other._first_layer = layers[0]
        for layer in layers:
            for name, module in list(layer.named_children()):
                if name in _ATTENTION:
                    setattr(layer, name, copy.deepcopy(module).requires_grad_())
        return other if other.changing_weights() else None

    def changing_weights(self) -> dict[str, torch.nn.Parameter]:
        return {name: weights for name, weights in self.network.named_parameters() if weights.requires_grad}

    def changing_weights_by_layer(self) -> dict[str, torch.nn.Parameter]:
        """In a copy with only the upper layers, they get the names that they have in the whole network."""
        below = self._lower.count if self._lower else 0
        return {
            re.sub(r"(?<=\.)\d+(?=\.)", lambda layer: str(int(layer[0]) + below), name, count=1): weights
            for name, weights in self.changing_weights().items()
        }

    def windows(self, examples: Sequence[Example], language: str = "en") -> list[list[Window]]:
        if examples[0].words:
            return sentence_windows(self.tokenizer, [example.words for example in examples], self.length)
        texts = [(example.text, example.pair) for example in examples]
        if self._pipeline:
            texts = [(self._pipeline.prompt + first, second) for first, second in texts]
            if self._pipeline.lower_case:
                texts = [(first.lower(), second.lower()) for first, second in texts]
        with plain_errors(self.name):
            return text_windows(for_language(self.tokenizer, language), texts, self.length)

    def token_counts(self, windows: list[Window]) -> tuple[int, int, int]:
        """An example's tokens, how many of them are unknown, and the length that it was cut to or else 0."""
        tokens = size(windows) - self.tokenizer.num_special_tokens_to_add() * len(windows)
        unknown_tokens = sum(window.tokens.count(self.tokenizer.unk_token_id) for window in windows)
        return tokens, unknown_tokens, self.length if windows[0].cut else 0

    def vectors(
        self, batch: Sequence[list[Window]], language: str, pooling: Summary, layers: Sequence[int] | None = None
    ) -> torch.Tensor:
        """A row per text, or per word of each sentence in turn: [rows, width], or [rows, layers, width]."""
        windows = [window for example in batch for window in example]
        tokens = self._padded([window.tokens for window in windows], self.tokenizer.pad_token_id)  # [windows, length]
        mask = self._padded([[1] * len(window.tokens) for window in windows], 0)
        inputs = {"input_ids": tokens, "attention_mask": mask}
        if windows[0].segments and getattr(self.network.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = self._padded([window.segments or [] for window in windows], 0)
        if (language_id := self._language_id(language)) is not None:
            inputs["langs"] = torch.full_like(tokens, language_id)
        from_below = self._lower.feeding(self._first_layer, inputs) if self._lower else nullcontext()
        with hardware.autocast(self.dtype), hardware.attention_for_many_lengths(), from_below:
            output = self.network(**inputs, output_hidden_states=layers is not None or pooling == "views")
        if layers is None:
            states = output.last_hidden_state.float()  # [windows, length, width]
        else:
            states = torch.stack([output.hidden_states[layer].float() for layer in layers], dim=2)
        if windows[0].word_starts is not None:
            length = tokens.shape[1]
            starts = [row * length + start for row, window in enumerate(windows) for start in window.word_starts or ()]
            return states.flatten(0, 1)[starts]
        positions = torch.arange(mask.shape[1], device=mask.device)
        if self._pipeline:
            pooled = self._pipeline(states, mask * (positions >= self._unpooled))
        elif pooling == "first":
            pooled = states[:, 0]
        else:
            pooled = _mean(states, mask)
        if pooling != "views":
            return pooled
        upper = output.hidden_states[self.depth * 3 // 4].float()
        opening = mask * (positions >= self._first_word) * OPENING_DECAY**positions
        views = [pooled, _mean(upper, mask), _mean(upper, opening)]
        width = max(view.shape[1] for view in views)  # a sentence encoder's last layers may change its width
        return torch.cat([torch.nn.functional.pad(view, (0, width - view.shape[1])) for view in views], dim=1)

    @torch.no_grad()
    def encode(
        self,
        examples: Sequence[list[Window]],
        language: str,
        pooling: Summary,
        layers: Sequence[int] | None = None,
        advance: Callable[[int], None] = lambda examples: None,
    ) -> list[torch.Tensor]:
        """The rows of `vectors` for each example, on the CPU. `advance` is told the size of each finished batch."""
        sizes = [size(example) for example in examples]
        tokens = INFERENCE_TOKENS * (1 if hardware.device().type == "cpu" else 16)
        encoded: dict[int, torch.Tensor] = {}
        for batch in batches_by_length(sizes, range(len(sizes)), tokens):
            vectors = self.vectors([examples[index] for index in batch], language, pooling, layers)
            rows = [row_count(examples[index]) for index in batch]
            encoded.update(zip(batch, vectors.cpu().clone().split(rows), strict=True))
            advance(len(batch))
        return [encoded[index] for index in range(len(examples))]

    def vectors_in_parts(self, batch: Sequence[list[Window]], language: str, pooling: Pooling) -> torch.Tensor:
        """The same as `vectors`, and faster on a CPU where the batch holds both long and short examples."""
        if hardware.device().type != "cpu":
            return self.vectors(batch, language, pooling)
        found: dict[int, torch.Tensor] = {}
        for part in parts_with_little_padding([size(example) for example in batch], MOST_PADDING):
            vectors = self.vectors([batch[index] for index in part], language, pooling)
            found.update(zip(part, vectors.split([row_count(batch[index]) for index in part]), strict=True))
        return torch.cat([found[index] for index in range(len(batch))])

    def _language_id(self, language: str) -> int | None:
        """XLM adds a language's embedding to each token."""
        config = self.network.config
        if not getattr(config, "use_lang_emb", False) or config.n_langs < 2:
            return None
        if language not in config.lang2id:
            raise unknown("language", language, config.lang2id, f" for {self.name}")
        return int(config.lang2id[language])

    def _padded(self, rows: list[list[int]], value: int) -> torch.Tensor:
        length = max(map(len, rows))
        return torch.tensor([row + [value] * (length - len(row)) for row in rows], device=hardware.device())


def _mean(states: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """From [texts, length, ...], with a weight for each token."""
    return torch.einsum("tl,tl...->t...", weights / weights.sum(1, keepdim=True).clamp_min(1e-9), states)


def _layer_of(name: str) -> int | None:
    """Takes the dotted name of a module or a parameter."""
    return next((int(part) for part in name.split(".") if part.isdigit()), None)


def _sharing_weights(network: torch.nn.Module) -> Any:
    """A copy of the modules alone, which takes next to no memory."""
    return copy.deepcopy(network, {id(tensor): tensor for tensor in (*network.parameters(), *network.buffers())})
