import json
from pathlib import Path

import pandas as pd
import pytest

import nshot
from nshot import paths
from nshot.dashboard.tables import comparison, paper_table
from nshot.errors import NshotError
from tests import toy
from tests.conftest import DATASETS, stored, unavailable

STAMP = "2026-01-02T03-04-05.678"


@pytest.fixture
def real_files(nothing_shipped):
    if not (folder := Path(DATASETS or ".").resolve().parent / "lm_eval_results").is_dir():
        unavailable("needs the harness's result files in lm_eval_results, beside NSHOT_DATA")
    return lambda pattern: next(folder.glob(pattern))


def imported():
    return nshot.scores(origin="imported")


def harness(model="a/b", right=(1, 1, 0, 1), era="new", **changes):
    """A run of four questions, whose true answer is the first. Its samples are in the era's own format."""
    results = {
        "quiz_de": {"alias": " - quiz_de", "acc,none": sum(right) / 4, "acc_stderr,none": "N/A"},
        "quiz": {"acc,none": 0.1},
    }
    file = {
        "results": results,
        "group_subtasks": {"quiz": ["quiz_de"], "quiz_de": []},
        "n-shot": {"quiz_de": 2},
        "configs": {"quiz_de": {"validation_split": "dev"}},
        "config": {"model_args": f"pretrained={model},token=hf_secret,base_url=https://me:pw@example.org"},
    }
    samples = []
    for number, correct in enumerate(right):
        scores, requests = (
            [[-1.0, False], [-2.0, True]][:: 1 if correct else -1],
            [["Private?", " x"], ["Private?", " y"]],
        )
        if era == "new":
            scores = [list(map(str, pair)) for pair in scores]
            requests = {f"gen_args_{n}": {"arg_0": a, "arg_1": b} for n, (a, b) in enumerate(requests)}
        shared = {"doc_id": number, "doc": {"q": "Private?"}, "acc": float(correct), "arguments": requests}
        samples.append(shared | {"filtered_resps": scores, "target": "x" if era == "new" else 0})
    folder = model.replace("/", "_")
    if era == "new":
        toy.write(f"{folder}/samples_quiz_de_{STAMP}.jsonl", "\n".join(map(json.dumps, samples)))
    else:
        toy.write(f"{folder}/pretrained__a__b_quiz_de.jsonl", json.dumps(samples, indent=2))
    return toy.write(f"{folder}/results{f'_{STAMP}' * (era == 'new')}.json", json.dumps(file | changes))


@pytest.mark.parametrize(
    ("pattern", "flags", "count", "first"),
    [
        ("v03_*xnli*", {}, 15, ("facebook/xglm-564M", "xnli", "ar", 0, None, 5010)),
        ("v03_*xcopa*", {"split": "test"}, 11, ("facebook/xglm-564M", "xcopa", "et", 0, "test", 500)),
        ("v04early*", {"language": "Basque"}, 1, ("facebook/xglm-7.5B", "qnlieu", "eu", 5, "test", 238)),
        ("v04mid*", {}, 1, ("HiTZ/Latxa-Llama-3.1-8B", "xstorycloze", "es", 5, "eval", 1511)),
        ("v04recent*1shot*", {"language": "no"}, 14, ("models/Qwen3-8B-Base", "norbelebele", "no", 1, "test", 900)),
    ],
)
def test_every_era_is_read_and_importing_twice_adds_nothing(real_files, pattern, flags, count, first):
    assert nshot.import_results(real_files(pattern), **flags) == count
    assert nshot.import_results(real_files(pattern), **flags) == 0
    rows = imported()
    described = rows[["model", "task", "language", "shots", "split", "examples"]].iloc[0]
    assert (len(rows), tuple(None if pd.isna(value) else value for value in described)) == (count, first)
    entries = json.loads(real_files(pattern).read_bytes())["results"].values()
    theirs = [100 * entry.get("acc", entry.get("acc,none")) for entry in entries]
    assert sorted(rows.query("metric == 'accuracy'")["value"]) == pytest.approx(sorted(theirs))
    assert ((rows["low"] < rows["value"]) & (rows["value"] < rows["high"])).all()


