"""Turning a source's access lists into Citewell's readers, and its accounts into the people who belong to them.

Each account becomes a reader, `source:CONNECTOR/ACCOUNT`. Access that a list of readers cannot say, because it denies
someone or needs several lists at once, becomes one computed group. Whatever is not known grants nothing.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from citewell.connectors.base import Acl, Connector, Item, Member, SourceDown, cause_of
from citewell.core.audit import digest_of
from citewell.core.principal import SOURCE, fold
from citewell.runs.step import Interrupted
from citewell.store.queries.connectors import EVERYBODY, UNIDENTIFIED, Membership

_MOST_LISTED = 50
"""A longer list becomes a computed group, which keeps the index's points small."""
_LONGEST_ACCOUNT = 100


class PermissionResolver:
    """Serves one pass over a source, and asks about each account once."""

    def __init__(self, connector: Connector[Any], accounts: Mapping[str, Sequence[str]]) -> None:
        self.memberships: set[Membership] = set()
        self.warnings: list[str] = []
        self._connector = connector
        self._given = {fold(account): readers for account, readers in accounts.items()}
        self._prefix = f"{SOURCE}{connector.context.name}/"
        self._direct: dict[str, tuple[list[Member], bool]] = {}
        self._denials: dict[str, list[str]] = {}
        self._readers: dict[object, list[str]] = {}

    def readers(self, item: Item) -> list[str]:
        try:
            acls = tuple(dict.fromkeys(map(tuple, self._connector.access(item))))
        except (SourceDown, Interrupted):
            raise
        except Exception as error:  # Each client has errors of its own.
            self.warnings.append(f"Only admins read {item.path}, whose permissions cannot be read: {cause_of(error)}.")
            return []
        if acls not in self._readers:
            self._readers[acls] = self._readers_of(acls)
        return self._readers[acls]

    def _readers_of(self, acls: Sequence[Acl]) -> list[str]:
        rule = [[entry for each in acl for entry in self._entries(*each)] for acl in acls]
        narrowest = min(({reader for reader, allows in acl if allows} for acl in rule), key=len, default=set())
        if not narrowest or (len(rule) == 1 and len(rule[0]) <= _MOST_LISTED and all(each[1] for each in rule[0])):
            return sorted(narrowest)
        text = json.dumps(rule)
        group = f"{self._prefix}computed/{digest_of(text)[:24]}"
        # Whoever passes the rule is in each of its lists, so one list is enough to find the rule by.
        self.memberships |= {Membership(reader, group, text) for reader in narrowest}
        return [group]

    def _entries(self, account: str, allows: bool) -> list[tuple[str, bool]]:
        # Readers are compared without case, and must not be mistaken for a list or for a computed group.
        name = quote(account, safe="@:")
        if name != name.lower() or len(name) > _LONGEST_ACCOUNT:
            name = f"{name[:_LONGEST_ACCOUNT].lower()}#{digest_of(account)[:12]}"
        reader = self._prefix + name
        if account not in self._denials:
            people, is_known = self._expanded(account)
            self.memberships |= {Membership(person, reader) for person in people}
            by_identity = any(person.startswith(("address:", "domain:", "directory_id:")) for person in people)
            self._denials[account] = [reader, *[UNIDENTIFIED] * by_identity] if is_known else [EVERYBODY]
        return [(reader, True)] if allows else [(each, False) for each in self._denials[account]]

    def _expanded(self, account: str) -> tuple[set[str], bool]:
        """Everyone in the account and in the groups nested in it, and whether that is all of them."""
        people, waiting, seen, is_whole = set(), [account], {account}, True
        while waiting:
            members, is_complete = self._members(waiting.pop())
            is_whole &= is_complete
            for kind, value in members:
                if kind != "account":
                    people.add(fold(value if kind == "reader" else f"{kind}:{value}"))
                elif value not in seen:
                    seen.add(value)
                    waiting.append(value)
        return people, is_whole

    def _members(self, account: str) -> tuple[list[Member], bool]:
        if fold(account) in self._given:
            return [Member("reader", reader) for reader in self._given[fold(account)]], True
        if account not in self._direct:
            found: list[Member] = []
            try:
                found.extend(self._connector.members(account))
                self._direct[account] = found, True
            except (SourceDown, Interrupted):
                raise
            except Exception as error:
                self._direct[account] = found, False
                self.warnings.append(f"The account {account} cannot be matched with people: {cause_of(error)}.")
        return self._direct[account]
