PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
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
INSERT INTO "approvals" VALUES('apr_81cee3763d72c76df43c','run_787768bd2ff8346c9e7b','pending','0aa14de17b66165cf555b5ffc3677bbd498d101fe4463ac9661a0c9dded97538','{"requested_by": "ana", "level": "admin", "why": "the run has read restricted text", "tool": "send_report", "arguments": {"report_id": "rep_c7e2d22daed75d4e5ba3", "destination": "hr", "format": "md"}, "preview": "To hr (hr@example.com) for group:hr, as md:\n\nPay and sales\n\nThe annual bonus is 8% of salary. [1]\n\n", "sources": [{"document_id": "doc_7a116b4ef45763b5daa6", "key": "bonus.md", "title": "bonus.md", "version": 1, "section": [], "page": null, "boxes": [], "locator": null, "ocr_confidence": null, "model_written": false}, {"document_id": "doc_8c9a347fe451e6d5ad9a", "key": "sales.csv", "title": "sales.csv", "version": 1, "section": [], "page": null, "boxes": [], "locator": null, "ocr_confidence": null, "model_written": false}], "cannot_be_undone": "Once it is sent, the report cannot be recalled.", "decided_by": null, "in_force": ["doc_7a116b4ef45763b5daa6 1", "doc_8c9a347fe451e6d5ad9a 1"]}','2126-12-03 07:04:06.853052',NULL);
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
INSERT INTO "audit" VALUES(1,'default','admin','destination','hr','allowed','group:hr','','2026-12-27 07:04:02.857103',NULL);
INSERT INTO "audit" VALUES(2,'default','ana','call','send_report','ask admin','the run has read restricted text','0aa14de17b66165cf555b5ffc3677bbd498d101fe4463ac9661a0c9dded97538','2026-12-27 07:04:06.846011','run_787768bd2ff8346c9e7b');
CREATE TABLE blocks (
	build_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_blocks PRIMARY KEY (build_id, position), 
	CONSTRAINT fk_blocks_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE
);
INSERT INTO "blocks" VALUES(1,0,'{"kind":"heading","text":"Bonus plan","section":["Bonus plan"],"locator":"line 1","lines":[{"start":0,"end":10,"locator":"line 1"}],"level":1}');
INSERT INTO "blocks" VALUES(1,1,'{"kind":"paragraph","text":"The annual bonus is 8% of salary.","section":["Bonus plan"],"locator":"line 3","lines":[{"start":0,"end":33,"locator":"line 3"}]}');
INSERT INTO "blocks" VALUES(2,0,'{"kind":"table","text":"region | amount\nNorth | 10\nSouth | 20\nNorth | 5","locator":"rows 1-4","lines":[{"start":0,"end":15,"locator":"row 1"},{"start":16,"end":26,"locator":"row 2"},{"start":27,"end":37,"locator":"row 3"},{"start":38,"end":47,"locator":"row 4"}],"cells":[{"row":0,"col":0,"text":"region"},{"row":0,"col":1,"text":"amount"},{"row":1,"col":0,"text":"North"},{"row":1,"col":1,"text":"10"},{"row":2,"col":0,"text":"South"},{"row":2,"col":1,"text":"20"},{"row":3,"col":0,"text":"North"},{"row":3,"col":1,"text":"5"}],"header_rows":1}');
CREATE TABLE budgets (
	run_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	most FLOAT NOT NULL, 
	spent FLOAT NOT NULL, 
	CONSTRAINT pk_budgets PRIMARY KEY (run_id, name), 
	CONSTRAINT fk_budgets_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "budgets" VALUES('run_5c91a510b10a20c9c87e','steps',60.0,0.0);
INSERT INTO "budgets" VALUES('run_5c91a510b10a20c9c87e','tool_calls',120.0,0.0);
INSERT INTO "budgets" VALUES('run_5c91a510b10a20c9c87e','tokens',750000.0,0.0);
INSERT INTO "budgets" VALUES('run_5c91a510b10a20c9c87e','dollars',1.0,0.0);
INSERT INTO "budgets" VALUES('run_5c91a510b10a20c9c87e','seconds',4500.0,0.0);
INSERT INTO "budgets" VALUES('run_787768bd2ff8346c9e7b','steps',12.0,0.0);
INSERT INTO "budgets" VALUES('run_787768bd2ff8346c9e7b','tool_calls',24.0,0.0);
INSERT INTO "budgets" VALUES('run_787768bd2ff8346c9e7b','tokens',150000.0,0.0);
INSERT INTO "budgets" VALUES('run_787768bd2ff8346c9e7b','dollars',1.0,0.0);
INSERT INTO "budgets" VALUES('run_787768bd2ff8346c9e7b','seconds',900.0,0.0);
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
INSERT INTO "builds" VALUES(1,1,1,0,'2','1','','Bonus plan',NULL,'[]','[]','{"organisation": "", "names": [], "years": [], "quarter": null, "kind": ""}','2026-12-27 07:04:01.693945');
INSERT INTO "builds" VALUES(2,2,1,0,'2','1','','sales',NULL,'[]','[{"name": "Table", "title": "", "locator": "rows 1-4", "columns": [{"name": "region", "type": "text", "unit": null}, {"name": "amount", "type": "integer", "unit": null}], "row_count": 3}]','{"organisation": "", "names": [], "years": [], "quarter": null, "kind": ""}','2026-12-27 07:04:02.735226');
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
INSERT INTO "chunks" VALUES(1,1,0,NULL,NULL,'{"text":"Bonus plan\nThe annual bonus is 8% of salary.","section":["Bonus plan"],"page":null,"parts":[{"kind":"heading","start":0,"end":10,"locator":"line 1"},{"kind":"sentence","start":11,"end":44,"locator":"line 3","block":1}],"context":"Bonus plan"}');
INSERT INTO "chunks" VALUES(2,2,0,NULL,NULL,'{"text":"region | amount\nNorth | 10\nSouth | 20\nNorth | 5","section":[],"page":null,"parts":[{"kind":"columns","start":0,"end":15,"locator":"row 1","cells":["region","amount"]},{"kind":"row","start":16,"end":26,"locator":"row 2","cells":["North","10"]},{"kind":"row","start":27,"end":37,"locator":"row 3","cells":["South","20"]},{"kind":"row","start":38,"end":47,"locator":"row 4","cells":["North","5"]}],"context":"sales","columns":["region","amount"]}');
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
INSERT INTO "collections" VALUES(2,'default','legal','["group:hr"]',NULL,1);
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
INSERT INTO "conversations" VALUES('con_b6f3cad294c7bc020123','default','user:ana','2026-12-27 07:04:06.922261','What is the annual bonus?','2026-12-27 07:04:06.921520',NULL);
CREATE TABLE data_rows (
	build_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_data_rows PRIMARY KEY (build_id, position), 
	CONSTRAINT fk_data_rows_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE
);
INSERT INTO "data_rows" VALUES(2,0,'{"number":2,"values":["North","10"],"originals":["North","10"]}');
INSERT INTO "data_rows" VALUES(2,1,'{"number":3,"values":["South","20"],"originals":["South","20"]}');
INSERT INTO "data_rows" VALUES(2,2,'{"number":4,"values":["North","5"],"originals":["North","5"]}');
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
INSERT INTO "documents" VALUES('doc_7a116b4ef45763b5daa6','default',1,'bonus.md','admin','["group:hr"]',0,NULL,'2026-12-27 07:03:59.366893');
INSERT INTO "documents" VALUES('doc_8c9a347fe451e6d5ad9a','default',1,'sales.csv','admin','["everyone"]',0,NULL,'2026-12-27 07:04:01.843674');
CREATE TABLE drafts (
	run_id VARCHAR NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_drafts PRIMARY KEY (run_id), 
	CONSTRAINT fk_drafts_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE events (
	run_id VARCHAR NOT NULL, 
	id INTEGER NOT NULL, 
	type VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_events PRIMARY KEY (run_id, id), 
	CONSTRAINT fk_events_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "events" VALUES('run_5f96dc8fbb7ebfd53614',1,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_5f96dc8fbb7ebfd53614',2,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_5f96dc8fbb7ebfd53614',3,'progress','{"stage": "storing", "done": 0, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_5f96dc8fbb7ebfd53614',4,'progress','{"stage": "storing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_5f96dc8fbb7ebfd53614',5,'progress','{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_5f96dc8fbb7ebfd53614',6,'end','{"status": "succeeded"}');
INSERT INTO "events" VALUES('run_c76be5d5aeccfcddda1d',1,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_c76be5d5aeccfcddda1d',2,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_c76be5d5aeccfcddda1d',3,'progress','{"stage": "storing", "done": 0, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_c76be5d5aeccfcddda1d',4,'progress','{"stage": "storing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_c76be5d5aeccfcddda1d',5,'progress','{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_c76be5d5aeccfcddda1d',6,'end','{"status": "succeeded"}');
INSERT INTO "events" VALUES('run_5c91a510b10a20c9c87e',1,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_5c91a510b10a20c9c87e',2,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_5c91a510b10a20c9c87e',3,'outline','{"title": "Pay and sales", "headings": ["Bonus", "Sales"]}');
INSERT INTO "events" VALUES('run_5c91a510b10a20c9c87e',4,'progress','{"stage": "writing", "done": 0, "total": 2, "unit": "sections"}');
INSERT INTO "events" VALUES('run_3dd1fcace3876a033d72',1,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_3dd1fcace3876a033d72',2,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_3dd1fcace3876a033d72',3,'progress','{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}');
INSERT INTO "events" VALUES('run_3dd1fcace3876a033d72',4,'sentence','{"index": 0, "text": "The annual bonus is 8% of salary. [1]", "citations": [{"id": "1", "kind": "passage", "quote": "The annual bonus is 8% of salary.", "source": {"document_id": "doc_7a116b4ef45763b5daa6", "key": "bonus.md", "title": "Bonus plan", "version": 1, "section": ["Bonus plan"], "page": null, "boxes": [], "locator": "line 3", "ocr_confidence": null, "model_written": false}, "headings": "", "query": null, "calculation": null}]}');
INSERT INTO "events" VALUES('run_3dd1fcace3876a033d72',5,'end','{"status": "succeeded"}');
INSERT INTO "events" VALUES('run_5c91a510b10a20c9c87e',5,'progress','{"stage": "writing", "done": 1, "total": 2, "unit": "sections"}');
INSERT INTO "events" VALUES('run_5c91a510b10a20c9c87e',6,'progress','{"stage": "writing", "done": 2, "total": 2, "unit": "sections"}');
INSERT INTO "events" VALUES('run_5c91a510b10a20c9c87e',7,'end','{"status": "succeeded"}');
INSERT INTO "events" VALUES('run_787768bd2ff8346c9e7b',1,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_787768bd2ff8346c9e7b',2,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_787768bd2ff8346c9e7b',3,'approval','{"approval_id": "apr_81cee3763d72c76df43c", "run_id": "run_787768bd2ff8346c9e7b", "tool": "send_report", "level": "admin"}');
INSERT INTO "events" VALUES('run_787768bd2ff8346c9e7b',4,'progress','{"stage": "waiting", "done": 0, "total": 1, "unit": "calls"}');
INSERT INTO "events" VALUES('run_787768bd2ff8346c9e7b',5,'status','{"status": "waiting"}');
INSERT INTO "events" VALUES('run_fcd23b7ec31fc47a5e10',1,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_fcd23b7ec31fc47a5e10',2,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_fcd23b7ec31fc47a5e10',3,'progress','{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}');
INSERT INTO "events" VALUES('run_fcd23b7ec31fc47a5e10',4,'sentence','{"index": 0, "text": "The annual bonus is 8% of salary. [1]", "citations": [{"id": "1", "kind": "passage", "quote": "The annual bonus is 8% of salary.", "source": {"document_id": "doc_7a116b4ef45763b5daa6", "key": "bonus.md", "title": "Bonus plan", "version": 1, "section": ["Bonus plan"], "page": null, "boxes": [], "locator": "line 3", "ocr_confidence": null, "model_written": false}, "headings": "", "query": null, "calculation": null}]}');
INSERT INTO "events" VALUES('run_fcd23b7ec31fc47a5e10',5,'end','{"status": "succeeded"}');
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
INSERT INTO "grants" VALUES('doc_7a116b4ef45763b5daa6','user:admin');
INSERT INTO "grants" VALUES('doc_7a116b4ef45763b5daa6','group:hr');
INSERT INTO "grants" VALUES('doc_8c9a347fe451e6d5ad9a','user:admin');
INSERT INTO "grants" VALUES('doc_8c9a347fe451e6d5ad9a','everyone');
CREATE TABLE keys (
	sha256 VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_keys PRIMARY KEY (sha256), 
	CONSTRAINT fk_keys_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
INSERT INTO "keys" VALUES('a9ffd2a40acc4d0bfe84843aaa436d77b42e61ed144228312aaf59634a3b3864','usr_b582642fef3efb1c588d','2026-12-27 07:04:02.847029');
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
INSERT INTO "reports" VALUES('rep_c7e2d22daed75d4e5ba3','default','user:ana','run_5c91a510b10a20c9c87e','Pay and sales','{"title":"Pay and sales","day":"2026-12-27","sections":[{"heading":"Bonus","text":"The annual bonus is 8% of salary. [1]"},{"heading":"Sales","tables":[{"result":{"sql":"SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1","columns":[{"name":"region","type":"text"},{"name":"total","type":"integer"}],"rows":[["North",15],["South",20]],"truncated":false,"sources":[{"document_id":"doc_8c9a347fe451e6d5ad9a","key":"sales.csv","title":"sales","version":1,"section":[],"page":null,"boxes":[],"locator":"rows 1-4"}]},"citation_id":"2"}]}],"citations":[{"id":"1","quote":"The annual bonus is 8% of salary.","source":{"document_id":"doc_7a116b4ef45763b5daa6","key":"bonus.md","title":"Bonus plan","version":1,"section":["Bonus plan"],"page":null,"boxes":[],"locator":"line 3"}},{"id":"2","kind":"query","quote":"region | total\nNorth | 15\nSouth | 20","source":{"document_id":"doc_8c9a347fe451e6d5ad9a","key":"sales.csv","title":"sales","version":1,"section":[],"page":null,"boxes":[],"locator":"rows 1-4"},"query":{"sql":"SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1","columns":[{"name":"region","type":"text"},{"name":"total","type":"integer"}],"rows":[["North",15],["South",20]],"truncated":false,"sources":[{"document_id":"doc_8c9a347fe451e6d5ad9a","key":"sales.csv","title":"sales","version":1,"section":[],"page":null,"boxes":[],"locator":"rows 1-4"}]}}]}','[["doc_7a116b4ef45763b5daa6", 1], ["doc_8c9a347fe451e6d5ad9a", 1]]','2026-12-27 07:04:06.760633','2126-12-03 07:04:06.760638');
CREATE TABLE run_sources (
	run_id VARCHAR NOT NULL, 
	document_id VARCHAR NOT NULL, 
	version INTEGER NOT NULL, 
	CONSTRAINT pk_run_sources PRIMARY KEY (run_id, document_id, version), 
	CONSTRAINT fk_run_sources_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "run_sources" VALUES('run_3dd1fcace3876a033d72','doc_7a116b4ef45763b5daa6',1);
INSERT INTO "run_sources" VALUES('run_5c91a510b10a20c9c87e','doc_7a116b4ef45763b5daa6',1);
INSERT INTO "run_sources" VALUES('run_5c91a510b10a20c9c87e','doc_8c9a347fe451e6d5ad9a',1);
INSERT INTO "run_sources" VALUES('run_787768bd2ff8346c9e7b','doc_8c9a347fe451e6d5ad9a',1);
INSERT INTO "run_sources" VALUES('run_787768bd2ff8346c9e7b','doc_7a116b4ef45763b5daa6',1);
INSERT INTO "run_sources" VALUES('run_fcd23b7ec31fc47a5e10','doc_7a116b4ef45763b5daa6',1);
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
INSERT INTO "runs" VALUES(1,'run_5f96dc8fbb7ebfd53614','default','user:admin','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}','ingest','succeeded',6,'{"document_id": "doc_7a116b4ef45763b5daa6", "version": 1, "rebuild": false}',NULL,'{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}','{"document_id": "doc_7a116b4ef45763b5daa6", "version": 1}',NULL,NULL,NULL,NULL,'2026-12-27 07:03:59.381298',NULL);
INSERT INTO "runs" VALUES(2,'run_c76be5d5aeccfcddda1d','default','user:admin','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}','ingest','succeeded',7,'{"document_id": "doc_8c9a347fe451e6d5ad9a", "version": 1, "rebuild": false}',NULL,'{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}','{"document_id": "doc_8c9a347fe451e6d5ad9a", "version": 1}',NULL,NULL,NULL,NULL,'2026-12-27 07:04:01.850958',NULL);
INSERT INTO "runs" VALUES(3,'run_5c91a510b10a20c9c87e','default','user:ana','{"name": "ana", "groups": ["hr"], "role": "member", "tenant": "default", "user_id": "usr_b582642fef3efb1c588d"}','report','succeeded',6,'{"asked": {"text": "report", "as_of": null, "collection": null, "documents": null, "top_k": null}, "template": {"title": "Pay and sales", "sections": [{"heading": "Bonus", "text": "", "question": "What is the annual bonus?", "sql": "", "chart": null}, {"heading": "Sales", "text": "", "question": "", "sql": "SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1", "chart": null}], "parameters": {}, "readers": ["everyone"]}, "notify": null}',NULL,'{"stage": "writing", "done": 2, "total": 2, "unit": "sections"}','{"report_id": "rep_c7e2d22daed75d4e5ba3", "title": "Pay and sales", "expires_at": "2126-12-03T07:04:06.760638+00:00", "url": "/v1/reports/rep_c7e2d22daed75d4e5ba3/file", "text": "Bonus\n\nThe annual bonus is 8% of salary. [1]\n\nSales", "citations": [{"id": "1", "kind": "passage", "quote": "The annual bonus is 8% of salary.", "source": {"document_id": "doc_7a116b4ef45763b5daa6", "key": "bonus.md", "title": "Bonus plan", "version": 1, "section": ["Bonus plan"], "page": null, "boxes": [], "locator": "line 3", "ocr_confidence": null, "model_written": false}, "headings": "", "query": null, "calculation": null}, {"id": "2", "kind": "query", "quote": "region | total\nNorth | 15\nSouth | 20", "source": {"document_id": "doc_8c9a347fe451e6d5ad9a", "key": "sales.csv", "title": "sales", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}, "headings": "", "query": {"sql": "SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1", "columns": [{"name": "region", "type": "text", "unit": null, "literal": false}, {"name": "total", "type": "integer", "unit": null, "literal": false}], "rows": [["North", 15], ["South", 20]], "truncated": false, "sources": [{"document_id": "doc_8c9a347fe451e6d5ad9a", "key": "sales.csv", "title": "sales", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}], "notes": []}, "calculation": null}], "conflicts": [], "degraded": []}',NULL,NULL,NULL,'f8139b0a5f01b3ab26c1cd57f3abbdacf0ed6a2774499a78b186b0c499e24fe6','2026-12-27 07:04:02.870275',NULL);
INSERT INTO "runs" VALUES(4,'run_3dd1fcace3876a033d72','default','user:ana','{"name": "ana", "groups": ["hr"], "role": "member", "tenant": "default", "user_id": "usr_b582642fef3efb1c588d"}','answer','succeeded',3,'{"text": "What is the annual bonus?", "as_of": null, "collection": null, "documents": null, "top_k": null}',NULL,'{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}','{"status": "answered", "text": "The annual bonus is 8% of salary. [1]", "citations": [{"id": "1", "kind": "passage", "quote": "The annual bonus is 8% of salary.", "source": {"document_id": "doc_7a116b4ef45763b5daa6", "key": "bonus.md", "title": "Bonus plan", "version": 1, "section": ["Bonus plan"], "page": null, "boxes": [], "locator": "line 3", "ocr_confidence": null, "model_written": false}, "headings": "", "query": null, "calculation": null}], "conflicts": [], "degraded": [], "conversation_id": "", "trace_id": "trc_1ceb38defb9d853183d5", "understood": null, "as_of": null, "choices": [], "model": null, "charts": [], "actions": [], "reports": []}',NULL,NULL,NULL,NULL,'2026-12-27 07:04:02.924255','run_5c91a510b10a20c9c87e');
INSERT INTO "runs" VALUES(5,'run_787768bd2ff8346c9e7b','default','user:ana','{"name": "ana", "groups": ["hr"], "role": "member", "tenant": "default", "user_id": "usr_b582642fef3efb1c588d"}','send','waiting',3,'{"arguments": {"report_id": "rep_c7e2d22daed75d4e5ba3", "destination": "hr", "format": "md"}, "dry_run": false}','{"shelf": {"evidence": [], "findings": [], "charts": [], "sources": [], "has_tables": false, "size": 0}, "opening": 0, "schemas": "", "needs_tool": false, "pointer": [], "rounds": [[{"call": {"id": "1", "name": "send_report", "arguments": "{\"report_id\": \"rep_c7e2d22daed75d4e5ba3\", \"destination\": \"hr\", \"format\": \"md\"}", "carried": {}}, "reply": null, "failed": false, "approval_id": "apr_81cee3763d72c76df43c"}]], "actions": [], "reports": [], "stopped": ""}','{"stage": "waiting", "done": 0, "total": 1, "unit": "calls"}',NULL,NULL,NULL,NULL,'d285ddcf756fa2e87d010e427c3cb1c7a89c11a40607c55f4d8c7dd713b856fd','2026-12-27 07:04:06.821090',NULL);
INSERT INTO "runs" VALUES(6,'run_fcd23b7ec31fc47a5e10','default','user:ana','{"name": "ana", "groups": ["hr"], "role": "member", "tenant": "default", "user_id": "usr_b582642fef3efb1c588d"}','answer','succeeded',3,'{"text": "What is the annual bonus?", "as_of": null, "collection": null, "documents": null, "top_k": null}',NULL,'{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}','{"status": "answered", "text": "The annual bonus is 8% of salary. [1]", "citations": [{"id": "1", "kind": "passage", "quote": "The annual bonus is 8% of salary.", "source": {"document_id": "doc_7a116b4ef45763b5daa6", "key": "bonus.md", "title": "Bonus plan", "version": 1, "section": ["Bonus plan"], "page": null, "boxes": [], "locator": "line 3", "ocr_confidence": null, "model_written": false}, "headings": "", "query": null, "calculation": null}], "conflicts": [], "degraded": [], "conversation_id": "con_b6f3cad294c7bc020123", "trace_id": "trc_a080d02b1326c434e580", "understood": null, "as_of": null, "choices": [], "model": null, "charts": [], "actions": [], "reports": []}',NULL,'con_b6f3cad294c7bc020123',NULL,'241c79a34d72c7f8ee848e98ac2d826d4174427f813f57b27d61682a4ac7ffeb','2026-12-27 07:04:06.922938',NULL);
CREATE TABLE spending (
	day DATE NOT NULL, 
	model VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	tokens BIGINT NOT NULL, 
	dollars FLOAT NOT NULL, 
	CONSTRAINT pk_spending PRIMARY KEY (day, model, tenant)
);
CREATE TABLE templates (
	tenant VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_templates PRIMARY KEY (tenant, name), 
	CONSTRAINT fk_templates_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "templates" VALUES('default','pay','{"title": "Pay and sales", "sections": [{"heading": "Bonus", "text": "", "question": "What is the annual bonus?", "sql": "", "chart": null}, {"heading": "Sales", "text": "", "question": "", "sql": "SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1", "chart": null}], "parameters": {}, "readers": ["everyone"]}');
CREATE TABLE tenants (
	id VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, corpus_version BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_tenants PRIMARY KEY (id)
);
INSERT INTO "tenants" VALUES('default','2026-12-27 07:03:59.332038',6);
CREATE TABLE traces (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	data TEXT NOT NULL, 
	created_at DATETIME NOT NULL, run_id VARCHAR, 
	CONSTRAINT pk_traces PRIMARY KEY (id), 
	CONSTRAINT fk_traces_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "traces" VALUES('trc_1ceb38defb9d853183d5','default','user:ana','{"id":"trc_1ceb38defb9d853183d5","question":"What is the annual bonus?","spans":[{"stage":"understood","milliseconds":0.2,"note":"a whole question"},{"stage":"plan","milliseconds":25.4,"note":"documents chosen: 0; terms expanded: 0"},{"stage":"embed","milliseconds":0.1},{"stage":"keywords","milliseconds":0.4,"candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null,"score":2.4828}]},{"stage":"permitted","milliseconds":7.2},{"stage":"fused","milliseconds":0.4,"candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null,"score":0.016393}]},{"stage":"reranked","milliseconds":315.2,"candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null,"score":0.99897}],"note":"candidates read: 1"},{"stage":"context","milliseconds":7.1,"candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null,"score":0.99897}]},{"stage":"quoted","milliseconds":850.9,"candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null}]},{"stage":"conflicts"},{"stage":"route","milliseconds":1.2,"note":"fact, quoted: no chat model is configured"},{"stage":"answered","candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null}]}]}','2026-12-27 07:04:04.247564','run_3dd1fcace3876a033d72');
INSERT INTO "traces" VALUES('trc_a080d02b1326c434e580','default','user:ana','{"id":"trc_a080d02b1326c434e580","question":"What is the annual bonus?","spans":[{"stage":"understood","milliseconds":0.2,"note":"a whole question"},{"stage":"plan","milliseconds":7.6,"note":"documents chosen: 0; terms expanded: 0"},{"stage":"embed","milliseconds":0.1},{"stage":"keywords","milliseconds":4.5,"candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null,"score":2.4828}]},{"stage":"permitted","milliseconds":1.5},{"stage":"fused","milliseconds":0.2,"candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null,"score":0.016393}]},{"stage":"reranked","milliseconds":4.7,"candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null,"score":0.99897}],"note":"candidates read: 1"},{"stage":"context","milliseconds":2.8,"candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null,"score":0.99897}]},{"stage":"quoted","milliseconds":25.2,"candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null}]},{"stage":"conflicts"},{"stage":"route","milliseconds":1.4,"note":"fact, quoted: no chat model is configured"},{"stage":"answered","candidates":[{"document_id":"doc_7a116b4ef45763b5daa6","version":1,"chunk":0,"page":null}]}]}','2026-12-27 07:04:07.002718','run_fcd23b7ec31fc47a5e10');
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
INSERT INTO "users" VALUES('usr_6b9fcfa11c112f331b9c','default','admin','admin','admin','[]',0,'2026-12-27 07:03:59.332906');
INSERT INTO "users" VALUES('usr_b582642fef3efb1c588d','default','ana','ana','member','["hr"]',0,'2026-12-27 07:04:02.839508');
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
INSERT INTO "versions" VALUES(1,'doc_7a116b4ef45763b5daa6',1,'0f96b0e541e5041da9ca87b397c0e92405149fe14a2e6fdad79ea330cdd810eb','0f96b0e541e5041da9ca87b397c0e92405149fe14a2e6fdad79ea330cdd810eb','bonus.md','markdown',48,NULL,0,NULL,'0001-01-01','9999-12-31','ready','run_5f96dc8fbb7ebfd53614',NULL,'2026-12-27 07:03:59.383538');
INSERT INTO "versions" VALUES(2,'doc_8c9a347fe451e6d5ad9a',1,'c573a10600a378e4e3879b150397602b063b3472ee0e4eaab8075d2f293d13e3','c573a10600a378e4e3879b150397602b063b3472ee0e4eaab8075d2f293d13e3','sales.csv','delimited',40,NULL,0,NULL,'0001-01-01','9999-12-31','ready','run_c76be5d5aeccfcddda1d',NULL,'2026-12-27 07:04:01.851321');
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('versions',2);
INSERT INTO "sqlite_sequence" VALUES('builds',2);
INSERT INTO "sqlite_sequence" VALUES('chunks',2);
COMMIT;
