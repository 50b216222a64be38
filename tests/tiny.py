"""Tiny models with random weights, saved as folders, so that most tests need no download."""

import json
import string

import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    PreTrainedTokenizerFast,
    XLMTokenizer,
)

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
CHAT = "<s>{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[assistant]"


def language_model(folder, model_type, window=256, adds_bos=False, erases_newlines=False, **changes):
    """A token per byte, and one merge: `er`."""
    vocabulary = {token: n for n, token in enumerate(["<s>", "er", *sorted(pre_tokenizers.ByteLevel.alphabet())])}
    tokenizer = Tokenizer(models.BPE(vocabulary, [("e", "r")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    if erases_newlines:
        tokenizer.normalizer = normalizers.Replace("\n", " ")
    if adds_bos:
        tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    special = {"bos_token": "<s>", "eos_token": "<s>", "chat_template": CHAT if adds_bos else None}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    settings = {"num_key_value_heads": 2, "head_dim": 16, "initializer_range": 0.3, "max_position_embeddings": window}
    if model_type == "falcon":  # its config computes this
        del settings["head_dim"]
    if model_type == "gptj":  # its default is wider than a head
        settings["rotary_dim"] = 8
    ids = {"vocab_size": len(vocabulary), "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    return _save(AutoModelForCausalLM, AutoConfig.for_model(model_type, **SIZES | settings | ids | changes), folder)


def encoder_decoder(folder):
    """The encoder's tokenizer, which erases line breaks as T5's does."""
    size = AutoConfig.from_pretrained(encoder(folder, "bert")).vocab_size
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2, "n_positions": 256}
    ids = {"vocab_size": size, "decoder_start_token_id": 1, "pad_token_id": 1, "eos_token_id": 2}
    return _save(AutoModelForSeq2SeqLM, AutoConfig.for_model("t5", **sizes, **ids, initializer_factor=2.0), folder)


def encoder(folder, model_type, **changes):
    """A token per letter or digit."""
    letters = string.ascii_letters + string.digits
    tokens = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *letters, *string.punctuation, *(f"##{c}" for c in letters)]
    tokenizer = Tokenizer(models.WordPiece({token: n for n, token in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    special = {"cls_token": "[CLS]", "pad_token": "[PAD]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    settings = {"vocab_size": len(tokens), "max_position_embeddings": 64, "pad_token_id": 1}
    return _save(AutoModel, AutoConfig.for_model(model_type, **SIZES | settings | changes), folder)


def xlm(folder):
    """With XLM's own tokenizer, and a token per character."""
    letters = [*string.ascii_lowercase, *string.digits, *string.punctuation, *"我们学习เรามา"]
    tokens = dict.fromkeys(["<s>", "</s>", "<pad>", "<unk>", *letters, *(f"{letter}</w>" for letter in letters)])
    folder.mkdir()
    (folder / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("")
    tokenizer = XLMTokenizer(folder / "vocab.json", folder / "merges.txt")
    tokenizer.save_pretrained(folder)
    languages = {"n_langs": 4, "use_lang_emb": True, "lang2id": {"de": 0, "en": 1, "th": 2, "zh": 3}}
    sizes = {"emb_dim": 32, "n_layers": 2, "n_heads": 2, "vocab_size": len(tokenizer), "max_position_embeddings": 64}
    return _save(AutoModel, AutoConfig.for_model("xlm", **sizes, **languages), folder)


def _save(auto_class, config, folder):
    torch.manual_seed(0)
    auto_class.from_config(config).save_pretrained(folder)
    return str(folder)
