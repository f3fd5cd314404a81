"""The kinds of run that a caller can ask for, the options that each takes, and starting one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from citewell.agent.learning.playbooks import Playbooks
from citewell.answer.request import AGENT, ANSWER, TASK, answer_input
from citewell.core.errors import InvalidInput
from citewell.core.principal import Principal
from citewell.core.runs import Json
from citewell.reports.workflow import ReportWorkflow
from citewell.runs.service import Runs

REPORT = ReportWorkflow.kind
_ONLY_FOR = {
    "conversation_id": (ANSWER, AGENT, TASK),
    "replaces": (ANSWER, AGENT, TASK),
    "dry_run": (AGENT, TASK),
    "playbook": (TASK,),
    "review": (TASK,),
    "template": (REPORT,),
    "parameters": (REPORT,),
    "notify": (REPORT,),
}


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """What a caller asks for, whether over HTTP, another protocol or Python."""

    kind: str = ANSWER
    question: str = ""
    as_of: date | str | None = None
    collection: str | Sequence[str] | None = None
    documents: Sequence[str] | None = None
    top_k: int | None = None
    conversation_id: str | None = None
    replaces: str | None = None
    mode: str = "auto"
    strict: bool = False
    dry_run: bool = False
    budget: Mapping[str, float] | None = None
    playbook: str | None = None
    review: bool = False
    template: str | Json | None = None
    parameters: Mapping[str, str | int | float] | None = None
    notify: str | None = None


@dataclass(frozen=True)
class RunStarter:
    """Validates a request and stores it as a run. Every interface starts its questions and reports here."""

    runs: Runs
    playbooks: Playbooks
    reports: ReportWorkflow

    def start(self, principal: Principal, request: RunRequest, idempotency_key: str | None = None) -> str:
        """Creates the run and has it advanced in the background. It is refused if too many are waiting."""
        run_id = self.create(principal, request, idempotency_key, queues=True)
        self.runs.dispatch(run_id)
        return run_id

    def create(
        self, principal: Principal, request: RunRequest, idempotency_key: str | None = None, *, queues: bool = False
    ) -> str:
        """Checks the request and stores the run, which the caller then has to advance."""
        return self.runs.create(
            principal,
            request.kind,
            self.input_of(principal, request),
            conversation_id=request.conversation_id,
            idempotency_key=idempotency_key,
            converses=request.kind != REPORT,
            queues=queues,
        )

    def input_of(self, principal: Principal, request: RunRequest) -> Json:
        """The run's stored input. A request that does not fit its kind raises InvalidInput."""
        if request.kind not in (ANSWER, AGENT, TASK, REPORT):
            raise InvalidInput(
                f"There are no runs of kind {request.kind[:40]!r}.",
                "Use `answer`, `agent`, `task` or `report`.",
                "unsupported_kind",
            )
        for name, kinds in _ONLY_FOR.items():
            if getattr(request, name) and request.kind not in kinds:
                raise InvalidInput(
                    f"A run of kind {request.kind} takes no `{name}`.", f"Leave it out, or use the kind `{kinds[0]}`."
                )
        given = answer_input(
            request.question or ("report" if request.template else ""),
            request.as_of,
            request.collection,
            request.documents,
            request.top_k,
            mode=request.mode,
            strict=request.strict,
            dry_run=request.dry_run,
            budget=request.budget,
            playbook=request.playbook and self.playbooks.get(principal, request.playbook).name,
            review=request.review,
        )
        if request.replaces:
            given |= {"replaces": request.replaces}
        if request.kind == REPORT:
            return self.reports.input_of(principal, given, request.template, request.parameters or {}, request.notify)
        return given
