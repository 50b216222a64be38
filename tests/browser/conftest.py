import pytest

from benchmarks.processes import NSHOT, free_port, hosted, serving
from nshot import paths


@pytest.fixture
def local_site(browser):
    port = free_port()
    with serving([*NSHOT, "dashboard", "--port", str(port), "--no-browser"], port):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def host(browser, tiny_gpt, tiny_bert):
    """Starts the app as a host does. Its second language model cannot load."""
    models = {"NSHOT_MODELS": f"{tiny_gpt},{tiny_bert}", "NSHOT_ENCODER": tiny_bert}
    return lambda **variables: hosted(paths.HOME / "app.py", models | variables)


@pytest.fixture
def public_site(host):
    with host() as (url, _):
        yield url
