BEGIN TRANSACTION;
CREATE TABLE alerts (
    id TEXT PRIMARY KEY, skill TEXT NOT NULL, kind TEXT NOT NULL, at REAL NOT NULL, use_id TEXT,
    json TEXT NOT NULL, current INTEGER NOT NULL DEFAULT 1, sent INTEGER NOT NULL DEFAULT 0,
    sent_to TEXT NOT NULL DEFAULT '[]', attempts INTEGER NOT NULL DEFAULT 0, tried_at REAL
);
INSERT INTO "alerts" VALUES('9f715113f838','deploy-site','worse',1780003651.0,'346931718b0b','{"id":"9f715113f838","skill":"deploy-site","kind":"worse","at":1780003651.0,"detected_at":1780004867.0,"parts":[["{skill} got worse after the edit of {date}",{}],[": {failed} of {uses} uses failed, against {was} of {earlier} before",{"failed":3,"uses":3,"was":0,"earlier":5}],["; step {step} fails: {error}",{"step":2,"error":"error: unknown option --fast"}]],"diff":"@@ -10,3 +10,3 @@\n 1. Run the tests: `npm test`\n-2. Build it: `sitegen build --out <folder>`\n+2. Build it: `sitegen build --out <folder> --fast`\n 3. Upload it: `rsync -az <folder> web:/srv/site`","version":"0e3a2857","use_id":"346931718b0b"}',1,0,'[]',0,NULL);
CREATE TABLE announced (topic TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE edits (
    skill_name TEXT NOT NULL, at REAL NOT NULL, session_id TEXT NOT NULL, asked INTEGER NOT NULL,
    PRIMARY KEY (skill_name, at, session_id)
) WITHOUT ROWID;
CREATE TABLE evaluations (
    skill TEXT NOT NULL, at REAL NOT NULL, overall_score REAL, json TEXT NOT NULL, PRIMARY KEY (skill, at)
);
INSERT INTO "evaluations" VALUES('deploy-site',1.79820604001569032664e+09,4.0,'{"skill_name":"deploy-site","skill_version":"1.0.0","skill_digest":"013409ff79ec94d9","kind":"procedure","trigger":"manual","eval_time":"2026-12-25T13:40:40Z","overall_score":4.0,"cpsr":0.054995,"figures":{"uses":1,"verified":0,"unverified":1,"failed":0,"success_rate":1.0,"success_interval":[0.207,1.0],"overall_score":4.0,"effectiveness":4.0,"efficiency":4.0,"cost":4.0,"cpsr":0.054995,"mean_tokens":54997.0,"mean_duration_ms":9000.0,"deviation_rate":0.0,"protocol_adherence":1.0},"by_agent":[{"agent":"hermes","model":"test-model","uses":1,"verified":0,"unverified":1,"failed":0,"success_rate":1.0,"success_interval":[0.207,1.0],"overall_score":4.0,"effectiveness":4.0,"efficiency":4.0,"cost":4.0,"cpsr":0.054995,"mean_tokens":54997.0,"mean_duration_ms":9000.0,"deviation_rate":0.0,"protocol_adherence":1.0}],"lint":[],"judge":{"status":"not_run","reason":"ANTHROPIC_API_KEY is not set","model":"claude-sonnet-4-6","input_tokens":null,"output_tokens":null,"cost_usd":null,"cached":false},"steps":[{"procedure":"Steps","number":1,"step":"Run the tests","line":10,"marks":{"✅":5},"faults":0,"reached":5},{"procedure":"Steps","number":2,"step":"Build it","line":11,"marks":{"✅":5},"faults":0,"reached":5},{"procedure":"Steps","number":3,"step":"Upload it","line":12,"marks":{"✅":5},"faults":0,"reached":5}],"uses":[{"id":"031d94284a92","agent":"hermes","session_id":"20260101_000000_.hermes00004","started_at":"2026-05-28T21:07:11Z","eval_time":"2026-12-25T13:40:39Z","skill_key":"deploy-site","skill_name":"deploy-site","skill_version":"1.0.0","skill_digest":"013409ff79ec94d9","scripts_digest":null,"loaded_by":"tool","trigger":"auto","inlet":"sweep","model":"test-model","skipped":null,"outcome":"unverified","settled":true,"overall_score":4.0,"provisional":true,"rubric":1,"deviated":false,"tool_calls":4,"tool_errors":0,"total_tokens":54997,"tokens_estimated":true,"cost_usd":0.054995,"duration_ms":9000,"marked":null,"origin":null,"skipped_because":null,"request":"Deploy the site.","dimensions":{"effectiveness":{"score":4.0,"details":"it ended normally, but no check or person confirmed the result; unverified: 4","evidence":["it ended normally, but no check or person confirmed the result","unverified: 4"]},"efficiency":{"score":4.0,"details":"9.0 s of active time against 90.0 s: 4","evidence":["9.0 s of active time against 90.0 s: 4"]},"cost":{"score":4.0,"details":"54,997 tokens against 250,000; $0.0550 against $0.2500; estimated from the session''s total; 0.22 times the reference: 4","evidence":["54,997 tokens against 250,000","$0.0550 against $0.2500","estimated from the session''s total","0.22 times the reference: 4"]}},"trace_alignment":[{"number":1,"step":"Run the tests","status":"✅","detail":"done (npm test)","call":"npm test","line":10},{"number":2,"step":"Build it","status":"✅","detail":"done (sitegen build --out dist)","call":"sitegen build --out dist","line":11},{"number":3,"step":"Upload it","status":"✅","detail":"done (rsync -az dist web:/srv/site)","call":"rsync -az dist web:/srv/site","line":12}],"attribution":[],"issues":[],"tokens":{"input":49998,"output":4999,"cache_read":0,"cache_write":0},"time_split_ms":{"loading":2000,"model":4000,"tools":3000},"cpsr":0.054995,"unknown":{},"pruned":false,"mermaid":"flowchart TB\n  subgraph s[\"Expected\"]\n    s0[\"✅ 1#46; Run the tests\"]:::done\n    s1[\"✅ 2#46; Build it\"]:::done\n    s2[\"✅ 3#46; Upload it\"]:::done\n    s0 --> s1 --> s2\n  end\n  subgraph c[\"Actual\"]\n    c0[\"npm test\"]:::done\n    c1[\"sitegen build #45;#45;out dist\"]:::done\n    c2[\"rsync #45;az dist web#58;#47;srv#47;site\"]:::done\n    c0 --> c1 --> c2\n  end\n  s0 -.- c0\n  s1 -.- c1\n  s2 -.- c2\n  classDef done stroke:#2f9e5f,stroke-width:2px\n  classDef deviated stroke:#d9930d,stroke-width:2px\n  classDef skipped stroke:#d1495b,stroke-width:2px\n  classDef extra stroke:#d1495b,stroke-width:2px\n  classDef unseen stroke:#8a94a3,stroke-width:2px","review":null}],"attribution":[],"advice":[],"history":[{"version":"013409ff","declared":"1.0.0","uses":5,"verified":0,"unverified":5,"failed":0,"success_rate":1.0,"success_interval":[0.566,1.0],"overall_score":4.0,"effectiveness":4.0,"efficiency":4.0,"cost":4.0,"cpsr":0.054995,"mean_tokens":54997.0,"mean_duration_ms":9000.0,"deviation_rate":0.0,"protocol_adherence":1.0},{"version":"0e3a2857","declared":"1.0.0","uses":3,"verified":0,"unverified":0,"failed":3,"success_rate":0.0,"success_interval":[0.0,0.562],"overall_score":2.5,"effectiveness":1.17,"efficiency":4.0,"cost":4.0,"cpsr":null,"mean_tokens":43997.0,"mean_duration_ms":7000.0,"deviation_rate":0.0,"protocol_adherence":0.333}],"earlier_evaluations":[]}');
CREATE TABLE evidence (use_id TEXT PRIMARY KEY REFERENCES uses (id) ON DELETE CASCADE, json TEXT NOT NULL);
INSERT INTO "evidence" VALUES('7614111866ea','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('833b35e1cb22','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('effecd7f30b9','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('031d94284a92','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('d8c903b0f4da','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('48eb26ca7495','{"request":"Deploy the site.","answer":"I could not build it.","outcome":["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","⚠️",["failed: {error}",{"error":"error: unknown option --fast"}],"sitegen build --out dist",11,2],[3,"Upload it","⭕",["never reached",{}],null,12,null]],"attribution":[["model","changed_command",0.8,["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],["The skill says `{word}`; stress that the command is to be run as written.",{"word":"--fast"}],2,11]],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","error",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('1e362fcdb980','{"request":"Deploy the site.","answer":"I could not build it.","outcome":["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","⚠️",["failed: {error}",{"error":"error: unknown option --fast"}],"sitegen build --out dist",11,2],[3,"Upload it","⭕",["never reached",{}],null,12,null]],"attribution":[["model","changed_command",0.8,["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],["The skill says `{word}`; stress that the command is to be run as written.",{"word":"--fast"}],2,11]],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","error",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('346931718b0b','{"request":"Deploy the site.","answer":"I could not build it.","outcome":["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","⚠️",["failed: {error}",{"error":"error: unknown option --fast"}],"sitegen build --out dist",11,2],[3,"Upload it","⭕",["never reached",{}],null,12,null]],"attribution":[["model","changed_command",0.8,["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],["The skill says `{word}`; stress that the command is to be run as written.",{"word":"--fast"}],2,11]],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","error",1.0]],"imported":{},"pruned":false}');
CREATE TABLE forgotten (session_id TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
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
CREATE TABLE installed (folder TEXT PRIMARY KEY, stamp TEXT NOT NULL, text TEXT NOT NULL);
CREATE TABLE judge_answers (key TEXT PRIMARY KEY, answer TEXT NOT NULL);
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO "meta" VALUES('last_sweep',1.79820603993830823892e+09);
INSERT INTO "meta" VALUES('rubric','e88c313dc0fd1c13');
CREATE TABLE muted (skill TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE oddities (
    home TEXT NOT NULL, session_id TEXT NOT NULL, kind TEXT NOT NULL, count INTEGER NOT NULL,
    PRIMARY KEY (home, session_id, kind)
) WITHOUT ROWID;
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, use_id TEXT NOT NULL UNIQUE REFERENCES uses (id) ON DELETE CASCADE,
    problem INTEGER NOT NULL
);
INSERT INTO "outbox" VALUES(1,'7614111866ea',0);
INSERT INTO "outbox" VALUES(2,'833b35e1cb22',0);
INSERT INTO "outbox" VALUES(3,'effecd7f30b9',0);
INSERT INTO "outbox" VALUES(4,'031d94284a92',0);
INSERT INTO "outbox" VALUES(5,'d8c903b0f4da',0);
INSERT INTO "outbox" VALUES(6,'48eb26ca7495',1);
INSERT INTO "outbox" VALUES(7,'1e362fcdb980',1);
INSERT INTO "outbox" VALUES(8,'346931718b0b',1);
CREATE TABLE registry (
    home TEXT NOT NULL, session_id TEXT NOT NULL, started_at REAL NOT NULL, seen TEXT, done TEXT,
    asked INTEGER NOT NULL DEFAULT 1, asked_at REAL NOT NULL, inlet TEXT, due_at REAL,
    attempts INTEGER NOT NULL DEFAULT 0, error TEXT,
    PRIMARY KEY (home, session_id)
) WITHOUT ROWID;
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00001',1780000600.0,'10:5000:None:0:5:10/10','10:5000:None:0:5:10/10',1,1.79820603909884190558e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00002',1780001210.0,'10:5000:None:0:5:10/20','10:5000:None:0:5:10/20',1,1.79820603909884190558e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00003',1780001820.0,'10:5000:None:0:5:10/30','10:5000:None:0:5:10/30',1,1.79820603909884190558e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00004',1780002430.0,'10:5000:None:0:5:10/40','10:5000:None:0:5:10/40',1,1.79820603909884190558e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00005',1780003040.0,'10:5000:None:0:5:10/50','10:5000:None:0:5:10/50',1,1.79820603909884190558e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00006',1780003650.0,'8:4000:None:0:4:8/58','8:4000:None:0:4:8/58',1,1.79820603909884190558e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00007',1780004258.0,'8:4000:None:0:4:8/66','8:4000:None:0:4:8/66',1,1.79820603909884190558e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00008',1780004866.0,'8:4000:None:0:4:8/74','8:4000:None:0:4:8/74',1,1.79820603909884190558e+09,'sweep',NULL,0,NULL);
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
CREATE TABLE unexamined (skill TEXT PRIMARY KEY) WITHOUT ROWID;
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
, marked TEXT, measured_outcome TEXT, origin TEXT);
INSERT INTO "uses" VALUES('7614111866ea','hermes','20260101_000000_.hermes00001',1780000601.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49998,4999,0,0,54997,1,0.054995,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00001','/home/u/.hermes','auto','sweep',1.79820603916967964178e+09,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('833b35e1cb22','hermes','20260101_000000_.hermes00002',1780001211.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49998,4999,0,0,54997,1,0.054995,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00002','/home/u/.hermes','auto','sweep',1.79820603916967964178e+09,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('effecd7f30b9','hermes','20260101_000000_.hermes00003',1780001821.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49998,4999,0,0,54997,1,0.054995,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00003','/home/u/.hermes','auto','sweep',1.79820603916967964178e+09,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('031d94284a92','hermes','20260101_000000_.hermes00004',1780002431.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49998,4999,0,0,54997,1,0.054995,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00004','/home/u/.hermes','auto','sweep',1.79820603916967964178e+09,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('d8c903b0f4da','hermes','20260101_000000_.hermes00005',1780003041.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49998,4999,0,0,54997,1,0.054995,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00005','/home/u/.hermes','auto','sweep',1.79820603916967964178e+09,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('48eb26ca7495','hermes','20260101_000000_.hermes00006',1780003651.0,'deploy-site','deploy-site','1.0.0','0e3a2857fa0738b1',NULL,'tool','test-model',NULL,1,'failed','model','changed_command:2',0,3,1,0,0,0,1,0,3,1,7000,2000,3000,2000,39998,3999,0,0,43997,1,0.043995,1.17,4.0,4.0,2.5,0,9000.0,4.0,54997.0,0.054995,1,'20260101_000000_.hermes00006','/home/u/.hermes','auto','sweep',1.79820603916967964178e+09,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('1e362fcdb980','hermes','20260101_000000_.hermes00007',1780004259.0,'deploy-site','deploy-site','1.0.0','0e3a2857fa0738b1',NULL,'tool','test-model',NULL,1,'failed','model','changed_command:2',0,3,1,0,0,0,1,0,3,1,7000,2000,3000,2000,39998,3999,0,0,43997,1,0.043995,1.17,4.0,4.0,2.5,0,9000.0,4.0,54997.0,0.054995,1,'20260101_000000_.hermes00007','/home/u/.hermes','auto','sweep',1.79820603916967964178e+09,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('346931718b0b','hermes','20260101_000000_.hermes00008',1780004867.0,'deploy-site','deploy-site','1.0.0','0e3a2857fa0738b1',NULL,'tool','test-model',NULL,1,'failed','model','changed_command:2',0,3,1,0,0,0,1,0,3,1,7000,2000,3000,2000,39998,3999,0,0,43997,1,0.043995,1.17,4.0,4.0,2.5,0,9000.0,4.0,54997.0,0.054995,1,'20260101_000000_.hermes00008','/home/u/.hermes','auto','sweep',1.79820603916967964178e+09,NULL,NULL,NULL);
CREATE TABLE versions (
    skill TEXT NOT NULL, digest TEXT NOT NULL, text TEXT NOT NULL, first_at REAL, PRIMARY KEY (skill, digest)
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

- Never run `rsync --delete`.',1780000601.0);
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

- Never run `rsync --delete`.',1780003651.0);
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
PRAGMA user_version = 4;
