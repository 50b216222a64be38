"""The description of the in-context method."""

from collections.abc import Sequence

from nshot import paths
from nshot.errors import require
from nshot.example import Example
from nshot.methods.in_context.learner import PromptLearner
from nshot.methods.in_context.server_prompting import modes_for
from nshot.methods.in_context.settings import Options, Settings, changed_parts, prompt_changes, prompt_for
from nshot.methods.learner import Learner, Setup
from nshot.methods.method import Cell, Choice, Circumstances, Design, Method, Scope
from nshot.models.hub import ModelRef
from nshot.models.known import facts
from nshot.models.server.endpoint import checked_address
from nshot.models.server.model import ServerModel
from nshot.models.server.replies import Replies
from nshot.spec import digest
from nshot.tasks import Task
from nshot.tasks.prompts import Prompt, declared_variants


class InContext(Method[Settings, Options]):
    name = "in-context"
    title = "prompting"
    explanation = "A language model reads the labelled examples in its prompt, and no weights change."
    colour = "#009E73"
    kinds = ("classification", "multiple-choice", "translation")
    default_for = ("translation",)
    model_role = "language model"
    default_model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    settings_type = Settings
    options_type = Options
    fewest_shots = 0
    shots_for_own_data = (0, 1, 4)
    has_cheap_seeds = False

    def find_model(self, name: str | None, settings: Settings) -> ModelRef:
        """Two servers may give one name to different weights, so a hash of the address stands for the revision."""
        if not settings.endpoint:
            return super().find_model(name, settings)
        require(name, "An endpoint needs the name that the server knows the model by.", "model")
        return ModelRef(str(name), digest(checked_address(settings.endpoint)))

    def expand(self, task: Task, settings: Settings) -> list[Settings]:
        prompts = settings.prompts
        if prompts == "all":
            variants = declared_variants(task.id)
            require(variants, f"{task.id} has one prompt only. Give your own: prompts = [{{ directive = ... }}, ...]")
            prompts = ({}, *variants)
        return [settings.model_copy(update=prompt_changes(changes)) for changes in prompts or [{}]]

    def design(self, cell: Cell[Settings]) -> Design[Options]:
        settings, task = cell.settings, cell.data.task
        translates = task.kind == "translation"
        require(translates or settings.direction == "to-english", "direction applies to translation only.")
        require(settings.endpoint or not settings.scoring, "scoring applies to an endpoint only.")
        require(settings.demonstrations or not settings.retrieval, "Set `demonstrations` too: how many to retrieve.")
        for language in settings.by_language:
            task.check_language(language)

        prompt = prompt_for(settings, cell.data, cell.language)
        words = sorted(prompt.word(label) for label in cell.data.labels)
        options = Options(
            prompt=prompt,
            direction=settings.direction if translates else None,
            dtype=settings.dtype,
            nested_labels=any(map(str.startswith, words[1:], words)) or None,
            thinking="off" if prompt.chat else None,
            demonstrations=settings.demonstrations,
            retrieval=settings.retrieval or ("similar" if settings.demonstrations else None),
        )
        usual_mode = "generation" if translates else "likelihood"
        if settings.endpoint:
            options = _as_served(options, cell, words)
        notes = []
        if options.scoring not in (None, usual_mode):
            notes.append(f"The server's answers were scored by {options.scoring}, and not by {usual_mode}.")
        if task.id in facts(cell.model.name).trained_on:
            notes.append("The model was instruction-tuned on this task, so even zero shots are supervised.")
        if options.demonstrations:
            notes.append(f"The shots are a pool, of which a prompt shows at most {options.demonstrations}.")
        return Design(options=options, scoring_mode=options.scoring or usual_mode, notes=tuple(notes))

    def prompt_of(self, options: Options) -> Prompt:
        return options.prompt

    def demonstrations_of(
        self, options: Options, support: Sequence[Example], query: Example, room: int | None = None
    ) -> Sequence[Example]:
        [shown] = options.shown(support, [query])
        if room is None:
            return shown
        return shown[len(shown) - room :] if options.retrieval == "similar" else shown[:room]

    def scope(self, options: Options) -> Scope:
        return Scope(from_english=options.direction == "from-english")

    def choices(self, options: Options, circumstances: Circumstances) -> list[Choice]:
        found = []
        if options.direction == "from-english":
            found.append(Choice("direction", options.direction, "from English"))
        if options.prompt.chat:
            found.append(Choice("chat", "true", "chat"))
        if count := options.demonstrations:
            caption = f"{count} {'most similar' if options.retrieval == 'similar' else 'random'} demonstrations"
            found.append(Choice("demonstrations", f"{count} {options.retrieval}", caption, is_shown_alone=True))
        if changes := changed_parts(options, circumstances):
            found.append(Choice("prompt", digest(changes), f"prompt {digest(changes)[:6]}"))
        if options.thinking == "on":
            found.append(Choice("thinking", "on", "thinking"))
        if options.dtype not in (None, "float32"):
            found.append(Choice("dtype", str(options.dtype), str(options.dtype)))
        return found

    def learner(self, setup: Setup[Options]) -> Learner[Options]:
        settings, options, server = setup.settings, setup.options, None
        if isinstance(settings, Settings) and options.scoring:
            endpoint = settings.server(setup.model.name, Replies(setup.shared.path(paths.REPLIES)))
            server = ServerModel(endpoint, options.scoring, options.api == "chat", options.thinking)
        return PromptLearner(setup, server)


def _as_served(options: Options, cell: Cell[Settings], label_words: list[str]) -> Options:
    """Asks the server what it can do."""
    modes, asked = modes_for(label_words), cell.settings.scoring
    if cell.data.task.kind != "classification":
        modes = [mode for mode in modes if mode != "top-k"]
    require(asked in (None, *modes), f"These answers cannot be told apart by {asked}. Use {' or '.join(modes)}.")
    endpoint = cell.settings.server(cell.model.name, Replies(paths.checkpoints() / paths.REPLIES))
    server = ServerModel.probed(endpoint, [asked] if asked else modes, chat_only=bool(options.prompt.chat))
    found = {
        "dtype": None,
        "scoring": server.mode,
        "api": "chat" if server.chat else "completions",
        "nested_labels": options.nested_labels if server.mode == "likelihood" else None,
        "thinking": server.thinking,
    }
    return options.model_copy(update=found)


IN_CONTEXT = InContext()
