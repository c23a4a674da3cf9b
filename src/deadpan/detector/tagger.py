"""The tagger: a linear layer from a frozen picture encoder to scores for the tag words."""

from collections.abc import Mapping

from torch import Tensor, nn

from deadpan.config import EncoderConfig
from deadpan.encoders.image import ImagePreparer


class Tagger(nn.Module):
    def __init__(self, config: EncoderConfig, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.preparer = ImagePreparer("tagger", config)
        self.encoder = self.preparer.build_encoder()
        self.head = nn.Linear(self.encoder.width, len(weights["bias"]))
        self.head.load_state_dict(weights)

    def forward(self, pixels: Tensor) -> Tensor:
        scores: Tensor = self.head(self.encoder(pixels).mean())
        return scores
