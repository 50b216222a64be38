import re

import numpy as np
import pytest

import nshot
from nshot.dashboard.examples.stored_run import stored_run
from nshot.dashboard.examples.texts import demonstrations_of, texts_of
from nshot.drafts import live
from nshot.drafts.draft import Draft, read_demonstrations
from nshot.errors import NshotError
from nshot.example import Example
from nshot.methods.in_context.method import IN_CONTEXT
from nshot.methods.in_context.prompting import LocalPrompter, without_longer_labels
from nshot.methods.in_context.retrieval import most_similar
from nshot.methods.in_context.settings import Options
from nshot.methods.learner import Setup
from nshot.models.hub import find_model
from nshot.models.language_model import LanguageModel
from nshot.models.shared import Shared
from nshot.tasks import TaskData, get_task
from nshot.tasks.prompts import Prompt, declared_prompt
from tests import tiny, toy
from tests.conftest import stored


def test_the_german_prompt_is_laid_out_as_gpt3s():
    prompt = declared_prompt(get_task("word-translation")).model_copy(
        update={"directive": "Translate German to English"}
    )
    support = [Example(text="Lehrer", answers=("teacher",)), Example(text="Schule", answers=("school",))]
    text = prompt.render([prompt.demonstration(example, ()) for example in support], Example(text="Lernen"))
    assert text == "Translate German to English\nLehrer => teacher\nSchule => school\nLernen =>"


def test_braces_in_a_query_stay_text():
    assert Prompt(template="{text}|{pair}").query(Example(text="{pair} {0}", pair="b")) == "{pair} {0}|b"


def test_stored_predictions_follow_from_the_prompts_likelihoods(prompt, tiny_gpt):
    scores = prompt(shots=1)
    data, model = TaskData(get_task("mldoc")), nshot.load_language_model(tiny_gpt)
    by_id = {example.id: example for split in ("train", "test") for example in data.split("en", split)}
    [support] = nshot.sql("SELECT support_ids FROM run_details")["support_ids"]
    prefix = "Topic?\n\n" + "".join(f"{by_id[name].text}: {by_id[name].label[0]}\n\n" for name in support)
    stored = nshot.sql("FROM outcomes")
    for row in stored.itertuples():
        logs = np.array(model.loglikelihoods([(f"{prefix}{by_id[row.id].text}:", f" {c}") for c in "CEGM"]))
        assert row.log_probabilities == pytest.approx(logs - np.logaddexp.reduce(logs), abs=0.01)
        assert (row.gold, row.prediction) == (by_id[row.id].label, data.labels[logs.argmax()])
    assert scores["value"][0] == pytest.approx(100 * (stored["gold"] == stored["prediction"]).mean())
    assert scores["calibration"].tolist() == ["none", "batch", "contextual"]
    assert scores["floor"][0] == 25


def test_a_support_set_that_does_not_fit_is_skipped_naming_the_most_that_do(prompt, capsys):
    assert set(prompt(shots=[1, 8])["shots"]) == {1}
    assert "does not fit the 256-token window. The most shots that fit: 3." in capsys.readouterr().err
    assert set(prompt(shots=3)["shots"]) == {3}
    with pytest.raises(NshotError, match="most shots that fit: 3"):
        prompt(shots=4)


def test_a_long_query_loses_whole_demonstrations_and_keeps_the_directive(tiny_gpt):
    prompter = LocalPrompter(nshot.load_language_model(tiny_gpt), Prompt(directive="Do it", separator="\n"), ["a", "b"])
    support = [Example(text=str(n) * 34, label="a") for n in range(5)]
    short, long = prompter.prompts(support, [Example(text="x"), Example(text="x" * 150)])
    assert (short.demonstrations, long.demonstrations) == (5, 2)
    assert long.text == f"Do it\n{'0' * 34} => a\n{'1' * 34} => a\n{'x' * 150} =>"


def test_shortened_queries_are_counted_and_shown(prompt):
    toy.write("mldoc/english.test", f"CCAT\tshort\nECAT\tbrief\nGCAT\t{'long' * 50}\n")
    assert "Long queries that lost demonstrations: up to 1 in a run." in prompt(shots=2)["note"][0]
    assert nshot.sql("SELECT demonstrations FROM outcomes WHERE gold = 'GCAT'")["demonstrations"].tolist() == [3]


def test_a_query_that_cannot_fit_is_never_cut(prompt):
    toy.write("mldoc/english.test", f"CCAT\tshort\nGCAT\t{'long' * 80}\n")
    with pytest.raises(NshotError, match="A query is longer than the 256 tokens"):
        prompt()


