"""The command that answers one prompt."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nshot import progress
from nshot.cli.flags import Format, OutputFormat
from nshot.errors import NshotError, unknown


def prompt(
    query: Annotated[str | None, Argument(help="The input to solve.")] = None,
    directive: Annotated[str | None, Option(help="The instruction.")] = None,
    demonstration: Annotated[
        list[str] | None, Option("--demonstration", "-d", help="As 'Haus => house'. Repeat it.")
    ] = None,
    demonstrations: Annotated[Path | None, Option(help="A file with one on each line, or with tabs.")] = None,
    labels: Annotated[str | None, Option(help="With commas. Without any, the model writes its answer.")] = None,
    pair: Annotated[str | None, Option(help="The query's second text, for a template with {pair}.")] = None,
    template: Annotated[str | None, Option(help=r"Default: '{text} =>'. \n is a line break.")] = None,
    preset: Annotated[str | None, Option(help="Start from one of the playground's, such as 'Topic, German'.")] = None,
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct",
    endpoint: Annotated[str | None, Option(help="An OpenAI-compatible server that has the model.")] = None,
    calibrate: Annotated[bool, Option(help="Contextual calibration.")] = False,
    output: OutputFormat = Format.table,
) -> None:
    """Answer one prompt, with none of its demonstrations and then with more and more."""
    import pandas as pd

    from nshot.cli.output import print_table
    from nshot.drafts import draft as drafts
    from nshot.drafts.live import by_server, by_shots
    from nshot.formats.text import read_text
    from nshot.methods.in_context.server_prompting import modes_for
    from nshot.models.hub import find_model
    from nshot.models.server.endpoint import Endpoint
    from nshot.models.server.model import ServerModel
    from nshot.models.server.replies import Replies
    from nshot.models.shared import Shared

    if preset and preset not in drafts.presets():
        raise unknown("preset", preset, drafts.presets())
    shown = drafts.read_demonstrations(read_text(demonstrations)) if demonstrations else []
    shown += drafts.read_demonstrations("\n".join(demonstration or []))
    given = {
        "text": query,
        "pair": pair,
        "directive": directive,
        "template": template and template.replace(r"\n", "\n"),
        "labels": labels and drafts.read_labels(labels),
        "demonstrations": tuple(shown) or None,
        "calibrate": calibrate,
    }
    start = drafts.presets()[preset] if preset else drafts.Draft()
    draft = start.model_copy(update={name: value for name, value in given.items() if value is not None})
    if any(own.pair for own in shown) and not draft.has_pairs:
        raise NshotError("The demonstrations have three columns, and the template has no {pair}. Add it to --template.")
    draft.check(drafts.LOCAL_CHARACTERS)
    if endpoint:
        server = ServerModel.probed(Endpoint(endpoint, model, Replies(None)), modes_for(draft.labels), False)
        answers = by_server(draft, server)
    else:
        answers = by_shots(draft, find_model(model), Shared())
    progress.say(draft.rendered() + "\n")
    if any(answer.is_cut for answer in answers.values()):
        progress.say(f"Answers are cut at {draft.max_tokens} tokens.")
    rows = [
        {"shots": count, "answer": answer.text}
        | {f"p({name})": round(p, 4) for name, p in answer.probabilities.items()}
        for count, answer in answers.items()
    ]
    print_table(pd.DataFrame(rows), output)
