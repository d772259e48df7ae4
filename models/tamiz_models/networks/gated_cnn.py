"""The gated multi-task CNN of KOAS (Park et al., EMNLP 2021)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from tamiz_models.heads import ABUSE_HEADS, SENTIMENTS


class _Block(nn.Module):
    """Convolutions of odd widths, as products over windows that the three blocks share."""

    def __init__(self, dimensions: int, widths: Sequence[int], filters: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Linear(width * dimensions, filters) for width in widths
        )

    def forward(self, windows: Sequence[Tensor], mask: Tensor) -> Tensor:
        maps = [
            convolve(window) for convolve, window in zip(self.convolutions, windows, strict=True)
        ]
        return torch.cat(maps, dim=-1).relu_() * mask.unsqueeze(-1)


class GatedCNN(nn.Module):
    def __init__(
        self,
        vocabulary: int,
        dimensions: int = 128,
        widths: Sequence[int] = (1, 3, 5),
        filters: int = 96,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        features = filters * len(widths)
        self.widths = widths
        self.embedding = nn.Embedding(vocabulary, dimensions)
        self.abuse = _Block(dimensions, widths, filters)
        self.sentiment = _Block(dimensions, widths, filters)
        self.shared = _Block(dimensions, widths, filters)
        self.dropout = nn.Dropout(dropout)
        self.gate_to_abuse = nn.Linear(features, features)
        self.gate_to_sentiment = nn.Linear(features, features)
        self.abuse_head = nn.Linear(2 * features, len(ABUSE_HEADS))
        self.sentiment_head = nn.Linear(2 * features, len(SENTIMENTS))
        self.salience_head = nn.Linear(features, 1)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        reach, length = max(self.widths) // 2, ids.shape[1]
        words = functional.pad(self.embedding(ids) * mask.unsqueeze(-1), (0, 0, reach, reach))
        shifted = [words[:, at : at + length] for at in range(2 * reach + 1)]
        windows = [
            torch.cat(shifted[reach - w // 2 : reach + w // 2 + 1], dim=-1) for w in self.widths
        ]

        abuse_map = self.abuse(windows, mask)
        abuse, sentiment, shared = (
            self.dropout(feature_map.amax(dim=1))
            for feature_map in (
                abuse_map,
                self.sentiment(windows, mask),
                self.shared(windows, mask),
            )
        )
        # Each task takes as much of the other's features as its gate lets through.
        for_abuse = abuse + self.gate_to_abuse(sentiment).sigmoid() * sentiment
        for_sentiment = sentiment + self.gate_to_sentiment(abuse).sigmoid() * abuse
        logits = (
            self.abuse_head(torch.cat([for_abuse, shared], dim=-1)),
            self.sentiment_head(torch.cat([for_sentiment, shared], dim=-1)),
        )
        return torch.cat(logits, dim=-1), self.salience_head(abuse_map).squeeze(-1)
