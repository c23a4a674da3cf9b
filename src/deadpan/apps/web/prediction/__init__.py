"""The prediction server and its page."""

from deadpan.apps.web.prediction.app import create_app

__all__ = ["create_app"]
