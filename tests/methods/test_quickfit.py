from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression

import nshot
from nshot import paths
from nshot.example import Example
from nshot.labelling.corpus import Corpus
from nshot.labelling.learners import learner_for
from nshot.methods import saving
from nshot.methods.quickfit import directions, frozen, names, neighbours, tuning, views
from nshot.methods.quickfit.method import QUICKFIT
from nshot.methods.quickfit.views import Views, unit
from nshot.models import lower_layers
from nshot.models.encoder import Encoder
from nshot.models.hub import find_model
from nshot.models.shared import Shared
from nshot.report import labels
from nshot.runner.experiment import grid_of
from nshot.runner.plan import plan_of
from nshot.runner.runs import Learners
from nshot.tasks import TaskData, get_task
from nshot.tasks.support import sample_support, shuffled
from tests import tiny, toy
from tests.conftest import model_or_skip, stored

WIDTH = 48
SHARED = Shared()


class World:
    """Classes as clouds of vectors. Their names lie near their middles, and their texts share no n-gram."""

    def __init__(self, classes, noise, shares=None, telling_views=(0, 1, 2)):
        self.random = np.random.default_rng(0)
        self.middles = self.random.normal(size=(classes, 3, WIDTH)) * np.isin(range(3), telling_views)[:, None]
        self.common, self.noise, self.shares = self.random.normal(size=(3, WIDTH)), noise, shares
        self.names = unit(self.common + self.middles + self.random.normal(size=self.middles.shape)).astype(np.float32)

    def texts(self, targets):
        vectors = self.common + self.middles[targets] + self.noise * self.random.normal(size=(len(targets), 3, WIDTH))
        return Views(vectors.astype(np.float32), sparse.csr_matrix((len(targets), 1)))

    def drawn(self, count):
        return self.random.choice(len(self.middles), count, p=self.shares)

    def accuracies(self, targets, named=True, unlabelled=500):
        """QuickFit's, and that of a logistic regression on the sentence vectors."""
        texts = self.texts(np.concatenate([targets, self.drawn(unlabelled)]).astype(int))
        gold = self.drawn(1000)
        queries = self.texts(gold)
        model, _ = frozen.fit(texts, targets, self.names if named else np.zeros_like(self.names))
        ours = (model.logits(queries).argmax(1) == gold).mean()
        if not len(targets):
            return ours, None
        regression = LogisticRegression().fit(texts.vectors[: len(targets), 0], targets)
        return ours, regression.score(queries.vectors[:, 0], gold)


def each(classes, shots):
    return np.tile(np.arange(classes), shots)


def test_names_alone_classify_and_unlabelled_texts_improve_on_them():
    without, with_texts = (World(12, 3).accuracies(each(12, 0), unlabelled=count)[0] for count in (0, 1000))
    assert 0.5 < without < with_texts - 0.05


@pytest.mark.parametrize("shots", [1, 4, 32])
@pytest.mark.parametrize(("named", "unlabelled"), [(False, 500), (True, 0), (False, 0)])
def test_without_names_or_unlabelled_texts_it_is_no_worse_than_a_regression(named, unlabelled, shots):
    ours, theirs = World(6, 2.5, telling_views=[0, 1]).accuracies(each(6, shots), named, unlabelled)
    assert ours >= theirs


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("support", ["balanced", "drawn"])
def test_with_one_class_at_nine_tenths_it_is_no_worse_than_a_regression(classes, support):
    world = World(classes, 4, shares=[0.9, *[0.1 / (classes - 1)] * (classes - 1)])
    targets = each(classes, 8) if support == "balanced" else np.concatenate([each(classes, 1), world.drawn(60)])
    ours, theirs = world.accuracies(targets)
    assert ours >= theirs


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_with_thousands_of_labels_it_is_no_worse_than_a_regression():
    ours, theirs = World(2000, 1.5, telling_views=[0, 1]).accuracies(each(2000, 2), named=False, unlabelled=0)
    assert ours >= theirs


