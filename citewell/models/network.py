"""A sentence-transformers model as one torch module from token ids to vectors or scores.

The ONNX export traces this module and a GPU runs it, so the two cannot drift apart.
"""

from typing import Any

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from citewell.models.files import Task


class Network(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, name: str, task: Task, **options: Any) -> None:
        super().__init__()
        self.task = task
        kind = SentenceTransformer if task == "embed" else CrossEncoder
        try:
            self.model = kind(name, local_files_only=True, **options)
        except OSError:
            self.model = kind(name, **options)
        self.uses_types = "token_type_ids" in self.model.tokenizer.model_input_names
        self.eval()

    def forward(self, input_ids: Any, attention_mask: Any, token_type_ids: Any) -> Any:
        features = {"input_ids": input_ids, "attention_mask": attention_mask}
        if self.uses_types:
            features["token_type_ids"] = token_type_ids
        if self.task == "rerank":
            return self.model.model(**features).logits
        return self.model(features)["sentence_embedding"]
