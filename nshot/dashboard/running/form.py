"""The widgets that describe an experiment. A link can fill them in, with listed models only."""

from typing import Any

import streamlit as st

from nshot import languages
from nshot.dashboard import links
from nshot.dashboard.running.order import Order
from nshot.dashboard.server import is_local
from nshot.methods import METHODS
from nshot.methods.quickfit.method import QUICKFIT
from nshot.models.known import facts, known_models
from nshot.models.shared import Role
from nshot.report import labels
from nshot.tasks import all_tasks

SHOTS = tuple(map(str, (0, 1, 2, 4, 5, 8, 10, 16, 32, 50, 64, 100)))
MOST_SEEDS = 20
ROLES: dict[Role, str] = {"encoder": "Encoders", "language model": "Language models"}


def order() -> Order:
    with st.container(horizontal=True):
        task = all_tasks()[links.one("Task", "task", list(all_tasks()), labels.task_title, "sib200", "run", width=280)]
        scope, codes = f"run-{task.id}", sorted(task.languages, key=languages.name)
        chosen = links.values("language", codes, ["de" if "de" in codes else codes[0]], scope)
        links.several("Languages", "language", codes, chosen, languages.name, scope, says_none=True, placeholder="All")

    able = [name for name, method in METHODS.items() if task.kind in method.kinds]
    with st.container(horizontal=True):
        methods = links.values("method", able, [QUICKFIT.name] if QUICKFIT.name in able else able[:1], scope)
        explained = "\n\n".join(labels.methods_explained())
        headings = {name: METHODS[name].heading for name in able}
        links.several("Methods", "method", able, methods, headings.__getitem__, scope, says_none=True, help=explained)
        models = _models([role for role in ROLES if any(METHODS[name].model_role == role for name in methods)])

    with st.container(horizontal=True):
        shots = links.values("shots", SHOTS, ["0", "4", "16"], "run")
        links.several("Shots", "shots", SHOTS, shots, str, "run", says_none=True, help=labels.TERMS["shots"])
        explained = "Each is another draw of the labelled examples, with its own seed. More give a narrower interval."
        seeds = links.number("Support sets", "seeds", 3, MOST_SEEDS, "run", least=1, width=140, help=explained)
    by_method = {name: models.get(METHODS[name].model_role, ()) for name in methods}
    return Order(task.id, tuple(chosen), by_method, tuple(sorted(map(int, shots))), seeds)


def _models(roles: list[Role]) -> dict[Role | None, tuple[str, ...]]:
    """The sidebar's filters have one parameter for both kinds of model, and so has a link from an empty view."""
    chosen: dict[Role | None, tuple[str, ...]] = {}
    asked = links.asked("model")
    for role in roles:
        listed, scope = known_models(role), f"run-{role}"
        current = links.held("model", scope) if asked is None else [name for name in asked if name in listed]
        style: dict[str, Any] = {"placeholder": "The method's default", "accept_new_options": is_local()}
        options = list(dict.fromkeys([*listed, *current]))
        links.several(ROLES[role], "model", options, current, lambda name: facts(name).name, scope, **style)
        chosen[role] = tuple(current)
    used = [name for own in chosen.values() for name in own]
    links.write("model", [name for name in used if any(name in known_models(role) for role in roles)])
    if unused := [name for name in asked or () if name not in used]:
        links.left_out("model", ", ".join(unused))
    return chosen
