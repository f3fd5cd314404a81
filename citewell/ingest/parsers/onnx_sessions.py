"""ONNX sessions for the layout model and OCR, which run on one thread and share their working memory."""

from functools import cache

import cv2
import onnxruntime
from onnxruntime import InferenceSession


def open_session(network: str | bytes) -> InferenceSession:
    """`network` is a file's path or its content."""
    return InferenceSession(network, _options(), ["CPUExecutionProvider"])


@cache
def _options() -> onnxruntime.SessionOptions:
    # An arena for each network would keep 400 MB more, and with none the heap fragments until it is as large.
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    grow_as_needed = onnxruntime.OrtArenaCfg({"arena_extend_strategy": 1})
    onnxruntime.create_and_register_allocator(memory, grow_as_needed)
    cv2.setNumThreads(1)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.use_env_allocators", "1")
    return options
