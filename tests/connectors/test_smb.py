import os
import signal
import struct
import subprocess
from contextlib import closing

import pytest

from citewell import CitewellError
from citewell.connectors.sources.smb import allowed
from tests.connectors.sites import DOMAIN, READ, SIDS, SambaSite, program, started
from tests.connectors.stand_in import key_and_certificate

ANA, BO = SIDS
STAFF, TEMPS, UNKNOWN = (f"{DOMAIN}-{number}" for number in (2001, 2002, 2003))


@pytest.fixture
def share(tmp_path):
    with closing(SambaSite(tmp_path)) as site:
        yield site


def test_deny_entries_their_order_and_the_folders_above_decide_who_reads(org, share):
    acls = {
        "denied.md": [(TEMPS, -READ), (STAFF, READ)],
        "granted first.md": [(SIDS[BO], READ), (TEMPS, -READ), (STAFF, READ)],
        "unknown denied.md": [(SIDS[ANA], READ), (UNKNOWN, -READ), (STAFF, READ)],
        "writing denied.md": [(TEMPS, -0x2), (STAFF, READ)],
        "all.md": [("S-1-1-0", READ)],
        "closed/open.md": [(STAFF, READ)],
    }
    for path, acl in acls.items():
        share.put(path, f"We sell {path}.")
        share.set_acl(path, *acl)
    share.set_acl("closed", (SIDS[ANA], READ))
    org.connect(share, accounts=share.fields()["accounts"] | {STAFF: ["group:staff"], TEMPS: ["group:temps"]})
    assert len(org.read_by(ANA, "staff")) == 6
    assert org.read_by(BO, "staff", "temps") == ["all.md", "granted first.md", "writing denied.md"]
    assert org.read_by("cy@example.com", "staff") == ["all.md", "denied.md", "granted first.md", "writing denied.md"]
    assert org.read_by("stranger@example.com") == []
    assert any(UNKNOWN in warning for warning in org.connector("src").status.warnings)
    org.change_connector("src", check_folders=False, share_accounts=[TEMPS])
    org.run_sync(permissions_only=True)
    assert "open.md" in org.read_by(BO, "staff", "temps") and org.read_by(ANA, "staff") == []


def test_a_file_that_office_saves_anew_keeps_its_document_and_its_readers(org, share):
    share.put("prices.md", "We sell figs.")
    org.connect(share)
    [before] = org.documents()
    share.put("draft.tmp", "We sell dates.")
    share.move("draft.tmp", "prices.md")
    org.run_sync(permissions_only=True)
    assert org.read_by(ANA) == ["prices.md"]
    assert org.run_sync() == {"updated": 1, "fetched": 1} and org.documents()[0].id == before.id


def test_each_file_of_a_folder_gets_its_own_list_from_requests_that_are_sent_together(org, share, monkeypatch):
    monkeypatch.setattr("citewell.connectors.sources.smb._IN_FLIGHT", 2)
    for name, people in (("a", [ANA]), ("b", [BO]), ("c", [ANA]), ("é", [BO])):
        share.put(f"hr/pay/{name}.md", f"We sell {name}.")
        share.allow(f"hr/pay/{name}.md", people)
    monkeypatch.setattr("citewell.connectors.sources.smb.SmbConnector._descriptor", None)
    org.connect(share, url=share.fields()["url"] + "\\hr", check_folders=False)
    assert (org.read_by(ANA), org.read_by(BO)) == (["a.md", "c.md"], ["b.md", "é.md"])


def test_a_wrong_password_is_named(org, share):
    with pytest.raises(CitewellError, match="refused the credentials"):
        org.test_connector("src", **share.fields() | {"password": "wrong"})


def test_an_entry_with_a_condition_denies_and_never_grants():
    def entry(kind, flags, number):
        return struct.pack("<BBHI", kind, flags, 24, READ) + bytes([1, 1, 0, 0, 0, 0, 0, 5, number, 0, 0, 0]) + b"artx"

    entries = entry(9, 0, 1) + entry(10, 0, 2) + entry(0, 0x08, 3) + entry(0, 0x10, 4)
    descriptor = struct.pack("<BxH12xIBxHH2x", 1, 0x8004, 20, 2, 8 + len(entries), 4) + entries
    assert allowed(descriptor, 1) == [("S-1-5-2", False), ("S-1-5-4", True)]


@pytest.fixture
def domain(tmp_path, monkeypatch):
    """Samba as a domain controller that serves only LDAP, on loopback. It gives the function that runs samba-tool."""
    if os.geteuid():
        pytest.skip("a domain controller needs root, since its ports are fixed")
    for name, pem in zip(("key", "cert"), key_and_certificate(), strict=True):
        (tmp_path / name).write_text(pem)
        (tmp_path / name).chmod(0o600)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    home = tmp_path / "dc"
    settings = {
        "interfaces": "127.0.0.1",
        "bind interfaces only": "yes",
        "server services": "ldap",
        "tls keyfile": tmp_path / "key",
        "tls certfile": tmp_path / "cert",
        "tls cafile": "",
        "pid directory": tmp_path,
        "log file": tmp_path / "dc.log",
        "vfs objects": "dfs_samba4 acl_xattr xattr_tdb",
    }
    command = [program("samba-tool"), "domain", "provision", "--realm=CORP.TEST", "--domain=CORP", "--host-name=dc"]
    command += [f"--targetdir={home}", f"--domain-sid={DOMAIN}", "--dns-backend=NONE", "--host-ip=127.0.0.1"]
    command += ["--configfile=/dev/null", *(f"--option={name}={value}" for name, value in settings.items())]
    subprocess.run(command, check=True, capture_output=True)
    config = f"--configfile={home}/etc/smb.conf"
    process = started([program("samba"), "--foreground", "--no-process-group", "--model=single", config], 636)
    yield lambda *words: subprocess.check_output([program("samba-tool"), *words, config], text=True)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def test_active_directory_says_who_is_in_nested_and_primary_groups(org, share, domain):
    for name in ("ana", "bo"):
        domain("user", "create", name, "Open-sesame-1", f"--mail-address={name}@example.com")
    for group, member in (("inner", "ana"), ("outer", "inner")):
        domain("group", "add", group)
        domain("group", "addmembers", group, member)
    outer = domain("group", "show", "outer", "--attributes=objectSid").split()[-1]
    acls = {
        "nested.md": [(outer, READ)],
        "others.md": [(outer, -READ), (f"{DOMAIN}-513", READ)],
        "all.md": [("S-1-5-11", READ)],
    }
    for path, acl in acls.items():
        share.put(path, f"We sell {path}.")
        share.set_acl(path, *acl)
    login = {"ldap_url": "ldaps://localhost", "ldap_username": "bo@corp.test", "ldap_password": "Open-sesame-1"}
    org.connect(share, accounts={}, **login)
    assert (org.read_by(ANA), org.read_by(BO)) == (["all.md", "nested.md"], ["all.md", "others.md"])
    assert org.read_by("stranger@example.com") == []
    domain("user", "disable", "ana")
    org.run_sync(permissions_only=True)
    assert org.read_by(ANA) == []
