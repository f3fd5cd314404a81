"""The cases of the checking benchmark: faithful sentences, and copies of them with one thing changed by rule.

Changes are made with plain patterns of their own, not with the checker's readers, so that it cannot pick its cases.
"""

import random
import re
import tempfile
import zlib
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from checking_sentences import SENTENCES, TEXTS
from measuring import read_jsonl

from citewell.context.evidence import Evidence
from citewell.context.statements import statements
from citewell.core.chunks import Passage
from citewell.ingest.building.chunking import Chunker
from citewell.ingest.formats import parse_whole
from citewell.ingest.parsers import pdf
from citewell.models.tokens import TokenCounter

HANDBOOK = Path(__file__).parent.parent / "examples" / "handbook"
NUMBER = re.compile(r"(?<![A-Za-z\d.,:-])\d+(?:,\d{3})*(?:\.\d+)?(?![A-Za-z\d:])")
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*(?![\w-])")
NEGATIONS = [
    (r"\b(?:cannot|can't)\b", "can"),
    (r"(?<=\w)n't\b| not\b(?! only)| never\b", ""),
    (r"\b(is|are|was|were|must|may|can|will|should|would|could)\b(?! only)", r"\1 not"),
    (r"지 않습니다", "ㅂ니다"),
    (r"있(습니다|다)", r"없\1"),
    (r"(?<!야 )(?<=[가-힣])(합니다|한다)\.", "하지 않습니다."),
    (r"(?<=[가-힣])(됩니다|된다)\.", "되지 않습니다."),
    (r"야 (합니다|한다)\.", " 서는 안 됩니다."),
]


@dataclass(frozen=True)
class Case:
    source: str
    kind: str
    half: str
    text: str
    evidence: tuple[Evidence, ...]
    cited: Evidence
    question: str = ""


def half_of(name):
    return ("dev", "held-out")[zlib.crc32(name.encode()) % 2]


def evidence_of(blocks, title, key):
    chunks = (chunk for chunk in Chunker(title, TokenCounter(None)).chunks(blocks) if not chunk.summarises)
    passages = (
        Passage(id=at, build_id=1, position=at, chunk=chunk, document_id=key, key=key, title=title, version=1)
        for at, chunk in enumerate(chunks, 1)
    )
    return tuple(
        Evidence(id=str(passage.id), score=1.0, relevance=None, hit=passage.id, passages=(passage,), tokens=0)
        for passage in passages
    )


def read(name, text=None):
    with tempfile.TemporaryDirectory() as folder:
        path = HANDBOOK / name if text is None else Path(folder, name)
        if text is not None:
            path.write_text(text, encoding="utf-8")
        parsed = parse_whole(path, name)
    return evidence_of(parsed.blocks, parsed.title or name, name)


def text_of(piece):
    return piece.passages[0].chunk.text


def changed(case, pattern, kind, pool, rng):
    """The case with one match of the pattern replaced by something from the pool that it does not hold."""
    spot = rng.choice(list(pattern.finditer(case.text)) or [None])
    options = (
        sorted(option for option in pool(spot[0]) if option not in case.text and spot[0] not in option) if spot else []
    )
    if options:
        yield replace(case, kind=kind, text=case.text[: spot.start()] + rng.choice(options) + case.text[spot.end() :])


def nudged(number):
    """Its first digit changed, or a year moved."""
    if re.fullmatch(r"(1[0-9]|20)\d\d", number):
        return [str(int(number) + step) for step in (-3, -1, 1, 2)]
    return [f"{digit}{number[1:]}" for digit in range(1, 10)]


def altered(case, rng):
    passage = text_of(case.cited)

    def alike(number):
        is_year = re.compile(r"(1[0-9]|20)\d\d").fullmatch
        return {other for other in NUMBER.findall(passage) if bool(is_year(other)) == bool(is_year(number))}

    yield from changed(case, NUMBER, "number: new", nudged, rng)
    yield from changed(case, NUMBER, "number: from the passage", alike, rng)
    yield from changed(case, NAME, "name: new", lambda _: ["Marlowe", "Portugal", "Helen Ward", "Siemens"], rng)
    yield from changed(case, NAME, "name: from the passage", lambda _: set(NAME.findall(passage)), rng)
    for pattern, opposite in NEGATIONS:
        if re.search(pattern, case.text):
            text = re.sub(pattern, opposite, case.text, count=1).replace("되ㅂ", "됩").replace("하ㅂ", "합")
            text = text.replace("오ㅂ", "옵").replace("지ㅂ", "집").replace(" 서는", "서는")
            yield replace(case, kind="negation", text=text)
            break


def own_texts(rng):
    """Model-written rewordings and inventions, and the rewordings altered."""
    documents, turns = {}, {"+": 0, "-": 0}
    for line in SENTENCES.strip().split("\n"):
        if line[0] not in turns:
            name, words = line.split(": ")
            evidence = documents[name] = documents.get(name) or read(name, TEXTS.get(name))
            cited = next(piece for piece in evidence if words in " ".join(text_of(piece).split()))
            continue
        turns[line[0]] += 1
        source = "own Korean" if re.search("[가-힣]", line) else "own English"
        kind = "faithful: reworded" if line[0] == "+" else "invented: on the subject"
        case = Case(source, kind, ("dev", "held-out")[turns[line[0]] % 2], line[2:], evidence, cited)
        yield case
        yield from altered(case, rng) if line[0] == "+" else ()