def test_a_tokenizer_that_erases_the_separator_is_reported(prompt, tmp_path):
    folder = tiny.language_model(tmp_path / "flat", "gpt2", erases_newlines=True)
    assert "reads the separator as a space" in prompt(model=folder, separator="\n")["note"][0]
    assert "separator" not in prompt(model=folder, separator=" # ")["note"][0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"template": "Answer:"}, "no {text}"),
        ({"label_words": {"CCAT": "x", "ECAT": "x"}}, "a word of its own"),
        ({"label_words": {"SPORT": "x"}}, "Unknown label 'SPORT'"),
        ({"direction": "from-english"}, "translation only"),
    ],
)
def test_a_prompt_that_cannot_work_is_refused(prompt, settings, message):
    with pytest.raises(NshotError, match=message):
        prompt(**settings)


@pytest.fixture
def translate(nothing_shipped, tiny_gpt, monkeypatch):
    """With a model that knows every word. Gives the scores and the prompts."""

    def run(language, direction):
        words = TaskData(get_task("word-translation")).queries(language)
        known = (
            {e.text: e.answers[0] for e in words}
            if direction == "to-english"
            else {e.answers[0]: e.text for e in words}
        )
        prompts = []

        def complete(_, fitted):
            prompts.extend(prompt.text for prompt in fitted)
            return [known[prompt.text.rpartition("\n")[2].removesuffix(" =>")] for prompt in fitted]

        monkeypatch.setattr(LocalPrompter, "complete", complete)
        settings = {"languages": language, "direction": direction, "shots": 2, "seeds": 0, "limit": 20}
        return nshot.run(method="in-context", task="word-translation", model=tiny_gpt, **settings), prompts

    return run


@pytest.mark.parametrize("direction", ["to-english", "from-english"])
def test_a_perfect_translator_scores_100_and_no_word_is_stored(translate, direction):
    scores, _ = translate("de", direction)
    assert scores["value"].tolist() == [100, 100]
    assert set(nshot.sql("FROM outcomes")["prediction"]) == {"<reference>"}


def test_chinese_answers_follow_the_arrow_with_no_space(translate):
    _, prompts = translate("zh", "from-english")
    assert prompts[0].startswith("Translate English to Chinese\n")
    assert "=> " not in prompts[0]


def test_max_shots_fills_the_window_for_every_seed(prompt):
    assert set(prompt(shots=["max", 3], seeds=[0, 1])["shots"]) == {3}
    [most] = set(prompt(shots="max", shot_unit="total", seeds=[0, 1])["shots"])
    assert most > 12
    with pytest.raises(NshotError, match="does not fit"):
        prompt(shots=most + 1, shot_unit="total", seeds=[0, 1])


def test_max_shots_stops_at_the_rarest_class(prompt):
    toy.write(
        "mldoc/english.train.1000", "".join(f"{topic}\t{topic}{n}\n" for topic in toy.TOPICS.values() for n in "ab")
    )
    assert set(prompt(shots="max")["shots"]) == {2}


def test_chat_demonstrations_are_turns_with_no_space_after_the_header_and_one_bos(prompt, tmp_path, monkeypatch):
    folder, asked = tiny.language_model(tmp_path / "chatty", "llama", adds_bos=True), []
    monkeypatch.setattr(
        LanguageModel,
        "score",
        lambda model, requests: [
            -len(asked.append(model.tokenizer.decode(request.tokens)) or asked) for request in requests
        ],
    )
    assert "chat" in prompt(model=folder, chat=True, shots=1, shot_unit="total", limit=1)["variant"][0]
    assert re.fullmatch(r"<s>\[user\]Topic\?\n\n. . . tr\d+:\[assistant\].\[user\]. . . te\d+:\[assistant\]C", asked[0])
    with pytest.raises(NshotError, match="no chat template"):
        prompt(chat=True)


def test_a_language_can_have_a_prompt_of_its_own(prompt):
    prompt(languages=["en", "de"], by_language={"de": {"directive": "Thema?", "delimiter": ""}})
    prompts = nshot.sql("SELECT language, spec ->> '$.options.prompt.directive' FROM runs")
    assert dict(prompts.itertuples(index=False)) == {"en": "Topic?", "de": "Thema?"}


def test_several_prompts_give_a_mean_and_a_spread(prompt):
    words = [{"directive": "A"}, {"directive": "B"}, {"directive": "C", "label_words": {"CCAT": "zzz"}}]
    values = prompt(prompts=words).query("calibration == 'batch'")["value"]
    [row] = nshot.sql("FROM prompt_spread WHERE calibration = 'batch'").itertuples()
    assert (row.prompts, row.lowest, row.highest) == (3, values.min(), values.max())
    assert (row.mean, row.sd) == pytest.approx((values.mean(), values.std()))
    assert row.sd > 0


def test_all_prompts_are_the_tasks_declared_wordings(nothing_shipped, tiny_gpt):
    scores = nshot.run(
        method="in-context", task="word-translation", model=tiny_gpt, languages="de", limit=2, prompts="all"
    )
    assert sorted(variant[:6] for variant in set(scores["variant"])) == ["", "prompt", "prompt"]


def test_one_seed_that_overflows_skips_its_shot_count_for_all(prompt):
    rows = [f"{topic}\t{topic}{n}{'long' * 70 * (n == 0)}\n" for topic in toy.TOPICS.values() for n in range(8)]
    toy.write("mldoc/english.train.1000", "".join(rows))
    with pytest.raises(NshotError, match="does not fit"):
        prompt(shots=1, seeds=range(12))
    assert nshot.sql("FROM runs").empty