def test_what_the_forks_file_does_not_say_is_asked_for(real_files):
    with pytest.raises(NshotError, match=r"does not say the language.*nor the shots.*Use language=... and shots="):
        nshot.import_results(real_files("v03fork*"))
    assert imported().empty
    nshot.import_results(real_files("v03fork*"), {"": 3, "xwinograd_ja": 0}, language="ja")
    rows = imported().set_index(["task", "metric"])
    assert rows["shots"]["xwinograd", "accuracy"] == 0
    assert rows["value"]["jsquad-1.1-0.2", "f1"] == pytest.approx(47.17, abs=0.01)
    assert pd.isna(rows["low"]["jsquad-1.1-0.2", "f1"])


def test_importing_again_with_a_flag_corrects_the_rows(real_files):
    nshot.import_results(real_files("v03_*xnli*"))
    nshot.import_results(real_files("v03_*xnli*"), split="test")
    assert imported()["split"].tolist() == ["test"] * 15


@pytest.mark.parametrize("era", ["old", "new"])
def test_samples_become_outcomes_with_no_text_or_credential(nothing_shipped, era):
    nshot.import_results(harness(era=era))
    assert imported()[["task", "split", "value"]].to_numpy().tolist() == [["quiz", "dev", 75]]
    outcomes = nshot.sql("FROM outcomes ORDER BY id")
    assert outcomes["prediction"].str[-1].tolist() == ["1", "1", "2", "1"]
    assert set(outcomes["gold"]) == {"choice 1"}
    written = nshot.sql("FROM runs JOIN run_details USING (run_id)").to_csv()
    assert not [secret for secret in ("hf_secret", "pw", "example.org", "Private") if secret in written]


def test_two_imported_models_get_a_paired_test_and_keep_their_origin_when_published(nothing_shipped):
    harness(), harness("c/d", (0, 0, 0, 1))
    nshot.import_results(toy.write("unrelated.json", "[]").parent)
    assert nshot.compare("quiz")["p"].tolist() == [0.5]
    assert imported()["unpublished"].all()
    nshot.publish(task="quiz")
    assert imported()["unpublished"].tolist() == [False, False]


def test_other_splits_and_revisions_never_replace_or_join_each_other(nothing_shipped):
    told = {"model": "M", "task": "t", "language": "de", "method": "transfer"}
    for split, value in {"dev": 55, "test": 52}.items():
        nshot.import_results(toy.write("s.csv", f"metric,value\nacc,{value}"), 0, split=split, **told)
    for step in (1, 2):
        nshot.import_results(harness(config={"model_args": f"pretrained=/home/me/lora/final,revision=step{step}"}))
    assert sorted(imported()["model"]) == ["M", "M", "lora/final@step1", "lora/final@step2"]


def test_a_random_model_id_is_not_taken_for_a_name(nothing_shipped):
    with pytest.raises(NshotError, match="does not say the model"):
        nshot.import_results(harness(config={"model_args": {"api_key": "secret"}}, model_name="x7k2p9qa"))


@pytest.mark.parametrize(
    "content",
    [
        "model,task,language,method,shots,metric,value,split\nM,xnli,no,transfer,0,accuracy,71.5,test\n",
        "Mine\n\nSystem;Task;Language;Method;Shots;Metric;Score;Split\r\n"
        "M;xnli;Norwegian;Transfer;0;Accuracy;71,5 %;test",
        "model,task,language,method,shots,metric,value,split\nM,XNLI,NO,transfer,0,acc,7.15E+01,Test\n",
    ],
)
def test_a_table_of_scores_is_read_as_saved(nothing_shipped, content):
    assert [nshot.import_results(toy.write("s.csv", content)) for _ in range(2)] == [1, 0]
    [row] = imported().itertuples()
    assert (row.model, row.language, row.setting, row.split, row.value) == (
        "M",
        "no",
        "zero-shot-transfer",
        "test",
        71.5,
    )
    assert row.task == "xnli"
    assert pd.isna(row.low)


def test_a_flag_that_the_file_overrules_is_pointed_out_or_refused(nothing_shipped, capsys):
    told = {"model": "M", "task": "t", "language": "de", "method": "transfer"}
    with pytest.raises(NshotError, match="No score has 5 as its shots"):
        nshot.import_results(toy.write("s.csv", "shots,metric,value\n0,acc,70"), 5, **told)
    nshot.import_results(toy.write("s.csv", "shots,metric,value\n0,acc,70\n,acc,75"), 5, **told)
    assert imported()["shots"].tolist() == [0, 5]
    assert "Where the file states the shots, that was kept" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("de,acc,0.7\nde,chrf,40", "perfect score is 1 or 100. Use scale="),
        ("de,acc,seventy", "row 2: the value 'seventy' is not a number"),
        ("de,acc,170", "row 2: the value 170 is above"),
        (",acc,70", "row 2 does not say the language"),
        ("de,acc,70\nde,acc,71", "row 3: an earlier row gives another score"),
    ],
)
def test_a_table_is_never_guessed_at(nothing_shipped, rows, message):
    with pytest.raises(NshotError, match=message):
        nshot.import_results(
            toy.write("s.csv", f"language,metric,value\n{rows}"), 0, model="M", task="t", method="transfer"
        )


