import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest

import nshot
from benchmarks import llama_server, processes
from nshot import paths
from nshot.dashboard.playground import served
from nshot.drafts import live
from nshot.drafts.draft import Demonstration, Draft
from nshot.errors import NshotError
from nshot.methods.in_context.server_prompting import by_first_token, label_named, modes_for
from nshot.models.server import endpoint
from nshot.store.commands import command_of
from tests import toy
from tests.conftest import model_or_skip, stored, unavailable
from tests.stand_in_server import running

KEY = "sk-very-secret"


@pytest.fixture(autouse=True)
def quick_and_keyed(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_WAIT", 0.001)
    monkeypatch.setenv("NSHOT_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server(tiny_gpt):
    with running(tiny_gpt) as running_server:
        yield running_server


@pytest.fixture
def ask(prompt, server):
    return lambda **changes: prompt(**{"model": "big", "endpoint": server.url, "limit": 4} | changes)


def log_probabilities(model):
    query = f"SELECT log_probabilities FROM outcomes JOIN runs USING (run_id) WHERE model = '{model}' ORDER BY id"
    return np.stack(nshot.sql(query)["log_probabilities"]).astype(float)


def test_whole_labels_score_as_in_the_local_engine(ask, prompt):
    settings = {"shots": 1, "limit": 4, "label_words": {"CCAT": "firms", "ECAT": "économie"}}
    theirs, ours = ask(**settings), prompt(**settings)
    assert set(theirs["scoring_mode"]) == {"likelihood"}
    assert theirs["value"].tolist() == ours["value"].tolist()
    assert log_probabilities("big") == pytest.approx(log_probabilities("tiny-gpt"), abs=0.05)


@pytest.mark.parametrize("kind", ["llama.cpp", "chat"])
def test_first_tokens_score_as_in_the_local_engine(nothing_shipped, gpt2, kind):
    file = toy.write("films.csv", "text,label\nA joy.,good\nA bore.,bad\nLovely.,good\nDreadful.,bad\n")
    settings = {
        "data": file,
        "method": "in-context",
        "shots": 0,
        "directive": "Fine. => good\n\nAwful. => bad\n\nDull. => bad\n\nGreat. => good",
        "template": "{text} =>",
    }
    with running(gpt2, kind) as server:
        assert set(nshot.run(**settings, model="big", endpoint=server.url)["scoring_mode"]) == {"top-k"}
    nshot.run(**settings, model=gpt2)
    answers = nshot.sql("FROM outcomes JOIN runs USING (run_id) WHERE log_probabilities IS NOT NULL")
    both = answers.pivot(index="id", columns="model", values="log_probabilities").dropna()
    assert len(both) > 1
    assert np.stack(both["big"]) == pytest.approx(np.stack(both[gpt2]), abs=0.01)


def test_translations_are_the_local_engines(ask, prompt):
    settings = {"task": "word-translation", "languages": "de", "label_words": None, "limit": 3, "max_tokens": 20}
    ask(**settings), prompt(**settings)
    found = nshot.sql("FROM outcomes JOIN runs USING (run_id)").pivot(index="id", columns="model", values="prediction")
    assert found["big"].tolist() == found["tiny-gpt"].tolist()


def test_without_log_probabilities_answers_are_parsed_and_the_rest_counted(ask, server):
    server.kind, server.says = "plain", "I cannot say."
    [row] = ask(label_words={}).itertuples()
    assert (row.scoring_mode, row.value) == ("generation", 0)
    assert "named no label, and count as wrong: 4" in row.note
    server.says = " **Markets**, I think"
    ask(label_words={}, directive="Again?")
    assert nshot.sql("FROM outcomes")["prediction"].value_counts().to_dict() == {"<unparsed>": 4, "MCAT": 4}


def test_a_label_outside_the_top_tokens_is_unknown_and_a_shared_start_counts_for_none():
    found = by_first_token({" po": -0.1, " pos": -1.0, "Positive": -2.0, " positive": -3.0}, [" positive", " politics"])
    assert np.isnan(found).all()
    found = by_first_token({" po": -4.0, " pos": -1.0, "Positive": -2.0, " positive": -3.0}, [" positive", " politics"])
    assert np.array_equal(found, [-3.0, np.nan], equal_nan=True)
    assert modes_for(["card_lost", "card stolen"]) == modes_for(["1", "10"]) == ["likelihood", "generation"]


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        ("No.", 0),
        ("not sure", 1),
        ("nothing", None),
        ("non-yes", None),
        ("nicht yes", None),
        ("Label: yes", 2),
        ("It is yes", 2),
        ("maybe yes or no", None),
        ("It isn't yes", None),
    ],
)
def test_an_answer_names_a_label_by_whole_words(answer, named):
    assert label_named(answer, [" no", " not sure", " yes"]) == named


