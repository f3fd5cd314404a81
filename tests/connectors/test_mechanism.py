"""What all connectors share: the schedule, permissions that fail closed, and kinds that other packages add."""

from datetime import timedelta
from typing import ClassVar

import pytest

from citewell import Citewell, CitewellError, Principal
from citewell.connectors import registry
from citewell.connectors.base import AclEntry, Changes, Connector, Item, ItemVersion, Member, PermissionsConfig
from citewell.ingest.formats import MANIFEST
from citewell.store.queries.base import now
from tests.connectors.conftest import SyncingCompany
from tests.connectors.sites import FolderSite
from tests.serving import KEYWORDS_ONLY
from tests.support import texts, until

ANA = "ana@example.com"


class Notes(Connector[PermissionsConfig]):
    """Another package's connector. Each note is for the group of its own name."""

    title = "Notes"
    Config = PermissionsConfig
    notes: ClassVar = {}
    groups: ClassVar = {}
    unlisted: ClassVar = {}
    on_fetch = None

    def test(self):
        pass

    def changes(self, cursor, known):
        items = [
            Item(id=name, path=f"{name}.md", versions=[ItemVersion(stamp=text)]) for name, text in self.notes.items()
        ]
        return Changes(items=items, unlisted=self.unlisted)

    def fetch(self, item, version):
        if Notes.on_fetch:
            Notes.on_fetch()
        return [self.notes[item.id].encode()]

    def access(self, item):
        return [[AclEntry(item.id)]]

    def members(self, account):
        return self.groups[account]


@pytest.fixture
def notes(tmp_path, monkeypatch):
    (package := tmp_path / "notes-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: notes\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[citewell.connectors]\nnotes = {__name__}:Notes\nbroken = nowhere:X\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_entry_points", registry._entry_points.__wrapped__)
    groups = {"hr": [Member("account", "loop"), Member("address", ANA.upper())], "loop": [Member("account", "hr")]}
    for name, value in {"notes": {"hr": "We sell shares."}, "groups": groups, "unlisted": {}, "on_fetch": None}.items():
        monkeypatch.setattr(Notes, name, value)
    return Notes


@pytest.fixture
def connected(notes, org):
    org.put_connector("src", "notes", "notes://all")
    org.run_sync()
    return org


def later(monkeypatch, **how_much):
    monkeypatch.setattr("citewell.store.queries.connectors.now", lambda: now() + timedelta(**how_much))


def test_a_sources_group_is_apart_from_citewells_and_from_another_sources(connected, notes):
    assert "notes" in [each.kind for each in connected.connector_kinds()]
    [reader] = connected.documents()[0].readers
    assert connected.read_by(ANA) == ["hr.md"] and connected.read_by("bo", "hr", "src/hr", reader) == []
    assert connected.kb.search("sell", principal=Principal(ANA)).hits == []
    notes.groups["hr"] = [Member("address", "bo@example.com")]
    connected.put_connector("other", "notes", "notes://all")
    connected.sync_connector("other")
    hits = connected.kb.search("sell", principal=connected.member("bo@example.com")).hits
    assert [hit.source.key for hit in hits] == ["other/hr.md"]


def test_permissions_that_are_not_read_again_expire(connected, monkeypatch):
    connected.change_connector("src", paused=True)
    with pytest.raises(CitewellError, match="paused"):
        connected.run_sync()
    later(monkeypatch, hours=23)
    assert connected.read_by(ANA) == ["hr.md"]
    later(monkeypatch, hours=25)
    assert connected.read_by(ANA) == [] and len(connected.search("sell").hits) == 1


def test_the_schedule_reads_permissions_more_often_than_content(connected, notes):
    def make_due(what):
        with connected.kb._services.stores.catalog.write() as tx:
            tx.connectors.change(tx.connectors.named(connected.admin.tenant, "src").id, **{what: now()})
        connected.kb._services.documents.connectors.start_due()
        until(lambda: connected.connector("src").run_id is None)

    assert timedelta(minutes=59) < connected.connector("src").next_sync - now() < timedelta(minutes=60)
    notes.notes["hr"], notes.groups["hr"] = "We sell bonds.", []
    make_due("next_permissions")
    assert connected.read_by(ANA) == [] and len(connected.documents()[0].versions) == 1
    make_due("next_sync")
    assert len(connected.documents()[0].versions) == 2


def test_permissions_are_read_again_in_the_middle_of_a_long_sync(connected, notes, monkeypatch):
    monkeypatch.setattr("citewell.connectors.sync._ITEMS_A_STEP", 1)
    notes.notes |= {"a": "We sell a.", "b": "We sell b."}
    seen = []

    def revoke():
        seen.append(connected.read_by(ANA))
        notes.groups["hr"] = []
        with connected.kb._services.stores.catalog.write() as tx:
            tx.connectors.change(tx.connectors.named(connected.admin.tenant, "src").id, next_permissions=now())

    notes.on_fetch = revoke
    assert connected.run_sync() == {"added": 2, "fetched": 2, "unchanged": 1} and seen == [["hr.md"], []]


