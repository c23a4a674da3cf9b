"""The prediction server and its page."""

from deadpan.web.prediction.app import create_app

__all__ = ["create_app"]
