import json
import sys

import pytest
import torch
from safetensors.torch import load_file

import nshot
from nshot import paths
from nshot.errors import NshotError
from nshot.example import Example
from nshot.methods.transfer import adaptation, learner, top_layer
from nshot.methods.transfer.heads import EntityTagger
from nshot.methods.transfer.recipes import Settings
from nshot.models import hardware, training
from nshot.models.encoder import Encoder
from nshot.models.hub import find_model
from tests import tiny, toy


def values(scores, **filters):
    for name, value in filters.items():
        scores = scores[scores[name] == value]
    return scores["value"].tolist()


def checkpoints():
    return sorted(paths.checkpoints().glob("*/weights.safetensors"))


@pytest.mark.parametrize("task", ["mldoc", "conll", "toy-tagging", "toy-parsing"])
def test_every_kind_of_task_is_learned(transfer, task):
    assert min(values(transfer(task=task, languages="en"))) > 95


@pytest.mark.parametrize("adaptation", ["head", "top-layer", "encoder"])
def test_target_examples_mend_what_english_taught_wrongly(transfer, adaptation, monkeypatch):
    monkeypatch.setitem(learner.ENCODER_ADAPTATION, "learning_rate", 5e-3)
    monkeypatch.setitem(learner.ENCODER_ADAPTATION, "epochs", 30)
    monkeypatch.setattr(top_layer, "LEARNING_RATE", 0.05)
    scores = transfer(languages="de", shots=[0, 16], adaptation=adaptation)
    assert values(scores, shots=0) == [50]
    assert values(scores, shots=16)[0] > 90
    assert values(scores, setting="few-shot-transfer") == values(scores, shots=16)


def test_the_parser_is_adapted_too(transfer, monkeypatch):
    monkeypatch.setattr("nshot.methods.transfer.adaptation.PARSER_RATE", 0.02)
    scores = transfer(task="toy-parsing", languages="de", shots=[0, 20], epochs=3)
    [before], [after] = (values(scores, shots=shots, metric="las") for shots in (0, 20))
    assert after > before + 20


def test_one_checkpoint_serves_every_language_and_shot_count(transfer, monkeypatch):
    transfer(languages="en")
    monkeypatch.delattr(training, "train")
    assert len(transfer(languages="de", shots=[0, 1, 2], adaptation="head")) == 3
    assert len(checkpoints()) == 1


def test_adapting_leaves_the_next_run_untouched(transfer, tmp_path, monkeypatch):
    after_others = values(transfer(languages="de", shots=[16, 1, 0]), shots=0)
    monkeypatch.setenv("NSHOT_RESULTS", str(tmp_path / "again"))
    assert values(transfer(languages="de")) == after_others


def test_a_killed_training_resumes_to_the_same_weights(transfer, tmp_path, monkeypatch):
    transfer(languages="en")
    uninterrupted = load_file(checkpoints()[0])
    monkeypatch.setenv("NSHOT_RESULTS", str(tmp_path / "results-2"))
    monkeypatch.setenv("NSHOT_CHECKPOINTS", str(tmp_path / "checkpoints-2"))
    monkeypatch.setattr(training, "SECONDS_BETWEEN_SAVES", -1)
    steps, vectors = [], Encoder.vectors

    def counted(encoder, *arguments):
        if encoder.network.training:
            steps.append(1)
            if len(steps) == 11:
                raise KeyboardInterrupt
        return vectors(encoder, *arguments)

    monkeypatch.setattr(Encoder, "vectors", counted)
    with pytest.raises(KeyboardInterrupt):
        transfer(languages="en")
    transfer(languages="en")
    assert len(steps) == 6 * 6 + 1
    torch.testing.assert_close(load_file(checkpoints()[0]), uninterrupted, rtol=0, atol=0)


