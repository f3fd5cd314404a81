import gzip
from contextlib import closing
from pathlib import Path

import pytest

from citewell import CitewellError
from tests.connectors.sites import Nginx, SitemapSite
from tests.services import missing


def page(words, *links, head=""):
    return f"<html><head>{head}</head><p>We sell {words}.</p>" + "".join(f'<a href="{link}">more</a>' for link in links)


def test_pythons_manual_is_crawled_once_and_then_only_asked_whether_it_changed(org, tmp_path):
    docs = max(Path("/usr/share/doc").glob("python3*/html"), default=None) or missing("python3.11-doc")
    with closing(Nginx(tmp_path, docs)) as server:
        org.put_connector("src", "website", f"{server.url}/installing", readers=["everyone"])
        assert org.run_sync() == {"added": 1, "fetched": 1}
        [hit, *_] = org.search("install a package with pip", principal=org.member("ana")).hits
        assert hit.source.url == f"{server.url}/installing/" and "pip" in hit.text
        assert all(path.startswith(("/installing", "/robots.txt")) for _, path in server.asked())
        assert org.run_sync() == {"unchanged": 1}


def test_a_crawl_keeps_to_its_site_its_folder_and_robots_txt(org, tmp_path):
    (tmp_path / "other").mkdir()
    with closing(SitemapSite(tmp_path / "other")) as other:
        other.put("away.html", page("nothing"))
        rules = f"location = /docs/out {{ return 302 {other.server.url}/away.html; }} "
        rules += "location = /docs/up { return 301 /top.html; } location = /docs/old { return 301 /docs/new.html; } "
        rules += "location = /docs/loop { return 302 /docs/loop; } location = /docs/faq.php { default_type text/html; }"
        with closing(SitemapSite(tmp_path, rules)) as site:
            links = (
                "out",
                "up",
                "old",
                "loop",
                "../top.html",
                "private/pay.html",
                "list.html#end",
                "index.html",
                "gone.html",
            )
            links += (f"{other.server.url}/away.html", "mailto:a@example.com", "http://[bad", "logo.png")
            site.put("docs/index.html", page("everything", *links))
            site.put("docs/list.html", page("lists", "faq.php?page=2", head='<meta name="ROBOTS" content="noindex">'))
            site.put("robots.txt", "User-agent: citewell\nDisallow: /docs/private/\n")
            for path in ("docs/new.html", "docs/faq.php", "docs/private/pay.html", "top.html"):
                site.put(path, page(path))
            org.connect(site, url=f"{site.server.url}/docs/")
            assert sorted(org.by_name()) == ["faq.php?page=2", "index.html", "new.html"]
            asked = {path for _, path in site.server.asked()}
            assert not asked & {"/top.html", "/docs/private/pay.html", "/docs/logo.png"} and other.server.asked() == []
            assert org.run_sync() == {"unchanged": 3}
            assert ("304", "/docs/faq.php?page=2") in site.server.asked()
            with pytest.raises(CitewellError, match=r"redirects to .*away.html"):
                org.test_connector("src", kind="website", url=f"{site.server.url}/docs/out")


def test_a_page_that_fails_or_a_crawl_past_its_limit_removes_nothing(org, tmp_path):
    with closing(SitemapSite(tmp_path, "if (-f $request_filename.down) { return 502; }")) as site:
        site.put("index.html", page("all", "a.html", "c.html"))
        site.put("a.html", page("apples", "b.html"))
        site.put("b.html", page("beans"))
        site.put("c.html", page("corn"))
        org.connect(site, url=site.server.url)
        site.put("a.html.down", "")
        site.delete("c.html")
        org.run_sync()
        assert len(org.documents()) == 4 and "502" in org.connector("src").status.warnings[0]
        site.delete("a.html.down")
        org.change_connector("src", max_pages=1)
        org.run_sync()
        assert len(org.documents()) == 4 and "max_pages" in org.connector("src").status.warnings[0]
        org.change_connector("src", max_pages=10)
        assert org.run_sync()["removed"] == 1
        site.put("robots.txt.down", "")
        with pytest.raises(CitewellError, match="502"):
            org.run_sync()


def test_a_sitemap_of_sitemaps_spares_the_pages_whose_times_have_not_changed(org, tmp_path):
    with closing(SitemapSite(tmp_path)) as site:
        url = site.server.url
        site.put("a.html", page("apples"))
        listed = f"<urlset><url><loc> {url}/a.html </loc><lastmod>2026-01-01T10:00:00Z</lastmod></url></urlset>"
        (site.root / "part.xml.gz").write_bytes(gzip.compress(listed.encode()))
        (site.root / "sitemap.xml").write_text(
            f"<sitemapindex><sitemap><loc>{url}/part.xml.gz</loc></sitemap></sitemapindex>"
        )
        assert org.connect(site)["added"] == 1
        site.server.asked()
        assert org.run_sync() == {"unchanged": 1} and "/a.html" not in dict(map(reversed, site.server.asked()))


def test_a_page_that_is_refused_is_kept_for_admins_until_it_is_open_again(org, tmp_path):
    with closing(SitemapSite(tmp_path, "if (-f $request_filename.closed) { return 403; }")) as site:
        site.put("index.html", page("all", "a.html"))
        site.put("a.html", page("apples", "b.html"))
        site.put("b.html", page("beans"))
        org.connect(site, url=site.server.url)
        site.put("a.html.closed", "")
        org.run_sync()
        assert len(org.documents()) == 3 and org.read_by("ana") == ["b.html", "index.html"]
        site.delete("a.html.closed")
        assert "fetched" not in org.run_sync() and len(org.read_by("ana")) == 3


def test_a_server_without_https_is_not_said_to_have_a_bad_certificate(org, tmp_path):
    with closing(Nginx(tmp_path, tmp_path)) as server, pytest.raises(CitewellError, match="No HTTPS connection"):
        org.test_connector("src", kind="website", url=server.url.removeprefix("http://"))


def test_a_reply_that_is_no_download_is_read_only_up_to_a_limit(org, tmp_path, monkeypatch):
    monkeypatch.setattr("citewell.connectors.network._MOST_REPLY_BYTES", 10)
    with closing(Nginx(tmp_path, tmp_path)) as server, pytest.raises(CitewellError, match="too large"):
        org.test_connector("src", kind="website", url=server.url)
