"""An explanation as HTML: a page of its own, or the part of it that the server's page shows."""

import io
from base64 import b64encode

from deadpan import pages
from deadpan.detector.explain.result import Explanation
from deadpan.sample import Sample

_THUMBNAIL_SIDE = 480


def render_page(explanation: Explanation, sample: Sample) -> str:
    return _render("explain.html", explanation, sample)


def render_fragment(explanation: Explanation, sample: Sample) -> str:
    """It needs `explanation.css`, and has no inline style, which the server's policy forbids."""
    return _render("explanation.html", explanation, sample)


def _render(template: str, explanation: Explanation, sample: Sample) -> str:
    picture = _thumbnail(sample) if "image" in explanation.prediction.modalities else None
    html = pages.render(template, explanation=explanation, picture=picture)
    return html.encode(errors="replace").decode()  # half a surrogate pair cannot be written


def _thumbnail(sample: Sample) -> str:
    from deadpan.media.image import load_image

    assert sample.image is not None
    picture, file = load_image(sample.image, _THUMBNAIL_SIDE), io.BytesIO()
    picture.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    picture.save(file, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"
