"""Run a traced PyTorch function on the CPU with OpenVINO."""

import importlib
import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import cpu_count
from numba.core.codegen import get_host_cpu_features

from skemb._native.jit import fork_safe

_TELEMETRY = "openvino_telemetry"
_N_CORES = cpu_count()
_OPTIONS = {
    "NUM_STREAMS": "0",  # no threads of its own
    "INFERENCE_NUM_THREADS": 1,
    "ENABLE_CPU_PINNING": False,
    # OpenVINO 2026.5's fused attention can give wrong results after it has run on shorter windows.
    "SNIPPETS_MODE": "DISABLE",
    # The kernels for one shape take 2 MB, and by default each copy would keep thousands.
    "CPU_RUNTIME_CACHE_CAPACITY": str(max(16, min(400, 800 // _N_CORES))),
}
_COMPILING = fork_safe(threading.Lock())
_cores = threading.Semaphore(_N_CORES)  # or many callers would each get copies of a graph


def _free_the_cores() -> None:
    global _cores
    _cores = threading.Semaphore(_N_CORES)


if hasattr(os, "register_at_fork"):  # the threads that hold them do not exist in a child
    os.register_at_fork(after_in_child=_free_the_cores)


def import_openvino() -> Any:
    """Importing it sends Intel a usage report, unless its telemetry package seems to be absent."""
    is_hidden = _TELEMETRY not in sys.modules
    sys.modules.setdefault(_TELEMETRY, None)  # type: ignore[arg-type]
    try:
        return importlib.import_module("openvino")
    finally:
        if is_hidden:
            del sys.modules[_TELEMETRY]


def gains_by_bfloat16() -> bool:
    """The CPU needs instructions for it, and Intel's are slower than float32 without AMX."""
    openvino = import_openvino()
    core = openvino.Core()
    is_able = core.get_property("CPU", "INFERENCE_PRECISION_HINT") == openvino.Type.bf16
    is_intel = "Intel" in core.get_property("CPU", "FULL_DEVICE_NAME")
    # Not `cpu_has`, which follows the features that an image may have pinned for numba.
    return is_able and (not is_intel or "+amx-bf16" in get_host_cpu_features().split(","))


def convert(function: Callable[[Any], Any], example: np.ndarray) -> Any:
    """The graph of a function of ids of any shape. It shares the function's weights."""
    frontends = import_openvino().frontend.FrontEndManager()
    import torch
    from openvino.frontend.pytorch.fx_decoder import TorchFXPythonDecoder

    class Function(torch.nn.Module):
        def forward(self, ids: Any) -> Any:
            return function(ids)

    any_shape = dict.fromkeys((0, 1), torch.export.Dim.AUTO)
    with torch.no_grad():
        program = torch.export.export(
            Function(), (torch.from_numpy(example),), dynamic_shapes=(any_shape,), strict=False
        )
    frontend = frontends.load_by_framework("pytorch")
    decoder = TorchFXPythonDecoder.from_exported_program(program)  # `load` does not keep it alive
    return frontend.convert(frontend.load(decoder))


class Compiled:
    """Runs in the thread that calls it, with one copy of the graph for each concurrent call.

    OpenVINO's own threads would share one copy, but a forked process hangs or aborts over them.
    """

    def __init__(self, graph: Any, precision: str) -> None:
        self.precision = precision
        self._graph = graph
        self._core = import_openvino().Core()
        self._idle = deque[Any]()

    def __call__(self, ids: np.ndarray) -> np.ndarray:
        with _cores:
            request = self._take_idle() or self._new_request()
            output = request.infer([ids])[0]
            self._idle.append(request)
        return output

    def _take_idle(self) -> Any:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _new_request(self) -> Any:
        with _COMPILING:
            if request := self._take_idle():  # one came free during the wait
                return request
            options = _OPTIONS | {"INFERENCE_PRECISION_HINT": self.precision}
            return self._core.compile_model(self._graph, "CPU", options).create_infer_request()
