"""An OpenAI-compatible server on 127.0.0.1 that answers from a real model, and fails when it is told to."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


class Server(ThreadingHTTPServer):
    def __init__(self, model, kind):
        """`kind` is vllm, llama.cpp (which ignores echo), older llama.cpp, ollama, chat, reasoning or plain."""
        super().__init__(("127.0.0.1", 0), Handler)
        self.tokenizer, self.network = AutoTokenizer.from_pretrained(model), AutoModelForCausalLM.from_pretrained(model)
        self.kind, self.url = kind, f"http://127.0.0.1:{self.server_port}/v1"
        self.faults, self.seen, self.keys = [], [], set()
        self.says = self.window = self.thinks = None
        self.shows_thoughts = True
        self.busy = self.most_busy = 0
        self.lock, self.counting = threading.Lock(), threading.Lock()

    @torch.no_grad()
    def answer(self, body):
        chat = "messages" in body
        if self.thinks == "always" or (self.thinks and not (chat and body.get("reasoning_effort") == "none")):
            thoughts = {"reasoning": "Okay, so"} if self.shows_thoughts else {}  # as Ollama answers
            choice = {"message": {"role": "assistant", "content": "", **thoughts}} if chat else {"text": ""}
            return {"choices": [choice | {"finish_reason": "length"}]}
        if self.kind == "reasoning":
            return {"choices": [{"message": {"role": "assistant", "content": self.says}, "finish_reason": "stop"}]}
        prompt = body["messages"][-1]["content"] if chat else body["prompt"]
        ids = self.tokenizer(f"[user]{prompt}[assistant]" if self.kind == "ollama" else prompt)["input_ids"]
        ids = ids[-(self.window or len(ids)) :]
        rows = self.network(torch.tensor([ids])).logits[0].log_softmax(-1)
        written = self.network.generate(torch.tensor([ids]), max_new_tokens=body["max_tokens"], do_sample=False)[
            0
        ].tolist()
        text = self.tokenizer.decode(written[len(ids) :], skip_special_tokens=True) if self.says is None else self.says
        top = [(self.tokenizer.decode([n]), rows[-1, n].item()) for n in rows[-1].topk(20).indices.tolist()]
        logprobs = None
        if self.kind == "vllm" and body.get("echo"):
            values = [None, *(rows[n, token].item() for n, token in enumerate(written[1:]))]
            logprobs = {"tokens": [self.tokenizer.decode([n]) for n in written], "token_logprobs": values}
        elif self.kind == "vllm" and body.get("logprobs"):
            logprobs = {"top_logprobs": [dict(top)]}
        elif self.kind != "plain" and body.get("logprobs"):
            logprobs = {"content": [{"top_logprobs": [{"token": token, "logprob": value} for token, value in top]}]}
        choice = {"message": {"role": "assistant", "content": text}} if chat else {"text": text}
        return {"choices": [choice | {"logprobs": logprobs}], "usage": {"prompt_tokens": len(ids)}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.counting:
            server.seen.append(body)
            server.keys.add(self.headers["Authorization"])
            fault = server.faults.pop(0) if server.faults else None
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        status, reply = 200, fault
        if server.kind in ("chat", "reasoning") and "prompt" in body:
            status, reply = 404, {"error": {"message": "This is a chat model."}}
        elif server.kind == "reasoning" and body.keys() & {"max_tokens", "temperature", "logprobs"}:
            status, reply = 400, {"error": {"message": "'max_tokens' is not supported. Use 'max_completion_tokens'."}}
        elif server.kind == "older llama.cpp" and "echo" in body:
            status, reply = 500, {"error": {"message": "Only no echo is supported"}}
        elif fault == "slow":
            time.sleep(3)
        elif fault == "quota":
            status, reply = 429, {"error": {"message": "No quota.", "code": "insufficient_quota"}}
        elif isinstance(fault, int):
            status, reply = fault, {"error": {"message": f"Bad: {self.headers['Authorization']}"}}
        elif fault is None:
            with server.lock:
                reply = server.answer(body)
        with server.counting:
            server.busy -= 1
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            if status == 429:
                self.send_header("Retry-After", "0.125")
            self.end_headers()
            self.wfile.write(b"" if reply == "" else json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@contextmanager
def running(model, kind="vllm"):
    with Server(model, kind) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
