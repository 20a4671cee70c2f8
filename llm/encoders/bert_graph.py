"""Writes a BERT model's safetensors as an ONNX graph, so that it runs on onnxruntime without torch.

The graph reads one text at a time, so it needs no padding and no attention mask.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from runtime.events import Json


def write_graph(weights_file: Path, config: Json, target: Path) -> None:
    graph = _Bert(load_file(weights_file), config)
    hidden = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{layer}")
    graph.save(graph.classifier(hidden) if "classifier.weight" in graph.weights else hidden, target)


class _Bert:
    def __init__(self, weights: dict[str, Any], config: Json) -> None:
        self.weights = {name.removeprefix("bert."): value for name, value in weights.items()}
        self._config = config
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        length = self._op("Gather", self._op("Shape", "input_ids"), self._constant(np.int64(1)))
        positions = self._op("Range", self._constant(np.int64(0)), length, self._constant(np.int64(1)))
        word, place, kind = (
            self._op("Gather", self._weight(f"embeddings.{table}_embeddings.weight"), indices)
            for table, indices in (("word", "input_ids"), ("position", positions), ("token_type", "token_type_ids"))
        )
        return self._norm(self._op("Add", self._op("Add", word, kind), place), "embeddings.LayerNorm")

    def layer(self, hidden: str, name: str) -> str:
        attended = self._dense(self._attention(hidden, f"{name}.attention.self"), f"{name}.attention.output.dense")
        hidden = self._norm(self._op("Add", attended, hidden), f"{name}.attention.output.LayerNorm")
        widened = self._op("Gelu", self._dense(hidden, f"{name}.intermediate.dense"))
        narrowed = self._dense(widened, f"{name}.output.dense")
        return self._norm(self._op("Add", narrowed, hidden), f"{name}.output.LayerNorm")

    def _attention(self, hidden: str, name: str) -> str:
        width, heads = self._config["hidden_size"], self._config["num_attention_heads"]
        by_head = self._constant(np.array([1, -1, heads, width // heads], np.int64))
        query, key, value = (
            self._op("Transpose", self._op("Reshape", self._dense(hidden, f"{name}.{part}"), by_head), perm=order)
            for part, order in (("query", [0, 2, 1, 3]), ("key", [0, 2, 3, 1]), ("value", [0, 2, 1, 3]))
        )
        scale = self._constant(np.float32(1 / math.sqrt(width // heads)))
        weights = self._op("Softmax", self._op("Mul", self._op("MatMul", query, key), scale), axis=-1)
        mixed = self._op("Transpose", self._op("MatMul", weights, value), perm=[0, 2, 1, 3])
        return self._op("Reshape", mixed, self._constant(np.array([1, -1, width], np.int64)))

    def classifier(self, hidden: str) -> str:
        first_token = self._op("Gather", hidden, self._constant(np.int64(0)), axis=1)
        return self._dense(self._op("Tanh", self._dense(first_token, "pooler.dense")), "classifier")

    def save(self, output: str, target: Path) -> None:
        names = ("input_ids", "token_type_ids")
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in names]
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "bert", inputs, [result], self._constants)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9), target)

    def _dense(self, value: str, name: str) -> str:
        matrix = self._constant(self.weights[f"{name}.weight"].T.astype(np.float32))
        return self._op("Add", self._op("MatMul", value, matrix), self._weight(f"{name}.bias"))

    def _norm(self, value: str, name: str) -> str:
        scale, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._op("LayerNormalization", value, scale, bias, epsilon=self._config.get("layer_norm_eps", 1e-12))

    def _weight(self, name: str) -> str:
        return self._constant(self.weights[name].astype(np.float32, copy=False))

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output
