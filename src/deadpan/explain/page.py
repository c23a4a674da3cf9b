"""An explanation as HTML: a page of its own, or the part of it that the server's page shows."""

from deadpan import pages
from deadpan.explain.result import Explanation
from deadpan.io.media.inline import inline_picture
from deadpan.sample import Sample

_THUMBNAIL_SIDE = 480


def render_page(explanation: Explanation, sample: Sample) -> str:
    return _render("explain.html", explanation, sample)


def render_fragment(explanation: Explanation, sample: Sample) -> str:
    """It needs `explanation.css`, and has no inline style, which the server's policy forbids."""
    return _render("explanation.html", explanation, sample)


def _render(template: str, explanation: Explanation, sample: Sample) -> str:
    picture = None
    if sample.image is not None and "image" in explanation.prediction.modalities:
        picture = inline_picture(sample.image, _THUMBNAIL_SIDE)
    html = pages.render(template, explanation=explanation, picture=picture)
    return html.encode(errors="replace").decode()  # half a surrogate pair cannot be written