@pytest.mark.parametrize("hardship", ["codes", "no unlabelled texts", "one class at nine tenths"])
def test_on_real_texts_it_is_no_worse_than_a_regression(hardship, intents):
    learner, texts = intents
    classes = sorted({example.label for example in texts})
    names = {label: f"A{number}" if hardship == "codes" else label for number, label in enumerate(classes)}
    texts, classes = [replace(example, label=names[example.label]) for example in texts], list(names.values())
    vectors, gains = learner.cache("und").stacked, []
    for seed in range(5):
        support = sample_support(texts, 4, seed, classes)
        others = [example for example in texts if example not in support]
        if hardship == "one class at nine tenths":
            common = [example for example in others if example.label == classes[seed]]
            others = shuffled([*common, *[e for e in others if e not in common][: len(common) // 9]], "mixed")
        unlabelled = [] if hardship == "no unlabelled texts" else [example.unanswered() for example in others[::2]]
        queries, gold = others[1::2], [example.label for example in others[1::2]]
        scores = learner.fit(support, classes, {"und": unlabelled}, 0).predict(queries).log_probabilities
        regression = LogisticRegression().fit(vectors(support), [example.label for example in support])
        gains.append(np.mean(np.array(classes)[scores.argmax(1)] == gold) - regression.score(vectors(queries), gold))
    assert np.mean(gains) >= 0, gains


@pytest.fixture
def intents(real_data):
    """Six of Banking77's intents that are easily confused, and a learner with the default encoder."""
    pool = TaskData(get_task("banking77")).split("en", "train")
    close = sorted({example.label for example in pool if example.label.startswith("card_")})[:6]
    texts = shuffled([example for example in pool if example.label in close], "sample")
    model = find_model(model_or_skip(QUICKFIT.default_model))
    return learner_for(QUICKFIT, model, Corpus(texts), SHARED, quick=True), texts


def test_classes_are_not_evened_out_where_most_are_rare(monkeypatch):
    shares = 1 / np.arange(1, 21) ** 0.8 * (np.arange(20) < 8)

    def accuracy():
        return World(20, 3, shares / shares.sum()).accuracies(each(20, 2), unlabelled=1000)[0]

    usual = accuracy()
    monkeypatch.setattr(directions, "EVEN_SPREAD", np.inf)
    assert usual > accuracy()


def test_names_that_mislead_are_overruled_by_the_shots():
    world = World(8, 2)
    world.names = np.roll(world.names, 1, axis=0)
    ours, theirs = world.accuracies(each(8, 4))
    assert ours >= theirs


def test_the_view_that_tells_the_classes_apart_gets_most_weight():
    targets = each(4, 8)
    texts = World(4, 1.5, telling_views=[2]).texts(targets)
    assert views.view_weights(views.scaling_for(texts, texts.vectors[:0]).of(texts), targets)[2] > 0.8


def test_a_held_out_score_is_that_of_the_class_without_the_text():
    targets = each(3, 4)
    vectors = unit(World(3, 1).texts(targets).vectors)
    fitted = directions.fit(vectors, targets, vectors[:0], np.zeros((3, 3, WIDTH), np.float32), views.USUAL_WEIGHTS)
    part = fitted.parts[0]
    points = vectors.reshape(12, -1) @ part.projection - part.centre
    for row, label in enumerate(targets):
        others = points[(targets == label) & (np.arange(12) != row)].sum(0)
        assert fitted.held_out[row, label] == pytest.approx(unit(points[row]) @ unit(others), abs=1e-4)


def test_the_regression_is_scikit_learns_and_landmarks_come_near_it(monkeypatch):
    targets = each(3, 60)
    raw = World(3, 2).texts(targets)
    texts, errors = views.scaling_for(raw, raw.vectors[:0]).of(raw), np.eye(3, dtype=np.float32)[targets]
    gram = views.kernel(texts, texts, views.USUAL_WEIGHTS)
    expected = KernelRidge(views.NOISE, kernel="precomputed").fit(gram, errors).predict(gram)
    for most, tolerance in ((180, 1e-4), (170, 0.03)):
        monkeypatch.setattr(frozen, "MOST_LANDMARKS", most)
        monkeypatch.setattr(frozen, "ROWS_AT_ONCE", 50)
        landmarks, corrections = frozen._regression(texts, errors, views.USUAL_WEIGHTS)
        assert len(landmarks) == most
        assert np.abs(views.kernel(texts, landmarks, views.USUAL_WEIGHTS) @ corrections - expected).mean() < tolerance


@pytest.mark.parametrize(
    "codes", [["0", "1"], ["A7", "B12"], ["LABEL_0", "LABEL_1"], ["class a", "class b"], ["-", "+"]]
)
def test_codes_are_not_taken_for_names(codes):
    assert names.meaningful(codes, {}) == {}


def test_names_are_read_as_words_in_any_script():
    found = names.meaningful(["card_arrival", "LostCard", "好", "👍", "खेल", "no", "7", "LOC"], {"LOC": "location"})
    assert list(found.values()) == ["card arrival", "Lost Card", "好", "👍", "खेल", "no", "location"]


def test_a_short_name_among_real_ones_is_not_a_code():
    assert "w2" in names.meaningful(["taxes", "income", "w2"], {})
    assert "w2" not in names.meaningful(["taxes", "income", "w2", "w4"], {})


def test_the_views_are_the_stock_models_layers(tiny_bert):
    encoder = Encoder(find_model(tiny_bert), "float32")
    windows = encoder.windows([Example(text="a b c"), Example(text="a much longer text")])
    with torch.no_grad():
        found = encoder.vectors(windows, "en", "views")[0].view(3, -1)
        tokens = torch.tensor([windows[0][0].tokens], device=found.device)
        _, upper, top = encoder.network(tokens, output_hidden_states=True).hidden_states
    decay = 0.6 ** torch.arange(4, device=found.device)
    torch.testing.assert_close(
        found, torch.stack([top[0].mean(0), upper[0].mean(0), decay @ upper[0, 1:] / decay.sum()])
    )


@pytest.mark.parametrize(
    "family", ["bert", "xlm-roberta", "mpnet", "distilbert", "modernbert", "deberta-v2", "electra"]
)
@pytest.mark.parametrize("most_numbers", [0, 10**6])
@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
def test_the_upper_layers_on_remembered_states_give_the_whole_encoders_vectors(
    family, most_numbers, tmp_path, monkeypatch
):
    monkeypatch.setattr(lower_layers, "MOST_NUMBERS", most_numbers)
    encoder = Encoder(find_model(tiny.encoder(tmp_path, family, num_hidden_layers=4)), "float32")
    encoder.finish_training()
    upper = encoder.tunable_above(encoder.lower_layers(2))
    windows = encoder.windows([Example(text="a b c"), Example(text="a much longer text"), Example(text="a", pair="b")])
    for batch in (windows[:1], windows, windows[::-1]):
        with torch.no_grad():
            torch.testing.assert_close(upper.vectors(batch, "en", "mean"), encoder.vectors(batch, "en", "mean"))
    assert upper.changing_weights()


def test_an_encoder_that_repeats_one_layer_is_not_split(tmp_path):
    assert Encoder(find_model(tiny.encoder(tmp_path, "albert", embedding_size=32))).lower_layers(1) is None


def test_words_that_only_unlabelled_texts_have_are_learnt(monkeypatch):
    def accuracy():
        world, gold = World(4, 5), each(4, 200)
        words = sparse.csr_matrix(np.eye(80, dtype=np.float32)[gold + 4 * world.random.integers(20, size=800)])
        texts = Views(world.texts(gold).vectors, words)
        model, _ = frozen.fit(texts[:600], gold[:4], world.names)
        return (model.logits(texts[600:]).argmax(1) == gold[600:]).mean()

    usual = accuracy()
    monkeypatch.setattr(neighbours, "NGRAM_WEIGHT", 0)
    assert usual > accuracy() + 0.1


@pytest.fixture
def quickfit(toy_data, tiny_bert):
    settings = {"method": "quickfit", "task": "mldoc", "model": tiny_bert, "languages": "en", "seeds": 0}
    return lambda **changes: nshot.run(**settings | changes)


def test_each_part_can_be_turned_off_and_results_say_what_was_used(quickfit):
    for settings in ({}, {"names": False}, {"unlabelled": False, "tuning": False}):
        assert quickfit(shots=4, **settings)["value"][0] > 90
    assert {result.system.variant: labels.other_labels(result) for result in stored(origin="local")} == {
        "": "label names and unlabelled texts",
        "no label names": "unlabelled texts",
        "no unlabelled texts, no tuning": "label names",
    }


def test_it_runs_on_names_alone_and_on_shots_that_miss_a_class(quickfit):
    assert quickfit(shots=0, unlabelled=False)["note"][0] == "It also used label names."
    assert quickfit(shots=2, shot_unit="total", names=False)["value"][0] <= 50


def test_shots_in_another_language_serve_too(quickfit):
    assert quickfit(languages="de", support_language="en", shots=4)["value"][0] == 50  # German swaps two of four topics


def test_codes_need_descriptions_to_start_from_no_shots(nothing_shipped, tiny_bert):
    rows = [f"{letter * 4} {letter * 3} {n},{code}" for n in range(20) for code, letter in enumerate("zq")]
    grid = {"method": "quickfit", "data": toy.write("codes.csv", "\n".join(["text,label", *rows])), "model": tiny_bert}
    with pytest.raises(nshot.NshotError, match="'0' is a code"):
        nshot.run(**grid, shots=0)
    with pytest.raises(nshot.NshotError, match="Unknown label '2' among the descriptions"):
        nshot.run(**grid, shots=0, descriptions={"2": "zzzz"})
    scores = nshot.run(**grid, shots=0, descriptions={"0": "zzzz zzz", "1": "qqqq qqq"})
    assert scores["value"][0] > 90
    assert "not tuned, to keep cross-validation quick" in scores["note"][0]


def test_tuning_changes_no_shared_weight_and_is_saved(toy_data, tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "GOOD_ENOUGH", 2)
    grid = {"method": "quickfit", "task": "mldoc", "model": tiny_bert, "languages": "en", "shots": 2, "seeds": 0}
    plan = plan_of([grid_of(grid | {"precision": "float32"})], Shared(paths.checkpoints()))
    [run], [unit_of_runs] = plan.runs, plan.units
    [trial] = run.trials
    predictor = Learners(unit_of_runs, plan.shared).of(run, trial).fit(trial.support, trial.labels, trial.unlabelled, 0)

    stock = dict(Encoder(find_model(tiny_bert)).network.named_parameters())
    shared = plan.shared.shelf.held["encoder"][1]._stock
    assert all(torch.equal(weights, stock[name]) for name, weights in shared.named_parameters())
    changed = {name.replace("layer.0", "layer.1"): own for name, own in predictor.tuned.weights.items()}
    assert all(name.startswith("encoder.layer.1.attention") for name in changed)
    assert any(not np.array_equal(own, stock[name].detach()) for name, own in changed.items())

    predictor.save(tmp_path / "saved")
    before, after = (
        own.predict(trial.inputs) for own in (predictor, saving.Saved.read(tmp_path / "saved").predictor(Shared()))
    )
    assert after.environment["tuned"] == "yes"
    np.testing.assert_allclose(after.log_probabilities, before.log_probabilities, atol=1e-4)


def test_prototypes_and_quickfit_read_a_text_once(quickfit, monkeypatch):
    quickfit(shots=2, tuning=False)
    monkeypatch.setattr(Encoder, "encode", lambda *_: pytest.fail("A text was encoded again."))
    assert len(quickfit(method="prototypes", shots=2)) == 1
