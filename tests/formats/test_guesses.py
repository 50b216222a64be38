"""Encodings, sheets, headers and columns: guessed where they are plain, shown, and obeyed when they are chosen."""

import codecs

import pytest

import nshot
from nshot.errors import NshotError
from nshot.formats.limits import PUBLIC
from nshot.formats.table import Ambiguous
from tests import toy
from tests.formats.samples import TICKETS, account, found, reading, table, workbook

LEGACY = {
    "cp1251": ["В коробке не было провода", "Никто не отвечает на звонки", "Мастер опоздал на целый час"],
    "gbk": ["盒子里没有电源线", "一直没有人接电话", "安装师傅迟到了一个小时"],
    "cp1250": ["W pudełku nie było przewodu", "Nikt nie odbiera telefonów", "Monter spóźnił się godzinę"],
    "cp1256": ["لم يكن هناك سلك في الصندوق", "لا أحد يرد على الهاتف", "تأخر الفني ساعة كاملة"],
    "cp932": ["箱にケーブルが入っていません", "誰も電話に出ません", "業者が一時間遅れました"],
    "cp1252": ["Die Größe stimmt nicht", "Der Monteur kam zu spät", "Für die Rückgabe fehlt das Etikett"],
}


@pytest.mark.parametrize("encoding", LEGACY)
def test_excels_plain_csv_is_read_in_its_code_page_which_is_named(encoding):
    rows = [(text, "x") for text in LEGACY[encoding]]
    read = reading(table("text;label", "{text};{label}", rows).encode(encoding))
    assert [example.text for example in read.examples] == LEGACY[encoding]
    assert codecs.lookup(read.table.encoding).name != "utf-8"
    assert f"Read as {read.table.encoding} text with semicolons" in read.account()[1]


@pytest.mark.parametrize("text", ["é", "it’s", "😀", "\x1b$B ~{ab~}", "a\x00b"])
def test_utf8_with_a_single_unusual_character_stays_utf8(text):
    assert found(f"text,label\n{text},a\n") == [(text, "a")]


def test_a_chosen_encoding_is_obeyed_and_a_bad_byte_is_named():
    assert found("text,label\nGröße,a\n".encode("mac-roman"), encoding="Mac Roman") == [("Größe", "a")]
    assert found("text,label\nGröße,a\n".encode("utf-8-sig"), encoding="utf-8") == [("Größe", "a")]
    with pytest.raises(NshotError, match="line 3: this is not utf-8 text"):
        found("text,label\nПривет,a\n".encode() + b"caf\xe9,b\n", encoding="utf-8")
    for name in ("klingon", "hex"):
        with pytest.raises(NshotError, match=f"cannot be read as '{name}'"):
            found("text\na", encoding=name)


@pytest.mark.parametrize(
    "content",
    [
        table(
            'StartDate,Q1,Q2\nStart Date,Which team?,What happened?\n"{""ImportId"":""a""}",QID1,QID2',
            "2025-05-0{n} 09:00,{label},{text}",
        ),
        table('Q1,Q2\nWhich team?,What happened?\n"{""ImportId"":""QID1""}",QID2', "{label},{text}"),
        table("When, Was, Wo", "{n} May 2025, {text}, {label}"),
        table("Respondent ID,Team,Story\n,Response,Open-Ended Response", "1100{n},{label},{text}"),
        table("Please tell us in your own words what went wrong.,Which team is it for?"),
        table("Reference,Message,Team", "T-200{n},{text},{label}"),
        table("Date,Message,Team", "2025-05-01,{text},{label}"),
        table("ID\tTarget\tTweet\tStance", "{n}\tToasters\t{text}\t{label}"),
        table("text,label,label_text", "{text},{n},{label}"),
        table("", "{label}|{text}"),
    ],
)
def test_headers_and_columns_that_are_plain(content):
    assert found(content) == TICKETS


def test_each_guess_is_in_the_account():
    content = workbook(About=[["Made on Monday"]], Rows=[["Export"], ["Text", "Label"], *TICKETS])
    assert found(content, "f.xlsx") == TICKETS
    assert "from the sheet 'Rows' (and not 'About'), with the header in row 2" in account(content, "f.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "question", "answer"),
    [
        ("f.csv", table("Please tell us in your own words what went wrong.,Team"), "header or an", {"header_row": "1"}),
        ("f.csv", table("Story,Label,Comment", "{text},{label},"), "could hold the text", {"text": "Story"}),
        ("f.csv", table("Message,Topic,Team", "{text},{label}s,{label}"), r"3 \(Team: 'parts'\)", {"label": "Team"}),
        ("f.csv", table("Message,Reference,Team", "{text},See {text},{label}"), "or translations", {"label": "3"}),
        (
            "f.xlsx",
            workbook(A=[["Made", "today"]], B=[["Was", "Wo"], *TICKETS]),
            "'B' .starts with 'Was'",
            {"sheet": "b"},
        ),
    ],
    ids=["header", "text", "label", "translation", "sheet"],
)
def test_what_is_not_plain_is_asked_with_samples_and_the_answer_is_obeyed(name, content, question, answer):
    with pytest.raises(Ambiguous, match=question):
        found(content, name)
    assert found(content, name, **answer) == TICKETS


