PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0005');
CREATE TABLE approvals (
	id VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	expires_at DATETIME NOT NULL, 
	decider JSON, 
	CONSTRAINT pk_approvals PRIMARY KEY (id), 
	CONSTRAINT fk_approvals_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	tenant VARCHAR NOT NULL, 
	actor VARCHAR NOT NULL, 
	action VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	decision VARCHAR NOT NULL, 
	why VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	run_id VARCHAR, 
	CONSTRAINT pk_audit PRIMARY KEY (id), 
	CONSTRAINT fk_audit_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "audit" VALUES(1,'default','admin','destination','hr','allowed','group:hr','','2026-12-27 11:12:04.420401',NULL);
INSERT INTO "audit" VALUES(2,'default','admin','destination','all','allowed','everyone','','2026-12-27 11:12:04.423394',NULL);
CREATE TABLE blocks (
	build_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_blocks PRIMARY KEY (build_id, position), 
	CONSTRAINT fk_blocks_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE
);
INSERT INTO "blocks" VALUES(1,0,'{"kind":"heading","text":"Leave","section":["Leave"],"locator":"line 1","lines":[{"start":0,"end":5,"locator":"line 1"}],"level":1}');
INSERT INTO "blocks" VALUES(1,1,'{"kind":"paragraph","text":"Employees get 25 days of annual leave.","section":["Leave"],"locator":"line 3","lines":[{"start":0,"end":38,"locator":"line 3"}]}');
CREATE TABLE budgets (
	run_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	most FLOAT NOT NULL, 
	spent FLOAT NOT NULL, 
	CONSTRAINT pk_budgets PRIMARY KEY (run_id, name), 
	CONSTRAINT fk_budgets_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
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
INSERT INTO "builds" VALUES(1,1,1,0,'2','1','','Leave',NULL,'[]','[]','{"organisation": "", "names": [], "years": [], "quarter": null, "kind": ""}','2026-12-27 11:12:00.175952');
CREATE TABLE cases (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_cases PRIMARY KEY (id), 
	CONSTRAINT fk_cases_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_cases_run_id UNIQUE (run_id)
);
INSERT INTO "cases" VALUES('cas_fff30a43476dcfad7379','default','run_f661c914660994949fff','{"id": "cas_fff30a43476dcfad7379", "run_id": "run_f661c914660994949fff", "question": "How many days of annual leave do employees get?", "follows": [], "as_of": null, "collections": [], "documents": [], "groups": ["hr"], "note": "Clear.", "answers": null}','2026-12-27 11:12:04.445943');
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
INSERT INTO "chunks" VALUES(1,1,0,NULL,NULL,'{"text":"Leave\nEmployees get 25 days of annual leave.","section":["Leave"],"page":null,"parts":[{"kind":"heading","start":0,"end":5,"locator":"line 1"},{"kind":"sentence","start":6,"end":44,"locator":"line 3","block":1}],"context":"Leave"}');
CREATE TABLE collections (
	id INTEGER NOT NULL, 
	tenant VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	writers JSON NOT NULL, 
	owner VARCHAR, strict BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_collections PRIMARY KEY (id), 
	CONSTRAINT fk_collections_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_collections_tenant_name UNIQUE (tenant, name)
);
INSERT INTO "collections" VALUES(1,'default','shared','[]',NULL,0);
CREATE TABLE conflicts (
	id INTEGER NOT NULL, 
	tenant VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_conflicts PRIMARY KEY (id), 
	CONSTRAINT fk_conflicts_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT fk_conflicts_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE conversations (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, title VARCHAR DEFAULT '' NOT NULL, updated_at DATETIME, memory JSON, 
	CONSTRAINT pk_conversations PRIMARY KEY (id), 
	CONSTRAINT fk_conversations_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "conversations" VALUES('con_423057c145fd005717b2','default','user:ana','2026-12-27 11:12:00.471886','How many days of annual leave do employees get?','2026-12-27 11:12:00.470387',NULL);
CREATE TABLE data_rows (
	build_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_data_rows PRIMARY KEY (build_id, position), 
	CONSTRAINT fk_data_rows_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE
);
CREATE TABLE database_tables (
	id VARCHAR NOT NULL, 
	database_id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	readers JSON NOT NULL, 
	hidden_columns JSON NOT NULL, 
	outline JSON NOT NULL, 
	revision INTEGER NOT NULL, 
	CONSTRAINT pk_database_tables PRIMARY KEY (id), 
	CONSTRAINT fk_database_tables_database_id FOREIGN KEY(database_id) REFERENCES databases (id) ON DELETE CASCADE, 
	CONSTRAINT uq_database_tables_database_id_name UNIQUE (database_id, name)
);
CREATE TABLE databases (
	id INTEGER NOT NULL, 
	tenant VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	url TEXT NOT NULL, 
	authority INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_databases PRIMARY KEY (id), 
	CONSTRAINT fk_databases_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_databases_tenant_name UNIQUE (tenant, name)
);
CREATE TABLE destinations (
	tenant VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	address VARCHAR NOT NULL, 
	audience VARCHAR NOT NULL, 
	notices BOOLEAN NOT NULL, 
	status_url VARCHAR, 
	secret VARCHAR, 
	CONSTRAINT pk_destinations PRIMARY KEY (tenant, name), 
	CONSTRAINT fk_destinations_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "destinations" VALUES('default','hr','hr@example.com','group:hr',0,NULL,NULL);
INSERT INTO "destinations" VALUES('default','all','all@example.com','everyone',0,NULL,NULL);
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
INSERT INTO "documents" VALUES('doc_8e1125dbc5410d6bafe3','default',1,'leave.md','admin','["group:hr"]',0,NULL,'2026-12-27 11:11:58.982513');
CREATE TABLE drafts (
	run_id VARCHAR NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_drafts PRIMARY KEY (run_id), 
	CONSTRAINT fk_drafts_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "drafts" VALUES('run_f661c914660994949fff','{"calls":[{"model":"big","prompt":"fact-f4aa3959","draft":"Employees get 25 days of annual leave. [1]","milliseconds":2625.5,"input_tokens":120,"output_tokens":30,"verdicts":[{"sentence":"Employees get 25 days of annual leave.","supported":true}]}]}');
CREATE TABLE events (
	run_id VARCHAR NOT NULL, 
	id INTEGER NOT NULL, 
	type VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_events PRIMARY KEY (run_id, id), 
	CONSTRAINT fk_events_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "events" VALUES('run_7fedfabd929cd53662f7',1,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_7fedfabd929cd53662f7',2,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_7fedfabd929cd53662f7',3,'progress','{"stage": "storing", "done": 0, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_7fedfabd929cd53662f7',4,'progress','{"stage": "storing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_7fedfabd929cd53662f7',5,'progress','{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_7fedfabd929cd53662f7',6,'end','{"status": "succeeded"}');
INSERT INTO "events" VALUES('run_f661c914660994949fff',1,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_f661c914660994949fff',2,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_f661c914660994949fff',3,'progress','{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}');
INSERT INTO "events" VALUES('run_f661c914660994949fff',4,'sentence','{"index": 0, "text": "Employees get 25 days of annual leave. [1]", "citations": [{"id": "1", "kind": "passage", "quote": "Employees get 25 days of annual leave.", "source": {"document_id": "doc_8e1125dbc5410d6bafe3", "key": "leave.md", "title": "Leave", "version": 1, "section": ["Leave"], "page": null, "boxes": [], "locator": "line 3", "ocr_confidence": null, "model_written": false}, "headings": "", "query": null, "calculation": null}]}');
INSERT INTO "events" VALUES('run_f661c914660994949fff',5,'end','{"status": "succeeded"}');
CREATE TABLE feedback (
	run_id VARCHAR NOT NULL, 
	helpful BOOLEAN NOT NULL, 
	reason VARCHAR, 
	comment TEXT NOT NULL, 
	CONSTRAINT pk_feedback PRIMARY KEY (run_id), 
	CONSTRAINT fk_feedback_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "feedback" VALUES('run_f661c914660994949fff',1,NULL,'Clear.');
CREATE TABLE glossaries (
	tenant VARCHAR NOT NULL, 
	text TEXT NOT NULL, 
	CONSTRAINT pk_glossaries PRIMARY KEY (tenant), 
	CONSTRAINT fk_glossaries_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
CREATE TABLE grants (
	document_id VARCHAR NOT NULL, 
	label VARCHAR NOT NULL, 
	CONSTRAINT pk_grants PRIMARY KEY (document_id, label), 
	CONSTRAINT fk_grants_document_id FOREIGN KEY(document_id) REFERENCES documents (id) ON DELETE CASCADE
);
INSERT INTO "grants" VALUES('doc_8e1125dbc5410d6bafe3','group:hr');
INSERT INTO "grants" VALUES('doc_8e1125dbc5410d6bafe3','user:admin');
CREATE TABLE keys (
	sha256 VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_keys PRIMARY KEY (sha256), 
	CONSTRAINT fk_keys_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "keys" VALUES('a9ffd2a40acc4d0bfe84843aaa436d77b42e61ed144228312aaf59634a3b3864','usr_6c8e92325e05e605f367','2026-12-27 11:11:58.967278');
CREATE TABLE marks (
	kind VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	CONSTRAINT pk_marks PRIMARY KEY (kind, subject)
);
CREATE TABLE operations (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	tool VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	detail VARCHAR NOT NULL, 
	receipt VARCHAR NOT NULL, 
	arguments JSON NOT NULL, 
	lookups INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	"key" VARCHAR, 
	CONSTRAINT pk_operations PRIMARY KEY (id), 
	CONSTRAINT uq_operations_tenant_key UNIQUE (tenant, "key"), 
	CONSTRAINT fk_operations_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
CREATE TABLE phrases (
	build_id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	meaning VARCHAR NOT NULL, 
	CONSTRAINT pk_phrases PRIMARY KEY (build_id, "key", meaning), 
	CONSTRAINT fk_phrases_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE
);
CREATE TABLE preferences (
	name VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_preferences PRIMARY KEY (name)
);
CREATE TABLE reports (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	title VARCHAR NOT NULL, 
	content TEXT NOT NULL, 
	sources JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_reports PRIMARY KEY (id), 
	CONSTRAINT fk_reports_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT fk_reports_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE run_sources (
	run_id VARCHAR NOT NULL, 
	document_id VARCHAR NOT NULL, 
	version INTEGER NOT NULL, 
	CONSTRAINT pk_run_sources PRIMARY KEY (run_id, document_id, version), 
	CONSTRAINT fk_run_sources_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "run_sources" VALUES('run_f661c914660994949fff','doc_8e1125dbc5410d6bafe3',1);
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
	created_at DATETIME NOT NULL, parent_id VARCHAR, 
	CONSTRAINT pk_runs PRIMARY KEY (sequence), 
	CONSTRAINT fk_runs_conversation_id FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE, 
	CONSTRAINT fk_runs_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_runs_id UNIQUE (id), 
	CONSTRAINT uq_runs_tenant_owner_idempotency_key UNIQUE (tenant, owner, idempotency_key)
);
INSERT INTO "runs" VALUES(1,'run_7fedfabd929cd53662f7','default','user:admin','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}','ingest','succeeded',6,'{"document_id": "doc_8e1125dbc5410d6bafe3", "version": 1, "rebuild": false}',NULL,'{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}','{"document_id": "doc_8e1125dbc5410d6bafe3", "version": 1}',NULL,NULL,NULL,NULL,'2026-12-27 11:11:58.992321',NULL);
INSERT INTO "runs" VALUES(2,'run_f661c914660994949fff','default','user:ana','{"name": "ana", "groups": ["hr"], "role": "member", "tenant": "default", "user_id": "usr_6c8e92325e05e605f367"}','answer','succeeded',3,'{"text": "How many days of annual leave do employees get?", "as_of": null, "collection": null, "documents": null, "top_k": null}',NULL,'{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}','{"status": "answered", "text": "Employees get 25 days of annual leave. [1]", "citations": [{"id": "1", "kind": "passage", "quote": "Employees get 25 days of annual leave.", "source": {"document_id": "doc_8e1125dbc5410d6bafe3", "key": "leave.md", "title": "Leave", "version": 1, "section": ["Leave"], "page": null, "boxes": [], "locator": "line 3", "ocr_confidence": null, "model_written": false}, "headings": "", "query": null, "calculation": null}], "conflicts": [], "degraded": [], "conversation_id": "con_423057c145fd005717b2", "trace_id": "trc_8325ff8e8de07e943366", "understood": null, "as_of": null, "choices": [], "model": "big", "charts": [], "actions": [], "reports": []}',NULL,'con_423057c145fd005717b2',NULL,'ba7e72584e9404b614bf4ba1589d75c5629a13e047a7de9299ff8e50c0e24584','2026-12-27 11:12:00.475497',NULL);
CREATE TABLE sessions (
	digest VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_sessions PRIMARY KEY (digest), 
	CONSTRAINT fk_sessions_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "sessions" VALUES('09ad5b4885e39342444fcd4865bbe456095777d93e1ffd0b1d64dd429d08cfc9','usr_6c8e92325e05e605f367','session','2999-01-01 00:00:00.000000');
CREATE TABLE spending (
	day DATE NOT NULL, 
	model VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	tokens BIGINT NOT NULL, 
	dollars FLOAT NOT NULL, 
	CONSTRAINT pk_spending PRIMARY KEY (day, model, tenant)
);
INSERT INTO "spending" VALUES('2026-12-27','big','default',150,0.0);
CREATE TABLE templates (
	tenant VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_templates PRIMARY KEY (tenant, name), 
	CONSTRAINT fk_templates_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
CREATE TABLE tenants (
	id VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, corpus_version BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_tenants PRIMARY KEY (id)
);
INSERT INTO "tenants" VALUES('default','2026-12-27 11:11:58.944120',3);
CREATE TABLE traces (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	data TEXT NOT NULL, 
	created_at DATETIME NOT NULL, run_id VARCHAR, 
	CONSTRAINT pk_traces PRIMARY KEY (id), 
	CONSTRAINT fk_traces_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "traces" VALUES('trc_8325ff8e8de07e943366','default','user:ana','{"id":"trc_8325ff8e8de07e943366","question":"How many days of annual leave do employees get?","spans":[{"stage":"understood","started":1798369920.5011,"milliseconds":0.3,"note":"a whole question"},{"stage":"plan","started":1798369920.5051,"milliseconds":16.6,"note":"documents chosen: 0; terms expanded: 0"},{"stage":"embed","started":1798369920.5222,"milliseconds":1.3},{"stage":"keywords","started":1798369920.5255,"milliseconds":1.9,"candidates":[{"document_id":"doc_8e1125dbc5410d6bafe3","version":1,"chunk":0,"page":null,"score":2.4266}]},{"stage":"permitted","started":1798369920.5275,"milliseconds":6.2},{"stage":"fused","started":1798369920.5338,"milliseconds":0.5,"candidates":[{"document_id":"doc_8e1125dbc5410d6bafe3","version":1,"chunk":0,"page":null,"score":0.016393}]},{"stage":"reranked","started":1798369920.546,"milliseconds":249.6,"candidates":[{"document_id":"doc_8e1125dbc5410d6bafe3","version":1,"chunk":0,"page":null,"score":0.99992}],"note":"candidates read: 1"},{"stage":"context","started":1798369920.7957,"milliseconds":7.3,"candidates":[{"document_id":"doc_8e1125dbc5410d6bafe3","version":1,"chunk":0,"page":null,"score":0.99992}]},{"stage":"quoted","started":1798369920.803,"milliseconds":788.3,"candidates":[{"document_id":"doc_8e1125dbc5410d6bafe3","version":1,"chunk":0,"page":null}]},{"stage":"conflicts","started":1798369921.5914},{"stage":"route","started":1798369921.5992,"milliseconds":5.8,"note":"fact, by the strong model: it is the only model"},{"stage":"cache","started":1798369921.6962,"milliseconds":0.3,"note":"miss"},{"stage":"prompt","started":1798369921.6966,"milliseconds":0.4,"candidates":[{"document_id":"doc_8e1125dbc5410d6bafe3","version":1,"chunk":0,"page":null}],"note":"fact-f4aa3959; at most 1,278 of 8,192 tokens"},{"stage":"written","started":1798369921.697,"milliseconds":2655.4,"note":"big"},{"stage":"answered","started":1798369924.3526,"candidates":[{"document_id":"doc_8e1125dbc5410d6bafe3","version":1,"chunk":0,"page":null}]}]}','2026-12-27 11:12:04.387417','run_f661c914660994949fff');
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
INSERT INTO "users" VALUES('usr_f545fb54f7daa0be41a4','default','admin','admin','admin','[]',0,'2026-12-27 11:11:58.946249');
INSERT INTO "users" VALUES('usr_6c8e92325e05e605f367','default','ana','ana','member','["hr"]',0,'2026-12-27 11:11:58.959073');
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
INSERT INTO "versions" VALUES(1,'doc_8e1125dbc5410d6bafe3',1,'9fb5f5ce2600c79ed8b9e6498ade0abbbd10d7bae59947c0f26c9bbb45fa285f','9fb5f5ce2600c79ed8b9e6498ade0abbbd10d7bae59947c0f26c9bbb45fa285f','leave.md','markdown',48,NULL,0,NULL,'0001-01-01','9999-12-31','ready','run_7fedfabd929cd53662f7',NULL,'2026-12-27 11:11:58.995941');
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
CREATE INDEX ix_conversations_tenant_owner_updated_at ON conversations (tenant, owner, updated_at);
CREATE INDEX ix_traces_run_id ON traces (run_id);
CREATE INDEX ix_conflicts_run_id ON conflicts (run_id);
CREATE INDEX ix_conflicts_tenant_subject ON conflicts (tenant, subject);
CREATE INDEX ix_blocks_tables ON blocks (build_id, position) WHERE substr(data, 1, 15) = '{"kind":"table"';
CREATE INDEX ix_runs_parent_id ON runs (parent_id);
CREATE INDEX ix_approvals_run_id ON approvals (run_id);
CREATE INDEX ix_approvals_status ON approvals (status);
CREATE INDEX ix_operations_run_id ON operations (run_id);
CREATE INDEX ix_audit_tenant ON audit (tenant);
CREATE INDEX ix_audit_run_id ON audit (run_id);
CREATE INDEX ix_reports_run_id ON reports (run_id);
CREATE INDEX ix_reports_expires_at ON reports (expires_at);
CREATE INDEX ix_sessions_user_id ON sessions (user_id);
CREATE INDEX ix_cases_tenant ON cases (tenant);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('versions',1);
INSERT INTO "sqlite_sequence" VALUES('builds',1);
INSERT INTO "sqlite_sequence" VALUES('chunks',1);
COMMIT;
