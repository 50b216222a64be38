"""`nshot suggest`, `nshot check` and `nshot forecast`: advice on a file that is being labelled."""

from dataclasses import asdict
from typing import Literal

import pandas as pd
from pydantic import Field

from nshot import paths, progress
from nshot.errors import NshotError
from nshot.formats.frames import Data
from nshot.formats.reading import Reading
from nshot.labelling import doubts, forecast, random_sample, suggestions
from nshot.labelling.corpus import Corpus
from nshot.labelling.inputs import Percentage, Request, Source, corpus_of, sources, told
from nshot.labelling.learners import default_learner
from nshot.methods.learner import Learner
from nshot.models.shared import Shared

MOST_SUGGESTIONS = 1000


class SuggestRequest(Request):
    count: int = Field(ge=1, le=MOST_SUGGESTIONS)


class ForecastRequest(Request):
    target: Percentage
    score_on: Literal["all", "random"] | None = None


def _opened(support: Data | None, request: Request) -> tuple[Source, Reading, Corpus, Learner]:
    source, _ = sources(request.files, support, None)
    if source is None:
        raise NshotError("Give a file of texts.", "support")
    reading = told(source.read_labelled(request.labels))
    corpus = corpus_of(reading, request.labels)
    return source, reading, corpus, default_learner(corpus, request.model, Shared(paths.checkpoints()))


def _row(source: Source, reading: Reading, position: int) -> dict[str, object]:
    example = reading.examples[position]
    pair = {"pair": example.pair} if reading.has_pairs else {}
    return {"row": source.row_name(reading, position), "text": example.text, **pair}


def suggest(support: Data | None, request: SuggestRequest) -> pd.DataFrame:
    source, reading, corpus, learner = _opened(support, request)
    if not corpus.unlabelled:
        raise NshotError(f"Every text of {reading.name} has a label. Add rows without one.")
    positions = {content: position for position, content in reversed(list(enumerate(corpus.contents)))}
    batch = sorted(suggestions.suggest(learner, corpus, request.count), key=lambda own: positions[own.content])
    return pd.DataFrame([_row(source, reading, positions[own.content]) | {"guess": own.guess} for own in batch])


def check(support: Data | None, request: Request) -> pd.DataFrame:
    source, reading, corpus, learner = _opened(support, request)
    checked = doubts.check(learner, corpus)
    for line in (checked.summary(), *checked.twins):
        progress.say(line)
    rows = [
        _row(source, reading, doubt.position)
        | {"label": reading.examples[doubt.position].label, "suggestion": doubt.suggestion}
        | {name: round(getattr(doubt, name), 4) for name in ("label_probability", "suggestion_probability")}
        | {"doubtful": doubt.is_likely_wrong}
        for doubt in checked.doubts
    ]
    return pd.DataFrame(rows)


def outlook(support: Data | None, request: ForecastRequest) -> pd.DataFrame:
    _, _, corpus, learner = _opened(support, request)
    if request.score_on is None:
        typical = random_sample.typical_of_file(corpus)
    else:
        typical = corpus.labelled_contents if request.score_on == "all" else random_sample.labelled_sample(corpus)
    found = forecast.outlook_of(learner, corpus, typical)
    sentences = [found.score_sentence(), found.target_sentence(request.target)]
    progress.say(" ".join(sentences))
    points = {"measured": found.measured, "forecast": found.ahead()}
    rows = [{"kind": kind, **asdict(point)} for kind, own in points.items() for point in own]
    frame = pd.DataFrame(rows, columns=["kind", "labels", "value", "low", "high"]).round(1)
    frame.attrs["sentences"] = sentences
    return frame
