"""mBERT's training speed against transformers.Trainer, and its evaluation speed against the matrix-product rate.

python -m benchmarks.transfer
"""

import tempfile

import torch

from benchmarks.measuring import alone, product_rate, report, seconds
from nshot.example import Example
from nshot.methods.transfer.heads import Tagger
from nshot.methods.transfer.method import TRANSFER
from nshot.methods.transfer.recipes import Settings
from nshot.metrics.scoring import scored
from nshot.models import hardware, training
from nshot.models.encoder import Encoder
from nshot.models.hub import find_model
from nshot.models.settings import Precision
from nshot.models.windows import size
from nshot.tasks import TaskData, get_task
from nshot.tasks.support import sample_queries

TASK = get_task("ud-pos")
[RECIPE] = Settings().grid(TASK.id, TASK.kind)
TRAINING_SENTENCES = 640
STOCK_BATCH = 32


def encoder_for(precision: Precision) -> Encoder:
    encoder = Encoder(find_model(TRANSFER.default_model), precision)
    encoder.freeze(RECIPE.frozen_layers)
    return encoder


def training_sentences() -> list[Example]:
    return sample_queries(TaskData(TASK).split("en", "train"), TRAINING_SENTENCES)


def train_with_nshot(precision: Precision) -> dict[str, float]:
    encoder, sentences = encoder_for(precision), training_sentences()
    head = Tagger(encoder.width, TASK.labels).to(hardware.device())
    taken = seconds(lambda: training.train(encoder, head, sentences, "en", RECIPE))
    return {"tokens/s": sum(map(size, encoder.windows(sentences))) / taken}


def train_with_trainer(precision: Precision, sampling: str) -> dict[str, float]:
    """The same token ids, labels and trainable layers, with each batch padded to its longest sentence."""
    import transformers

    encoder, sentences = encoder_for(precision), training_sentences()
    rows = []
    for sentence, [window] in zip(sentences, encoder.windows(sentences), strict=True):
        tags = dict(zip(window.word_starts or (), map(TASK.labels.index, sentence.tags), strict=True))
        rows.append({"input_ids": window.tokens, "labels": [tags.get(n, -100) for n in range(len(window.tokens))]})
    frozen = {name for name, parameter in encoder.network.named_parameters() if not parameter.requires_grad}
    collator, mixed = transformers.DataCollatorForTokenClassification(encoder.tokenizer), encoder.dtype != torch.float32
    del encoder

    model = transformers.AutoModelForTokenClassification.from_pretrained(
        TRANSFER.default_model, num_labels=len(TASK.labels)
    )
    for name, parameter in model.base_model.named_parameters():
        parameter.requires_grad_(name not in frozen)
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=STOCK_BATCH,
            num_train_epochs=RECIPE.epochs,
            train_sampling_strategy=sampling,
            bf16=mixed,
            use_cpu=hardware.device().type == "cpu",
            save_strategy="no",
            report_to="none",
        )
        trainer = transformers.Trainer(model, arguments, train_dataset=rows, data_collator=collator)
        trainer.remove_callback(transformers.ProgressCallback)
        trainer.remove_callback(transformers.PrinterCallback)
        taken = seconds(trainer.train)
    return {"tokens/s": sum(len(row["input_ids"]) for row in rows) / taken}


def evaluate(precision: Precision) -> dict[str, float]:
    """From words to outcomes, on a whole test set. Only the encoder's products on real tokens count as work."""
    encoder, sentences = encoder_for(precision), TaskData(TASK).queries("de")
    head, tokens = Tagger(encoder.width, TASK.labels).eval(), sum(map(size, encoder.windows(sentences)))
    weights = sum(layer.weight.numel() for layer in encoder.network.modules() if isinstance(layer, torch.nn.Linear))
    encoder.finish_training()

    def work() -> None:
        vectors = torch.cat(encoder.encode(encoder.windows(sentences), "de", RECIPE.pooling))
        scored(sentences, head.predict(vectors, sentences), TASK.metrics)

    before, taken, after = product_rate(encoder.dtype), seconds(work), product_rate(encoder.dtype)
    rate, limit = 2 * weights * tokens / taken / 1e9, max(before, after)
    return {"tokens/s": tokens / taken, "GFLOP/s": rate, "product GFLOP/s": limit, "share (%)": 100 * rate / limit}


def main() -> None:
    precisions: list[Precision] = ["float32", "mixed"]
    trained, evaluated = [], []
    for precision in precisions:
        cases: dict[str, tuple] = {
            "Trainer": (train_with_trainer, precision, "random"),
            "Trainer, grouped by length": (train_with_trainer, precision, "group_by_length"),
            "nshot": (train_with_nshot, precision),
        }
        rows = {name: alone(*case) for name, case in cases.items()}
        for name, row in rows.items():
            ratio = row["tokens/s"] / rows["Trainer"]["tokens/s"]
            trained.append({"precision": precision, "training": name, **row, "times the Trainer": ratio})
        evaluated.append({"precision": precision, **alone(evaluate, precision)})
    print(hardware.describe(hardware.product_dtype("mixed")), end="\n\n")
    report(trained)
    report(evaluated)


if __name__ == "__main__":
    main()
