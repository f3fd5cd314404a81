PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO alembic_version VALUES('0001');
CREATE TABLE marks (
	kind VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	CONSTRAINT pk_marks PRIMARY KEY (kind, subject)
);
CREATE TABLE tenants (
	id VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_tenants PRIMARY KEY (id)
);
INSERT INTO tenants VALUES('default','2026-12-26 09:35:40.218913');
CREATE TABLE collections (
	id INTEGER NOT NULL, 
	tenant VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	writers JSON NOT NULL, 
	owner VARCHAR, 
	CONSTRAINT pk_collections PRIMARY KEY (id), 
	CONSTRAINT fk_collections_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_collections_tenant_name UNIQUE (tenant, name)
);
INSERT INTO collections VALUES(1,'default','shared','[]',NULL);
INSERT INTO collections VALUES(2,'default','people','[]',NULL);
CREATE TABLE conversations (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_conversations PRIMARY KEY (id), 
	CONSTRAINT fk_conversations_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO conversations VALUES('con_c3170181c55b12cc14c8','default','user:admin','2026-12-26 09:35:40.954238');
INSERT INTO conversations VALUES('con_59fcc5263c1535fc86c1','default','user:admin','2026-12-26 09:35:41.561839');
CREATE TABLE traces (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	data TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_traces PRIMARY KEY (id), 
	CONSTRAINT fk_traces_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO traces VALUES('trc_a27f8338ff7a2af4af6e','default','user:admin','{"id":"trc_a27f8338ff7a2af4af6e","question":"How much does a parking permit cost?","spans":[{"stage":"plan","milliseconds":6.3,"note":"documents chosen: 0; terms expanded: 1"},{"stage":"embed","milliseconds":0.1},{"stage":"keywords","milliseconds":0.5,"candidates":[{"document_id":"doc_1396569b07b11ddca165","version":2,"chunk":0,"page":null,"score":2.4438}]},{"stage":"permitted","milliseconds":1.8},{"stage":"fused","milliseconds":0.2,"candidates":[{"document_id":"doc_1396569b07b11ddca165","version":2,"chunk":0,"page":null,"score":0.016393}]},{"stage":"reranked","milliseconds":178.0,"candidates":[{"document_id":"doc_1396569b07b11ddca165","version":2,"chunk":0,"page":null,"score":0.99977}],"note":"candidates read: 1"},{"stage":"context","milliseconds":4.7,"candidates":[{"document_id":"doc_1396569b07b11ddca165","version":2,"chunk":0,"page":null,"score":0.99977}]},{"stage":"answered","milliseconds":377.9,"candidates":[{"document_id":"doc_1396569b07b11ddca165","version":2,"chunk":0,"page":null}]}]}','2026-12-26 09:35:41.556764');
CREATE TABLE users (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	folded_name VARCHAR NOT NULL, 
	role VARCHAR NOT NULL, 
	groups JSON NOT NULL, 
	disabled BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_users PRIMARY KEY (id), 
	CONSTRAINT fk_users_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_users_tenant_folded_name UNIQUE (tenant, folded_name)
);
INSERT INTO users VALUES('usr_ed2d76dc0bddef8037b0','default','admin','admin','admin','[]',0,'2026-12-26 09:35:40.219534');
INSERT INTO users VALUES('usr_d26523bde80a6b72991d','default','hana','hana','member','["hr"]',0,'2026-12-26 09:35:40.952087');
CREATE TABLE documents (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	collection_id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	readers JSON NOT NULL, 
	authority INTEGER NOT NULL, 
	origin VARCHAR, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_documents PRIMARY KEY (id), 
	CONSTRAINT fk_documents_collection_id FOREIGN KEY(collection_id) REFERENCES collections (id) ON DELETE CASCADE, 
	CONSTRAINT fk_documents_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_documents_collection_id_key UNIQUE (collection_id, "key")
);
INSERT INTO documents VALUES('doc_1396569b07b11ddca165','default',1,'parking','admin','["everyone"]',2,NULL,'2026-12-26 09:35:40.229541');
INSERT INTO documents VALUES('doc_b3a4334c3f7613c6aae0','default',2,'bonus','admin','["group:hr"]',0,NULL,'2026-12-26 09:35:40.906698');
CREATE TABLE keys (
	sha256 VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_keys PRIMARY KEY (sha256), 
	CONSTRAINT fk_keys_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO keys VALUES('6e41507fbc35adb15b479c1cae14d57ce776cc9a2b6ab69f535b2ab516d0e112','usr_d26523bde80a6b72991d','2026-12-26 09:35:40.952939');
CREATE TABLE runs (
	sequence INTEGER NOT NULL, 
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	principal JSON NOT NULL, 
	kind VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	revision INTEGER NOT NULL, 
	input JSON NOT NULL, 
	checkpoint JSON, 
	progress JSON, 
	result JSON, 
	error JSON, 
	conversation_id VARCHAR, 
	idempotency_key VARCHAR, 
	request_hash VARCHAR, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_runs PRIMARY KEY (sequence), 
	CONSTRAINT fk_runs_conversation_id FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE, 
	CONSTRAINT fk_runs_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_runs_id UNIQUE (id), 
	CONSTRAINT uq_runs_tenant_owner_idempotency_key UNIQUE (tenant, owner, idempotency_key)
);
INSERT INTO runs VALUES(1,'run_6fb7ad8283d501bb9fe0','default','user:admin','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}','ingest','succeeded',6,'{"document_id": "doc_1396569b07b11ddca165", "version": 1, "rebuild": false}',NULL,'{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}','{"document_id": "doc_1396569b07b11ddca165", "version": 1}',NULL,NULL,NULL,NULL,'2026-12-26 09:35:40.235433');
INSERT INTO runs VALUES(2,'run_2d8d657d482d9aa4e12a','default','user:admin','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}','ingest','succeeded',6,'{"document_id": "doc_1396569b07b11ddca165", "version": 2, "rebuild": false}',NULL,'{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}','{"document_id": "doc_1396569b07b11ddca165", "version": 2}',NULL,NULL,NULL,NULL,'2026-12-26 09:35:40.827151');
INSERT INTO runs VALUES(3,'run_7652d7454ceef855b4fd','default','user:admin','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}','ingest','succeeded',6,'{"document_id": "doc_b3a4334c3f7613c6aae0", "version": 1, "rebuild": false}',NULL,'{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}','{"document_id": "doc_b3a4334c3f7613c6aae0", "version": 1}',NULL,NULL,NULL,NULL,'2026-12-26 09:35:40.908041');
INSERT INTO runs VALUES(4,'run_4bcb17e8b7ec88a11ae3','default','user:admin','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}','answer','succeeded',3,'{"text": "How much does a parking permit cost?", "as_of": null, "collection": null, "documents": null, "top_k": null}',NULL,'{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}','{"status": "answered", "text": "A parking permit costs 55 euros a month. [1]", "citations": [{"id": "1", "kind": "passage", "quote": "A parking permit costs 55 euros a month.", "source": {"document_id": "doc_1396569b07b11ddca165", "key": "parking", "title": "Parking", "version": 2, "section": ["Parking"], "page": null, "boxes": [], "locator": "line 3", "ocr_confidence": null}, "headings": ""}], "conflicts": [], "degraded": [], "conversation_id": "con_c3170181c55b12cc14c8", "trace_id": "trc_a27f8338ff7a2af4af6e"}',NULL,'con_c3170181c55b12cc14c8',NULL,'e3bc3b537a8ee0475957fdf033e53f3fb1c4c771e163df7bc77f13a53f153ab0','2026-12-26 09:35:40.954672');
INSERT INTO runs VALUES(5,'run_35bcd9a806678949926f','default','user:admin','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}','answer','running',2,'{"text": "What is the annual bonus?", "as_of": null, "collection": null, "documents": null, "top_k": null}','{"asked": {"text": "What is the annual bonus?", "inner": "What is the annual bonus?", "expansions": [], "sides": []}, "evidence": [{"id": "e1", "score": 0.9997417890850756, "relevance": 8.261475563049316, "hit": 3, "passages": [{"id": 3, "build_id": 3, "position": 0, "chunk": {"text": "Bonus\nThe annual bonus is 8% of salary.", "section": ["Bonus"], "page": null, "parts": [{"kind": "heading", "start": 0, "end": 5, "boxes": [], "locator": "line 1", "block": 0, "bound": false, "cells": [], "ocr_confidence": null}, {"kind": "sentence", "start": 6, "end": 39, "boxes": [], "locator": "line 3", "block": 1, "bound": false, "cells": [], "ocr_confidence": null}], "context": "Bonus", "columns": [], "caption": "", "summarises": 0}, "document_id": "doc_b3a4334c3f7613c6aae0", "key": "bonus", "title": "Bonus", "version": 1}], "tokens": 16}], "reranked": true, "has_documents": true, "trace": {"id": "trc_97e51aa99147afef18ab", "question": "What is the annual bonus?", "spans": [{"stage": "plan", "milliseconds": 2.2, "candidates": [], "note": "documents chosen: 0; terms expanded: 0"}, {"stage": "embed", "milliseconds": 0.1, "candidates": [], "note": ""}, {"stage": "keywords", "milliseconds": 0.2, "candidates": [{"document_id": "doc_b3a4334c3f7613c6aae0", "key": "", "version": 1, "chunk": 0, "page": null, "score": 3.5396, "dropped": null}], "note": ""}, {"stage": "permitted", "milliseconds": 0.8, "candidates": [], "note": ""}, {"stage": "fused", "milliseconds": 0.1, "candidates": [{"document_id": "doc_b3a4334c3f7613c6aae0", "key": "", "version": 1, "chunk": 0, "page": null, "score": 0.016393, "dropped": null}], "note": ""}, {"stage": "reranked", "milliseconds": 6.4, "candidates": [{"document_id": "doc_b3a4334c3f7613c6aae0", "key": "", "version": 1, "chunk": 0, "page": null, "score": 0.99974, "dropped": null}], "note": "candidates read: 1"}, {"stage": "context", "milliseconds": 1.4, "candidates": [{"document_id": "doc_b3a4334c3f7613c6aae0", "key": "", "version": 1, "chunk": 0, "page": null, "score": 0.99974, "dropped": null}], "note": ""}], "degraded": []}}','{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}',NULL,NULL,'con_59fcc5263c1535fc86c1','first','241c79a34d72c7f8ee848e98ac2d826d4174427f813f57b27d61682a4ac7ffeb','2026-12-26 09:35:41.562164');
CREATE TABLE events (
	run_id VARCHAR NOT NULL, 
	id INTEGER NOT NULL, 
	type VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_events PRIMARY KEY (run_id, id), 
	CONSTRAINT fk_events_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO events VALUES('run_6fb7ad8283d501bb9fe0',1,'status','{"status": "queued"}');
INSERT INTO events VALUES('run_6fb7ad8283d501bb9fe0',2,'status','{"status": "running"}');
INSERT INTO events VALUES('run_6fb7ad8283d501bb9fe0',3,'progress','{"stage": "storing", "done": 0, "total": 1, "unit": "chunks"}');
INSERT INTO events VALUES('run_6fb7ad8283d501bb9fe0',4,'progress','{"stage": "storing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO events VALUES('run_6fb7ad8283d501bb9fe0',5,'progress','{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO events VALUES('run_6fb7ad8283d501bb9fe0',6,'end','{"status": "succeeded"}');
INSERT INTO events VALUES('run_2d8d657d482d9aa4e12a',1,'status','{"status": "queued"}');
INSERT INTO events VALUES('run_2d8d657d482d9aa4e12a',2,'status','{"status": "running"}');
INSERT INTO events VALUES('run_2d8d657d482d9aa4e12a',3,'progress','{"stage": "storing", "done": 0, "total": 1, "unit": "chunks"}');
INSERT INTO events VALUES('run_2d8d657d482d9aa4e12a',4,'progress','{"stage": "storing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO events VALUES('run_2d8d657d482d9aa4e12a',5,'progress','{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO events VALUES('run_2d8d657d482d9aa4e12a',6,'end','{"status": "succeeded"}');
INSERT INTO events VALUES('run_7652d7454ceef855b4fd',1,'status','{"status": "queued"}');
INSERT INTO events VALUES('run_7652d7454ceef855b4fd',2,'status','{"status": "running"}');
INSERT INTO events VALUES('run_7652d7454ceef855b4fd',3,'progress','{"stage": "storing", "done": 0, "total": 1, "unit": "chunks"}');
INSERT INTO events VALUES('run_7652d7454ceef855b4fd',4,'progress','{"stage": "storing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO events VALUES('run_7652d7454ceef855b4fd',5,'progress','{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO events VALUES('run_7652d7454ceef855b4fd',6,'end','{"status": "succeeded"}');
INSERT INTO events VALUES('run_4bcb17e8b7ec88a11ae3',1,'status','{"status": "queued"}');
INSERT INTO events VALUES('run_4bcb17e8b7ec88a11ae3',2,'status','{"status": "running"}');
INSERT INTO events VALUES('run_4bcb17e8b7ec88a11ae3',3,'progress','{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}');
INSERT INTO events VALUES('run_4bcb17e8b7ec88a11ae3',4,'end','{"status": "succeeded"}');
INSERT INTO events VALUES('run_35bcd9a806678949926f',1,'status','{"status": "queued"}');
INSERT INTO events VALUES('run_35bcd9a806678949926f',2,'status','{"status": "running"}');
INSERT INTO events VALUES('run_35bcd9a806678949926f',3,'progress','{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}');
CREATE TABLE grants (
	document_id VARCHAR NOT NULL, 
	label VARCHAR NOT NULL, 
	CONSTRAINT pk_grants PRIMARY KEY (document_id, label), 
	CONSTRAINT fk_grants_document_id FOREIGN KEY(document_id) REFERENCES documents (id) ON DELETE CASCADE
);
INSERT INTO grants VALUES('doc_1396569b07b11ddca165','everyone');
INSERT INTO grants VALUES('doc_1396569b07b11ddca165','user:admin');
INSERT INTO grants VALUES('doc_b3a4334c3f7613c6aae0','group:hr');
INSERT INTO grants VALUES('doc_b3a4334c3f7613c6aae0','user:admin');
CREATE TABLE run_sources (
	run_id VARCHAR NOT NULL, 
	document_id VARCHAR NOT NULL, 
	version INTEGER NOT NULL, 
	CONSTRAINT pk_run_sources PRIMARY KEY (run_id, document_id, version), 
	CONSTRAINT fk_run_sources_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO run_sources VALUES('run_4bcb17e8b7ec88a11ae3','doc_1396569b07b11ddca165',2);
INSERT INTO run_sources VALUES('run_35bcd9a806678949926f','doc_b3a4334c3f7613c6aae0',1);
CREATE TABLE versions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	document_id VARCHAR NOT NULL, 
	number INTEGER NOT NULL, 
	sha256 VARCHAR NOT NULL, 
	working_sha256 VARCHAR NOT NULL, 
	filename VARCHAR NOT NULL, 
	format VARCHAR NOT NULL, 
	size BIGINT NOT NULL, 
	effective_from DATE, 
	date_stated BOOLEAN NOT NULL, 
	effective_to DATE, 
	in_force_from DATE, 
	in_force_until DATE, 
	status VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	error JSON, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_versions_document_id FOREIGN KEY(document_id) REFERENCES documents (id) ON DELETE CASCADE, 
	CONSTRAINT uq_versions_document_id_number UNIQUE (document_id, number)
);
INSERT INTO versions VALUES(1,'doc_1396569b07b11ddca165',1,'0637654524392991df9aba8738d9008dd5c913f3061b81724b0db52eb7921580','0637654524392991df9aba8738d9008dd5c913f3061b81724b0db52eb7921580','a.md','markdown',52,'2024-01-01',1,NULL,'2024-01-01','2025-01-01','ready','run_6fb7ad8283d501bb9fe0',NULL,'2026-12-26 09:35:40.237386');
INSERT INTO versions VALUES(2,'doc_1396569b07b11ddca165',2,'79a2b20b159a1e29ddce33bfbc035dda153139d5f6749b083100ff6d9f1b2767','79a2b20b159a1e29ddce33bfbc035dda153139d5f6749b083100ff6d9f1b2767','a.md','markdown',52,'2025-01-01',1,NULL,'2025-01-01','9999-12-31','ready','run_2d8d657d482d9aa4e12a',NULL,'2026-12-26 09:35:40.827470');
INSERT INTO versions VALUES(3,'doc_b3a4334c3f7613c6aae0',1,'dd65933c14948467279a59981cd8357c86b2a1650c0526fff7d5c842230d7ced','dd65933c14948467279a59981cd8357c86b2a1650c0526fff7d5c842230d7ced','b.md','markdown',43,NULL,0,NULL,'0001-01-01','9999-12-31','ready','run_7652d7454ceef855b4fd',NULL,'2026-12-26 09:35:40.908326');
CREATE TABLE builds (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	version_id INTEGER NOT NULL, 
	live BOOLEAN NOT NULL, 
	quick BOOLEAN NOT NULL, 
	parser VARCHAR NOT NULL, 
	analyzer VARCHAR NOT NULL, 
	embedding VARCHAR NOT NULL, 
	title VARCHAR NOT NULL, 
	pages INTEGER, 
	warnings JSON NOT NULL, 
	tables JSON NOT NULL, 
	card JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_builds_version_id FOREIGN KEY(version_id) REFERENCES versions (id) ON DELETE CASCADE, 
	CONSTRAINT uq_builds_version_id_live UNIQUE (version_id, live)
);
INSERT INTO builds VALUES(1,1,1,0,'1','1','','Parking',NULL,'[]','[]','{"organisation": "", "names": [], "years": [], "quarter": null, "kind": ""}','2026-12-26 09:35:40.760887');
INSERT INTO builds VALUES(2,2,1,0,'1','1','','Parking',NULL,'[]','[]','{"organisation": "", "names": [], "years": [], "quarter": null, "kind": ""}','2026-12-26 09:35:40.855682');
INSERT INTO builds VALUES(3,3,1,0,'1','1','','Bonus',NULL,'[]','[]','{"organisation": "", "names": [], "years": [], "quarter": null, "kind": ""}','2026-12-26 09:35:40.918400');
CREATE TABLE blocks (
	build_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_blocks PRIMARY KEY (build_id, position), 
	CONSTRAINT fk_blocks_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE
);
INSERT INTO blocks VALUES(1,0,'{"kind":"heading","text":"Parking","section":["Parking"],"locator":"line 1","lines":[{"start":0,"end":7,"locator":"line 1"}],"level":1}');
INSERT INTO blocks VALUES(1,1,'{"kind":"paragraph","text":"A parking permit costs 40 euros a month.","section":["Parking"],"locator":"line 3","lines":[{"start":0,"end":40,"locator":"line 3"}]}');
INSERT INTO blocks VALUES(2,0,'{"kind":"heading","text":"Parking","section":["Parking"],"locator":"line 1","lines":[{"start":0,"end":7,"locator":"line 1"}],"level":1}');
INSERT INTO blocks VALUES(2,1,'{"kind":"paragraph","text":"A parking permit costs 55 euros a month.","section":["Parking"],"locator":"line 3","lines":[{"start":0,"end":40,"locator":"line 3"}]}');
INSERT INTO blocks VALUES(3,0,'{"kind":"heading","text":"Bonus","section":["Bonus"],"locator":"line 1","lines":[{"start":0,"end":5,"locator":"line 1"}],"level":1}');
INSERT INTO blocks VALUES(3,1,'{"kind":"paragraph","text":"The annual bonus is 8% of salary.","section":["Bonus"],"locator":"line 3","lines":[{"start":0,"end":33,"locator":"line 3"}]}');
CREATE TABLE phrases (
	build_id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	meaning VARCHAR NOT NULL, 
	CONSTRAINT pk_phrases PRIMARY KEY (build_id, "key", meaning), 
	CONSTRAINT fk_phrases_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE
);
CREATE TABLE glossaries (
	tenant VARCHAR NOT NULL, 
	text TEXT NOT NULL, 
	CONSTRAINT pk_glossaries PRIMARY KEY (tenant), 
	CONSTRAINT fk_glossaries_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO glossaries VALUES('default','PP = parking permit');
CREATE TABLE chunks (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	build_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	digest VARCHAR, 
	vector BLOB, 
	data TEXT NOT NULL, 
	CONSTRAINT fk_chunks_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE, 
	CONSTRAINT uq_chunks_build_id_position UNIQUE (build_id, position)
);
INSERT INTO chunks VALUES(1,1,0,NULL,NULL,'{"text":"Parking\nA parking permit costs 40 euros a month.","section":["Parking"],"page":null,"parts":[{"kind":"heading","start":0,"end":7,"locator":"line 1"},{"kind":"sentence","start":8,"end":48,"locator":"line 3","block":1}],"context":"Parking"}');
INSERT INTO chunks VALUES(2,2,0,NULL,NULL,'{"text":"Parking\nA parking permit costs 55 euros a month.","section":["Parking"],"page":null,"parts":[{"kind":"heading","start":0,"end":7,"locator":"line 1"},{"kind":"sentence","start":8,"end":48,"locator":"line 3","block":1}],"context":"Parking"}');
INSERT INTO chunks VALUES(3,3,0,NULL,NULL,'{"text":"Bonus\nThe annual bonus is 8% of salary.","section":["Bonus"],"page":null,"parts":[{"kind":"heading","start":0,"end":5,"locator":"line 1"},{"kind":"sentence","start":6,"end":39,"locator":"line 3","block":1}],"context":"Bonus"}');
CREATE TABLE data_rows (
	build_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_data_rows PRIMARY KEY (build_id, position), 
	CONSTRAINT fk_data_rows_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE
);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('versions',3);
INSERT INTO sqlite_sequence VALUES('builds',3);
INSERT INTO sqlite_sequence VALUES('chunks',3);
CREATE INDEX ix_traces_tenant_created_at ON traces (tenant, created_at);
CREATE INDEX ix_documents_tenant ON documents (tenant);
CREATE INDEX ix_keys_user_id ON keys (user_id);
CREATE INDEX ix_runs_conversation_id ON runs (conversation_id);
CREATE INDEX ix_runs_status ON runs (status);
CREATE INDEX ix_run_sources_document_id ON run_sources (document_id);
CREATE INDEX ix_versions_sha256 ON versions (sha256);
CREATE INDEX ix_versions_working_sha256 ON versions (working_sha256);
CREATE INDEX ix_builds_live_quick_analyzer_embedding ON builds (live, quick, analyzer, embedding);
CREATE INDEX ix_phrases_key ON phrases ("key");
CREATE INDEX ix_chunks_digest ON chunks (digest);
COMMIT;
