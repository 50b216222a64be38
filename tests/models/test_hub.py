import time

import httpx2
import huggingface_hub
import pytest
from transformers import AutoTokenizer

import nshot
from nshot.errors import NshotError
from nshot.models import memory
from nshot.models.hub import ModelRef, find_model
from nshot.models.known import Facts


def unreachable(*_, **__):
    raise httpx2.ConnectError("no network")


def test_a_revision_can_be_pinned_and_then_needs_no_network(gpt2, monkeypatch):
    latest = find_model(gpt2)
    monkeypatch.setattr(httpx2.Client, "send", unreachable)
    assert find_model(f"{gpt2}@{latest.revision}") == latest == ModelRef(gpt2, latest.revision)


def test_without_a_network_a_new_model_is_refused_without_waiting(monkeypatch):
    monkeypatch.setattr(httpx2.Client, "send", unreachable)
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("it waited to try again"))
    with pytest.raises(NshotError, match="Check the network"):
        find_model("nobody/never-downloaded")


def test_the_size_of_a_downloaded_model_is_known_without_a_network(gpt2, monkeypatch):
    model = find_model(gpt2)
    model.file("model.safetensors")
    monkeypatch.setattr(memory, "facts", lambda name: Facts(name=name))
    monkeypatch.setattr(huggingface_hub, "model_info", unreachable)
    assert memory.weights_of(model) >= 4 * 124e6


def test_the_tokenizer_of_a_downloaded_model_is_loaded_without_a_request(gpt2, monkeypatch):
    usual, model, requests = nshot.load_language_model(gpt2).tokenizer, find_model(gpt2), []
    monkeypatch.setattr(httpx2.Client, "send", lambda _, request, **__: requests.append(request) or unreachable())
    assert model.load_tokenizer(AutoTokenizer)("Ein Haus") == usual("Ein Haus")
    assert requests == []


def test_a_tokenizer_whose_download_was_interrupted_is_still_fetched(gpt2, monkeypatch):
    """Without its files, transformers would build a tokenizer with no vocabulary."""
    asked, cached = {}, huggingface_hub.try_to_load_from_cache
    monkeypatch.setattr(AutoTokenizer, "from_pretrained", lambda _, **options: asked.update(options))
    monkeypatch.setattr(
        huggingface_hub,
        "try_to_load_from_cache",
        lambda model, name, **options: None if name == "tokenizer.json" else cached(model, name, **options),
    )
    find_model(gpt2).load_tokenizer(AutoTokenizer)
    assert asked["local_files_only"] is False
