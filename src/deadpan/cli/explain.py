from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from deadpan.cli import options
from deadpan.cli.output import print_json, print_table, printable
from deadpan.cli.predict import print_verdict
from deadpan.errors import InputError, warn
from deadpan.progress import note
from deadpan.replacing import refuse_overwrite, write_output
from deadpan.sample import Sample

if TYPE_CHECKING:
    from deadpan.explain import Explanation

# Backgrounds for strengths 1 to 3, from the 256 colours that most terminals have.
_TOWARDS, _AWAY = (223, 216, 208), (195, 153, 75)
_WORDS_LISTED = 5
_ALONE = {True: "sarcastic", False: "not sarcastic", None: "no verdict"}


def command(
    text: options.Text = None,
    image: options.Image = None,
    tags: options.Tags = None,
    audio: options.Audio = None,
    video: options.Video = None,
    speaker: options.Speaker = None,
    context: options.Context = None,
    language: options.Language = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="PAGE.html", help="Also write a page.")
    ] = None,
    model: options.Model = None,
    threshold: options.Threshold = None,
    base_rate: options.BaseRate = None,
    device: options.Device = None,
    no_ocr: options.NoOcr = False,
    json: options.Json = False,
) -> None:
    """Show what drove the verdict on one post or one line of dialogue."""
    from deadpan.choosing import load_predictor
    from deadpan.explain import explain
    from deadpan.explain.page import render_page
    from deadpan.io.languages import language_code

    sample = options.require_input(Sample(text, image, tags, audio, video, speaker, context))
    sample = sample.replace(language=language_code(language))
    if output:
        refuse_overwrite(output, filter(None, (image, audio, video)))
        if output.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{output}: -o writes a page; end its name in .html, or use --json")
    predictor = load_predictor(
        model, device=device, threshold=threshold, base_rate=base_rate, ocr=not no_ocr
    )
    explanation = explain(predictor, sample)
    for message in explanation.prediction.warnings:
        warn(message)
    if output:
        write_output(output, render_page(explanation, sample))
        note(f"Wrote {printable(str(output))}")
    if json:
        print_json(explanation.to_dict())
    else:
        print_explanation(explanation)


def print_explanation(explanation: Explanation) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)

    def paint(label: str, weight: float) -> Text:
        strength, shades = explanation.strength(weight, 3), _TOWARDS if weight > 0 else _AWAY
        return Text(printable(label), f"black on color({shades[strength - 1]})" if strength else "")

    def show(title: str, parts: Iterable[tuple[str, float]]) -> None:
        if parts := list(parts):
            console.print(f"\n{title}", style="bold", highlight=False)
        for label, weight in parts:
            console.print(Text(f"  {weight:+.2f}  ") + paint(label, weight))

    print_verdict(explanation.prediction)
    print(printable(f"judged by {explanation.detector}, at threshold {explanation.threshold:.3g}"))
    if explanation.unread:
        print(f"not read: {', '.join(explanation.unread)}")
    if explanation.words:
        console.print()
        console.print(Text(" ").join(paint(word.text, word.weight) for word in explanation.words))
    ranked = sorted(explanation.words, key=lambda word: -word.weight)
    show(
        "Words towards sarcasm",
        ((w.text, w.weight) for w in ranked[:_WORDS_LISTED] if w.weight > 0),
    )
    ranked.reverse()
    show("Words away from it", ((w.text, w.weight) for w in ranked[:_WORDS_LISTED] if w.weight < 0))
    if explanation.picture_words:
        console.print("\nWords in the picture", style="bold")
        console.print(Text(" ").join(paint(w.text, w.weight) for w in explanation.picture_words))
        heaviest = sorted(explanation.picture_words, key=lambda word: -abs(word.weight))
        show("The heaviest of them", ((w.text, w.weight) for w in heaviest[:_WORDS_LISTED]))
    show("Tags", ((tag.text, tag.weight) for tag in explanation.tags))
    if explanation.regions:
        console.print("\nRegions of the picture", style="bold")
    for region in explanation.regions:
        cell = paint(f" {region.weight:+.2f} ", region.weight)
        console.print(cell, end="\n" if region.right == 1 else "")
    show("Sound", ((f"{s.start:.1f} to {s.end:.1f} s", s.weight) for s in explanation.sound))
    show("Voice", ((f"{t.name}: {t.text}", t.weight) for t in explanation.voice))
    show("Said before", ((turn.text, turn.weight) for turn in explanation.context))
    print()
    print_table(
        ("input", "share", "alone", "probability alone"),
        (
            (
                share.modality,
                f"{share.share:+.2f}",
                _ALONE[share.sarcastic_alone],
                "" if share.probability_alone is None else f"{share.probability_alone:.2f}",
            )
            for share in explanation.shares
        ),
    )
    print("\nWeights and shares are in log-odds; positive is towards sarcasm.")
