"""Sends requests: a bounded number at once, with retries, and never one whose reply is cached."""

import json
import os
import random
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from nshot import progress
from nshot.errors import NshotError, require
from nshot.models.server.replies import Replies, Reply

RequestBody = dict[str, Any]
"""What is sent to a server, without the model's name. It has `messages` for chat, and otherwise `prompt`."""

ATTEMPTS = 6
FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0


class Refused(NshotError):
    """The server understood a request, and will not serve one like it."""


class Failing(NshotError):
    """Every attempt at a request has failed."""


class Crashing(Failing):
    """The last attempt got the status 500."""


def checked_address(url: str) -> str:
    plain = re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[^\s?#@]*)?", url.strip())
    require(
        plain, "The endpoint must be a plain address, such as http://127.0.0.1:8000/v1. Put its key in NSHOT_API_KEY."
    )
    return url.strip().rstrip("/")


class Endpoint:
    def __init__(
        self,
        url: str,
        model: str,
        replies: Replies,
        concurrency: int = 4,
        timeout: float = 120,
        spend: Callable[[], None] = lambda: None,
    ) -> None:
        """`spend` is called before every attempt, and may refuse it."""
        self.url, self.model, self.replies = checked_address(url), model, replies
        self._concurrency, self._timeout, self._spend = concurrency, timeout, spend

    def unanswered(self, requests: Sequence[RequestBody]) -> set[str]:
        """The distinct requests that have no cached reply, as JSON."""
        distinct = _distinct(requests)
        cached = self.replies.get(list(map(self.key, distinct.values())))
        return {name for name, reply in zip(distinct, cached, strict=True) if reply is None}

    def key(self, request: Any) -> list[Any]:
        return [self.url, self.model, request]

    def ask(self, requests: Sequence[RequestBody]) -> list[Reply]:
        """After a failure, the requests in flight still finish, so that their replies are kept."""
        distinct = _distinct(requests)
        cached = zip(distinct, self.replies.get(list(map(self.key, distinct.values()))), strict=True)
        replies = {name: Reply.model_validate_json(value) for name, value in cached if value}
        stop, pool = threading.Event(), ThreadPoolExecutor(self._concurrency)
        sent = {pool.submit(self._send, body, stop): name for name, body in distinct.items() if name not in replies}
        finishes_in_flight = True
        try:
            with progress.steps("Asking the server", len(sent), "requests") as advance:
                for future in as_completed(sent):
                    replies[sent[future]] = future.result()
                    advance(1)
        except KeyboardInterrupt:
            finishes_in_flight = False
            raise
        finally:
            stop.set()
            pool.shutdown(wait=finishes_in_flight, cancel_futures=True)
        return [replies[json.dumps(request)] for request in requests]

    def _send(self, request: RequestBody, stop: threading.Event) -> Reply:
        import openai

        path = "/chat/completions" if "messages" in request else "/completions"
        for attempt in range(ATTEMPTS):
            pause = FIRST_WAIT * 2**attempt * random.uniform(0.75, 1)
            self._spend()
            kind = Failing
            try:
                body = self._client.post(path, body={"model": self.model, **request}, cast_to=object)
                reply = Reply.of(body, echo="echo" in request)
            except openai.APIStatusError as error:
                self._raise_unless_passing(error)
                trouble = f"answered with status {error.status_code}"
                kind = Crashing if error.status_code == 500 else Failing
                if (asked := error.response.headers.get("retry-after", "")).replace(".", "", 1).isdecimal():
                    pause = min(float(asked), LONGEST_WAIT)
            except openai.APITimeoutError:
                trouble = f"did not answer within {self._timeout:g} seconds"
            except openai.APIConnectionError:
                trouble = "could not be reached"
            except (AttributeError, LookupError, TypeError, ValueError):
                trouble = "sent a reply that is empty, or not in OpenAI's format"
            else:
                self.replies.put(self.key(request), reply.model_dump_json())
                return reply
            if attempt + 1 < ATTEMPTS and stop.wait(pause):
                break
        raise kind(f"The model's server {trouble}, in {attempt + 1} attempts. Check it, and try again.")

    def _raise_unless_passing(self, error: Any) -> None:
        """A server's words may quote the key or its own address, so neither is passed on."""
        status = error.status_code
        if status in (401, 403):
            raise NshotError("The model's server refused the key. Set NSHOT_API_KEY to one that it accepts.") from None
        if "insufficient_quota" in (error.code, error.type):
            raise NshotError("The account at the model's server has no quota left. Add some, and run again.") from None
        if status not in (408, 409, 429) and (status < 500 or status == 501):
            words = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
            for secret in (self._client.api_key, urlsplit(self.url).netloc):
                words = words.replace(secret, "…")
            raise Refused(f"The model's server refused a request with status {status}: {words[:300]}") from None

    @cached_property
    def _client(self) -> Any:
        """OpenAI's own key and account go to OpenAI alone."""
        import openai

        theirs = self.url.startswith("https://api.openai.com/")
        key = os.environ.get("NSHOT_API_KEY") or (theirs and os.environ.get("OPENAI_API_KEY")) or "no-key-is-set"
        client = openai.OpenAI(base_url=self.url, api_key=key.strip(), timeout=self._timeout, max_retries=0)
        if not theirs:
            client.organization = client.project = None
        return client


def _distinct(requests: Sequence[RequestBody]) -> dict[str, RequestBody]:
    return {json.dumps(request): request for request in requests}
