"""The description of the transfer method."""

from nshot import languages
from nshot.errors import require
from nshot.example import WORD_KINDS
from nshot.methods.learner import Learner, Setup, tokens_in
from nshot.methods.method import Cell, Choice, Circumstances, Design, Method
from nshot.methods.transfer import recipes
from nshot.methods.transfer.recipes import Options, Settings


class Transfer(Method[Settings, Options]):
    name = "transfer"
    title = "transfer"
    explanation = "An encoder is fine-tuned on English data first, and then adapted with the labelled examples."
    colour = "#0072B2"
    kinds = ("classification", *WORD_KINDS)
    default_for = WORD_KINDS
    model_role = "encoder"
    default_model = "google-bert/bert-base-multilingual-cased"
    settings_type = Settings
    options_type = Options
    fewest_shots = 0
    shots_for_own_data = (0,)
    has_cheap_seeds = False

    def usual_setting(self, shots: int | None) -> str:
        return "few-shot-transfer" if shots else "zero-shot-transfer"

    def design(self, cell: Cell[Settings]) -> Design[Options]:
        settings, data, task = cell.settings, cell.data, cell.data.task
        require(task.kind == "parsing" or not settings.gold_pos, "gold_pos applies to parsing only.")
        adaptation = settings.adaptation or recipes.usual_adaptation(task.id, task.kind)
        require(task.kind == "classification" or adaptation != "top-layer", "top-layer adapts classifiers only.")
        trains_itself = task.is_own and len(task.languages) == 1
        source_language = settings.source_language or ("own" if trains_itself else "en")
        if source_language == "own":
            source_language = cell.language
        source = data.trainer_for(source_language)
        source.task.check_language(source_language)
        if task.kind != "entities":
            strange = sorted({*data.labels} - {*source.labels})
            require(not strange, f"{source.task.id}, which trains the model, lacks the labels {', '.join(strange)}.")

        grid = settings.grid(task.id, task.kind)
        if source.task.is_own and not settings.epochs:
            tokens = tokens_in(source.split(source_language, "train"))
            grid = tuple(recipes.lengthened(point, tokens) for point in grid)
        selection_language = None
        if len(grid) > 1:
            selection_language = cell.language if settings.select_on == "target" else source_language
        else:
            require(settings.select_on == "source", "select_on = target needs a grid, such as recipe = paper.")

        # Examples that it was trained on teach it nothing more, and adapting to them lowers its score.
        knows_the_support = cell.support_language == source_language and task.support_splits[0] == "train"
        adapts = bool(cell.shots) and not knows_the_support
        setting = None
        if _is_in_language(source_language, cell.language, task.is_own):
            setting = "translate-train" if task.translated_train else "in-language"
        options = Options(
            source_task=source.task.id,
            source_language=source_language,
            labels=source.labels if source.task.is_own else None,
            grid=grid,
            selection_language=selection_language,
            gold_pos=settings.gold_pos,
            precision=settings.precision,
            adaptation=adaptation if adapts else None,
            counts_entities=(adapts and adaptation == "head" and task.kind == "entities") or None,
            drops_bare_spaces=(task.kind in WORD_KINDS and not cell.model.has_word_pieces()) or None,
        )
        return Design(
            options=options,
            setting=setting,
            source_language=source_language,
            selection_language=selection_language,
            reads_gold_tags=settings.gold_pos,
        )

    def choices(self, options: Options, circumstances: Circumstances) -> list[Choice]:
        source, task = options.source_language, circumstances.task
        task_id = task.id if task else ""
        recipe, overrides = recipes.nearest(options.grid, task_id, circumstances.kind)
        if task is None and "epochs" not in circumstances.given:  # a small file is trained for longer by default
            overrides.pop("epochs", None)
        found = []
        if recipe != recipes.DEFAULT:
            found.append(Choice("recipe", recipe, f"{recipe} recipe"))
        if source != "en" and not _is_in_language(source, circumstances.language, task is None):
            found.append(Choice("source_language", source, f"from {languages.name(source)}"))
        if options.selection_language not in (None, source):
            found.append(Choice("select_on", "target", "selected on target dev"))
        if options.gold_pos:
            found.append(Choice("gold_pos", "true", "gold POS"))
        if options.adaptation and options.adaptation != recipes.usual_adaptation(task_id, circumstances.kind):
            found.append(Choice("adaptation", options.adaptation, f"{options.adaptation.replace('-', ' ')} adapted"))
        if options.precision == "float32":
            found.append(Choice("precision", "float32", "float32"))
        if seed := options.grid[0].seed:
            found.append(Choice("training_seed", str(seed), f"training seed {seed}"))
        return found + [Choice(name, str(v), f"{name.replace('_', ' ')} {v}") for name, v in overrides.items()]

    def learner(self, setup: Setup[Options]) -> Learner[Options]:
        from nshot.methods.transfer.learner import TransferLearner

        return TransferLearner(setup)


def _is_in_language(source_language: str, language: str, own_data: bool) -> bool:
    """The papers list English among the zero-shot results, and so do the built-in tasks."""
    return source_language == language and (language != "en" or own_data)


TRANSFER = Transfer()
