import pytest

from benchmarks.processes import free_port, kill_node, ray_cluster, wait_until
from nshot import paths
from nshot.store import files
from tests import toy

pytestmark = pytest.mark.slow
EXPERIMENT = """
task = "mldoc"
languages = ["en", "de"]

[[grid]]
method = "transfer"
model = "{encoder}"
shots = [0, 2]
epochs = [2, 3]
frozen_layers = 0

[[grid]]
method = "in-context"
model = "{language_model}"
shots = [0, 1]
seeds = {seeds}
directive = ""
template = "{{text}}:"
label_words = {{ CCAT = "c", ECAT = "e", GCAT = "g", MCAT = "m" }}
"""


def test_two_nodes_with_no_shared_disk_give_a_local_runs_results_even_if_one_is_killed(
    start, everything, afresh, tiny_bert, tiny_gpt
):
    file = toy.write("grid.toml", EXPERIMENT.format(encoder=tiny_bert, language_model=tiny_gpt, seeds=list(range(40))))
    with ray_cluster(2) as cluster:
        driver = start(f"run {file} --ray {cluster.address}", variables=cluster.variables)

        def both_are_prompting():
            names = [path.name for path in files.listing(paths.local_results()) if "in-context" in path.name]
            return len(names) > 5 and all(len(list(f.glob("checkpoints/models/*"))) == 2 for f in cluster.folders)

        wait_until(both_are_prompting, driver)
        kill_node(cluster.nodes[1])
        message = driver.communicate()[1]
        assert driver.returncode == 0, message
        assert "A worker was lost" in message
        assert len(list(paths.checkpoints().glob(f"*/{paths.WEIGHTS}"))) == 2
        assert not [folder for folder in cluster.folders if (folder / "data").exists() or (folder / "results").exists()]
    spread = everything()
    afresh()
    assert start(f"run {file}", variables={"OMP_NUM_THREADS": "1"}).wait() == 0
    assert everything() == spread


def test_a_wrong_address_is_refused_at_once(start):
    driver = start(f"run --method tf-idf --task mldoc --languages en --shots 1 --ray 127.0.0.1:{free_port()}")
    assert "Could not join a Ray cluster" in driver.communicate()[1]
