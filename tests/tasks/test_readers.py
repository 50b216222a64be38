import pytest

from nshot.errors import NshotError
from nshot.formats import sentences
from nshot.tasks import TaskData, get_task, readers
from tests import toy

TYPES = ("LOC", "PER")


def row(number, word, head="0", relation="root"):
    return "\t".join([number, word, "_", "X", "_", "_", head, relation, "_", "_"]) + "\n"


def test_conllu_ranges_and_empty_nodes_are_not_words():
    text = (
        "# text = zum\n" + row("1-2", "zum", "_") + row("1", "zu", "2", "case:x") + row("2", "#") + row("2.1", "e", "_")
    )
    [sentence] = sentences.conllu(text, "file")
    assert (sentence.words, sentence.heads, sentence.relations) == (("zu", "#"), (2, 0), ("case", "root"))


@pytest.mark.parametrize("bad", [row("3", "b"), row("2", "b", "9"), row("2", "b", "_"), "2 b\n"])
def test_a_broken_conllu_line_is_named(bad):
    with pytest.raises(NshotError, match="file, line 2"):
        sentences.conllu(row("1", "a") + bad, "file")


def test_blank_lines_make_no_empty_sentences_and_the_last_needs_no_end():
    assert [e.words for e in sentences.conll("-DOCSTART- -X- O\n\na\tO\n\n \n\nb\tO", "file", TYPES)] == [
        ("a",),
        ("b",),
    ]


def test_iob1_becomes_iob2_and_other_types_become_o():
    [sentence] = sentences.conll("a I-PER\nb B-PER\nc I-PER\nd B-OTH\n# O\n", "file", TYPES)
    assert sentence.tags == ("B-PER", "B-PER", "I-PER", "O", "O")


def test_a_conll_line_with_no_tag_is_named():
    with pytest.raises(NshotError, match="file, line 2: expected a word and then a tag"):
        sentences.conll("a O\nb\n", "file", TYPES)


def test_an_mldoc_document_is_its_first_two_sentences():
    plain, as_bytes = readers.mldoc("CCAT\tEs läuft. Gut! Nie.\nCCAT\tb'Es l\\xc3\\xa4uft. Gut! Nie.'\n", "file")
    assert (plain.text, plain.pair) == ("Es läuft.", "Gut!")
    assert as_bytes == plain


def test_a_spreadsheets_quoting_is_undone_and_a_quotation_is_kept():
    assert readers.mldoc('"CCAT"\t"""Up"", he said."', "file")[0].text == '"Up", he said.'
    assert readers.mldoc('CCAT\t"Up", he said.', "file")[0].text == '"Up", he said.'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_licensed_copy_reads_the_same_however_it_was_saved(encoding, newline):
    toy.write("conll/de/test.txt", "").write_text("Köln B-LOC\nist O\n\nJosé I-PER\n", encoding, newline=newline)
    queries = TaskData(get_task("conll")).queries("de")
    assert {e.words: e.tags for e in queries} == {("Köln", "ist"): ("B-LOC", "O"), ("José",): ("B-PER",)}


def test_conlls_own_latin_1_is_read():
    toy.write("conll/es/test.txt", "").write_text("España B-LOC\nganó O\n", "latin-1")
    assert TaskData(get_task("conll")).queries("es")[0].words == ("España", "ganó")


def test_a_missing_licensed_copy_says_where_to_put_it():
    with pytest.raises(NshotError, match=r"needs a licence.*german\.test"):
        TaskData(get_task("mldoc")).queries("de")