def test_frozen_layers_are_neither_trained_nor_stored(transfer):
    assert "frozen layers 1" in transfer(languages="en", frozen_layers=1, epochs=1)["variant"][0]
    names = load_file(checkpoints()[0])
    assert {name.split(".")[3] for name in names if name.startswith("encoder.")} == {"1"}
    with pytest.raises(NshotError, match="has 2 layers"):
        transfer(frozen_layers=3)


def test_any_language_can_be_the_source(transfer):
    scores = transfer(source_language="de").set_index("language")
    assert scores["value"].to_dict() == {"de": 100, "en": 50}
    assert scores["setting"].to_dict() == {"de": "in-language", "en": "zero-shot-transfer"}
    assert "from German" in scores["variant"]["en"]


def test_a_grid_is_selected_on_source_dev_and_target_selection_is_marked(transfer):
    grid = {"learning_rate": [1e-9, 5e-3], "head_learning_rate": 1e-9, "languages": "de"}
    assert not transfer(**grid)["target_dev_selection"][0]
    [environment] = nshot.sql("SELECT environment FROM runs")["environment"]
    assert json.loads(json.loads(environment)["selected"])["learning_rate"] == 5e-3
    assert transfer(**grid, select_on="target")["target_dev_selection"][0]
    assert len(checkpoints()) == 2


def test_the_papers_recipe_has_its_twelve_points():
    grid = Settings(recipe="paper").grid("xnli", "classification")
    expected = {(rate, batch, epochs) for rate in (2e-5, 3e-5, 5e-5) for batch in (16, 32) for epochs in (3, 4)}
    assert {(point.learning_rate, point.batch_size, point.epochs) for point in grid} == expected
    assert {(point.frozen_layers, point.head_learning_rate, point.pooling) for point in grid} == {(None, None, "first")}


def test_gold_pos_is_a_variant_of_parsing_only(transfer):
    assert "gold POS" in transfer(task="toy-parsing", languages="en", gold_pos=True, epochs=1)["variant"][0]
    with pytest.raises(NshotError, match="parsing only"):
        transfer(gold_pos=True)


def test_few_shot_cells_without_a_support_split_are_left_out(transfer, capsys):
    assert transfer(task="toy-tagging", languages="sw", shots=[0, 1], epochs=1)["shots"].tolist() == [0]
    assert "Swahili has no train split" in capsys.readouterr().err


def test_xlm_gets_each_languages_id(transfer, tmp_path, monkeypatch):
    from transformers import XLMModel

    folder = tiny.encoder(tmp_path / "xlm", "xlm", n_langs=2, use_lang_emb=True, lang2id={"de": 0, "en": 1})
    seen, forward = set(), XLMModel.forward

    def watched(network, **inputs):
        seen.add((network.training, *inputs["langs"].unique().tolist()))
        return forward(network, **inputs)

    monkeypatch.setattr(XLMModel, "forward", watched)
    transfer(task="toy-tagging", model=folder, languages="de", epochs=1, frozen_layers=1)
    assert seen == {(True, 1), (False, 0)}
    with pytest.raises(NshotError, match="Unknown language 'sw' for xlm"):
        transfer(task="toy-tagging", model=folder, languages="sw", epochs=1, frozen_layers=1)


