"""Real HTTP over a Citewell that is open in this process, for tests that need settings of their own."""

import secrets
import threading
from contextlib import contextmanager

import uvicorn

from citewell import Citewell
from citewell.api.application import create_app, listen, local_url
from citewell.cli.in_process import in_process
from citewell.core.records import load
from citewell.core.review import DoctorFinding
from tests.support import ADMIN_KEY, Caller, until

KEYWORDS_ONLY = dict.fromkeys(("embedding_model", "rerank_model", "reader_model", "check_model"), "none")
"""For tests that are about neither search nor answers."""


def over_http(kb, method, path, **options):
    """The JSON of one request as the admin, through the real routes and with no socket."""
    with in_process(kb._services, None) as client:
        return client.request(method, path, **options)


def doctor(kb):
    return [load(DoctorFinding, each) for each in over_http(kb, "POST", "doctor")["findings"]]


class Served:
    def __init__(self, kb, url):
        self.kb, self.services, self.url, self.admin = kb, kb._services, url, Caller(url, ADMIN_KEY)

    def new_tenant(self):
        tenant = secrets.token_hex(6)
        boss = self.admin.new_user("boss", role="admin", tenant=tenant)
        boss.tenant = tenant
        return boss


@contextmanager
def served(home, **settings):
    with Citewell(home, admin_key=ADMIN_KEY, **settings) as kb, listen("127.0.0.1", 0) as listener:
        config = uvicorn.Config(create_app(kb._services), log_config=None, lifespan="off", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        until(lambda: server.started)
        try:
            yield Served(kb, local_url(listener))
        finally:
            server.should_exit = True
            thread.join()
