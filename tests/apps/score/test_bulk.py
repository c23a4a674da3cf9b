import signal
import subprocess
import sys

import psutil
import pytest

from deadpan.apps.score.runners import InProcess, open_workers
from deadpan.apps.score.shards import SHARD_WEIGHT
from deadpan.files import cache_folder
from deadpan.io.tables import write_table
from tests.support.scripted_scorer import run

SHARDS = 8
HALFWAY = f"row {SHARD_WEIGHT * SHARDS // 2}"


def make_table(path, rows):
    write_table(path, ["text"], ({"text": f"row {number}"} for number in range(rows)))
    return path


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path / "cache"))
    return make_table(tmp_path / "in.csv", SHARD_WEIGHT * SHARDS)


@pytest.fixture
def expected(table, tmp_path):
    run(table, tmp_path / "expected.csv", tmp_path / "expected.log")
    return (tmp_path / "expected.csv").read_bytes()


@pytest.fixture
def killed_job(table, tmp_path, pytestconfig):
    job = (table, tmp_path / "out.csv", tmp_path / "log", HALFWAY)
    job[1].write_text("old")
    command = [sys.executable, "-m", "tests.support.scripted_scorer", *job]
    assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == -signal.SIGKILL
    return job


def test_a_killed_job_resumes_without_redoing_a_shard(killed_job, expected, tmp_path):
    _, output, log, _ = killed_job
    assert output.read_text() == "old"
    summary = run(*killed_job)
    assert output.read_bytes() == expected
    assert summary.resumed == SHARD_WEIGHT * SHARDS // 2
    assert log.read_text().splitlines() == [f"row {n * SHARD_WEIGHT}" for n in range(SHARDS)]
    assert not list(tmp_path.glob(".*draft*")) and not list(cache_folder().rglob("*.json"))


def test_a_row_edited_after_the_kill_is_scored_again(killed_job, tmp_path):
    table, output, *_ = killed_job
    table.write_text(table.read_text().replace("row 7\n", "edited\n"))
    assert run(*killed_job).resumed == SHARD_WEIGHT * (SHARDS // 2 - 1)
    run(table, tmp_path / "fresh.csv", tmp_path / "fresh.log")
    assert output.read_bytes() == (tmp_path / "fresh.csv").read_bytes()


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_memory_does_not_grow_with_the_table(tmp_path, suffix):
    class Watching(InProcess):
        def submit(self, scorer, samples):
            blocks.append(sys.getallocatedblocks())
            return super().submit(scorer, samples)

    blocks = []
    table = make_table(tmp_path / f"in.{suffix}", SHARD_WEIGHT * 20)
    before = sys.getallocatedblocks()
    run(table, tmp_path / f"out.{suffix}", tmp_path / "log", runner=Watching())
    # Holding the table, or one object for each finished row, would pass these bounds.
    assert blocks[0] - before < SHARD_WEIGHT * 20
    assert blocks[-1] - blocks[3] < SHARD_WEIGHT * 8


def test_a_local_cluster_survives_a_killed_worker(table, expected, tmp_path):
    with open_workers("local", workers=2) as runner:
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [socket for process in processes for socket in process.net_connections("tcp")]
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        run(table, tmp_path / "out.csv", tmp_path / "log", HALFWAY, runner)
    assert (tmp_path / "log.died").exists()
    assert (tmp_path / "out.csv").read_bytes() == expected
