"""Pretrained text models as Encoders."""

import torch
from torch import Tensor
from torch.nn import functional

from deadpan.config import EncoderConfig
from deadpan.encoders import pretrained
from deadpan.encoders.network import Encoder, Stream, pool, set_tuning


class TextEncoder(Encoder):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.model = pretrained.load_tower(config, "text_model", "input_ids")
        self.pooling = config.pooling
        self.width = self.model.config.hidden_size * (2 if config.pooling == "cls_mean" else 1)
        set_tuning(self.model, config)
        # SigLIP learned on texts padded to its whole window, with the padding attended to.
        is_siglip = self.model.config.model_type.startswith("siglip")
        self.window = self.model.config.max_position_embeddings if is_siglip else None
        # In a model that reads left to right, only the last token has seen the whole text.
        causal = (getattr(module, "is_causal", False) for module in self.model.modules())
        self.summary_is_last = self.model.config.model_type.startswith("clip") or any(causal)

    def forward(
        self,
        ids: Tensor,
        attended: Tensor,
        word_starts: Tensor | None = None,
        own: Tensor | None = None,
        words: Tensor | None = None,
    ) -> Stream:
        """`own` marks the text's tokens. Those of the context are attended to, and then dropped."""
        given = {"input_ids": ids, "attention_mask": attended}
        if self.window:
            padding, beyond = self.model.config.pad_token_id or 0, (0, self.window - ids.shape[1])
            given = {
                "input_ids": functional.pad(ids.where(attended > 0, padding), beyond, value=padding)
            }
        output = self.model(**given, output_hidden_states=self.pooling == "cls_last4")
        states = output.last_hidden_state
        tokens = states[:, : ids.shape[1]] if self.window else states
        stream = Stream(tokens, (attended if own is None else own) > 0)
        if word_starts is not None:
            positions = (word_starts - 1).clamp(min=0).unsqueeze(-1).expand(-1, -1, self.width)
            return Stream(tokens.gather(1, positions), word_starts > 0)
        if words is not None:
            return _word_means(tokens, words)
        if self.pooling in ("none", "mean"):
            return pool(stream, self.pooling)
        if self.pooling == "pooler" and getattr(output, "pooler_output", None) is not None:
            return Stream.single(output.pooler_output)
        if self.pooling == "cls_last4":
            states = torch.stack(output.hidden_states[-4:]).mean(dim=0)
        summary = self._summary(states, attended)
        both = self.pooling == "cls_mean"
        return Stream.single(torch.cat([summary, stream.mean()], dim=-1) if both else summary)

    def _summary(self, states: Tensor, attended: Tensor) -> Tensor:
        """The state that stands for the whole text."""
        if self.summary_is_last:
            return states[torch.arange(len(states)), attended.sum(dim=1) - 1]
        return states[:, -1 if self.window else 0]


def _word_means(tokens: Tensor, words: Tensor) -> Stream:
    """A word that has no token keeps its place, so that the later ones keep theirs."""
    numbers = torch.arange(1, max(int(words.max()), 1) + 1, device=words.device)
    members = (words[:, None, :] == numbers[:, None]).to(tokens.dtype)
    means = members @ tokens / members.sum(dim=-1, keepdim=True).clamp(min=1)
    return Stream(means, numbers <= words.amax(dim=1, keepdim=True).clamp(min=1))
