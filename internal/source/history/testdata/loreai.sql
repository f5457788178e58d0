CREATE TABLE schema_version (version INTEGER);
CREATE TABLE team_config (key TEXT, value TEXT);
CREATE TABLE projects (id TEXT, path TEXT, name TEXT, git_remote TEXT);
CREATE TABLE temporal_messages (id TEXT, project_id TEXT, session_id TEXT, role TEXT, content TEXT, created_at INTEGER);
CREATE TABLE distillations (id TEXT, project_id TEXT, session_id TEXT, observations TEXT, generation INTEGER, archived INTEGER, created_at INTEGER);
CREATE TABLE knowledge (id TEXT, logical_id TEXT, is_current INTEGER, project_id TEXT, category TEXT, title TEXT, content TEXT, cross_project INTEGER, confidence REAL, updated_at INTEGER);
CREATE VIEW knowledge_current AS SELECT * FROM knowledge WHERE is_current;
INSERT INTO team_config VALUES ('login', 'teamlogin');
INSERT INTO projects VALUES ('p', '/src/shop', 'shop', NULL);
INSERT INTO temporal_messages VALUES
    ('1', 'p', 'l1', 'user', 'Fire the kiln.', 1772359200000),
    ('2', 'p', 'l1', 'assistant', '[reasoning] Hm.' || char(10, 31) || 'Firing.' || char(10, 31) || '[tool:bash] 900 degrees', 1772359201000);
INSERT INTO distillations VALUES ('d', 'p', 'l1', 'The glaze cracked at noon.', 0, 0, 1772359202000);
INSERT INTO knowledge VALUES
    ('k1', '019e25c5-5716-77a0-bcf9-d65f321e5736', 0, 'p', 'gotcha', 'Kiln', 'The kiln runs cold.', 0, 1, 1772359203000),
    ('k2', '019e25c5-5716-77a0-bcf9-d65f321e5736', 1, 'p', 'gotcha', 'Kiln', 'The kiln runs hot.', 0, 1, 1772359204000),
    ('k3', 'k3', 1, 'p', 'gotcha', 'Van', 'The van was withdrawn.', 0, 0, 1772359204000),
    ('k4', 'k4', 1, NULL, 'preference', 'Brevity', 'Keep answers short.', 1, 1, 1772359205000);
