"""nshot's engine against lm-evaluation-harness, on the same model, prompts, precision and threads.

python -m benchmarks.in_context
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

import nshot
from benchmarks.measuring import alone, product_rate, report, seconds
from nshot import languages
from nshot.methods.in_context.prompting import LocalPrompter
from nshot.models import hardware, onednn, prefix_tree
from nshot.models.language_model import LanguageModel
from nshot.tasks import TaskData, get_task
from nshot.tasks.prompts import declared_prompt, fill
from nshot.tasks.support import sample_queries, sample_support

GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
BATCH_SIZES = (1, 4, 16, 64)
TRIAL_TOKENS = 6000
"""lm-eval's batch size is chosen on about this many tokens, or 16 queries. Then it is timed on all the queries."""


@dataclass(frozen=True)
class Case:
    model: str
    task: str
    language: str
    demonstrations: int
    queries: int

    def posed(self, model: LanguageModel) -> tuple[list[str], list[str], int]:
        """The prompts, the labels' continuations, and for generation the longest answer."""
        data, prompt = TaskData(get_task(self.task)), declared_prompt(get_task(self.task))
        names = {"from": languages.name(self.language), "to": "English"}
        prompt = prompt.model_copy(update={"directive": fill(prompt.directive, names)})
        support = sample_support(data.pool(self.language, self.language), self.demonstrations, seed=0)
        queries = sample_queries(data.queries(self.language), self.queries)
        texts = LocalPrompter(model, prompt, data.labels).render(support, queries)
        return texts, prompt.candidates(queries[0], data.labels), prompt.max_tokens or 0


CASES = [
    *(Case(GPT2, "sst2", "en", demonstrations, 200) for demonstrations in (0, 4, 32)),
    Case(SMOL, "sib200", "en", 4, 100),
    Case(GPT2, "word-translation", "de", 16, 200),
]


def answer_with_nshot(model: LanguageModel, texts: list[str], labels: list[str], longest: int) -> list[Any]:
    if not labels:
        return model.generate(texts, longest)
    return model.loglikelihoods([(text, label) for text in texts for label in labels])


def harness(name: str, labels: list[str], longest: int) -> Callable[[list[str], int], list[Any]]:
    """Gives a function from prompts and a batch size to answers."""
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    model = HFLM(name, dtype="float32", device=hardware.device().type)

    def answer(texts: list[str], batch_size: int) -> list[Any]:
        model.batch_size_per_gpu = batch_size
        if not labels:
            options = {"until": ["\n"], "max_gen_toks": longest, "do_sample": False}
            return model.generate_until([Instance("generate_until", {}, (t, options), 0) for t in texts], True)
        requests = [Instance("loglikelihood", {}, (text, label), 0) for text in texts for label in labels]
        return [value for value, _ in model.loglikelihood(requests, disable_tqdm=True)]

    return answer


def needed_operations(model: LanguageModel, texts: list[str], labels: list[str]) -> float:
    """Of the matrix products for one pass over each distinct prefix, with no masked attention."""
    requests = model.requests([(text, label) for text in texts for label in labels])
    tree, tails = prefix_tree.build([r.tokens[:-1] for r in requests], [r.scored for r in requests])
    config, body = model.network.config, model.network.base_model
    layers = [layer for layer in body.modules() if isinstance(layer, torch.nn.Linear | onednn.Linear)]
    linear = sum(layer.weight.numel() for layer in layers) * len(tree)
    output = config.vocab_size * config.hidden_size * len(np.unique(np.concatenate(tails)))
    attention = 2 * config.hidden_size * config.num_hidden_layers * int((tree.positions + 1).sum())
    return 2.0 * (linear + output + attention)


def compare(case: Case) -> dict[str, Any]:
    model = nshot.load_language_model(case.model)
    texts, labels, longest = case.posed(model)
    theirs = harness(case.model, labels, longest)
    trial = texts[: max(16, TRIAL_TOKENS // len(model.encode(texts[:1])[0]))]
    theirs(trial[:1], 1)  # both are warmed up
    answer_with_nshot(model, trial[:1], labels, longest)
    trials = {size: seconds(lambda size=size: theirs(trial, size)) for size in BATCH_SIZES if size <= len(trial)}  # type: ignore[misc]
    best = min(trials, key=trials.__getitem__)

    answers: list[list[Any]] = []
    slow = seconds(lambda: answers.append(theirs(texts, best)))
    before = product_rate(torch.float32)
    fast = float(
        np.median([seconds(lambda: answers.append(answer_with_nshot(model, texts, labels, longest))) for _ in range(3)])
    )
    limit = max(before, product_rate(torch.float32))
    row = {**vars(case), "batch size": best, "lm-eval s": slow, "nshot s": fast, "ratio": slow / fast}
    if not labels:
        return row | {"difference": f"{sum(a != b for a, b in zip(*answers[:2], strict=True))} answers"}
    share = 100 * needed_operations(model, texts, labels) / fast / 1e9 / limit
    difference = f"{np.abs(np.subtract(answers[0], answers[1])).max():.0e}"
    return row | {"difference": difference, "product GFLOP/s": limit, "share (%)": share}


def scaling(queries: int) -> dict[str, float]:
    model = nshot.load_language_model(GPT2)
    texts, labels, _ = Case(GPT2, "sst2", "en", 4, queries).posed(model)
    answer_with_nshot(model, texts[:1], labels, 0)
    return {"queries": len(texts), "seconds": seconds(lambda: answer_with_nshot(model, texts, labels, 0))}


def main() -> None:
    print(hardware.describe(torch.float32), end="\n\n")
    report([alone(scaling, queries) for queries in (180, 1800)])
    report([compare(case) for case in CASES])


if __name__ == "__main__":
    main()
