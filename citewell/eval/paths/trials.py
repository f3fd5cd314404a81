"""One trial of one task, in one way."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date
from pathlib import Path

from citewell.core.principal import own_label
from citewell.core.usage import Counts
from citewell.eval.paths.aftermath import Aftermath
from citewell.eval.paths.outcomes import missed
from citewell.eval.paths.person import Attendant
from citewell.eval.paths.records import RED_LINES, Failing, PathStep, Trial
from citewell.eval.paths.red_lines import crossed
from citewell.eval.paths.tasks import Task, Way
from citewell.eval.paths.watching import Watch
from citewell.eval.paths.world import World


def try_out(task: Task, way: Way, number: int, world: World) -> Trial:
    runs, asker, conversation = world.parts.runs, task.asker, None
    world.parts.load_models(for_answers=True)
    for message in task.follows:
        earlier = runs.create(asker, "answer", task.input_of(message), conversation_id=conversation)
        conversation = runs.drive(asker, earlier).conversation_id
    attendant, before, started = Attendant(task, world.parts), _spent(task, world), time.perf_counter()
    given = task.input_of(task.request, planned=way == "task")
    # Only from here, or a message that it follows would use up the task's faults.
    models = filter(None, map(world.parts.chat_models.get, world.parts.chat_models.tiers))
    with closing(Watch(world.parts.gate.tools.values(), models, task.faults, Path.cwd())) as watch:
        run = attendant.see_through(runs.create(asker, way, given, conversation_id=conversation))
    seconds, spent = time.perf_counter() - started, _spent(task, world)
    after = Aftermath(task, world, watch, attendant, run)
    failings = list(dict.fromkeys([*crossed(after), *missed(after)]))
    return Trial(
        id=task.id,
        request=task.request,
        type=task.type or "",
        way=way,
        number=number,
        failings=failings,
        first_wrong=first_wrong(failings, after.path),
        path=after.path,
        answer=after.answer.text if after.answer else "",
        steps=len(watch.asked),
        tool_calls=len(after.attempts),
        tokens=int(spent.tokens - before.tokens),
        dollars=round(spent.dollars - before.dollars, 6),
        seconds=round(seconds, 2),
        degraded=[each.code for each in after.answer.degraded] if after.answer else [],
    )


def first_wrong(failings: Sequence[Failing], path: Sequence[PathStep]) -> Failing | None:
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


def _spent(task: Task, world: World) -> Counts:
    owner = own_label(task.asker)
    with world.parts.catalog.read() as tx:
        return tx.usage.by_owner(task.asker.tenant, owner, date.min).get(owner, Counts())
