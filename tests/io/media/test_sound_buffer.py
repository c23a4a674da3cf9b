import tracemalloc

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan.io.media.sound_buffer import SoundBuffer


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 40))), st.integers(1, 150))
def test_spans_equal_slices_of_the_whole(spans, pieces):
    whole = np.arange(100, dtype=np.float32)
    buffer = SoundBuffer(np.array_split(whole, pieces), rate=10)
    for start, length in sorted(spans):
        span = buffer.span(start / 10, (start + length) / 10)
        assert np.array_equal(span, whole[start : start + length])


def test_what_lies_between_spans_is_not_held():
    buffer = SoundBuffer((np.ones(16000, np.float32) for _ in range(3600)), 16000)
    tracemalloc.start()
    assert [len(buffer.span(start, start + 2)) for start in (0, 3500)] == [32000, 32000]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6
