import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

import nshot
from nshot.models import encoder_decoder, known
from tests import tiny

PROMPTS = ["a", "one longer prompt", "mid size", "x y z", "a"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny.encoder_decoder(tmp_path_factory.mktemp("models") / "tiny-t5")


@pytest.mark.parametrize("batch_tokens", [8, 2048])
def test_scores_equal_the_models_own_loss_one_request_at_a_time(folder, batch_tokens, monkeypatch):
    monkeypatch.setattr(encoder_decoder, "BATCH_TOKENS", batch_tokens)
    model, network = nshot.load_language_model(folder), AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
    pairs = [(prompt, label) for prompt in PROMPTS for label in (" y", " not at all", "y")]
    for (prompt, label), score in zip(pairs, model.loglikelihoods(pairs), strict=True):
        targets = torch.tensor([model.tokenizer(label, add_special_tokens=False)["input_ids"]])
        loss = network(torch.tensor([model.tokenizer(prompt)["input_ids"]]), labels=targets).loss
        assert score == pytest.approx(-loss.item() * targets.numel(), abs=1e-3)


def test_generation_equals_the_models_own_greedy_search(folder):
    model, network = nshot.load_language_model(folder), AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
    theirs = [network.generate(torch.tensor([model.tokenizer(p)["input_ids"]]), max_new_tokens=6)[0] for p in PROMPTS]
    ours = model.generate(PROMPTS, 6)
    assert ours == model.tokenizer.batch_decode(theirs, skip_special_tokens=True)
    assert len(set(ours)) > 1


def test_a_task_that_the_model_was_tuned_on_is_flagged(prompt, folder, monkeypatch):
    assert "instruction-tuned" not in prompt(model=folder)["note"][0]
    monkeypatch.setitem(known._known(), "tiny-t5", known.Facts(name="T5", trained_on=["mldoc"]))
    known.facts.cache_clear()
    assert "instruction-tuned on this task" in prompt(model=folder, shots=1)["note"][0]
    known.facts.cache_clear()
