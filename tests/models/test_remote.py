"""An embedder and a reranker by URL: on a real llama.cpp, and on a server that is scripted to fail."""

import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from citewell import Citewell, CitewellError
from citewell.core.settings import load_settings
from citewell.models.registry import Models
from tests.models.llama import KEY, llama_server
from tests.serving import doctor
from tests.support import texts, until

POLICY = """# Policies

## Leave

Employees get 26 days of paid leave a year.

## Parking

Bicycles belong in the courtyard.

## Results

Net income rose, and the gross margin was 41%.
"""
QUESTION = "How many days of paid leave do employees get?"
ANSWER, OTHER = "Employees get 26 days of paid leave a year.", "Bicycles belong in the courtyard."


def codes(result):
    return [each.code for each in result.degraded]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("llama"), load_settings()
    with (
        llama_server(settings.embedding_model, folder, "--embeddings") as embedding_url,
        llama_server(settings.rerank_model, folder, "--reranking") as rerank_url,
    ):
        yield {
            "embedding_url": embedding_url,
            "rerank_url": rerank_url,
            "embedding_api_key": KEY,
            "rerank_api_key": KEY,
        }


def test_llama_cpp_embeds_and_reranks_with_no_local_model(llama, tmp_path, write):
    with Citewell(tmp_path / "home", model_cache=tmp_path / "cache", **llama) as kb:
        kb.add(write("policy.md", POLICY))
        result = kb.search("vacation allowance")
        spans = {span.stage: span for span in kb.trace(result.trace_id).spans}
        assert ANSWER in result.hits[0].text and codes(result) == []
        assert spans["keywords"].candidates == [] and len(spans["vectors"].candidates) == 3
    assert not list((tmp_path / "cache").glob("*"))


def test_llama_cpps_vectors_and_scores_are_like_the_local_models(llama, models, tmp_path):
    served = Models(load_settings(home=tmp_path, **llama))
    assert served.embedder().query(QUESTION) @ models.embedder().query(QUESTION) > 0.98
    answer, other = served.reranker().score(QUESTION, [ANSWER, OTHER])
    assert answer > 0 and other < -7


def test_text_too_long_for_llama_cpp_is_shortened(llama, tmp_path):
    served, too_long = Models(load_settings(home=tmp_path, **llama)), f"{ANSWER} " * 80
    vectors = served.embedder().passages([OTHER, too_long, ANSWER])
    assert np.argmax(vectors @ served.embedder().query("where do bikes go")) == 0 and len(vectors) == 3
    assert np.argmax(served.reranker().score(QUESTION, [OTHER, too_long])) == 1


def test_a_wrong_key_is_named_and_never_shown(llama, tmp_path, write):
    with Citewell(tmp_path / "home", **llama | {"embedding_api_key": "not-the-key"}) as kb:
        with pytest.raises(CitewellError, match=r"status 401.*CITEWELL_EMBEDDING_API_KEY") as raised:
            kb.add(write("policy.md", POLICY))
        assert "not-the-key" not in str(raised.value)


class ModelServer(ThreadingHTTPServer):
    """The local models, with the replies in reverse order and the scores as probabilities, as Cohere gives them."""

    def __init__(self, models):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.models, self.failure, self.sign, self.inputs = models, None, 1, []
        self.settings = dict.fromkeys(("embedding_url", "rerank_url"), f"http://127.0.0.1:{self.server_port}/v1/")

    def reply(self, path, body):
        if path == "/v1/embeddings":
            self.inputs += body["input"]
            vectors = self.sign * self.models.embedder()._embed(body["input"])
            return {"data": [{"index": at, "embedding": v.tolist()} for at, v in enumerate(vectors)][::-1]}
        scores = [1 / (1 + math.exp(-odds)) for odds in self.models.reranker().score(body["query"], body["documents"])]
        return {"results": [{"index": at, "relevance_score": score} for at, score in enumerate(scores)][::-1]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = self.server.failure or (200, self.server.reply(self.path, body))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def served(models):
    with ModelServer(models) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def test_probabilities_in_any_order_come_out_on_the_common_scale(served, models, tmp_path):
    scores = Models(load_settings(home=tmp_path, **served.settings)).reranker().score(QUESTION, [ANSWER, OTHER])
    assert scores == pytest.approx(models.reranker().score(QUESTION, [ANSWER, OTHER]), abs=0.6)


@pytest.mark.parametrize(
    "failure", [(503, {}), (404, {"error": ANSWER}), (200, "<html>"), (200, {"data": [], "results": []})]
)
def test_search_goes_on_by_keywords_while_the_server_fails(served, tmp_path, write, failure):
    with Citewell(tmp_path / "home", **served.settings) as kb:
        kb.add(write("policy.md", POLICY))
    served.failure = failure
    with Citewell(tmp_path / "home", **served.settings) as kb:
        result = kb.search("What was the gross margin?")
        assert "41%" in texts(result) and codes(result) == ["embedder_failed", "reranker_failed"]
        assert ANSWER not in str(result.degraded) and "26 days" in kb.ask(QUESTION).text
        served.failure = None
        assert codes(kb.search(QUESTION)) == []


def test_the_doctor_tries_both_servers(served, tmp_path):
    with Citewell(tmp_path / "home", **served.settings) as kb:
        assert [each.level for each in doctor(kb) if " server " in each.message] == ["ok", "ok"]
        served.failure = (401, {})
        assert [each.level for each in doctor(kb) if " server " in each.message] == ["fault", "fault"]


def test_an_upload_outlasts_an_outage_of_the_embedding_server(served, tmp_path, write):
    with Citewell(tmp_path / "home", **served.settings) as kb:
        served.failure = (503, {})
        with pytest.raises(CitewellError, match="goes on in the background"):
            kb.add(write("policy.md", POLICY))
        served.failure = None
        assert ANSWER in until(lambda: kb.search("vacation allowance").hits)[0].text


def test_another_model_under_the_same_name_is_refused(served, tmp_path, write):
    with Citewell(tmp_path / "home", **served.settings) as kb:
        kb.add(write("policy.md", POLICY))
    served.sign = -1
    with Citewell(tmp_path / "home", **served.settings) as kb:
        assert "is not the one that was called" in kb.search(QUESTION).degraded[0].message
    with Citewell(tmp_path / "home", embedding_model="another-e5", **served.settings) as kb:
        assert codes(kb.search(QUESTION)) == ["stale_index"]
        kb.reindex()
        assert codes(result := kb.search("vacation allowance")) == [] and ANSWER in result.hits[0].text


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({"embedding_model": "intfloat/multilingual-e5-large"}, ["query: q", "passage: p"]),
        ({"embedding_model": "text-embedding-3-small"}, ["q", "p"]),
        ({"embedding_model": "nomic", "embedding_query_prefix": "search_query: "}, ["search_query: q", "p"]),
    ],
)
def test_prefixes_come_from_the_name_or_the_settings(served, tmp_path, settings, sent):
    embedder = Models(load_settings(home=tmp_path, **served.settings, **settings)).embedder()
    embedder.query("q"), embedder.passages(["p"])
    assert served.inputs[-2:] == sent
