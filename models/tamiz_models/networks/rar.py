"""ModelRAR (De la Peña, 2019): a BiLSTM, attention over its states, and a second LSTM."""

import torch
from torch import Tensor, nn

from tamiz_models.networks.layers import BothWays, Classifier, Words, last


class ModelRAR(nn.Module):
    def __init__(
        self,
        vocabulary: int,
        dimensions: int = 128,
        hidden: int = 64,
        attention: int = 32,
        dropout: float = 0.3,
        token_dropout: float = 0.2,
        lexicon: bool = False,
    ) -> None:
        super().__init__()
        self.embedding = Words(vocabulary, dimensions, token_dropout)
        self.reader = BothWays(dimensions, hidden)
        # Together, one layer over a token's state joined to the second LSTM's previous one.
        self.key = nn.Linear(2 * hidden, attention)
        self.query = nn.Linear(hidden, attention, bias=False)
        self.energy = nn.Linear(attention, 1, bias=False)
        self.summariser = nn.LSTMCell(2 * hidden, hidden)
        self.classifier = Classifier(vocabulary, hidden, dropout, lexicon)
        self.salience_head = nn.Linear(2 * hidden, 1)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states, _ = self.reader(self.embedding.of(ids, mask), mask)
        keys, padding = self.key(states), ~mask
        state = cell = states.new_zeros(len(ids), self.summariser.hidden_size)
        summaries = []
        for _ in range(ids.shape[1]):
            energies = self.energy((keys + self.query(state).unsqueeze(1)).tanh()).squeeze(-1)
            with torch.autocast(ids.device.type, enabled=False):
                weights = energies.float().masked_fill(padding, -torch.inf).softmax(dim=1)
                context = (weights.unsqueeze(1) @ states).squeeze(1)
                state, cell = self.summariser(context, (state, cell))
            summaries.append(state)
        summary = last(torch.stack(summaries, dim=1), mask)
        return self.classifier(summary, ids), self.salience_head(states).squeeze(-1)
