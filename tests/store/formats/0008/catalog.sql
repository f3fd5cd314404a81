PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0008');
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
INSERT INTO "approvals" VALUES('apr_6541d02b1f973e437bb6','run_e73c63bbe0a54ab72e4a','void','c0ae7aa0815094b97638fa0e0dfcdacad107fe6cc8e9d9c3c6b3cb0831d9efbf','{"requested_by": "admin", "level": "user", "why": "you asked to see the plan first", "tool": "plan", "arguments": {"goal": "The goal"}, "preview": "1. [all] Runs a query (query: \"SELECT sum(amount) AS total FROM sales\"). It only reads. If it fails, the task stops.\n2. [one] Runs a query (query: \"SELECT sum(amount) AS total FROM sales WHERE region = ''North''\"). It only reads. If it fails, the task stops.\n3. [last] Runs a query (query: \"SELECT count(*) AS n FROM sales\"), after all, one. It only reads. If it fails, the task stops.", "sources": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "sales.csv", "version": 1, "section": [], "page": null, "boxes": [], "locator": null, "ocr_confidence": null, "model_written": false}, {"document_id": "pbk_c33874b2c97e25390174", "key": "playbook:totals", "title": "playbook:totals", "version": 1, "section": [], "page": null, "boxes": [], "locator": null, "ocr_confidence": null, "model_written": false}], "cannot_be_undone": "A step whose inputs are all shown here is not asked about again, unless it needs an admin.", "decided_by": null, "in_force": ["doc_aa9acbd759f172e4db38 1"]}','2026-12-30 07:47:00.313926',NULL);
INSERT INTO "approvals" VALUES('apr_f8eedf4b7e843029d950','run_e73c63bbe0a54ab72e4a','approved','c0ae7aa0815094b97638fa0e0dfcdacad107fe6cc8e9d9c3c6b3cb0831d9efbf','{"requested_by": "admin", "level": "user", "why": "you asked to see the plan first", "tool": "plan", "arguments": {"goal": "The goal"}, "preview": "1. [all] Runs a query (query: \"SELECT sum(amount) AS total FROM sales\"). It only reads. If it fails, the task stops.\n2. [one] Runs a query (query: \"SELECT sum(amount) AS total FROM sales WHERE region = ''North''\"). It only reads. If it fails, the task stops.\n3. [last] Runs a query (query: \"SELECT count(*) AS n FROM sales\"), after all, one. It only reads. If it fails, the task stops.", "sources": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "sales.csv", "version": 1, "section": [], "page": null, "boxes": [], "locator": null, "ocr_confidence": null, "model_written": false}, {"document_id": "pbk_c33874b2c97e25390174", "key": "playbook:totals", "title": "playbook:totals", "version": 1, "section": [], "page": null, "boxes": [], "locator": null, "ocr_confidence": null, "model_written": false}], "cannot_be_undone": "A step whose inputs are all shown here is not asked about again, unless it needs an admin.", "decided_by": null, "in_force": ["doc_aa9acbd759f172e4db38 1"]}','2026-12-30 07:47:00.369520','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}');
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
	run_id VARCHAR, hash VARCHAR DEFAULT '' NOT NULL, request_id VARCHAR, 
	CONSTRAINT pk_audit PRIMARY KEY (id), 
	CONSTRAINT fk_audit_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "audit" VALUES(1,'default','admin','document','doc_aa9acbd759f172e4db38','added','version 1, authority 0, for everyone','ff0ebb4ca20a9a402f801553b7545ac4cd13f89a4d662a8a49ba683fc3a786b1','2026-12-29 07:46:53.989899',NULL,'5c9ee83c90c2fa4a66f26d35870da41a5fd63b59bc5b2f71944077a6fc72d51e',NULL);
