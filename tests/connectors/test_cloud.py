"""What is particular to SharePoint, Google Drive and Confluence, against stand-ins for them."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from citewell import CitewellError
from citewell.connectors.sources.confluence import as_html
from tests.connectors.confluence import ConfluenceCloudSite, ConfluenceDataCenterSite
from tests.connectors.drive import OWN, DriveSite, SharedDriveSite, refusal
from tests.connectors.graph import GraphSite

ANA, BO, GUEST = "ana@example.com", "bo@example.com", "guest@example.org"


def on(*kinds):
    return pytest.mark.parametrize("site", kinds, indirect=True)


@pytest.fixture
def site(request, tmp_path):
    with closing(request.param(tmp_path)) as made:
        yield made


@on(GraphSite, SharedDriveSite)
def test_files_follow_their_folder_and_an_expired_cursor_means_a_full_listing(org, site):
    for path in ("a/deep/figs.md", "b/nuts.md", "c/peas.md"):
        site.put(path, f"We sell {path}.")
    site.allow("b", people=[BO])
    org.connect(site)
    site.move("a", "b/fruit")
    site.delete("c")
    counts = org.run_sync()
    assert (counts["moved"], counts["removed"], counts.get("fetched")) == (1, 1, None)
    assert org.by_name()["figs.md"].key.endswith("/b/fruit/deep/figs.md")
    assert (org.read_by(ANA), org.read_by(BO)) == ([], ["figs.md", "nuts.md"])
    site.delete("b/nuts.md")
    site.oldest_token = site.clock
    counts = org.run_sync()
    assert (counts["removed"], counts["unchanged"], counts.get("fetched")) == (1, 1, None)


@on(GraphSite)
def test_a_rate_limit_is_waited_out_and_a_long_one_is_left_to_the_schedule(org, site):
    site.put("figs.md", "We sell figs.")
    site.faults += [("delta", 429, {}, {"Retry-After": "0"})] * 4 + [("content", 503, {})]
    assert org.connect(site)["added"] == 1 and site.faults == []
    site.faults.append(("delta", 429, {}, {"Retry-After": "7200"}))
    with pytest.raises(CitewellError, match="limiting requests"):
        org.run_sync()
    assert org.connector("src").next_sync > datetime.now(UTC) + timedelta(seconds=7_000)


@on(GraphSite, DriveSite, ConfluenceCloudSite)
def test_a_listing_that_fails_on_a_later_page_removes_nothing(org, site):
    for name in "abc":
        site.put(f"{name}{site.suffix}", f"We sell {name}.")
    org.connect(site)
    site.faults += [(r"(delta|/files\?|search).*(skiptoken|pageToken|cursor)=", 500, {})] * 3
    with pytest.raises(CitewellError, match="500"):
        org.run_sync(full=True)
    assert len(org.read_by(ANA)) == 3


@on(GraphSite)
def test_sharepoints_links_site_groups_and_claims_admit_only_those_they_name(org, site):
    def linked(scope, *people):
        named = [site.grant(each)["grantedToV2"] for each in people]
        return {"roles": ["read"], "link": {"scope": scope}, "grantedToIdentitiesV2": named}

    owners = {"group": {"id": "team"}, "siteUser": {"loginName": "c:0o.c|federateddirectoryclaimprovider|team_o"}}
    grants = {
        "links.md": [linked("anonymous"), linked("organization"), linked("users", GUEST)],
        "lapsed.md": [
            site.grant(ANA, expirationDateTime="2020-01-01T00:00:00Z"),
            site.grant(BO, roles=["sp.limited access"]),
        ],
        "owners.md": [{"roles": ["owner"], "grantedToV2": owners}],
        "visitors.md": [{"roles": ["read"], "grantedToV2": {"siteGroup": {"id": "4"}}}],
        "unreadable.md": [site.grant(ANA)],
    }
    for name, granted in grants.items():
        site.put(name, f"We sell {name}.").grants = granted
    site.groups |= {"team": [ANA, BO], "team owners": [BO]}
    site.site_groups[4] = ["c:0-.f|rolemanager|spo-grid-all-users/contoso", "SHAREPOINT\\system"]
    site.faults += [(f"{site.at('unreadable.md').id}/permissions", 403, {})] * 2
    org.connect(site)
    assert [org.read_by(each) for each in (ANA, BO, GUEST)] == [
        ["visitors.md"],
        ["owners.md", "visitors.md"],
        ["links.md"],
    ]
    org.change_connector("src", certificate=None, client_secret="sesame")
    org.run_sync()
    assert org.read_by(ANA) == [] and "`certificate`" in " ".join(org.connector("src").status.warnings)
    with pytest.raises(CitewellError, match="refused the credentials: AADSTS7000215"):
        org.test_connector("src", **site.fields() | {"certificate": None, "client_secret": "wrong"})


@on(DriveSite)
def test_drives_own_formats_are_exported_and_its_403_can_be_a_rate_limit(org, site):
    for kind in ("document", "spreadsheet", "presentation", "form"):
        site.put(f"A {kind} v1.2", f"We sell a {kind}.").extra = {"mimeType": OWN + kind}
    (huge := site.put("Huge", "")).extra = {"mimeType": f"{OWN}document"}
    locked = site.put("locked.md", "We sell locks.")
    site.faults += [(r"/files\?", *refusal("userRateLimitExceeded"))] * 4
    site.faults += [(f"{huge.id}/export", *refusal("exportSizeLimitExceeded"))]
    site.faults += [(f"{locked.id}\\?", *refusal("cannotDownloadFile"))]
    org.connect(site)
    assert org.read_by(ANA) == ["A document v1.2", "A presentation v1.2", "A spreadsheet v1.2"]
    assert {each.path: each.error.code for each in org.failed_items("src")} == {
        "Huge": "file_too_large",
        "locked.md": "source_403",
    }
    assert org.run_sync() == {"added": 1, "fetched": 1, "unchanged": 3, "failed": 1}


@on(DriveSite)
def test_in_drive_anyone_with_the_link_is_not_everyone(org, site):
    domain = {"type": "domain", "domain": "Example.com"}
    grants = {
        "link.md": [{"type": "anyone", "allowFileDiscovery": False}, domain | {"allowFileDiscovery": False}],
        "company.md": [domain | {"allowFileDiscovery": True}],
        "name only.md": [site.grant(BO) | {"view": "metadata"}, site.grant(GUEST) | {"deleted": True}],
    }
    for name, granted in grants.items():
        site.put(name, f"We sell {name}.").grants = granted
    org.connect(site)
    assert (org.read_by(BO), org.read_by(GUEST)) == (["company.md"], [])


@on(DriveSite)
def test_a_folder_moved_into_drive_brings_its_files_and_two_of_one_name_stay_two(org, site):
    site.put("figs.md", "We sell figs.")
    site.add(site.top, "figs.md", "We sell other figs.")
    site.put("away/nuts.md", "We sell nuts.")
    (away := site.at("away")).parent, away.grants = None, site.top.grants
    assert org.connect(site)["added"] == 2
    site.touch(away).parent = site.top
    assert org.run_sync() == {"added": 1, "fetched": 1, "unchanged": 2}
    assert [len(each.versions) for each in org.documents()] == [1, 1, 1]


@on(ConfluenceCloudSite, ConfluenceDataCenterSite)
def test_confluence_needs_the_space_and_every_restricted_ancestor(org, site):
    cy, di = "cy@example.com", "di@example.com"
    site.in_space.append(di)
    site.put("board/pay", "We sell shares.")
    site.put("board/pay/bands.txt", "We sell bands.")
    site.put("board/pay/open", "We sell openly.")
    site.allow("board", people=[ANA, cy, di])
    site.allow("board/pay", people=[BO, cy, di])
    org.connect(site)
    assert [len(org.read_by(each)) for each in (ANA, BO, cy, di)] == [0, 0, 0, 3]
    with pytest.raises(CitewellError, match="does not know the token"):
        org.test_connector("src", **site.fields() | {"token": "wrong"})


@on(ConfluenceCloudSite)
def test_a_page_that_search_misses_is_kept_closed_and_a_hidden_address_can_be_mapped(org, site):
    site.put("menu", "We sell soup.")
    missed = site.put("prices", "We sell figs.")
    site.hidden.add(BO)
    org.connect(site)
    assert org.read_by(BO) == [] and "user:id-bo" in org.connector("src").status.warnings[0]
    site.unindexed.add(missed.id)
    org.change_connector("src", accounts={"user:id-bo": [f"user:{BO}"]})
    org.run_sync()
    assert len(org.documents()) == 2 and org.read_by(BO) == ["menu"]


def test_confluences_own_tags_become_a_page_with_all_its_words():
    code = (
        '<ac:parameter ac:name="language">sql</ac:parameter><ac:plain-text-body><![CDATA[a < b]]></ac:plain-text-body>'
    )
    storage = (
        '<p>See <ac:link><ri:page ri:content-title="Leave" /></ac:link> by <time datetime="2026-03-01" /> please.</p>'
    )
    page = as_html("Q&A", f'{storage}<ac:structured-macro ac:name="code">{code}</ac:structured-macro>')
    assert "<h1>Q&amp;A</h1>" in page and "Leave</ac:link> by 2026-03-01 please." in page
    assert "<pre>a &lt; b</pre>" in page and "sql" not in page
