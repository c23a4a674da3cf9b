import os
import shutil
from pathlib import Path

import pytest

from tests.support import tiny


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEADPAN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("DEADPAN_TEST_DATA", default)).resolve()
    if not folder.is_dir():
        pytest.skip(f"no benchmark data in {folder}; set DEADPAN_TEST_DATA")
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = [
        os.environ.get("DEADPAN_TEST_BROWSER", "chromium"),
        "chromium-browser",
        "google-chrome",
    ]
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        pytest.skip("no Chromium on PATH; install it or set DEADPAN_TEST_BROWSER")
    flags = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--autoplay-policy=no-user-gesture-required",
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
    ]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def tiny_text(tmp_path_factory):
    return tiny.make_text_encoder(tmp_path_factory.mktemp("tiny-text"))


@pytest.fixture(scope="session")
def tiny_image(tmp_path_factory):
    return tiny.make_image_encoder(tmp_path_factory.mktemp("tiny-image"))


@pytest.fixture(scope="session")
def tiny_settings(tiny_text, tiny_image):
    """Settings for `train` or `build_config` that swap in the tiny encoders."""
    names = {f"encoders.{s}.name": tiny_text for s in ("text", "tags", "hashtags", "context")}
    names |= {"encoders.image.name": tiny_image, "encoders.video.name": tiny_image}
    return names | {"train.epochs": 2, "train.batch_size": 16, "train.learning_rate": 0.005}


@pytest.fixture(scope="session")
def tiny_detector_folder(tiny_settings, tiny_image, tmp_path_factory):
    """A DMMD on text and tags with a tagger, like `post`, that has learned `tiny.posts`."""
    from deadpan import train

    folder = tmp_path_factory.mktemp("detector")
    tagger = {"kind": "image", "name": tiny_image, "pooling": "cls_mean"}
    settings = tiny_settings | {"tagger": tagger, "model.width": 16, "train.epochs": 12}
    settings |= {"train.monitor": "loss", "train.learning_rate": 0.01}
    train(tiny.posts(200, pictures=True), folder, modalities="text,tags", settings=settings)
    return folder


@pytest.fixture(scope="session")
def tiny_detector(tiny_detector_folder):
    from deadpan import Detector

    return Detector.load(tiny_detector_folder)
