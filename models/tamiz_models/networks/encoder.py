"""Any Hugging Face text encoder, with mean pooling and one linear layer for all the heads."""

from typing import Any

import torch
from torch import Tensor, nn

from tamiz_models.heads import HEADS
from tamiz_models.text.encoder_tokens import SHIFT

# Through these, a configuration can name code or kernels to fetch and run.
_NAMES_CODE = ("auto_map", "implementation", "quantization", "custom_pipelines", "kernel")


def _body(architecture: dict[str, Any]) -> Any:
    """Only from the encoder classes that ship in `transformers` itself."""
    from huggingface_hub.errors import StrictDataclassError
    from transformers import AutoConfig, AutoModel
    from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

    plain = {
        key: value
        for key, value in architecture.items()
        if not key.startswith("_") and not any(word in key for word in _NAMES_CODE)
    }
    kind = plain.pop("model_type", None)
    if kind not in MODEL_FOR_MASKED_LM_MAPPING_NAMES or plain.get("is_encoder_decoder"):
        raise ValueError(f"{kind!r} is not a text encoder that transformers knows")
    try:
        config = AutoConfig.for_model(kind, **plain)
    except StrictDataclassError as error:
        raise ValueError(str(error)) from error
    return AutoModel.from_config(
        config, trust_remote_code=False, attn_implementation="eager", dtype=torch.float32
    )


class Encoder(nn.Module):
    own_ids: Tensor

    def __init__(
        self,
        vocabulary: int,
        architecture: dict[str, Any],
        marks: tuple[int, int],
        train_embeddings: bool = False,
    ) -> None:
        """`architecture` is the encoder's `config.json`, and `marks` its start and end tokens."""
        super().__init__()
        self.body = _body(architecture)
        # Most of a multilingual encoder is its embeddings, and a small set touches few of them.
        self.body.get_input_embeddings().requires_grad_(train_embeddings)
        own_ids = torch.tensor([0, *marks, *range(vocabulary - SHIFT)])
        self.register_buffer("own_ids", own_ids, persistent=False)
        self.salience_head = nn.Linear(self.body.config.hidden_size, 1)
        self.head = nn.Linear(self.body.config.hidden_size, len(HEADS))

    def read(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's last state, and each text's mean of them."""
        states = self.body(input_ids=self.own_ids[ids], attention_mask=mask.long())[0].float()
        return states, (states * mask.unsqueeze(-1)).sum(dim=1) / mask.sum(dim=1, keepdim=True)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states, mean = self.read(ids, mask)
        with torch.autocast(ids.device.type, enabled=False):
            return self.head(mean), self.salience_head(states).squeeze(-1)
