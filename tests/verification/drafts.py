"""Evidence from small documents, and a draft's way through the real verifier."""

import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from citewell.context.evidence import evidence_of
from citewell.core.chunks import Passage
from citewell.core.trace import ModelCall, Trace
from citewell.ingest.formats import parse_whole
from citewell.ingest.pipeline.chunker import Chunker
from citewell.llm import ChatReply, TokenUsage
from citewell.models.tokens import TokenCounter
from citewell.verification import Grounds, Judge, VerifiedDraft, Verifier


def read(name, text, version=1):
    """A piece of evidence for each chunk."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_text(text, encoding="utf-8")
        parsed = parse_whole(path, name)
    title = parsed.title or path.stem
    chunks = [chunk for chunk in Chunker(title, TokenCounter(None)).chunks(parsed.blocks) if not chunk.summarises]
    place = {"build_id": 1, "document_id": name, "key": name, "title": title, "version": version}
    return numbered([evidence_of([Passage(id=at, position=at, chunk=each, **place)]) for at, each in enumerate(chunks)])


def numbered(*groups):
    pieces = [piece for group in groups for piece in group]
    return [
        replace(piece, id=str(at), passages=tuple(p if p.made else replace(p, id=at) for p in piece.passages))
        for at, piece in enumerate(pieces, 1)
    ]


@dataclass
class Verified:
    sentences: list
    outcome: VerifiedDraft
    trace: Trace

    @property
    def checked(self):
        return self.trace.drafts.calls[0].verdicts

    @property
    def verdicts(self):
        return [each.verdict for each in self.checked]

    @property
    def stands(self):
        """Whether all of it is shown, with no mark of doubt."""
        return bool(self.sentences) and not {"unverified", "refuted"}.intersection(self.verdicts)

    @property
    def text(self):
        return "".join(
            f"{each.lead}{each.text}{' [c]' * bool(each.excerpts)}{' [?]' * bool(each.doubt)}{each.tail}"
            for each in self.sentences
        )


def verify(models, evidence, draft, question="", *, judge=None, whole=True, timeout=60, **grounds):
    trace, sentences = Trace(id="t", question=question), []
    trace.drafts.calls.append(ModelCall(model="m", prompt="answer"))
    stream = Verifier(models, timeout).stream(
        Grounds(evidence=evidence, question=question, **grounds), judge, trace, sentences.append
    )
    for piece in [draft] if isinstance(draft, str) else draft:
        stream.feed(piece)
    return Verified(sentences, stream.close(whole=whole), trace)


def scripted(asked=None, window=8_192, **replies):
    """A judge that gives the reply, or raises the failure, named for each prompt."""

    def ask(prompt, request):
        if asked is not None:
            asked.append((prompt.name, request))
        reply = replies.get(prompt.name, {"verdicts": [], "sentences": []})
        if isinstance(reply, Exception):
            raise reply
        usage = TokenUsage(input_tokens=0, output_tokens=0, cached_tokens=0, dollars=0)
        return ChatReply(text=reply if isinstance(reply, str) else json.dumps(reply), whole=True, usage=usage)

    return Judge(window, ask)
