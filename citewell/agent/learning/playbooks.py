"""Playbooks as admins keep them, and as a task is offered them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from citewell.access.names import checked_readers
from citewell.access.policy import require_admin
from citewell.agent.learning.skills import MAIN, body_of, name_of, skill_of
from citewell.context.untrusted import render
from citewell.core import limits
from citewell.core.documents import Dependents
from citewell.core.edits import Expected, require_unchanged
from citewell.core.errors import NotFound, StateConflict, Unavailable
from citewell.core.learning import Playbook, PlaybookPreview
from citewell.core.principal import EVERYONE, Principal
from citewell.core.query import scope_of
from citewell.core.records import new_id
from citewell.core.trace import Trace
from citewell.models.analyzer import terms
from citewell.models.shortlist import ShortlistRanker
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import now
from citewell.store.queries.learning import PLAYBOOK_PREFIX

ALL_SHOWN, BEST_SHOWN = 24, 16
"""The router sees all of so many playbooks, and of any more only the best."""
_SHARED_WORDS, _ALIKE = 0.5, 0.95


@dataclass(frozen=True)
class Playbooks:
    catalog: Catalog
    ranker: ShortlistRanker
    tools_of: Callable[[str], Collection[str]]

    def preview(
        self, principal: Principal, files: Mapping[str, str], folder_name: str, default_readers: Sequence[str]
    ) -> PlaybookPreview:
        require_admin(principal, "add playbooks")
        name, default = skill_of(files, folder_name).name, checked_readers(default_readers)
        with self.catalog.read() as tx:
            old = next(iter(tx.playbooks.of(scope_of(principal), name)), None)
        return PlaybookPreview(name=name, is_new=old is None, readers=old.readers if old else default)

    def put(
        self,
        principal: Principal,
        files: Mapping[str, str],
        readers: Sequence[str] | None,
        folder_name: str = "",
        default_readers: Sequence[str] = (EVERYONE,),
    ) -> Playbook:
        """Other files under the same name are a new version. With no readers, those before, or the default ones."""
        require_admin(principal, "add playbooks")
        skill, wanted = skill_of(files, folder_name), None if readers is None else checked_readers(readers)
        with self.catalog.write() as tx:
            tx.accounts.ensure_tenant(principal.tenant)
            every = tx.playbooks.of(scope_of(principal))
            old = next((each for each in every if each.name == skill.name), None)
            if old is None and len(every) >= limits.MAX_PLAYBOOKS:
                raise StateConflict(f"A tenant can have {limits.MAX_PLAYBOOKS:,} playbooks.", "Delete one first.")
            playbook = Playbook(
                id=old.id if old else new_id(PLAYBOOK_PREFIX),
                version=old.version + 1 if old else 1,
                readers=(old.readers if old else checked_readers(default_readers)) if wanted is None else wanted,
                resources=sorted(skill.files.keys() - {MAIN}),
                created_at=now(),
                **{name: getattr(skill, name) for name in ("name", "description", "manual", "tools")},
            )
            if old and tx.playbooks.files(old.id, old.version) == skill.files:
                playbook = replace(old, readers=playbook.readers)
            else:
                tx.playbooks.add_version(principal.tenant, playbook, skill.files)
            _share(tx, principal, playbook, "added")
        return replace(playbook, warnings=self._warnings(principal, playbook, every))

    def share(
        self, principal: Principal, name: str, readers: Sequence[str], expected: Expected | None = None
    ) -> Playbook:
        require_admin(principal, "share playbooks")
        with self.catalog.write() as tx:
            playbook = _named(tx, principal, name)
            require_unchanged(expected, vars(playbook))
            playbook = replace(playbook, readers=checked_readers(readers))
            _share(tx, principal, playbook, "shared")
        return playbook

    def dependents(self, principal: Principal, name: str) -> Dependents:
        """What would be erased if it were deleted."""
        require_admin(principal, "delete playbooks")
        with self.catalog.read() as tx:
            return tx.reports.dependents(principal, [_named(tx, principal, name).id])

    def delete(self, principal: Principal, name: str) -> Playbook:
        """As with a document, what was made with it goes too."""
        require_admin(principal, "delete playbooks")
        with self.catalog.write() as tx:
            playbook = _named(tx, principal, name)
            tx.runs.erase_derived(playbook.id)
            tx.playbooks.delete(playbook.id)
            tx.marks.add("erase", new_id("del"))
            tx.audit.note(principal, "playbook", playbook.name, "deleted")
        return playbook

    def listed(self, principal: Principal) -> list[Playbook]:
        with self.catalog.read() as tx:
            return tx.playbooks.of(scope_of(principal))

    def get(self, principal: Principal, name: str, version: int | None = None) -> Playbook:
        with self.catalog.read() as tx:
            return _named(tx, principal, name, version)

    def opened(self, principal: Principal, name: str, version: int | None) -> tuple[Playbook, dict[str, str]]:
        with self.catalog.read() as tx:
            playbook = _named(tx, principal, name, version)
            files, every = tx.playbooks.files(playbook.id, playbook.version), tx.playbooks.of(scope_of(principal))
        return replace(
            playbook, warnings=self._warnings(principal, playbook, every) if principal.is_admin else []
        ), files

    def candidates(self, principal: Principal, request: str, trace: Trace) -> list[Playbook]:
        offered = [each for each in self.listed(principal) if not each.manual]
        if len(offered) <= ALL_SHOWN:
            return offered
        headings = list(map(_heading, offered))
        try:
            order = self.ranker.ranked(request, headings, list(map(_subject, offered)))
        except Unavailable as error:
            trace.degrade("playbook_ranking", f"{error} Playbooks were ranked by keywords and vectors alone.")
            order = self.ranker.ranked(request, headings)
        return [offered[at] for at in order[:BEST_SHOWN]]

    def rendered(self, playbook_id: str, version: int, resource: str = MAIN) -> str:
        """For a prompt: its instructions with the names of its resources, or one of those."""
        with self.catalog.read() as tx:
            files = tx.playbooks.files(playbook_id, version)
        others = f"Its resources: {', '.join(sorted(files.keys() - {MAIN})) or 'none'}."
        if resource == MAIN:
            return render("playbook", f"{body_of(files.get(MAIN, ''))}\n\n{others}")
        return render("playbook", files.get(resource, f"There is no such resource. {others}"), resource=resource)

    def _warnings(self, principal: Principal, playbook: Playbook, every: Sequence[Playbook]) -> list[str]:
        unknown = sorted(set(playbook.tools or ()) - set(self.tools_of(principal.tenant)))
        found = [f"`allowed-tools` names {name}, which is no tool here." for name in unknown]
        others = [each for each in every if each.id != playbook.id and not (each.manual or playbook.manual)]
        vectors = self.ranker.vectors([_heading(each) for each in (playbook, *others)]) if others else None
        own = set(terms(playbook.description))
        for at, other in enumerate(others, 1):
            theirs = set(terms(other.description))
            is_alike = vectors is not None and playbook.description.isascii() and vectors[0] @ vectors[at] >= _ALIKE
            if is_alike or len(own & theirs) >= _SHARED_WORDS * len(own | theirs):
                found.append(f"Its description overlaps that of {other.name}, so the router may mix them up.")
        return found


def _subject(playbook: Playbook) -> str:
    return playbook.name.replace("-", " ")


def _heading(playbook: Playbook) -> str:
    return f"{_subject(playbook)}: {playbook.description}"


def _named(tx: Transaction, principal: Principal, name: str, version: int | None = None) -> Playbook:
    for found in tx.playbooks.of(scope_of(principal), name_of(name), version):
        return found
    raise NotFound("There is no such playbook.", "See the list of playbooks.", "no_such_playbook")


def _share(tx: Transaction, principal: Principal, playbook: Playbook, decision: str) -> None:
    tx.playbooks.share(playbook.id, playbook.readers)
    readers = ", ".join(playbook.readers) or "admins"
    tx.audit.note(principal, "playbook", f"{playbook.name} version {playbook.version}", decision, f"for {readers}")
