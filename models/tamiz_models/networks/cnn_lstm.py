"""De la Peña's (2019) CNN-LSTM: an LSTM reads 150 features of each pair of tokens."""

from torch import Tensor, nn

from tamiz_models.networks.layers import Classifier, Ngrams, Words, last, recur


class CNNLSTM(nn.Module):
    def __init__(
        self,
        vocabulary: int,
        dimensions: int = 128,
        filters: int = 150,
        hidden: int = 64,
        dropout: float = 0.3,
        token_dropout: float = 0.2,
        lexicon: bool = False,
    ) -> None:
        super().__init__()
        self.embedding = Words(vocabulary, dimensions, token_dropout)
        self.pairs = Ngrams(dimensions, 2, filters)
        self.reader = nn.LSTM(filters, hidden, batch_first=True)
        self.classifier = Classifier(vocabulary, hidden, dropout, lexicon)
        self.salience_head = nn.Linear(filters, 1)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        pairs = self.pairs(self.embedding.of(ids, mask)).relu()
        summary = last(recur(self.reader, pairs), mask)
        return self.classifier(summary, ids), self.salience_head(pairs).squeeze(-1)
