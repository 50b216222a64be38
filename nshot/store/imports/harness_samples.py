"""The harness's samples files, as outcomes. None of their text is kept."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from nshot.errors import NshotError
from nshot.metrics.calibration import normalised
from nshot.metrics.outcomes import Outcome
from nshot.spec import digest


def read(results: Path, task: str, tasks: list[str]) -> list[dict[str, Any]]:
    """Since 0.4.3 the file is JSON Lines, with the results' timestamp. Before, it was one array, named by the model."""
    stamp = results.stem.rpartition("_")[2]
    longer = [other for other in tasks if other != task and other.endswith(f"_{task}")]
    old = [
        path
        for path in results.parent.glob("*.jsonl")
        if path.stem.endswith(f"_{task}") and "__" in path.stem and not path.stem.endswith(tuple(longer))
    ]
    path = results.with_name(f"samples_{task}_{stamp}.jsonl")
    if not path.is_file() and len(old) != 1:
        return []
    path = path if path.is_file() else old[0]
    try:
        with path.open(encoding="utf-8-sig") as file:
            array = file.read(1) == "["
            file.seek(0)
            return [_needed(row) for row in (json.load(file) if array else map(json.loads, filter(str.strip, file)))]
    except (AttributeError, KeyError, ValueError) as error:
        raise NshotError(f"{path.name} is damaged or cut short. Remove it to import the scores alone.") from error


def _needed(sample: dict[str, Any]) -> dict[str, Any]:
    """The boolean beside a log-probability means "greedy", and not "correct"."""
    requests = sample.get("arguments") or []
    if isinstance(requests, dict):
        requests = [list(requests[name].values()) for name in sorted(requests, key=lambda n: int(n.rpartition("_")[2]))]
    responses = sample.get("filtered_resps") or []
    count = len(responses) // (2 if "acc_mutual_info" in sample else 1)
    choosing = count > 1 and all(isinstance(response, list) for response in responses)
    choices = [str(request[1]).strip() for request in requests[:count]] if choosing else []
    target = str(sample.get("target")).strip()
    by_index = int(target) if target.isdecimal() and int(target) < len(choices) else None
    return {
        "id": f"{sample['doc_id']}-{digest(sample.get('doc'))[:8]}",
        "filter": sample.get("filter"),
        "values": {name: value for name, value in sample.items() if isinstance(value, int | float)},
        "scores": [float(response[0]) for response in responses[:count]] if choosing else [],
        "golds": [by_index, choices.index(target) if target in choices else None],
    }


def outcomes(
    samples: list[dict[str, Any]], metric: str, filter_name: str, value: float, remarks: list[str]
) -> tuple[tuple[str, ...], tuple[Outcome, ...]]:
    """The labels and outcomes of a right-or-wrong metric, if the samples give the file's own score."""
    by_document = defaultdict(list)
    for sample in samples:
        if sample["filter"] in (filter_name, None) and sample["values"].get(metric) in (0, 1):
            by_document[sample["id"]].append(sample)
    if not by_document or metric in ("f1", "bleu", "chrf"):
        return (), ()
    rows = [first for first, *_ in by_document.values()]
    unnamed_filters = any(len(repeats) > 1 for repeats in by_document.values())
    if unnamed_filters or abs(100 * np.mean([row["values"][metric] for row in rows]) - value) > 1e-4:
        remarks.append(f"The samples could not be matched with the score for {metric}, so they were left out.")
        return (), ()
    labels = tuple(f"choice {n + 1}" for n in range(max(len(row["scores"]) for row in rows)))
    return labels, tuple(_outcome(row, metric, labels) for row in rows)


def _outcome(row: dict[str, Any], metric: str, labels: tuple[str, ...]) -> Outcome:
    """A target is an index or a label's text. The one that agrees with the sample's own score is taken."""
    outcome = Outcome(id=row["id"], cluster=row["id"], correct=int(row["values"][metric]), total=1)
    if metric == "acc" and row["scores"]:
        best = int(np.argmax(row["scores"]))
        golds = [gold for gold in row["golds"] if gold is not None and (gold == best) == outcome.correct]
        outcome.gold, outcome.prediction = labels[golds[0]] if golds else None, labels[best]
        if len(row["scores"]) == len(labels):
            outcome.log_probabilities = normalised(np.array(row["scores"])).tolist()
    return outcome