def test_what_a_partial_or_empty_listing_lacks_is_kept_and_closed(connected, notes):
    notes.notes, notes.unlisted = {}, {"archive": "it is locked"}
    connected.run_sync()
    assert len(connected.documents()) == 1 and connected.read_by(ANA) == []
    connected.change_connector("src", exclude=["Archive"])
    with pytest.raises(CitewellError, match="empty"):
        connected.run_sync()
    assert timedelta() < connected.connector("src").next_sync - now() <= timedelta(minutes=1)
    assert connected.run_sync(force=True)["removed"] == 1 and connected.connector("src").status.error is None


def test_a_file_that_is_cleaned_and_then_shared_shows_its_new_reader_only_the_clean_text(connected, notes, monkeypatch):
    # Or the schedule could fetch it before the test has looked.
    monkeypatch.setattr("citewell.store.queries.connectors.ConnectorRows.due", lambda self: [])
    notes.groups["all"] = [Member("address", "bo@example.com")]
    notes.notes["hr"] = ""
    monkeypatch.setattr(notes, "access", lambda self, item: [[AclEntry("hr"), AclEntry("all")]])
    connected.run_sync(permissions_only=True)
    assert connected.connector("src").next_sync <= now()
    assert (connected.read_by(ANA), connected.read_by("bo@example.com")) == (["hr.md"], [])
    assert connected.run_sync()["failed"] == 1 and connected.read_by("bo@example.com") == []
    seen = []
    notes.notes["hr"] = "We sell soup."
    monkeypatch.setattr(
        "citewell.connectors.writer._ItemWork._link", lambda *_: seen.append(connected.documents()[0].readers)
    )
    connected.run_sync()
    assert seen == [["source:src/hr"]]
    assert texts(connected.search("sell", principal=connected.member("bo@example.com"))) == "We sell soup."


def test_a_denial_reaches_mapped_readers_however_they_are_spelt_and_people_who_cannot_be_told_apart(
    connected, notes, monkeypatch
):
    acl = [AclEntry("temps", False), AclEntry("hr", False), AclEntry("staff")]
    monkeypatch.setattr(notes, "access", lambda self, item: [acl])
    connected.change_connector("src", accounts={"temps": ["Group: Temps"], "staff": ["group:staff"]})
    connected.run_sync()
    assert connected.read_by("bo@example.com", "staff") == ["hr.md"]
    assert connected.read_by("bo@example.com", "staff", "temps") == []
    assert connected.read_by(ANA, "staff") == connected.read_by("ana", "staff") == []


def test_a_source_that_loses_most_of_its_items_keeps_their_documents_closed_until_it_is_forced(
    connected, notes, monkeypatch
):
    monkeypatch.setattr("citewell.connectors.sync._MASS_REMOVAL", 2)
    monkeypatch.setattr(notes, "access", lambda self, item: [[AclEntry("hr")]])
    whole = notes.notes = notes.notes | {name: f"We sell {name}." for name in "ab"}
    connected.run_sync()
    before = connected.documents()
    for is_meant in (False, True):
        notes.notes = {"hr": whole["hr"]}
        with pytest.raises(CitewellError, match="Most of the source's items are gone"):
            connected.run_sync()
        assert len(connected.documents()) == 3 and connected.read_by(ANA) == ["hr.md"]
        if not is_meant:
            notes.notes = whole
            connected.run_sync()
            assert connected.documents() == before and len(connected.read_by(ANA)) == 3
    assert connected.run_sync(force=True)["removed"] == 2


def test_fields_are_read_as_people_type_them(org, tmp_path):
    site = FolderSite(tmp_path)
    org.put_connector("src", " Folder", f'"{site.root}"', readers="everyone", exclude="old")
    assert "no items" in org.sync_connector("src").result["warnings"][0]
    site.put("figs.md", "We sell figs.")
    assert org.run_sync()["added"] == 1 and org.read_by(ANA) == ["figs.md"]
    assert registry.kind_named("Google Drive") == registry.kind_named("google-drive") == "google_drive"


def test_a_password_in_an_address_is_refused_since_addresses_are_shown(org):
    with pytest.raises(CitewellError, match="holds a password") as refusal:
        org.put_connector("src", "folder", "zip::ftp://ana:sesame@127.0.0.1/docs.zip", paused=True)
    assert "storage_options" in refusal.value.hint and "sesame" not in str(refusal.value)


