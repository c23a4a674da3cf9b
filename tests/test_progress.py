import logging
from types import SimpleNamespace

from deadpan import progress


def test_the_time_left_leaves_out_the_wait_for_the_first_step(monkeypatch, caplog):
    monkeypatch.delenv("DEADPAN_QUIET", raising=False)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=iter([0, 90, 130]).__next__))
    with caplog.at_level(logging.INFO, "deadpan"), progress.progress("Scoring", 501) as advance:
        advance(1)
        advance(100)
    assert caplog.messages == ["Scoring: 1 of 501", "Scoring: 101 of 501, 0:02:40 left"]


def test_the_first_line_promises_no_time(monkeypatch, caplog):
    monkeypatch.delenv("DEADPAN_QUIET", raising=False)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=iter([0, 1, 31]).__next__))
    with caplog.at_level(logging.INFO, "deadpan"), progress.progress("Scoring", 9000) as advance:
        advance(1)
        advance(4)
    assert caplog.messages == ["Scoring: 5 of 9,000"]