@pytest.mark.parametrize("fault", [429, 500, 503, "slow", "", {"choices": []}, {"choices": [{"text": None}]}])
def test_a_passing_fault_is_retried(ask, server, fault):
    ask(limit=1)
    before, server.faults = len(server.seen), [fault]
    assert len(ask(limit=2, timeout=1.5, concurrency=1)) == 3
    assert len(server.seen) - before == 5 + 1


def test_retry_after_is_honoured(ask, server, monkeypatch):
    waits, wait = [], threading.Event.wait
    monkeypatch.setattr(
        threading.Event, "wait", lambda event, timeout=None: waits.append(timeout) or wait(event, timeout)
    )
    server.faults = [429]
    ask(limit=1)
    assert 0.125 in waits


@pytest.mark.parametrize(("fault", "message"), [("quota", "no quota left"), (401, "refused the key")])
def test_a_lasting_refusal_is_not_retried(ask, server, fault, message):
    server.faults = [fault]
    with pytest.raises(NshotError, match=message):
        ask()
    assert len(server.seen) == 1


def test_a_resumed_run_pays_for_nothing_twice_and_says_first_what_it_will_send(ask, server, capsys):
    server.faults = [None] * 11 + [500] * 6
    with pytest.raises(NshotError, match="status 500, in 6 attempts"):
        ask(concurrency=1)
    assert "Requests to send to the server: 35." in capsys.readouterr().err
    answered, server.seen = server.seen[:11] + server.seen[17:], []
    ask()
    assert f"Requests to send to the server: {len(server.seen)}." in capsys.readouterr().err
    assert len(answered) + len(server.seen) == 1 + 35
    assert not [request for request in server.seen if request in answered]


def test_no_more_requests_are_in_flight_than_allowed(ask, server):
    ask(concurrency=3)
    assert 1 < server.most_busy <= 3


@pytest.mark.parametrize("shown", [True, False])
def test_a_thinking_model_is_told_not_to_or_else_refused(ask, server, shown):
    server.kind, server.says, server.thinks, server.shows_thoughts = "plain", "Markets", "unless told not to", shown
    assert ask(label_words={})["value"].tolist() == [50]
    assert server.seen[-1]["reasoning_effort"] == "none"
    server.thinks = "always"
    with pytest.raises(NshotError, match="thinks before it answers"):
        ask(label_words={}, model="stubborn")
    assert set(nshot.scores(origin="local")["model"]) == {"big"}


@pytest.mark.parametrize(
    ("kind", "mode", "is_chat"),
    [("older llama.cpp", "top-k", False), ("ollama", "top-k", True), ("reasoning", "generation", True)],
)
def test_each_kind_of_server_is_asked_in_the_best_way_that_it_has(ask, server, kind, mode, is_chat):
    server.kind, server.says = kind, "Markets"
    [row, *_] = ask(label_words={}).itertuples()
    assert (row.scoring_mode, "messages" in server.seen[-1]) == (mode, is_chat)
    assert ("thinking" in row.variant) == (kind == "reasoning")


def test_a_server_that_was_only_unwell_is_not_given_a_worse_mode(ask, server):
    server.faults = [500] * 6
    with pytest.raises(NshotError, match="status 500"):
        ask()
    assert set(ask()["scoring_mode"]) == {"likelihood"}


def test_a_label_that_extends_another_scores_as_in_the_local_engine(ask, prompt):
    settings = {"shots": 1, "limit": 4, "label_words": {"CCAT": "c", "ECAT": "e", "GCAT": "cc", "MCAT": "ccc"}}
    ask(**settings), prompt(**settings)
    assert log_probabilities("big") == pytest.approx(log_probabilities("tiny-gpt"), abs=0.05)


