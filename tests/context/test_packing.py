import re
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from citewell.context import prompts
from citewell.context.evidence import Evidence
from citewell.context.packing import TEMPLATE_TOKENS, PromptContext, PromptPacker
from citewell.context.untrusted import render
from citewell.core.chunks import Chunk, ChunkPart, Passage
from citewell.llm import ChatFailure, Prompt

SAMPLES = [
    "Employees may carry over five days of unused annual leave. ",
    "전일제 직원에게는 매년 25일의 유급 연차 휴가가 주어집니다. ",
    "뷁쀍똠얌꿍 ",
    "Net sales | 32,765.10 | (1,577) | 12.5%\n",
    "Die Arbeitsunfähigkeitsbescheinigung ist unverzüglich vorzulegen. ",
    "xqzv jkwp bnmf ORA-00942 aGVsbG8gd29ybGQ= <b>&amp;</b> 🙂 ",
]
texts = st.builds(
    lambda text, times: text * times, st.sampled_from(SAMPLES) | st.text(min_size=1, max_size=30), st.integers(1, 40)
)


@cache
def chat_tokenizer():
    """A real chat model's, with a small English vocabulary that splits digits and spells Korean out in bytes."""
    return Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


def evidence(*texts):
    def piece(at, text):
        chunk = Chunk(text=text, section=("Rules",), page=1, parts=(ChunkPart("sentence", 0, len(text)),), context="")
        passage = Passage(id=at, build_id=1, position=at, chunk=chunk, document_id="d", key="k", title="T", version=1)
        return Evidence(id=str(at), score=1, relevance=None, hit=at, passages=(passage,), tokens=0)

    return [piece(at, text) for at, text in enumerate(texts, 1)]


@given(
    window=st.sampled_from([2_048, 4_096, 8_192]),
    prompt=st.sampled_from([prompts.ANSWER, prompts.AGENT]),
    question=texts,
    tools=st.just("") | texts,
    said=st.tuples(st.lists(texts, max_size=2), st.lists(texts, max_size=4)),
    passages=st.lists(texts, min_size=1, max_size=8),
)
def test_a_request_and_its_reply_fit_the_window_and_pieces_are_whole_or_named_as_dropped(
    models, window, prompt, question, tools, said, passages
):
    packer = PromptPacker(models.tokens().ceiling, window)
    try:
        packed = packer.pack(
            prompt,
            PromptContext(question, *said),
            evidence=evidence(*passages),
            reserved=models.tokens().ceiling(tools),
        )
    except ChatFailure as failure:
        assert failure.kind == "too_long"
        return
    request = packed.request
    real = sum(len(chat_tokenizer().encode(text).ids) for text in (request.rules, tools, request.turns[0].text))
    assert real + TEMPLATE_TOKENS + request.max_tokens <= packed.tokens <= window
    for at, text in enumerate(passages, 1):
        whole = render("document", text.strip(), id=at, title="T", version=1, section="Rules", page=1)
        assert (whole in request.turns[0].text) != (f"source {at}" in packed.dropped)


def test_old_turns_and_weak_evidence_go_before_the_instructions_and_the_last_turn():
    context = PromptContext("Why?", ["o" * 900, "n" * 400], ["Never guess."])
    packed = PromptPacker(len, 3_200).pack(Prompt("p", "Rules."), context, evidence=evidence(*["e" * 400] * 6))
    assert packed.dropped == ["source 6", "turn -2"]


def test_a_question_that_cannot_fit_is_a_named_failure():
    with pytest.raises(ChatFailure, match="LLM_WINDOW"):
        PromptPacker(len, 2_048).pack(prompts.ANSWER, PromptContext("why " * 900), evidence=evidence("a"))


@given(st.text() | st.text('<>/"[]1 document\n\u200b\U000e0041＜'), st.text())
def test_rendered_text_holds_no_tag_marker_or_hidden_character(text, title):
    head, _, rest = render("document", text, title=title).partition("\n")
    assert re.fullmatch(r'<document( title="[^"<>\n]*")?>', head) and rest.endswith("\n</document>")
    assert not re.search(r"[<>＜\u200b\U000e0041]|\[\d{1,20}\]", rest.removesuffix("</document>"))
