import numpy as np
import pytest

from deadpan.apps.corpus.ingest.laughter import RATE, find_laughter
from deadpan.io.media.audio import load_audio
from tests.support.episodes import LAUGHS, as_loud_as, house_lines, lengthened, real_laughs
from tests.support.media import tone


@pytest.fixture(scope="module")
def speech(shared_data):
    return [load_audio(line.clip, RATE) for line in house_lines(shared_data)[:30]]


@pytest.mark.parametrize("name", LAUGHS)
def test_the_real_laughs_are_found(shared_data, name):
    found = find_laughter([load_audio(shared_data / "untrimmed" / name, RATE)])
    assert [laugh.start for laugh in found] == pytest.approx([s for s, _ in LAUGHS[name]], abs=0.3)


def test_false_alarms_are_rare_without_an_audience(speech):
    sound = np.concatenate(speech)
    assert len(find_laughter([sound])) <= 1.5 * len(sound) / RATE / 60


def test_a_laugh_across_two_blocks_is_one_whatever_the_pieces_and_the_volume(shared_data, speech):
    talk = np.concatenate(speech)
    laugh = as_loud_as(lengthened(real_laughs(shared_data, RATE)[2], 3, RATE), talk)
    sound = np.concatenate([talk[: 29 * RATE], laugh, talk[29 * RATE : 35 * RATE]])
    whole = find_laughter([sound])
    assert find_laughter(np.array_split(sound, 777)) == whole
    for found in (whole, find_laughter([sound / 5])):
        [heard] = [each for each in found if 28 < each.start < 33]
        assert (heard.start, heard.end) == pytest.approx((29, 31.8), abs=0.35)


def test_silence_tones_and_hiss_are_not_laughter():
    hiss = np.random.default_rng(0).normal(0, 0.1, 3 * RATE).astype(np.float32)
    for sound in (np.zeros(0), np.zeros(100), np.zeros(RATE), tone(2, hertz=900), hiss):
        assert find_laughter([sound]) == []
