"""Parts that the small networks share. None lets padding change a real token's output."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tamiz_models.heads import HEADS


class Words(nn.Embedding):
    """Embeddings that are zero at padding. In training, whole tokens drop out too."""

    def __init__(self, vocabulary: int, dimensions: int, dropout: float) -> None:
        super().__init__(vocabulary, dimensions)
        self.dropout = nn.Dropout(dropout)

    def of(self, ids: Tensor, mask: Tensor) -> Tensor:
        words: Tensor = self(ids) * self.dropout(mask.unsqueeze(-1).float())
        return words


class Ngrams(nn.Linear):
    """A convolution with an output for each token. As one product, it is quick on a CPU."""

    def __init__(self, dimensions: int, width: int, filters: int) -> None:
        super().__init__(width * dimensions, filters)
        self.width = width

    def forward(self, input: Tensor) -> Tensor:
        padded = functional.pad(input, (0, 0, (self.width - 1) // 2, self.width // 2))
        shifted = [padded[:, at : at + input.shape[1]] for at in range(self.width)]
        return super().forward(torch.cat(shifted, dim=-1))


def last(states: Tensor, mask: Tensor) -> Tensor:
    """Each text's state at its last real token."""
    return states[torch.arange(len(states), device=states.device), mask.sum(dim=1) - 1]


def recur(lstm: nn.LSTM, inputs: Tensor) -> Tensor:
    """In float32: rounding would add up along the text."""
    with torch.autocast(inputs.device.type, enabled=False):
        states: Tensor = lstm(inputs.float())[0]
    return states


class BothWays(nn.Module):
    """A bidirectional LSTM. Turning each text round is quicker on a CPU than packing them."""

    def __init__(self, dimensions: int, hidden: int) -> None:
        super().__init__()
        self.onward = nn.LSTM(dimensions, hidden, batch_first=True)
        self.back = nn.LSTM(dimensions, hidden, batch_first=True)

    def forward(self, words: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's two states, and each direction's final one."""
        places = torch.arange(mask.shape[1], device=mask.device)
        turned = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - places, places)[..., None]
        onward = recur(self.onward, words)
        back = recur(self.back, words.take_along_dim(turned, dim=1))
        states = torch.cat([onward, back.take_along_dim(turned, dim=1)], dim=-1)
        return states, last(torch.cat([onward, back], dim=-1), mask)


class Classifier(nn.Module):
    """De la Peña's: dense layers over a text's features and, if asked, its lexicon matches."""

    def __init__(
        self, vocabulary: int, features: int, dropout: float, lexicon: bool, hidden: int = 64
    ) -> None:
        super().__init__()
        self.marker = vocabulary - 1 if lexicon else None
        self.dropout = nn.Dropout(dropout)
        self.dense = nn.Linear(features + lexicon, hidden)
        self.head = nn.Linear(hidden, len(HEADS))

    def forward(self, features: Tensor, ids: Tensor) -> Tensor:
        features = self.dropout(features)
        if self.marker is not None:
            features = torch.cat([features, (ids == self.marker).sum(dim=1, keepdim=True)], dim=-1)
        logits: Tensor = self.head(self.dense(features).relu())
        return logits