def test_a_column_with_few_labels_is_asked_about_and_dates_are_never_labels():
    rows = [(text, f"team {n}" if n < 2 else "") for n, (text, _) in enumerate(TICKETS)]
    with pytest.raises(Ambiguous, match=r"from: 3 \(Team: 'team 0'\)\."):
        found(table("Date,Message,Team", "2025-05-01,{text},{label}", rows).replace("-01,N", "-02,N"))


def test_the_header_can_be_chosen_as_none_or_as_several_rows():
    assert found(table("text,label"), header_row="none")[0] == ("text", "label")
    assert found(table("Was,Wo\nDer Text,Das Team"), header_row="1-2") == TICKETS


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("f.csv", table("text,label"), {"sheet": "A"}, "no sheet to choose"),
        ("f.csv", table("text,label"), {"header_row": "99"}, "row 99 is empty"),
        ("f.csv", table("text,label"), {"header_row": "top"}, "a range such as 1-3"),
        ("f.csv", table("text,label"), {"label": "team"}, "no columns are named 'team'"),
        ("f.csv", table("text,label"), {"label": "2", "translation": "2"}, "and not both"),
        ("f.xlsx", workbook(TICKETS), {"encoding": "utf-8"}, "no encoding to choose"),
        ("f.xlsx", workbook(TICKETS), {"sheet": "B"}, "no sheet is named 'B'"),
        ("f.jsonl", '{"text": "a"}', {"header_row": "1"}, "no header row to choose"),
        ("f.conll", "a O", {"pair": "1"}, "no pair column to choose"),
        ("f.conllu", "1\ta\t_\tX\t_\t_\t0\troot\t_\t_", {"label": "lemma"}, "upos, xpos or deprel"),
    ],
    ids=range(10),
)
def test_a_choice_that_cannot_be_obeyed_is_refused(name, content, options, message):
    with pytest.raises(NshotError, match=message):
        found(content, name, **options)


@pytest.mark.parametrize(
    "lines",
    [
        ["My lid is missing", "Question?", "Message", "call me"],
        ["I paid 1,200 euros"],
        [f"Hi, lid {n} is missing, please help" for n in range(9)],
        ["Hello, where is my lid", "Hello, it broke", "Well, that was late", "Call me back"],
        ["I paid 1,200 euros"],
        [f"Hi, lid {n} is missing, please help" for n in range(9)],
        ["Hello, where is my lid", "Hello, it broke", "Hello, that was late"],
        ['"Fast, they said', "it was not", 'so much for "fast"'],
    ],
)
def test_each_line_of_a_text_file_is_a_whole_query(lines):
    like = reading(table("text,label")).layout
    assert [text for text, _ in found("\n".join(lines), "new.txt", like=like)] == lines


@pytest.mark.parametrize("chosen", [{}, {"text": "Body"}])
def test_queries_that_lack_the_text_column_are_asked_about(chosen):
    like = reading(table("Subject,Body,label", "Help {n},{text},{label}"), **chosen).layout
    queries = "Subject,Date\nWhere is the lid,2025-05-01\n"
    with pytest.raises(Ambiguous, match="Choose the text column from: 1"):
        found(queries, like=like)
    assert found(queries, like=like, text="Subject") == [("Where is the lid", "")]


def test_new_texts_without_a_header_keep_their_first_row_and_no_other_column_stands_in():
    like = reading(table("text,label")).layout
    assert [text for text, _ in found("1,lid missing\n2,came late\n", like=like)] == ["lid missing", "came late"]
    with pytest.raises(Ambiguous, match="no column 'text'"):
        found("id,subject,reply\n1,lid missing,We are sorry about the lid\n", like=like)


def test_a_choice_given_twice_is_one_for_each_file(nothing_shipped):
    file = toy.write("both.xlsx", "")
    file.write_bytes(workbook(New=[["Was"], ["no screws"]], Known=[["Text", "Label"], *TICKETS]))
    chosen = {"sheet": ["Known", "New"], "header_row": 1, "columns": {"text": ["Text", "Was"]}}
    assert nshot.predict(file, file, method="tf-idf", **chosen)["prediction"].tolist() == ["parts"]
    assert len(nshot.run(data=file, sheet="Known", method="tf-idf", shots=1, seeds=0)) == 2
    with pytest.raises(NshotError, match="one file, and two choices"):
        nshot.run(data=file, sheet=["Known", "New"])


def test_a_styled_empty_cell_in_the_last_row_is_no_row():
    def style(book, sheet):
        sheet.write_blank(2**20 - 1, 3, None, book.add_format({"bold": True}))

    assert found(workbook([["text", "label"], *TICKETS], style), "f.xlsx", PUBLIC) == TICKETS
