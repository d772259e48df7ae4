"""The TextCNN of Liu (2018): many widths, each with its own number of filters, and batch norm."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tamiz_models.heads import HEADS
from tamiz_models.networks.layers import Ngrams, Words


class TextCNN(nn.Module):
    def __init__(
        self,
        vocabulary: int,
        dimensions: int = 128,
        widths: Sequence[int] = (1, 2, 3, 4, 5, 6, 8),
        filters: Sequence[int] = (50, 100, 150, 150, 200, 150, 100),
        dropout: float = 0.5,
        token_dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.embedding = Words(vocabulary, dimensions, token_dropout)
        self.convolutions = nn.ModuleList(
            Ngrams(dimensions, width, count) for width, count in zip(widths, filters, strict=True)
        )
        self.norm = nn.BatchNorm1d(sum(filters))
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(sum(filters), len(HEADS))
        self.salience_head = nn.Linear(sum(filters), 1)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        words = self.embedding.of(ids, mask)
        maps = torch.cat([convolve(words) for convolve in self.convolutions], dim=-1)
        # Padding stays out of the batch's statistics.
        features = torch.zeros_like(maps).index_put_((mask,), self.norm(maps[mask]).relu())
        logits = self.head(self.dropout(features.max(dim=1).values))
        return logits, self.salience_head(features).squeeze(-1)
