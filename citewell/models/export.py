"""Exports a model as int8 ONNX."""

import hashlib
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from citewell.core.records import pack
from citewell.models.files import GRAPH, INPUTS, MANIFEST, SLOW_FUSIONS, TOKENIZER, Manifest, Task
from citewell.models.network import Network
from citewell.models.prefixes import prefixes_of

_WEIGHTS = "weights.bin"
# English vocabularies hold a few hundred foreign letters, and multilingual ones thousands of pieces a script.
_PIECES_TO_READ_A_SCRIPT = 1_000
# DeBERTa's feed-forward activations have outliers that 8 bits cannot hold: with their projection in int8, it finds
# plain contradictions entailed.
_LEFT_EXACT = re.compile(r"layer\.\d+/output/dense/MatMul")


def export(name: str, task: Task, folder: Path) -> None:
    network = Network(name, task, "cpu", attn_implementation="eager", dtype=torch.float32)
    model, tokenizer = network.model, network.tokenizer
    example = tokenizer(["an example", "a somewhat longer example"], padding=True, return_tensors="pt")
    inputs = (example["input_ids"], example["attention_mask"], torch.zeros_like(example["input_ids"]))
    with torch.no_grad():
        width = network(*inputs).shape[1]
    if task == "rerank" and (width != 1 or "Classification" not in "".join(model.config.architectures or ())):
        raise ValueError("it is not a cross-encoder that gives one score")
    if task == "rerank":
        _finish_first_token_only(network, inputs)
    _write_graph(network, inputs, folder)
    tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
    query_prefix, passage_prefix = (
        prefixes_of(name, model.prompts, model._model_card_text or "") if task == "embed" else ("", "")
    )
    digest = hashlib.sha256((query_prefix + passage_prefix).encode())
    for weights in network.parameters():
        digest.update(weights.detach().contiguous().numpy().data)
    manifest = Manifest(
        fingerprint=digest.hexdigest()[:16],
        width=width,
        max_tokens=min(tokenizer.model_max_length, 512) if task == "read" else min(model.max_seq_length, 8192),
        pad_id=tokenizer.pad_token_id or 0,
        query_prefix=query_prefix,
        passage_prefix=passage_prefix,
        scripts=_scripts(tokenizer, 2 if task == "entail" else 1),
    )
    (folder / MANIFEST).write_text(pack(manifest), encoding="utf-8")


def _finish_first_token_only(network: Network, inputs: tuple[Any, ...]) -> None:
    """A score is read off the first token, so the last layer need not finish the others, if that changes nothing."""
    outputs = [module for name, module in network.named_modules() if name.endswith(".attention.output")]
    if outputs:
        with torch.no_grad():
            before = network(*inputs)
            hook = outputs[-1].register_forward_pre_hook(lambda _, given: tuple(states[:, :1] for states in given))
            if not torch.allclose(before, network(*inputs), atol=1e-4):
                hook.remove()


def _write_graph(network: Network, inputs: tuple[Any, ...], folder: Path) -> None:
    full, small = folder / "full.onnx", folder / "small.onnx"
    torch.onnx.export(
        network,
        inputs,
        str(full),
        input_names=list(INPUTS),
        output_names=["output"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in INPUTS} | {"output": {0: "batch", 1: "width"}},
        opset_version=17,
        dynamo=False,
    )
    nodes = onnx.load(full).graph.node if network.task == "entail" else ()
    exact = [node.name for node in nodes if _LEFT_EXACT.search(node.name)]
    # The reduced range keeps CPUs without VNNI from overflowing.
    quantize_dynamic(
        full, small, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8, nodes_to_exclude=exact
    )
    full.unlink()
    _ready_to_load(small, folder / GRAPH)
    small.unlink()


def _ready_to_load(source: Path, target: Path) -> None:
    """Optimises the graph once, and not at each load. Weights in a file of their own are mapped, and not copied."""
    options = onnxruntime.SessionOptions()
    # The next level suits the graph to this processor, and the cache may be copied to another machine.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", _WEIGHTS)
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"], disabled_optimizers=SLOW_FUSIONS)


def _scripts(tokenizer: Any, shortest: int) -> tuple[str, ...]:
    """DeBERTa's English vocabulary has thousands of single Korean and Chinese characters, but none of their words."""
    pieces = tokenizer.backend_tokenizer.decode_batch([[token] for token in range(len(tokenizer))])
    words = (piece for piece in pieces if piece[-1:].isalpha() and len(piece.strip()) >= shortest)
    counts = Counter(unicodedata.name(word[-1], "?").split()[0] for word in words)
    return tuple(sorted(script for script, count in counts.items() if count >= _PIECES_TO_READ_A_SCRIPT))
