from typer import Exit

from deadpan.cli import options
from deadpan.cli.output import identity_of, print_json, printable
from deadpan.prediction import Prediction
from deadpan.sample import Sample


def command(
    text: options.Text = None,
    image: options.Image = None,
    tags: options.Tags = None,
    audio: options.Audio = None,
    video: options.Video = None,
    speaker: options.Speaker = None,
    context: options.Context = None,
    language: options.Language = None,
    model: options.Model = None,
    architecture: options.Architectures = None,
    threshold: options.Threshold = None,
    base_rate: options.BaseRate = None,
    device: options.Device = None,
    no_ocr: options.NoOcr = False,
    json: options.Json = False,
) -> None:
    """Judge one post or one line of dialogue."""
    from deadpan.choosing import load_predictor
    from deadpan.io.languages import language_code

    sample = options.require_input(Sample(text, image, tags, audio, video, speaker, context))
    options.import_architectures(architecture)
    predictor = load_predictor(
        model, device=device, threshold=threshold, base_rate=base_rate, ocr=not no_ocr
    )
    prediction = predictor.predict(sample, language=language_code(language))
    if json:
        judge = predictor.pick(sample.replace(language=prediction.language))
        print_json(prediction.to_dict() | identity_of(judge))
    else:
        print_verdict(prediction)
    if prediction.reason:
        raise Exit(3)


def print_verdict(prediction: Prediction) -> None:
    if prediction.reason:
        print(f"no verdict ({prediction.reason})")
        return
    verdict = "sarcastic" if prediction.sarcastic else "not sarcastic"
    print(
        f"{verdict} (probability of sarcasm {prediction.probability:.2f}, "
        f"from {', '.join(prediction.modalities)})"
    )
    if prediction.sentiment:
        print(f"the writer feels: {prediction.sentiment}")
    if prediction.tags:
        print(f"picture seen as: {printable(' '.join(prediction.tags))}")
    if prediction.picture_text:
        print(f"words in the picture: {printable(prediction.picture_text)}")
    if prediction.passage:
        print(f"most sarcastic passage: {printable(prediction.passage)}")
    if prediction.transcript is not None:
        print(f"heard: {printable(prediction.transcript) or '(no words)'}")
