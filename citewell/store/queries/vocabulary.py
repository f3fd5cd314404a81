"""What a question's words may refer to: documents by metadata or file name, abbreviations, a tenant's glossary."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from citewell.core.metadata import Abbreviation, DocumentMetadata
from citewell.core.query import Scope
from citewell.core.records import load
from citewell.language.phrases import file_words, key_of
from citewell.store.queries.base import SCOPED_BUILDS, TITLE, Rows, in_scope
from citewell.store.schema.documents import builds, documents, glossaries, phrases, versions

_MOST_MATCHES = 300


@dataclass(frozen=True)
class FileRow:
    document_id: str
    name: str
    title: str


def _word_keys(words: Iterable[str]) -> set[str]:
    return {f"@{word}" for word in words}


def _name_key(name: str) -> str:
    return f"@@{name}"


class VocabularyRows(Rows):
    def add(self, build_id: int, meta: DocumentMetadata, abbreviations: Iterable[Abbreviation], file_name: str) -> None:
        words = file_words(file_name)
        pairs = {(key, "") for key in (*meta.lookups(), *_word_keys(words), _name_key("".join(words)))}
        for defined in abbreviations:
            # A short form keeps its capitals, which is all that tells `IT` from "it".
            pairs |= {(f"={defined.short}", defined.long), (key_of(defined.long), defined.short)}
        if pairs:
            self._db.execute(phrases.insert(), [{"build_id": build_id, "key": k, "meaning": m} for k, m in pairs])

    def abbreviations(self, build_id: int) -> list[Abbreviation]:
        query = sa.select(phrases).where(phrases.c.build_id == build_id, phrases.c.key.startswith("="))
        return [Abbreviation(row.key[1:], row.meaning) for row in self._db.execute(query)]

    def metadata(self, build_id: int) -> DocumentMetadata:
        return load(DocumentMetadata, self._db.scalar(sa.select(builds.c.card).where(builds.c.id == build_id)) or {})

    def metadata_matching(self, scope: Scope, keys: Collection[str]) -> dict[str, DocumentMetadata]:
        """By document id. Empty if the keys fit too many documents to tell any apart."""
        named = sa.select(phrases.c.build_id).where(phrases.c.key.in_(keys), phrases.c.meaning == "")
        query = sa.select(documents.c.id, builds.c.card).select_from(SCOPED_BUILDS).order_by(builds.c.id)
        rows = self._db.execute(query.where(builds.c.id.in_(named), in_scope(scope)).limit(_MOST_MATCHES + 1)).all()
        return {row.id: load(DocumentMetadata, row.card) for row in rows} if len(rows) <= _MOST_MATCHES else {}

    def metadata_by_initial(self, scope: Scope, initials: Collection[str]) -> list[tuple[str, str, DocumentMetadata]]:
        """The id, file name and metadata of documents with a name that starts with one of these letters."""
        starts = sa.or_(*(phrases.c.key.between(letter, f"{letter}zzz") for letter in initials))
        named = sa.select(phrases.c.build_id).where(starts, phrases.c.meaning == "")
        query = sa.select(documents.c.id, versions.c.filename, builds.c.card).select_from(SCOPED_BUILDS)
        rows = self._db.execute(query.where(builds.c.id.in_(named), in_scope(scope)).limit(_MOST_MATCHES + 1)).all()
        return (
            [(row.id, row.filename, load(DocumentMetadata, row.card)) for row in rows]
            if len(rows) <= _MOST_MATCHES
            else []
        )

    def files(self, scope: Scope, names: Collection[str], words: Collection[str], limit: int) -> list[FileRow]:
        """Documents whose file has one of these names, as a phrase key, or has all these words in its name."""
        named = sa.select(phrases.c.build_id).where(phrases.c.key.in_(map(_name_key, names)))
        worded = sa.select(phrases.c.build_id).where(phrases.c.key.in_(keys := _word_keys(words)))
        either = named.union(worded.group_by(phrases.c.build_id).having(sa.func.count() == len(keys)))
        query = sa.select(documents.c.id, versions.c.filename, TITLE).select_from(SCOPED_BUILDS)
        query = query.where(builds.c.id.in_(either), in_scope(scope)).order_by(builds.c.id.desc())
        return [FileRow(*row) for row in self._db.execute(query.limit(limit))]

    def meanings(self, scope: Scope, shorts: Collection[str], longs: Collection[str]) -> list[tuple[str, str, int]]:
        """Each short form or long form's key, what readable documents give as its other form, and how many do."""
        keys = [*(f"={short}" for short in shorts), *longs]
        query = sa.select(phrases.c.key, phrases.c.meaning, sa.func.count()).select_from(phrases.join(SCOPED_BUILDS))
        query = query.where(phrases.c.key.in_(keys), phrases.c.meaning != "", in_scope(scope))
        rows = self._db.execute(query.group_by(phrases.c.key, phrases.c.meaning))
        return [(key.removeprefix("="), meaning, count) for key, meaning, count in rows]

    def glossary(self, tenant: str) -> str:
        return self._db.scalar(sa.select(glossaries.c.text).where(glossaries.c.tenant == tenant)) or ""

    def set_glossary(self, tenant: str, text: str) -> None:
        self._db.execute(glossaries.delete().where(glossaries.c.tenant == tenant))
        self._insert(glossaries, tenant=tenant, text=text)
        self._corpus_changed(tenant)
