"""A method is its module and one registration. This one, in a few lines, reaches the commands and every page."""

import json
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

import nshot
from nshot import paths
from nshot.dashboard.playground import host
from nshot.drafts.draft import Draft, read_demonstrations
from nshot.methods import METHODS, register
from nshot.methods.learner import Learner, Learnt, Predictor, Setup
from nshot.methods.method import Design, Method
from nshot.metrics.calibration import normalised
from nshot.metrics.predictions import LabelScores
from nshot.spec import Frozen
from tests import toy


class Settings(Frozen):
    letters: int = 1


@dataclass
class Votes(Predictor):
    setup: Setup
    labels: tuple[str, ...]
    counts: Counter

    def predict(self, inputs):
        starts = [example.text[: self.setup.options.letters] for example in inputs]
        votes = np.array([[self.counts[f"{start} {label}"] for label in self.labels] for start in starts])
        return LabelScores(self.labels, normalised(np.log(votes + 0.1)))

    def learnt(self):
        return Learnt(self.labels, {}, self.counts)


class VoteLearner(Learner):
    def fit(self, support, labels, unlabelled, seed):
        counts = Counter(f"{example.text[: self.setup.options.letters]} {example.label}" for example in support)
        return Votes(self.setup, tuple(labels), counts)

    def restore(self, learnt):
        return Votes(self.setup, learnt.labels, Counter(learnt.details))


class Initials(Method):
    name = "initials"
    title = "letter voting"
    explanation = "Texts that start alike vote on the label."
    colour = "#123456"
    default_for = ("classification",)
    default_model = "first letters"
    settings_type = options_type = Settings

    def design(self, cell):
        return Design(options=cell.settings)

    def learner(self, setup):
        return VoteLearner(setup)


@pytest.fixture
def initials(toy_data, tiny_bert, tiny_gpt, monkeypatch):
    monkeypatch.setenv("NSHOT_ENCODER", tiny_bert)
    monkeypatch.setenv("NSHOT_MODELS", tiny_gpt)
    monkeypatch.setattr(host, "default", lambda: tiny_gpt)
    register(Initials())
    yield nshot.run(method=["initials", "tf-idf"], task="mldoc", languages=["en", "de"], shots=[1, 2])
    METHODS.pop("initials", None)


def opened(page, **parameters):
    app = AppTest.from_file(paths.HOME / "app.py", default_timeout=120).run()
    app.query_params.clear()
    app.query_params.update(parameters)
    return app.switch_page(f"pages/{page}.py").run()


def everything_on(app):
    assert not [*app.exception, *app.error]
    shown = [*app.get("plotly_chart"), *app.get("html"), *app.markdown, *app.caption, *app.multiselect, *app.subheader]
    return " ".join(str(element.proto) for element in shown)


def test_it_runs_with_its_settings_and_labels_a_file(initials):
    assert set(initials.query("method == 'initials'")["value"]) == {100}
    assert nshot.run(method="initials", task="mldoc", languages="en", shots=1, letters=3)["variant"][0] == "letters 3"
    assert len(nshot.compare("mldoc", language="en", shots=1)) == 3
    assert nshot.predict(toy.tickets(), method="initials")["prediction"].tolist()[-2:] == ["Rückgabe", "Zahlung"]


@pytest.mark.parametrize("page", ["overview", "shots", "baselines", "examples"])
def test_each_page_of_results_has_its_name_explanation_and_colour(initials, page):
    [result, *_] = initials.query("method == 'initials' and language == 'de'")["result_id"]
    choices = {
        "examples": {"result": result},
        "baselines": {"baseline": "measured~mldoc~character n-grams~in-language~1~per-class"},
    }
    if page == "baselines":
        choices[page]["against"] = "measured~mldoc~first letters~initials~1~per-class"
    shown = everything_on(opened(page, task="mldoc", **choices.get(page, {})))
    assert "first letters" in shown
    assert "Letter voting with" in shown
    assert Initials.explanation in shown
    assert Initials.colour in shown or page == "examples"  # which draws no system


def test_your_data_compares_it_and_the_playground_asks_it(initials, monkeypatch):
    # AppTest starts cold at each run, where a server does so once, and a cold start's rerun would drop the click.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    app = opened("your-data")
    next(button for button in app.button if button.label.startswith("Use a sample")).click().run()
    next(button for button in app.button if button.label == "Compare methods").click().run()
    [chart] = app.get("plotly_chart")
    colours = {trace["name"]: trace.get("marker", {}).get("color") for trace in json.loads(chart.proto.spec)["data"]}
    assert colours["Letter voting with first letters"] == Initials.colour
    assert Initials.explanation in everything_on(app)
    assert "Letter voting" in next(box for box in app.selectbox if box.label == "Method").options

    draft = Draft(labels=("b", "c"), demonstrations=read_demonstrations("xx => b\nyy => c"), text="yx", prototypes=True)
    app = opened("playground", prompt=draft.packed())
    next(button for button in app.button if button.label == "Run").click().run()
    assert Initials.explanation in everything_on(app)
    assert app.session_state["answered"].by_method["initials"].text == "c"


def test_its_results_still_open_where_it_is_not_registered(initials):
    del METHODS["initials"]
    nshot.run(method="tf-idf", task="mldoc", languages="en", shots=3)
    assert "Initials with" in everything_on(opened("shots", task="mldoc"))
