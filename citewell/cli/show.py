"""Results as people read them."""

import json
import textwrap
from collections.abc import Sequence

from citewell.cli.console import note, out, plain, print_rows
from citewell.core.actions import Approval
from citewell.core.blocks import Parsed, ParseWarning
from citewell.core.conversations import Message
from citewell.core.documents import Diff, Document, FileOutcome, Synced, VersionHints
from citewell.core.results import Answer, Degradation, Hit, SearchResult, Source
from citewell.core.review import RecurringConflict

_HIT_CHARS = 600
_WARNINGS_SHOWN = 5


def answer(shown: Answer) -> None:
    if shown.understood:
        note(f"Taken as: {shown.understood}")
    # A program that reads the output gets the Markdown as it is.
    if out.is_terminal and (shown.model or any(mark in shown.text for mark in ("\n|", "**", "~~", "^"))):
        from citewell.cli.markdown import drawn

        out.print(drawn(shown.text, is_quoted=not shown.model), soft_wrap=False)
    else:
        out.print(plain(shown.text, "bold" if shown.status == "answered" else "yellow"))
    for doubted in shown.unverified:
        out.print(plain(f"\n[?] Not verified: {shown.text[doubted.start : doubted.end].strip('| ')}", "yellow"))
        out.print(plain(f"    {doubted.reason}"))
    for citation in shown.citations:
        out.print()
        out.print(plain(f"[{citation.id}] {_place(citation.source)}", "cyan"))
        for line in filter(None, (citation.source.url, " > ".join(citation.source.section))):
            out.print(plain(f"    {line}", "dim"))
        if citation.query:
            out.print(plain(textwrap.indent(f"{citation.query.sql}\n\n{citation.quote}", "    ")))
        elif citation.calculation:
            inputs = (f"{each.value} {each.unit}: {each.label}" for each in citation.calculation.inputs)
            out.print(plain(textwrap.indent("\n".join([citation.quote, *inputs]), "    ")))
        elif citation.lesson:
            out.print(plain(f"    {citation.quote}\n    ({citation.lesson.id}, learnt in {citation.lesson.run_id})"))
        elif citation.headings:
            out.print(plain(textwrap.indent(f"{citation.headings}\n{citation.quote}", "    ")))
        elif shown.model or shown.conflicts:
            out.print(plain(textwrap.indent(citation.quote, "    ")))
    if shown.closest:
        out.print("\nThese passages come closest. `citewell search` finds more.\n")
        _hits(shown.closest)
    _degraded(shown.degraded)


def messages(shown: Sequence[Message]) -> None:
    for message in shown:
        if message.answer:
            answer(message.answer)
        elif message.role == "user":
            out.print(plain(f"> {message.text}", "italic"), plain(f"({message.run_id})", "dim"))
        else:
            out.print(plain(message.error.detail if message.error else message.text or f"({message.status})", "yellow"))
        out.print()


def approvals(pending: Sequence[Approval]) -> None:
    for each in pending:
        who = "an admin" if each.level == "admin" else each.requested_by
        out.print(plain(f"{each.tool} waits for {who}, since {each.why}.", "bold"))
        sources = ", ".join(f"{source.key} (version {source.version})" for source in each.sources)
        facts = [
            json.dumps(each.arguments, ensure_ascii=False),
            each.preview,
            sources and f"Sources: {sources}",
            each.cannot_be_undone,
        ]
        out.print(plain(textwrap.indent("\n".join(filter(None, facts)), "    ")))
        if each.delivery:
            out.print(f"To open the file: citewell approvals --download {each.id}")
        out.print(f"Until {each.expires_at.astimezone():%Y-%m-%d %H:%M}: citewell approvals --approve {each.id}\n")
    if not pending:
        out.print("Nothing waits for approval.")


def conflicts(listed: Sequence[RecurringConflict]) -> None:
    for conflict in listed:
        times = f"{conflict.count} time{'s' * (conflict.count > 1)}, last on {conflict.last_seen.astimezone():%Y-%m-%d}"
        out.print(plain(conflict.summary, "bold"), plain(times, "dim"))
        for citation in conflict.citations:
            out.print(plain(f"  {_place(citation.source)}:", "cyan"), plain(citation.quote))
        out.print(plain(f"  {'Now settled: ' * conflict.settled}{conflict.reason}\n"))
    if not listed:
        out.print("No answer has met a conflict between documents that are in force.")


def hits(result: SearchResult) -> None:
    if result.corrected:
        out.print(plain(f"Showing results for: {result.corrected}\n", "dim"))
    _hits(result.hits)
    if not result.hits:
        out.print("Nothing was found. Add documents with `citewell add PATH`, or loosen the filters.")
    _degraded(result.degraded)


