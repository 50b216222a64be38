import json
import subprocess
import sys

import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

import nshot
from nshot import paths
from nshot.dashboard.findings import findings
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


def test_each_finding_links_to_a_view_with_results():
    found = findings(stored())
    assert len(found) == 4
    for finding in found:
        link = {
            name: list(map(str, value)) if isinstance(value, list) else str(value)
            for name, value in finding.link.items()
        }
        app = opened(finding.page, **link)
        assert app.get("plotly_chart")
        assert not app.warning


def test_imported_and_own_results_appear_on_the_explore_pages(monkeypatch):
    monkeypatch.setenv("NSHOT_MODE", "local")
    rows = "".join(
        f"Mine,ud-parsing,{code},transfer,0,las,{50 + n},test\n" for n, code in enumerate(["de", "fi", "he"])
    )
    nshot.import_results(toy.write("s.csv", f"model,task,language,method,shots,metric,value,split\n{rows}"))
    nshot.run(data=toy.tickets(), method="tf-idf")
    for model, name, pages in [("Mine", "Mine", EXPLORE), ("character n-grams", "Character n-grams", EXPLORE[:4])]:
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
        return next(field for field in app.text_input if field.label == "Query")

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
for page in {[*EXPLORE, "playground", "your-data"]}:
    assert not app.switch_page(f"pages/{{page}}.py").run().exception
print(sorted({{"torch", "transformers", "plotly"}} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "['plotly']"