def test_a_query_links_its_tables_to_their_source_also_after_a_move(org, tmp_path):
    site = FolderSite(tmp_path)
    site.put("prices.csv", "fruit,price\nfig,3\nnut,4\n")
    site.put("stock.md", "| fruit | boxes |\n| --- | --- |\n| fig | 7 |\n")
    org.connect(site, link_url="https://files.example.com")

    def links():
        queried = (org.sql(f"select * from {table.name}") for table in org.tables())
        return sorted(
            source.url.removeprefix("https://files.example.com/") for each in queried for source in each.sources
        )

    assert links() == ["prices.csv", "stock.md"]
    site.move("stock.md", "old/stock.md")
    org.run_sync()
    assert links() == ["old/stock.md", "prices.csv"]


def test_a_source_that_stops_giving_items_ends_the_sync_and_the_next_goes_on(connected, notes, monkeypatch):
    monkeypatch.setattr("citewell.connectors.sync._MOST_MISSES", 2)
    notes.notes |= {name: f"We sell {name}." for name in "abc"}
    notes.on_fetch = lambda: 1 / 0
    with pytest.raises(CitewellError, match="stopped giving"):
        connected.run_sync()
    notes.on_fetch = None
    assert connected.run_sync()["added"] == 3 and connected.failed_items("src") == []


def test_readers_cannot_be_set_where_the_next_sync_would_undo_them(connected):
    with pytest.raises(CitewellError, match="connector decides"):
        connected.share(connected.documents()[0].id, ["everyone"])
    with pytest.raises(CitewellError, match="permissions of its own"):
        connected.change_connector("src", readers=["everyone"])
    connected.change_connector("src", readers=["group:all"], own_permissions=False, paused=True)
    assert (connected.read_by("bo", "all"), connected.read_by(ANA)) == (["hr.md"], [])
    connected.change_connector("src", own_permissions=True)
    assert connected.read_by("bo", "all") == []


def test_a_folder_is_for_admins_until_readers_are_named_and_leads_nowhere_outside_itself(org, tmp_path, write):
    site = FolderSite(tmp_path)
    for path in ("figs.md", "pay.md", "old/nuts.md"):
        site.put(path, f"We sell {path}.")
    (site.root / "outside.md").symlink_to(write("private.md", "We sell secrets."))
    theirs = org.add("figs.md", "We sell other figs.", key="src/figs.md", collection="src", readers=[])
    org.connect(site, readers=None, exclude=["old"])
    assert len(org.documents()) == 3 and len(org.document(theirs.document_id).versions) == 1 and org.read_by(ANA) == []
    org.change_connector("src", readers=["everyone"])
    assert len(org.read_by(ANA)) == 2
    site.put(MANIFEST, '["pay.md"]\nreaders = ["group:hr"]')
    assert org.run_sync(permissions_only=True) == {"shared": 1} and "pay.md" not in org.read_by(ANA)
    org.delete(org.by_name()["pay.md"].id)
    assert org.run_sync()["added"] == 1
    org.remove_connector("src")
    assert [each.id for each in org.documents()] == [theirs.document_id] and org.connectors() == []


def test_documents_that_an_earlier_release_synced_are_taken_over(org, tmp_path):
    site = FolderSite(tmp_path)
    for name in ("figs", "nuts"):
        site.put(f"{name}.md", f"We sell {name}.")
    org.sync(site.root)
    with org.kb._services.stores.catalog.write() as tx:
        tx.connectors.remove(tx.connectors.named(org.admin.tenant, f"folder:{org.documents()[0].origin}").id)
    site.delete("nuts.md")
    synced = org.sync(site.root)
    assert (synced.files, synced.removed, synced.unchanged) == ([], ["root/nuts.md"], 1)


def test_a_missing_client_names_its_install_command(org, monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda name: None)
    with pytest.raises(CitewellError, match=r'pip install ".\[smb\]"'):
        org.put_connector("src", "smb", "//files/docs")


def test_a_connector_whose_package_is_gone_fails_in_words_and_can_be_removed(connected, monkeypatch):
    monkeypatch.setattr(registry, "_entry_points", dict)
    with pytest.raises(CitewellError, match="no kind of source 'notes'"):
        connected.run_sync()
    connected.remove_connector("src")
    assert connected.documents() == []


def test_it_all_works_on_postgresql(notes, database_server, tmp_path):
    notes.notes["empty"] = ""
    with Citewell(tmp_path / "home", database_url=database_server.new_database(), **KEYWORDS_ONLY) as kb:
        org = SyncingCompany(kb, tmp_path)
        org.put_connector("src", "notes", "notes://all")
        assert org.run_sync() == {"added": 1, "fetched": 2, "failed": 1} and org.read_by(ANA) == ["hr.md"]
        assert [each.path for each in org.failed_items("src")] == ["empty.md"]
        org.ask("Do we sell shares?")
        assert kb._services.documents.connectors.dependents(org.admin, "src").answers == 1
        notes.notes = {"renamed": "We sell bonds."}
        assert org.run_sync() == {"added": 1, "fetched": 1, "removed": 1, "shared": 1} and org.read_by(ANA) == []
        org.remove_connector("src")
