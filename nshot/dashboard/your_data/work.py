"""A visitor's work on one file. It lasts while they are on other pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import streamlit as st

from nshot.dashboard.playground import host
from nshot.dashboard.turns import in_turn
from nshot.dashboard.your_data import upload
from nshot.dashboard.your_data.notebook import CATEGORIES, SKIPPED, Notebook, row_key
from nshot.dashboard.your_data.rows import Batch, Row
from nshot.errors import NshotError, require
from nshot.example import Example
from nshot.export.writers import escape_markdown
from nshot.formats.labels import spelling_key
from nshot.formats.reading import Reading
from nshot.labelling import USUAL_ACCURACY, random_sample
from nshot.labelling.corpus import Corpus
from nshot.labelling.learners import default_learner
from nshot.methods.learner import Learner
from nshot.methods.method import Method
from nshot.models.shared import Shared
from nshot.runner.sinks import MemorySink

_Result = TypeVar("_Result")


@dataclass
class Work:
    reading: Reading
    notebook: Notebook
    encoder: str = ""
    shared: Shared = field(default_factory=host.in_memory)
    results: dict[str, Any] = field(default_factory=dict)
    """By the name of the job."""
    target: int = USUAL_ACCURACY
    accuracy: int = USUAL_ACCURACY
    looked_at: set[str] = field(default_factory=set)
    """The keys of the doubtful rows that have been listed."""
    finished_runs: MemorySink = field(default_factory=MemorySink)
    """An interrupted comparison goes on from these."""
    texts_to_tag: str = ""
    file_to_tag: Reading | None = None
    _made_from: dict[str, object] = field(default_factory=dict)
    _wanted: set[str] = field(default_factory=set)
    _corpus: tuple[int, Corpus] | None = None
    _learner: tuple[object, Learner] | None = None

    @classmethod
    def on(cls, reading: Reading, notebook: Notebook) -> "Work":
        held = st.session_state.get("work")
        if held is None or held.reading is not reading:
            st.session_state["work"] = cls(reading, notebook)
        return st.session_state["work"]

    @cached_property
    def as_uploaded(self) -> Corpus:
        return Corpus(self.reading.examples)

    @cached_property
    def keys(self) -> list[str]:
        """Each example's entry in the notebook."""
        return list(map(row_key, self.as_uploaded.contents, (example.label for example in self.reading.examples)))

    def typed(self) -> dict[int, str]:
        """The labels that the visitor has given or changed, by the example's position."""
        values = zip(map(self.notebook.value, self.keys), self.reading.examples, strict=True)
        return {position: own for position, (own, example) in enumerate(values) if own and own != example.label}

    def typed_by_row(self) -> dict[int, str]:
        return {self.reading.rows[position]: label for position, label in self.typed().items()}

    def skipped(self) -> set[str]:
        pairs = zip(self.as_uploaded.contents, self.keys, strict=True)
        return {content for content, key in pairs if self.notebook.value(key) == SKIPPED}

    @property
    def corpus(self) -> Corpus:
        """With the typed labels and categories."""
        if self._corpus is None or self._corpus[0] != self.notebook.changes:
            corpus = self.as_uploaded.relabelled(self.typed(), self.notebook.categories())
            most = upload.bounds().classes
            require(len(corpus.labels) <= most, f"There are more than the limit of {most} categories. Remove some.")
            self._corpus = self.notebook.changes, corpus
        return self._corpus[1]

    def rename(self, old: str, new: str) -> None:
        """The name of another category merges the two."""
        others = {spelling_key(label): label for label in self.corpus.labels if label != old}
        new = others.get(spelling_key(new), new)
        rows = {key: new for key, own in zip(self.keys, self.corpus.examples, strict=True) if own.label == old}
        self.notebook.write({**rows, CATEGORIES: self.notebook.renamed_categories(old, new)})
        self.results.clear()

    def reading_with_typed_labels(self) -> Reading:
        return replace(self.reading, examples=list(self.corpus.examples))

    def typical(self) -> set[str]:
        """The labelled texts that were not picked for being hard."""
        in_turn_here = random_sample.labelled_sample(self.corpus, self.skipped())
        return (random_sample.typical_of_file(self.as_uploaded) | in_turn_here) & self.corpus.labelled_contents

    def learner(self, inputs: Sequence[Example] = ()) -> Learner:
        """It is kept from batch to batch, with all that it has read."""
        made_from = self.encoder, self.corpus.descriptions
        if self._learner is None or self._learner[0] != made_from:
            self._learner = made_from, default_learner(self.corpus, self.encoder, self.shared, inputs)
        return self._learner[1]

    def model_for(self, method: Method) -> str:
        return self.encoder if method.model_role == "encoder" else method.default_model

    def batch_of(self, rows: list[Row]) -> Batch:
        return Batch(rows, {row.key: self.notebook.entries.get(row.key) for row in rows})

    def want(self, job: str) -> None:
        self._wanted.add(job)

    def result(self, job: str, doing: str, compute: Callable[[], _Result]) -> _Result | None:
        """Does the job if it is wanted. If a click or a visit to another page ends it, the next drawing resumes it."""
        stop = st.empty()
        if job in self._wanted:
            stop.button("Stop", key=f"stop-{job}", on_click=self._wanted.discard, args=(job,), icon=":material/stop:")
            try:
                with in_turn(f"{doing}. An encoder's first use downloads it.", is_long=True):
                    self.results[job], self._made_from[job] = compute(), (self.notebook.changes, self.encoder)
                    self._wanted.discard(job)
            except Exception as error:
                self._wanted.discard(job)
                if not isinstance(error, NshotError):
                    raise
                stop.error(escape_markdown(error.cause))
            else:
                st.rerun()
        return self.results.get(job)

    def is_due(self, job: str) -> bool:
        """Whether the job has not been done with the present labels and encoder, and is not under way."""
        return job not in self._wanted and (job not in self.results or self.is_outdated(job))

    def is_outdated(self, job: str) -> bool:
        return job in self.results and self._made_from[job] != (self.notebook.changes, self.encoder)

    def offer(self, job: str, title: str, icon: str) -> None:
        """A button for the job, if that is due."""
        with st.container(horizontal=True, vertical_alignment="center"):
            if self.is_due(job):
                st.button(title, on_click=self.want, args=(job,), icon=f":material/{icon}:")
            if self.is_outdated(job):
                st.caption("The labels or the encoder have changed since the result below.")
