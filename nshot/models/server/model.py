"""Finds out what a server can do, and words the requests for it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, product
from typing import Literal

from nshot.errors import NshotError, Skipped
from nshot.models.server.endpoint import Endpoint, Failing, Refused, Request
from nshot.models.server.replies import Reply

Mode = Literal["likelihood", "top-k", "generation"]
MODES: tuple[Mode, ...] = ("likelihood", "top-k", "generation")
"""Best first."""
TOP_K = 20
_PROBE = "One, two, three, four,"


@dataclass(frozen=True)
class ServerModel:
    endpoint: Endpoint
    mode: Mode
    chat: bool
    """It is asked through the chat API."""

    @classmethod
    def probed(cls, endpoint: Endpoint, modes: Sequence[Mode], chat_only: bool) -> "ServerModel":
        """The best of the modes that works. A server may ignore an option without saying so, so replies are checked."""
        question = endpoint.key([modes, chat_only])
        if known := endpoint.replies.get([question])[0]:
            return cls(endpoint, *json.loads(known))
        refusal = ""
        for mode, chat in product(modes, [True] if chat_only else [False, True]):
            if mode == "likelihood" and chat:
                continue
            model = cls(endpoint, mode, chat)
            try:
                [reply] = endpoint.ask([model.echo(_PROBE) if mode == "likelihood" else model.request([_PROBE], 1)])
            except Refused as error:
                refusal = f" {error}"
                continue
            except Failing as error:  # it may pass, so a worse mode is not settled on
                raise NshotError(
                    f"{error} It was asked for {mode}: if it fails on that alone, set `scoring`."
                ) from None
            if {"likelihood": reply.echoed, "top-k": len(reply.top) > 1, "generation": True}[mode]:
                endpoint.replies.put(question, json.dumps([mode, chat]))
                return model
        raise Refused(f"The server cannot score {endpoint.model!r} by {' or '.join(modes)}.{refusal}")

    def echo(self, text: str) -> Request:
        return {"prompt": text, "echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 0}

    def request(self, turns: Sequence[str], max_tokens: int, stop: Sequence[str] = ()) -> Request:
        """A plain prompt is one turn."""
        request: Request = {"max_tokens": max_tokens, "temperature": 0}
        if self.chat:
            roles = cycle(["user", "assistant"])
            request["messages"] = [{"role": role, "content": turn} for role, turn in zip(roles, turns, strict=False)]
        else:
            request["prompt"] = turns[0].rstrip(" ")
        if self.mode == "top-k":
            request |= {"logprobs": True, "top_logprobs": TOP_K} if self.chat else {"logprobs": TOP_K}
        return request | ({"stop": list(dict.fromkeys(stop))} if stop and not self.chat else {})

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        replies = self.endpoint.ask(requests)
        _check_uncut(requests, replies)
        return replies


def likelihood(context: Reply, whole: Reply) -> float:
    """Of the tokens that follow the context's. Where one spans the join, it counts as the continuation's."""
    start = context.prompt_tokens or 0
    if start - 1 in context.echoed and whole.echoed.get(start - 1, [None])[0] != context.echoed[start - 1][0]:
        start -= 1
    if start not in whole.echoed:
        raise NshotError("The server did not echo a label's log-probabilities. Set scoring to top-k or generation.")
    return sum(value for position, (_, value) in whole.echoed.items() if position >= start)


def _check_uncut(requests: Sequence[Request], replies: Sequence[Reply]) -> None:
    """Some servers cut a long prompt silently. It then has fewer tokens than words, or all have just a window's."""
    lengths = []
    for request, reply in zip(requests, replies, strict=True):
        text = request.get("prompt") or " ".join(message["content"] for message in request.get("messages", ()))
        if reply.prompt_tokens:
            lengths.append((reply.prompt_tokens, len(text.split())))
    counts = Counter(tokens for tokens, _ in set(lengths))
    cut = [tokens for tokens, words in lengths if tokens < words]
    cut += [
        tokens for tokens, n in counts.items() if tokens >= 2048 and tokens.bit_count() == 1 and n > 2 * len(counts)
    ]
    if cut:
        raise Skipped(f"The server cut the prompts to {cut[0]:,} tokens. Give it a longer context, or use fewer shots.")
