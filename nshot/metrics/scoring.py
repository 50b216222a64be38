"""The one place where predictions meet the gold answers."""

from collections.abc import Sequence

from nshot.example import Example
from nshot.metrics import outcomes
from nshot.metrics.outcomes import Outcome
from nshot.metrics.predictions import Entities, LabelScores, Predictions, Tags, Texts, Trees


def scored(
    queries: Sequence[Example], predictions: Predictions, metrics: Sequence[str], keep_probabilities: bool = False
) -> list[Outcome]:
    """An outcome for each query."""
    match predictions:
        case LabelScores(labels, scores):
            found = outcomes.labelled([query.label for query in queries], labels, scores, keep_probabilities)
        case Entities(tags, types):
            found = [outcomes.entities(_within(q.tags, types), own) for q, own in zip(queries, tags, strict=True)]
        case Tags(tags):
            found = [outcomes.tags(query.tags, own) for query, own in zip(queries, tags, strict=True)]
        case Trees(trees):
            found = [
                outcomes.tree(list(zip(query.heads, query.relations, strict=True)), tree, query.tags)
                for query, tree in zip(queries, trees, strict=True)
            ]
        case Texts(texts, prompts, language):
            from nshot.metrics import translation  # sacrebleu is slow to import

            found = [
                translation.outcome(query.text, query.answers, text, language, metrics, prompt)
                for query, text, prompt in zip(queries, texts, prompts, strict=True)
            ]
        case _:
            raise TypeError(f"{type(predictions).__name__} holds no answers that can be scored.")
    for position, (outcome, query) in enumerate(zip(found, queries, strict=True)):
        outcome.id, outcome.cluster = query.id, query.cluster
        outcome.demonstrations = predictions.shortened.get(position)
    return found


def _within(tags: Sequence[str], types: Sequence[str]) -> list[str]:
    """An entity type that the training data lacks is read as O."""
    return [tag if tag.partition("-")[2] in types else "O" for tag in tags]
