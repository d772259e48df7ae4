"""De la Peña's (2019) CNN for OffensEval: ten filters each for two, three and four tokens.

The thesis pools pairs of positions in a text of fixed length. Texts have any length here, so each
filter's maximum is taken over the whole.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tamiz_models.networks.layers import Classifier, Ngrams, Words


class NgramCNN(nn.Module):
    def __init__(
        self,
        vocabulary: int,
        dimensions: int = 128,
        widths: Sequence[int] = (2, 3, 4),
        filters: int = 10,
        dropout: float = 0.2,
        token_dropout: float = 0.2,
        lexicon: bool = False,
    ) -> None:
        super().__init__()
        self.embedding = Words(vocabulary, dimensions, token_dropout)
        self.convolutions = nn.ModuleList(Ngrams(dimensions, width, filters) for width in widths)
        self.classifier = Classifier(vocabulary, filters * len(widths), dropout, lexicon)
        self.salience_head = nn.Linear(filters * len(widths), 1)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        words = self.embedding.of(ids, mask)
        maps = torch.cat([convolve(words) for convolve in self.convolutions], dim=-1)
        features = maps.relu() * mask.unsqueeze(-1)
        return self.classifier(features.amax(dim=1), ids), self.salience_head(features).squeeze(-1)
