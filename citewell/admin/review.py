"""The lists that admins work off: poor answers, unanswered questions, and documents that disagree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TypeVar, get_args

from citewell.access.accounts import Accounts
from citewell.access.policy import require_admin
from citewell.answer.notices import Notices
from citewell.answer.request import ANSWER
from citewell.context.conflicts import Standings, prevailing
from citewell.core.errors import Forbidden, InvalidInput, NotFound, StateConflict
from citewell.core.feedback import RatedAnswer, Unanswered
from citewell.core.principal import Principal, labels, own_label
from citewell.core.records import load
from citewell.core.review import Flag, RecurringConflict, ReviewFilter, ReviewList, ReviewState
from citewell.core.runs import Json
from citewell.models.question_groups import QuestionGrouper
from citewell.runs.service import Runs, new_run
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.review import AskedQuestion
from citewell.store.queries.runs import RunRow

_Choice = TypeVar("_Choice", bound=str)
_LISTED = 1_000
_QUESTIONS_READ = 10_000
_MESSAGES_BEFORE = 5
_REPEATED_OPTIONS = ("as_of", "collection", "documents", "top_k", "mode", "strict")


@dataclass(frozen=True)
class _Wording:
    """The times that a question was asked in the same words and got no answer, the latest first."""

    asked: list[AskedQuestion]

    @property
    def state(self) -> ReviewState:
        """One that was resolved opens again when it next goes unanswered. One that was dismissed stays so."""
        is_dismissed = any(each.state == "dismissed" for each in self.asked)
        return self.asked[0].state or ("dismissed" if is_dismissed else "open")


class ReviewLists:
    def __init__(self, catalog: Catalog, accounts: Accounts, runs: Runs, grouper: QuestionGrouper) -> None:
        self._catalog = catalog
        self._accounts = accounts
        self._runs = runs
        self._grouper = grouper

    def feedback(
        self, principal: Principal, helpful: bool | None, state: ReviewFilter, before: int, limit: int
    ) -> list[tuple[int, RatedAnswer]]:
        require_admin(principal, "read feedback")
        with self._catalog.read() as tx:
            return tx.feedback.latest(principal.tenant, helpful, _checked(state, ReviewFilter), before, limit)

    def conflicts(self, principal: Principal, state: ReviewFilter = "open") -> list[RecurringConflict]:
        """The most often met first. One leaves the list once a side's version is no longer in force."""
        require_admin(principal, "list conflicts")
        with self._catalog.read() as tx:
            met = tx.oversight.conflicts(principal.tenant, _checked(state, ReviewFilter), _LISTED)
            standings = tx.versions.standings(cited.source.document_id for each in met for cited in each.citations)
        current = {ref for ref, standing in standings.items() if standing.in_force.end > date.today()}
        return [_as_it_stands(each, standings) for each in met if all(c.source.ref in current for c in each.citations)]

    def unanswered(self, principal: Principal, state: ReviewFilter = "open") -> list[Unanswered]:
        """Recent questions that got no answer when they were last asked, with similar ones as one item."""
        require_admin(principal, "list unanswered questions")
        found = []
        for group in self._unanswered(principal.tenant, _checked(state, ReviewFilter)):
            asked = _times_asked(group)
            found.append(
                Unanswered(
                    id=asked[0].run_id,
                    state=group[0].state,
                    question=asked[0].question,
                    similar=[each.asked[0].question for each in group if each.asked[0] is not asked[0]],
                    count=len(asked),
                    people=len({each.owner for each in asked}),
                    user=asked[0].user,
                    last_asked=asked[0].created_at,
                    run_id=asked[0].run_id,
                    trace_id=asked[0].trace_id,
                )
            )
        return sorted(found, key=lambda each: (each.count, each.last_asked), reverse=True)

    def flags(self, principal: Principal) -> list[Flag]:
        require_admin(principal, "list flagged documents")
        with self._catalog.read() as tx:
            return tx.oversight.flags(principal.tenant, _LISTED)

    def set_state(self, principal: Principal, name: ReviewList, item_id: str, state: ReviewState) -> None:
        """Resolves or dismisses an item, or opens it again."""
        require_admin(principal, "work off review lists")
        _checked(state, ReviewState)
        run_ids = self._runs_of(principal.tenant, name, item_id)
        with self._catalog.write() as tx:
            tx.reviews.put(run_ids, item_id if name == "conflicts" else name, state)
            tx.audit.note(principal, "review", item_id, "reopened" if state == "open" else state, f"in {name}")

    def ask_again(self, principal: Principal, name: ReviewList, item_id: str) -> str:
        """Starts a run that asks an item's latest question with the permissions that its asker has now.

        The run is the admin's, so the asker neither sees it nor pays for it. It can change nothing, and it reads no
        personal file that has not been shared with the admin.
        """
        require_admin(principal, "ask questions again")
        run_id = self._runs_of(principal.tenant, name, item_id)[0] if name == "conflicts" else item_id
        with self._catalog.read() as tx:
            original = tx.runs.get(run_id)
            if not (original and original.tenant == principal.tenant and _is_listed(tx, name, original)):
                raise _no_item()
            given = _repeated(tx, original)
        try:
            asker = self._accounts.current(load(Principal, original.principal))
        except Forbidden:
            cause = "The person who asked is disabled."
            raise StateConflict(cause, "Enable them, or ask the question yourself.", "asker_disabled") from None
        self._runs.require_room(principal, ANSWER, given)
        with self._catalog.write() as tx:
            run = new_run(tx, replace(asker, reviewer=labels(principal)), ANSWER, given, owner=own_label(principal))
            tx.usage.add(principal.tenant, own_label(principal), questions=1)
            tx.audit.note(principal, "review", item_id, "asked again", f"in {name}, as {asker.name}", run_id=run.id)
        return run.id

    def _unanswered(self, tenant: str, state: ReviewFilter) -> list[list[_Wording]]:
        with self._catalog.read() as tx:
            recent = tx.oversight.questions(tenant, _QUESTIONS_READ)
        same: dict[str, list[AskedQuestion]] = {}
        for each in recent:
            same.setdefault(each.question.casefold().rstrip("?. "), []).append(each)
        wordings = [
            _Wording([a for a in asked if a.is_unanswered]) for asked in same.values() if asked[0].is_unanswered
        ]
        # The most asked lead their groups.
        wordings.sort(key=lambda each: -len(each.asked))
        groups = []
        for wanted in get_args(ReviewState) if state == "all" else (state,):
            listed = [each for each in wordings if each.state == wanted][:_LISTED]
            places = self._grouper.groups([each.asked[0].question for each in listed])
            groups += [[listed[at] for at in group] for group in places]
        return groups

    def _runs_of(self, tenant: str, name: ReviewList, item_id: str) -> Sequence[str]:
        """The runs that make up an item, the latest first."""
        found: Sequence[str] = []
        if _checked(name, ReviewList) == "unanswered":
            for group in self._unanswered(tenant, "all"):
                run_ids = [each.run_id for each in _times_asked(group)]
                # What has joined the group since the admin saw it stays as it is.
                found = run_ids[run_ids.index(item_id) :] if item_id in run_ids else found
        else:
            with self._catalog.read() as tx:
                if name == "conflicts":
                    found = tx.oversight.runs_meeting(tenant, item_id)
                elif (run := tx.runs.get(item_id)) and run.tenant == tenant and tx.feedback.of(item_id):
                    found = [item_id]
        if not found:
            raise _no_item()
        return found


