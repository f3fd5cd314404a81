"""The connectors' three targets: a sync with no change, a removed permission, and `kill -9` in mid-sync.

python -m benchmarks.connectors [--items 10000] [unchanged[:SOURCE,...]] [permissions] [kill]

The sources are the tests' own, on loopback. The many documents are written straight to the catalog, without being
parsed or embedded. CPU time is this thread's, so it leaves out the source's server.
"""

import argparse
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from benchmarks.measuring import report, serve
from citewell import Citewell, Principal
from citewell.connectors.base import Item
from citewell.connectors.reconciler import Reconciler
from citewell.core.principal import ADMIN
from citewell.core.records import new_id, unpack
from citewell.store.queries.connectors import SyncRequest
from citewell.store.schema.connectors import connector_items
from citewell.store.schema.documents import builds, chunks, collections, documents, grants, versions
from tests.connectors import confluence, drive, graph, sites, stand_in
from tests.serving import KEYWORDS_ONLY

SOURCES = {
    "folder": sites.FolderSite,
    "s3": sites.S3Site,
    "webdav": sites.WebDavSite,
    "smb": sites.SambaSite,
    "sitemap": sites.SitemapSite,
    "git": sites.GitSite,
    "sharepoint": graph.GraphSite,
    "google_drive": drive.SharedDriveSite,
    "confluence": confluence.ConfluenceCloudSite,
}
ANA = "ana@example.com"
graph.PAGE, drive.PAGE, confluence.PAGE = 200, 1_000, 200


def fill(site, count):
    """In a hundred folders."""
    texts = {f"d{n % 100}/note {n}{site.suffix}": f"We sell part {n}." for n in range(count)}
    if isinstance(site, stand_in.StandIn):
        folders = {f"d{n}": site.add(site.top, f"d{n}") for n in range(100)}
        for path, text in texts.items():
            site.add(folders[path.partition("/")[0]], path.partition("/")[2], text)
    elif isinstance(site, sites.S3Site):
        site._store.pipe({f"bucket/our docs/{path}": text.encode() for path, text in texts.items()}, batch_size=8)
    else:
        for path, text in texts.items():
            sites.FolderSite.put(site, path, text)
    if isinstance(site, sites.GitSite):
        site.commit()
    if isinstance(site, sites.SitemapSite):
        site._map()


def store_directly(kb):
    """Leaves the catalog as a first sync would, but for the builds."""
    kb.sync_connector("src", permissions_only=True)
    kb.set_collection("src")
    catalog = kb._services.stores.catalog
    with catalog.read() as tx:
        connector = tx.connectors.named("default", "src")
        rows = tx.connector_items.of(connector.id).values()
    reconciler = Reconciler(catalog, kb._services.documents.library, connector, ADMIN)
    with catalog.writing() as db:
        place = db.scalar(sa.select(collections.c.id).where(collections.c.name == "src"))
        made = {documents: [], grants: [], versions: [], connector_items: []}
        for row in rows:
            item, at = unpack(Item, row.item), new_id("doc")
            readers, its = reconciler.readers(row, item), {"document_id": at, "sha256": at}
            document = {"id": at, "tenant": "default", "collection_id": place, "key": reconciler.place(item)[1]}
            document |= {"owner": "admin", "readers": readers, "authority": 0, "origin": connector.origin}
            made[documents].append(document | {"source_url": item.url})
            made[grants] += [{"document_id": at, "label": label} for label in (*readers, "user:admin")]
            version = {"number": 1, "working_sha256": at, "filename": "note.md", "format": "markdown", "size": 20}
            made[versions].append(its | version | {"date_stated": False, "status": "ready", "run_id": ""})
            made[connector_items].append(its | {"row": row.id, "stamps": [item.versions[-1].stamp]})
        for table in (documents, grants, versions):
            db.execute(table.insert(), made[table])
        db.execute(connector_items.update().where(connector_items.c.id == sa.bindparam("row")), made[connector_items])


