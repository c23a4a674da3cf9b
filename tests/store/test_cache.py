import json
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from deadpan import DeadpanWarning
from deadpan.cli.main import main
from deadpan.data.corpora.archive import unpack
from deadpan.store.cache import FeatureCache
from deadpan.store.runs import RunStore


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path))


def test_past_its_limit_the_oldest_go_and_the_file_stays_level(monkeypatch):
    monkeypatch.setenv("DEADPAN_MAX_CACHE_GB", "0.002")
    cache = FeatureCache()
    with pytest.warns(DeadpanWarning, match="DEADPAN_MAX_CACHE_GB"):
        for number in range(100):
            cache.put({str(number): {"vectors": np.full(10_000, number, dtype=float)}})
    assert cache.get("0") is None and cache.get("90")["vectors"][0] == 90
    assert cache.path.stat().st_size < 2.3e6


def test_it_needs_no_write_ahead_log_even_if_it_had_one(tmp_path):
    with closing(sqlite3.connect(tmp_path / "features-v1.sqlite")) as database:
        database.execute("PRAGMA journal_mode = WAL")
    cache = FeatureCache()
    cache.put({"key": {"vectors": np.ones(3)}})
    assert not list(tmp_path.glob("*-wal")) + list(tmp_path.glob("*-shm"))


def test_info_and_clear_touch_only_what_is_named(tmp_path, capsys):
    def run(*arguments):
        assert main(["cache", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)["bytes"]

    FeatureCache().put({"key": {"vectors": np.ones(50_000)}})
    RunStore("trial").put("key", {})
    (tmp_path / "mine.txt").touch()
    before = run("info")
    assert run("clear") == before["features"] > 400_000
    assert run("info") == before | {"features": 0}
    assert main(["cache", "clear", ".."]) == 2
    assert run("clear", "all") == before["runs"] > 0
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_several_ranks_unpack_an_archive_once(tmp_path):
    with zipfile.ZipFile(tmp_path / "clips.zip", "w") as archive:
        for number in range(200):
            archive.writestr(f"{number}.txt", "clip")

    def rank(_):
        return (unpack(tmp_path / "clips.zip", tmp_path / "clips") / "199.txt").stat().st_ino

    with ThreadPoolExecutor(4) as ranks:
        assert len(set(ranks.map(rank, range(4)))) == 1
