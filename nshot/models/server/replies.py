"""What nshot keeps of a server's reply, and the cache that spares a second payment for it."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from nshot.errors import NshotError
from nshot.spec import Frozen

_REASONING_FIELDS = ("reasoning", "reasoning_content", "thinking")
ECHOED_TOKENS = 256
"""Of an echoed prompt only the end is kept, where the continuation is."""


class Reply(Frozen):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    text: str
    prompt_tokens: int | None
    top: dict[str, float] = {}
    """The likeliest first tokens."""
    echoed: dict[int, tuple[str, float]] = {}
    """By position in the prompt: a token and its log-probability."""
    thinks: bool = False
    """The model began to reason in place of answering."""
    ran_out: bool = False
    """The model used all the tokens that it was allowed."""

    @classmethod
    def of(cls, body: Any, echo: bool) -> "Reply":
        """Raises LookupError, TypeError or ValueError unless it has a documented shape."""
        choice = body["choices"][0]
        text = choice["message"].get("content") if "message" in choice else choice["text"]
        if text is None and not choice.get("finish_reason"):
            raise ValueError("no answer, and no reason why")
        length, found = (body.get("usage") or {}).get("prompt_tokens"), choice.get("logprobs") or {}
        if echo:
            tokens = list(zip(found.get("tokens") or [], found.get("token_logprobs") or [], strict=True))
            length = length or len(tokens[:-1])  # one token was generated
            whole = 1 < length <= len(tokens)
            echoed = {n: tokens[n] for n in range(max(1, length - ECHOED_TOKENS), length)} if whole else {}
            return cls(text="", prompt_tokens=length, echoed=echoed)
        if found.get("content"):  # chat, and llama.cpp's completions
            top = [(entry["token"], entry["logprob"]) for entry in found["content"][0].get("top_logprobs") or []]
        else:
            top = list(((found.get("top_logprobs") or [None])[0] or {}).items())
        message, text = choice.get("message", {}), text or ""
        return cls(
            text=text,
            prompt_tokens=length,
            top=dict(sorted(top, key=lambda entry: entry[1])),
            thinks=any(map(message.get, _REASONING_FIELDS)) or text.lstrip().startswith("<think>"),
            ran_out=choice.get("finish_reason") == "length",
        )


class Replies:
    """By a hash of the address and the whole request. With no file, nothing is kept."""

    def __init__(self, file: Path | None) -> None:
        self._file = file

    def get(self, requests: list[Any]) -> list[str | None]:
        with self._opened() as database:
            rows = (database.execute("SELECT value FROM replies WHERE key = ?", [_key(r)]).fetchone() for r in requests)
            return [row and row[0] for row in rows]

    def put(self, request: Any, value: str) -> None:
        with self._opened() as database:
            database.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", [_key(request), value])

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._file or ":memory:", timeout=60)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, value TEXT)")
                yield database
        except sqlite3.Error as error:
            raise NshotError(f"Could not use the cache of replies, {self._file}: {error}.") from error


def _key(request: Any) -> str:
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
