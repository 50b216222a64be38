import re
import threading
import weakref

import pytest

import nshot
from nshot import paths, progress
from nshot.dashboard import turns
from nshot.dashboard.playground import host
from nshot.drafts import live
from nshot.drafts.draft import PUBLIC_CHARACTERS, Draft, presets, read_demonstrations, read_labels, typed_labels
from nshot.errors import NshotError
from nshot.formats.files import read
from nshot.formats.limits import PUBLIC
from nshot.formats.options import FileOptions
from nshot.labelling.corpus import Corpus
from nshot.labelling.fitted import fit_classifier
from nshot.methods import get_method
from nshot.methods.transfer import trained
from nshot.models import memory
from nshot.models.hub import find_model
from nshot.models.language_model import LanguageModel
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
        with turns.Turn(lambda ahead: queued.set()).taken():
            order.append(number)

    with turns.Turn().taken():
        for number in range(2):
            threads.append(threading.Thread(target=visitor, args=[number, queued := threading.Event()]))
            threads[-1].start()
            queued.wait()
        with pytest.raises(NshotError, match="busy"), turns.Turn().taken():
            pass
    for thread in threads:
        thread.join()
    assert order == [0, 1]


def test_long_work_gives_way_and_then_goes_on(monkeypatch):
    monkeypatch.setattr(turns, "SECONDS_IN_A_TURN", 0)
    order, queued, long = [], threading.Event(), turns.Turn()

    def short():
        with turns.Turn(lambda ahead: queued.set()).taken():
            order.append("short")

    with long.taken():
        long.give_way()
        order.append("long, while nobody waits")
        threading.Thread(target=short).start()
        queued.wait()
        long.give_way()
        order.append("long again")
    assert order == ["long, while nobody waits", "short", "long again"]


def test_paused_work_holds_no_encoder(tiny_bert):
    shared, alive = Shared(), []

    def swap_the_model(event):
        if isinstance(event, progress.Pause) and shared.shelf.held:
            encoder = weakref.ref(shared.shelf.held["encoder"][1])
            shared.shelf.make_room("language model", None)
            alive.append(encoder() is not None)

    rows = "".join(f"text {n},{'ab'[n % 2]}\n" for n in range(300))
    reading = read("f.csv", f"text,label\n{rows}new,\n".encode(), FileOptions(), PUBLIC)
    with progress.watched(swap_the_model):
        fit_classifier(Corpus(reading.examples), get_method("prototypes"), tiny_bert, shared)
    assert len(alive) > 1
    assert not any(alive)


def test_a_requests_whole_work_is_bounded_before_it_starts(tiny_gpt):
    shared, model = Shared(), find_model(tiny_gpt)
    labels = ",".join(f"{letter * 9}" for letter in "abcdefgh")
    heavy = draft("\n".join(f"{letter} => {letter * 9}" for letter in "abcd"), "q" * 20, labels, calibrate=True)
    engine = shared.language_model(model).engine
    with pytest.raises(NshotError, match=r"needs about [\d,]+ tokens, and the limit here is 500") as refusal:
        live.by_shots(heavy, model, shared, live.Limit(prompt=500, request=500))
    assert engine.computed == 0
    live.by_shots(heavy, model, shared)
    estimate = int(re.search(r"about ([\d,]+)", str(refusal.value))[1].replace(",", ""))
    assert 500 < engine.computed <= estimate


def test_demonstrations_that_differ_only_in_punctuation_can_be_learnt_from():
    asked = draft("It rains? => question\nIt rains. => statement", "It snows?", "question, statement")
    method = get_method("tf-idf")
    assert live.by_method(asked, method, method.find_model(None, None), Shared()).text == "question"


def test_another_visitor_can_fit_prototypes_while_one_is_paused(tiny_bert):
    asked, answers = draft("a => x\nb => y", "a", "x, y"), []

    def answer():
        answers.append(live.by_method(asked, get_method("prototypes"), find_model(tiny_bert), Shared()).text)

    def let_another_go_first(event):
        if isinstance(event, progress.Pause) and not answers:
            (other := threading.Thread(target=answer, daemon=True)).start()
            other.join(60)
            assert answers == ["x"]

    with progress.watched(let_another_go_first):
        answer()
    assert answers == ["x", "x"]


def test_new_work_goes_ahead_of_work_that_has_given_way(monkeypatch):
    monkeypatch.setattr(turns, "SECONDS_IN_A_TURN", 0)
    order, first, second = [], threading.Event(), threading.Event()

    def visitor(name, queued, then=lambda: None):
        with turns.Turn(lambda ahead: queued.set()).taken():
            then()
            order.append(name)

    def while_the_long_work_waits():
        threading.Thread(target=visitor, args=["second prompt", second]).start()
        second.wait()

    with (long := turns.Turn()).taken():
        threading.Thread(target=visitor, args=["first prompt", first, while_the_long_work_waits]).start()
        first.wait()
        long.give_way()
        order.append("long work")
    assert order == ["first prompt", "second prompt", "long work"]


def test_labels_are_split_at_the_commas_of_any_script():
    assert read_labels('好，坏、"a，b", جيد، سيئ') == ("好", "坏", "a，b", "جيد", "سيئ")
    assert read_labels(typed_labels(("a，b", "c"))) == ("a，b", "c")


def test_an_answer_that_reaches_its_limit_is_marked(tiny_gpt, monkeypatch):
    for written, is_cut in (("abcde", True), ("ab", False)):
        monkeypatch.setattr(LanguageModel, "generate", lambda _, prompts, *__, text=written: [text] * len(prompts))
        assert live.by_shots(Draft(text="a", max_tokens=6), find_model(tiny_gpt), Shared())[0].is_cut == is_cut
