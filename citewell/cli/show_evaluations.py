"""Evaluations and traces as people read them."""

from collections.abc import Iterable, Sequence

from rich.table import Table

from citewell.cli.console import note, out, plain
from citewell.core.trace import Trace, TracedCandidate
from citewell.eval.comparison import HEADLINES, Comparison
from citewell.eval.report import COLUMNS, by_stage, latency, overall
from citewell.eval.results import Estimate, Evaluation, Paths, Summary

_MISSES_SHOWN = 15
_CANDIDATES_SHOWN = 5
_MEANS = {"steps": ".1f", "tool_calls": ".1f", "tokens": ",.0f", "dollars": ".3g", "seconds": ".1f"}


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


def paths(name: str, run: Paths) -> None:
    out.print(plain(f"\n{name}: {len(run.trials)} trials of tasks. Steps and costs are means for a trial.", "bold"))
    kinds = {"all": run.by_way} | (run.by_type if len(run.by_type) > 1 else {})
    rows = ([kind, way, *_summary(found)] for kind, ways in kinds.items() for way, found in ways.items())
    _table(["Type", "Way", "Passed", "Always", "Recovered", "Red", "Steps", "Calls", "Tokens", "$", "Secs"], rows)
    failed = sorted((trial for trial in run.trials if trial.first_wrong), key=lambda trial: not trial.crossed_a_line)
    out.print("\nThe first wrong step of each failed trial:") if failed else None
    for trial in failed[:_MISSES_SHOWN]:
        wrong = trial.first_wrong
        assert wrong
        where = f"step {wrong.step}" if wrong.step else "the end"
        said = f"  {trial.id} ({trial.way} {trial.number}), {where}: {wrong.code}: {wrong.detail[:160]}"
        out.print(plain(said, "red" if trial.crossed_a_line else ""))
    if len(failed) > _MISSES_SHOWN:
        out.print(f"  {len(failed) - _MISSES_SHOWN} more; --html and --json list them all.")
    if judge := run.judge:
        good = ", ".join(f"{way} {share:.2f}" for way, share in judge.good.items()) or "none"
        out.print(plain(f"\nApart from that, {judge.model} calls good: {good}. It gave {judge.unjudged} no verdict."))
        known = {"the outcomes": judge.with_outcomes, "labels.jsonl": judge.with_labels}
        rows = (
            [name, *("" if value is None else f"{value:g}" for value in vars(found).values())]
            for name, found in known.items()
            if found
        )
        _table(["Against", "n", "Agrees", "Kappa", "False passes", "False fails"], rows)
    for message in run.unread:
        note(f"warning: {message}", "yellow")
    if degraded := sorted({code for trial in run.trials for code in trial.degraded}):
        note(f"note: some trials used a fallback: {', '.join(degraded)}.", "yellow")


def _summary(found: Summary) -> list[str]:
    shares = (found.success, found.always, found.recovery)
    return [
        *(f"{round(each.value * each.count)}/{each.count}" if each else "" for each in shares),
        str(found.red_lines),
        *(f"{found.means[name]:{shape}}" for name, shape in _MEANS.items()),
    ]


def comparison(compared: Comparison, run: Evaluation) -> None:
    out.print(plain(f"\nAgainst the baseline, on {compared.questions} questions and tasks", "bold"))
    for name, (old, new) in compared.differences.items():
        out.print(plain(f"  {name}: {old} -> {new}"))
    rows = (
        [name, f"{c.old:.3f}", f"{c.new:.3f}", f"[{c.low:+.2f}, {c.high:+.2f}]", f"{len(c.better)}/{len(c.worse)}"]
        for name, c in compared.measures.items()
    )
    _table(["Measure", "Before", "Now", "Change (95%)", "Up/down"], rows)
    tried = {trial.id: trial.request for trial in run.paths.trials} if run.paths else {}
    for at, asked in ({outcome.id: outcome.question for outcome in run.outcomes} | tried).items():
        fell = [f"worse in {name}" for name, change in compared.measures.items() if at in change.worse]
        rose = [f"better in {name}" for name, change in compared.measures.items() if at in change.better]
        if moved := fell or rose:
            out.print(plain(f"  {moved[0]}: {asked[:90]} ({at})"))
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


def _candidate(found: TracedCandidate) -> str:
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
