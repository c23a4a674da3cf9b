"""The work that the released code did to write `released/`, and that the tests do again."""

from deadpan import Sample
from deadpan.data.dataset import load_dataset
from deadpan.training.configure import build_config
from deadpan.training.fit import fit
from deadpan.training.search import search_settings
from tests.support import tiny
from tests.support.labelling import corpus_command

SETTINGS = {
    "encoders.text.name": "tiny/text",
    "encoders.tags.name": "tiny/text",
    "model.width": 8,
    "train.batch_size": 16,
    "train.learning_rate": 0.01,
    "train.epochs": 3,
}
KILLED_AT_STEP = 4


def probabilities(detector):
    pictured = [Sample("the day", tiny.picture(red=True)), Sample("so", tiny.picture(red=False))]
    return [verdict.probability for verdict in detector.predict_many(tiny.posts(6, 9) + pictured)]


def train_with_checkpoints():
    tuned = {"encoders.text.tune": "top", "encoders.text.top_layers": 1}
    config = build_config(settings=SETTINGS | tuned | {"train.checkpoint_seconds": 0})
    return fit(config, tiny.posts(48), tiny.posts(16, 1))


def search():
    config = build_config(modalities="text", settings=SETTINGS)
    return search_settings(load_dataset(tiny.posts(40)), config, {"model.dropout": "0,0.5"})


def corpus_reports(folder):
    reports = ("items", "status", "agreement", "disagreements")
    return {report: corpus_command(report, folder, "--json") for report in reports}
