import threading

import pytest

import nshot
from nshot import paths
from nshot.dashboard.playground import host, turns
from nshot.drafts import live
from nshot.drafts.draft import PUBLIC_CHARACTERS, Draft, presets, read_demonstrations, read_labels
from nshot.errors import NshotError
from nshot.methods import get_method
from nshot.methods.transfer import trained
from nshot.models import memory
from nshot.models.hub import find_model
from nshot.models.shared import Shared


def draft(demonstrations="a => b", text="q", labels="", **more):
    shown = tuple(read_demonstrations(demonstrations))
    return Draft(directive="Do it", demonstrations=shown, text=text, labels=read_labels(labels), **more)


@pytest.mark.parametrize("typed", ["a=>b\nc=>d", "\na => b \r\n\r\nc =>  d\r\n", "a\tb\r\nc\td\r\n"])
def test_demonstrations_as_typed_or_pasted_give_the_same_prompts(typed):
    prompts = [draft(typed, "q =>").rendered(count) for count in range(3)]
    assert prompts == ["Do it\nq =>", "Do it\na => b\nq =>", "Do it\na => b\nc => d\nq =>"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"demonstrations": "a => b\nno arrow"}, "Line 2 needs an input and an answer"),
        ({"text": " "}, "query is empty"),
        ({"labels": "yes, Yes"}, "two labels or more"),
        ({"text": "q" * 100}, "the limit here is 100"),
        ({"text": "q" * 30, "template": "{text}" * 4}, "the limit here is 100"),
    ],
)
def test_a_mistake_is_named(fields, message):
    with pytest.raises(NshotError, match=message):
        draft(**fields).check(100)


@pytest.mark.parametrize("name", presets())
def test_every_preset_is_sound_and_survives_a_link(name):
    presets()[name].check(PUBLIC_CHARACTERS)
    packed = presets()[name].packed()
    assert Draft.unpacked(packed) == presets()[name]
    assert Draft.unpacked(packed[:-20]) is None


def test_a_link_that_unpacks_to_megabytes_is_refused():
    assert Draft.unpacked(Draft(text="a" * 5_000_000).packed()) is None


def test_a_new_query_reuses_the_prefix_and_gets_the_same_answers(tiny_gpt):
    shared, found, fresh = Shared(), find_model(tiny_gpt), nshot.load_language_model(tiny_gpt)
    model = shared.language_model(found)
    shown = "\n".join(f"a long input {n} => {'bc'[n % 2]}" for n in range(6))
    live.by_shots(draft(shown, "first", "b, c"), found, shared)
    cold, second = model.engine.computed, draft(shown, "other", "b, c")
    answers = live.by_shots(second, found, shared)
    assert model.engine.computed - cold < cold - 100
    for count, answer in answers.items():
        b, c = fresh.loglikelihoods([(second.rendered(count), f" {label}") for label in "bc"])
        assert answer.probabilities["b"] == pytest.approx(1 / (1 + 2.718281828 ** (c - b)), abs=1e-4)


def test_calibration_makes_a_query_with_no_content_more_even(tiny_gpt):
    model = find_model(tiny_gpt)
    plain, calibrated = (
        live.by_shots(draft(text="N/A", labels="b, c", calibrate=on), model, Shared())[1] for on in (False, True)
    )
    assert max(calibrated.probabilities.values()) < max(plain.probabilities.values())


def test_prototypes_answer_from_the_same_demonstrations(tiny_bert):
    asked = draft("xxxx => b\nyyyy => c", "yyyy", "b, c")
    assert live.by_method(asked, get_method("prototypes"), find_model(tiny_bert), host.in_memory()).text == "c"


def test_a_trained_checkpoint_tags_a_typed_sentence(transfer):
    transfer(task="conll", languages="en")
    files = {"data": paths.data() / "conll/de/train.txt", "test_data": paths.data() / "conll/de/test.txt"}
    transfer(task=None, languages=None, **files)
    taggers = trained.trained_taggers()
    assert [tagger.task for tagger in taggers] == ["train", "conll"]
    for tagger in taggers:
        assert tagger.predictor().predict([trained.typed_sentence("a P12 b3 L4")]).tags == [
            ("O", "B-PER", "O", "B-LOC")
        ]


def test_a_visitor_gets_only_the_listed_models(tiny_gpt, monkeypatch):
    monkeypatch.delenv("NSHOT_MODE", raising=False)
    with pytest.raises(NshotError, match="Unknown model"):
        host.language_model(tiny_gpt, "visitor")


def test_a_containers_limit_decides_the_default_and_refuses_what_would_not_fit(tmp_path, tiny_gpt, monkeypatch):
    monkeypatch.setattr(memory, "CGROUP", tmp_path)
    monkeypatch.setattr(host, "shelf", host.HostShelf())
    (tmp_path / "memory.max").write_text("max\n")
    assert host.default.__wrapped__() == "HuggingFaceTB/SmolLM2-135M-Instruct"
    (tmp_path / "memory.max").write_text("1000000\n")
    assert host.default.__wrapped__() == "distilbert/distilgpt2"
    monkeypatch.setenv("NSHOT_MODE", "local")
    with pytest.raises(NshotError, match="GB of memory"):
        host.language_model(tiny_gpt, "visitor")


def test_where_two_models_would_not_fit_one_is_freed(tiny_gpt, tiny_bert, monkeypatch):
    monkeypatch.setattr(host, "shelf", host.HostShelf())
    monkeypatch.setenv("NSHOT_MODELS", tiny_gpt)
    host.language_model(tiny_gpt, "visitor")
    monkeypatch.setattr(memory, "has_room_for", lambda model: not host.shelf.held)
    host.shelf.get("encoder", find_model(tiny_bert), "", object)
    assert list(host.shelf.held) == ["encoder"]


def test_visitors_wait_in_order_and_a_full_line_refuses(monkeypatch):
    monkeypatch.setattr(turns, "MOST_WAITING", 2)
    order, threads = [], []

    def visitor(number, queued):
        with turns.turn(lambda ahead: queued.set()):
            order.append(number)

    with turns.turn():
        for number in range(2):
            threads.append(threading.Thread(target=visitor, args=[number, queued := threading.Event()]))
            threads[-1].start()
            queued.wait()
        with pytest.raises(NshotError, match="busy"), turns.turn():
            pass
    for thread in threads:
        thread.join()
    assert order == [0, 1]