def test_there_is_room_to_generate_the_longest_reference(nothing_shipped, tiny_gpt, monkeypatch):
    allowed = []
    monkeypatch.setattr(LanguageModel, "generate", lambda _, texts, most, stop: allowed.append(most) or texts)
    nshot.run(method="in-context", task="word-translation", model=tiny_gpt, languages="ru", direction="from-english")
    assert allowed[0] > max(len(query.text.encode()) for query in TaskData(get_task("word-translation")).queries("ru"))
    assert "<query>" in set(nshot.sql("FROM outcomes")["prediction"])
    assert nshot.sql("FROM outcomes WHERE len(prediction) >= 40").empty


def test_settings_may_come_from_numpy(prompt):
    assert set(prompt(shots=np.arange(2), limit=np.int64(4), max_tokens=np.int64(3))["shots"]) == {0, 1}


def test_a_delimiter_is_refused_with_chat(prompt):
    with pytest.raises(NshotError, match="Leave `delimiter` out"):
        prompt(chat=True, delimiter=":")


def test_a_label_loses_the_likelihood_of_the_labels_that_extend_it():
    chances = np.log([0.6, 0.5, 0.3, 0.2])
    found = without_longer_labels(chances, [(1,), (1, 2), (1, 2, 3), (4, 2)])
    assert np.exp(found) == pytest.approx([0.1, 0.2, 0.3, 0.2])


def test_a_label_that_extends_another_can_win(nothing_shipped, gpt2):
    rows = [f"The {thing} arrived broken,delivery damage" for thing in ("box", "vase", "lamp", "screen", "cup")]
    rows += [f"When will my {thing} ship,delivery" for thing in ("book", "chair", "phone", "coat", "pen")]
    file = toy.write("parcels.csv", "\n".join(["text,label", *rows]))
    nshot.run(data=file, method="in-context", model=gpt2, shots=4, seeds=0)
    assert set(nshot.sql("FROM outcomes WHERE correct = 1")["prediction"]) == {"delivery", "delivery damage"}

    shown = read_demonstrations("\n".join(row.replace(",", " => ") for row in rows[::-1]))
    draft = Draft(labels=("delivery", "delivery damage"), demonstrations=shown, text="The plate arrived broken")
    assert live.by_shots(draft, find_model(gpt2), Shared())[10].text == "delivery damage"


def test_each_query_gets_the_most_similar_of_the_pool_with_the_best_one_last():
    pool = [Example(text=text) for text in ("the red apple", "a blue whale", "green apples", "whales sing", "zzz")]
    chosen = most_similar(pool, [Example(text="red apples"), Example(text="blue whales")], 2)
    assert [[example.text for example in own] for own in chosen] == [
        ["green apples", "the red apple"],
        ["whales sing", "a blue whale"],
    ]


@pytest.mark.parametrize(("retrieval", "prefixes"), [("random", 1), ("similar", 4)])
def test_a_pool_too_large_for_the_window_lends_a_few_demonstrations_and_counts_whole(
    prompt, monkeypatch, retrieval, prefixes
):
    seen, classify = [], LocalPrompter.classify
    monkeypatch.setattr(LocalPrompter, "classify", lambda self, texts: seen.extend(texts) or classify(self, texts))
    scores = prompt(shots=6, demonstrations=2, retrieval=retrieval).query("calibration == 'none'")
    assert scores[["support_size", "shots"]].values.tolist() == [[24, 6]]
    assert {own.text.count("\n\n") for own in seen} == {3}
    assert len({own.text.rpartition("\n\n")[0] for own in seen}) >= prefixes

    result = stored(origin="local")[0]
    run = stored_run(result, 0)
    texts = texts_of(result, run, download=False)
    for query in texts.queries.values():
        shown = [texts.prompt.demonstration(own, run.labels) for own in demonstrations_of(result, texts, query)]
        assert texts.prompt.render(shown, query) in {own.text for own in seen}


def test_a_retrieved_prompt_that_is_too_long_loses_its_least_similar_demonstrations(tiny_gpt):
    pool = [Example(text=f"{letter} " * 50, label="a") for letter in "xyz"]
    options = Options(prompt=Prompt(), demonstrations=3, retrieval="similar")
    where = {"language": "en", "support_language": "en", "shared": Shared()}
    setup = Setup(method=IN_CONTEXT, model=find_model(tiny_gpt), options=options, kind="classification", **where)
    query = Example(text="x x y")
    [found] = IN_CONTEXT.learner(setup).fit(pool, ["a", "b"], {}, 0).prompts([query])
    assert [line[0] for line in found.text.split("\n\n")] == ["y", "x", "x"]
    assert IN_CONTEXT.demonstrations_of(options, pool, query, room=found.demonstrations) == [pool[1], pool[0]]