def test_xlm_loads_with_its_own_tokenizer_and_splits_each_language_its_own_way(transfer, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHAINLP_READ_ONLY", "1")
    encoder = Encoder(find_model(folder := tiny.xlm(tmp_path / "xlm")))
    assert type(encoder.tokenizer).__name__ == "XLMTokenizer"

    def words(text, language):
        [[window]] = encoder.windows([Example(text=text)], language)
        return encoder.tokenizer.decode(window.tokens[1:-1]).split()

    assert (words("我们学习", "zh"), words("我们学习", "en")) == (["我们", "学习"], list("我们学习"))
    assert (words("เรามา", "th"), words("เรามา", "en")) == (["เรา", "มา"], ["เรามา"])
    assert transfer(model=folder, languages="en", frozen_layers=0)["value"][0] > 90
    assert len(transfer(model=folder, task="toy-tagging", languages="de", epochs=1))

    monkeypatch.setitem(sys.modules, "sacremoses", None)
    with pytest.raises(NshotError, match="pip install sacremoses"):
        Encoder(find_model(folder))


def test_a_language_model_is_refused_as_an_encoder(transfer, tiny_gpt):
    with pytest.raises(NshotError, match="not an encoder"):
        transfer(model=tiny_gpt)


@pytest.mark.parametrize("adaptation", ["head", "top-layer", "encoder"])
def test_ways_gives_each_seed_its_own_queries_and_only_its_own_classes(transfer, adaptation):
    assert values(transfer(languages="en", ways=2, shots=[0, 1], seeds=[0, 1, 2], adaptation=adaptation)) == [100, 100]
    transfer(languages="de", ways=2, seeds=[0, 1, 2])
    stored = "FROM outcomes JOIN run_details USING (run_id)"
    assert nshot.sql(f"{stored} WHERE prediction NOT IN labels OR len(log_probabilities) <> 2").empty


def test_support_from_the_training_data_is_noted(transfer):
    notes = transfer(shots=1, epochs=1).set_index("language")["note"]
    assert ["was trained on" in notes[language] for language in ("en", "de")] == [True, False]


def test_float16_which_older_gpus_use_learns_too(transfer, monkeypatch):
    monkeypatch.setattr(hardware, "product_dtype", lambda _: torch.float16)
    monkeypatch.setattr(hardware, "has_onednn", lambda: False)
    assert min(values(transfer(task="toy-parsing", languages="en", shots=[0, 2]))) > 95


def test_a_checkpoint_keeps_its_labels_whatever_the_test_file_has(transfer):
    def file(name, labels):
        rows = [f"{label[-1]} {label[-1]} {name}{n},{label}" for label in labels for n in range(16)]
        return toy.write(f"{name}.csv", "\n".join(["text,label", *rows]))

    train = file("train", ["m", "p"])
    for name, stranger in {"early": "a", "late": "z"}.items():
        transfer(task=None, languages=None, data=train, test_data=file(name, [stranger, "m", "p"]), epochs=30)
    assert set(nshot.sql("FROM outcomes WHERE gold IN ('m', 'p')")["correct"]) == {1}


def test_a_treebank_may_name_its_root_relation_as_it_likes(transfer):
    text = (paths.data() / "toy" / "en-train.conllu").read_text()
    for name in ("ROOT", "pred"):
        files = {"data": toy.write(f"{name}.conllu", text.replace("root", name))}
        files["test_data"] = toy.write("test.conllu", text.replace("root", name).replace("\tv", "\tvv"))
        assert min(values(transfer(task=None, languages=None, **files))) > 90


def test_damaged_weights_are_found_and_trained_again(transfer, tmp_path, monkeypatch):
    before = values(transfer())
    [weights] = checkpoints()
    weights.write_bytes(weights.read_bytes()[:-9000] + bytes(9000))
    monkeypatch.setenv("NSHOT_RESULTS", str(tmp_path / "again"))
    assert values(transfer()) == before
    assert not weights.read_bytes().endswith(bytes(900))


@pytest.mark.parametrize(("sentences", "is_cross_validated"), [(20, False), (200, True)])
def test_few_entities_are_not_left_to_cross_validation(sentences, is_cross_validated, monkeypatch):
    calls, cross_validate = [], adaptation._cross_validate
    monkeypatch.setattr(adaptation, "_cross_validate", lambda *given: calls.append(1) or cross_validate(*given))
    support = [Example(words=("Ada", "left"), tags=("B-PER", "O"))] * sentences
    head = adaptation.refit(EntityTagger(2, ["PER"]), [torch.eye(2)] * sentences, support, 0, torch.float32)
    assert head.predict(torch.eye(2), support[:1]).tags == [("B-PER", "O")]
    assert bool(calls) == is_cross_validated
