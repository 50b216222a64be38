import json
import subprocess
import sys
from dataclasses import replace

import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

import nshot
from nshot import paths
from nshot.dashboard.findings import COMPARISONS, findings
from nshot.dashboard.running import job
from nshot.dashboard.running.order import Order
from nshot.dashboard.shots import best_in
from tests import toy
from tests.conftest import stored

EXPLORE = ["overview", "shots", "baselines", "examples", "analysis"]
with_scores = sorted(set(nshot.scores(origin=["published", "shipped"])["task"]))


def opened(page, **parameters):
    app = AppTest.from_file(paths.HOME / "app.py", default_timeout=120).run()
    app.query_params.clear()
    app.query_params.update(parameters)
    app.switch_page(f"pages/{page}.py").run()
    assert not app.exception
    return app


@pytest.mark.parametrize("page", EXPLORE)
def test_a_page_opens_on_a_chart_with_no_notice(page):
    app = opened(page)
    assert app.get("plotly_chart")
    for chart in app.get("plotly_chart"):
        go.Figure(json.loads(chart.proto.spec))  # the pages skip this check of every property
    assert not [*app.warning, *app.info, *app.error]


@pytest.mark.parametrize("task", with_scores)
def test_every_page_draws_every_task(task):
    app = opened("overview", task=task)
    for page in EXPLORE:
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception
        assert not app.error
        assert app.get("plotly_chart") or app.get("download_button") or app.info
        assert app.sidebar.multiselect[0].value == [task]


@pytest.mark.parametrize("page", EXPLORE[:4])
def test_filters_that_leave_nothing_say_what_to_do(page):
    [message] = opened(page, task="sst2", language="sw").info
    assert "Remove one in the sidebar" in message.value


def test_an_unknown_value_in_a_link_is_left_out_and_stays_text():
    app = opened("overview", language=["de", "![x](y)"])
    assert app.sidebar.multiselect[1].value == ["de"]
    assert r"!\[x\](y)" in app.warning[0].value


FINDINGS = findings(stored())


def test_every_comparison_has_its_results():
    assert len(FINDINGS) == len(COMPARISONS)


@pytest.mark.parametrize(("finding", "comparison"), list(zip(FINDINGS, COMPARISONS, strict=False)))
def test_a_finding_agrees_with_its_view_and_with_the_stored_examples(finding, comparison):
    by_seed = """
        SELECT language, seed, 100 * sum(correct) / sum(total) AS score FROM outcomes JOIN runs USING (run_id)
        WHERE task = '{}' AND method = '{}' AND model = '{}' AND shots = {} AND variant = '' GROUP BY ALL
    """
    sides = (nshot.sql(by_seed.format(comparison.task, *side)) for side in (comparison.first, comparison.second))
    first, second = (own.groupby("language")["score"].mean() for own in sides)
    both = first.index.intersection(second.index)
    if comparison.first.method == "transfer":
        both = both.drop("en")
    assert finding.sentence == comparison.wording.format(first[both].mean(), second[both].mean())

    app = opened("shots", **finding.link, language="de", shots="2", method="tf-idf")
    estimate = finding.gain.estimate
    assert not app.warning
    assert (
        f"Mean of {len(both)} languages: {first[both].mean():.1f} against {second[both].mean():.1f}, a difference of "
        f"{(first - second)[both].mean():+.1f} points (95% interval {estimate.low:+.1f} to {estimate.high:+.1f})"
    ) in " ".join(element.value for element in app.markdown)


def test_no_filter_changes_the_front_pages_answer():
    def answer(**filters):
        return [element.value for element in opened("overview", show="sib200", **filters).markdown[:2]]

    assert answer()[0].startswith("**With 30 labelled examples, use")
    assert answer(shots="16", method="tf-idf", task="xnli") == answer()


def test_a_model_has_one_name_in_the_filter_and_an_old_link_finds_it():
    [*_, models] = opened("baselines", model="mBERT").sidebar.multiselect
    assert models.value == ["google-bert/bert-base-multilingual-cased"]
    assert len(set(models.options)) == len(models.options)


