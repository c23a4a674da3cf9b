"""The work that each release did to write its folder here, and that the tests do again."""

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
# For each release, settings that it was the first to have.
NEW_SETTINGS = {
    "41e0a03": {},
    "c74b95a": {
        "encoders.text.context_tokens": 8,
        "encoders.text.normaliser": "v2-marked",
        "train.group_offsets": True,
        "passages": {"whole_words": 12, "words": 8, "gain": 0.5, "shift": 0.3},
        "language": "en",
    },
}
KILLED_AT_STEP = 4


def probabilities(detector, release):
    samples = [Sample("the day", tiny.picture(red=True)), Sample("so", tiny.picture(red=False))]
    samples = tiny.posts(6, 9) + samples
    if release != "41e0a03":
        samples += [
            Sample("so GREAT the day", context=["rain again", "the train so late"]),
            Sample(". ".join(post.text for post in tiny.posts(5, 3))),
            Sample("what a day", tags="storm", picture_text="LOVE THE RAIN SO LATE"),
        ]
    return [verdict.probability for verdict in detector.predict_many(samples)]


def train_with_checkpoints(release):
    tuned = {"encoders.text.tune": "top", "encoders.text.top_layers": 1}
    settings = SETTINGS | NEW_SETTINGS[release] | tuned | {"train.checkpoint_seconds": 0}
    return fit(build_config(settings=settings), tiny.posts(48), tiny.posts(16, 1))


def search(release):
    config = build_config(modalities="text", settings=SETTINGS | NEW_SETTINGS[release])
    return search_settings(load_dataset(tiny.posts(40)), config, {"model.dropout": "0,0.5"})


def corpus_reports(folder):
    reports = ("items", "status", "agreement", "disagreements")
    return {report: corpus_command(report, folder, "--json") for report in reports}