def timed_sync(kb, **how):
    """The run is advanced in this thread alone."""
    runs, started, cpu = kb._services.runs, time.monotonic(), time.thread_time()
    runs.dispatch, dispatch = lambda run_id: None, runs.dispatch
    run_id = kb._services.documents.connectors.sync(ADMIN, "src", SyncRequest(**how))
    runs.dispatch = dispatch
    counts = {name: count for name, count in kb.wait(run_id).result.items() if count and name != "warnings"}
    return {"seconds": round(time.monotonic() - started, 2), "cpu": round(time.thread_time() - cpu, 2), **counts}


@contextmanager
def connected(kind, **settings):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(kind(Path(folder))) as site,
        Citewell(Path(folder, "home"), **settings) as kb,
    ):
        # The schedule must not start a sync of its own.
        kb._services._scheduler.close()
        kb.put_connector("src", **site.fields(), **({} if site.has_permissions else {"readers": ["everyone"]}))
        yield kb, site


def unchanged(kind, count):
    with connected(kind, **KEYWORDS_ONLY) as (kb, site):
        fill(site, count)
        store_directly(kb)
        return timed_sync(kb)


def permissions(count):
    """Twenty documents are really built and embedded, beside the many."""
    with connected(graph.GraphSite, rerank_model="none") as (kb, site):
        fill(site, count)
        site.allow("", group=[ANA])
        store_directly(kb)
        for n in range(20):
            site.add(site.top, f"pay {n}.md", f"The bonus of grade {n} is {n + 3} per cent.")
        kb.sync_connector("src")

        def state():
            with kb._services.stores.catalog.reading() as db:
                made = [db.scalar(sa.select(sa.func.max(table.c.id))) for table in (builds, chunks)]
            return len(kb.search("bonus", principal=Principal(ANA)).hits), made

        figures = {}
        for name, allowed, revoke in (
            ("left_the_group", {"group": [ANA]}, {"group": ["bo@example.com"]}),
            ("taken_off_the_library", {"group": [ANA]}, {"people": ["bo@example.com"]}),
        ):
            site.allow("", **allowed)
            kb.sync_connector("src", permissions_only=True)
            hits, made = state()
            site.allow("", **revoke)
            figures[name] = timed_sync(kb, content=False)
            figures[name] |= {"hits_before": hits, "hits_after": state()[0], "built_again": state()[1] != made}
        return figures


def kill(count=120, kills=4):
    """A real server is killed each time that a further share of the files has been stored."""
    with tempfile.TemporaryDirectory() as folder:
        site, home, stored = sites.FolderSite(Path(folder)), Path(folder, "home"), []
        fill(site, count)
        settings = {f"CITEWELL_{name.upper()}": value for name, value in KEYWORDS_ONLY.items()}
        for turn in range(kills + 1):
            with serve(home, **settings) as server:
                if not turn:
                    server.http.put("/v1/connectors/src", json=site.fields()).raise_for_status()
                    run = {"run_id": server.http.post("/v1/connectors/src/sync").json()["id"]}
                if turn == kills:
                    server.wait(run)
                    found = server.http.get("/v1/documents", params={"limit": 1_000}).json()["documents"]
                    break
                while (now := server.http.get("/v1/connectors/src").json()["documents"]) < (turn + 1) * count / (
                    kills + 2
                ):
                    time.sleep(0.02)
                server.process.kill()
                stored.append(now)
        statuses = [version["status"] for each in found for version in each["versions"]]
        return {
            "files": count,
            "killed_at": stored,
            "documents": len(found),
            "versions": len(statuses),
            "ready": statuses.count("ready"),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("targets", nargs="*", default=["unchanged", "permissions", "kill"])
    arguments, figures = parser.parse_args(), {}
    for target, _, names in (each.partition(":") for each in arguments.targets):
        if target == "unchanged":
            chosen = names.split(",") if names else SOURCES
            figures[target] = {name: unchanged(SOURCES[name], arguments.items) for name in chosen}
        else:
            figures[target] = permissions(arguments.items) if target == "permissions" else kill()
    report(figures)
