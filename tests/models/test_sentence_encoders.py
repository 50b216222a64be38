"""sentence-transformers is the oracle for how a sentence encoder is used."""

import json

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Pooling, Transformer

import nshot
from nshot.example import Example
from nshot.models.encoder import Encoder
from nshot.models.hub import find_model
from tests import tiny
from tests.conftest import model_or_skip

TEXTS = ["A", "Mid Text", "a much longer text than the others, which is cut " * 30]


def ours(name, texts=TEXTS):
    encoder = Encoder(find_model(str(name)), "float32", published=True)
    encoder.finish_training()
    return torch.cat(encoder.encode(encoder.windows([Example(text=text) for text in texts]), "en", "mean")).numpy()


@pytest.fixture
def published(tiny_bert, tmp_path):
    def save(mode="mean", after=(), include_prompt=True, prompt=None):
        torch.manual_seed(0)
        modules = [Transformer(tiny_bert, max_seq_length=24), Pooling(32, mode, include_prompt), *after]
        usage = {"prompts": {"task": prompt}, "default_prompt_name": "task"} if prompt else {}
        SentenceTransformer(modules=modules, device="cpu", **usage).save(
            str(tmp_path / "model"), create_model_card=False
        )
        return tmp_path / "model"

    return save


@pytest.mark.parametrize("mode", [*Pooling.POOLING_MODES, ("max", "cls")])
@pytest.mark.parametrize("include_prompt", [True, False])
def test_every_pooling_with_a_prompt_and_a_length(published, mode, include_prompt):
    folder = published(mode, include_prompt=include_prompt, prompt="do it: ")
    np.testing.assert_allclose(ours(folder), SentenceTransformer(str(folder)).encode(TEXTS), atol=1e-4)


def test_dense_layers_normalisation_and_the_older_files(published):
    folder = published("cls", [Dense(32, 16), Dense(16, 8, False, torch.nn.Identity()), Normalize()])
    older = {"word_embedding_dimension": 32, "pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(older))
    (folder / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": 9, "do_lower_case": True}))
    np.testing.assert_allclose(ours(folder), SentenceTransformer(str(folder)).encode(TEXTS), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "prompt"),
    [("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", None), ("intfloat/e5-small-v2", "query: ")],
)
def test_real_models(name, prompt):
    theirs = SentenceTransformer(model_or_skip(name), device="cpu").encode(TEXTS, prompt=prompt)
    np.testing.assert_allclose(ours(name), theirs, atol=1e-4)


@pytest.mark.parametrize(
    ("model_type", "pooling", "changes"),
    [
        ("qwen3", "lasttoken", {}),
        ("gemma3_text", "mean", {"use_bidirectional_attention": True}),
        ("eurobert", "mean", {}),
    ],
)
def test_newer_embedding_models_agree_and_can_be_tuned(tmp_path, model_type, pooling, changes):
    base = tiny.encoder(tmp_path / "base", model_type, num_key_value_heads=2, head_dim=16, **changes)
    modules = [Transformer(base, max_seq_length=24), Pooling(32, pooling)]
    SentenceTransformer(modules=modules, device="cpu").save(str(tmp_path / "model"), create_model_card=False)
    np.testing.assert_allclose(
        ours(tmp_path / "model"), SentenceTransformer(str(tmp_path / "model")).encode(TEXTS), atol=1e-4
    )
    texts = [f"{word} {n}" for n in range(6) for word in ("zzzz", "qqqq")]
    fitted = nshot.Classifier(model=tmp_path / "model").fit(texts, [*[1, 2] * 3, *[2, 1] * 3])
    assert fitted._fitted.predictor.tuned
    assert np.isfinite(fitted.predict_proba(texts)).all()


def test_a_language_model_is_refused_before_its_weights_are_needed(tmp_path):
    tiny.encoder(tmp_path, "qwen3", num_key_value_heads=2)
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(nshot.NshotError, match="is not an encoder"):
        Encoder(find_model(str(tmp_path)))


def test_prototypes_use_the_published_vectors_unless_told_otherwise(published, toy_data):
    folder = published("cls", [Dense(32, 16), Normalize()])
    settings = {"method": "prototypes", "task": "mldoc", "model": folder, "languages": "en", "shots": 1, "seeds": 0}
    assert nshot.run(**settings, precision="float32")["variant"].tolist() == ["float32"]
    data = nshot.tasks.TaskData(nshot.tasks.get_task("mldoc"))
    by_id = {example.id: example for split in ("train", "test") for example in data.split("en", split)}
    support = sorted((by_id[name] for name in nshot.sql("FROM run_details")["support_ids"][0]), key=lambda e: e.label)
    outcomes, oracle = nshot.sql("FROM outcomes"), SentenceTransformer(str(folder))
    gaps = oracle.encode([by_id[name].text for name in outcomes["id"]])[:, None] - oracle.encode(
        [e.text for e in support]
    )
    expected = torch.tensor(-np.square(gaps).sum(-1)).log_softmax(-1)
    np.testing.assert_allclose(np.stack(outcomes["log_probabilities"]).astype(float), expected, atol=2e-3)
    assert nshot.run(**settings, pooling="mean")["variant"].tolist() == ["plain mean of tokens"]


def test_a_change_in_a_modules_folder_is_another_revision(published):
    folder = published()
    before = find_model(str(folder)).revision
    assert find_model(str(published("max"))).revision != before


def test_a_module_that_cannot_be_run_is_refused_by_name(published):
    folder = published(after=[Dense(32, 32, use_residual=True)])
    with pytest.raises(nshot.NshotError, match="has the module 2_Dense, which nshot cannot run"):
        ours(folder)