def test_a_prompt_that_the_server_cut_is_not_scored(ask, server):
    server.window = 8
    with pytest.raises(NshotError, match="cut the prompts to 8 tokens"):
        ask(shots=1)


def test_neither_the_key_nor_the_address_is_stored_or_shown(ask, server, capsys):
    ask()
    [result, *_] = stored(origin="local")
    server.faults = [400] * 50
    with pytest.raises(NshotError, match="status 400") as refusal:
        ask(shots=1)
    assert server.keys == {f"Bearer {KEY}"}
    shown = nshot.sql("FROM runs").to_csv() + command_of(result) + str(refusal.value) + "".join(capsys.readouterr())
    shown += (paths.checkpoints() / "replies.sqlite").read_text("latin-1")
    assert KEY not in shown
    assert "127.0.0.1" not in shown


def test_openais_key_goes_to_no_other_server(ask, server, monkeypatch):
    monkeypatch.delenv("NSHOT_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    ask(limit=1)
    assert KEY not in str(server.keys)


def test_all_visitors_share_one_cap_and_leave_nothing_on_disk(server, monkeypatch):
    for name, value in {"": server.url, "_MODELS": "big", "_CAP": "12"}.items():
        monkeypatch.setenv(f"NSHOT_ENDPOINT{name}", value)
    monkeypatch.setattr(served, "_sent", type(served._sent)())
    draft = Draft(labels=("x", "y"), demonstrations=(Demonstration(text="a", answer="x"),), text="q")
    assert list(live.by_server(draft, served.model("server: big", draft.labels))) == [0, 1]
    with pytest.raises(NshotError, match="its 12 requests"):
        live.by_server(draft, served.model("server: big", draft.labels))
    assert len(server.seen) == 12
    assert not paths.checkpoints().exists()


@pytest.mark.slow
def test_transformers_serve_is_probed_and_scored_by_its_answers(nothing_shipped):
    model, port = model_or_skip("HuggingFaceTB/SmolLM2-135M-Instruct"), processes.free_port()
    options = f"--host 127.0.0.1 --port {port} --device cpu --dtype float32 --log-level error".split()
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model, *options]
    settings = {
        "method": "in-context",
        "task": "word-translation",
        "languages": "de",
        "shots": 4,
        "seeds": 0,
        "limit": 5,
    }
    file = toy.write("films.csv", "text,label\n" + "".join(f"{text},{label}\n" for text, label in FILMS))
    with processes.serving(
        command, port, env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}, stdout=subprocess.DEVNULL
    ):
        served_by = {"model": model, "endpoint": f"http://127.0.0.1:{port}/v1", "concurrency": 1}
        words = nshot.run(**settings, **served_by)
        films = nshot.run(data=file, shots=2, seeds=0, **served_by)
    assert words["value"].tolist() == nshot.run(**settings, model=model)["value"].tolist()
    assert set(films["scoring_mode"]) == {"generation"}
    assert films["value"][0] >= 50


@pytest.mark.slow
def test_llama_server_gives_the_local_engines_answers(nothing_shipped, tmp_path):
    if not shutil.which("llama-server"):
        unavailable("needs llama-server on PATH")
    model = model_or_skip(llama_server.MODEL)
    file = toy.write("films.csv", "text,label\n" + "".join(f"{text},{label}\n" for text, label in FILMS))
    words = {"method": "in-context", "task": "word-translation", "languages": "de", "shots": 4, "seeds": 0, "limit": 8}
    films = {"method": "in-context", "data": file, "shots": 2, "seeds": 0}
    with llama_server.llama_server(llama_server.write_gguf(tmp_path / "model.gguf")) as url:
        modes = [set(nshot.run(**own, model="served", endpoint=f"{url}/v1")["scoring_mode"]) for own in (words, films)]
    assert modes == [{"generation"}, {"top-k"}]
    for settings in (words, films):
        nshot.run(**settings, model=model)
    answers = nshot.sql("FROM outcomes JOIN runs USING (run_id)").pivot(
        index="id", columns="model", values="prediction"
    )
    assert len(answers) == 8 + len(FILMS)
    assert answers["served"].tolist() == answers[model].tolist()


FILMS = [
    (f"{start} {word}.", label)
    for start in ("It is", "Truly", "So")
    for word, label in [("wonderful", "good"), ("awful", "bad")]
]
