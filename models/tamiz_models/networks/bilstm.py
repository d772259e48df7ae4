"""De la Peña's (2019) BiLSTM for OffensEval: the final states go to the classifier."""

from torch import Tensor, nn

from tamiz_models.networks.layers import BothWays, Classifier, Words


class BiLSTM(nn.Module):
    def __init__(
        self,
        vocabulary: int,
        dimensions: int = 128,
        hidden: int = 64,
        dropout: float = 0.3,
        token_dropout: float = 0.2,
        lexicon: bool = False,
    ) -> None:
        super().__init__()
        self.embedding = Words(vocabulary, dimensions, token_dropout)
        self.reader = BothWays(dimensions, hidden)
        self.classifier = Classifier(vocabulary, 2 * hidden, dropout, lexicon)
        self.salience_head = nn.Linear(2 * hidden, 1)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states, final = self.reader(self.embedding.of(ids, mask), mask)
        return self.classifier(final, ids), self.salience_head(states).squeeze(-1)
