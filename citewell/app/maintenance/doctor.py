"""Checks of an open data folder, its models and the services that it relies on. None of them changes anything."""

import os
from collections.abc import Iterator, Sequence

from citewell.access.policy import require_operator
from citewell.admin.audit_log import verified
from citewell.app.maintenance.move import left_behind
from citewell.app.services import Services
from citewell.core.errors import CitewellError
from citewell.core.principal import Principal
from citewell.core.records import new_id
from citewell.core.review import DoctorFinding
from citewell.ingest.formats import PARSER_VERSION
from citewell.ingest.maintenance import made_as_now
from citewell.models import analyzer
from citewell.models.cache import in_cache
from citewell.store.files import digest_of_file
from citewell.store.folder import DataFolder
from citewell.store.placements import placements
from citewell.store.privacy import is_open_to_others

_NAMED = 5
_MAKE_AGAIN = "Run `citewell compact`, which makes it again."
_LOW_BYTES = 1_000_000_000


def examine(services: Services, principal: Principal) -> list[DoctorFinding]:
    require_operator(principal)
    absent = [setting for setting, files in in_cache(services.settings).items() if files is None]
    findings = [
        _disk(services),
        _models(services, absent),
        *_model_servers(services),
        *_mail(services),
        *_chat_models(services, principal),
    ]
    findings += [*_sign_on(services), *_slack(services), *_services(services), *_old_copies(services)]
    if damage := services.stores.catalog.damage():
        return [*findings, DoctorFinding("catalog", "fault", f"It is damaged: {damage}", "Restore a backup.")]
    whole = DoctorFinding(
        "catalog", "ok", "PostgreSQL answers." if services.stores.shared else "Its pages and references are sound."
    )
    return [
        *findings,
        whole,
        _files(services),
        _index(services),
        _builds(services, absent),
        _audit(services),
        *_databases(services),
    ]


def _disk(services: Services) -> DoctorFinding:
    home, disk = DataFolder(services.settings.home), services.stores.disk
    free = disk.free()
    said = f"{home.path} has {free / 1e9:,.2f} GB free."
    if free < disk.reserve:
        return DoctorFinding("data_folder", "fault", f"{said} Uploads are refused.", "Free some space.")
    if os.name == "posix" and any(is_open_to_others(home.path, each) for each in (home.catalog, home.files)):
        said = f"Every user of this machine can read {home.path}, and Citewell cannot change that."
        return DoctorFinding(
            "data_folder", "fault", said, "Give the folder to Citewell's user, or mount it with mode 700."
        )
    if free < _LOW_BYTES:
        return DoctorFinding("data_folder", "warning", said, "Free some space.")
    return DoctorFinding("data_folder", "ok", said)


def _models(services: Services, absent: Sequence[str]) -> DoctorFinding:
    if absent:
        said = f"These would be downloaded on their first use: {', '.join(absent).upper()}."
        return DoctorFinding("models", "warning", said, "Run `citewell models pull`.")
    return DoctorFinding("models", "ok", f"All are in {services.settings.model_cache}.")


def _model_servers(services: Services) -> Iterator[DoctorFinding]:
    try:
        if services.settings.embedding_url and (embedder := services.models.embedder()):
            yield DoctorFinding(
                "models", "ok", f"The embedding server gives {len(embedder.query('a test')):,} dimensions."
            )
    except CitewellError as error:
        yield DoctorFinding("models", "fault", error.message, error.hint)
    try:
        if services.settings.rerank_url and (reranker := services.models.reranker()):
            reranker.score("Is this a test?", [new_id("test")])
            yield DoctorFinding("models", "ok", "The rerank server tells answers from other text.")
    except CitewellError as error:
        yield DoctorFinding("models", "fault", error.message, error.hint)
    except TimeoutError:
        yield DoctorFinding(
            "models", "fault", "The rerank server is too slow.", "Check it, or raise CITEWELL_RERANK_TIMEOUT."
        )


def _chat_models(services: Services, principal: Principal) -> Iterator[DoctorFinding]:
    for trial in services.admin.model_settings.try_out(principal, None):
        if trial.failure:
            yield DoctorFinding("chat_model", "fault", f"{trial.model} does not reply.", trial.failure)
        else:
            tools = "called" if trial.called_tool else "did not call"
            said = f"replied in {trial.milliseconds:,} ms, {tools} a tool, and holds {trial.window:,} tokens"
            yield DoctorFinding("chat_model", "ok", f"{trial.model} {said}.")


def _mail(services: Services) -> Iterator[DoctorFinding]:
    if mail := services.reports.sender.mail:
        try:
            mail.try_out()
        except CitewellError as error:
            yield DoctorFinding("mail", "fault", error.message, error.hint)
        else:
            yield DoctorFinding("mail", "ok", "The mail server takes the sender. Nothing was sent.")


def _sign_on(services: Services) -> Iterator[DoctorFinding]:
    if services.access.provider:
        try:
            services.access.provider.fetch()
        except CitewellError as error:
            yield DoctorFinding("sign_on", "fault", error.message, error.hint)
        else:
            back_to = f"{(services.settings.public_url or 'https://HOST').rstrip('/')}/v1/sign-on/callback"
            yield DoctorFinding("sign_on", "ok", f"The provider gives its keys. It has to allow a return to {back_to}.")