def test_a_public_host_gives_a_command_and_a_file_that_plan_the_same_runs(toy_data, tmp_path):
    app = opened("run", task="mldoc", language="de", method=["tf-idf"], shots=["0", "2"], seeds="2")
    assert "Start" not in [button.label for button in app.button]
    assert app.code[-1].value == "nshot run --method tf-idf --task mldoc --languages de --shots 2 --seeds 0,1"
    order = Order("mldoc", ("de",), {"tf-idf": ()}, (0, 2), 2)
    assert nshot.run(toy.write("e.toml", order.file()), dry_run=True)["left"].tolist() == [2]
    with pytest.raises(nshot.NshotError, match="public host"):
        job.start(order)


def test_a_link_starts_no_run_and_names_no_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("NSHOT_MODE", "local")
    app = opened("run", task="sib200", method="prototypes", model=str(tmp_path))
    assert job.latest is None
    assert "left out" in app.warning[0].value
    assert str(tmp_path) not in app.code[-1].value


def test_imported_and_own_results_appear_on_the_explore_pages(monkeypatch):
    monkeypatch.setenv("NSHOT_MODE", "local")
    rows = "".join(
        f"Mine,ud-parsing,{code},transfer,0,las,{50 + n},test\n" for n, code in enumerate(["de", "fi", "he"])
    )
    nshot.import_results(toy.write("s.csv", f"model,task,language,method,shots,metric,value,split\n{rows}"))
    nshot.run(data=toy.tickets(), method="tf-idf")
    for model, name, pages in [("Mine", "Mine", EXPLORE), ("character n-grams", "character n-grams", EXPLORE[:4])]:
        for page in pages:
            app = opened(page, model=model)
            assert not app.error
            shown = [*app.get("plotly_chart"), *app.get("html"), *app.markdown]
            assert any(name in str(element.proto) for element in shown), page


def test_a_public_app_hides_results_on_the_owners_data():
    [task] = set(nshot.run(data=toy.tickets(), method="tf-idf", shots=1)["task"])
    assert task not in opened("overview").sidebar.multiselect[0].options


def test_without_the_dataset_the_examples_show_counts_and_offer_the_download():
    app = opened("examples", task="sib200")
    assert app.get("plotly_chart")
    assert "Download the texts" in [button.label for button in app.button]
    assert not paths.data().exists()


def test_a_click_that_still_carries_the_old_address_keeps_the_last_edit(monkeypatch, tiny_gpt):
    monkeypatch.setenv("NSHOT_MODELS", tiny_gpt)
    app = AppTest.from_file(paths.HOME / "app.py", default_timeout=120).run()
    app.switch_page("pages/playground.py").run()

    def query():
        return next(field for field in app.text_area if field.label == "Query")

    query().set_value("first").run()
    old = dict(app.query_params)
    query().set_value("second").run()
    app.query_params.update(old)
    next(button for button in app.button if button.label == "Run").click().run()
    assert query().value == "second"


def test_browsing_imports_no_torch():
    script = f"""
import sys
from streamlit.testing.v1 import AppTest
app = AppTest.from_file({str(paths.HOME / "app.py")!r}, default_timeout=120).run()
for page in {[*EXPLORE, "methods", "playground", "your-data", "run"]}:
    assert not app.switch_page(f"pages/{{page}}.py").run().exception
print(sorted({{"torch", "transformers", "plotly"}} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "['plotly']"


def test_of_tied_scores_the_sentence_names_every_system_that_needs_the_fewest_shots():
    filters = {"task": "sib200", "method": "transfer", "language": "de", "origin": "shipped"}
    results = [replace(r, value=90.01 + r.shots / 1000) for r in stored(**filters) if r.is_headline]
    sentence = best_in(results, "de")
    assert "is 90.0, with 0 shots:" in sentence
    assert [sentence.count(name) for name in ("mBERT", "XLM-R", "LaBSE")] == [1, 1, 1]


def test_retrieved_demonstrations_are_drawn_beside_random_ones():
    [chart] = opened("shots", task="trec", method="in-context").get("plotly_chart")
    assert "8 most similar demonstrations" in chart.proto.spec
    assert "8 random demonstrations" in chart.proto.spec


def test_the_main_curves_include_the_best_one_of_each_language_shown():
    best = max(r.value for r in stored(task="sib200", language="de", origin="shipped") if r.is_headline)
    app = opened("shots", task="sib200", language=["de", "sw"])
    assert any(f"in German is {best:.1f}" in element.value for element in app.markdown)


def test_the_examples_open_on_default_settings_and_not_on_the_luckiest_training():
    assert not any("training seed" in element.value for element in opened("examples").markdown)
