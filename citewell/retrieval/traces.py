"""Reading a trace back."""

from dataclasses import replace

from citewell.access.model_traces import ModelTraces
from citewell.core.errors import NotFound
from citewell.core.principal import Principal
from citewell.core.query import scope_of
from citewell.core.sources import SourceRef
from citewell.core.trace import Trace
from citewell.store.catalog import Catalog


class Traces:
    def __init__(self, catalog: Catalog, model_traces: ModelTraces) -> None:
        self._model_traces = model_traces
        self._catalog = catalog

    def latest(self, principal: Principal, before: str, limit: int) -> list[str]:
        with self._catalog.read() as tx:
            return tx.traces.latest(principal, before, limit)

    def tokens(self, principal: Principal, trace_id: str) -> tuple[int, int]:
        """Those that chat models read, and those that they wrote."""
        with self._catalog.read() as tx:
            trace = tx.traces.get(principal, trace_id)
        return (trace.input_tokens, trace.output_tokens) if trace else (0, 0)

    def get(self, principal: Principal, trace_id: str) -> Trace:
        """The trace, without candidates that the principal cannot read now, or drafts that were made from any."""
        with self._catalog.read() as tx:
            trace = tx.traces.get(principal, trace_id)
            if trace is None:
                raise NotFound("There is no such trace.", "Use the `trace_id` of one of your searches or answers.")
            seen = {SourceRef(found.document_id, found.version) for span in trace.spans for found in span.candidates}
            readable = tx.versions.readable(scope_of(principal), seen)
            keys = tx.documents.keys({source.id for source in readable})
        trace.drafts = self._model_traces.drafts(principal, trace_id)
        for span in trace.spans:
            kept = (found for found in span.candidates if SourceRef(found.document_id, found.version) in readable)
            span.candidates = [replace(found, key=keys[found.document_id]) for found in kept]
        return trace
