"""Settings: their schema, their defaults and how they are read."""

from deadpan.config.schema import Config, EncoderConfig, PassageConfig, TrainConfig
from deadpan.config.settings import Settings

__all__ = ["Config", "EncoderConfig", "PassageConfig", "Settings", "TrainConfig"]
