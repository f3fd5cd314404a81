"""What every kind of connector has to do."""

from contextlib import closing

import pytest

from citewell import CitewellError
from tests.connectors import confluence, drive, graph, sites

SITES = [
    sites.FolderSite,
    sites.S3Site,
    sites.WebDavSite,
    sites.SambaSite,
    sites.SitemapSite,
    sites.GitSite,
    graph.GraphSite,
    drive.DriveSite,
    drive.SharedDriveSite,
    confluence.ConfluenceCloudSite,
    confluence.ConfluenceDataCenterSite,
]
ANA, BO = "ana@example.com", "bo@example.com"


@pytest.fixture(params=SITES, ids=lambda site: site.__name__)
def site(request, tmp_path):
    with closing(request.param(tmp_path)) as made:
        yield made


def test_documents_follow_their_items_through_every_change(org, site):
    apples, pears, plums = (f"{name}{site.suffix}" for name in ("apples", "Birnen #1 größer", "plums"))
    for path in (apples, f"deep/{pears}", f"deep/{plums}"):
        site.put(path, f"We sell {path}.")
    assert org.connect(site)["added"] == 3
    org.test_connector("src")
    first = org.by_name()
    assert org.read_by(ANA) == sorted(first) == [pears, apples, plums]
    links = {hit.source.url for hit in org.search("sell").hits}
    assert links == {each.source_url for each in first.values()} and len(links - {None}) == 3 * site.has_links

    assert org.run_sync() == {"unchanged": 3}

    site.put(apples, "We sell cider.")
    site.delete(f"deep/{plums}")
    counts = org.run_sync()
    assert (counts["updated"], counts["removed"], counts["fetched"]) == (1, 1, 1)
    assert ["We sell cider." in hit.text for hit in org.search("cider").hits] == [True]

    site.move(apples, f"drinks/cider{site.suffix}")
    assert org.run_sync()["moved"] == 1
    moved = org.by_name()[f"cider{site.suffix}"]
    assert (moved.id, len(moved.versions)) == (first[apples].id, 2) and "drinks" in moved.key
    assert org.read_by(ANA) == [pears, f"cider{site.suffix}"]

    site.fail()
    with pytest.raises(CitewellError) as failure:
        org.run_sync()
    assert len(org.documents()) == 2 and org.connector("src").status.error.code == failure.value.code
    with pytest.raises(CitewellError):
        org.test_connector("src")


def test_a_bad_or_oversized_item_stops_nothing_and_is_not_fetched_again(org, site):
    good = f"good{site.suffix}"
    # Only a wiki's page can hold files.
    beside = "" if site.suffix else f"{good}/"
    site.put(good, "We sell figs.")
    site.put(f"{beside}broken.pdf", "%PDF-1.4 broken")
    site.put(f"{beside}huge.txt", "We sell. " * 120_000)
    site.put(f"{beside}film.mp4", "Not a document.")
    counts = org.connect(site)
    assert (counts["failed"], counts["skipped"], org.read_by(ANA)) == (2, 1, [good])
    failed = {each.path.rpartition("/")[2]: each.error.code for each in org.failed_items("src")}
    assert failed == {"broken.pdf": "damaged_file", "huge.txt": "file_too_large"}
    assert org.run_sync() == {"unchanged": 1, "failed": 2, "skipped": 1}
    site.put(f"{beside}huge.txt", "We sell less.")
    assert org.run_sync()["failed"] == 1 and "huge.txt" in org.read_by(ANA)


@pytest.mark.parametrize("site", [each for each in SITES if each.has_permissions], indirect=True)
def test_readers_follow_the_source_without_fetching_or_building(org, site):
    pay, menu = f"pay{site.suffix}", f"menu{site.suffix}"
    site.put(pay, "We sell shares to staff.")
    site.put(menu, "We sell soup.")
    site.allow(pay, people=[ANA])
    site.allow(menu, group=[ANA, BO])
    org.connect(site)
    assert (org.read_by(ANA), org.read_by(BO), org.read_by("cy@example.com")) == ([menu, pay], [menu], [])
    before = [each.versions for each in org.documents()]

    site.allow(pay, people=[BO])
    site.allow(menu, group=[ANA])
    assert "fetched" not in org.run_sync(permissions_only=True)
    assert (org.read_by(ANA), org.read_by(BO)) == ([menu], [pay])
    assert [each.versions for each in org.documents()] == before

    site.delete(pay)
    org.run_sync(permissions_only=True)
    assert org.read_by(BO) == []
