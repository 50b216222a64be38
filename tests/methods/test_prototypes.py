import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.special import log_softmax
from sklearn.neighbors import NearestCentroid

import nshot
from nshot import paths
from nshot.errors import NshotError
from nshot.example import Example
from nshot.methods.prototypes import episodic_training
from nshot.methods.prototypes.nearest_mean import class_means, log_probabilities
from nshot.models.encoder import Encoder
from nshot.tasks import TaskData, get_task
from nshot.tasks.episodes import episodes, unseen_classes
from tests import toy


@pytest.fixture
def prototypes(toy_data, tiny_bert):
    settings = {"method": "prototypes", "task": "mldoc", "model": tiny_bert, "languages": "de", "shots": 8, "seeds": 0}
    return lambda **changes: nshot.run(**settings | changes)


@pytest.fixture
def encoded(monkeypatch):
    """The tokens of each text that an encoder reads."""
    texts, vectors = [], Encoder.vectors

    def counted(encoder, batch, *arguments):
        texts.extend(tuple(windows[0].tokens) for windows in batch)
        return vectors(encoder, batch, *arguments)

    monkeypatch.setattr(Encoder, "vectors", counted)
    return texts


def test_probabilities_are_a_softmax_over_squared_distances_to_the_class_means():
    support, queries = np.random.default_rng(0).normal(size=(2, 11, 5))
    labels = list("abcabcabaab")
    means = class_means(torch.tensor(support), [Example(label=c) for c in labels], "abcd")
    ours = log_probabilities(means, torch.tensor(queries))
    centroids = NearestCentroid().fit(support, labels).centroids_
    assert ours[:, :3].numpy() == pytest.approx(log_softmax(-cdist(queries, centroids, "sqeuclidean"), axis=1))
    assert ours[:, 3].exp().sum() == 0


def test_classes_are_told_apart_and_the_support_language_is_used(prototypes):
    assert prototypes()["value"][0] > 90
    [swapped] = prototypes(support_language="en").itertuples()
    assert swapped.value == pytest.approx(50, abs=10)
    assert swapped.variant == "English support"


def test_centring_removes_what_a_whole_language_shares(prototypes, monkeypatch):
    def shifted(_, examples, language, *__):  # by the text's first letter
        return [torch.tensor([[windows[0].tokens[1] + 50.0 * (language == "de")] * 3]) for windows in examples]

    monkeypatch.setattr(Encoder, "encode", shifted)
    for split in ("test", "train.1000"):
        toy.write(
            f"mldoc/german.{split}", "".join(f"{t}\t{c} {split}{n}\n" for c, t in toy.TOPICS.items() for n in "12")
        )
    assert prototypes(support_language="en", centre=False)["value"][0] == 25
    assert prototypes(support_language="en")["value"][0] == 100


def test_each_text_is_encoded_once_across_shots_seeds_and_commands(prototypes, encoded):
    prototypes(shots=[1, 4], seeds=[0, 1, 2])
    prototypes(shots=[2, 24], seeds=3)
    prototypes(shots=1, episodes=20, ways=2)
    assert len(encoded) == len(set(encoded)) == 96 + 24


def test_each_layer_has_vectors_of_its_own(prototypes, encoded):
    prototypes(layer=0)
    prototypes(layer=1)
    assert len(encoded) == 2 * len(set(encoded))
    with pytest.raises(NshotError, match="has 2 layers"):
        prototypes(layer=3)


def test_episodes_are_balanced_disjoint_and_paired_across_shots(toy_data):
    pool = TaskData(get_task("mldoc")).split("en", "train")
    sizes = {"ways": 3, "queries_per_class": 2, "count": 30, "seed": 0}
    one, five = (list(episodes(pool[:60], pool[60:], list(toy.TOPICS.values()), shots=n, **sizes)) for n in (1, 5))
    for small, large in zip(one, five, strict=True):
        assert sorted(e.label for e in large.support) == sorted(large.labels * 5)
        assert sorted(e.label for e in large.queries) == sorted(large.labels * 2)
        assert set(small.support) < set(large.support)
        assert small.queries == large.queries
    assert len({episode.labels for episode in one}) == 4
    for episode in episodes(pool, pool, list(toy.TOPICS.values()), shots=20, **sizes):
        assert not set(episode.support) & set(episode.queries)


def test_episodes_give_their_mean_and_its_usual_interval(prototypes, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(Encoder, "encode", lambda _, examples, *__: list(torch.randn(len(examples), 1, 12)))
    [row] = prototypes(shots=1, ways=3, episodes=600, episode_queries=2).itertuples()
    accuracies = nshot.sql("SELECT 100 * correct / total AS accuracy FROM outcomes WHERE total = 6")["accuracy"]
    assert (len(accuracies), row.examples, row.support_size, row.floor) == (600, 600, 3, pytest.approx(100 / 3))
    assert row.value == pytest.approx(accuracies.mean())
    assert (row.high - row.low) / 2 == pytest.approx(1.96 * accuracies.sem(), rel=0.02)


def test_episodic_training_lowers_its_loss_and_never_sees_the_scored_classes(prototypes, monkeypatch):
    losses, trained_on, loss = [], set(), episodic_training.EpisodeLoss.loss

    def watched(objective, vectors, examples):
        trained_on.update(example.label for example in examples)
        losses.append(loss(objective, vectors, examples))
        return losses[-1]

    monkeypatch.setattr(episodic_training.EpisodeLoss, "loss", watched)
    prototypes(trained_layers=2, training_episodes=150)
    prototypes(trained_layers=2, training_episodes=150, shots=1)
    scored = set(nshot.sql("FROM outcomes")["gold"])
    assert scored == set(unseen_classes(tuple(toy.TOPICS.values()))) == set(toy.TOPICS.values()) - trained_on
    assert len(losses) == 150
    assert sum(losses[-30:]) < sum(losses[:30])


def test_zero_shots_are_skipped_with_a_reason(prototypes):
    with pytest.raises(NshotError, match="Use 1 shot or more"):
        prototypes(shots=0)


def test_centring_works_in_cross_validation(nothing_shipped, tiny_bert):
    toy.tickets("mine/de.csv")
    toy.write("mine/fr.csv", toy.tickets().read_text("cp1252").replace("Nr. ", "no "))
    task = toy.write("mine/shop.toml", 'languages = ["de", "fr"]\nfiles.train = "{language}.csv"\n')
    scores = nshot.run(task=task, method="prototypes", model=tiny_bert, languages="de", support_language="fr", shots=4)
    assert scores["value"].min() > 80


@pytest.mark.parametrize("damage", [lambda whole: whole[:-900] + bytes(900), lambda whole: whole[:-9]])
def test_damaged_vectors_are_found_and_computed_again(prototypes, damage, tmp_path, monkeypatch, capsys):
    prototypes()
    before = nshot.sql("FROM outcomes").to_json()
    for file in paths.checkpoints().glob("vectors/*/*"):
        file.write_bytes(damage(file.read_bytes()))
    monkeypatch.setenv("NSHOT_RESULTS", str(tmp_path / "again"))
    prototypes()
    assert nshot.sql("FROM outcomes").to_json() == before
    assert "is damaged, so it is computed again" in capsys.readouterr().err
