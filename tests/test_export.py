import csv
import io
import json
import shlex

import pandas as pd

from nshot.export import writers
from nshot.export.latex import to_latex
from nshot.export.sheet import Sheet
from nshot.export.shell import command_line

TABLE = pd.DataFrame({"name": ["=1+1", "a|b_c & 5%\n[x](y)", None], "value": [-1.5, 2.0, None]})


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    assert list(csv.reader(io.StringIO(writers.to_csv(Sheet.of(TABLE)))))[1::2] == [["'=1+1", "-1.5"], ["", ""]]


def test_json_is_a_list_of_objects_with_nulls():
    assert json.loads(writers.to_json(TABLE))[::2] == [{"name": "=1+1", "value": -1.5}, {"name": None, "value": None}]


def test_markdown_and_latex_escape_their_own_syntax():
    assert writers.to_markdown(Sheet.of(TABLE)).splitlines()[3] == r"| a\|b\_c \& 5% \[x\](y) | 2.0 |"
    assert r"a\textbar{}b\_c \& 5\% {[}x](y) & 2.0 \\" in to_latex(Sheet.of(TABLE))


def test_a_command_is_quoted_for_every_shell_where_it_can_be():
    words = ["nshot", "my file.csv", "template='{text} =>'", "Größe", "", 'a "b" $HOME', "50%"]
    assert shlex.split(command_line(words)) == words
    assert command_line(words[:5]) == """nshot "my file.csv" "template='{text} =>'" Größe \"\""""


def test_text_is_aligned_by_its_width_on_screen_and_cannot_command_the_terminal():
    table = pd.DataFrame({"name": ["很好", "two\nlines", "\x1b[2Ja"], "value": [1.5, 20.25, None]})
    assert writers.to_text(Sheet.of(table)).splitlines() == [
        "name    value",
        "─────────────",
        "很好      1.5",
        "two     20.25",
        "lines",
        " [2Ja",
    ]
