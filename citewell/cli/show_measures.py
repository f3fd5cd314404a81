"""Evaluations and traces as people read them."""

from collections.abc import Iterable, Sequence

from rich.table import Table

from citewell.cli.console import note, out, plain
from citewell.core.trace import Trace, Traced
from citewell.eval.comparing import HEADLINES, Comparison
from citewell.eval.report import COLUMNS, by_stage, latency, overall
from citewell.eval.results import Estimate, Evaluation

_MISSES_SHOWN = 15
_CANDIDATES_SHOWN = 5


def evaluation(run: Evaluation) -> None:
    out.print(plain(f"{run.set}: {len(run.outcomes)} questions. Brackets hold 95% intervals.", "bold"))
    if stages := by_stage(run):
        rows = (
            [stage, str(found["hit"].count), *(f"{found[name].value:.2f}" if name in found else "" for name in COLUMNS)]
            for stage, found in stages.items()
        )
        _table(["Stage", "n", *COLUMNS], rows)
    main = {name: run.measures[name] for name in HEADLINES if name in run.measures} | overall(run)
    _table(["Measure", "n", "Mean"], ([name, str(found.count), _figure(found)] for name, found in main.items()))
    out.print("Seconds a question: " + ", ".join(f"{name} {value:.2f}" for name, value in latency(run).items()))
    if len(run.by_type) > 1:
        names = [name for name in ("reranked.hit@5", "answer.accuracy", HEADLINES[-2]) if name in run.measures]
        rows = ([kind, *(_figure(found.get(name)) for name in names)] for kind, found in run.by_type.items())
        _table(["Type", *(name.partition(".")[2] for name in names)], rows)
    if missed := [outcome for outcome in run.outcomes if outcome.lost_at]:
        out.print("\nFirst lost at: " + ", ".join(f"{stage} {count}" for stage, count in run.lost_at.items()))
        for outcome in missed[:_MISSES_SHOWN]:
            out.print(plain(f"  {outcome.lost_at}: {outcome.question[:90]} ({outcome.id})"))
        if len(missed) > _MISSES_SHOWN:
            out.print(f"  {len(missed) - _MISSES_SHOWN} more; --html and --json list them all.")
    for message in run.unread:
        note(f"warning: {message}", "yellow")
    if degraded := sorted({code for outcome in run.outcomes for code in outcome.degraded}):
        note(f"note: some questions used a fallback: {', '.join(degraded)}.", "yellow")


def comparison(compared: Comparison, run: Evaluation) -> None:
    out.print(plain(f"\nAgainst the baseline, on {compared.questions} questions", "bold"))
    for name, (old, new) in compared.differences.items():
        out.print(plain(f"  {name}: {old} -> {new}"))
    rows = (
        [name, f"{c.old:.3f}", f"{c.new:.3f}", f"[{c.low:+.2f}, {c.high:+.2f}]", f"{len(c.better)}/{len(c.worse)}"]
        for name, c in compared.measures.items()
    )
    _table(["Measure", "Before", "Now", "Change (95%)", "Up/down"], rows)
    for outcome in run.outcomes:
        fell = [f"worse in {name}" for name, change in compared.measures.items() if outcome.id in change.worse]
        rose = [f"better in {name}" for name, change in compared.measures.items() if outcome.id in change.better]
        if moved := fell or rose:
            out.print(plain(f"  {moved[0]}: {outcome.question[:90]} ({outcome.id})"))
    if compared.regressions:
        note(f"Regressions: {', '.join(compared.regressions)}.", "red")


def trace(shown: Trace) -> None:
    out.print(plain(f"{shown.question}  ({shown.id})", "bold"))
    for span in shown.spans:
        facts = [f"{span.milliseconds:.0f} ms", span.candidates and f"{len(span.candidates)} candidates", span.note]
        out.print(plain(span.stage, "cyan"), plain("; ".join(str(fact) for fact in facts if fact), "dim"))
        whole = span.stage in ("context", "answered")
        for found in span.candidates[: 2 * _CANDIDATES_SHOWN if whole else _CANDIDATES_SHOWN]:
            out.print(plain(f"  {_candidate(found)}"))
    for searched in shown.drafts.searched:
        out.print(plain("searched for", "cyan"), plain(searched))
    for call in shown.drafts.calls:
        facts = [
            call.prompt,
            f"{call.milliseconds:.0f} ms",
            f"{call.input_tokens} + {call.output_tokens} tokens",
            call.failure,
        ]
        out.print(plain(call.model, "cyan"), plain("; ".join(str(fact) for fact in facts if fact), "dim"))
        for checked in call.verdicts:
            verdict = (
                "kept" + ", citation repaired" * checked.repaired
                if checked.supported
                else checked.detail or checked.reason
            )
            out.print(plain(f"  {checked.sentence}"), plain(f"({verdict})", "green" if checked.supported else "red"))
    for fallback in shown.degraded:
        note(f"note: {fallback.message}", "yellow")


def _candidate(found: Traced) -> str:
    place = [found.key, f"version {found.version}", found.page and f"page {found.page}", f"chunk {found.chunk}"]
    score = "" if found.score is None else f"{found.score:.4g}"
    dropped = f"  dropped: {found.dropped}" if found.dropped else ""
    return f"{score:>9}  {', '.join(map(str, filter(None, place)))}{dropped}"


def _figure(found: Estimate | None) -> str:
    return f"{found.value:.3f} [{found.low:.2f}, {found.high:.2f}]" if found else ""


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    out.print()
    out.print(table, soft_wrap=False)
