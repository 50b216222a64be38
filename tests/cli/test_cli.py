import json
import os
import socket
import subprocess
import sys

import pytest

from nshot.cli import main
from nshot.cli.flags import assignments
from nshot.tasks import sources


@pytest.fixture
def nshot(capsys, monkeypatch):
    """Gives the exit message, or None on success, and what went to stdout and stderr."""

    def call(line, *more):
        monkeypatch.setattr(sys, "argv", ["nshot", *line.split(), *more])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or None, *capsys.readouterr()

    return call


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_a_run_prints_its_scores_and_then_they_can_be_queried(nshot, toy_data, tiny_gpt):
    flags = "--method in-context --task mldoc --languages en,de --shots 0,1 --seeds 0,1 --limit 8 --format json"
    failure, out, err = nshot(f"run {flags} --set directive=Topic? --set template={{text}}: --model", tiny_gpt)
    assert (failure, err.splitlines()[-1]) == (None, "Runs: 6 computed, 0 already stored.")
    assert json.loads(nshot("scores --origin local --format json")[1]) == json.loads(out)
    assert nshot("sql --format csv", "SELECT count(*) AS n FROM runs")[1] == "n\n6\n"
    assert "Runs moved into results/runs: 3." in nshot("publish --language de")[2]


@pytest.mark.parametrize("output", ["table", "csv", "json", "markdown", "latex"])
def test_every_format_shows_the_score_and_its_origin(nshot, output):
    _, out, _ = nshot(f"scores --task xnli --language de --shots 0 --model LASER --format {output}")
    assert "72.6" in out
    assert "published" in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run --method in-context --task sst-2", "Unknown task 'sst-2'. Did you mean 'sst2'?"),
        ("run --method incontext --task sst2", "Did you mean 'in-context'?"),
        ("run --method transfer --task ud-pos --languages german", "its code is 'de'"),
        ("run --method in-context --task ud-pos", "ud-pos is a tagging task"),
        ("run --method in-context --task sst2 --model not/a/model", "Unknown model 'not/a/model'. Give a Hugging Face"),
        ("run --method in-context --task sst2 --shots 1.5", "--shots takes whole numbers"),
        ("run missing.toml", "Could not open the experiment file missing.toml"),
        ("run", "Give an experiment file"),
        ("scores --language xx", "Unknown language 'xx'"),
        ("scores --model mbert", "Did you mean 'mBERT'?"),
        ("sql SELEC", "The query failed"),
    ],
)
def test_a_mistake_gets_one_plain_message(nshot, line, message):
    failure, out, err = nshot(line)
    assert message in failure
    assert out == err == ""


def test_an_empty_filter_result_says_what_to_do(nshot):
    assert nshot("scores --task sst2 --language de") == (
        None,
        "",
        "No results match. Remove a filter, or measure them with `nshot run`.\n",
    )
    assert nshot("scores --task sst2 --language de --format json")[1].replace("\n", "") == "[]"


def test_a_dataset_without_a_network_gets_a_plain_message(nshot, closed_port, tiny_gpt, monkeypatch):
    monkeypatch.setattr(sources, "GITHUB", closed_port)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert "Check the network" in nshot("run --method in-context --task sib200 --languages de --model", tiny_gpt)[0]


@pytest.mark.parametrize("missing", ["model", "dataset"])
def test_the_hub_without_a_network_gets_one_plain_message(closed_port, tiny_gpt, tmp_path, missing):
    model = "openai-community/gpt2" if missing == "model" else tiny_gpt
    offline = {
        "HF_ENDPOINT": closed_port,
        "HF_HOME": str(tmp_path),
        "HF_HUB_CACHE": str(tmp_path),
        "no_proxy": "127.0.0.1",
    }
    command = [sys.executable, "-m", "nshot", "run", "--method", "in-context", "--task", "sst2", "--model", model]
    done = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
    [message] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert message.startswith("Could not download")
    assert "Check the network" in message


def test_a_setting_is_toml_or_text_with_line_breaks():
    given = assignments([r"template={text}\nAnswer:", "epochs=[1, 2]", "gold-pos=true"])
    assert given == {"template": "{text}\nAnswer:", "epochs": [1, 2], "gold_pos": True}


def test_the_table_tells_shots_per_class_from_shots_in_all(nshot):
    assert {"per-class", "total"} <= set(nshot("scores --task sst2 --shots 4")[1].split())


def test_data_show_previews_a_file_and_a_format_prints_all_of_it(nshot, tmp_path):
    file = tmp_path / "f.csv"
    file.write_bytes(
        ("Was;Wo\n" + "".join(f"{'Größe ' * 30}{n};{'ab'[n % 2]}\n" for n in range(25))).encode("mac-roman")
    )
    _, preview, said = nshot("data show --encoding mac-roman", str(file))
    assert (preview.count("…"), len(preview.splitlines())) == (10, 12)
    assert "… and 15 more" in said
    assert "Read as mac-roman text with semicolons, with the header in row 1." in said
    assert len(json.loads(nshot("data show --encoding mac-roman --header-row none --format json", str(file))[1])) == 26
