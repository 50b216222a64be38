"""Widgets whose values live in the URL.

Streamlit's own binding writes labels and leaves defaults out, so its links change meaning when either changes.
These write ids, always.
"""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from nshot.export.writers import escape_markdown
from nshot.store.catalogue import replacements

Label = Callable[[str], str]


def begin(page: str) -> None:
    """Decides whether the URL or the widgets are newer: the URL after a fresh link, or the back button."""
    state = st.session_state
    url = _url()
    # Clicking on another page empties the URL, and that must not clear the filters.
    navigated = url != state.get("written") and (bool(url) or page == state.get("page", page))
    state["url_is_newer"] = navigated and not state.pop("widget_changed", False)
    state.update(page=page, written=url, widget_changed=False, view={}, unpublished=set())


def asked(name: str) -> list[str] | None:
    """A parameter's values in a link that has just been opened, and otherwise None."""
    if not st.session_state["url_is_newer"]:
        return None
    return list(dict.fromkeys(replacements().get(value, value) for value in st.query_params.get_all(name)))


def values(name: str, known: Sequence[str], default: Sequence[str] = (), scope: str = "") -> list[str]:
    """A parameter's current values. They start again from `default` when `scope` changes."""
    if (wanted := asked(name)) is None:
        held = st.session_state.get(_key(name, scope))
        wanted = (held or [""]) if isinstance(held, list) else [str(held)]
    elif unknown := [value for value in wanted if value and value not in known]:
        left_out(name, ", ".join(unknown))
    return [] if wanted == [""] else [value for value in wanted if value in known] or list(default)


def left_out(name: str, value: str) -> None:
    shown = escape_markdown(value[:200])
    st.warning(f"The link's {name} “{shown}” is unknown or has no results here, so it was left out. Choose another.")


def several(
    title: str, name: str, options: Sequence[str], current: list[str], label: Label, scope: str = "", **style: Any
) -> list[str]:
    """With a scope, it has a default, so the link must say when nothing is chosen."""
    keep(name, current, scope)
    st.multiselect(title, options, format_func=label, key=_key(name, scope), on_change=changed, **style)
    write(name, [""] if scope and not current else current)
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


def score(title: str, name: str, default: int, scope: str, **style: Any) -> int:
    [current, *_] = values(name, [str(n) for n in range(101)], [str(default)], scope) or [str(default)]
    keep(name, int(current), scope)
    st.slider(title, 0, 100, key=_key(name, scope), on_change=changed, **style)
    write(name, [str(current)])
    return int(current)


def keep(name: str, current: object, scope: str = "") -> None:
    """Streamlit would forget the value on a page that does not draw its widget."""
    st.session_state[_key(name, scope)] = current


def write(name: str, current: list[str]) -> None:
    """Puts a parameter in the address bar and in the share link."""
    pin(name, current)
    if st.query_params.get_all(name) != current:
        if current:
            st.query_params[name] = current
        else:
            del st.query_params[name]
        st.session_state["written"] = _url()


def pin(name: str, current: Sequence[str]) -> None:
    """Puts a parameter in the share link alone: one that the page chose, and might choose otherwise another day."""
    st.session_state["view"][name] = list(current)


def _key(name: str, scope: str) -> str:
    return f"link-{name}-{scope}" if scope else f"link-{name}"


def changed() -> None:
    """A widget's callback. A quick second click still carries the old URL, which must not undo the first."""
    st.session_state["widget_changed"] = True


def _url() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}
