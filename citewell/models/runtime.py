"""Where a model runs: int8 ONNX on the CPU, or torch on a GPU."""

import ctypes.util
import importlib.metadata
import os
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Protocol
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from citewell.core.errors import Unavailable
from citewell.models.files import GRAPH, INPUTS, SLOW_FUSIONS, ModelFiles

Matrix = NDArray[np.float32]


class Runtime(Protocol):
    def run(self, encodings: Sequence[Encoding], timeout: float | None = None) -> Matrix:
        """One row of output for each encoding. Raises TimeoutError after `timeout` seconds."""


class OnnxRuntime:
    """Runs each text by itself, one to a core.

    That spends nothing on padding or on threads waiting for each other. It also keeps a text's result the same
    whatever it arrives with, since dynamic quantization takes its scale from the whole batch.
    """

    def __init__(self, files: ModelFiles) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            files.folder / GRAPH, options, providers=["CPUExecutionProvider"], disabled_optimizers=SLOW_FUSIONS
        )
        self._inputs = {given.name for given in self._session.get_inputs()}
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        # Only documents are embedded there, and questions go first.
        yields = _give_way if files.task == "embed" else None
        self._pool = ThreadPoolExecutor(cores, f"citewell-{files.task}", yields)

    def run(self, encodings: Sequence[Encoding], timeout: float | None = None) -> Matrix:
        if len(encodings) == 1 and timeout is None:
            # A question's vector must not queue behind a document's.
            return np.stack([self._run_one(encodings[0])])
        return np.stack(list(self._pool.map(self._run_one, encodings, timeout=timeout)))

    def _run_one(self, encoding: Encoding) -> Matrix:
        values = zip(INPUTS, (encoding.ids, encoding.attention_mask, encoding.type_ids), strict=True)
        feed = {name: np.array([ids], dtype=np.int64) for name, ids in values if name in self._inputs}
        return np.asarray(self._session.run(None, feed)[0][0], dtype=np.float32)


def _give_way() -> None:
    if sys.platform == "linux":  # Elsewhere a priority is the whole process's.
        os.nice(15)


class TorchRuntime:
    """Runs the original weights in padded batches."""

    BATCH = 32

    def __init__(self, files: ModelFiles, device: str) -> None:
        from citewell.models.network import Network

        try:
            self._network = Network(files.name, files.task, device=device)
        except (RuntimeError, AssertionError, OSError) as error:
            raise Unavailable(
                f"The model {files.name!r} could not be loaded on {device!r}: {str(error).splitlines()[0]}",
                "Install torch's GPU build with `make install GPU=1`, or set CITEWELL_DEVICE=cpu.",
                "model_unavailable",
            ) from None
        self._device, self._pad_id, self._lock = device, files.manifest.pad_id, threading.Lock()

    def run(self, encodings: Sequence[Encoding], timeout: float | None = None) -> Matrix:
        deadline = time.monotonic() + (timeout or float("inf"))
        rows = []
        for start in range(0, len(encodings), self.BATCH):
            rows.append(self._run_batch(encodings[start : start + self.BATCH]))
            if time.monotonic() > deadline:
                raise TimeoutError
        return np.concatenate(rows)

    def _run_batch(self, batch: Sequence[Encoding]) -> Matrix:
        import torch

        inputs = np.zeros((len(INPUTS), len(batch), max(map(len, batch))), dtype=np.int64)
        inputs[0] = self._pad_id
        for row, encoding in enumerate(batch):
            inputs[:, row, : len(encoding)] = encoding.ids, encoding.attention_mask, encoding.type_ids
        with self._lock, torch.inference_mode():
            output = self._network(*torch.from_numpy(inputs).to(self._device))
        return np.asarray(output.float().cpu().numpy(), dtype=np.float32)


_IN_USE: WeakValueDictionary[tuple[ModelFiles, str], Runtime] = WeakValueDictionary()
"""Data folders that are open in one process share their models' weights."""


def runtime_for(files: ModelFiles, device: str) -> Runtime:
    if device == "auto":
        device = "cuda" if _has_gpu() else "cpu"
    runtime = _IN_USE.get((files, device))
    if runtime is None:
        runtime = _IN_USE.setdefault(
            (files, device), OnnxRuntime(files) if device == "cpu" else TorchRuntime(files, device)
        )
    return runtime


@cache
def _has_gpu() -> bool:
    # Importing torch takes seconds and hundreds of megabytes, so rule a GPU out without it where that is possible.
    if importlib.metadata.version("torch").endswith("+cpu"):
        return False
    if not ctypes.util.find_library("nvcuda" if os.name == "nt" else "cuda"):
        return False
    import torch

    return bool(torch.cuda.is_available())