def _times_asked(group: Iterable[_Wording]) -> list[AskedQuestion]:
    return sorted((asked for each in group for asked in each.asked), key=lambda asked: -asked.sequence)


def _is_listed(tx: Transaction, name: ReviewList, run: RunRow) -> bool:
    """An admin cannot ask just any question as its asker."""
    if _checked(name, ReviewList) == "unanswered":
        return bool(run.conversation_id and (run.result or {}).get("status") == "abstained")
    return name == "conflicts" or tx.feedback.of(run.id) is not None


def _repeated(tx: Transaction, run: RunRow) -> Json:
    """The input of a run that asks the same, outside the conversation."""
    understood = (run.result or {}).get("understood")
    given = {name: run.input[name] for name in _REPEATED_OPTIONS if name in run.input}
    earlier = tx.conversations.before(run.conversation_id, run.id) if run.conversation_id and not understood else []
    if said := [f"- {each.input['text']}" for each in earlier[-_MESSAGES_BEFORE:]]:
        given["instructions"] = "\n".join(["Before this message, the user wrote:", *said])
    return given | {"text": understood or run.input["text"]}


def _as_it_stands(conflict: RecurringConflict, standings: Standings) -> RecurringConflict:
    """With the side that prevails today, which a change of authority or of dates may have made another."""
    sides, notices = conflict.citations, Notices(conflict.reason)
    ruling = prevailing([standings[each.source.ref] for each in sides], date.today())
    if ruling is None:
        return replace(conflict, winner=None, reason=notices("disagree")) if conflict.winner else conflict
    winner, ground = sides[ruling[0]], ruling[1]
    if winner.id == conflict.winner:
        return conflict
    titles = [each.source.title.casefold() for each in sides]
    name = winner.source.key if titles.count(winner.source.title.casefold()) > 1 else winner.source.title
    reason = notices(ground, name=name, day=standings[winner.source.ref].stated_from)
    return replace(conflict, winner=winner.id, reason=f"{reason}.", settled=True)


def _checked(given: _Choice, kind: object) -> _Choice:
    if given not in get_args(kind):
        raise InvalidInput(f"{given[:40]!r} is not one of: {', '.join(get_args(kind))}.", "Use one of those.")
    return given


def _no_item() -> NotFound:
    return NotFound("There is no such item.", "Load the list again. Its conversation may have been deleted.")