def test_two_methods_with_one_model_and_setting_are_two_systems(nothing_shipped):
    rows = "method,setting,value\nprototypes,in-language,60\ntransfer,in-language,70"
    file = toy.write("s.csv", rows.replace("value", "value,metric").replace("0", "0,acc"))
    nshot.import_results(file, 8, model="M", task="xnli", language="de", split="test")
    results = stored(origin="imported")
    assert [result.edition for result in results] == ["", ""]
    blocks = comparison.blocks_of(results)
    assert len(comparison.rows_by_id(blocks)) == 2
    names = [line.cells[0].text for line in paper_table.sheet_of(blocks).lines]
    assert names == ["Prototypes with M, 8 shots", "Transfer with M, 8 shots"]


def results_file(results):
    return toy.write("r.json", json.dumps({"results": results, "config": {"model_args": "model=m", "num_fewshot": 0}}))


def test_a_name_that_only_seems_to_end_in_a_language_is_asked_about(nothing_shipped):
    names = ["xnli_eu", "xnli_eu_mt", "agieval_lsat_ar", "agieval_jec_qa_ca", "csatqa_li"]
    file = results_file({name: {"acc,none": 0.5} for name in names})
    with pytest.raises(NshotError, match=r"the language of agieval_lsat_ar, agieval_jec_qa_ca, csatqa_li\."):
        nshot.import_results(file)
    nshot.import_results(file, language={"": "en", "agieval_jec_qa_ca": "zh", "csatqa_li": "ko"})
    assert set(imported()[["task", "language", "variant"]].itertuples(index=False, name=None)) == {
        ("xnli", "eu", ""),
        ("xnli", "eu", "mt"),
        ("agieval_lsat_ar", "en", ""),
        ("agieval_jec_qa_ca", "zh", ""),
        ("csatqa_li", "ko", ""),
    }


def test_a_language_that_is_given_outranks_the_name_or_is_refused(nothing_shipped):
    nshot.import_results(results_file({"quiz_ar": {"acc,none": 0.5}}), language="en")
    assert list(imported()["language"]) == ["en"]
    with pytest.raises(NshotError, match="No score has en as its language"):
        nshot.import_results(results_file({f"xnli_{code}": {"acc": 0.5} for code in ("de", "fr")}), language="en")


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({"bleu": 0.12, "rouge1": 0.4}, {"bleu": 12, "rouge1": 40}),
        ({"bleu": 0.12, "chrf": 9.0}, {"bleu": 0.12, "chrf": 9}),
        ({"bleu_max": 25.0, "rouge1_max": 50.0, "bleu_acc": 0.3}, {"bleu_max": 25, "rouge1_max": 50, "bleu_acc": 30}),
        ({"prompt_level_strict_acc": 0.25}, {"prompt_level_strict_acc": 25}),
    ],
)
def test_each_metric_is_stored_from_0_to_100(nothing_shipped, stated, expected):
    nshot.import_results(results_file({"t": {f"{name},none": value for name, value in stated.items()}}), language="en")
    assert dict(zip(imported()["metric"], imported()["value"], strict=True)) == pytest.approx(expected)


def test_a_bleu_of_unknown_scale_is_asked_about(nothing_shipped):
    file = results_file({"t": {"bleu,none": 0.12}})
    with pytest.raises(NshotError, match="1 or 100"):
        nshot.import_results(file, language="en")
    nshot.import_results(file, language="en", scale=1)
    assert list(imported()["value"]) == pytest.approx([12])


def test_an_import_stays_local_unless_it_is_named_and_publishing_lists_what_it_moves(nothing_shipped, capsys):
    nshot.import_results(harness())
    for filters in ({}, {"language": "de"}):
        with pytest.raises(NshotError, match="stay local unless you name their task or model: 1"):
            nshot.publish(**filters)
    assert not list(paths.SHIPPED.glob("*.parquet"))
    assert nshot.publish(model="a/b") == 1
    assert f"Moved quiz, in-context, a/b, imported from results_{STAMP}.json" in capsys.readouterr().err
