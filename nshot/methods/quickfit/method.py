"""The description of QuickFit."""

from collections.abc import Sequence

from nshot.errors import Skipped, unknown
from nshot.methods.learner import Learner, Setup
from nshot.methods.method import Cell, Choice, Circumstances, Design, Method
from nshot.methods.prototypes.method import PROTOTYPES
from nshot.methods.quickfit import names
from nshot.models.settings import Precision
from nshot.spec import Frozen, digest
from nshot.tasks.prompts import label_words

WITHOUT = {
    "names": Choice("names", "false", "no label names"),
    "unlabelled": Choice("unlabelled", "false", "no unlabelled texts"),
    "tuning": Choice("tuning", "false", "no tuning"),
}
"""The parts that a setting turns off."""


class Settings(Frozen):
    names: bool = True
    unlabelled: bool = True
    tuning: bool | None = None
    """Left out, it is on, except in cross-validation, whose many fits would take too long."""
    descriptions: dict[str, str] = {}
    precision: Precision = "mixed"


class Options(Frozen):
    names: bool
    unlabelled: bool
    tuning: bool
    words: dict[str, str]
    """The task's own words for labels that are codes, such as `location` for LOC."""
    descriptions: dict[str, str]
    published: bool
    """Whether the model is a sentence encoder, which is then used as its makers publish it."""
    precision: Precision


def unlabelled_wanted(labels: int) -> int:
    return min(max(1000, 40 * labels), 5000)


class QuickFit(Method[Settings, Options]):
    name = "quickfit"
    title = "QuickFit"
    explanation = (
        "It learns from the names of the labels, the labelled examples and unlabelled texts, and briefly tunes a "
        "sentence encoder where that helps."
    )
    colour = "#D55E00"
    default_for = ("classification",)
    model_role = "encoder"
    default_model = PROTOTYPES.default_model
    settings_type = Settings
    options_type = Options
    fewest_shots = 0
    shots_for_own_data = (0, 1, 4, 16, 64, "max")

    def design(self, cell: Cell[Settings]) -> Design[Options]:
        settings, labels = cell.settings, cell.data.labels
        for label in settings.descriptions.keys() - set(labels):
            raise unknown("label", label, labels, " among the descriptions")
        options = Options(
            names=settings.names,
            unlabelled=settings.unlabelled,
            tuning=not cell.is_one_of_many if settings.tuning is None else settings.tuning,
            words={label: word for label, word in label_words(cell.data.task).items() if word != label},
            descriptions=settings.descriptions,
            published=cell.model.is_sentence_encoder(),
            precision=settings.precision,
        )
        if not cell.shots:
            _check_names(options, labels)
        notes = []
        if used := self.besides_labels([WITHOUT[part] for part in WITHOUT if not getattr(options, part)]):
            notes.append(f"It also used {used}.")
        if settings.tuning is None and not options.tuning:
            notes.append("The encoder was not tuned, to keep cross-validation quick.")
        wanted = unlabelled_wanted(len(labels)) if settings.unlabelled else 0
        return Design(options=options, unlabelled_texts=wanted, notes=tuple(notes))

    def choices(self, options: Options, circumstances: Circumstances) -> list[Choice]:
        found = [WITHOUT[part] for part in ("names", "unlabelled") if not getattr(options, part)]
        if circumstances.given.get("tuning") is not None and not options.tuning:
            found.append(WITHOUT["tuning"])
        if options.descriptions:
            found.append(Choice("descriptions", digest(options.descriptions), "labels described"))
        if options.precision == "float32":
            found.append(Choice("precision", "float32", "float32"))
        return found

    def besides_labels(self, choices: Sequence[Choice]) -> str:
        parts = {"names": "label names", "unlabelled": "unlabelled texts"}
        return " and ".join(words for part, words in parts.items() if WITHOUT[part] not in choices)

    def learner(self, setup: Setup[Options]) -> Learner[Options]:
        from nshot.methods.quickfit.learner import QuickFitLearner

        return QuickFitLearner(setup)


def _check_names(options: Options, labels: Sequence[str]) -> None:
    if not options.names:
        raise Skipped("With no shots, QuickFit has only the names to learn from. Turn them on, or use 1 shot or more.")
    said = names.sentences(labels, options.words, options.descriptions, names.COMPARED)
    if silent := [label for label in labels if not said[label]]:
        raise Skipped(
            f"With no shots, QuickFit needs names that mean something, and {silent[0]!r} is a code. Describe each "
            "category, or give it a labelled example."
        )


QUICKFIT = QuickFit()
