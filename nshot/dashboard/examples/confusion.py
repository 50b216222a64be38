"""Which labels are mistaken for which, and how well each is found."""

from collections import Counter

import pandas as pd

from nshot.dashboard.charts import style
from nshot.example import WORD_KINDS
from nshot.metrics.spans import spans

MOST_LABELS = 20


def label_pairs(outcomes: pd.DataFrame, kind: str) -> Counter[tuple[str, str]]:
    """How often each true label got each prediction. Sentences count by the word."""
    kept = outcomes.dropna(subset=["gold", "prediction"])
    pairs = zip(kept["gold"], kept["prediction"], strict=True)
    if kind not in WORD_KINDS:
        return Counter(pairs)
    prefix = {"entities": "-", "parsing": ":"}.get(kind, " ")  # B- and I-, or a word's head
    words = (pair for gold, found in pairs for pair in zip(gold.split(" "), found.split(" "), strict=True))
    return Counter((gold.split(prefix, 1)[-1], found.split(prefix, 1)[-1]) for gold, found in words)


def per_label(outcomes: pd.DataFrame, kind: str) -> pd.DataFrame:
    """An entity must have the right ends, and a relation the right head."""
    true: Counter[str] = Counter()
    found: Counter[str] = Counter()
    right: Counter[str] = Counter()
    kept = outcomes.dropna(subset=["gold", "prediction"])
    for gold, prediction in zip(kept["gold"], kept["prediction"], strict=True):
        ours, theirs = _items(gold, kind), _items(prediction, kind)
        for counter, items in ((true, ours), (found, theirs), (right, ours & theirs)):
            counter.update(label for label, _ in items)
    table = pd.DataFrame({"True": true, "Predicted": found, "right": right}).fillna(0).astype(int)
    shares = {"Precision": table["Predicted"], "Recall": table["True"], "F1": (table["True"] + table["Predicted"]) / 2}
    table = table.assign(**{name: (100 * table["right"] / whole).round(1) for name, whole in shares.items()})
    return (
        table.drop(columns="right")
        .sort_index()
        .sort_values("True", ascending=False, kind="stable")
        .reset_index(names="Label")
    )


def _items(answer: str, kind: str) -> set[tuple[str, object]]:
    if kind == "entities":
        return {(span.type, span) for span in spans(answer.split(" "))}
    if kind in ("tagging", "parsing"):
        return {(tag.rpartition(":")[2], (place, tag)) for place, tag in enumerate(answer.split(" "))}
    return {(answer, None)}


def figure(pairs: Counter[tuple[str, str]], unit: str, about: str) -> style.Chart:
    """Each cell is shaded by its share of its true label."""
    true: Counter[str] = Counter()
    for (gold, prediction), count in pairs.items():
        true.update({gold: count, prediction: 0} if gold != prediction else {gold: count})
    names = sorted(label for label, _ in true.most_common(MOST_LABELS))
    counts = [[pairs[gold, prediction] for prediction in names] for gold in names]
    trace = {
        "type": "heatmap",
        "z": [[pairs[gold, other] / true[gold] if pairs[gold, other] else None for other in names] for gold in names],
        "text": [[str(count or "") for count in row] for row in counts],
        "texttemplate": "%{text}",
        "textfont": {"size": 11, "color": "#111111"},
        "hoverongaps": False,
        "hovertemplate": "%{z:.0%} of this row<extra></extra>",
        **{"colorscale": style.BLUES, "zmin": 0, "zmax": 1, "showscale": False, "xgap": 2, "ygap": 2},
    }
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(style.text, names)), "showgrid": False}
    title = f"Confusion matrix, counting {unit}"
    if len(true) > MOST_LABELS:
        title += f": the {MOST_LABELS} commonest labels"
    title += f". {about}"
    axes = {
        "xaxis": style.axis("Predicted", ticklabeloverflow="allow", tickangle=-40 if len(names) > 4 else 0, **ticks),
        "yaxis": style.axis("True", autorange="reversed", **ticks),
    }
    return style.chart([trace], title, 130 + 22 * len(names), **axes)
