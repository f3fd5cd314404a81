"""A website, by its links or its sitemap. The crawl keeps to robots.txt and to the site, redirects included."""

import gzip
import hashlib
import io
import mimetypes
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import SplitResult, unquote, urljoin, urlsplit

import requests
from lxml import etree
from protego import Protego
from pydantic import Field
from selectolax.lexbor import LexborHTMLParser

from citewell.connectors.base import (
    CHUNK_BYTES,
    Changes,
    ConnectorConfig,
    Item,
    ItemVersion,
    SourceDown,
    cause_of,
    chunks_of,
)
from citewell.connectors.network import USER_AGENT, HttpConnector, WebAddress, body_of, checked
from citewell.core.audit import digest_of
from citewell.core.errors import Forbidden, InvalidInput, NotFound, Unavailable
from citewell.core.records import pack, unpack
from citewell.core.runs import Json
from citewell.ingest.formats import by_name
from citewell.ingest.parsers.charsets import decode

_MOST_REDIRECTS, _MOST_SITEMAPS, _LONGEST_URL = 10, 1_000, 900
_SITEMAP_BYTES, _ROBOTS_BYTES, _PAGE_BYTES = 52_428_800, 512_000, 20_000_000
_LONGEST_DELAY_SECONDS = 60
_HTML = ("text/html", "application/xhtml+xml")


class WebsiteConfig(ConnectorConfig):
    url: WebAddress = Field(
        max_length=2_000, title="Address", description="A page, to crawl what is linked in its folder, or a sitemap."
    )
    max_pages: int = Field(20_000, ge=1, le=1_000_000, title="Most pages to crawl")


class _LeftTheSite(NotFound):
    pass


class _Refused(Exception):
    pass


@dataclass(frozen=True)
class _Visit:
    item: Item | None = None
    links: list[str] = field(default_factory=list)
    """Only of a page that is no item itself."""


