CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, time_created INTEGER);
CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, data TEXT);
INSERT INTO session VALUES ('o1', NULL, '/src/shop', 1772359200000), ('o2', 'o1', '/src/shop', 1772359202000);
INSERT INTO message VALUES
    ('mz', 'o1', 1, '{"role":"user","time":{"created":1772359200000}}'),
    ('ma', 'o1', 2, '{"role":"assistant","time":{"created":1772359201000}}'),
    ('mb', 'o2', 3, '{"role":"user","time":{"created":1772359202000}}');
INSERT INTO part VALUES
    ('p1', 'mz', 'o1', '{"type":"text","text":"Build it."}'),
    ('p2', 'mz', 'o1', '{"type":"text","text":"A file that was attached.","synthetic":true}'),
    ('p3', 'ma', 'o1', '{"type":"reasoning","text":"Hm."}'),
    ('p4', 'ma', 'o1', '{"type":"tool","tool":"bash","callID":"t1","state":{"status":"error","input":{"command":"make"},"error":"no rule"}}'),
    ('p5', 'ma', 'o1', '{"type":"te'),
    ('p6', 'ma', 'o1', '{"type":"text","text":"Half a rep","time":{"start":1772359201000}}'),
    ('p7', 'mb', 'o2', '{"type":"text","text":"Always use yarn."}');
