"""The labelling site."""

from deadpan.apps.web.annotation.app import create_app

__all__ = ["create_app"]
