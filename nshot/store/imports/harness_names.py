"""Reads the language from a harness task's name, where that is plain.

Many names only seem to end in a language: agieval_lsat_ar is analytical reasoning, and xnli_eu_mt is Basque.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nshot import languages
from nshot.store.imports.score import language_code
from nshot.tasks import all_tasks

_MULTILINGUAL = re.compile(
    r"(xnli|xcopa|xstorycloze|xwinograd|xquad|paws|pawsx|mgsm_(?:direct|en_cot|native_cot)|m_mmlu|global_mmlu(?:_full)?"
    r"|arc|arc_challenge_mt|hellaswag|lambada_openai_mt|lambada_mt)_([a-z]{2})(?:_(\w+))?"
)
"""The harness's families that have a task for each language. Whatever follows the language is a variant."""
_SUFFIXED = re.compile(r"(.+?)_([a-z]{2}|[a-z]{3}_[A-Z][a-z]{3})(-[\d.-]+)?")
FEWEST_SIBLINGS = 3
"""So many tasks whose names differ only in a language code are a multilingual family too."""


class NamedTask(NamedTuple):
    task: str
    language: str | None
    variant: str = ""


def named_tasks(names: Sequence[str], given: Mapping[str, str]) -> dict[str, NamedTask]:
    """`given` has the user's language for a task's name. Under the empty name, it has one that replaces any guess."""
    codes = {name: language_code(code, "The language") for name, code in given.items()}
    wordings = {name: re.sub(r"_p\d+$", "", name) for name in names}
    tasks = {}
    for name, bare in wordings.items():
        stated, guess = _stated(bare), _suffixed(bare)
        if stated:
            task = stated._replace(language=codes.get(name, stated.language))
        elif code := codes.get(name) or codes.get(""):
            task = guess if guess and guess.language == code else NamedTask(bare, code)
        else:
            task = guess if guess and _is_plain(guess, set(wordings.values())) else NamedTask(bare, None)
        tasks[name] = task if bare == name else task._replace(variant=f"prompt {name.rpartition('_')[2]}")
    return tasks


def _stated(name: str) -> NamedTask | None:
    """The task and its language, where the name leaves no doubt."""
    if (known := _MULTILINGUAL.fullmatch(name)) and (code := _code(known[2])):
        return NamedTask(known[1], code, known[3] or "")
    if (declared := all_tasks().get(name)) and len(declared.languages) == 1:
        return NamedTask(name, declared.languages[0])
    guess, has_script = _suffixed(name), re.search("_[a-z]{3}_[A-Z][a-z]{3}", name)
    return guess if guess and (has_script or guess.task in all_tasks()) else None


def _is_plain(guess: NamedTask, names: set[str]) -> bool:
    siblings = [_suffixed(name) for name in names if name.rpartition("_")[0] == guess.task]
    is_common = any(guess.language in task.languages for task in all_tasks().values())
    return all(siblings) and ((is_common and "_" not in guess.task) or len(siblings) >= FEWEST_SIBLINGS)


def _suffixed(name: str) -> NamedTask | None:
    suffix = _SUFFIXED.fullmatch(name)
    if not (suffix and (code := _code(suffix[2]))):
        return None
    script = suffix[2].partition("_")[2]
    return NamedTask(suffix[1], code, "" if script in ("", languages.script_code(code)) else f"{script} script")


def _code(suffix: str) -> str | None:
    return languages.code_of("ja" if suffix == "jp" else suffix)