def _hits(found: Sequence[Hit]) -> None:
    for rank, hit in enumerate(found, 1):
        out.print(plain(f"{rank}. {_place(hit.source)}", "cyan"), plain(f"score {hit.score:.3f}", "dim"))
        if hit.source.section:
            out.print(plain(f"   {' > '.join(hit.source.section)}", "dim"))
        text = hit.text if len(hit.text) <= _HIT_CHARS else hit.text[:_HIT_CHARS] + "…"
        out.print(plain(textwrap.indent(text, "   ") + "\n"))


def blocks(parsed: Parsed) -> None:
    if parsed.title:
        out.print(plain(parsed.title + "\n", "bold"))
    for block in parsed.blocks:
        place = f"page {block.page}" if block.page else block.locator
        facts = [block.kind, place, block.ocr_confidence is not None and f"OCR {block.ocr_confidence:.0%}"]
        out.print(plain(", ".join(str(fact) for fact in facts if fact), "cyan"))
        text = f"{block.caption}\n{block.text}" if block.cells and block.caption else block.text
        out.print(plain(textwrap.indent(text, "  "), "bold" if block.kind == "heading" else ""))
    warnings("", parsed.warnings, most=len(parsed.warnings))


def documents(listed: Sequence[Document]) -> None:
    if not listed:
        out.print("There are no documents. Add some with `citewell add PATH`.")
        return
    rows = []
    for document in sorted(listed, key=lambda document: (document.collection, document.key)):
        newest, readers = document.versions[-1], ", ".join(document.readers) or f"only {document.owner}"
        is_idle = newest.status == "ready" and not any(each.in_force for each in document.versions)
        status = "not in force" if is_idle else newest.status
        rows.append((document.key, document.collection, str(newest.version), status, readers, document.id))
    print_rows(("Key", "Collection", "Version", "Status", "Readers", "Id"), rows)


def added(outcomes: Sequence[FileOutcome]) -> None:
    for outcome in outcomes:
        if outcome.upload and not outcome.error:
            out.print(plain(f"{outcome.key}: version {outcome.upload.version} is ready"))
            if outcome.upload.dates_kept:
                out.print(plain("  It has not changed, so it keeps its dates. `citewell dates` corrects them."))
            if outcome.upload.readers_limited:
                out.print(plain("  It is not for everyone, since a restricted document has its name or its content."))


def hints_in_words(document_id: str, hints: VersionHints) -> str:
    """Empty unless it looks like a new version."""
    if (earlier := hints.likely_version_of) is None:
        return ""
    said = f"It looks like a new version of {earlier.key}: they share {earlier.overlap:.0%} of their wording."
    command = f"citewell merge {document_id} {earlier.document_id}"
    if start := hints.stated_start:
        said, command = f'{said} It says: "{start.quote}"', f"{command} --effective-from {start.day}"
    return f"{said}\nTo make it one: {command}" if earlier.may_merge else said


def synced(done: Synced) -> None:
    added(done.files)
    for key in done.removed:
        out.print(plain(f"{key}: removed"))
    failed = sum(outcome.error is not None for outcome in done.files)
    counts = {"added or updated": len(done.files) - failed, "unchanged": done.unchanged, "removed": len(done.removed)}
    out.print(", ".join(f"{count} {what}" for what, count in (counts | {"failed": failed}).items()) + ".")


def diff(changed: Diff) -> None:
    for section in changed.sections:
        out.print(plain(f"{' > '.join(section.section) or 'The opening'}: {section.change}", "cyan"))
        for sign, wordings, style in (("-", section.removed, "red"), ("+", section.added, "green")):
            for wording in wordings:
                out.print(plain(f"  {sign} {wording.text}", style))
    if not changed.sections:
        out.print(f"Versions {changed.old} and {changed.new} say the same.")


def warnings(prefix: str, found: Sequence[ParseWarning], most: int = _WARNINGS_SHOWN) -> None:
    for warning in found[:most]:
        note(f"warning: {prefix}{f'page {warning.page}: ' if warning.page else ''}{warning.message}", "yellow")
    if len(found) > most:
        note(f"warning: {prefix}{len(found) - most} more; `citewell parse` shows them all.", "yellow")


def _place(source: Source) -> str:
    where = f"page {source.page}" if source.page else source.locator
    recognised = source.ocr_confidence is not None and f"read by OCR ({source.ocr_confidence:.0%} confidence)"
    pictured = source.model_written and "a model's reading of a figure"
    return ", ".join(
        str(part)
        for part in (source.key, source.version and f"version {source.version}", where, recognised, pictured)
        if part
    )


def _degraded(degraded: Sequence[Degradation]) -> None:
    for fallback in degraded:
        note(f"note: {fallback.message}", "yellow")
