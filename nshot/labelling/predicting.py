"""`nshot predict`: from a user's files to a file of predictions, and a saved classifier."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from nshot import paths, progress
from nshot.errors import NshotError, require
from nshot.example import Example
from nshot.formats.frames import Data
from nshot.formats.output import FORMATS, ExtendedTable, check_format
from nshot.formats.reading import Reading
from nshot.labelling import USUAL_ACCURACY, predictions, tagging
from nshot.labelling.corpus import Corpus, spelt_as_in
from nshot.labelling.fitted import Fitted, Verdict
from nshot.labelling.inputs import PathText, Percentage, Request, Source, corpus_of, sources, told
from nshot.labelling.learners import labelling_method, read_saved
from nshot.labelling.tagging import TaggedTable
from nshot.methods import default_methods
from nshot.methods.saving import MANIFEST, Saved, check_folder
from nshot.models.shared import Shared
from nshot.tasks.own.sources import path_of


class PredictRequest(Request):
    method: str | None = None
    output: PathText | None = None
    save: PathText | None = None
    classifier: PathText | None = None
    accuracy: Percentage = USUAL_ACCURACY
    overwrite: bool = False


def predict(support: Data | None, queries: Data | None, request: PredictRequest) -> pd.DataFrame:
    if request.classifier:
        has_more = support is not None or request.labels or request.method or request.save
        require(not has_more, "A saved classifier has learnt already. Leave out the support, labels, method and save.")
        require(queries is not None, "A saved classifier needs texts to label.", "queries")
    elif support is None:
        require(
            request.labels,
            "There is nothing to learn from. Give labelled rows, names of categories, or both.",
            "support",
            "labels",
        )
        require(queries is not None, "The categories need texts to label.", "queries")
    _check_targets(request, [path_of(data) for data in (support, queries) if isinstance(data, str | Path)])
    job = _Job(request, *sources(request.files, support, queries), Shared(paths.checkpoints()))
    result = job.with_saved(Path(request.classifier).expanduser()) if request.classifier else job.with_new()
    table = result.table if isinstance(result, TaggedTable) else result
    if request.output:
        target = Path(request.output).expanduser()
        try:
            with paths.written_atomically(target.resolve()) as partial:
                partial.write_bytes(result.encoded(target.suffix.lower()))
        except OSError as error:
            raise NshotError(f"Could not write {target}: {error.strerror}. Is it open in a spreadsheet?") from error
        for line in table.remarks(target.suffix.lower()):
            progress.say(line)
    return job.as_frame(table)


def _check_targets(request: PredictRequest, inputs: list[Path]) -> None:
    if request.output:
        target = Path(request.output).expanduser()
        check_format(target.suffix.lower(), tagging.TAGGED_FORMATS)
        require(not target.is_dir(), f"{target} is a folder. Give the output a file's name.")
        if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
            raise NshotError(f"{target} is an input, and is never overwritten. Give the output another name.")
        if target.exists() and not request.overwrite:
            raise NshotError(f"{target} exists. Give the output another name, or replace it.", "overwrite")
    if request.save:
        folder = Path(request.save).expanduser()
        check_folder(folder)
        if (folder / MANIFEST).exists() and not request.overwrite:
            raise NshotError(f"{folder} holds a classifier. Give another folder, or replace it.", "overwrite")


@dataclass
class _Job:
    request: PredictRequest
    support: Source | None
    queries: Source | None
    shared: Shared
    known: Reading | None = None

    def with_saved(self, place: Path) -> ExtendedTable | TaggedTable:
        assert self.queries, "`predict` has checked this"
        saved = read_saved(place, self.request.model)
        if saved.manifest.kind != "classification":
            new = told(self.queries.read(tagging.RAW_TEXTS), labelled=False)
            return self._tagged(tagging.tag(saved.predictor(self.shared), new, every_row=True))
        self._check_output_is_a_table()
        classifier = Fitted.restored(saved, self.shared)
        like = predictions.layout_expected(classifier)
        new = self.queries.read(like) if like else self.queries.read_unlabelled(classifier.has_pairs)
        predictions.check_pairs(classifier.has_pairs, told(new, labelled=False))
        return self._classified(classifier, new, predictions.rows_to_predict(new, every_row=True))

    def with_new(self) -> ExtendedTable | TaggedTable:
        request = self.request
        known = self.known = told(self.support.read_labelled(request.labels)) if self.support else None
        if known and known.kind in tagging.KINDS:
            return self._with_new_tagger(known)
        self._check_output_is_a_table()
        method = labelling_method(request.method)
        corpus = corpus_of(known, request.labels) if known else Corpus([], spelt_as_in([], request.labels))
        new = None
        if self.queries:
            new = told(self.queries.read(known.layout) if known else self.queries.read_unlabelled(), labelled=False)
            if known:
                predictions.check_pairs(known.has_pairs, new)
        target, first = new or known, known or new
        assert target and first, "`predict` has checked that there is a file"
        asked = predictions.rows_to_predict(target, every_row=bool(new))
        inputs = list(asked.values())
        require(
            inputs or (request.save and not request.output),
            f"Every row of {target.name} has a label. Add rows without one, or give a file of new texts.",
        )
        classifier = predictions.classifier_for(corpus, first.layout, inputs, method, request.model, self.shared)
        if request.save:
            self._save(classifier.saved())
        return self._classified(classifier, target, asked)

    def _with_new_tagger(self, known: Reading) -> ExtendedTable | TaggedTable:
        request, [method] = self.request, default_methods(known.kind)
        require(request.method in (None, method.name), f"Tags are learnt by {method.name}. Leave the method out.")
        require(not request.labels, "A tagger learns its tags from tagged sentences. Leave the labels out.")
        new = told(self.queries.read(tagging.RAW_TEXTS), labelled=False) if self.queries else None
        has_work = new or len(known.labelled) < len(known.examples)
        require(has_work or (request.save and not request.output), "Give a file of texts to tag.", "queries")
        tagger = tagging.fit_tagger(known, request.model, self.shared)
        if request.save:
            self._save(Saved.of(tagger.setup, tagger.learnt()))
        return self._tagged(tagging.tag(tagger, new or known, every_row=bool(new) or not has_work))

    def _classified(self, classifier: Fitted, reading: Reading, asked: dict[int, Example]) -> ExtendedTable:
        assert reading.table and reading.layout, "texts to classify come from a table"
        verdicts = classifier.verdicts(list(asked.values()), self.request.accuracy)
        if verdicts:
            progress.say(" ".join(predictions.remarks_on(classifier, verdicts, self.request.accuracy)))
        return ExtendedTable(reading.table, reading.layout, Verdict._fields, dict(zip(asked, verdicts, strict=True)))

    def _tagged(self, tagged: TaggedTable) -> TaggedTable:
        progress.say(tagged.summary())
        return tagged

    def _save(self, saved: Saved) -> None:
        saved.write(Path(str(self.request.save)).expanduser())
        progress.say(f"Saved the classifier in {self.request.save}.")

    def _check_output_is_a_table(self) -> None:
        if self.request.output:
            check_format(Path(self.request.output).suffix.lower(), FORMATS)

    def as_frame(self, table: ExtendedTable) -> pd.DataFrame:
        """A DataFrame keeps its index and types. Predictions have the type of a DataFrame's labels."""
        frame, target = pd.DataFrame(table.records()), self.queries or self.support
        if self.support and isinstance(self.support.data, pd.DataFrame) and self.known and self.known.layout:
            own = _own_labels(self.known)
            for header, name in zip(table.headers, table.added, strict=True):
                if header in ("prediction", "second_choice") and own:
                    frame[name] = pd.Series([own.get(label, label) for label in frame[name]]).infer_objects()
        if target and isinstance(target.data, pd.DataFrame) and table.table.form == "records":
            return target.data.assign(**{name: frame[name].to_numpy() for name in table.added})
        return frame


def _own_labels(reading: Reading) -> dict[str, object]:
    """The number or truth value that each label was read from."""
    assert reading.table and reading.layout, "a DataFrame is a table"
    if reading.kind != "classification" or "label" not in reading.layout.roles:
        return {}
    cells = (reading.table.cell(row, reading.layout.roles["label"]) for row in reading.rows)
    return {e.label: cell for e, cell in zip(reading.examples, cells, strict=True) if isinstance(cell, int | float)}
