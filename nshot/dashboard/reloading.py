"""After a push, a host runs the new page scripts in the old process. They must not meet the old modules."""

import sys
import threading
from pathlib import Path

import streamlit as st

_PACKAGE = Path(__file__).resolve().parent.parent
_SOURCES = (".py", ".toml", ".sql", ".js", ".css")


def _last_change() -> int:
    """A pull or an upgrade replaces files, which changes their folders' times. Those are far fewer than the files."""
    return max(folder.stat().st_mtime_ns for folder in _FOLDERS if folder.exists())


def _source_versions() -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in _PACKAGE.rglob("*") if path.suffix in _SOURCES}


_loaded = _source_versions()
_FOLDERS = {path.parent for path in _loaded}
_VERSION = max(_loaded.values())
_checked_at, _lock = _last_change(), threading.Lock()


def drop_changed_modules() -> None:
    """Streamlit's own file watcher would do this, but it imports every lazy module of transformers."""
    global _checked_at
    with _lock:
        if (changed_at := _last_change()) != _checked_at:
            _checked_at = changed_at
            if _source_versions() != _loaded:
                for name in [name for name in sys.modules if name.partition(".")[0] == "nshot"]:
                    del sys.modules[name]
    if sys.modules.get(__name__) is None:
        st.rerun()
    if st.session_state.setdefault("code", _VERSION) != _VERSION:  # it holds objects of the old modules
        st.session_state.clear()
