"""The labelling site."""

from deadpan.web.annotation.app import create_app

__all__ = ["create_app"]
