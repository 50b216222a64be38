import subprocess
import sys
import tomllib
import zipfile

from packaging.requirements import Requirement

from nshot import paths


def test_requirements_txt_pins_every_dependency_within_its_range():
    lines = (paths.HOME / "requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if line and line[0] not in "#-")
    declared = tomllib.loads((paths.HOME / "pyproject.toml").read_text())["project"]["dependencies"]
    for requirement in map(Requirement, declared):
        assert pins[requirement.name.replace(".", "-")] in requirement.specifier


def test_the_wheel_serves_the_app_and_the_shipped_results_away_from_the_checkout_and_follows_a_push(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=paths.HOME, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    script = """
import nshot
from nshot import paths
from streamlit.testing.v1 import AppTest
app = AppTest.from_file(paths.HOME / "app.py", default_timeout=120).run()
print(paths.INSTALLED, len(app.get("plotly_chart")), (paths.HOME / ".streamlit/config.toml").is_file())
print(*sorted(set(nshot.scores()["origin"])))

pushed = paths.HOME.parent / "dashboard" / "filters.py"
with paths.written_atomically(pushed) as partial:
    partial.write_text(pushed.read_text().replace("Group languages by", "Pushed"))
print(app.run().sidebar.selectbox[0].label)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.split() == ["True", "2", "True", "published", "shipped", "Pushed"]