def _slack(services: Services) -> Iterator[DoctorFinding]:
    if services.slack:
        try:
            missing = services.slack.workspace.missing_scopes()
        except CitewellError as error:
            yield DoctorFinding("slack", "fault", error.message, error.hint)
        else:
            if missing:
                fix = "Paste the manifest from /slack/manifest, and install the app again."
                yield DoctorFinding("slack", "fault", f"The app lacks the scopes {', '.join(missing)}.", fix)
            else:
                yield DoctorFinding("slack", "ok", "Slack takes the app's token.")


def _services(services: Services) -> Iterator[DoctorFinding]:
    if services.stores.redis and services.stores.redis.is_up:
        yield DoctorFinding("redis", "ok", "It answers.")
    for lacking in services.health.lacking():
        yield DoctorFinding("redis", "fault", lacking.message, "Start it, or correct CITEWELL_REDIS_URL.")
    if shared := services.stores.shared:
        from citewell.store.jobs import Jobs

        if Jobs(shared).has_worker(services.settings.lease_seconds):
            yield DoctorFinding("workers", "ok", "At least one is running.")
        else:
            yield DoctorFinding(
                "workers", "warning", "None is running, so servers' runs wait.", "Start `citewell worker`."
            )


def _old_copies(services: Services) -> Iterator[DoctorFinding]:
    for path in left_behind(services.settings):
        yield DoctorFinding(
            "data_folder", "warning", f"{path} is an old copy, which no deletion reaches.", "Delete it."
        )


def _audit(services: Services) -> DoctorFinding:
    with services.stores.catalog.read() as tx:
        checked = {tenant: verified(tx, tenant) for tenant in tx.accounts.tenants()}
    if faults := [f"{tenant}: {each.fault}" for tenant, each in checked.items() if each.fault]:
        return DoctorFinding(
            "audit", "fault", " ".join(faults[:_NAMED]), "Compare it with a backup or an earlier export."
        )
    return DoctorFinding(
        "audit", "ok", f"Entries whose hashes hold: {sum(each.entries for each in checked.values()):,}."
    )


def _databases(services: Services) -> Iterator[DoctorFinding]:
    for name, error in services.sql.databases.try_out():
        if error:
            yield DoctorFinding("database", "fault", f"{name}: {error.message}", error.hint)
        else:
            yield DoctorFinding("database", "ok", f"{name} can be read.")


def _files(services: Services) -> DoctorFinding:
    with services.stores.catalog.read() as tx:
        wanted = tx.versions.files()
    faulty = [sha256 for sha256 in wanted if not _is_intact(services, sha256)]
    with services.stores.catalog.read() as tx:
        # Those that were deleted meanwhile have no key any more.
        keys = tx.versions.keys_using(faulty)
    if keys:
        said = f"The originals of these documents are missing or altered: {_some(keys)}."
        return DoctorFinding("files", "fault", said, "Restore a backup, or delete these documents and add them again.")
    return DoctorFinding("files", "ok", f"Originals that match their hashes: {len(wanted):,}.")


def _is_intact(services: Services, sha256: str) -> bool:
    try:
        with services.stores.files.open(sha256) as file:
            return digest_of_file(file) == sha256
    except OSError:
        return False


def _index(services: Services) -> DoctorFinding:
    if damage := services.stores.renewal.damage():
        return DoctorFinding("index", "fault", f"It is damaged. {damage}", _MAKE_AGAIN)
    with services.stores.catalog.read() as tx:
        documents = tx.builds.documents()
    apart: list[str] = []
    for document_id in documents:
        with services.stores.publisher.lock(document_id), services.stores.catalog.read() as tx:
            wanted = ((placed, tx.builds.live_chunk_count(placed.build)) for placed in placements(tx, document_id))
            if any(count not in (None, services.stores.index.count_placed(placed)) for placed, count in wanted):
                apart += tx.documents.keys([document_id]).values()
    if apart:
        said = f"Its passages, readers or dates differ from the catalog's for: {_some(apart)}."
        return DoctorFinding("index", "fault", said, _MAKE_AGAIN)
    if damage := services.stores.mended_damage:
        said = f"It failed its check when the data folder was opened, and was made again. {damage}"
        return DoctorFinding("index", "warning", said, "Unless Citewell was just upgraded, check the disk.")
    return DoctorFinding("index", "ok", f"Documents for which it agrees with the catalog: {len(documents):,}.")


def _builds(services: Services, absent: Sequence[str]) -> DoctorFinding:
    if "embedding_model" in absent:
        return DoctorFinding(
            "builds", "warning", "They cannot be compared with a model that is absent.", "Pull the models."
        )
    stamps = (PARSER_VERSION, analyzer.VERSION, services.models.embedding_stamp())
    with services.stores.catalog.read() as tx:
        builds = filter(None, (tx.builds.live(found.version_id) for found in tx.builds.outdated(stamps, after=0)))
        outdated = sum(not made_as_now(each, stamps) for each in builds)
    if outdated:
        said = f"Versions that another parser, analyzer or embedding model made: {outdated:,}."
        return DoctorFinding("builds", "warning", said, "Run `citewell reindex`.")
    return DoctorFinding("builds", "ok", "All are from the present parser and models.")


def _some(keys: Sequence[str]) -> str:
    return ", ".join(sorted(keys)[:_NAMED]) + f" and {len(keys) - _NAMED:,} more" * (len(keys) > _NAMED)
