"""The gated multi-task CNN of KOAS (Park et al., EMNLP 2021)."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from tamiz_models.heads import ABUSE_HEADS, HEADS, SENTIMENTS
from tamiz_models.networks.layers import Words


class _Block(nn.Module):
    """Convolutions of odd widths, as products over windows that the three blocks share."""

    def __init__(self, dimensions: int, widths: Sequence[int], filters: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Linear(width * dimensions, filters) for width in widths
        )

    def forward(self, windows: Sequence[Tensor], hidden: Tensor) -> list[Tensor]:
        """A map for each width, before its ReLU. `hidden` is minus infinity at padding."""
        return [
            convolve(window).add_(hidden)
            for convolve, window in zip(self.convolutions, windows, strict=True)
        ]


def _peaks(maps: Sequence[Tensor]) -> Tensor:
    return torch.cat([each.amax(dim=1) for each in maps], dim=-1).relu()


def _with_gated(own: Tensor, other: Tensor, gate: nn.Module | None) -> Tensor:
    """A task takes as much of the other's features as its gate lets through."""
    return own if gate is None else own + gate(other).sigmoid() * other


class GatedCNN(nn.Module):
    def __init__(
        self,
        vocabulary: int,
        dimensions: int = 128,
        widths: Sequence[int] = (1, 3, 5),
        filters: int = 96,
        dropout: float = 0.1,
        token_dropout: float = 0.0,
        gate_to_abuse: bool = True,
        gate_to_sentiment: bool = True,
        task: Literal["both", "abuse", "sentiment"] = "both",
    ) -> None:
        """The gates and `task` are the paper's ablation. A single task has one block."""
        super().__init__()
        if any(width % 2 == 0 for width in widths):
            raise ValueError("widths must be odd")
        features, both = filters * len(widths), task == "both"
        self.heads = {"both": HEADS, "abuse": ABUSE_HEADS, "sentiment": SENTIMENTS}[task]
        self.widths = widths
        self.embedding = Words(vocabulary, dimensions, token_dropout)
        self.abuse = _Block(dimensions, widths, filters)
        self.sentiment = _Block(dimensions, widths, filters) if both else None
        self.shared = _Block(dimensions, widths, filters) if both else None
        self.dropout = nn.Dropout(dropout)
        self.gate_to_abuse, self.gate_to_sentiment = (
            nn.Linear(features, features) if both and wanted else None
            for wanted in (gate_to_abuse, gate_to_sentiment)
        )
        self.abuse_head = nn.Linear((1 + both) * features, len(ABUSE_HEADS))
        self.sentiment_head = nn.Linear((1 + both) * features, len(SENTIMENTS))
        self.salience_head = nn.Linear(features, 1)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        reach, length = max(self.widths) // 2, ids.shape[1]
        words = functional.pad(self.embedding.of(ids, mask), (0, 0, reach, reach))
        shifted = [words[:, at : at + length] for at in range(2 * reach + 1)]
        windows = [
            torch.cat(shifted[reach - w // 2 : reach + w // 2 + 1], dim=-1) for w in self.widths
        ]

        hidden = torch.where(mask, 0.0, -torch.inf).unsqueeze(-1)
        abuse_maps = self.abuse(windows, hidden)
        for_abuse = for_sentiment = abuse = self.dropout(_peaks(abuse_maps))
        if self.sentiment is not None and self.shared is not None:
            sentiment, shared = (
                self.dropout(_peaks(block(windows, hidden)))
                for block in (self.sentiment, self.shared)
            )
            for_abuse, for_sentiment = (
                torch.cat([_with_gated(abuse, sentiment, self.gate_to_abuse), shared], dim=-1),
                torch.cat([_with_gated(sentiment, abuse, self.gate_to_sentiment), shared], dim=-1),
            )
        logits = self.abuse_head(for_abuse), self.sentiment_head(for_sentiment)
        salience = self.salience_head(torch.cat(abuse_maps, dim=-1).relu_())
        return torch.cat(logits, dim=-1), salience.squeeze(-1)
