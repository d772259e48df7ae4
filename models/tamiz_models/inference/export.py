"""Writes `graphs/` from the torch networks: python -m tamiz_models.inference.export

A graph holds no weights. It names those of a model's folder, so it serves every model of its shape.
"""

from functools import partial

import onnx
import onnx_ir
import torch
from onnx_ir.passes import common as passes
from onnxscript import optimizer
from torch import Tensor, nn
from torch.nn.functional import embedding
from torch.onnx.ops import symbolic

from tamiz_models import folder, stored
from tamiz_models.inference import int8
from tamiz_models.networks.layers import Words
from tamiz_models.networks.transformer import Attention

_OPSET = 23
_LEVELS, _MIDDLE = 255, 128
# What comes out of a GELU is never below -0.17, so nearly all levels go to the positive side.
_AFTER_GELU, _ZERO_AFTER_GELU = "contract", 16


class _Product(nn.Module):
    """A linear layer in integers. Each token has its own scale, so neighbours cannot affect it."""

    weight: Tensor
    scale: Tensor
    bias: Tensor

    def __init__(self, tensors: dict[str, Tensor], zero: int, unsigned: bool) -> None:
        super().__init__()
        self.zero, self.unsigned = zero, unsigned
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        step = torch.maximum(rows.amax(1) / (_LEVELS - self.zero), rows.amin(1) / -self.zero) + 1e-9
        zero = torch.tensor(self.zero, dtype=torch.uint8)
        levels = symbolic(
            "QuantizeLinear",
            (rows, step, zero.expand(step.shape)),
            {"axis": 0},
            dtype=torch.uint8,
            shape=rows.shape,
            version=_OPSET,
        )
        weight, weight_zero = self.weight.T, None
        if self.unsigned:
            weight = (weight.to(torch.int32) + _MIDDLE).to(torch.uint8)
            weight_zero = torch.tensor(_MIDDLE, dtype=torch.uint8)
        product = symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (levels, weight, torch.tensor(1.0), self.scale.float().flatten(), zero, weight_zero),
            dtype=torch.float32,
            shape=(rows.shape[0], len(self.bias)),
            version=1,
        )
        return (product * step[:, None]).view(*inputs.shape[:-1], len(self.bias)) + self.bias


class _Attention(Attention):
    def forward(self, projected: Tensor, bias: Tensor) -> Tensor:
        query, key, value = projected.chunk(3, dim=-1)
        return symbolic(
            "Attention",
            (query, key, value),
            {"q_num_heads": self.heads, "kv_num_heads": self.heads},
            dtype=torch.float32,
            shape=query.shape,
            version=_OPSET,
        )


class _Looked(Words):
    """The table's size differs between models, so it is an input of the graph."""

    rows: Tensor

    def forward(self, input: Tensor) -> Tensor:
        return self.rows


class _Unpadded(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.network.embedding = self.looked = _Looked(0, 0, 0)

    def forward(self, ids: Tensor, levels: Tensor, scales: Tensor) -> tuple[Tensor, Tensor]:
        self.looked.rows = embedding(ids, levels).float() * embedding(ids, scales)
        # A constant mask, so that all that deals with padding folds away.
        logits, salience = self.network(ids, torch.ones(1, 1, dtype=torch.bool))
        del self.looked.rows
        return logits, salience


def export(name: str, *, unsigned: bool) -> bytes:
    read = stored.read(stored.SHIPPED / name)
    network = folder.rebuild(read).network
    for path, module in list(network.named_modules()):
        if isinstance(module, nn.Linear) and f"{path}.weight{stored.SCALE}" in read.tensors:
            parts = {"weight": "weight", "scale": f"weight{stored.SCALE}", "bias": "bias"}
            tensors = {
                key: torch.tensor(read.tensors[f"{path}.{end}"]) for key, end in parts.items()
            }
            zero = _ZERO_AFTER_GELU if path.endswith(_AFTER_GELU) else _MIDDLE
            network.set_submodule(path, _Product(tensors, zero, unsigned))
        elif isinstance(module, Attention):
            network.set_submodule(path, _Attention(module.heads))
    sizes = {0: torch.export.Dim("texts"), 1: torch.export.Dim("tokens", max=read.config.window)}
    pieces = {0: torch.export.Dim("pieces")}
    width = read.tensors[int8.EMBEDDING].shape[1]
    program = torch.onnx.export(
        _Unpadded(network).eval(),
        (torch.ones(3, 9, dtype=torch.int32), torch.ones(50, width).char(), torch.ones(50, 1)),
        dynamic_shapes=[sizes, pieces, pieces],
        opset_version=_OPSET,
        optimize=False,  # that would fold these weights into the graph
        verbose=False,
    )
    assert program is not None
    names = set(int8.initialisers(read))
    optimizer.fold_constants(program.model, should_fold=partial(_is_constant, names))
    for tidy in (
        passes.RemoveUnusedNodesPass(),
        passes.LiftConstantsToInitializersPass(lift_all_constants=True, size_limit=0),
        passes.DeduplicateInitializersPass(size_limit=4),
        passes.CommonSubexpressionEliminationPass(),
    ):
        tidy(program.model)
    return _without_weights(program.model_proto, names)


def _is_constant(weights: set[str], node: onnx_ir.Node) -> bool | None:
    """None leaves it to the optimiser."""
    return False if any(each and each.name in weights for each in node.inputs) else None


def _without_weights(model: onnx.ModelProto, names: set[str]) -> bytes:
    for tensor in model.graph.initializer:
        if tensor.name in names:
            tensor.ClearField("raw_data")
            tensor.data_location = onnx.TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value=stored.WEIGHTS)
    graph = model.graph
    del graph.value_info[:]
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")  # stack traces, with this machine's paths
    return model.SerializeToString(deterministic=True)


if __name__ == "__main__":
    for network in int8.NETWORKS:
        for unsigned in (False, True):
            int8.graph_file(network, unsigned=unsigned).write_bytes(
                export(network, unsigned=unsigned)
            )
