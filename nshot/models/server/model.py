"""Finds out what a server can do, and words the requests for it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, product
from typing import Literal

from nshot.errors import NshotError, Skipped, require
from nshot.models.server.endpoint import Crashing, Endpoint, Failing, Refused, RequestBody
from nshot.models.server.replies import Reply

Mode = Literal["likelihood", "top-k", "generation"]
MODES: tuple[Mode, ...] = ("likelihood", "top-k", "generation")
"""Best first."""
TOP_K = 20
_PROBE, _PROBE_TOKENS = "One, two, three, four,", 8
"""The probe's answer is long enough to show whether the model thinks first."""
_BARE_PROBE, _BARE_TOKENS = "a", 3
"""Without a template, one letter has at most an opening token and a space beside it."""
THINKING_TOKENS = 4096
_THINKING_OFF = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
"""Ollama takes the first. vLLM and llama.cpp pass the second to the chat template."""
_THINKS = "The model thinks before it answers, and the server would not turn that off. Choose another model."


@dataclass(frozen=True)
class ServerModel:
    endpoint: Endpoint
    mode: Mode
    chat: bool
    """The model is asked through the chat API."""
    thinking: Literal["off", "on"] | None = None
    """Set for a model that would think before it answers. It is told not to, except for OpenAI's reasoning models."""

    @classmethod
    def probed(cls, endpoint: Endpoint, modes: Sequence[Mode], chat_only: bool) -> "ServerModel":
        """The best of the modes that works. A server may ignore an option without saying so, so replies are checked."""
        question = endpoint.key([modes, chat_only, _PROBE_TOKENS, _BARE_PROBE])
        if known := endpoint.replies.get([question])[0]:
            return cls(endpoint, *json.loads(known))
        refusal = ""
        for mode, chat in product(modes, [True] if chat_only else [False, True]):
            if mode == "likelihood" and chat:
                continue
            model = cls(endpoint, mode, chat)
            try:
                model, reply = model._probe()
            except Refused as error:
                refusal = f" {error}"
                continue
            except Failing as error:  # it may pass, so a worse mode is not settled on
                if isinstance(error, Crashing) and mode == "likelihood" and model._crashes_on_echo_alone():
                    continue
                raise NshotError(
                    f"{error} It was asked for {mode}: if it fails on that alone, set `scoring`."
                ) from None
            works = {"likelihood": reply.echoed, "top-k": len(reply.top) > 1, "generation": True}[mode]
            if works and (chat or mode == "likelihood" or not model._adds_a_template()):
                endpoint.replies.put(question, json.dumps([mode, chat, model.thinking]))
                return model
        raise Refused(f"The server cannot score {endpoint.model!r} by {' or '.join(modes)}.{refusal}")

    def _probe(self) -> tuple["ServerModel", Reply]:
        """Gives the model with its thinking set if need be, and its reply."""
        request = self.echo(_PROBE) if self.mode == "likelihood" else self.request([_PROBE], _PROBE_TOKENS)
        try:
            [reply] = self.endpoint.ask([request])
        except Refused as error:
            if self.chat and self.mode == "generation" and not self.thinking and "max_completion_tokens" in str(error):
                return replace(self, thinking="on")._probe()
            raise
        if not self._is_lost_in_thought(request, reply):
            return self, reply
        if self.chat and not self.thinking:
            return replace(self, thinking="off")._probe()
        raise Refused(_THINKS)

    def _crashes_on_echo_alone(self) -> bool:
        """Older llama.cpp does. A server that was only unwell answers both requests, or neither."""
        try:
            self.endpoint.ask([self.request([_BARE_PROBE], 1)])
        except (Failing, Refused):
            return False
        try:
            self.endpoint.ask([self.echo(_PROBE)])
        except Crashing:
            return True
        return False

    def _adds_a_template(self) -> bool:
        """Ollama puts a plain prompt into the chat template, so there the run is a chat, and must be stored as one."""
        [reply] = self.endpoint.ask([self.request([_BARE_PROBE], 1)])
        return (reply.prompt_tokens or 0) > _BARE_TOKENS

    def _is_lost_in_thought(self, request: RequestBody, reply: Reply) -> bool:
        """Some servers hide the thoughts. The model then uses up several tokens and shows none."""
        is_silent = reply.ran_out and not reply.text
        if self.thinking == "on":
            return is_silent
        return reply.thinks or (is_silent and request["max_tokens"] > 1)

    def echo(self, text: str) -> RequestBody:
        return {"prompt": text, "echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 0}

    def request(self, turns: Sequence[str], max_tokens: int, stop: Sequence[str] = ()) -> RequestBody:
        """A plain prompt is one turn."""
        request: RequestBody = {"max_tokens": max_tokens, "temperature": 0}
        if self.thinking == "on":  # these models refuse both settings
            request = {"max_completion_tokens": max_tokens + THINKING_TOKENS}
        if self.chat:
            roles = cycle(["user", "assistant"])
            request["messages"] = [{"role": role, "content": turn} for role, turn in zip(roles, turns, strict=False)]
        else:
            request["prompt"] = turns[0].rstrip(" ")
        if self.mode == "top-k":
            request |= {"logprobs": True, "top_logprobs": TOP_K} if self.chat else {"logprobs": TOP_K}
        if stop and not self.chat:
            request["stop"] = list(dict.fromkeys(stop))
        return request | _THINKING_OFF if self.thinking == "off" else request

    def ask(self, requests: Sequence[RequestBody]) -> list[Reply]:
        replies = self.endpoint.ask(requests)
        require(not any(map(self._is_lost_in_thought, requests, replies)), _THINKS)
        _check_uncut(requests, replies)
        return replies


def continuation(context: Reply, whole: Reply) -> tuple[tuple[str, ...], float]:
    """The tokens that follow the context's, and their log-probability. One that spans the join is among them."""
    start = context.prompt_tokens or 0
    if start - 1 in context.echoed and whole.echoed.get(start - 1, [None])[0] != context.echoed[start - 1][0]:
        start -= 1
    if start not in whole.echoed:
        raise NshotError("The server did not echo a label's log-probabilities. Set scoring to top-k or generation.")
    tokens, values = zip(*(echoed for position, echoed in whole.echoed.items() if position >= start), strict=True)
    return tokens, sum(values)


def _check_uncut(requests: Sequence[RequestBody], replies: Sequence[Reply]) -> None:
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
