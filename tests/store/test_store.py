import shutil
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

import nshot
from nshot import paths
from nshot.errors import NshotError
from nshot.store import files, publishing
from nshot.store.catalogue import open_catalogue
from nshot.store.schema import VERSION_KEY

COLUMNS = """origin method setting model task dataset split language support_language source_language source_examples
ways shots shot_unit support_size calibration scoring_mode variant metric value low high seeds examples"""


def local_files():
    return files.listing(paths.local_results())


def measured():
    return nshot.scores(origin=["local", "shipped"])


def test_scores_has_its_promised_columns_even_with_no_runs(nothing_shipped):
    scores = nshot.scores()
    assert set(COLUMNS.split()) <= set(scores)
    assert set(scores["origin"]) == {"published"}
    assert scores["value"].between(0, 100).all()
    assert "no" in set(scores["language"])
    assert nshot.sql("SELECT run_id, origin FROM runs").empty


def test_only_seeds_are_pooled(prompt):
    prompt(shots=1, seeds=[0, 1, 2])
    prompt(shots=1, limit=10)
    rows = measured().query("calibration == 'none'").set_index("examples")
    assert rows["seeds"].to_dict() == {24: 3, 10: 1}
    mean = nshot.sql("SELECT 100 * avg(correct) FROM outcomes JOIN runs USING (run_id) WHERE examples = 24").iat[0, 0]
    assert rows["value"][24] == pytest.approx(mean)
    assert rows["low"][24] < mean < rows["high"][24]


def test_a_run_found_twice_counts_once(prompt):
    before = prompt(shots=1, seeds=[0, 1])
    shutil.copy(local_files()[0], paths.local_results() / "copy.parquet")
    assert measured().equals(before)
    assert len(nshot.sql("FROM outcomes")) == 48


@pytest.mark.parametrize("damage", [lambda whole: b"", lambda whole: whole[:-50], lambda whole: b"a,b\n1,2\n"])
def test_a_damaged_file_is_named_and_the_rest_open(prompt, damage):
    before = prompt()
    (paths.local_results() / "broken.parquet").write_bytes(damage(local_files()[0].read_bytes()))
    assert measured().equals(before)
    assert len(nshot.sql("FROM outcomes")) == 24
    [problem] = open_catalogue().problems
    assert problem.startswith("broken.parquet is damaged")


def test_a_newer_format_is_refused_by_name_and_left_alone(prompt):
    prompt()
    newer = paths.local_results() / "newer.parquet"
    pq.write_table(files.read(local_files()[0]).replace_schema_metadata({VERSION_KEY: "99"}), newer)
    [problem] = open_catalogue().problems
    assert problem.startswith("newer.parquet is in results format 99")
    nshot.publish()
    assert local_files() == [newer]


def test_a_failed_write_leaves_nothing(prompt, monkeypatch):
    def full_disk(table, path, **_):
        path.write_bytes(b"PAR1")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pq, "write_table", full_disk)
    with pytest.raises(OSError, match="No space"):
        prompt()
    assert list(paths.local_results().iterdir()) == []


def test_publishing_moves_the_chosen_runs_whole_into_one_file(prompt, capsys):
    before = prompt(shots=[0, 1], seeds=[0, 1])
    outcomes = nshot.sql("FROM outcomes ORDER BY run_id, id")
    assert nshot.publish(shots=1) == 2
    assert dict(zip(measured()["shots"], measured()["origin"], strict=True)) == {0: "local", 1: "shipped"}
    assert nshot.publish() == 1
    assert (local_files(), len(files.listing(paths.SHIPPED))) == ([], 1)
    assert prompt(shots=[0, 1], seeds=[0, 1]).equals(before.assign(origin="shipped", unpublished=False))
    assert capsys.readouterr().err.endswith("0 computed, 3 already stored.\n")
    assert nshot.sql("FROM outcomes ORDER BY run_id, id").to_json() == outcomes.to_json()
    with pytest.raises(NshotError, match="no local runs"):
        nshot.publish()


def test_publishing_drops_large_tables_of_probabilities_unless_calibration_needs_them(prompt, monkeypatch):
    monkeypatch.setattr(publishing, "MOST_LOG_PROBABILITIES", 10)
    prompt(shots=1)
    nshot.run(method="tf-idf", task="mldoc", languages="en", shots=1, seeds=0)
    counted = "SELECT method, count(log_probabilities), count(prediction) FROM outcomes JOIN runs USING (run_id)"
    assert nshot.sql(f"{counted} GROUP BY 1 ORDER BY 1").values.tolist() == [["in-context", 24, 24], ["tf-idf", 24, 24]]
    nshot.publish()
    assert nshot.sql(f"{counted} GROUP BY 1 ORDER BY 1").values.tolist() == [["in-context", 24, 24], ["tf-idf", 0, 24]]


def test_a_query_cannot_change_what_the_next_one_sees():
    count = len(nshot.sql("FROM scores"))
    nshot.sql("DELETE FROM scores")
    assert len(nshot.sql("FROM scores")) == count > 0
    with pytest.raises(NshotError, match="exactly one"):
        nshot.sql("COMMIT; DROP TABLE runs")


def test_threads_get_their_own_rows():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: nshot.sql(f"SELECT {n} FROM scores LIMIT 1").iat[0, 0], range(60))) == [
            *range(60)
        ]
