"""Questions and documents in other languages than English, with the default models."""

import sqlite3
import tomllib
from contextlib import closing

import pytest

from citewell import Citewell
from citewell.models.registry import Models
from citewell.retrieval.fusion import K
from tests.support import ROOT, long_text, until

HANDBOOK = tomllib.loads((ROOT / "benchmarks" / "languages.toml").read_text(encoding="utf-8"))
PASSWORDS, PARKING = 4, 7


def handbook_in(language):
    return "\n\n".join(f"## {at}\n\n{text}" for at, (_, text) in enumerate(HANDBOOK[language]))


def stages(kb, result):
    return {span.stage: span.candidates for span in kb.trace(result.trace_id).spans}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    """Each language's handbook, in a collection of its own."""
    folder = tmp_path_factory.mktemp("languages")
    with Citewell(folder / "home") as kb:
        for language in ("en", "es", "ru", "th", "ja"):
            (folder / f"{language}.md").write_text(handbook_in(language), encoding="utf-8")
            kb.add(folder / f"{language}.md", collection=language)
        yield kb


@pytest.mark.parametrize(
    ("asked", "written"),
    [
        *((language, "en") for language in ("es", "ru", "th", "hi", "vi", "ja")),
        *((language, language) for language in ("es", "ru", "th", "ja")),
        ("en", "es"),
        ("en", "ja"),
        ("hi", "ru"),
    ],
)
def test_a_question_finds_its_paragraph_whatever_the_two_languages(shelf, asked, written):
    result = shelf.search(HANDBOOK[asked][PASSWORDS][0], collection=written)
    assert HANDBOOK[written][PASSWORDS][1] in result.hits[0].text and result.degraded == []


def test_a_foreign_passage_is_not_buried_under_english_ones_that_share_the_questions_words(kb, write):
    kb.add(write("pumps.md", long_text(45, subject="car")))
    kb.add(write("ru.md", handbook_in("ru")))
    assert HANDBOOK["ru"][PARKING][1] in kb.search("Where can employees park a car?").hits[0].text


def test_a_word_that_two_languages_share_by_chance_counts_for_nothing_but_a_code_does(kb, write):
    kb.add(write("en.md", "# A\n\nThe die is cast in the war room.\n\n# B\n\nQX-4471 means that the disk is full."))
    result = kb.search("Was bedeutet die Meldung QX-4471, die gestern zu sehen war?")
    found = stages(kb, result)
    assert len(found["keywords"]) == 2 and "QX-4471" in result.hits[0].text
    # The second has its place among the vectors, twice over, and nothing from keywords.
    assert found["fused"][1].score == pytest.approx(2 / (K + 2), abs=1e-3)


def test_keywords_find_another_form_of_a_foreign_word(tmp_path, write):
    with Citewell(tmp_path / "home", embedding_model="none", rerank_model="none") as kb:
        kb.add(write("es.md", handbook_in("es")))
        assert "treinta días" in kb.search("¿Quién devuelve lo que entregamos?").hits[0].text


def test_english_documents_and_questions_load_no_multilingual_model(tmp_path, write, monkeypatch):
    loaded = []
    model = Models._model
    monkeypatch.setattr(
        Models, "_model", lambda self, kind, files: loaded.append(files.name) or model(self, kind, files)
    )
    with Citewell(tmp_path / "home") as kb:
        kb.add(write("en.md", handbook_in("en")))
        assert "fourteen" in kb.search("How long is a password?").hits[0].text
        kb.add(write("pumps.md", f"{long_text(12)}\n\n## Annex\n\n{HANDBOOK['fr'][0][1]}"))
        assert loaded and not [name for name in loaded if "paraphrase" in name or "mmarco" in name]


def builds_in(home):
    with closing(sqlite3.connect(home / "catalog.db")) as catalog:
        query = "SELECT filename, builds.id FROM builds JOIN versions ON versions.id = version_id WHERE live"
        return dict(catalog.execute(query))


def test_a_folder_from_before_renews_its_foreign_documents_by_itself_and_no_others(tmp_path, write, monkeypatch):
    home = tmp_path / "home"
    with monkeypatch.context() as before:
        before.setattr("citewell.models.analyzer._STEMMER_BY_SCRIPT", {})
        before.setattr("citewell.ingest.maintenance.LanguageUpgrade.renew_terms", lambda self: None)
        before.setattr("citewell.ingest.pipeline.workflow.is_foreign", lambda *_: False)
        with Citewell(home) as kb:
            kb.add(write("en.md", long_text(2)))
            kb.add(write("ru.md", handbook_in("ru")))
            assert "Пароли" not in kb.search("How often must passwords be changed?").hits[0].text
    built = builds_in(home)
    with Citewell(home) as kb:
        until(lambda: "Пароли" in kb.search("How often must passwords be changed?").hits[0].text)
        assert stages(kb, kb.search("медицинской справкой"))["keywords"]
    renewed = builds_in(home)
    assert renewed["en.md"] == built["en.md"] and renewed["ru.md"] != built["ru.md"]


def test_a_document_added_without_the_multilingual_embedder_gets_its_vectors_later(tmp_path, write, monkeypatch):
    monkeypatch.setattr("citewell.app.services.OFTEN", 0.2)
    with Citewell(tmp_path / "home", multilingual_embedding_model="none") as kb:
        kb.add(write("ja.md", handbook_in("ja")))
        result = kb.search(HANDBOOK["ja"][PASSWORDS][0])
        assert "十四文字" in result.hits[0].text and [each.code for each in result.degraded] == ["embedder_language"]
    with Citewell(tmp_path / "home") as kb:
        assert "十四文字" in until(lambda: kb.search("How often must passwords be changed?").hits)[0].text


def test_a_server_that_lacks_the_multilingual_embedder_keeps_no_upload_or_question_waiting(kb, write, monkeypatch):
    models = kb._services.models
    monkeypatch.setattr(models, "patience", 0.01)
    monkeypatch.setattr(models, "_is_bridge_in_cache", lambda: False)
    monkeypatch.setattr(models._bridged_embedder, "_make", lambda: until(lambda: models.patience is None) and None)
    kb.add(write("ru.md", handbook_in("ru")))
    result = kb.search(HANDBOOK["ru"][PASSWORDS][0])
    assert "Пароли" in result.hits[0].text and "embedder_failed" in [each.code for each in result.degraded]