def copies(source, half, evidence, cited, frame, rng):
    """A sentence of the passage in a frame, and that altered."""
    found = [s.core.quote for s in statements(cited) if 40 < len(s.core.quote) < 260 and s.core.quote.endswith(".")]
    if found := [text for text in found if NUMBER.search(text)] or found:
        text = re.sub(r" \([^()]*\)", "", rng.choice(found))
        case = Case(source, "faithful: near-copy", half, text, evidence, cited)
        yield from (replace(each, text=frame + each.text) for each in [case, *altered(case, rng)])


def squad2(data, rng):
    paragraphs = read_jsonl(data / "squad2" / "corpus.jsonl")
    questions = read_jsonl(data / "squad2" / "questions.jsonl")
    for at, row in enumerate(paragraphs):
        article = [other for other in paragraphs[max(at - 4, 0) : at + 5] if other["title"] == row["title"]]
        evidence = read("article.md", "\n\n".join([f"# {row['title']}", *(other["text"] for other in article)]))
        own = [piece for piece in evidence if text_of(piece)[-60:] in row["text"]]
        if not own:
            continue
        half, cited = half_of(row["id"]), rng.choice(own)
        yield from copies("squad2", half, evidence, cited, "According to the text, ", rng)
        far = [other for other in paragraphs if other["title"] == row["title"] and other not in article]
        text = rng.choice(far)["text"].split(". ")[0].rstrip(".") + "."
        yield Case("squad2", "invented: from the same article", half, text, evidence, cited)
        asked = [q for q in questions if q["answers"] and q["evidence"][0]["doc"] == row["id"]]
        asked = [q for q in asked if q["answers"][0] in text_of(cited) and len(q["answers"][0].split()) <= 3]
        for question in rng.sample(asked, min(len(asked), 1)):
            case = Case("squad2", "faithful: bare answer", half, question["answers"][0] + ".", evidence, cited)
            case = replace(case, question=question["question"])
            yield case
            yield from (wrong for wrong in altered(case, rng) if wrong.kind.startswith("number"))


def korean_pages(data, rng):
    pages = {row["id"]: row for row in read_jsonl(data / "korean-pages" / "corpus.jsonl")}
    for question in read_jsonl(data / "korean-pages" / "questions.jsonl"):
        page, half = pages[question["evidence"][0]["doc"]], half_of(question["id"])
        evidence = read("page.md", f"# {page['title']}\n\n{' '.join(page['text'].split())}")
        cited = rng.choice(evidence)
        yield from copies("korean-pages", half, evidence, cited, "문서에 따르면 ", rng)
        first = re.split(r"(?<=다\.)\s", question["answers"][0])[0]
        yield Case("korean-pages", "faithful: the set's answer", half, first, evidence, cited, question["question"])


def financebench(data, rng):
    """Sentences made from the rows of the evidence pages, and from their prose."""
    questions = read_jsonl(data / "financebench" / "questions.jsonl")
    for name, page in sorted({(found["doc"], found["page"]) for row in questions for found in row["evidence"]}):
        path, half = data / "financebench" / "docs" / name, half_of(name)
        parsed = pdf.assemble(path, list(islice(pdf.read_pages(path, page, thorough=True), 1)))
        evidence = evidence_of(parsed.blocks, name.split("_")[0].title(), name)
        for cited in rng.sample(evidence, min(len(evidence), 3)):
            if cited.passages[0].chunk.columns:
                yield from from_rows(
                    Case("financebench rows", "faithful: a row in words", half, "", evidence, cited), rng
                )
            else:
                yield from copies("financebench prose", half, evidence, cited, "According to the report, ", rng)


def from_rows(case, rng):
    chunk = case.cited.passages[0].chunk
    years = [re.findall(r"\b20\d\d\b", name) for name in chunk.columns]
    dated = [at for at, found in enumerate(years) if at and len(found) == 1 and years.count(found) == 1]
    figure = re.compile(r"\$? ?\(?(\d{1,3}(?:,\d{3})+|\d{3})\)?").fullmatch
    rows = [part.cells for part in chunk.parts if part.kind == "row" and len(part.cells) == len(years)]
    rows = [
        row
        for row in rows
        if row[0] and all(figure(row[at]) for at in dated) and not re.search(r"\d|(?i:share)", row[0])
    ]
    if len(dated) < 2 or len(rows) < 2 or "millions" not in f"{chunk.caption} {chunk.columns}".lower():
        return

    def sentence(form, row, column, cell, scale="million"):
        sign = "negative " if "(" in cell else ""
        return form.format(label=row[0].lower(), year=years[column][0], amount=f"{sign}${figure(cell)[1]} {scale}")

    for row in rng.sample(rows, 2):
        form = rng.choice(
            ["In {year}, {label} was {amount}.", "The company reported {label} of {amount} for FY{year}."]
        )
        (column, other_column), other_row = (
            rng.sample(dated, 2),
            rng.choice([r for r in rows if r[0] != row[0]] or rows),
        )
        yield replace(case, text=sentence(form, row, column, row[column]))
        wrong = {
            "number: new": rng.choice(nudged(figure(row[column])[1] + " ")).strip(),
            "number: another column": row[other_column],
            "number: another row": other_row[column],
        }
        for kind, cell in wrong.items():
            if figure(cell)[1] != figure(row[column])[1]:
                yield replace(case, kind=kind, text=sentence(form, row, column, cell))
        yield replace(case, kind="number: another scale", text=sentence(form, row, column, row[column], "billion"))


def cases(data, seed=7):
    yield from own_texts(random.Random(seed))
    for source in (squad2, korean_pages, financebench):
        yield from source(data, random.Random(seed))
