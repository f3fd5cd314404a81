"""Each tenant's admins connect a model of their own, and reach no other."""

from datetime import date

import pytest

from citewell import InvalidInput
from citewell.core.settings import load_settings
from citewell.llm.endpoints import tenant_endpoint
from tests.chat_server import ChatServer
from tests.serving import KEYWORDS_ONLY, served
from tests.support import files_holding, problem

VAULT = "The vault opens at 9 am"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with served(tmp_path_factory.mktemp("models"), llm_daily_tokens=1_000_000, **KEYWORDS_ONLY) as running:
        yield running


@pytest.fixture
def own():
    with ChatServer() as running:
        running.script(f"{VAULT} [1].")
        yield running


@pytest.fixture
def servers(site):
    with ChatServer() as running:
        running.script(f"{VAULT} [1].")
        site.admin.put("/v1/chat-model", json={"url": running.url, "model": "m", "api_key": "sk-server"})
        yield running
        site.admin.delete("/v1/chat-model").raise_for_status()


@pytest.fixture
def internet(monkeypatch):
    """Stands in for DNS: the test's own servers are public for as long as this list holds their host."""
    hosts = ["127.0.0.1"]
    for module in ("model_settings", "clients"):
        monkeypatch.setattr(f"citewell.llm.{module}.is_public", lambda scheme, host: host in hosts)
    return hosts


def stocked(site):
    boss = site.new_tenant()
    boss.add("vault.md", f"{VAULT}.")
    return boss


def answer(caller, question="When does the vault open?"):
    return caller.post("/v1/answers", json={"question": question}).json()


def keys_sent(model):
    return {headers.get("authorization") for _, headers in model.heads}


def test_a_tenants_model_answers_for_it_alone_and_outlasts_a_restart(tmp_path, own, internet):
    with served(tmp_path, **KEYWORDS_ONLY) as site:
        one, other = stocked(site), stocked(site)
        saved = one.put("/v1/chat-model", json={"url": own.url, "model": "mine", "api_key": "sk-tenant"})
        assert [(each["scope"], each["url"]) for each in saved.json()["models"]] == [("tenant", own.url)]
        assert [answer(each)["model"] for each in (one, other)] == ["mine", None]
        assert [each.get("/v1/session").json()["has_chat_model"] for each in (one, other)] == [True, False]
        assert other.get("/v1/chat-model").json()["models"] == [] and "sk-tenant" not in saved.text
        other.delete("/v1/chat-model").raise_for_status()
        problem(one.new_user("ana").put("/v1/chat-model", json={"url": own.url}), 403, "forbidden")
    assert files_holding(tmp_path, b"sk-tenant") == []
    with served(tmp_path, **KEYWORDS_ONLY) as site:
        site.admin.headers["Citewell-Tenant"] = one.tenant
        assert answer(site.admin, "When is the vault open?")["model"] == "mine"


def test_an_admin_never_gets_the_use_of_another_models_key(site, servers, own, internet):
    one, other = stocked(site), stocked(site)
    one.put("/v1/chat-model", json={"url": own.url, "model": "m", "api_key": "sk-tenant"}).raise_for_status()
    assert [(each["scope"], each["url"]) for each in other.get("/v1/chat-model").json()["models"]] == [("server", "")]
    for model in (servers, own):
        model.heads.clear()
        other.post("/v1/chat-model/test", json={"url": model.url, "model": "m"}).raise_for_status()
        assert model.heads and not keys_sent(model) & {"Bearer sk-server", "Bearer sk-tenant"}
    for refused in (
        other.post("/v1/chat-model/test"),
        other.put("/v1/chat-model?scope=server", json={"url": own.url}),
        other.delete("/v1/chat-model?scope=server"),
        other.delete("/v1/chat-model", headers={"Citewell-Tenant": one.tenant}),
    ):
        problem(refused, 403, "forbidden")


def test_a_tenant_goes_back_to_the_servers_model_whose_daily_limit_its_own_did_not_use(site, servers, own, internet):
    boss = stocked(site)
    boss.put("/v1/chat-model", json={"url": own.url, "model": "m"}).raise_for_status()

    def spent():
        with site.services.stores.catalog.read() as tx:
            return tx.spending.total(date.today(), "m")[0]

    before = spent()
    servers.requests.clear()
    assert answer(boss)["model"] == "m" and not servers.requests and spent() == before
    assert [each["scope"] for each in boss.delete("/v1/chat-model").json()["models"]] == ["server"]
    assert answer(boss)["model"] == "m" and servers.requests and spent() > before


def test_only_the_installations_admins_may_name_an_internal_address(site, own):
    boss = stocked(site)
    secure = own.url.replace("http:", "https:")
    for url in (own.url, secure, secure.replace("127.0.0.1", "localhost"), secure.replace("127.0.0.1", "2130706433")):
        problem(boss.put("/v1/chat-model", json={"url": url, "model": "m"}), 403, "internal_address")
        problem(boss.post("/v1/chat-model/test", json={"url": url, "model": "m"}), 403, "internal_address")
    assert own.heads == []
    site.admin.put("/v1/chat-model", json={"url": own.url, "model": "lent"}, headers={"Citewell-Tenant": boss.tenant})
    assert answer(boss)["model"] == "lent" and site.admin.get("/v1/chat-model").json()["models"] == []

    deputy = site.admin.new_user("deputy", role="admin")
    assert deputy.put("/v1/chat-model", json={"url": own.url, "model": "ours"}).json()["models"][0]["scope"] == "tenant"
    assert site.new_tenant().get("/v1/chat-model").json()["models"] == []
    assert site.admin.delete("/v1/chat-model?scope=tenant").json()["models"] == []


def test_a_name_that_later_leads_inside_is_sent_nothing(site, own, internet):
    boss = stocked(site)
    boss.put("/v1/chat-model", json={"url": own.url, "model": "m"}).raise_for_status()
    internet.clear()
    own.heads.clear()
    assert [each["code"] for each in answer(boss)["degraded"]].count("chat_model_down") == 1 and own.heads == []


def test_a_tenants_model_gets_nothing_from_the_servers_environment(site, own, internet, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "of-the-server")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway-Key: of-the-server")
    with pytest.raises(InvalidInput, match="needs a key"):
        tenant_endpoint(load_settings(llm_model="openai:gpt-5"), "acme", public_only=True)
    boss = site.new_tenant()
    for model in ("m", "anthropic:m"):
        own.heads.clear()
        boss.post("/v1/chat-model/test", json={"url": own.url, "model": model}).raise_for_status()
        assert own.heads and "of-the-server" not in str(own.heads)
