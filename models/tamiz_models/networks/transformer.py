"""A BERT-style encoder whose heads read the whole text and its most abusive words."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tamiz_models.heads import HEADS

_EPSILON = 1e-12


class Attention(nn.Module):
    def __init__(self, heads: int) -> None:
        super().__init__()
        self.heads = heads

    def forward(self, projected: Tensor, bias: Tensor) -> Tensor:
        """From queries, keys and values side by side. `bias` is minus infinity at padding."""
        query, key, value = torch.unflatten(projected, -1, (3, self.heads, -1)).permute(
            2, 0, 3, 1, 4
        )
        if projected.is_cuda:
            context = functional.scaled_dot_product_attention(query, key, value, bias.to(query))
        else:  # at these lengths torch's fused CPU attention is two to five times slower
            affinity = (query @ key.transpose(-1, -2)) * query.shape[-1] ** -0.5
            context = affinity.add_(bias).softmax(dim=-1) @ value
        return context.transpose(1, 2).flatten(2)


class _Layer(nn.Module):
    def __init__(self, dimensions: int, attention_heads: int, hidden: int) -> None:
        super().__init__()
        self.attention = Attention(attention_heads)
        self.query_key_value = nn.Linear(dimensions, 3 * dimensions)
        self.attended = nn.Linear(dimensions, dimensions)
        self.attention_norm = nn.LayerNorm(dimensions, _EPSILON)
        self.expand = nn.Linear(dimensions, hidden)
        self.contract = nn.Linear(hidden, dimensions)
        self.output_norm = nn.LayerNorm(dimensions, _EPSILON)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        context = self.attention(self.query_key_value(states), bias)
        states = self.attention_norm(states + self.attended(context))
        output: Tensor = self.output_norm(
            states + self.contract(functional.gelu(self.expand(states)))
        )
        return output


class Transformer(nn.Module):
    def __init__(
        self,
        vocabulary: int,
        dimensions: int = 384,
        layers: int = 6,
        attention_heads: int = 12,
        hidden: int = 1536,
        positions: int = 128,
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, dimensions)
        self.position = nn.Embedding(positions, dimensions)
        self.input_norm = nn.LayerNorm(dimensions, _EPSILON)
        self.layers = nn.ModuleList(
            _Layer(dimensions, attention_heads, hidden) for _ in range(layers)
        )
        self.salience_head = nn.Linear(dimensions, 1)
        self.head = nn.Linear(2 * dimensions, len(HEADS))

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.input_norm(self.embedding(ids) + self.position.weight[: ids.shape[1]])
        bias = torch.where(mask, 0.0, -torch.inf)
        for layer in self.layers:
            states = layer(states, bias[:, None, None])
        # The heads are tiny, and rounding in them would go straight into the score.
        with torch.autocast(ids.device.type, enabled=False):
            states = states.float()
            salience = self.salience_head(states).squeeze(-1)
            # A mean alone lets one insult drown in a long, polite text.
            mean = bias.expand_as(salience).softmax(dim=1)
            focus = (salience + bias).softmax(dim=1)
            return self.head((torch.stack([mean, focus], dim=1) @ states).flatten(1)), salience
