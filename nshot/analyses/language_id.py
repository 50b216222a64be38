"""How well a linear probe tells the language from each layer's mean vector."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nshot import paths, progress
from nshot.metrics.intervals import pool
from nshot.metrics.scores import ACCURACY, Clusters
from nshot.models.encoder import Encoder
from nshot.models.hub import ModelRef
from nshot.tasks import TaskData, get_task
from nshot.tasks.support import sample_queries

SENTENCES = 40
"""Per language, for fitting and again for scoring. They are parallel, so the topic says nothing about the language."""


def measure(model: ModelRef, languages: Sequence[str] = ()) -> pd.DataFrame:
    """By default on the paper's languages that SIB-200 has. Layer 0 is the embeddings."""
    data = TaskData(get_task("sib200"))
    papers = pd.read_csv(paths.PUBLISHED / "languages.csv", keep_default_na=False)["language"]
    languages = languages or [language for language in papers if language in data.task.languages]
    encoder = Encoder(model)
    encoder.finish_training()
    layers = range(encoder.depth + 1)

    vectors: dict[str, list[torch.Tensor]] = {"dev": [], "test": []}
    with progress.steps("Encoding", len(languages), "languages") as advance:
        for language in languages:
            for split, rows in vectors.items():
                windows = encoder.windows(sample_queries(data.split(language, split), SENTENCES), language)
                rows += encoder.encode(windows, language, "mean", layers)
            advance(1)
    fitting, scoring = torch.cat(vectors["dev"]).numpy(), torch.cat(vectors["test"]).numpy()  # [texts, layers, width]
    gold = np.repeat(languages, SENTENCES)
    clusters = Clusters([str(sentence) for _ in languages for sentence in range(SENTENCES)])

    scores = []
    for layer in layers:
        probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)).fit(fitting[:, layer], gold)
        correct = probe.predict(scoring[:, layer]) == gold
        scores.append(clusters.score(ACCURACY, np.stack([correct, np.ones(len(gold))], axis=1)))
    values, errors = np.array([score.value for score in scores]), np.stack([score.errors for score in scores])
    pooled = pool(np.array(layers), values, errors, np.full(len(layers), clusters.count))
    facts = {"model": model.name, "revision": model.revision, "languages": len(languages), "examples": len(gold)}
    return pd.DataFrame(
        {**facts, "layer": layers, "value": pooled.value, "low": pooled.low, "high": pooled.high}
    ).round(2)
