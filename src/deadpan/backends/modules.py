"""A detector's network in torch: its encoders, its model and its heads."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from deadpan.backends.devices import one_at_a_time
from deadpan.backends.inputs import Frozen
from deadpan.backends.weights import serialised, under
from deadpan.config import Config
from deadpan.encoders.base import VECTORS, Arrays, Item, Preparer, pad, pad_vectors
from deadpan.encoders.batches import BATCH_SIZE, batches_by_length, item_length
from deadpan.encoders.network import Encoder, Features, Stream
from deadpan.errors import InputError
from deadpan.models.base import FittedModel, Loss, Model, Output, Targets
from deadpan.outputs import CLASSES, SARCASM, TEXT_VECTOR

_HEAD_WEIGHT = 0.4  # of a head's loss, beside the model's


class Scaler(nn.Module):
    """Standardises a stream with the training data's mean and deviation."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))

    def forward(self, stream: Stream) -> Stream:
        scaled = (stream.vectors - self.mean) / self.deviation
        return Stream(scaled * stream.mask.unsqueeze(-1), stream.mask)


class Modules(nn.Module):
    def __init__(
        self, config: Config, preparers: Mapping[str, Preparer], architecture: type[Model]
    ) -> None:
        super().__init__()
        self.config = config
        built = {stream: preparer.build_encoder() for stream, preparer in preparers.items()}
        self.encoders: dict[str, Encoder] = {s: encoder for s, encoder in built.items() if encoder}
        self.encoder_modules = nn.ModuleDict(self.encoders)
        self.widths = {s: (built[s] or preparers[s]).width for s in preparers}
        # A fitted model scales its own input, as its paper says.
        scaled = () if issubclass(architecture, FittedModel) else config.train.standardise
        self.scalers = nn.ModuleDict({s: Scaler(w) for s, w in self.widths.items() if s in scaled})
        self.model = architecture(self.widths, architecture.Options.parse(config.model, "model."))
        self.heads = nn.ModuleDict(
            {name: nn.Linear(self.widths["text"], len(CLASSES[name])) for name in config.heads}
        )
        self.register_buffer("_anchor", torch.zeros(0), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.get_buffer("_anchor").device

    def forward(
        self, items: Sequence[Item], targets: Targets, offsets: Tensor | None = None
    ) -> tuple[Loss, Tensor]:
        """The loss and the logits, since several GPUs share only `forward`.

        `offsets` are log-odds that count in the loss, and are not part of the logits.
        """
        features = self.features(items)
        loss = Loss(torch.zeros((), device=self.device, requires_grad=True))
        logits = torch.zeros(len(items), 2, device=self.device)
        if (known := targets.grades[SARCASM].any(dim=1)).any():
            output = self.output({s: Stream(v[known], m[known]) for s, (v, m) in features.items()})
            judged = output if offsets is None else output.shifted(offsets[known])
            loss, logits[known] = self.model.loss(judged, targets[known]), output.logits.float()
        for name, head in self.heads.items():
            grades = targets.grades[name] * features["text"].present[:, None]
            loss.terms[name] = functional.cross_entropy(head(features["text"].mean()), grades)
            loss.total = loss.total + _HEAD_WEIGHT * loss.terms[name]
        return loss, logits

    @torch.inference_mode()
    def outputs(
        self, items: Sequence[Item], also: Collection[str] = (), size: int = BATCH_SIZE
    ) -> dict[str, np.ndarray]:
        """As `Backend.outputs`. The parts that a model offers to plots may be among `also`."""
        batches, done = list(batches_by_length([item_length(item) for item in items], size)), []
        for batch in batches:
            with one_at_a_time(self.device):
                named = self.named_outputs(self.features([items[index] for index in batch]), also)
                done.append({name: v.float().cpu().numpy() for name, v in named.items()})
        order = np.argsort(np.concatenate(batches))
        return {n: np.concatenate([d[n] for d in done], dtype=float)[order] for n in done[0]}

    def named_outputs(self, features: Features, also: Collection[str] = ()) -> dict[str, Tensor]:
        output, text = self.output(features), features.get("text")
        named = {SARCASM: output.logits[:, 1:] - output.logits[:, :1]}
        if text:
            for name, head in self.heads.items():
                named[name] = head(text.mean()).where(text.present[:, None], torch.nan)
            named |= {TEXT_VECTOR: text.mean()} if TEXT_VECTOR in also else {}
        return named | {name: output.parts[name] for name in also if name in output.parts}

    def output(self, features: Features) -> Output:
        scaled = {stream: scaler(features[stream]) for stream, scaler in self.scalers.items()}
        output: Output = self.model(features | scaled)
        return output

    def features(self, items: Sequence[Item]) -> Features:
        """Each encoder sees only the samples that have its stream; the others are masked out."""
        features = {}
        for stream, width in self.widths.items():
            rows = [index for index, item in enumerate(items) if stream in item]
            found = self.encode(stream, [items[row][stream] for row in rows]) if rows else None
            if found is None or len(rows) < len(items):
                length = 1 if found is None else found.mask.shape[1]
                vectors = torch.zeros(len(items), length, width, device=self.device)
                mask = torch.zeros(len(items), length, dtype=torch.bool, device=self.device)
                if found is not None:
                    vectors[rows], mask[rows] = found.vectors.float(), found.mask
                found = Stream(vectors, mask)
            features[stream] = found
        return features

    def encode(self, stream: str, rows: Sequence[Arrays]) -> Stream:
        if VECTORS in rows[0]:
            return Stream(*(torch.from_numpy(part).to(self.device) for part in pad_vectors(rows)))
        return run_encoder(self.encoders[stream], rows, self.device)

    def frozen_streams(self, preparers: Mapping[str, Preparer]) -> dict[str, Frozen]:
        """The streams whose features are worth caching."""
        frozen = {}
        for stream, preparer in preparers.items():
            encoder = self.encoders.get(stream)
            if not preparer.worth_caching:
                continue
            if encoder is None:
                frozen[stream] = Frozen(preparer.signature(), list)
            elif encoder.frozen:
                own = hashlib.sha256(serialised(encoder.own_weights())).hexdigest()
                signature = preparer.signature() + own
                frozen[stream] = Frozen(signature, partial(encode_each, encoder))
        return frozen

    def trained_weights(self) -> dict[str, Tensor]:
        """Everything that a download cannot supply, sharing the network's memory."""
        weights = {f"model.{name}": value for name, value in self.model.state_dict().items()}
        weights |= {f"scalers.{name}": value for name, value in self.scalers.state_dict().items()}
        weights |= {f"heads.{name}": value for name, value in self.heads.state_dict().items()}
        for stream, encoder in self.encoders.items():
            own = encoder.own_weights()
            weights |= {f"encoders.{stream}.{name}": value.detach() for name, value in own.items()}
        return weights

    def load_trained(self, weights: Mapping[str, Tensor], complete: bool = True) -> None:
        """Unless `complete`, an encoder may tune weights that `weights` left as pretrained."""
        try:
            self.model.load_state_dict(under(weights, "model."))
            self.scalers.load_state_dict(under(weights, "scalers."))
            self.heads.load_state_dict(under(weights, "heads."), strict=complete)
            for stream, encoder in self.encoders.items():
                taken = encoder.adopt(under(weights, f"encoders.{stream}."))
                if complete and (missing := encoder.own_weights().keys() - taken):
                    raise RuntimeError(f"{min(missing)} is missing")
        except RuntimeError as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"the stored weights do not fit their config: {cause}") from error


def run_encoder(encoder: Encoder, rows: Sequence[Arrays], device: torch.device) -> Stream:
    stream: Stream = encoder(**{n: torch.from_numpy(a).to(device) for n, a in pad(rows).items()})
    return stream


@torch.inference_mode()
def encode_each(encoder: Encoder, rows: Sequence[Arrays]) -> list[Arrays]:
    """The features of each row, without padding."""
    with one_at_a_time(device := next(encoder.parameters()).device):
        stream = run_encoder(encoder, rows, device)
        vectors, masks = stream.vectors.float().cpu().numpy(), stream.mask.cpu().numpy()
    return [{VECTORS: row[mask]} for row, mask in zip(vectors, masks, strict=True)]
