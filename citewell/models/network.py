"""A model as one torch module from token ids to vectors or scores.

The ONNX export traces this module and a GPU runs it, so the two cannot drift apart.
"""

from typing import Any

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from citewell.models.files import Task


class Network(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, name: str, task: Task, device: str, **model_kwargs: Any) -> None:
        super().__init__()
        self.task = task
        try:
            self._load(name, device, model_kwargs, local_files_only=True)
        except OSError:
            self._load(name, device, model_kwargs, local_files_only=False)
        self.uses_types = "token_type_ids" in self.tokenizer.model_input_names
        self.eval()

    def forward(self, input_ids: Any, attention_mask: Any, token_type_ids: Any) -> Any:
        features = {"input_ids": input_ids, "attention_mask": attention_mask}
        if self.uses_types:
            features["token_type_ids"] = token_type_ids
        if self.task == "rerank":
            return self.model.model(**features).logits
        if self.task == "entail":
            return self.model.model(**features).logits[:, self._verdicts()]
        if self.task == "read":
            scores = self.model(**features)
            return torch.stack([scores.start_logits, scores.end_logits], dim=-1).flatten(1)
        return self.model(features)["sentence_embedding"]

    def _verdicts(self) -> list[int]:
        """Where the model puts entailment, neutrality and contradiction. Each model has an order of its own."""
        labels = {label.lower(): int(place) for place, label in self.model.model.config.id2label.items()}
        if labels.keys() != {"entailment", "neutral", "contradiction"}:
            raise ValueError("its labels are not entailment, neutral and contradiction")
        return [labels["entailment"], labels["neutral"], labels["contradiction"]]

    def _load(self, name: str, device: str, model_kwargs: dict[str, Any], **where: bool) -> None:
        if self.task == "read":
            self.model = AutoModelForQuestionAnswering.from_pretrained(name, **model_kwargs, **where).to(device)
            self.tokenizer = AutoTokenizer.from_pretrained(name, **where)
        else:
            kind = SentenceTransformer if self.task == "embed" else CrossEncoder
            self.model = kind(name, device=device, model_kwargs=model_kwargs, **where)
            self.tokenizer = self.model.tokenizer
