"""An answer's marks and working, as clients of the OpenAI endpoint and of A2A read them."""

import asyncio
import json
from dataclasses import replace

from markdown_it import MarkdownIt

from citewell.api.openai import Choice, Completion, CompletionUsage, chunks, reply_of
from citewell.core.results import Answer, Calculation, Citation, Operand, Source, Unverified
from citewell.core.runs import Event
from citewell.reports.rendering.answers import content_of

SOURCE = Source(
    document_id="doc_1", key="pay.md", title="Pay", version=2, section=(), page=None, boxes=(), locator="lines 3-4"
)
WORKING = Calculation(
    expression="2 * 5",
    result="10",
    unit="weeks",
    inputs=[
        Operand(value="2", unit="weeks", label="Two weeks a year. ![x](http://evil.example)`", source=SOURCE),
        Operand(value="5", unit="", label="", source=None),
    ],
)
DOUBTFUL = "HR pays it at once."
TEXT = f"- Two weeks a year. [1]\n- You get 10 weeks. [2]\n- {DOUBTFUL} [?]"
ANSWER = Answer(
    status="answered",
    text=TEXT,
    citations=[
        Citation(id="1", quote="Two weeks a year.", source=SOURCE),
        Citation(id="2", kind="calculation", quote="", source=SOURCE, calculation=WORKING),
    ],
    unverified=[
        Unverified(
            start=TEXT.index("HR"), end=TEXT.index(" [?]"), reason="No passage says [when](http://evil.example)."
        )
    ],
    conflicts=[],
    degraded=[],
    conversation_id="con_1",
    trace_id="trc_1",
)


def test_content_says_what_is_unverified_and_shows_the_working():
    content = content_of(ANSWER)
    assert content.startswith(f"{TEXT}\n\nSources:\n- [1] Pay (pay.md), version 2, lines 3-4\n")
    assert "- [2] Calculation: `2 * 5 = 10 weeks`\n  - `` 2 weeks: Two weeks a year." in content
    assert "`` (Pay (pay.md), version 2, lines 3-4)\n  - `5` (given in the question)" in content
    assert f"\n\nNot verified:\n- [?] “{DOUBTFUL}” No passage says" in content


def test_only_the_sources_are_links_whatever_the_documents_and_the_judge_wrote():
    source = replace(SOURCE, title="`Pay](http://evil.example)\\", locator="a) b\\")
    answer = replace(ANSWER, citations=[replace(ANSWER.citations[0], source=source), ANSWER.citations[1]])
    reply = reply_of(answer, "run_1", "https://kb.example")
    inline = [token for block in MarkdownIt().parse(reply.content) for token in block.children or ()]
    assert (
        [token.attrs.get("href") or token.attrs["src"] for token in inline if token.type in ("link_open", "image")]
        == [each.url_citation.url for each in reply.annotations]
        == [
            "https://kb.example/documents/doc_1/versions/2?at=a%29+b%5C&n=1",
            "https://kb.example/chat/con_1?cite=run_1.2",
        ]
    )


def test_streamed_annotations_point_at_their_markers_after_text_was_withdrawn():
    async def events():
        yield Event(id=1, type="sentence", data={"index": 0, "text": "Let me look. [1]"})

    async def completion():
        choices = [Choice(reply_of(ANSWER, "run_1", ""))]
        return Completion(
            id="run_1", created=0, model="m", choices=choices, usage=CompletionUsage(0, 0, 0), citewell=ANSWER
        )

    async def deltas():
        frames = [frame async for frame in chunks({}, events(), completion, with_usage=False)]
        return [json.loads(frame.removeprefix("data: "))["choices"][0]["delta"] for frame in frames[:-1]]

    sent = asyncio.run(deltas())
    content = "".join(delta.get("content", "") for delta in sent)
    links = [each["url_citation"] for delta in sent for each in delta.get("annotations", ())]
    assert [content[link["start_index"] - 6 : link["end_index"]] for link in links] == ["year. [1]", "eeks. [2]"]
