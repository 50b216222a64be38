import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoModelForCausalLM

import nshot
from nshot.errors import NshotError
from nshot.models import attention, batched, hardware, onednn, packed
from nshot.models.engine import Request
from nshot.models.hub import find_model
from nshot.models.language_model import LanguageModel
from tests import tiny

MIXED_LAYERS = {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"], "use_sliding_window": True}
WINDOWS = {
    **dict.fromkeys(["gemma2", "gemma3_text", "qwen2", "qwen3", "smollm3"], MIXED_LAYERS),
    **{name: {"sliding_window": 8} for name in ("mistral", "phi3", "llama")},  # Llama ignores it
}
UNPACKABLE = {
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "qwen3_5_text": {"layer_types": ["linear_attention", "full_attention"]},
    "mamba": {},
    "falcon": {"alibi": True},
    "llama": {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}},
}


def mixed_pairs():
    """Two shared prefixes, repeats, several-token labels, and one request inside another's context."""
    generator = random.Random(0)
    prefixes = ["one prompt with words\n", "one other\n"]
    contexts = [generator.choice(prefixes) + "".join(generator.choices("abc", k=n % 7 + 1)) for n in range(12)]
    pairs = [(context, label) for context in contexts for label in (" a", " b", " bad")]
    return [*pairs, ("one", " prompt"), pairs[0], ("", "one")]


def plain_scores(folder, model, pairs):
    network = AutoModelForCausalLM.from_pretrained(folder).eval()
    for request in model.requests(pairs):
        tokens = torch.tensor(request.tokens).long()
        with torch.no_grad():
            scores = network(tokens[None, :-1], use_cache=False).logits[0].log_softmax(-1)
        yield float(scores.gather(1, tokens[1:, None])[-request.scored :].sum())


def plain_continuations(folder, model, prompts, count):
    network = AutoModelForCausalLM.from_pretrained(folder).eval()
    for ids in model.encode(prompts):
        tokens = ids.tolist()
        while len(tokens) < len(ids) + count and (len(tokens) == len(ids) or tokens[-1] != 0):
            with torch.no_grad():
                tokens.append(int(network(torch.tensor([tokens]), use_cache=False).logits[0, -1].argmax()))
        yield model.tokenizer.decode(tokens[len(ids) :], skip_special_tokens=True)


@pytest.mark.parametrize(
    ("model_type", "changes", "engine"),
    [(name, {}, packed.PackedEngine) for name in sorted(packed.PACKABLE)]
    + [(name, changes, packed.PackedEngine) for name, changes in WINDOWS.items()]
    + [(name, changes, batched.BatchedEngine) for name, changes in UNPACKABLE.items()],
)
def test_every_architecture_matches_one_plain_pass_per_request(model_type, changes, engine, tmp_path, monkeypatch):
    monkeypatch.setattr(packed, "CHUNK", 16)
    monkeypatch.setattr(attention, "FEWEST_TOKENS", 8)
    folder = tiny.language_model(tmp_path, model_type, **changes)
    model = nshot.load_language_model(folder)
    assert isinstance(model.engine, engine)
    for pairs in (mixed_pairs(), [pair for pair in mixed_pairs() if pair[0].startswith("one prompt")]):
        assert model.loglikelihoods(pairs) == pytest.approx(list(plain_scores(folder, model, pairs)), abs=1e-3)
    prompts = [context for context, _ in mixed_pairs()[:24:2]] + ["one pro"]
    assert model.generate(prompts, 4, stop=[]) == list(plain_continuations(folder, model, prompts, 4))


@pytest.mark.skipif(not hardware.has_onednn(), reason="needs an x86 processor")
@pytest.mark.parametrize(
    ("model_type", "changes"), [(name, {}) for name in sorted(packed.PACKABLE)] + list(WINDOWS.items())
)
def test_onednn_and_torchs_own_products_give_the_same_scores(model_type, changes, tmp_path, monkeypatch):
    monkeypatch.setattr(attention, "FEWEST_TOKENS", 1)
    folder, scores = tiny.language_model(tmp_path, model_type, **changes), []
    for prefers in (True, False):
        monkeypatch.setattr(hardware, "prefers_onednn", lambda prefers=prefers: prefers)
        model = LanguageModel(find_model(str(folder)))
        assert any(isinstance(layer, onednn.Linear) for layer in model.network.modules()) == prefers
        scores.append(model.loglikelihoods(mixed_pairs()))
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_a_torch_without_the_private_operators_gives_the_same_scores(tiny_gpt, monkeypatch):
    usual = nshot.load_language_model(tiny_gpt).loglikelihoods(mixed_pairs())
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    assert nshot.load_language_model(tiny_gpt).loglikelihoods(mixed_pairs()) == pytest.approx(usual, abs=1e-3)


