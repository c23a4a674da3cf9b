from datetime import timedelta

import pytest

from deadpan.errors import DeadpanError, DeadpanWarning
from deadpan.store.runs import RunStore
from deadpan.training.devices import make_accelerator


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path))
    RunStore("trial").put({"seed": 1}, {"score": 3})
    return next(tmp_path.rglob("*.json"))


def test_only_the_same_key_finds_a_run(stored):
    assert RunStore("trial").get({"seed": 1}) == {"score": 3}
    assert RunStore("trial").get({"seed": 2}) is None


def test_a_damaged_run_counts_as_not_done(stored):
    stored.write_text('{"format_ver')
    with pytest.warns(DeadpanWarning, match="damaged"):
        assert RunStore("trial").get({"seed": 1}) is None


def test_a_newer_format_is_refused(stored):
    stored.write_text('{"format_version": 99}')
    with pytest.raises(DeadpanError, match="newer deadpan"):
        RunStore("trial").get({"seed": 1})


def test_other_ranks_wait_longer_than_nccl_would():
    assert make_accelerator("no", "cpu").init_handler.timeout > timedelta(hours=12)
