from contextlib import closing

from citewell.app.services import Services
from citewell.core.settings import load_settings
from tests.serving import KEYWORDS_ONLY
from tests.support import until


def test_a_worker_does_without_the_default_event_loop_which_psycopg_refuses_on_windows(
    database_server, tmp_path, monkeypatch
):
    monkeypatch.setattr("asyncio.events.new_event_loop", None)
    settings = load_settings(home=tmp_path / "home", database_url=database_server.new_database(), **KEYWORDS_ONLY)
    with closing(Services(settings, serves=True)) as services:
        worker = services.backend.worker()
        assert not services.backend.jobs.has_worker(60)
        worker.start()
        try:
            until(lambda: services.backend.jobs.has_worker(60), 30)
        finally:
            worker.drain(0)
