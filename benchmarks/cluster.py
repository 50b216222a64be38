"""The same experiment on a Ray cluster of one node and of two, with one core each, on this machine.

python -m benchmarks.cluster
"""

import os
import subprocess
import tempfile

from benchmarks.measuring import report, seconds
from benchmarks.processes import NSHOT, ray_cluster

# The seeds are new, so that no shipped run counts as done.
EXPERIMENT = "--method in-context --task word-translation --model openai-community/gpt2 --shots 4 --seeds 10,11,12,13"
LANGUAGES = "de,es,fr,id,it,pt"


def measure(nodes: int) -> float:
    """From the command to its last result, with each worker's start and loading of the model."""
    with ray_cluster(nodes) as cluster, tempfile.TemporaryDirectory() as folder:
        command = [*NSHOT, "run", *EXPERIMENT.split(), "--languages", LANGUAGES, "--ray", cluster.address]
        variables = os.environ | cluster.variables | {"NSHOT_RESULTS": folder}
        return seconds(lambda: subprocess.run(command, env=variables, check=True, stdout=subprocess.DEVNULL))


if __name__ == "__main__":
    times = {nodes: measure(nodes) for nodes in (1, 2)}
    report([{"workers": nodes, "seconds": taken, "speed-up": times[1] / taken} for nodes, taken in times.items()])
