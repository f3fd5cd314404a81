"""A real server under too much load, with many open streams, and searched during a bulk ingest."""

import argparse
import asyncio
import itertools
import json
import resource
import socket
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from measuring import KEY, percentile, read_jsonl, report, serve, upload_abstracts

ABSTRACTS, OVERLOAD, SECONDS, STREAMS, SEARCHES = 600, 5, 60, 1_000, 60
HEADERS = f"Host: here\r\nAuthorization: Bearer {KEY}\r\n"
FIELDS = {"search": "query", "answers": "question"}


def megabytes(server):
    return round(server.process.memory_info().rss / 1e6)


async def overload(server, route, queries):
    """Capacity is what four clients get through. Requests then arrive on a clock, whatever becomes of the others."""
    address = server.http.base_url.host, server.http.base_url.port

    async def ask():
        """Over a bare socket, since a client's pool of connections is itself slow when hundreds are open."""
        started, body = time.perf_counter(), json.dumps({FIELDS[route]: next(queries)})
        reader, writer = await asyncio.open_connection(*address)
        head = f"POST /v1/{route} HTTP/1.1\r\n{HEADERS}Content-Type: application/json\r\nConnection: close\r\n"
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        head, _, body = (await reader.read()).partition(b"\r\n\r\n")
        writer.close()
        status = int(head.split()[1])
        assert status != 503 or b"retry-after" in head.lower()
        return status, time.perf_counter() - started, status == 200 and bool(json.loads(body)["degraded"])

    async def client():
        for _ in range(10):
            await ask()

    started = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(4)))
    capacity, sent, memory = 40 / (time.perf_counter() - started), [], [megabytes(server)]
    started = time.perf_counter()
    while (passed := time.perf_counter() - started) < SECONDS:
        sent.append(asyncio.create_task(ask()))
        memory += [megabytes(server)] * (passed > len(memory) * SECONDS / 4)
        await asyncio.sleep(started + len(sent) / capacity / OVERLOAD - time.perf_counter())
    memory.append(megabytes(server))
    outcomes = await asyncio.gather(*sent)
    refused, served = ([seconds for status, seconds, _ in outcomes if status == wanted] for wanted in (503, 200))
    return {
        "capacity_a_second": round(capacity, 1),
        "statuses": Counter(status for status, *_ in outcomes),
        "degraded": sum(is_degraded for *_, is_degraded in outcomes),
        "refusal_ms": {f"p{at}": round(percentile(refused, at) * 1000) for at in (50, 95, 99, 100)},
        "served_p95_s": round(percentile(served, 95), 1),
        "mb_by_quarter": memory,
    }


def streams(home):
    """Each follows a run of its own, which waits for a chat model that says nothing."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (4 * STREAMS, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        given = {"LLM_URL": f"http://127.0.0.1:{silent.getsockname()[1]}/v1", "LLM_MODEL": "silent"}
        given |= dict.fromkeys(("QUESTION_QUEUE", "QUESTION_WAIT", "LLM_TIMEOUT", "LLM_DEADLINE"), str(STREAMS))
        with serve(home, **{f"CITEWELL_{name}": value for name, value in given.items()}) as server:
            asked = {"question": "What does the protein do?"}
            runs = [server.http.post("/v1/runs", json=asked).json()["id"] for _ in range(STREAMS)]
            time.sleep(10)
            before, opened = megabytes(server), []
            for run_id in runs:
                opened.append(socket.create_connection((server.http.base_url.host, server.http.base_url.port)))
                head = f"GET /v1/runs/{run_id}/events HTTP/1.1\r\n{HEADERS}\r\n"
                opened[-1].sendall(head.encode())
            assert all(stream.recv(12) == b"HTTP/1.1 200" for stream in opened)
            cpu = server.cpu_seconds()
            time.sleep(30)
            figures = {"mb": megabytes(server) - before, "cores": round((server.cpu_seconds() - cpu) / 30, 2)}
            assert all(b": waiting" in stream.recv(10_000) for stream in opened)
            for stream in opened:
                stream.close()
            for run_id in reversed(runs):
                server.http.post(f"/v1/runs/{run_id}/cancel")
    return figures


def search_times(server, queries):
    seconds = []
    for query in itertools.islice(queries, SEARCHES):
        started = time.perf_counter()
        server.http.post("/v1/search", json={"query": query, "collection": "shared"}).raise_for_status()
        seconds.append(time.perf_counter() - started)
        time.sleep(seconds[-1])
    return {"p50_ms": round(statistics.median(seconds) * 1000), "p95_ms": round(percentile(seconds, 95) * 1000)}


def during(server, uploads, queries):
    figures = search_times(server, queries)
    assert server.http.get("/v1/runs", params={"status": "running"}).json()["runs"], "the ingest ended too soon"
    for upload in uploads:
        server.http.delete(f"/v1/documents/{upload['document_id']}")
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds scifact/ and financebench/")
    parser.add_argument("--home", type=Path, help="keep the data folder here")
    parser.add_argument("--only", choices=[*FIELDS, "ingest", "streams"])
    arguments = parser.parse_args()
    records = read_jsonl(arguments.data / "scifact" / "corpus.jsonl")
    # No query comes twice, so the reranker's cache is of no help.
    queries, figures = (record["title"] for record in records), {}
    with tempfile.TemporaryDirectory() as scratch:
        with serve(arguments.home or scratch) as server:
            for upload in upload_abstracts(server, records[:ABSTRACTS], "shared"):
                server.wait(upload)
            for route in (route for route in FIELDS if arguments.only in (None, route)):
                figures[f"{route} at {OVERLOAD} times capacity"] = asyncio.run(overload(server, route, queries))
            if arguments.only in (None, "ingest"):
                while server.http.get("/v1/runs", params={"status": ["queued", "running"]}).json()["runs"]:
                    time.sleep(1)
                figures["search alone"] = search_times(server, queries)
                reports = sorted((arguments.data / "financebench" / "docs").iterdir())
                uploads = [server.upload(path, collection="bulk") for path in reports]
                figures["search while PDFs are ingested"] = during(server, uploads, queries)
                uploads = upload_abstracts(server, records[ABSTRACTS:], "bulk")
                figures["search while text is ingested"] = during(server, uploads, queries)
        if arguments.only in (None, "streams"):
            figures[f"{STREAMS} open streams"] = streams(arguments.home or scratch)
    report(figures)


if __name__ == "__main__":
    main()
