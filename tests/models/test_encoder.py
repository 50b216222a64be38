import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModel, PreTrainedTokenizerFast

from nshot.example import Example
from nshot.models import encoder_attention
from nshot.models.encoder import Encoder
from nshot.models.hardware import BitDropout
from nshot.models.hub import find_model
from nshot.models.windows import parts_with_little_padding, sentence_windows, size, text_windows
from tests import tiny


@pytest.fixture(params=["bert", "xlm-roberta"])
def encoder(request, tmp_path):
    encoder = Encoder(find_model(tiny.encoder(tmp_path, request.param, initializer_range=0.3)), "float32")
    encoder.finish_training()
    return encoder


def first_subwords(encoder, words):
    [windows] = encoder.windows([Example(words=tuple(words))])
    return encoder.tokenizer.convert_ids_to_tokens([w.tokens[start] for w in windows for start in w.word_starts])


def test_a_word_with_no_subwords_keeps_its_place(encoder):
    assert first_subwords(encoder, ["Ali", "\u200b", "Berlin"]) == ["A", "[UNK]", "B"]


def test_a_word_that_the_tokenizer_splits_or_reserves_is_one_word(encoder):
    assert first_subwords(encoder, ["a,b", "10 000", "[SEP]", "z"]) == ["a", "1", "[", "z"]


@pytest.mark.parametrize(("splitter", "space"), [(pre_tokenizers.Metaspace(), "▁"), (pre_tokenizers.ByteLevel(), "Ġ")])
def test_a_word_is_never_read_from_a_bare_space(splitter, space):
    pieces = Tokenizer(models.Unigram([(piece, -1.0) for piece in ("<unk>", space, f"{space}a", "b", ",")], unk_id=0))
    pieces.pre_tokenizer = splitter
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces, unk_token="<unk>")
    assert tokenizer.tokenize(" b") == [space, "b"]
    [[window]] = sentence_windows(tokenizer, [["ab", "bb", ",", ""]], 64)
    assert tokenizer.convert_ids_to_tokens(window.tokens) == [f"{space}a", "b", "b", "b", ",", "<unk>"]
    assert window.word_starts == [0, 2, 4, 5]


@pytest.mark.parametrize("count", [1, 20, 21, 22, 600])
def test_every_word_of_a_long_sentence_gets_one_vector(encoder, count):
    words = ["abcdefg"[n % 7] * (n % 5 + 1) for n in range(count)] + ["x" * 90, "Z"]
    assert first_subwords(encoder, words) == [word[0] for word in words]
    [vectors] = encoder.encode(encoder.windows([Example(words=tuple(words))]), "en", "first")
    assert vectors.shape == (len(words), 32)


@pytest.mark.parametrize("family", encoder_attention.SUITED)
@pytest.mark.parametrize("texts", [["a", "a much longer text than the other", "mid"], ["same", "size"]])
def test_the_faster_attention_gives_the_stock_models_states_with_and_without_padding(tmp_path, family, texts):
    encoder = Encoder(find_model(tiny.encoder(tmp_path, family, initializer_range=0.3)), "float32")
    windows = encoder.windows([Example(text=text) for text in texts])
    stock = encoder.encode(windows, "en", "mean")
    encoder.network.set_attn_implementation(encoder_attention.NAME)
    assert encoder.network.config._attn_implementation == encoder_attention.NAME
    torch.testing.assert_close(encoder.encode(windows, "en", "mean"), stock, atol=1e-4, rtol=0)


def test_mixed_precision_stays_close_to_float32(encoder, tmp_path):
    mixed = Encoder(find_model(str(tmp_path)), "mixed")
    mixed.finish_training()
    windows = encoder.windows([Example(text=text) for text in ("a", "a much longer text than the other", "mid")])
    exact, rounded = (torch.cat(own.encode(windows, "en", "mean")) for own in (encoder, mixed))
    assert torch.cosine_similarity(exact, rounded).min() > 0.999


@pytest.mark.parametrize("pooling", ["first", "mean"])
def test_batched_vectors_equal_the_stock_models_one_at_a_time(encoder, tmp_path, pooling):
    texts = [("a", ""), ("a much longer text than the other", ""), ("mid", "")]
    ours = encoder.encode(encoder.windows([Example(text=a, pair=b) for a, b in texts]), "en", pooling)
    stock = AutoModel.from_pretrained(tmp_path).eval()
    for vector, (text, _) in zip(ours, texts, strict=True):
        states = stock(**encoder.tokenizer(text, return_tensors="pt")).last_hidden_state
        torch.testing.assert_close(vector, states[:, 0] if pooling == "first" else states.mean(1), atol=1e-4, rtol=0)


@pytest.mark.parametrize("tagged", [False, True])
def test_a_batch_that_is_read_in_parts_keeps_its_vectors_and_their_order(encoder, tagged, monkeypatch):
    monkeypatch.setattr("nshot.models.encoder.MOST_PADDING", 3)
    sentences = [tuple("abcdefghijkl"[:count]) for count in (2, 12, 1, 7, 11, 3)]
    batch = encoder.windows([Example(words=words) if tagged else Example(text=" ".join(words)) for words in sentences])
    assert len(parts_with_little_padding([size(example) for example in batch], 3)) > 2
    in_parts = encoder.vectors_in_parts(batch, "en", "mean")
    torch.testing.assert_close(in_parts, encoder.vectors(batch, "en", "mean"), atol=1e-4, rtol=0)


def test_a_text_past_the_window_is_marked_as_cut(encoder):
    [[short], [long]] = encoder.windows([Example(text="a b"), Example(text="a " * 99, pair="b")])
    assert (short.cut, long.cut, len(long.tokens)) == (False, True, encoder.length)
    assert encoder.encode([[long]], "en", "mean")[0].isfinite().all()


def test_unknown_tokens_are_counted(encoder):
    assert encoder.token_counts(encoder.windows([Example(text="ሰላም ዓለም ነው a")])[0]) == (4, 3, 0)


def test_the_fast_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = BitDropout(0.1)(torch.ones(200_001))
    assert float((dropped == 0).float().mean()) == pytest.approx(0.1, abs=0.003)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.004)


def test_texts_and_pairs_in_any_order_are_read_as_each_is_alone(encoder):
    texts = [("a " * words, "b " * (words % 3 * 20)) for words in range(0, 70)] + [("c", "")] * 70
    for (first, second), [window] in zip(texts, text_windows(encoder.tokenizer, texts, 40), strict=True):
        assert window.tokens == encoder.tokenizer(first, second or None, truncation=True, max_length=40)["input_ids"]
        assert window.cut == (len(encoder.tokenizer(first, second or None)["input_ids"]) > 40)
