BEGIN TRANSACTION;
CREATE TABLE alerts (
    id TEXT PRIMARY KEY, skill TEXT NOT NULL, kind TEXT NOT NULL, at REAL NOT NULL, use_id TEXT,
    json TEXT NOT NULL, current INTEGER NOT NULL DEFAULT 1, sent INTEGER NOT NULL DEFAULT 0,
    sent_to TEXT NOT NULL DEFAULT '[]', attempts INTEGER NOT NULL DEFAULT 0, tried_at REAL
);
INSERT INTO "alerts" VALUES('66a49ee10991','deploy-site','worse',1780003651.0,'14f2e27460d3','{"id":"66a49ee10991","skill":"deploy-site","kind":"worse","at":1780003651.0,"detected_at":1780004867.0,"parts":[["{skill} got worse after the edit of {date}",{}],[": {failed} of {uses} uses failed, against {was} of {earlier} before",{"failed":3,"uses":3,"was":0,"earlier":5}],["; step {step} fails: {error}",{"step":2,"error":"error: unknown option --fast"}]],"diff":"@@ -10,3 +10,3 @@\n 1. Run the tests: `npm test`\n-2. Build it: `sitegen build --out <folder>`\n+2. Build it: `sitegen build --out <folder> --fast`\n 3. Upload it: `rsync -az <folder> web:/srv/site`","version":"0e3a2857","use_id":"14f2e27460d3"}',1,0,'[]',0,NULL);
CREATE TABLE announced (topic TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE checkups (skill TEXT NOT NULL, model TEXT NOT NULL, at REAL NOT NULL, json TEXT NOT NULL);
CREATE TABLE dismissed (id TEXT PRIMARY KEY);
CREATE TABLE edits (
    skill_name TEXT NOT NULL, at REAL NOT NULL, session_id TEXT NOT NULL, asked INTEGER NOT NULL,
    PRIMARY KEY (skill_name, at, session_id)
) WITHOUT ROWID;
CREATE TABLE evaluations (
    skill TEXT NOT NULL, at REAL NOT NULL, overall_score REAL, json TEXT NOT NULL, PRIMARY KEY (skill, at)
);
INSERT INTO "evaluations" VALUES('deploy-site',1.79820604265570449823e+09,2.5,'{"skill_name":"deploy-site","skill_version":"1.0.0","skill_digest":"0e3a2857fa0738b1","kind":"procedure","trigger":"manual","eval_time":"2026-12-25T13:40:42Z","overall_score":2.5,"cpsr":null,"figures":{"uses":1,"verified":0,"unverified":0,"failed":1,"success_rate":0.0,"success_interval":[0.0,0.793],"overall_score":2.5,"effectiveness":1.17,"efficiency":4.0,"cost":4.0,"cpsr":null,"mean_tokens":43997.0,"mean_duration_ms":7000.0,"deviation_rate":0.0,"protocol_adherence":0.333},"by_agent":[{"agent":"hermes","model":"test-model","uses":1,"verified":0,"unverified":0,"failed":1,"success_rate":0.0,"success_interval":[0.0,0.793],"overall_score":2.5,"effectiveness":1.17,"efficiency":4.0,"cost":4.0,"cpsr":null,"mean_tokens":43997.0,"mean_duration_ms":7000.0,"deviation_rate":0.0,"protocol_adherence":0.333}],"lint":[],"judge":{"status":"not_run","reason":"ANTHROPIC_API_KEY is not set","model":"claude-sonnet-4-6","input_tokens":null,"output_tokens":null,"cost_usd":null,"cached":false},"steps":[{"procedure":"Steps","number":1,"step":"Run the tests","line":10,"marks":{"✅":3},"faults":0,"reached":3},{"procedure":"Steps","number":2,"step":"Build it","line":11,"marks":{"⚠️":3},"faults":3,"reached":3},{"procedure":"Steps","number":3,"step":"Upload it","line":12,"marks":{"⭕":3},"faults":0,"reached":0}],"uses":[{"id":"14f2e27460d3","agent":"hermes","session_id":"20260101_000000_.hermes00008","started_at":"2026-05-28T21:47:47Z","eval_time":"2026-12-25T13:40:42Z","skill_key":"deploy-site","skill_name":"deploy-site","skill_version":"1.0.0","skill_digest":"0e3a2857fa0738b1","scripts_digest":null,"loaded_by":"tool","trigger":"auto","inlet":"sweep","model":"test-model","skipped":null,"outcome":"failed","settled":true,"overall_score":2.5,"provisional":false,"rubric":1,"deviated":false,"tool_calls":3,"tool_errors":1,"total_tokens":43997,"tokens_estimated":true,"cost_usd":0.043995,"duration_ms":7000,"marked":null,"origin":null,"skipped_because":null,"request":"Deploy the site.","dimensions":{"effectiveness":{"score":1.17,"details":"step 2 failed: error: unknown option --fast; failed: 1, plus half the share of steps done (1 of 3)","evidence":["step 2 failed: error: unknown option --fast","failed: 1, plus half the share of steps done (1 of 3)"]},"efficiency":{"score":4.0,"details":"7.0 s of active time against 9.0 s: 4","evidence":["7.0 s of active time against 9.0 s: 4"]},"cost":{"score":4.0,"details":"43,997 tokens against 54,995; $0.0440 against $0.0550; partly estimated; 0.80 times the reference: 4","evidence":["43,997 tokens against 54,995","$0.0440 against $0.0550","partly estimated","0.80 times the reference: 4"]}},"trace_alignment":[{"number":1,"step":"Run the tests","status":"✅","detail":"done (npm test)","call":"npm test","line":10},{"number":2,"step":"Build it","status":"⚠️","detail":"failed: error: unknown option --fast (sitegen build --out dist)","call":"sitegen build --out dist","line":11},{"number":3,"step":"Upload it","status":"⭕","detail":"never reached","call":null,"line":12}],"attribution":[{"target":"skill","issue":"step 2 failed: error: unknown option --fast","confidence":0.75,"step":2,"line":11,"suggestedFix":"Step 2 fails in 3 of 3 uses: spell out its command and arguments."}],"issues":[{"severity":"high","summary":"step 2 failed: error: unknown option --fast","suggestedFix":"Step 2 fails in 3 of 3 uses: spell out its command and arguments."}],"tokens":{"input":39998,"output":3999,"cache_read":0,"cache_write":0},"time_split_ms":{"loading":2000,"model":3000,"tools":2000},"cpsr":null,"unknown":{"cpsr":"no successful use has a known cost"},"pruned":false,"mermaid":"flowchart TB\n  subgraph s[\"Expected\"]\n    s0[\"✅ 1#46; Run the tests\"]:::done\n    s1[\"⚠️ 2#46; Build it\"]:::deviated\n    s2[\"⭕ 3#46; Upload it\"]:::skipped\n    s0 --> s1 --> s2\n  end\n  subgraph c[\"Actual\"]\n    c0[\"npm test\"]:::done\n    c1[\"sitegen build #45;#45;out dist\"]:::deviated\n    c0 --> c1\n  end\n  s0 -.- c0\n  s1 -.- c1\n  classDef done stroke:#2f9e5f,stroke-width:2px\n  classDef deviated stroke:#d9930d,stroke-width:2px\n  classDef skipped stroke:#d1495b,stroke-width:2px\n  classDef extra stroke:#d1495b,stroke-width:2px\n  classDef unseen stroke:#8a94a3,stroke-width:2px","review":null}],"attribution":[{"target":"skill","issue":"step 2 failed: error: unknown option --fast","confidence":0.75,"step":2,"line":11,"suggestedFix":"Step 2 fails in 3 of 3 uses: spell out its command and arguments.","uses":1,"failures":1,"example":"14f2e27460d3"}],"advice":[{"priority":"P0","source":"history","problem":"step 2 failed: error: unknown option --fast","action":"Step 2 fails in 3 of 3 uses: spell out its command and arguments."}],"history":[{"version":"013409ff","declared":"1.0.0","uses":5,"verified":0,"unverified":5,"failed":0,"success_rate":1.0,"success_interval":[0.566,1.0],"overall_score":4.0,"effectiveness":4.0,"efficiency":4.0,"cost":4.0,"cpsr":0.05499,"mean_tokens":54995.0,"mean_duration_ms":9000.0,"deviation_rate":0.0,"protocol_adherence":1.0},{"version":"0e3a2857","declared":"1.0.0","uses":3,"verified":0,"unverified":0,"failed":3,"success_rate":0.0,"success_interval":[0.0,0.562],"overall_score":2.5,"effectiveness":1.17,"efficiency":4.0,"cost":4.0,"cpsr":null,"mean_tokens":43997.0,"mean_duration_ms":7000.0,"deviation_rate":0.0,"protocol_adherence":0.333}],"earlier_evaluations":[]}');
CREATE TABLE evidence (use_id TEXT PRIMARY KEY REFERENCES uses (id) ON DELETE CASCADE, json TEXT NOT NULL);
INSERT INTO "evidence" VALUES('863f9d5fd91f','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('6fcb6fff1b51','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('f71b84c2f9b8','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('f0172d7799d3','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('27e8279de78c','{"request":"Deploy the site.","answer":"The site is live.","outcome":["it ended normally, but no check or person confirmed the result",{}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","✅",["done",{}],"sitegen build --out dist",11,2],[3,"Upload it","✅",["done",{}],"rsync -az dist web:/srv/site",12,3]],"attribution":[],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","ok",1.0],["terminal","rsync -az dist web:/srv/site","ok",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('15b3f11991b7','{"request":"Deploy the site.","answer":"I could not build it.","outcome":["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","⚠️",["failed: {error}",{"error":"error: unknown option --fast"}],"sitegen build --out dist",11,2],[3,"Upload it","⭕",["never reached",{}],null,12,null]],"attribution":[["model","changed_command",0.8,["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],["The skill says `{word}`; stress that the command is to be run as written.",{"word":"--fast"}],2,11]],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","error",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('8536143cbc17','{"request":"Deploy the site.","answer":"I could not build it.","outcome":["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","⚠️",["failed: {error}",{"error":"error: unknown option --fast"}],"sitegen build --out dist",11,2],[3,"Upload it","⭕",["never reached",{}],null,12,null]],"attribution":[["model","changed_command",0.8,["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],["The skill says `{word}`; stress that the command is to be run as written.",{"word":"--fast"}],2,11]],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","error",1.0]],"imported":{},"pruned":false}');
INSERT INTO "evidence" VALUES('14f2e27460d3','{"request":"Deploy the site.","answer":"I could not build it.","outcome":["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],"procedure":"Steps","alignment":[[1,"Run the tests","✅",["done",{}],"npm test",10,1],[2,"Build it","⚠️",["failed: {error}",{"error":"error: unknown option --fast"}],"sitegen build --out dist",11,2],[3,"Upload it","⭕",["never reached",{}],null,12,null]],"attribution":[["model","changed_command",0.8,["step {step} failed: {error}",{"step":2,"error":"error: unknown option --fast"}],["The skill says `{word}`; stress that the command is to be run as written.",{"word":"--fast"}],2,11]],"timeline":[["skill_view","deploy-site","ok",1.0],["terminal","npm test","ok",1.0],["terminal","sitegen build --out dist","error",1.0]],"imported":{},"pruned":false}');
CREATE TABLE findings (
    id TEXT PRIMARY KEY, scope TEXT NOT NULL, kind TEXT NOT NULL, is_open INTEGER NOT NULL, json TEXT NOT NULL
);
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
CREATE TABLE installed (folder TEXT PRIMARY KEY, stamp TEXT NOT NULL, text TEXT NOT NULL, name TEXT, credential_lines TEXT NOT NULL DEFAULT '[]');
CREATE TABLE judge_answers (key TEXT PRIMARY KEY, answer TEXT NOT NULL);
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO "meta" VALUES('last_sweep',1.79820604257669639587e+09);
INSERT INTO "meta" VALUES('rubric','e88c313dc0fd1c13');
CREATE TABLE muted (skill TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE notices (
    id TEXT PRIMARY KEY, told INTEGER NOT NULL DEFAULT 0, sent_to TEXT NOT NULL DEFAULT '[]',
    attempts INTEGER NOT NULL DEFAULT 0, tried_at REAL
);
CREATE TABLE oddities (
    home TEXT NOT NULL, session_id TEXT NOT NULL, kind TEXT NOT NULL, count INTEGER NOT NULL,
    PRIMARY KEY (home, session_id, kind)
) WITHOUT ROWID;
CREATE TABLE opinions (
    use_id TEXT PRIMARY KEY REFERENCES uses (id) ON DELETE CASCADE, calls INTEGER, lasted_ms INTEGER,
    achieved TEXT NOT NULL, reason TEXT NOT NULL, model TEXT NOT NULL, saw_results INTEGER NOT NULL,
    at REAL NOT NULL
);
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, use_id TEXT NOT NULL UNIQUE REFERENCES uses (id) ON DELETE CASCADE,
    problem INTEGER NOT NULL
);
INSERT INTO "outbox" VALUES(1,'863f9d5fd91f',0);
INSERT INTO "outbox" VALUES(2,'6fcb6fff1b51',0);
INSERT INTO "outbox" VALUES(3,'f71b84c2f9b8',0);
INSERT INTO "outbox" VALUES(4,'f0172d7799d3',0);
INSERT INTO "outbox" VALUES(5,'27e8279de78c',0);
INSERT INTO "outbox" VALUES(6,'15b3f11991b7',1);
INSERT INTO "outbox" VALUES(7,'8536143cbc17',1);
INSERT INTO "outbox" VALUES(8,'14f2e27460d3',1);
CREATE TABLE registry (
    home TEXT NOT NULL, session_id TEXT NOT NULL, started_at REAL NOT NULL, seen TEXT, done TEXT,
    asked INTEGER NOT NULL DEFAULT 1, asked_at REAL NOT NULL, inlet TEXT, due_at REAL,
    attempts INTEGER NOT NULL DEFAULT 0, error TEXT,
    PRIMARY KEY (home, session_id)
) WITHOUT ROWID;
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00001',1780000600.0,'10:5000:None:0:5:10/10','10:5000:None:0:5:10/10',1,1.79820604199622845653e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00002',1780001210.0,'10:5000:None:0:5:10/20','10:5000:None:0:5:10/20',1,1.79820604199622845653e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00003',1780001820.0,'10:5000:None:0:5:10/30','10:5000:None:0:5:10/30',1,1.79820604199622845653e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00004',1780002430.0,'10:5000:None:0:5:10/40','10:5000:None:0:5:10/40',1,1.79820604199622845653e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00005',1780003040.0,'10:5000:None:0:5:10/50','10:5000:None:0:5:10/50',1,1.79820604199622845653e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00006',1780003650.0,'8:4000:None:0:4:8/58','8:4000:None:0:4:8/58',1,1.79820604199622845653e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00007',1780004258.0,'8:4000:None:0:4:8/66','8:4000:None:0:4:8/66',1,1.79820604199622845653e+09,'sweep',NULL,0,NULL);
INSERT INTO "registry" VALUES('/home/u/.hermes','20260101_000000_.hermes00008',1780004866.0,'8:4000:None:0:4:8/74','8:4000:None:0:4:8/74',1,1.79820604199622845653e+09,'sweep',NULL,0,NULL);
CREATE TABLE reported_turns (
    home TEXT NOT NULL, session_id TEXT NOT NULL, at REAL NOT NULL, turn TEXT NOT NULL
);
CREATE TABLE runs (
    agent TEXT NOT NULL, conversation TEXT NOT NULL, home TEXT NOT NULL, started_at REAL NOT NULL, job TEXT,
    outcome TEXT NOT NULL, said TEXT NOT NULL, calls INTEGER NOT NULL, tokens INTEGER, usd REAL,
    PRIMARY KEY (conversation, agent)
);
CREATE TABLE skill_folders (
    name TEXT NOT NULL, folder TEXT NOT NULL, skill TEXT NOT NULL, PRIMARY KEY (name, folder)
);
INSERT INTO "skill_folders" VALUES('deploy-site','/home/u/.hermes/skills/deploy-site','deploy-site');
CREATE TABLE skills (key TEXT PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO "skills" VALUES('deploy-site','deploy-site');
CREATE TABLE sources (home TEXT PRIMARY KEY, stamp TEXT NOT NULL, problems TEXT NOT NULL);
INSERT INTO "sources" VALUES('/home/u/.hermes','','[]');
CREATE TABLE spend (
    bill TEXT NOT NULL, conversation TEXT NOT NULL, session_id TEXT NOT NULL, at REAL NOT NULL,
    agent TEXT NOT NULL, model TEXT NOT NULL, project TEXT NOT NULL, job TEXT NOT NULL, skill TEXT NOT NULL,
    waste TEXT NOT NULL, basis TEXT NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, usd REAL, day REAL NOT NULL,
    origin TEXT NOT NULL
);
CREATE TABLE spend_days (
    day REAL, origin TEXT, agent TEXT, model TEXT, project TEXT, job TEXT, skill TEXT, waste TEXT, basis TEXT,
    is_priced INTEGER, input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER, usd REAL,
    PRIMARY KEY (day, origin, agent, model, project, job, skill, waste, basis, is_priced)
) WITHOUT ROWID;
CREATE TABLE unexamined (skill TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO "unexamined" VALUES('deploy-site');
CREATE TABLE unpushed (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, key TEXT NOT NULL);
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
, marked TEXT, measured_outcome TEXT, origin TEXT, corrected INTEGER, lost_calls INTEGER, job TEXT, judged TEXT);
INSERT INTO "uses" VALUES('863f9d5fd91f','hermes','20260101_000000_.hermes00001',1780000601.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49997,4998,0,0,54995,1,0.05499,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00001','/home/u/.hermes','auto','sweep',1.79820604209053850177e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('6fcb6fff1b51','hermes','20260101_000000_.hermes00002',1780001211.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49997,4998,0,0,54995,1,0.05499,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00002','/home/u/.hermes','auto','sweep',1.79820604209053850177e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('f71b84c2f9b8','hermes','20260101_000000_.hermes00003',1780001821.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49997,4998,0,0,54995,1,0.05499,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00003','/home/u/.hermes','auto','sweep',1.79820604209053850177e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('f0172d7799d3','hermes','20260101_000000_.hermes00004',1780002431.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49997,4998,0,0,54995,1,0.05499,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00004','/home/u/.hermes','auto','sweep',1.79820604209053850177e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('27e8279de78c','hermes','20260101_000000_.hermes00005',1780003041.0,'deploy-site','deploy-site','1.0.0','013409ff79ec94d9',NULL,'tool','test-model',NULL,1,'unverified',NULL,NULL,0,3,3,0,0,0,0,0,4,0,9000,2000,4000,3000,49997,4998,0,0,54995,1,0.05499,4.0,4.0,4.0,4.0,1,NULL,NULL,NULL,NULL,1,'20260101_000000_.hermes00005','/home/u/.hermes','auto','sweep',1.79820604209053850177e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('15b3f11991b7','hermes','20260101_000000_.hermes00006',1780003651.0,'deploy-site','deploy-site','1.0.0','0e3a2857fa0738b1',NULL,'tool','test-model',NULL,1,'failed','model','changed_command:2',0,3,1,0,0,0,1,0,3,1,7000,2000,3000,2000,39998,3999,0,0,43997,1,0.043995,1.17,4.0,4.0,2.5,0,9000.0,4.0,54995.0,0.05499,1,'20260101_000000_.hermes00006','/home/u/.hermes','auto','sweep',1.79820604209053850177e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('8536143cbc17','hermes','20260101_000000_.hermes00007',1780004259.0,'deploy-site','deploy-site','1.0.0','0e3a2857fa0738b1',NULL,'tool','test-model',NULL,1,'failed','model','changed_command:2',0,3,1,0,0,0,1,0,3,1,7000,2000,3000,2000,39998,3999,0,0,43997,1,0.043995,1.17,4.0,4.0,2.5,0,9000.0,4.0,54995.0,0.05499,1,'20260101_000000_.hermes00007','/home/u/.hermes','auto','sweep',1.79820604209053850177e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "uses" VALUES('14f2e27460d3','hermes','20260101_000000_.hermes00008',1780004867.0,'deploy-site','deploy-site','1.0.0','0e3a2857fa0738b1',NULL,'tool','test-model',NULL,1,'failed','model','changed_command:2',0,3,1,0,0,0,1,0,3,1,7000,2000,3000,2000,39998,3999,0,0,43997,1,0.043995,1.17,4.0,4.0,2.5,0,9000.0,4.0,54995.0,0.05499,1,'20260101_000000_.hermes00008','/home/u/.hermes','auto','sweep',1.79820604209053850177e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
CREATE INDEX checkups_skill ON checkups (skill, at);
CREATE INDEX uses_origin ON uses (origin) WHERE origin IS NOT NULL;
CREATE TRIGGER use_added AFTER INSERT ON uses
WHEN new.origin IS NULL AND EXISTS (SELECT 1 FROM meta WHERE key = 'team')
BEGIN INSERT INTO unpushed (kind, key) VALUES ('use', new.id); END;
CREATE TRIGGER use_changed AFTER UPDATE OF eval_time ON uses
WHEN new.origin IS NULL AND EXISTS (SELECT 1 FROM meta WHERE key = 'team')
BEGIN INSERT INTO unpushed (kind, key) VALUES ('use', new.id); END;
CREATE TRIGGER use_deleted AFTER DELETE ON uses
WHEN old.origin IS NULL AND EXISTS (SELECT 1 FROM meta WHERE key = 'team')
BEGIN INSERT INTO unpushed (kind, key) VALUES ('use', old.id); END;
CREATE TRIGGER session_forgotten AFTER INSERT ON forgotten
WHEN EXISTS (SELECT 1 FROM meta WHERE key = 'team')
BEGIN INSERT INTO unpushed (kind, key) VALUES ('forgotten', new.session_id); END;
CREATE INDEX installed_name ON installed (name);
CREATE INDEX runs_started ON runs (started_at);
CREATE INDEX runs_job ON runs (job, started_at) WHERE job IS NOT NULL;
CREATE INDEX findings_scope ON findings (scope);
CREATE INDEX spend_bill ON spend (bill);
CREATE INDEX spend_conversation ON spend (conversation);
CREATE INDEX spend_at ON spend (at);
CREATE TRIGGER spend_added AFTER INSERT ON spend BEGIN
    INSERT INTO spend_days VALUES (
        new.day, new.origin, new.agent, new.model, new.project, new.job, new.skill, new.waste, new.basis,
        new.usd IS NOT NULL, new.input, new.output, new.cache_read, new.cache_write, new.usd
    ) ON CONFLICT (day, origin, agent, model, project, job, skill, waste, basis, is_priced) DO UPDATE
    SET input = input + new.input, output = output + new.output, cache_read = cache_read + new.cache_read,
        cache_write = cache_write + new.cache_write, usd = usd + new.usd;
END;
CREATE TRIGGER spend_deleted AFTER DELETE ON spend BEGIN
    UPDATE spend_days
    SET input = input - old.input, output = output - old.output, cache_read = cache_read - old.cache_read,
        cache_write = cache_write - old.cache_write, usd = usd - old.usd
    WHERE (day, origin, agent, model, project, job, skill, waste, basis, is_priced) = (
        old.day, old.origin, old.agent, old.model, old.project, old.job, old.skill, old.waste, old.basis,
        old.usd IS NOT NULL
    );
    DELETE FROM spend_days WHERE day = old.day AND input + output + cache_read + cache_write <= 0;
END;
CREATE INDEX uses_judged ON uses (id) WHERE judged IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('unpushed',0);
INSERT INTO "sqlite_sequence" VALUES('outbox',8);
COMMIT;
PRAGMA user_version = 7;
