"""Hub datasets, from copies under NSHOT_DATA and a mock of the Hub's answers."""

from types import SimpleNamespace

import datasets
import huggingface_hub
import pytest
from datasets.exceptions import DatasetNotFoundError

import nshot
from nshot.errors import NshotError
from nshot.formats.options import FileOptions
from nshot.tasks.own.sources import readings_of
from tests import toy


@pytest.fixture
def on_hub(nothing_shipped, monkeypatch):
    def serve(features=None, **splits):
        dataset = {name: datasets.Dataset.from_list(rows, features) for name, rows in splits.items()}
        monkeypatch.setattr(datasets, "load_dataset", lambda name, config, cache_dir: {"me/data": dataset}[name])
        toy.write("hub-downloads/empty", "")
        return readings_of("me/data", FileOptions())[1]

    return serve


def rows(split, hidden=False):
    return [
        {"text": f"{split} {n}", "label": -1 if hidden else n % 2, "label_text": "none" if hidden else "ab"[n % 2]}
        for n in range(4)
    ]


@pytest.mark.parametrize(("name", "called"), [("dev", "validation"), ("validation_matched", "validation_matched")])
def test_hidden_test_labels_give_way_to_a_validation_split_under_any_usual_name(on_hub, name, called):
    readings = on_hub(train=rows("train"), test=rows("test", hidden=True), extra=rows("extra"), **{name: rows(name)})
    assert list(readings) == ["train", called]
    assert [(e.text, e.label) for e in readings[called].examples[:2]] == [(f"{name} 0", "a"), (f"{name} 1", "b")]
    assert readings["train"].remarks == ["Splits whose labels are hidden: test.", "Splits that are not used: extra."]


def test_a_translation_dictionary_is_a_pair_of_columns_with_english_as_the_target(on_hub):
    [example] = on_hub(train=[{"translation": {"en": "house", "fr": "maison"}}])["train"].examples
    assert (example.text, example.answers) == ("maison", ("house",))


def test_tokens_with_numbered_tags_are_sentences_with_entities(on_hub):
    def tags(*names):
        return datasets.List(datasets.ClassLabel(names=list(names)))

    features = datasets.Features(
        tokens=datasets.List(datasets.Value("string")), chunk_tags=tags("O", "B-NP"), ner_tags=tags("O", "B-PER")
    )
    sentences = [{"tokens": ["Ada", "ran", "home"], "chunk_tags": [1, 0, 1], "ner_tags": [1, 0, 0]}]
    train = on_hub(features, train=[*sentences, {"tokens": ["Ek"], "chunk_tags": [1], "ner_tags": [1]}])["train"]
    assert (train.kind, [e.tags for e in train.examples]) == ("entities", [("B-PER", "O", "O"), ("B-PER",)])


def test_an_old_name_without_an_owner_is_looked_up(on_hub, monkeypatch):
    on_hub(train=rows("train"))
    monkeypatch.setattr(huggingface_hub, "dataset_info", lambda name: SimpleNamespace(id=f"me/{name}"))
    assert len(nshot.read_examples("data")) == 4


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (DatasetNotFoundError("Dataset 'me/data' doesn't exist on the Hub or cannot be accessed."), "no such dataset"),
        (DatasetNotFoundError("Dataset 'me/data' is a gated dataset on the Hub."), "is gated"),
        (ConnectionError("Couldn't reach 'me/data' on the Hub"), "Check the network"),
    ],
)
def test_an_error_gives_its_real_cause(nothing_shipped, monkeypatch, error, message):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(datasets, "load_dataset", fail)
    with pytest.raises(NshotError, match=message):
        nshot.read_examples("me/data")


def test_a_dataset_with_a_loading_script_says_so(nothing_shipped):
    toy.write("hub/me/data/data.py", "")
    with pytest.raises(NshotError, match="loaded by a script"):
        nshot.read_examples("me/data")