class WebsiteConnector(HttpConnector[WebsiteConfig]):
    title = "Website"
    Config = WebsiteConfig
    has_stable_ids = False

    @cached_property
    def _address(self) -> SplitResult:
        return urlsplit(_normal(self.config.url))

    @cached_property
    def _is_sitemap(self) -> bool:
        return urlsplit(self.config.url).path.lower().endswith((".xml", ".xml.gz"))

    def test(self) -> None:
        self._start()

    def changes(self, cursor: Json | None, known: Mapping[str, Item]) -> Changes:
        """A page that was seen before is asked for only if it has changed, and not at all if the sitemap says so."""
        dates = self._start()
        waiting, seen = deque(dates), set(dates)
        items, unlisted = dict[str, Item](), dict[str, str]()
        for _ in range(self.config.max_pages):
            if not waiting:
                break
            url = waiting.popleft()
            try:
                visit = self._visit(url, known.get(url) if cursor is not None else None, dates.get(url))
            except _Refused:
                # The page may have been made private, or a firewall may be turning the crawl away for a while.
                visit = _Visit(replace(known[url], readers=[]) if url in known else None)
            except (Unavailable, requests.RequestException) as error:
                if isinstance(error, SourceDown):
                    raise
                unlisted[url] = cause_of(error)
                continue
            if visit.item:
                items[visit.item.id] = visit.item
            links = [link for link in (visit.item.data["links"] if visit.item else visit.links) if link not in seen]
            seen.update(links)
            waiting += filter(self._is_wanted, links)
        if waiting:
            unlisted[waiting[0]] = f"the site has more than {self.config.max_pages:,} pages, so raise `max_pages`"
        # One page often has several addresses. The one that is known already stays, and otherwise the shortest.
        by_length = sorted(items.values(), key=lambda item: (item.id in known, -len(item.id), item.id))
        distinct = {item.data.get("sha256", item.id): item for item in by_length}
        return Changes(items=list(distinct.values()), cursor={}, unlisted=unlisted)

    def fetch(self, item: Item, version: ItemVersion) -> Iterable[bytes]:
        if (body := self._kept(item.id, "body")).exists():
            yield from chunks_of(body.open("rb"))
        else:
            with self._get(item.id) as response:
                yield from checked(response).iter_content(CHUNK_BYTES)

    def _start(self) -> dict[str, str | None]:
        """The addresses to begin with, each with the date that a sitemap gives it."""
        url = _normal(self.config.url)
        if self._is_sitemap:
            return dict(self._sitemap(url))
        if not self._robots.can_fetch(url, USER_AGENT):
            raise Forbidden("The site's robots.txt forbids this address.", "Have it allow the user agent Citewell.")
        with self._get(url) as response:
            return {checked(response).url: None}

    @cached_property
    def _folder(self) -> str:
        """The crawl keeps below this path. `/docs` counts as a folder, and `/docs/start.html` as a page in one."""
        parent, _, name = self._address.path.rpartition("/")
        return f"{parent}/" if "." in name or not name else f"{parent}/{name}/"

    def _is_on_site(self, url: str) -> bool:
        """A site may move its visitors from http to https, and between its name with and without `www`."""
        own, other = self._address, urlsplit(url)
        is_same = other.netloc.removeprefix("www.") == own.netloc.removeprefix("www.")
        return is_same and other.scheme in (own.scheme, "https")

    def _is_inside(self, url: str) -> bool:
        is_below = self._is_sitemap or f"{urlsplit(url).path}/".startswith(self._folder)
        return len(url) <= _LONGEST_URL and self._is_on_site(url) and is_below

    def _is_wanted(self, url: str) -> bool:
        return self._is_inside(url) and self._robots.can_fetch(url, USER_AGENT)

    @cached_property
    def _robots(self) -> Protego:
        """As RFC 9309 has it, a missing file allows everything, and one that the server fails to give, nothing."""
        try:
            with self._get(urljoin(self.config.url, "/robots.txt"), is_page=False) as response:
                is_missing = 400 <= response.status_code < 500
                return Protego.parse("" if is_missing else decode(body_of(checked(response), _ROBOTS_BYTES)))
        except _LeftTheSite:
            return Protego.parse("")

    def _get(self, url: str, headers: Mapping[str, str] | None = None, *, is_page: bool = True) -> requests.Response:
        for _ in range(_MOST_REDIRECTS):
            if is_page and (delay := self._robots.crawl_delay(USER_AGENT)):
                self.context.pause(min(delay, _LONGEST_DELAY_SECONDS))
            response = self.session.get(url, headers=headers, stream=True, allow_redirects=False)
            if not (target := self.session.get_redirect_target(response)):
                return response
            response.close()
            url = _normal(urljoin(url, target))
            if not (self._is_wanted(url) if is_page else self._is_on_site(url)):
                raise _LeftTheSite(f"It redirects to {url[:200]}, outside the crawl.", "Give that address.", "off_site")
        raise _LeftTheSite("It redirects in a circle.", "Check the address in a browser.", "off_site")

    def _visit(self, url: str, known: Item | None, dated: str | None) -> _Visit:
        if known and known.readers is None and dated and known.data.get("dated") == dated:
            return _Visit(known)
        # A crawl that a crash cut short goes on without asking for the same pages again.
        if (record := self._kept(url, "json")).exists():
            return unpack(_Visit, record.read_bytes())
        try:
            with self._get(url, known.data["unless"] if known else None) as response:
                if known and response.status_code == 304 and response.url == url:
                    return _Visit(replace(known, readers=None, data=known.data | {"dated": dated}))
                if response.status_code == 304:
                    return self._visit(response.url, None, dated)
                if 400 <= response.status_code < 500 and response.status_code not in (404, 408, 410):
                    raise _Refused
                visit = _Visit() if response.status_code in (404, 410) else self._read(checked(response), dated)
        except _LeftTheSite:
            return _Visit()
        self._keep(record, pack(visit).encode())
        return visit

    def _read(self, response: requests.Response, dated: str | None) -> _Visit:
        url, headers = response.url, response.headers
        kind = headers.get("Content-Type", "").partition(";")[0].strip().lower()
        unless = {
            ask: headers[name]
            for name, ask in (("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since"))
            if name in headers
        }
        data: Json = {"unless": unless, "dated": dated, "links": []}
        rules, stamp = headers.get("X-Robots-Tag", "").lower(), " ".join(unless.values()) or None
        if kind in _HTML and len(body := body_of(response, _PAGE_BYTES)) <= _PAGE_BYTES:
            page = LexborHTMLParser(decode(body))
            rules += " ".join(
                (each.attributes.get("content") or "").lower() for each in page.css("meta[name=robots i]")
            )
            if not (self._is_sitemap or "nofollow" in rules):
                data["links"] = list(filter(self._is_inside, _links(page, url)))
            data["sha256"] = stamp = hashlib.sha256(body).hexdigest()
            self._keep(self._kept(url, "body"), body)
        if "noindex" in rules:
            return _Visit(links=data["links"])
        parts, size = urlsplit(url), headers.get("Content-Length", "")
        path = unquote(parts.path).lstrip("/") + ("index.html" if parts.path.endswith("/") else "")
        version = ItemVersion(stamp=stamp, filename=_filename(path, kind), size=int(size) if size.isdigit() else None)
        return _Visit(
            Item(id=url, path=path + f"?{parts.query}" * bool(parts.query), versions=[version], url=url, data=data)
        )

    def _sitemap(self, start: str) -> Iterator[tuple[str, str | None]]:
        waiting, seen = [start], {start}
        while waiting:
            with self._get(waiting.pop(), is_page=False) as response:
                root = _xml(body_of(checked(response), _SITEMAP_BYTES))
            for entry in root.iterchildren("{*}url", "{*}sitemap"):
                url, changed = _normal(entry.findtext("{*}loc") or ""), (entry.findtext("{*}lastmod") or "").strip()
                if etree.QName(entry).localname == "url" and self._is_wanted(url):
                    # A day alone does not show a second change on that day.
                    yield url, changed if "T" in changed else None
                elif etree.QName(entry).localname == "sitemap" and self._is_on_site(url) and url not in seen:
                    seen.add(url)
                    waiting.append(url)
            if len(seen) > _MOST_SITEMAPS:
                raise InvalidInput(f"It names more than {_MOST_SITEMAPS:,} sitemaps.", "Give one of them instead.")

    def _kept(self, url: str, suffix: str) -> Path:
        return self.context.workdir / f"{digest_of(url)}.{suffix}"

    def _keep(self, path: Path, content: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(content)
        path.with_suffix(".part").replace(path)


def _normal(url: str) -> str:
    """The address as it is sent, without a fragment or a default port. Empty if it is none."""
    try:
        request = requests.PreparedRequest()
        request.prepare_url(url.strip().partition("#")[0], None)
        parts = urlsplit(request.url or "")
    except (ValueError, requests.RequestException):
        return ""
    return parts._replace(netloc=parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80")).geturl()


def _links(page: LexborHTMLParser, url: str) -> list[str]:
    """Those to pages and documents. A site's pictures are not worth recognising text in."""
    base = page.css_first("base[href]")
    targets = dict.fromkeys((each.attributes["href"] or "").partition("#")[0] for each in page.css("a[href]"))
    found = []
    for target in targets:
        try:
            link = _normal(urljoin(urljoin(url, base.attributes["href"] if base else ""), target.strip()))
        except ValueError:
            continue
        if not (mimetypes.guess_type(urlsplit(link).path)[0] or "").startswith(("image/", "video/", "audio/")):
            found.append(link)
    return list(dict.fromkeys(found))


def _filename(path: str, media_type: str) -> str:
    """An address such as `/faq.php` or `/download` does not say what format it gives."""
    name = path.rpartition("/")[2]
    if media_type in _HTML:
        return name if name.lower().endswith((".html", ".htm")) else f"{name}.html"
    if "." in name and (by_name(name) or media_type in ("text/plain", "application/octet-stream")):
        return name
    return name + (mimetypes.guess_extension(media_type) or ".bin")


def _xml(body: bytes) -> etree._Element:
    try:
        if body.startswith(b"\x1f\x8b"):
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(_SITEMAP_BYTES)
        root = etree.fromstring(body.strip(), etree.XMLParser(resolve_entities=False, no_network=True))
        if etree.QName(root).localname in ("urlset", "sitemapindex"):
            return root
    except (etree.XMLSyntaxError, OSError, EOFError):
        pass
    raise InvalidInput("A sitemap is damaged, or is not one.", "Open it in a browser, or give a page's address.")
