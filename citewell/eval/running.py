"""Evaluating a whole set."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from citewell.context import prompts
from citewell.core.settings import Settings
from citewell.eval.corpus import Progress, open_corpus
from citewell.eval.metrics import estimate
from citewell.eval.results import Estimate, Evaluation, Outcome
from citewell.eval.scoring import outcome_of
from citewell.eval.sets import GLOSSARY, QUESTIONS, Half, corpus_of, digest, read_questions
from citewell.ingest.formats import PARSER_VERSION
from citewell.ingest.parsers.decoding import decode
from citewell.models import analyzer
from citewell.models.registry import Models
from citewell.retrieval.glossary import parse_glossary

_PRIVATE = ("home", "model_cache")


def evaluate(
    folder: Path,
    settings: Settings,
    *,
    half: Half | None = None,
    sample: int | None = None,
    answers: bool = True,
    progress: Progress = lambda *_: None,
) -> Evaluation:
    questions, source, models = read_questions(folder, half, sample), corpus_of(folder), Models(settings)
    glossary = folder / GLOSSARY
    terms = decode(glossary.read_bytes()) if glossary.is_file() else ""
    parse_glossary(terms)  # A mistake in it is named before the documents are built.
    built_by = {
        "corpus": digest(source),
        "parser": PARSER_VERSION,
        "analyzer": analyzer.VERSION,
        "embedding_model": models.embedding_stamp() or "none",
    }
    outcomes: list[Outcome] = []
    with open_corpus(source, hashlib.sha256(repr(built_by).encode()).hexdigest()[:16], settings, progress) as corpus:
        corpus.kb.set_glossary(terms)
        for name in {name for asked in questions for name in (*asked.forbidden, *(g.doc for g in asked.evidence))}:
            corpus.id_of(name)
        # So that no question's time includes loading a model.
        (corpus.kb.ask if answers else corpus.kb.search)(f"{questions[0].question[:200]} ?")
        for question in questions:
            progress("Asking", len(outcomes), len(questions))
            outcomes.append(outcome_of(question, corpus, answers))
    kinds = sorted({outcome.type for outcome in outcomes if outcome.type})
    return Evaluation(
        set=folder.resolve().name,
        made_at=datetime.now(UTC).isoformat(timespec="seconds"),
        versions={
            "citewell": version("citewell"),
            "questions": digest(folder / QUESTIONS),
            "glossary": digest(glossary),
        }
        | built_by
        | models.fingerprints()
        | {"prompts": prompts.VERSION if settings.llm_model or settings.llm_url else "none: answers are quoted"},
        settings={
            name: str(value) for name, value in settings if name not in _PRIVATE and not name.endswith(("_key", "_url"))
        }
        | {"part": half or "all", "sample": str(sample or "all")},
        unread=corpus.unread,
        measures=_measures(outcomes),
        by_type={kind: _measures([outcome for outcome in outcomes if outcome.type == kind]) for kind in kinds},
        lost_at=dict(Counter(outcome.lost_at for outcome in outcomes if outcome.lost_at)),
        outcomes=outcomes,
    )


def _measures(outcomes: Sequence[Outcome]) -> dict[str, Estimate]:
    values: defaultdict[str, list[float]] = defaultdict(list)
    # The question that went through most stages comes first, and so puts the measures in their order.
    for outcome in sorted(outcomes, key=lambda outcome: -len(outcome.scores)):
        for name, value in outcome.scores.items():
            values[name].append(value)
    return {name: estimate(found) for name, found in values.items()}