INSERT INTO "audit" VALUES(2,'default','admin','call','sql','allow','it only reads','c9d5998a002583e97a0a7a898c159e59a7542c9bbadfcf80e51e679f9b9cad32','2026-12-29 07:46:59.502278','run_1a1d76c7b5590d2398a7','5286ddecf9f9e0d158d13680e8dd84772a1a7337e15cff258a7762dccfa48252',NULL);
INSERT INTO "audit" VALUES(3,'default','admin','lesson','les_f7ccebfbdc395be2f8d6','proposed','','','2026-12-29 07:46:59.994246',NULL,'8779c7e2429892f5ac37ede1f0b32f78bd7a61947aba45b96b484d4579fe05f1',NULL);
INSERT INTO "audit" VALUES(4,'default','admin','lesson','les_f7ccebfbdc395be2f8d6','approve','','','2026-12-29 07:47:00.005284',NULL,'2edcf55882a173ae53b30f30795578cd7d0c8e9005bc5824172e364d7d3b41a3',NULL);
INSERT INTO "audit" VALUES(5,'default','admin','playbook','totals version 1','added','for group:sales','','2026-12-29 07:47:00.030600',NULL,'8fc50ccad75e7d0244faa60794a6be7c7caf661d01d59dd9239728a1d26b063d',NULL);
INSERT INTO "audit" VALUES(6,'default','admin','connection','desk','connected','desk','','2026-12-29 07:47:00.034361',NULL,'0d152e1c875578f29c4a2893a302a43aab9bef93531e64a9a7be17a03bd0afb6',NULL);
INSERT INTO "audit" VALUES(7,'default','admin','handoff','desk','offered','hof_2c23e5588448ca72863d','','2026-12-29 07:47:00.074213','run_1a1d76c7b5590d2398a7','02f63755f09c7a38fe94101b8ecedf926e55b56c35f335d7ebac6338811615c9',NULL);
INSERT INTO "audit" VALUES(8,'default','admin','playbook','totals version 1','named','','','2026-12-29 07:47:00.167302','run_e73c63bbe0a54ab72e4a','c8bef62fcc90810749cc775c687cf29d78357a023ab6fe83d60a66f59ec8b7fb',NULL);
INSERT INTO "audit" VALUES(9,'default','admin','task','run_e73c63bbe0a54ab72e4a','pause','','','2026-12-29 07:47:00.339993','run_e73c63bbe0a54ab72e4a','1969dd44f06727cea4f6557fdd3e1368b3dafb92509e294a860785c0c38dd7bd',NULL);
INSERT INTO "audit" VALUES(10,'default','citewell','approval','plan','void','its plan was steered','c0ae7aa0815094b97638fa0e0dfcdacad107fe6cc8e9d9c3c6b3cb0831d9efbf','2026-12-29 07:47:00.341247','run_e73c63bbe0a54ab72e4a','83cb31a487b3a921dd1bb5b68c70da10a3cfeba01dca83753ffae1e8e10b9d54',NULL);
INSERT INTO "audit" VALUES(11,'default','admin','approval','plan','approved','','c0ae7aa0815094b97638fa0e0dfcdacad107fe6cc8e9d9c3c6b3cb0831d9efbf','2026-12-29 07:47:00.391170','run_e73c63bbe0a54ab72e4a','f6b989397d4afe6ca2ea0164d6764c7d1ed669561f1d07827617ccb8492d3e62',NULL);
INSERT INTO "audit" VALUES(12,'default','admin','call','sql','allow','it only reads','c9d5998a002583e97a0a7a898c159e59a7542c9bbadfcf80e51e679f9b9cad32','2026-12-29 07:47:00.463547','run_e73c63bbe0a54ab72e4a','38d4bb6f542801c3a482d52b5ef782b9491e28992588468e54ed2a3a2380ce35',NULL);
INSERT INTO "audit" VALUES(13,'default','admin','call','sql','allow','it only reads','188d9bddca1d809ce19908cfc8806507e4dfa9b076910a475f818e15466e991a','2026-12-29 07:47:00.467935','run_e73c63bbe0a54ab72e4a','16411887436f870833940c0ea6882c26409172744282eee914a81dc19c034f0d',NULL);
CREATE TABLE blocks (
	build_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_blocks PRIMARY KEY (build_id, position), 
	CONSTRAINT fk_blocks_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE
);
INSERT INTO "blocks" VALUES(1,0,'{"kind":"table","text":"Region | Amount\nNorth | 100\nSouth | 200\nNorth | 50","locator":"rows 1-4","lines":[{"start":0,"end":15,"locator":"row 1"},{"start":16,"end":27,"locator":"row 2"},{"start":28,"end":39,"locator":"row 3"},{"start":40,"end":50,"locator":"row 4"}],"cells":[{"row":0,"col":0,"text":"Region"},{"row":0,"col":1,"text":"Amount"},{"row":1,"col":0,"text":"North"},{"row":1,"col":1,"text":"100"},{"row":2,"col":0,"text":"South"},{"row":2,"col":1,"text":"200"},{"row":3,"col":0,"text":"North"},{"row":3,"col":1,"text":"50"}],"header_rows":1}');
CREATE TABLE budgets (
	run_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	most FLOAT NOT NULL, 
	spent FLOAT NOT NULL, 
	CONSTRAINT pk_budgets PRIMARY KEY (run_id, name), 
	CONSTRAINT fk_budgets_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "budgets" VALUES('run_1a1d76c7b5590d2398a7','steps',12.0,2.0);
INSERT INTO "budgets" VALUES('run_1a1d76c7b5590d2398a7','tool_calls',24.0,1.0);
INSERT INTO "budgets" VALUES('run_1a1d76c7b5590d2398a7','tokens',150000.0,300.0);
INSERT INTO "budgets" VALUES('run_1a1d76c7b5590d2398a7','dollars',1.0,0.0);
INSERT INTO "budgets" VALUES('run_1a1d76c7b5590d2398a7','seconds',900.0,1.6787244589995680144e+00);
INSERT INTO "budgets" VALUES('run_e73c63bbe0a54ab72e4a','steps',36.0,1.0);
INSERT INTO "budgets" VALUES('run_e73c63bbe0a54ab72e4a','tool_calls',72.0,2.0);
INSERT INTO "budgets" VALUES('run_e73c63bbe0a54ab72e4a','tokens',450000.0,150.0);
INSERT INTO "budgets" VALUES('run_e73c63bbe0a54ab72e4a','dollars',1.0,0.0);
INSERT INTO "budgets" VALUES('run_e73c63bbe0a54ab72e4a','seconds',2700.0,1.2658867859991005389e+00);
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
INSERT INTO "builds" VALUES(1,1,1,0,'2','1','','s',NULL,'[]','[{"name": "Table", "title": "", "locator": "rows 1-4", "columns": [{"name": "Region", "type": "text", "unit": null}, {"name": "Amount", "type": "integer", "unit": null}], "row_count": 3}]','{"organisation": "", "names": [], "years": [], "quarter": null, "kind": ""}','2026-12-29 07:46:56.791226');
CREATE TABLE cases (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	created_at DATETIME NOT NULL, owner VARCHAR DEFAULT '' NOT NULL, 
	CONSTRAINT pk_cases PRIMARY KEY (id), 
	CONSTRAINT fk_cases_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_cases_run_id UNIQUE (run_id)
);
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
INSERT INTO "chunks" VALUES(1,1,0,NULL,NULL,'{"text":"Region | Amount\nNorth | 100\nSouth | 200\nNorth | 50","section":[],"page":null,"parts":[{"kind":"columns","start":0,"end":15,"locator":"row 1","cells":["Region","Amount"]},{"kind":"row","start":16,"end":27,"locator":"row 2","cells":["North","100"]},{"kind":"row","start":28,"end":39,"locator":"row 3","cells":["South","200"]},{"kind":"row","start":40,"end":50,"locator":"row 4","cells":["North","50"]}],"context":"s","columns":["Region","Amount"]}');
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
CREATE TABLE connections (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	audience VARCHAR NOT NULL, 
	secret VARCHAR NOT NULL, 
	readers JSON NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_connections PRIMARY KEY (id), 
	CONSTRAINT uq_connections_tenant_name UNIQUE (tenant, name), 
	CONSTRAINT fk_connections_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "connections" VALUES('con_b7cd6718080fa01e0227','default','desk','group:sales','','["everyone"]','{"kind": "desk", "url": "", "has_key": false, "description": "", "tools": [], "checked_at": "2026-12-29T07:47:00.034790Z"}');
CREATE TABLE conversations (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, title VARCHAR DEFAULT '' NOT NULL, updated_at DATETIME, memory JSON, 
	CONSTRAINT pk_conversations PRIMARY KEY (id), 
	CONSTRAINT fk_conversations_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "conversations" VALUES('con_01ee836d07860fa9bd99','default','user:admin','2026-12-29 07:46:56.964444','From now on, keep answers brief. What is the total amount?','2026-12-29 07:46:56.963865',NULL);
INSERT INTO "conversations" VALUES('con_8cbf5e6d6aebde9cecce','default','user:admin','2026-12-29 07:47:00.089027','Add up the North.','2026-12-29 07:47:00.088984',NULL);
CREATE TABLE data_rows (
	build_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_data_rows PRIMARY KEY (build_id, position), 
	CONSTRAINT fk_data_rows_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE
);
INSERT INTO "data_rows" VALUES(1,0,'{"number":2,"values":["North","100"],"originals":["North","100"]}');
INSERT INTO "data_rows" VALUES(1,1,'{"number":3,"values":["South","200"],"originals":["South","200"]}');
INSERT INTO "data_rows" VALUES(1,2,'{"number":4,"values":["North","50"],"originals":["North","50"]}');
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
INSERT INTO "documents" VALUES('doc_aa9acbd759f172e4db38','default',1,'sales.csv','admin','["everyone"]',0,NULL,'2026-12-29 07:46:53.954006');
CREATE TABLE drafts (
	run_id VARCHAR NOT NULL, 
	data TEXT NOT NULL, expires_at DATETIME, 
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
INSERT INTO "events" VALUES('run_54f304b65febea8863e2',1,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_54f304b65febea8863e2',2,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_54f304b65febea8863e2',3,'progress','{"stage": "storing", "done": 0, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_54f304b65febea8863e2',4,'progress','{"stage": "storing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_54f304b65febea8863e2',5,'progress','{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}');
INSERT INTO "events" VALUES('run_54f304b65febea8863e2',6,'end','{"status": "succeeded"}');
INSERT INTO "events" VALUES('run_1a1d76c7b5590d2398a7',1,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_1a1d76c7b5590d2398a7',2,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_1a1d76c7b5590d2398a7',3,'progress','{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}');
INSERT INTO "events" VALUES('run_1a1d76c7b5590d2398a7',4,'progress','{"stage": "calling", "done": 0, "total": 1, "unit": "calls"}');
INSERT INTO "events" VALUES('run_1a1d76c7b5590d2398a7',5,'progress','{"stage": "thinking", "done": 1, "total": 1, "unit": "calls"}');
INSERT INTO "events" VALUES('run_1a1d76c7b5590d2398a7',6,'sentence','{"index": 0, "text": "The total is 350. [1]", "citations": [{"id": "1", "kind": "query", "quote": "total\n350", "source": {"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}, "headings": "", "query": {"sql": "SELECT sum(amount) AS total FROM sales", "columns": [{"name": "total", "type": "integer", "unit": null, "literal": false}], "rows": [[350]], "truncated": false, "sources": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}], "notes": []}, "calculation": null, "lesson": null}]}');
INSERT INTO "events" VALUES('run_1a1d76c7b5590d2398a7',7,'end','{"status": "succeeded"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',1,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',2,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',3,'progress','{"stage": "searched", "done": 1, "total": 2, "unit": "steps"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',4,'plan','{}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',5,'progress','{"stage": "planning", "done": 0, "total": 0, "unit": "steps"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',6,'plan','{}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',7,'progress','{"stage": "working", "done": 0, "total": 3, "unit": "steps"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',8,'approval','{"approval_id": "apr_6541d02b1f973e437bb6", "run_id": "run_e73c63bbe0a54ab72e4a", "tool": "plan", "level": "user"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',9,'progress','{"stage": "waiting", "done": 0, "total": 3, "unit": "steps"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',10,'status','{"status": "waiting"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',11,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',12,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',13,'plan','{}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',14,'progress','{"stage": "working", "done": 0, "total": 3, "unit": "steps"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',15,'approval','{"approval_id": "apr_f8eedf4b7e843029d950", "run_id": "run_e73c63bbe0a54ab72e4a", "tool": "plan", "level": "user"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',16,'progress','{"stage": "waiting", "done": 0, "total": 3, "unit": "steps"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',17,'status','{"status": "waiting"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',18,'status','{"status": "queued"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',19,'status','{"status": "running"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',20,'progress','{"stage": "working", "done": 0, "total": 3, "unit": "steps"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',21,'plan','{}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',22,'progress','{"stage": "working", "done": 2, "total": 3, "unit": "steps"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',23,'progress','{"stage": "waiting", "done": 2, "total": 3, "unit": "steps"}');
INSERT INTO "events" VALUES('run_e73c63bbe0a54ab72e4a',24,'status','{"status": "waiting"}');
CREATE TABLE feedback (
	run_id VARCHAR NOT NULL, 
	helpful BOOLEAN NOT NULL, 
	reason VARCHAR, 
	comment TEXT NOT NULL, 
	CONSTRAINT pk_feedback PRIMARY KEY (run_id), 
	CONSTRAINT fk_feedback_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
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
INSERT INTO "grants" VALUES('doc_aa9acbd759f172e4db38','everyone');
INSERT INTO "grants" VALUES('doc_aa9acbd759f172e4db38','user:admin');
CREATE TABLE handoffs (
	sequence INTEGER NOT NULL, 
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	receiver VARCHAR NOT NULL, 
	audience VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	content JSON, 
	decider VARCHAR, 
	delivery_id VARCHAR, 
	task_id VARCHAR, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_handoffs PRIMARY KEY (sequence), 
	CONSTRAINT uq_handoffs_id UNIQUE (id), 
	CONSTRAINT fk_handoffs_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT fk_handoffs_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "handoffs" VALUES(1,'hof_2c23e5588448ca72863d','default','run_1a1d76c7b5590d2398a7','user:admin','desk','group:sales','offered','{"whole": {"goal": "From now on, keep answers brief. What is the total amount?", "facts": [{"text": "The total is 350.", "evidence_ids": ["1"]}], "guesses": ["It may be late."], "evidence": [{"id": "1", "kind": "query", "quote": "total\n350", "source": {"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}, "headings": "", "query": {"sql": "SELECT sum(amount) AS total FROM sales", "columns": [{"name": "total", "type": "integer", "unit": null, "literal": false}], "rows": [[350]], "truncated": false, "sources": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}], "notes": []}, "calculation": null, "lesson": null}], "actions": [], "failures": [], "risks": [], "next_steps": [], "answered_by": "receiver", "trace_id": "trc_5449fe4232790598f426", "filtered": false}, "bare": {"goal": "From now on, keep answers brief. What is the total amount?", "facts": [], "guesses": ["It may be late."], "evidence": [], "actions": [], "failures": [], "risks": [], "next_steps": [], "answered_by": "receiver", "trace_id": "trc_5449fe4232790598f426", "filtered": true}, "sources": [["doc_aa9acbd759f172e4db38", 1]], "reason": "", "reply": ""}',NULL,NULL,NULL,'2026-12-29 07:47:00.054060');
CREATE TABLE key_uploads (
	run_id VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	started BOOLEAN NOT NULL, 
	CONSTRAINT pk_key_uploads PRIMARY KEY (run_id, user_id, name), 
	CONSTRAINT fk_key_uploads_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_key_uploads_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
CREATE TABLE keys (
	sha256 VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, id VARCHAR DEFAULT '' NOT NULL, name VARCHAR DEFAULT '' NOT NULL, expires_at DATETIME, scopes JSON, 
	CONSTRAINT pk_keys PRIMARY KEY (sha256), 
	CONSTRAINT fk_keys_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
CREATE TABLE lesson_sources (
	lesson_id VARCHAR NOT NULL, 
	document_id VARCHAR NOT NULL, 
	version INTEGER NOT NULL, 
	CONSTRAINT pk_lesson_sources PRIMARY KEY (lesson_id, document_id, version), 
	CONSTRAINT fk_lesson_sources_lesson_id FOREIGN KEY(lesson_id) REFERENCES lessons (id) ON DELETE CASCADE
);
INSERT INTO "lesson_sources" VALUES('les_f7ccebfbdc395be2f8d6','doc_aa9acbd759f172e4db38',1);
CREATE TABLE lessons (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	readers JSON NOT NULL, 
	data JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_lessons PRIMARY KEY (id), 
	CONSTRAINT fk_lessons_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "lessons" VALUES('les_f7ccebfbdc395be2f8d6','default','user:admin','live','["everyone"]','{"id": "les_f7ccebfbdc395be2f8d6", "kind": "definition", "text": "An amount is before tax.", "question": "From now on, keep answers brief. What is the total amount?", "run_id": "run_1a1d76c7b5590d2398a7", "sources": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "sales.csv", "version": 1, "section": [], "page": null, "boxes": [], "locator": null, "ocr_confidence": null, "model_written": false}], "versions": {"multilingual_check_model": "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7", "check_model": "none", "multilingual_rerank_model": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "reader_model": "none", "embedding_model": "none", "rerank_model": "cross-encoder/ms-marco-MiniLM-L6-v2", "citewell": "0.1.0", "index": "parser 2, analyzer 1, vectors none", "policy": "balanced-2e8e255a", "prompts": "1ca9467be66a", "chat_model": "scripted"}, "status": "live", "proposed_by": "admin", "created_at": "2026-12-29T07:46:59.985056Z", "confirmed_at": "2026-12-29T07:46:59.999491Z", "reason": "", "corrects": null, "replay_id": null, "weight": 1.0, "fading": [], "in_use": false, "used_by": [], "in_force": ["doc_aa9acbd759f172e4db38 1"]}','2026-12-29 07:46:59.993406');
CREATE TABLE marks (
	kind VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	CONSTRAINT pk_marks PRIMARY KEY (kind, subject)
);
CREATE TABLE model_traces (
	id INTEGER NOT NULL, 
	run_id VARCHAR NOT NULL, 
	data TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_model_traces PRIMARY KEY (id), 
	CONSTRAINT fk_model_traces_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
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
CREATE TABLE orders (
	id INTEGER NOT NULL, 
	run_id VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	taken BOOLEAN NOT NULL, 
	CONSTRAINT pk_orders PRIMARY KEY (id), 
	CONSTRAINT fk_orders_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "orders" VALUES(1,'run_e73c63bbe0a54ab72e4a','{"action": "pause", "step": "last", "text": "", "parameters": {}}',1);
CREATE TABLE phrases (
	build_id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	meaning VARCHAR NOT NULL, 
	CONSTRAINT pk_phrases PRIMARY KEY (build_id, "key", meaning), 
	CONSTRAINT fk_phrases_build_id FOREIGN KEY(build_id) REFERENCES builds (id) ON DELETE CASCADE
);
CREATE TABLE plans (
	run_id VARCHAR NOT NULL, 
	data JSON NOT NULL, waits_until DATETIME, 
	CONSTRAINT pk_plans PRIMARY KEY (run_id), 
	CONSTRAINT fk_plans_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "plans" VALUES('run_e73c63bbe0a54ab72e4a','{"run_id": "run_e73c63bbe0a54ab72e4a", "goal": "The goal", "parameters": {"region": "North"}, "steps": [{"id": "all", "title": "Step all", "tool": "sql", "inputs": {"query": "SELECT sum(amount) AS total FROM sales"}, "output": "", "granularity": "", "effect": "read", "after": [], "on_failure": "stop", "words": "Runs a query (query: \"SELECT sum(amount) AS total FROM sales\"). It only reads. If it fails, the task stops.", "status": "done", "paused": false, "attempts": 1, "detail": "", "undoes": null}, {"id": "one", "title": "Step one", "tool": "sql", "inputs": {"query": "SELECT sum(amount) AS total FROM sales WHERE region = ''North''"}, "output": "", "granularity": "", "effect": "read", "after": [], "on_failure": "stop", "words": "Runs a query (query: \"SELECT sum(amount) AS total FROM sales WHERE region = ''North''\"). It only reads. If it fails, the task stops.", "status": "done", "paused": false, "attempts": 1, "detail": "", "undoes": null}, {"id": "last", "title": "Step last", "tool": "sql", "inputs": {"query": "SELECT count(*) AS n FROM sales"}, "output": "", "granularity": "", "effect": "read", "after": ["all", "one"], "on_failure": "stop", "words": "Runs a query (query: \"SELECT count(*) AS n FROM sales\"), after all, one. It only reads. If it fails, the task stops.", "status": "pending", "paused": true, "attempts": 0, "detail": "", "undoes": null}], "changes": [{"created_at": "2026-12-29T07:47:00.297866Z", "cause": "planned", "reason": "It is the first plan.", "steps": ["all", "one", "last"], "vetoes": []}], "playbook": "totals", "candidates": [], "question": null, "paused": false, "closed": false}','2126-12-05 07:47:01.715745');
CREATE TABLE playbook_versions (
	playbook_id VARCHAR NOT NULL, 
	number INTEGER NOT NULL, 
	heading JSON NOT NULL, 
	files JSON NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_playbook_versions PRIMARY KEY (playbook_id, number), 
	CONSTRAINT fk_playbook_versions_playbook_id FOREIGN KEY(playbook_id) REFERENCES playbooks (id) ON DELETE CASCADE
);
INSERT INTO "playbook_versions" VALUES('pbk_c33874b2c97e25390174',1,'{"description": "Adds up a region''s sales.", "manual": false, "tools": ["sql"], "resources": ["notes.md"]}','{"SKILL.md": "---\nname: totals\ndescription: Adds up a region''s sales.\nallowed-tools: sql\n---\nQuery the table.", "notes.md": "Amounts are euros."}','2026-12-29 07:47:00.027204');
CREATE TABLE playbooks (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	readers JSON NOT NULL, 
	version INTEGER NOT NULL, 
	CONSTRAINT pk_playbooks PRIMARY KEY (id), 
	CONSTRAINT uq_playbooks_tenant_name UNIQUE (tenant, name), 
	CONSTRAINT fk_playbooks_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "playbooks" VALUES('pbk_c33874b2c97e25390174','default','totals','["group:sales"]',1);
CREATE TABLE preferences (
	name VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_preferences PRIMARY KEY (name)
);
INSERT INTO "preferences" VALUES('installation','{"id": "953d2f930f9a", "owner": "3837358be22247f7", "has_files": true}');
CREATE TABLE quotas (
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_quotas PRIMARY KEY (tenant, owner), 
	CONSTRAINT fk_quotas_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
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
INSERT INTO "run_sources" VALUES('run_1a1d76c7b5590d2398a7','doc_aa9acbd759f172e4db38',1);
INSERT INTO "run_sources" VALUES('run_e73c63bbe0a54ab72e4a','doc_aa9acbd759f172e4db38',1);
INSERT INTO "run_sources" VALUES('run_e73c63bbe0a54ab72e4a','pbk_c33874b2c97e25390174',1);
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
	created_at DATETIME NOT NULL, parent_id VARCHAR, holder VARCHAR, since DATETIME, held_until DATETIME, origin JSON, 
	CONSTRAINT pk_runs PRIMARY KEY (sequence), 
	CONSTRAINT fk_runs_conversation_id FOREIGN KEY(conversation_id) REFERENCES conversations (id) ON DELETE CASCADE, 
	CONSTRAINT fk_runs_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_runs_id UNIQUE (id), 
	CONSTRAINT uq_runs_tenant_owner_idempotency_key UNIQUE (tenant, owner, idempotency_key)
);
INSERT INTO "runs" VALUES(1,'run_54f304b65febea8863e2','default','user:admin','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}','ingest','succeeded',7,'{"document_id": "doc_aa9acbd759f172e4db38", "version": 1, "rebuild": false}',NULL,'{"stage": "indexing", "done": 1, "total": 1, "unit": "chunks"}','{"document_id": "doc_aa9acbd759f172e4db38", "version": 1}',NULL,NULL,NULL,NULL,'2026-12-29 07:46:53.973850',NULL,NULL,'2026-12-29 07:46:56.926422',NULL,'{"request_id": null}');
INSERT INTO "runs" VALUES(2,'run_1a1d76c7b5590d2398a7','default','user:admin','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}','agent','succeeded',5,'{"text": "From now on, keep answers brief. What is the total amount?", "as_of": null, "collection": null, "documents": null, "top_k": null}',NULL,'{"stage": "thinking", "done": 1, "total": 1, "unit": "calls"}','{"status": "answered", "text": "The total is 350. [1]", "citations": [{"id": "1", "kind": "query", "quote": "total\n350", "source": {"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}, "headings": "", "query": {"sql": "SELECT sum(amount) AS total FROM sales", "columns": [{"name": "total", "type": "integer", "unit": null, "literal": false}], "rows": [[350]], "truncated": false, "sources": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}], "notes": []}, "calculation": null, "lesson": null}], "conflicts": [], "degraded": [], "conversation_id": "con_01ee836d07860fa9bd99", "trace_id": "trc_5449fe4232790598f426", "understood": null, "as_of": null, "choices": [], "model": "scripted", "charts": [], "actions": [], "reports": []}',NULL,'con_01ee836d07860fa9bd99',NULL,'21231f642959d96175e87ffcbd06fb39cf2e7e24bcd8b12a3073b7e264b32acc','2026-12-29 07:46:56.964821',NULL,NULL,'2026-12-29 07:46:59.944731',NULL,'{"request_id": null}');
INSERT INTO "runs" VALUES(3,'run_e73c63bbe0a54ab72e4a','default','user:admin','{"name": "admin", "groups": [], "role": "admin", "tenant": "default", "user_id": null}','task','waiting',19,'{"text": "Add up the North.", "as_of": null, "collection": null, "documents": null, "top_k": null, "playbook": "totals", "review": true}','{"format": 2, "understood": {"question": "Add up the North.", "follows": false, "about": "", "history": {"memory": {"through": 0, "goal": "", "prohibitions": [], "preferences": ["Keep answers brief."], "identifiers": [], "intended": [], "failures": [], "done": [], "last_question": ""}, "turns": [], "sources": []}}, "trace": {"id": "trc_9351706eba041f46ccd9", "question": "Add up the North.", "spans": [{"stage": "understood", "started": 1798530420.0997, "milliseconds": 0.2, "candidates": [], "note": "a whole question"}, {"stage": "plan", "started": 1798530420.1003, "milliseconds": 2.2, "candidates": [], "note": "documents chosen: 0; terms expanded: 0"}, {"stage": "embed", "started": 1798530420.1026, "milliseconds": 0.1, "candidates": [], "note": ""}, {"stage": "keywords", "started": 1798530420.103, "milliseconds": 0.3, "candidates": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "", "version": 1, "chunk": 0, "page": null, "score": 0.53466, "dropped": null}], "note": ""}, {"stage": "permitted", "started": 1798530420.1032, "milliseconds": 5.0, "candidates": [], "note": ""}, {"stage": "fused", "started": 1798530420.1082, "milliseconds": 0.2, "candidates": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "", "version": 1, "chunk": 0, "page": null, "score": 0.016393, "dropped": null}], "note": ""}, {"stage": "reranked", "started": 1798530420.1119, "milliseconds": 8.8, "candidates": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "", "version": 1, "chunk": 0, "page": null, "score": 0.41324, "dropped": null}], "note": "candidates read: 1"}, {"stage": "context", "started": 1798530420.1207, "milliseconds": 1.8, "candidates": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "", "version": 1, "chunk": 0, "page": null, "score": 0.41324, "dropped": null}], "note": ""}, {"stage": "quoted", "started": 1798530420.1225, "milliseconds": 13.2, "candidates": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "", "version": 1, "chunk": 0, "page": null, "score": null, "dropped": null}, {"document_id": "doc_aa9acbd759f172e4db38", "key": "", "version": 1, "chunk": 0, "page": null, "score": null, "dropped": null}], "note": ""}, {"stage": "conflicts", "started": 1798530420.1357, "milliseconds": 0.1, "candidates": [], "note": ""}, {"stage": "route", "started": 1798530420.1383, "milliseconds": 3.7, "candidates": [], "note": "tools, by the strong model: the request is for an agent"}, {"stage": "playbook", "started": 1798530420.1656, "milliseconds": 0.7, "candidates": [], "note": "totals, of: totals"}, {"stage": "vetted", "started": 1798530420.2144, "milliseconds": 83.4, "candidates": [], "note": ""}, {"stage": "tools", "started": 1798530420.4688, "milliseconds": 1236.4, "candidates": [], "note": "sql, sql"}], "degraded": [], "drafts": {"searched": [], "calls": [{"model": "scripted", "prompt": "plan-38b77dbd", "draft": "{\"goal\": \"The goal\", \"parameters\": {\"region\": \"North\"}, \"steps\": [{\"id\": \"all\", \"title\": \"Step all\", \"tool\": \"sql\", \"inputs\": {\"query\": \"SELECT sum(amount) AS total FROM sales\"}, \"after\": [], \"on_failure\": \"stop\", \"granularity\": \"\", \"effect\": \"read\"}, {\"id\": \"one\", \"title\": \"Step one\", \"tool\": \"sql\", \"inputs\": {\"query\": \"SELECT sum(amount) AS total FROM sales WHERE region = ''{region}''\"}, \"after\": [], \"on_failure\": \"stop\", \"granularity\": \"\", \"effect\": \"read\"}, {\"id\": \"last\", \"title\": \"Step last\", \"tool\": \"sql\", \"inputs\": {\"query\": \"SELECT count(*) AS n FROM sales\"}, \"after\": [\"all\", \"one\"], \"on_failure\": \"stop\", \"granularity\": \"\", \"effect\": \"read\"}], \"resources\": []}", "failure": "", "milliseconds": 29.4, "input_tokens": 120, "output_tokens": 30, "dollars": 0.0, "verdicts": []}]}, "request_id": null}, "route": {"kind": "tools", "start": "strong", "why": "the request is for an agent"}, "strict": false, "findings": [], "outline": null, "ready": null, "work": {"shelf": {"evidence": [{"id": "1", "score": 1.0, "relevance": null, "hit": -860756507, "passages": [{"id": -860756507, "build_id": 0, "position": 0, "chunk": {"text": "total\n350", "section": [], "page": null, "parts": [{"kind": "columns", "start": 0, "end": 5, "boxes": [], "locator": null, "block": 0, "bound": false, "cells": ["total"], "ocr_confidence": null, "model_written": false}, {"kind": "row", "start": 6, "end": 9, "boxes": [], "locator": null, "block": 0, "bound": false, "cells": ["350"], "ocr_confidence": null, "model_written": false}], "context": "", "columns": ["total"], "caption": "", "summarises": 0}, "document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "made": {"kind": "query", "source": {"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}, "query": {"sql": "SELECT sum(amount) AS total FROM sales", "columns": [{"name": "total", "type": "integer", "unit": null, "literal": false}], "rows": [[350]], "truncated": false, "sources": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}], "notes": []}, "calculation": null, "lesson": null, "columns": "Amount"}}], "tokens": 0}, {"id": "2", "score": 1.0, "relevance": null, "hit": -3087291940, "passages": [{"id": -3087291940, "build_id": 0, "position": 0, "chunk": {"text": "total\n150", "section": [], "page": null, "parts": [{"kind": "columns", "start": 0, "end": 5, "boxes": [], "locator": null, "block": 0, "bound": false, "cells": ["total"], "ocr_confidence": null, "model_written": false}, {"kind": "row", "start": 6, "end": 9, "boxes": [], "locator": null, "block": 0, "bound": false, "cells": ["150"], "ocr_confidence": null, "model_written": false}], "context": "", "columns": ["total"], "caption": "", "summarises": 0}, "document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "made": {"kind": "query", "source": {"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}, "query": {"sql": "SELECT sum(amount) AS total FROM sales WHERE region = ''North''", "columns": [{"name": "total", "type": "integer", "unit": null, "literal": false}], "rows": [[150]], "truncated": false, "sources": [{"document_id": "doc_aa9acbd759f172e4db38", "key": "sales.csv", "title": "s", "version": 1, "section": [], "page": null, "boxes": [], "locator": "rows 1-4", "ocr_confidence": null, "model_written": false}], "notes": []}, "calculation": null, "lesson": null, "columns": "Region Amount"}}], "tokens": 0}], "findings": [], "charts": [], "sources": [["doc_aa9acbd759f172e4db38", 1], ["pbk_c33874b2c97e25390174", 1]], "has_tables": true, "size": 2}, "opening": 0, "schemas": "TABLE sales -- sales.csv; 3 rows\n  Region text -- e.g. ''North'', ''South''\n  Amount integer -- e.g. 100, 200, 50", "notes": ["<playbook>\nQuery the table.\n\nIts resources: notes.md.\n</playbook>"], "needs_tool": true, "pointer": [], "rounds": [], "actions": [], "reports": [], "stopped": ""}, "task": {"goal": "The goal", "parameters": {"region": "North"}, "jobs": [{"step": {"id": "all", "title": "Step all", "tool": "sql", "inputs": {"query": "SELECT sum(amount) AS total FROM sales"}, "output": "", "granularity": "", "effect": "read", "after": [], "on_failure": "stop"}, "status": "done", "use": {"call": {"id": "tZgAIQozp", "name": "sql", "arguments": "{\"query\": \"SELECT sum(amount) AS total FROM sales\"}", "carried": {}}, "reply": "<result id=\"1\" of=\"query\" source=\"s\">\ntotal\n350\n</result>", "failed": false, "approval_id": null, "code": "", "detail": "", "output": "1", "evidence": ["1"], "sources": [["doc_aa9acbd759f172e4db38", 1]]}, "paused": false, "is_dropped": false, "attempts": 1, "has_retried": false, "detail": "", "mistake": "", "undoes": null, "read_at": "2026-12-29T07:47:01.707408Z", "in_force": ["doc_aa9acbd759f172e4db38 1"], "digest": "7117d4a553eef93d5c039f586aeecbca8682fa34f1c0b3023a9206489c2bfdf6", "stale": ""}, {"step": {"id": "one", "title": "Step one", "tool": "sql", "inputs": {"query": "SELECT sum(amount) AS total FROM sales WHERE region = ''{region}''"}, "output": "", "granularity": "", "effect": "read", "after": [], "on_failure": "stop"}, "status": "done", "use": {"call": {"id": "NS8UAiukf", "name": "sql", "arguments": "{\"query\": \"SELECT sum(amount) AS total FROM sales WHERE region = ''North''\"}", "carried": {}}, "reply": "<result id=\"2\" of=\"query\" source=\"s\">\ntotal\n150\n</result>", "failed": false, "approval_id": null, "code": "", "detail": "", "output": "2", "evidence": ["2"], "sources": [["doc_aa9acbd759f172e4db38", 1]]}, "paused": false, "is_dropped": false, "attempts": 1, "has_retried": false, "detail": "", "mistake": "", "undoes": null, "read_at": "2026-12-29T07:47:01.708211Z", "in_force": ["doc_aa9acbd759f172e4db38 1"], "digest": "2692153072ae8474b7588f4dca3ca0e26451dea4566a13ac248ae086f48a885d", "stale": ""}, {"step": {"id": "last", "title": "Step last", "tool": "sql", "inputs": {"query": "SELECT count(*) AS n FROM sales"}, "output": "", "granularity": "", "effect": "read", "after": ["all", "one"], "on_failure": "stop"}, "status": "pending", "use": null, "paused": true, "is_dropped": false, "attempts": 0, "has_retried": false, "detail": "", "mistake": "", "undoes": null, "read_at": null, "in_force": [], "digest": "", "stale": ""}], "changes": [{"created_at": "2026-12-29T07:47:00.297866Z", "cause": "planned", "reason": "It is the first plan.", "steps": ["all", "one", "last"], "vetoes": []}], "effects": [], "is_routed": true, "candidates": [], "playbook": {"id": "pbk_c33874b2c97e25390174", "name": "totals", "version": 1, "tools": ["sql"], "loaded": []}, "wishes": [], "to_plan": "", "feedback": [], "failed_tools": [], "rounds": 0, "replans": 0, "approved": [], "approval_id": null, "question": null, "paused": false, "has_waited": true, "gave_up": "", "is_wound_up": false, "closed": false}, "pointer": [], "asks_back": "", "choices": [], "consulted": [], "composition": {"pieces": []}, "corpus": 3, "parts_done": 0, "model": null}','{"stage": "waiting", "done": 2, "total": 3, "unit": "steps"}',NULL,NULL,'con_8cbf5e6d6aebde9cecce',NULL,'e92beea92200b8f91e343896c04a663e583e9379bdb3df29be922b9a6ffddff0','2026-12-29 07:47:00.089273',NULL,NULL,'2026-12-29 07:47:01.722211',NULL,'{"request_id": null}');
CREATE TABLE sessions (
	digest VARCHAR NOT NULL, 
	user_id VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT pk_sessions PRIMARY KEY (digest), 
	CONSTRAINT fk_sessions_user_id FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE
);
CREATE TABLE spending (
	day DATE NOT NULL, 
	model VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	tokens BIGINT NOT NULL, 
	dollars FLOAT NOT NULL, 
	CONSTRAINT pk_spending PRIMARY KEY (day, model, tenant)
);
INSERT INTO "spending" VALUES('2026-12-29','scripted','default',450,0.0);
CREATE TABLE templates (
	tenant VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_templates PRIMARY KEY (tenant, name), 
	CONSTRAINT fk_templates_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
CREATE TABLE tenants (
	id VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, corpus_version BIGINT DEFAULT '0' NOT NULL, audit_head VARCHAR DEFAULT '' NOT NULL, 
	CONSTRAINT pk_tenants PRIMARY KEY (id)
);
INSERT INTO "tenants" VALUES('default','2026-12-29 07:46:53.887686',3,'16411887436f870833940c0ea6882c26409172744282eee914a81dc19c034f0d');
CREATE TABLE traces (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	data TEXT NOT NULL, 
	created_at DATETIME NOT NULL, run_id VARCHAR, 
	CONSTRAINT pk_traces PRIMARY KEY (id), 
	CONSTRAINT fk_traces_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "traces" VALUES('trc_5449fe4232790598f426','default','user:admin','{"id":"trc_5449fe4232790598f426","question":"From now on, keep answers brief. What is the total amount?","spans":[{"stage":"understood","started":1798530416.9803,"milliseconds":0.4,"note":"a whole question"},{"stage":"plan","started":1798530416.9821,"milliseconds":6.6,"note":"documents chosen: 0; terms expanded: 0"},{"stage":"embed","started":1798530416.9889,"milliseconds":0.2},{"stage":"keywords","started":1798530416.9913,"milliseconds":0.4,"candidates":[{"document_id":"doc_aa9acbd759f172e4db38","version":1,"chunk":0,"page":null,"score":0.46282}]},{"stage":"permitted","started":1798530416.9917,"milliseconds":2.0},{"stage":"fused","started":1798530416.9938,"milliseconds":0.3,"candidates":[{"document_id":"doc_aa9acbd759f172e4db38","version":1,"chunk":0,"page":null,"score":0.016393}]},{"stage":"reranked","started":1798530416.9966,"milliseconds":234.7,"candidates":[{"document_id":"doc_aa9acbd759f172e4db38","version":1,"chunk":0,"page":null,"score":0.000085786}],"note":"candidates read: 1"},{"stage":"context","started":1798530417.2315,"milliseconds":5.1,"candidates":[{"document_id":"doc_aa9acbd759f172e4db38","version":1,"chunk":0,"page":null,"score":0.000085786}]},{"stage":"quoted","started":1798530417.2366,"milliseconds":1.1},{"stage":"conflicts","started":1798530417.2378,"milliseconds":0.1},{"stage":"route","started":1798530417.2476,"milliseconds":0.8,"note":"tools, by the strong model: the request is for an agent"},{"stage":"prompt","started":1798530417.4266,"milliseconds":0.6,"note":"agent-0677dc8a; at most 3,668 of 8,192 tokens"},{"stage":"tools","started":1798530419.5034,"milliseconds":294.6,"note":"sql"},{"stage":"prompt","started":1798530419.8158,"milliseconds":0.4,"note":"agent-0677dc8a; at most 4,218 of 8,192 tokens"},{"stage":"written","started":1798530419.8808,"milliseconds":23.6,"note":"scripted"},{"stage":"answered","started":1798530419.9046,"milliseconds":0.1}]}','2026-12-29 07:46:59.944137','run_1a1d76c7b5590d2398a7');
CREATE TABLE usage (
	tenant VARCHAR NOT NULL, 
	day DATE NOT NULL, 
	owner VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	amount FLOAT NOT NULL, 
	CONSTRAINT pk_usage PRIMARY KEY (tenant, day, owner, name), 
	CONSTRAINT fk_usage_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "usage" VALUES('default','2026-12-29','user:admin','uploads',1.0);
INSERT INTO "usage" VALUES('default','2026-12-29','user:admin','questions',2.0);
INSERT INTO "usage" VALUES('default','2026-12-29','user:admin','tokens',450.0);
CREATE TABLE user_preferences (
	tenant VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	data TEXT NOT NULL, 
	CONSTRAINT pk_user_preferences PRIMARY KEY (tenant, owner, name), 
	CONSTRAINT fk_user_preferences_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE
);
INSERT INTO "user_preferences" VALUES('default','user:admin','detail','{"name":"detail","value":"brief","created_at":"2026-12-29T07:46:57.278029Z","run_id":"run_1a1d76c7b5590d2398a7"}');
CREATE TABLE users (
	id VARCHAR NOT NULL, 
	tenant VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	folded_name VARCHAR NOT NULL, 
	role VARCHAR NOT NULL, 
	groups JSON NOT NULL, 
	disabled BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, subject VARCHAR, asserted_at BIGINT, 
	CONSTRAINT pk_users PRIMARY KEY (id), 
	CONSTRAINT fk_users_tenant FOREIGN KEY(tenant) REFERENCES tenants (id) ON DELETE CASCADE, 
	CONSTRAINT uq_users_tenant_folded_name UNIQUE (tenant, folded_name)
);
INSERT INTO "users" VALUES('usr_809c8d471a4cb631138e','default','admin','admin','admin','[]',0,'2026-12-29 07:46:53.894218',NULL,NULL);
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
	created_at DATETIME NOT NULL, uploader VARCHAR DEFAULT '' NOT NULL, 
	CONSTRAINT fk_versions_document_id FOREIGN KEY(document_id) REFERENCES documents (id) ON DELETE CASCADE, 
	CONSTRAINT uq_versions_document_id_number UNIQUE (document_id, number)
);
INSERT INTO "versions" VALUES(1,'doc_aa9acbd759f172e4db38',1,'570e6ef1a87fbaf2a54abf82569c776a7c90de27b39195703429ce4f7e642889','570e6ef1a87fbaf2a54abf82569c776a7c90de27b39195703429ce4f7e642889','s.csv','delimited',43,NULL,0,NULL,'0001-01-01','9999-12-31','ready','run_54f304b65febea8863e2',NULL,'2026-12-29 07:46:53.983399','user:admin');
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
CREATE UNIQUE INDEX ix_users_tenant_subject ON users (tenant, subject);
CREATE INDEX ix_keys_id ON keys (id);
CREATE INDEX ix_drafts_expires_at ON drafts (expires_at);
CREATE INDEX ix_model_traces_run_id ON model_traces (run_id);
CREATE INDEX ix_model_traces_expires_at ON model_traces (expires_at);
CREATE INDEX ix_audit_tenant_action ON audit (tenant, action);
CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END;
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit WHEN NOT EXISTS (
    SELECT 1 FROM audit AS note WHERE note.tenant = OLD.tenant AND note.action = 'audit' AND note.id > OLD.id
    AND CASE WHEN note.decision = 'trimmed' THEN CAST(note.subject AS BIGINT) END >= OLD.id
) BEGIN SELECT RAISE(ABORT, 'The audit log is append-only.'); END;
CREATE INDEX ix_orders_run_id ON orders (run_id);
CREATE INDEX ix_lessons_tenant ON lessons (tenant);
CREATE INDEX ix_lesson_sources_document_id ON lesson_sources (document_id);
CREATE INDEX ix_handoffs_tenant ON handoffs (tenant);
CREATE INDEX ix_handoffs_run_id ON handoffs (run_id);
CREATE INDEX ix_handoffs_status ON handoffs (status);
CREATE INDEX ix_handoffs_delivery_id ON handoffs (delivery_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('versions',1);
INSERT INTO "sqlite_sequence" VALUES('builds',1);
INSERT INTO "sqlite_sequence" VALUES('chunks',1);
COMMIT;
