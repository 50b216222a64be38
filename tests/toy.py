"""Small made-up datasets, in which a word's first letter gives its label away."""

import random

from nshot import paths
from nshot.tasks import Task

TOPICS = {"c": "CCAT", "e": "ECAT", "g": "GCAT", "m": "MCAT"}
SIZES = {"train": 96, "dev": 24, "test": 24}


def write(name, text):
    path = paths.data() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def mldoc():
    """German swaps two topics, so a model trained on English needs German examples."""
    for name, topics in (("english", TOPICS), ("german", TOPICS | {"c": "ECAT", "e": "CCAT"})):
        for split, size in SIZES.items():
            letters = (list(topics) * size)[:size]
            lines = [f"{topics[c]}\t{c} {c} {c} {split[:2]}{number}\n" for number, c in enumerate(letters)]
            write(f"mldoc/{name}.{split}{'.1000' * (split == 'train')}", "".join(lines))


def conll():
    for language in ("en", "de"):
        for split, size in SIZES.items():
            sentences = [f"a O\nP{a} B-PER\nb{b} O\nL{c} B-LOC\n\n" for a, b, c in _numbers(language + split, size)]
            write(f"conll/{language}/{split}.txt", "".join(sentences))


def treebank(kind):
    """German puts its object first. Swahili has nothing but a test split."""
    for language in ("en", "de", "sw"):
        for split, size in SIZES.items():
            sentences = []
            for a, b, c in _numbers(language + split, size if language != "sw" or split == "test" else 0):
                first, last = ("obj", "nsubj") if language == "de" else ("nsubj", "obj")
                words = [(f"n{a}", "NOUN", 2, first), (f"v{b}", "VERB", 0, "root"), (f"p{c}", "PRON", 2, last)]
                for number, (word, tag, head, relation) in enumerate([*words, (".", "PUNCT", 2, "punct")], start=1):
                    sentences.append(f"{number}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n")
                sentences.append("\n")
            write(f"toy/{language}-{split}.conllu", "".join(sentences))
    parsing = kind == "parsing"
    return Task(
        **dict.fromkeys(["id", "title", "short_title", "dataset", "url", "credit", "licence"], f"toy-{kind}"),
        kind=kind,
        languages=["en", "de", "sw"],
        metrics=["las", "uas"] if parsing else ["accuracy"],
        labels=["nsubj", "obj", "punct", "root"] if parsing else ["NOUN", "PRON", "PUNCT", "VERB"],
        source={"format": "conllu", "licensed": {split: f"toy/{{language}}-{split}.conllu" for split in SIZES}},
    )


def _numbers(seed, count):
    generator = random.Random(seed)
    return [generator.choices(range(100), k=3) for _ in range(count)]


def tickets(name="tickets.csv", count=30, more=""):
    """As German Excel saves them. The last two have no label."""
    rows = [f"{word} {word}, Nr. {n};{label};{n}" for n in range(count) for word, label in [_TICKETS[n % 3]]]
    path = write(name, "")
    text = "\n".join(["Text;Kategorie;Nr", *rows, more, "zzzz zzzz für;;=1+1", "qqqq qqqq;;99"]).replace("\n\n", "\n")
    path.write_text(text, encoding="cp1252", newline="\r\n")
    return path


_TICKETS = [("zzzz", "Rückgabe"), ("qqqq", "Zahlung"), ("kkkk", "Konto")]
