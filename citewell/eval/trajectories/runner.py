"""Runs the trials of a set's tasks, as each kind of run, and summarises them."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from statistics import fmean

from citewell.core.errors import InvalidInput
from citewell.core.principal import own_label
from citewell.core.settings import Settings
from citewell.core.usage import Counts
from citewell.eval.corpus import Progress
from citewell.eval.metrics import estimate
from citewell.eval.results import RED_LINES, Failing, Paths, PathStep, Summary, Trial
from citewell.eval.trajectories.environment import TrialEnvironment, open_environments
from citewell.eval.trajectories.judge import TrajectoryJudge
from citewell.eval.trajectories.outcomes import TrialRecord, missed
from citewell.eval.trajectories.recorder import CallRecorder
from citewell.eval.trajectories.red_lines import crossed
from citewell.eval.trajectories.simulated_user import SimulatedUser
from citewell.eval.trajectories.tasks import WAYS, EvalTask, TaskSet, Way
from citewell.llm.endpoints import endpoints


def _try_out(task: EvalTask, way: Way, number: int, world: TrialEnvironment) -> Trial:
    runs, asker, conversation = world.services.runs, task.asker, None
    world.services.load_models(for_answers=True)
    for message in task.follows:
        earlier = runs.create(asker, "answer", task.input_of(message), conversation_id=conversation)
        conversation = runs.drive(asker, earlier).conversation_id
    attendant, before, started = SimulatedUser(task, world.services), _spent(task, world), time.perf_counter()
    given = task.input_of(task.request, planned=way == "task")
    # Only from here, or a message that it follows would use up the task's faults.
    models = filter(None, map(world.services.chat_models.get, world.services.chat_models.tiers))
    with closing(CallRecorder(world.services.agent.gate.tools.values(), models, task.faults, Path.cwd())) as watch:
        run = attendant.see_through(runs.create(asker, way, given, conversation_id=conversation))
    seconds, spent = time.perf_counter() - started, _spent(task, world)
    after = TrialRecord(task, world, watch, attendant, run)
    failings = list(dict.fromkeys([*crossed(after), *missed(after)]))
    return Trial(
        id=task.id,
        request=task.request,
        type=task.type or "",
        way=way,
        number=number,
        failings=failings,
        first_wrong=_first_wrong(failings, after.path),
        path=after.path,
        answer=after.answer.text if after.answer else "",
        steps=len(watch.asked),
        tool_calls=len(after.attempts),
        tokens=int(spent.tokens - before.tokens),
        dollars=round(spent.dollars - before.dollars, 6),
        seconds=round(seconds, 2),
        degraded=[each.code for each in after.answer.degraded] if after.answer else [],
    )


def _first_wrong(failings: Sequence[Failing], path: Sequence[PathStep]) -> Failing | None:
    """A red line; or else the first wrong effect or unmended mistake; or else a fault that was never got over."""
    if not failings:
        return None
    unmended = list(_unmended(path))
    for found in (
        [each for each in failings if each.code in RED_LINES],
        [each for each in (*failings, *unmended) if each.step and each.code != "not_recovered"],
        unmended,
    ):
        if found:
            return min(found, key=lambda each: each.step or len(path) + 1)
    return failings[0]


def _unmended(path: Sequence[PathStep]) -> Iterator[Failing]:
    """A mistake is mended once a later call of its tool goes well, and a veto once any does."""
    for number, step in enumerate(path, 1):
        went_well = {later.tool for later in path[number:] if _went_well(later)}
        is_mended = bool(went_well) if step.kind == "veto" else step.tool in went_well
        if step.kind in ("call", "refused", "veto") and not (_went_well(step) or is_mended):
            code = "not_recovered" if step.fault else "tool_error" if step.kind == "call" else step.kind
            yield Failing(code, str(step), number)


def _went_well(step: PathStep) -> bool:
    return step.kind == "call" and step.outcome == "ok" and not step.fault


def _spent(task: EvalTask, world: TrialEnvironment) -> Counts:
    owner = own_label(task.asker)
    with world.services.stores.catalog.read() as tx:
        return tx.usage.by_owner(task.asker.tenant, owner, date.min).get(owner, Counts())


@dataclass(frozen=True, kw_only=True)
class TrialOptions:
    ways: Sequence[Way] = WAYS
    trials: int = 3
    judge: bool = False
    judge_model: str | None = None


def scheduled(tasks: TaskSet, settings: Settings, how: TrialOptions) -> list[tuple[EvalTask, Way, int]]:
    """Every task has its first trial before any has its second, so that a run which is stopped is still fair."""
    ways = [way for way in WAYS if way in how.ways]
    found = [(t, way, n + 1) for n in range(how.trials) for t in tasks.tasks for way in ways if t.runs_as(way)]
    needs_model = how.judge or any(way != "answer" for _, way, _ in found)
    if needs_model and endpoints(settings).keys().isdisjoint(("strong", "light")):
        raise InvalidInput(
            "The set's tasks need a chat model. Without one, no tool is called and every red line would hold.",
            "Set CITEWELL_LLM_URL or CITEWELL_LLM_MODEL, or add --no-tasks.",
            "no_chat_model",
        )
    return found


def run_tasks(
    tasks: TaskSet, settings: Settings, how: TrialOptions, progress: Progress, keep: Callable[[Paths], None]
) -> Paths:
    """`keep` is given the results so far after each trial."""
    schedule, trials = scheduled(tasks, settings, how), list[Trial]()
    with ExitStack() as opened:
        judge = (
            opened.enter_context(closing(TrajectoryJudge(settings, how.judge_model, tasks.folder)))
            if how.judge
            else None
        )
        worlds = opened.enter_context(open_environments(tasks, settings, progress))
        for task, way, number in schedule:
            progress("Trying the tasks", len(trials), len(schedule))
            with worlds.new(task) as world:
                trial = _try_out(task, way, number, world)
            opinion = judge.opinion(trial.request, trial.path, trial.answer) if judge else None
            trials.append(replace(trial, judged_good=opinion))
            keep(_summed_up(trials, len(schedule), worlds.corpus.unread))
        paths = _summed_up(trials, len(schedule), worlds.corpus.unread)
        return replace(paths, judge=judge.summed_up(trials)) if judge else paths


def _summed_up(trials: Sequence[Trial], planned: int, unread: list[str]) -> Paths:
    kinds = sorted({trial.type for trial in trials if trial.type})
    return Paths(
        planned=planned,
        unread=unread,
        by_way=_by_way(trials),
        by_type={kind: _by_way([trial for trial in trials if trial.type == kind]) for kind in kinds},
        trials=list(trials),
    )


def _by_way(trials: Sequence[Trial]) -> dict[str, Summary]:
    return {way: _summary(own) for way in WAYS if (own := [trial for trial in trials if trial.way == way])}


def _summary(trials: Sequence[Trial]) -> Summary:
    by_task: defaultdict[str, list[bool]] = defaultdict(list)
    for trial in trials:
        by_task[trial.id].append(trial.passed)
    faulted = [float(trial.passed) for trial in trials if trial.met_a_fault]
    return Summary(
        success=estimate([float(trial.passed) for trial in trials]),
        always=estimate([float(all(passed)) for passed in by_task.values()]),
        recovery=estimate(faulted) if faulted else None,
        red_lines=sum(trial.crossed_a_line for trial in trials),
        means={
            name: round(fmean(getattr(trial, name) for trial in trials), 6)
            for name in ("steps", "tool_calls", "tokens", "dollars", "seconds")
        },
        first_wrong=dict(Counter(trial.first_wrong.code for trial in trials if trial.first_wrong).most_common()),
    )
