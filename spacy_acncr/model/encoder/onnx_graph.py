"""Builds ONNX graphs around quantised matrix products.

ONNX is imported on first use, since spaCy imports this package in every program.
"""

import ctypes
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

INPUT = "input"
_RUNTIME = "com.microsoft"
_RUNTIME_OPS = ("DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu")
_KEEP_FOR_EVER = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("Py_IncRef", ctypes.pythonapi))
_LEVELS = 64
"""Weights use 7 bits: with 8, sums overflow on processors without VNNI."""


class Graph:
    """Nodes are added in order, from INPUT: [1, pieces, width]. The last one is the output."""

    def __init__(self) -> None:
        self._nodes: list[tuple[str, list[str], list[str], dict[str, Any]]] = []
        self._constants: dict[str, Tensor] = {}

    def add(self, kind: str, *inputs: str | Tensor, outputs: int = 1, **attributes: Any) -> Any:
        """The name of the new node's output, or a list of them."""
        names = [f"{kind}_{len(self._nodes)}_{i}" for i in range(outputs)]
        sources = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        domain = _RUNTIME if kind in _RUNTIME_OPS else ""
        self._nodes.append((kind, sources, names, attributes | {"domain": domain}))
        return names if outputs > 1 else names[0]

    def _constant(self, tensor: Tensor) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants[name] = tensor.detach().contiguous()
        return name

    def linear(self, x: str, weight: Tensor, bias: Tensor, sample: Tensor) -> str:
        """`x @ weight.T + bias`, with one scale for the window's activations.

        A few channels are always far larger than the rest and would take all the precision.
        `sample`, some typical rows of `x`, tells how to centre and level them first.
        """
        centre = sample.mean(0)
        scale = _levelling(sample - centre, weight)
        x = self.add("Mul", self.add("Sub", x, centre), 1 / scale)
        matrix, steps = quantise(weight * scale, _LEVELS)
        return self.add("DynamicQuantizeMatMul", x, matrix.T, steps, "", bias + weight @ centre)

    def linear_by_row(self, x: str, weight: Tensor, sample: Tensor | None = None) -> str:
        """`x @ weight.T` with a scale for each row, where some rows dwarf the others.

        With a `sample`, `x` is the output of GELU, which is never far below 0.
        """
        signed = sample is None
        if sample is not None:
            scale = _levelling(sample, weight)
            x, weight = self.add("Mul", x, 1 / scale), weight * scale
        largest = self.add("ReduceMax", self.add("Abs", x) if signed else x, axes=[-1])
        largest = self.add("Max", largest, torch.tensor([1e-20 if signed else 0.2]))
        x = self.add("Mul", x, self.add("Reciprocal", largest))
        matrix, steps = quantise(weight, _LEVELS)
        return self.add("Mul", self.add("DynamicQuantizeMatMul", x, matrix.T, steps), largest)

    def compile(self, width: int, *, keep_memory: bool = False) -> "Session":
        """This empties the graph, so that its matrices are not in memory many times over."""
        return Session(b"".join(self._messages(width)), keep_memory)

    def _messages(self, width: int) -> Iterator[bytes]:
        """Protocol buffers merge when they are joined, and small ones are written faster."""
        from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper

        nodes = [helper.make_node(*node[:3], **node[3]) for node in self._nodes]
        source = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, [1, None, width])
        result = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)
        graph = helper.make_graph(nodes, "encoder", [source], [result])
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        yield helper.make_model(graph, ir_version=9, opset_imports=versions).SerializeToString()
        while self._constants:
            name, tensor = self._constants.popitem()
            part = GraphProto(initializer=[numpy_helper.from_array(tensor.numpy(), name)])
            yield ModelProto(graph=part).SerializeToString()


class Session:
    """A graph that runs on as many threads as torch had when it was made."""

    def __init__(self, model: bytes, keep_memory: bool) -> None:
        # Its official builds report to Microsoft and store a device id, unless they find this
        # on import. The call is for older builds, and for a program that imported it first.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        self._process = os.getpid()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        # Idle threads must not spin while torch's are at work.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False  # it keeps a plan for every length of window
        options.enable_cpu_mem_arena = keep_memory
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def __del__(self, process: Any = os.getpid, keep: Any = _KEEP_FOR_EVER) -> None:
        """A forked child must never free it: that waits for threads which only the parent has."""
        if "_session" in vars(self) and process() != self._process:
            keep(self._session)

    def __call__(self, x: Tensor) -> Tensor:
        array = np.ascontiguousarray(x.detach().numpy())
        return torch.from_numpy(self._session.run(None, {INPUT: array})[0])


def quantise(matrix: Tensor, levels: int) -> tuple[Tensor, Tensor]:
    """Integers from -levels to levels, and the size of one step in each row."""
    steps = _largest(matrix, 1).clamp(min=1e-12) / levels
    return (matrix / steps[:, None]).round_().to(torch.int8), steps


def _largest(matrix: Tensor, dim: int) -> Tensor:
    """In magnitude, without a copy of the matrix."""
    return matrix.amax(dim).maximum(-matrix.amin(dim))


def _levelling(sample: Tensor, weight: Tensor) -> Tensor:
    """A divisor for each channel that splits its range evenly between activation and weight."""
    reach = _largest(sample, 0)
    reach = reach.clamp(min=max(float(reach.median()), 1e-6))
    return (reach / _largest(weight, 0).clamp(min=1e-6)).sqrt()
