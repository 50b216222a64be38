"""Widgets whose values live in the page's address, and last while the visitor is on other pages.

Streamlit's own binding writes labels and leaves defaults out, so its links change meaning when either changes.
These write ids, always.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from nshot.export.writers import escape_markdown
from nshot.store.catalogue import replacements

Label = Callable[[str], str]
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def begin(page: str) -> None:
    """Decides whether the address or the widgets are newer: the address after a fresh link, or the back button."""
    state, url = st.session_state, _url()
    same_page = page == state.get("page", page)
    # A click on another page empties the address, and that must not clear the visitor's choices.
    navigated = url != state.get("sent_by_browser") if same_page else bool(url)
    state["url_is_newer"] = navigated and not state.get("widget_changed")
    state.update(page=page, sent_by_browser=url, view={}, address={}, unpublished=set())
    state.setdefault("choices", {})


def finish() -> None:
    """Writes the address once, so that one action makes one entry in the browser's history.

    Streamlit adds an entry for every write. So on a page that was only opened, a script completes the address.
    """
    state = st.session_state
    address = {name: values for name, values in state["address"].items() if values}
    if state.pop("widget_changed", False) and address != state.get("in_address_bar"):
        st.query_params.from_dict(address)
        state["sent_by_browser"] = address
    state["in_address_bar"] = address
    queries = {"from": urlencode(state["sent_by_browser"], doseq=True), "to": urlencode(address, doseq=True)}
    st.components.v2.component("address", js=_SCRIPT)(key="address-script", data=queries | {"page": state["page"]})


def give_up() -> None:
    """A page has failed. The next address that the browser sends must count, or Back would not leave the failure."""
    st.session_state.update(widget_changed=False, sent_by_browser=None)


def asked(name: str) -> list[str] | None:
    """A parameter's values in a link that has just been opened, and otherwise None."""
    if not st.session_state["url_is_newer"]:
        return None
    return list(dict.fromkeys(replacements().get(value, value) for value in st.query_params.get_all(name)))


def values(
    name: str, known: Sequence[str], default: Sequence[str] = (), scope: str = "", aliases: Mapping[str, str] = {}
) -> list[str]:
    """A parameter's current values. Each `scope` has its own, which start from `default`."""
    if (wanted := asked(name)) is None:
        wanted = [""] if _held(name, scope) == [] else held(name, scope)
    else:
        wanted = list(dict.fromkeys(aliases.get(value, value) for value in wanted))
        if unknown := [value for value in wanted if value and value not in known]:
            left_out(name, ", ".join(unknown))
    return [] if wanted == [""] else [value for value in wanted if value in known] or list(default)


def held(name: str, scope: str) -> list[str]:
    """What a widget holds, with anything that the visitor has typed into it."""
    value = _held(name, scope)
    if value is None:
        return []
    return value if isinstance(value, list) else [str(value)]


def left_out(name: str, value: str) -> None:
    shown = escape_markdown(value[:200])
    st.warning(f"The link's {name} “{shown}” is unknown or has no results here, so it was left out. Choose another.")


def several(
    title: str,
    name: str,
    options: Sequence[str],
    current: list[str],
    label: Label,
    scope: str = "",
    says_none: bool = False,
    **style: Any,
) -> list[str]:
    """Where choosing nothing is not the default, the address must say so: `says_none` makes it."""
    keep(name, current, scope)
    st.multiselect(title, options, format_func=label, key=_key(name, scope), on_change=changed, **style)
    write(name, [""] if says_none and not current else current)
    return current


def one(
    title: str, name: str, options: Sequence[str], label: Label = str, default: str = "", scope: str = "", **style: Any
) -> str:
    """Shows nothing where there is nothing to choose."""
    default = default if default in options else options[0]
    [current, *_] = values(name, options, [default], scope) or [default]
    if len(options) > 1:
        keep(name, current, scope)
        st.selectbox(title, options, format_func=label, key=_key(name, scope), on_change=changed, **style)
    write(name, [current] if len(options) > 1 else [])
    pin(name, [current])
    return current


def number(title: str, name: str, default: int, most: int, scope: str, least: int = 0, **style: Any) -> int:
    given = [*(asked(name) or ()), str(_held(name, scope))]
    known = [value for value in given if value.isdecimal() and len(value) < 10 and least <= int(value) <= most]
    current = int([*values(name, known, scope=scope), str(default)][0])
    keep(name, current, scope)
    st.number_input(title, least, most, key=_key(name, scope), on_change=changed, **style)
    write(name, [str(current)])
    return current


def switch(title: str, name: str, scope: str) -> bool:
    current = values(name, ["True"], scope=scope) == ["True"]
    keep(name, current, scope)
    st.toggle(title, key=_key(name, scope), on_change=changed)
    write(name, ["True"] if current else [])
    return current


def keep(name: str, current: object, scope: str = "") -> None:
    """Streamlit forgets a widget's value on a page that does not draw it, so there is a second copy."""
    st.session_state[_key(name, scope)] = st.session_state["choices"][_key(name, scope)] = current


def write(name: str, current: Sequence[str]) -> None:
    """Puts a parameter in the address bar and in the share link."""
    st.session_state["address"][name] = list(current)
    pin(name, current)


def pin(name: str, current: Sequence[str]) -> None:
    """Puts a parameter in the share link alone: one that the page chose, and might choose otherwise another day."""
    st.session_state["view"][name] = list(current)


def changed() -> None:
    """A widget's callback. A quick second click still carries the old address, which must not undo the first."""
    st.session_state["widget_changed"] = True


def _held(name: str, scope: str) -> object:
    return st.session_state.get(_key(name, scope), st.session_state["choices"].get(_key(name, scope)))


def _key(name: str, scope: str) -> str:
    return f"link-{name}-{scope}" if scope else f"link-{name}"


def _url() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}
