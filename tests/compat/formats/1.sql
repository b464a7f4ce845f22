BEGIN TRANSACTION;
CREATE TABLE announced (topic TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE edits (
    skill_name TEXT NOT NULL, at REAL NOT NULL, session_id TEXT NOT NULL, asked INTEGER NOT NULL,
    PRIMARY KEY (skill_name, at, session_id)
) WITHOUT ROWID;
CREATE TABLE evidence (use_id TEXT PRIMARY KEY REFERENCES uses (id) ON DELETE CASCADE, json TEXT NOT NULL);
INSERT INTO "evidence" VALUES('57e7c34a9846','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]]}');
INSERT INTO "evidence" VALUES('3d0fdf0b90b0','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]]}');
INSERT INTO "evidence" VALUES('accf318992f8','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]]}');
INSERT INTO "evidence" VALUES('66d7bac911b4','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]]}');
INSERT INTO "evidence" VALUES('2979fc9dc216','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]]}');
INSERT INTO "evidence" VALUES('c307dab8e16b','{"request":"Deploy the site.","answer":"I could not build it.","outcome":["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","⚠️",["failed: {error}",{"error":"error: unknown option --fast"}],"sitegen build --out dist",11,2],[3,"Upload it","⭕",["never reached",{}],null,12,null]],"attribution":[["model","changed_command",0.8,["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],["The skill says `{word}`; stress that the command is to be run as written.",{"word":"--fast"}],2,11]],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","error",1.0]]}');
INSERT INTO "evidence" VALUES('2c6b480699c9','{"request":"Deploy the site.","answer":"I could not build it.","outcome":["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","⚠️",["failed: {error}",{"error":"error: unknown option --fast"}],"sitegen build --out dist",11,2],[3,"Upload it","⭕",["never reached",{}],null,12,null]],"attribution":[["model","changed_command",0.8,["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],["The skill says `{word}`; stress that the command is to be run as written.",{"word":"--fast"}],2,11]],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","error",1.0]]}');
INSERT INTO "evidence" VALUES('076d36673bb2','{"request":"Deploy the site.","answer":"I could not build it.","outcome":["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","⚠️",["failed: {error}",{"error":"error: unknown option --fast"}],"sitegen build --out dist",11,2],[3,"Upload it","⭕",["never reached",{}],null,12,null]],"attribution":[["model","changed_command",0.8,["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],["The skill says `{word}`; stress that the command is to be run as written.",{"word":"--fast"}],2,11]],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","error",1.0]]}');
CREATE TABLE forms (
    agent TEXT NOT NULL, session_id TEXT NOT NULL, conversation TEXT NOT NULL, home TEXT NOT NULL,
    weight INTEGER NOT NULL,
    PRIMARY KEY (session_id, agent)
) WITHOUT ROWID;
INSERT INTO "forms" VALUES('hermes','20260101_000000_.hermes00001','20260101_000000_.hermes00001','/home/u/.hermes',3000000005);
INSERT INTO "forms" VALUES('hermes','20260101_000000_.hermes00002','20260101_000000_.hermes00002','/home/u/.hermes',3000000005);
INSERT INTO "forms" VALUES('hermes','20260101_000000_.hermes00003','20260101_000000_.hermes00003','/home/u/.hermes',3000000005);
INSERT INTO "forms" VALUES('hermes','20260101_000000_.hermes00004','20260101_000000_.hermes00004','/home/u/.hermes',3000000005);
INSERT INTO "forms" VALUES('hermes','20260101_000000_.hermes00005','20260101_000000_.hermes00005','/home/u/.hermes',3000000005);
INSERT INTO "forms" VALUES('hermes','20260101_000000_.hermes00006','20260101_000000_.hermes00006','/home/u/.hermes',3000000004);
INSERT INTO "forms" VALUES('hermes','20260101_000000_.hermes00007','20260101_000000_.hermes00007','/home/u/.hermes',3000000004);
INSERT INTO "forms" VALUES('hermes','20260101_000000_.hermes00008','20260101_000000_.hermes00008','/home/u/.hermes',3000000004);
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY, home TEXT NOT NULL, session_id TEXT NOT NULL, inlet TEXT NOT NULL,
    at REAL NOT NULL, turn TEXT
);
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO "meta" VALUES('last_sweep',1.79820603532495927809e+09);
INSERT INTO "meta" VALUES('rubric','e88c313dc0fd1c13');
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, use_id TEXT NOT NULL UNIQUE REFERENCES uses (id) ON DELETE CASCADE,
    problem INTEGER NOT NULL
);
INSERT INTO "outbox" VALUES(1,'57e7c34a9846',0);
INSERT INTO "outbox" VALUES(2,'3d0fdf0b90b0',0);
INSERT INTO "outbox" VALUES(3,'accf318992f8',0);
INSERT INTO "outbox" VALUES(4,'66d7bac911b4',0);
INSERT INTO "outbox" VALUES(5,'2979fc9dc216',0);
INSERT INTO "outbox" VALUES(6,'c307dab8e16b',1);
INSERT INTO "outbox" VALUES(7,'2c6b480699c9',1);
INSERT INTO "outbox" VALUES(8,'076d36673bb2',1);
CREATE TABLE registry (
    home TEXT NOT NULL, session_id TEXT NOT NULL, started_at REAL NOT NULL, seen TEXT, done TEXT,
    asked INTEGER NOT NULL DEFAULT 1, asked_at REAL NOT NULL, inlet TEXT, due_at REAL,
    attempts INTEGER NOT NULL DEFAULT 0, error TEXT,
    PRIMARY KEY (home, session_id)
) WITHOUT ROWID;
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00001',1780000600.0,'10:5000:None:0:5:10/10','10:5000:None:0:5:10/10',1,1.79820603532087349893e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00002',1780001210.0,'10:5000:None:0:5:10/20','10:5000:None:0:5:10/20',1,1.79820603532087349893e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00003',1780001820.0,'10:5000:None:0:5:10/30','10:5000:None:0:5:10/30',1,1.79820603532087349893e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00004',1780002430.0,'10:5000:None:0:5:10/40','10:5000:None:0:5:10/40',1,1.79820603532087349893e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00005',1780003040.0,'10:5000:None:0:5:10/50','10:5000:None:0:5:10/50',1,1.79820603532087349893e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00006',1780003650.0,'8:4000:None:0:4:8/58','8:4000:None:0:4:8/58',1,1.79820603532087349893e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00007',1780004258.0,'8:4000:None:0:4:8/66','8:4000:None:0:4:8/66',1,1.79820603532087349893e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00008',1780004866.0,'8:4000:None:0:4:8/74','8:4000:None:0:4:8/74',1,1.79820603532087349893e+09,'sweep',NULL,0,NULL);
CREATE TABLE reported_turns (
    home TEXT NOT NULL, session_id TEXT NOT NULL, at REAL NOT NULL, turn TEXT NOT NULL
);
CREATE TABLE skill_folders (
    name TEXT NOT NULL, folder TEXT NOT NULL, skill TEXT NOT NULL, PRIMARY KEY (name, folder)
);
INSERT INTO "skill_folders" VALUES('deploy-site','/home/u/.hermes/skills/deploy-site','deploy-site');
CREATE TABLE skills (key TEXT PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO "skills" VALUES('deploy-site','deploy-site');
CREATE TABLE sources (home TEXT PRIMARY KEY, stamp TEXT NOT NULL, problems TEXT NOT NULL);
INSERT INTO "sources" VALUES('/home/u/.hermes','','[]');
CREATE TABLE uses (
    id TEXT PRIMARY KEY, agent TEXT NOT NULL, session_id TEXT NOT NULL, started_at REAL NOT NULL,
    skill_name TEXT NOT NULL, skill TEXT NOT NULL, skill_version TEXT, skill_digest TEXT, scripts_digest TEXT,
    loaded_by TEXT NOT NULL, model TEXT, skipped TEXT, settled INTEGER NOT NULL,
    outcome TEXT, blame TEXT, cause TEXT, deviated INTEGER, steps_required INTEGER NOT NULL,
    steps_done INTEGER NOT NULL, departures INTEGER NOT NULL, forbidden INTEGER NOT NULL,
    unexpected INTEGER NOT NULL, unrecovered INTEGER NOT NULL, repeats INTEGER NOT NULL,
    tool_calls INTEGER, tool_errors INTEGER, duration_ms INTEGER, loading_ms INTEGER, model_ms INTEGER,
    tools_ms INTEGER, input_tokens INTEGER, output_tokens INTEGER, cache_read_tokens INTEGER,
    cache_write_tokens INTEGER, total_tokens INTEGER, tokens_estimated INTEGER NOT NULL, cost_usd REAL,
    effectiveness REAL, efficiency REAL, cost REAL, overall_score REAL, provisional INTEGER NOT NULL,
    usual_ms REAL, usual_calls REAL, usual_tokens REAL, usual_usd REAL, rubric INTEGER NOT NULL,
    conversation TEXT NOT NULL, home TEXT NOT NULL, "trigger" TEXT NOT NULL, inlet TEXT,
    eval_time REAL NOT NULL
);
INSERT INTO "uses" VALUES('57e7c34a9846','hermes','20260101_000000_.hermes00001',1780000601.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49998,4999,0,0,54997,1,0.054995,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00001','/home/u/.hermes','auto','sweep',1.79820603542523837093e+09);
INSERT INTO "uses" VALUES('3d0fdf0b90b0','hermes','20260101_000000_.hermes00002',1780001211.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49998,4999,0,0,54997,1,0.054995,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00002','/home/u/.hermes','auto','sweep',1.79820603542523837093e+09);
INSERT INTO "uses" VALUES('accf318992f8','hermes','20260101_000000_.hermes00003',1780001821.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49998,4999,0,0,54997,1,0.054995,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00003','/home/u/.hermes','auto','sweep',1.79820603542523837093e+09);
INSERT INTO "uses" VALUES('66d7bac911b4','hermes','20260101_000000_.hermes00004',1780002431.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49998,4999,0,0,54997,1,0.054995,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00004','/home/u/.hermes','auto','sweep',1.79820603542523837093e+09);
INSERT INTO "uses" VALUES('2979fc9dc216','hermes','20260101_000000_.hermes00005',1780003041.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49998,4999,0,0,54997,1,0.054995,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00005','/home/u/.hermes','auto','sweep',1.79820603542523837093e+09);
INSERT INTO "uses" VALUES('c307dab8e16b','hermes','20260101_000000_.hermes00006',1780003651.0,'deploy-site','deploy-site','1.0.0','0e3a2857fa0738b1',NULL,'tool','test-model',NULL,1,'failed','model','changed_command:2',0,3,1,0,0,0,1,0,3,1,7000,2000,3000,2000,39998,3999,0,0,43997,1,0.043995,1.17,4.0,4.0,2.5,0,9000.0,4.0,54997.0,0.054995,1,'20260101_000000_.hermes00006','/home/u/.hermes','auto','sweep',1.79820603542523837093e+09);
INSERT INTO "uses" VALUES('2c6b480699c9','hermes','20260101_000000_.hermes00007',1780004259.0,'deploy-site','deploy-site','1.0.0','0e3a2857fa0738b1',NULL,'tool','test-model',NULL,1,'failed','model','changed_command:2',0,3,1,0,0,0,1,0,3,1,7000,2000,3000,2000,39998,3999,0,0,43997,1,0.043995,1.17,4.0,4.0,2.5,0,9000.0,4.0,54997.0,0.054995,1,'20260101_000000_.hermes00007','/home/u/.hermes','auto','sweep',1.79820603542523837093e+09);
INSERT INTO "uses" VALUES('076d36673bb2','hermes','20260101_000000_.hermes00008',1780004867.0,'deploy-site','deploy-site','1.0.0','0e3a2857fa0738b1',NULL,'tool','test-model',NULL,1,'failed','model','changed_command:2',0,3,1,0,0,0,1,0,3,1,7000,2000,3000,2000,39998,3999,0,0,43997,1,0.043995,1.17,4.0,4.0,2.5,0,9000.0,4.0,54997.0,0.054995,1,'20260101_000000_.hermes00008','/home/u/.hermes','auto','sweep',1.79820603542523837093e+09);
CREATE TABLE versions (
    skill TEXT NOT NULL, digest TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (skill, digest)
);
INSERT INTO "versions" VALUES('deploy-site','013409ff79ec94d9','---
name: deploy-site
description: Build and publish the web site. Use when asked to deploy.
version: 1.0.0
---
# Deploy the site

## Steps

1. Run the tests: `npm test`
2. Build it: `sitegen build --out <folder>`
3. Upload it: `rsync -az <folder> web:/srv/site`

## Rules

- Never run `rsync --delete`.');
INSERT INTO "versions" VALUES('deploy-site','0e3a2857fa0738b1','---
name: deploy-site
description: Build and publish the web site. Use when asked to deploy.
version: 1.0.0
---
# Deploy the site

## Steps

1. Run the tests: `npm test`
2. Build it: `sitegen build --out <folder> --fast`
3. Upload it: `rsync -az <folder> web:/srv/site`

## Rules

- Never run `rsync --delete`.');
CREATE INDEX reported_turns_session ON reported_turns (home, session_id);
CREATE INDEX registry_due ON registry (started_at, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX registry_troubled ON registry (attempts) WHERE attempts > 0;
CREATE INDEX uses_conversation ON uses (conversation);
CREATE INDEX uses_started ON uses (started_at);
CREATE INDEX uses_skill ON uses (
    skill, started_at, skipped, outcome, blame, overall_score, cost_usd, total_tokens, deviated
);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('outbox',8);
COMMIT;
PRAGMA user_version = 1;
