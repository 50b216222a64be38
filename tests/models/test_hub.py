import time

import httpx2
import huggingface_hub
import pytest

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