def test_scores_agree_with_lm_eval_on_gpt2(gpt2):
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    prefix = "Is it good?\n\nA joy to watch.\nSentiment: positive\n\nDull, long.\nSentiment: negative\n\n"
    texts = ["I loved it.", "Never again.", "Schöne Bilder, 很好", "ok"]
    pairs = [(f"{prefix}{text}\nSentiment:", label) for text in texts for label in (" positive", " not good at all")]
    pairs += [("Answer: ", "yes"), ("Answer:", " yes"), ("Line\n", "next"), ("", "Hello there")]
    requests = [Instance("loglikelihood", {}, pair, index) for index, pair in enumerate(pairs)]
    theirs = [score for score, _ in HFLM(gpt2, device="cpu", dtype="float32").loglikelihood(requests)]
    assert nshot.load_language_model(gpt2).loglikelihoods(pairs) == pytest.approx(theirs, abs=1e-3)


@pytest.fixture
def model(tiny_gpt):
    return nshot.load_language_model(tiny_gpt)


@pytest.mark.parametrize("chunk", [1, 7, 384])
def test_each_distinct_prefix_is_computed_once(model, chunk, monkeypatch):
    monkeypatch.setattr(packed, "CHUNK", chunk)
    fed = []
    model.network.get_input_embeddings().register_forward_hook(lambda _, inputs, __: fed.append(inputs[0].numel()))
    model.loglikelihoods(mixed_pairs())
    inputs = [tuple(request.tokens[:-1]) for request in model.requests(mixed_pairs())]
    assert sum(fed) == len({tokens[:length] for tokens in inputs for length in range(1, len(tokens) + 1)})


def test_a_score_does_not_depend_on_its_company(model):
    alone = model.loglikelihoods([("x", "a")])
    assert model.loglikelihoods([("y" * 30, "b"), ("x", "a")])[1:] == pytest.approx(alone, abs=1e-5)


def test_a_trailing_space_belongs_to_the_continuation(model):
    first, second = model.loglikelihoods([("Answer: ", "yes"), ("Answer:", " yes")])
    assert first == second


def test_a_token_across_the_join_is_split_and_flagged(model):
    [request] = model.requests([("the teache", "r")])
    assert request.split_apart
    assert model.tokenizer.decode(request.tokens[-request.scored :]) == "r"
    assert model.score([request])[0] < 0


def test_an_empty_continuation_is_refused(model):
    with pytest.raises(NshotError, match="continuation is empty"):
        model.loglikelihoods([("a", "")])


@pytest.mark.parametrize("text", ["Hi", "<s>Hi"])
def test_there_is_exactly_one_bos(tmp_path, text):
    model = nshot.load_language_model(tiny.language_model(tmp_path, "llama", adds_bos=True))
    [request] = model.requests([(text, " you")])
    assert model.tokenizer.decode(request.tokens) == "<s>Hi you"


def test_a_prompt_is_never_cut(model):
    assert model.loglikelihoods([("a" * 256, "b")])[0] < 0
    with pytest.raises(NshotError, match="257 tokens"):
        model.loglikelihoods([("a" * 257, "b")])
    with pytest.raises(NshotError, match="257 tokens"):
        model.generate(["a" * 250], max_tokens=8)


def test_generation_ends_before_a_stop_string(model):
    prompts = [f"word {n}" for n in range(20)]
    wholes = model.generate(prompts, 12, stop=[])
    stop = next(character for whole in wholes for character in whole[1:] if character.isascii())
    assert model.generate(prompts, 12, stop=[stop]) == [whole.partition(stop)[0] for whole in wholes]


def test_threads_get_their_own_answers(model):
    pairs = [[("a" * n, " b")] for n in range(1, 40)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(model.loglikelihoods, pairs)) == [model.loglikelihoods(pair) for pair in pairs]


def test_an_encoder_is_refused_as_a_language_model(tiny_bert):
    with pytest.raises(NshotError, match="is an encoder"):
        nshot.load_language_model(tiny_bert)


@pytest.mark.parametrize("model_type", ["gpt2", "mamba"])
def test_only_the_greedy_continuation_is_marked_greedy(tmp_path, model_type):
    model = nshot.load_language_model(tiny.language_model(tmp_path, model_type))
    [prompt] = model.encode(["abc"])
    [best] = model.engine.generate([prompt], lambda tokens: len(tokens) == 3)
    requests = [Request(np.array([*prompt, *tokens]), 3) for tokens in (best, [*best[:2], (best[2] + 1) % 200])]
    assert [likelihood.greedy for likelihood in model.engine.score(requests)] == [True, False]


def test_a_model_whose_head_would_be_random_is_refused(tmp_path):
    folder = tiny.language_model(tmp_path, "llama", tie_word_embeddings=False)
    AutoModel.from_pretrained(folder).save_pretrained(folder)
    with pytest.raises(NshotError, match="no weights for lm_head"):
        nshot.load_language_model(folder)
