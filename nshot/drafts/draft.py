"""Everything that a visitor has set in the playground, and its form in a link."""

import base64
import csv
import io
import re
import tomllib
import zlib
from functools import cache
from pathlib import Path

from pydantic import Field

from nshot.errors import NshotError
from nshot.example import Example
from nshot.spec import Frozen
from nshot.tasks.prompts import Prompt

ARROW = "=>"
OTHER_COMMAS = "，、،"
ANSWER_TOKENS, MOST_ANSWER_TOKENS = 24, 256
MOST_DEMONSTRATIONS, MOST_LABELS, LABEL_CHARACTERS = 128, 30, 100
PUBLIC_CHARACTERS, LOCAL_CHARACTERS = 8_000, 200_000
LINK_BYTES = 200_000
"""The most that a link's prompt may unpack to."""


class Demonstration(Frozen):
    text: str = ""
    pair: str = ""
    answer: str = ""


class Draft(Frozen):
    """A link holds every field, so a changed default does not change it."""

    directive: str = ""
    template: str = "{text} =>"
    delimiter: str = " "
    separator: str = "\n"
    labels: tuple[str, ...] = ()
    demonstrations: tuple[Demonstration, ...] = ()
    text: str = ""
    pair: str = ""
    model: str = ""
    max_tokens: int = Field(default=ANSWER_TOKENS, ge=1, le=MOST_ANSWER_TOKENS)
    calibrate: bool = False
    prototypes: bool = False
    """The methods that learn from the demonstrations, such as prototypes, answer too."""

    def packed(self) -> str:
        return base64.urlsafe_b64encode(zlib.compress(self.model_dump_json().encode(), 9)).decode().rstrip("=")

    @classmethod
    def unpacked(cls, packed: str) -> "Draft | None":
        try:
            draft = cls.model_validate_json(
                zlib.decompressobj().decompress(base64.urlsafe_b64decode(packed + "=="), LINK_BYTES)
            )
        except (ValueError, zlib.error):
            return None
        return draft if len(draft.demonstrations) <= MOST_DEMONSTRATIONS else None

    @property
    def has_pairs(self) -> bool:
        return "{pair}" in self.template

    @property
    def prompt(self) -> Prompt:
        layout = self.model_dump(include={"template", "delimiter", "separator"})
        words = {label: label for label in self.labels}
        return Prompt(directive=self.directive.strip(), label_words=words, max_tokens=self.max_tokens, **layout)

    @property
    def query(self) -> Example:
        return Example(text=self.text.strip().removesuffix(ARROW).strip(), pair=self._pair(self.pair))

    @property
    def support(self) -> list[Example]:
        """The filled-in demonstrations. An answer that is one of the labels takes that label's spelling."""
        spelled = {label.casefold(): label for label in self.labels}
        support = []
        for shown in self.demonstrations:
            text, answer = shown.text.strip(), shown.answer.strip()
            if text or answer:
                label = spelled.get(answer.casefold(), "")
                support.append(Example(text=text, pair=self._pair(shown.pair), label=label, answers=(label or answer,)))
        return support

    def _pair(self, typed: str) -> str:
        return typed.strip() if self.has_pairs else ""

    def rendered(self, shots: int | None = None) -> str:
        prompt = self.prompt
        return prompt.render(
            [prompt.demonstration(example, self.labels) for example in self.support[:shots]], self.query
        )

    def check(self, most_characters: int) -> None:
        rows = [*self.demonstrations, Demonstration(text=self.text, pair=self.pair)]
        # Counted without rendering, since a template may repeat {text}.
        repeats = max(1, self.template.count("{text}"), self.template.count("{pair}"))
        layout = len(self.template.replace("{text}", "").replace("{pair}", "") + self.delimiter + self.separator)
        size = len(self.directive) + sum(repeats * len(row.text + row.pair) + len(row.answer) + layout for row in rows)
        if size > most_characters:
            raise NshotError(
                f"The prompt has {size:,} characters, and the limit here is {most_characters:,}. Shorten it."
            )
        if len(self.demonstrations) > MOST_DEMONSTRATIONS:
            raise NshotError(f"Give at most {MOST_DEMONSTRATIONS} demonstrations. For more, use `nshot run`.")
        if not self.query.text:
            raise NshotError("The query is empty. Type the input that the model should answer.")
        if "{text}" not in self.template or not self.separator:
            raise NshotError("The template needs {text}, and the separator cannot be empty.")
        if len(self.labels) == 1:
            raise NshotError(
                "Give two labels or more, separated by commas. With none, the model writes its own answer."
            )
        if len(self.labels) > MOST_LABELS or any(not 0 < len(label) <= LABEL_CHARACTERS for label in self.labels):
            raise NshotError(f"Give at most {MOST_LABELS} labels, of at most {LABEL_CHARACTERS} characters each.")
        for number, row in enumerate(self.demonstrations, start=1):
            if bool(row.text.strip()) != bool(row.answer.strip()):
                raise NshotError(f"Demonstration {number} needs both an input and an answer. Fill it in, or remove it.")


def read_labels(typed: str) -> tuple[str, ...]:
    """Labels are separated by commas, of any script. A label with a comma in it is quoted."""
    typed = re.sub(f'"[^"]*"|([{OTHER_COMMAS}])', lambda found: "," if found[1] else found[0], typed)
    cells = [cell.strip() for row in csv.reader(typed.splitlines(), skipinitialspace=True) for cell in row]
    first_spellings = {cell.casefold(): cell for cell in reversed(cells)}
    return tuple(dict.fromkeys(first_spellings[cell.casefold()] for cell in cells if cell))


def typed_labels(labels: tuple[str, ...]) -> str:
    return ", ".join(
        '"' + label.replace('"', '""') + '"' if {*',"', *OTHER_COMMAS} & set(label) else label for label in labels
    )


def read_demonstrations(pasted: str) -> list[Demonstration]:
    """`input => answer` on each line, or a spreadsheet's two columns. With three, the second is the pair."""
    if "\t" in pasted and ARROW not in pasted:
        rows = list(csv.reader(io.StringIO(pasted, newline=""), delimiter="\t"))
    else:
        rows = [[*line.rpartition(ARROW)[0].split("\t"), line.rpartition(ARROW)[2]] for line in pasted.split("\n")]
    found = []
    for number, row in enumerate(rows, start=1):
        cells = [cell.strip() for cell in row if cell.strip()]
        if len(cells) in (2, 3):
            found.append(Demonstration(text=cells[0], pair=cells[1] if len(cells) == 3 else "", answer=cells[-1]))
        elif cells:
            raise NshotError(f"Line {number} needs an input and an answer, as in: Haus {ARROW} house")
    return found


@cache
def presets() -> dict[str, Draft]:
    declared = tomllib.loads(Path(__file__).with_name("presets.toml").read_text(encoding="utf-8"))
    return {
        name: Draft(**fields | {"demonstrations": read_demonstrations(fields["demonstrations"].replace(" | ", "\t"))})
        for name, fields in declared.items()
    }
