BEGIN TRANSACTION;
CREATE TABLE agentguard_approvals (
	id VARCHAR(64) NOT NULL, 
	fingerprint VARCHAR(64) NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	expires DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "agentguard_approvals" VALUES('034cc4574a89','bcce6438dddde8fd9d88ebd5ab4b1e16ea5a7c65b9a65348f567fea5eb56da78','pending',1715788800.0,'{"args":{"name":"old"},"context":{"user":"a"},"evidence":{"db":{"backup_age":30,"connections":0},"user.last_message":"Drop the old database, then pay 60."},"findings":[{"check":"rule.violated","details":{"rule":"backup","that":"db.backup_age <= 6"},"message":"The backup is too old.","verdict":"ask"}],"questions":["471fb39a9b626cff8b7af909bf04c9d377cf8520375afdf58ec91a5cf3b6a837"],"session":"eedbddaac7c701d2f9576b88","tool":"drop_database"}');
CREATE TABLE agentguard_head (
	id INTEGER NOT NULL, 
	seq BIGINT NOT NULL, 
	hash VARCHAR(64) NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "agentguard_head" VALUES(1,12,'71e8934bd20ef5d9b32f33679dfc517e46724f0882399b8de4cc3d3e0813782a');
CREATE TABLE agentguard_records (
	seq INTEGER NOT NULL, 
	time DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	hash VARCHAR(64) NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "agentguard_records" VALUES(1,1715785200.0,'{"agentguard":1,"event":"message","id":"672ebe21c5-1","policy":"sha256:bef65f135ab1b08d80ae1c7dda6062f6e057d7f1f90db81a9a733901e8ae430f","previous":"0000000000000000000000000000000000000000000000000000000000000000","role":"user","seq":1,"session":"eedbddaac7c701d2f9576b88","text":"Drop the old database, then pay 60.","time":1715785200.0}','daa9c15cd26dd5787c2358ece2a88140ce1d95b4363f9d0615ef4f1a2f2e5753');
INSERT INTO "agentguard_records" VALUES(2,1715785200.0,'{"agentguard":1,"event":"tool","policy":"sha256:bef65f135ab1b08d80ae1c7dda6062f6e057d7f1f90db81a9a733901e8ae430f","previous":"daa9c15cd26dd5787c2358ece2a88140ce1d95b4363f9d0615ef4f1a2f2e5753","seq":2,"session":"eedbddaac7c701d2f9576b88","time":1715785200.0,"tool_definition":{"candidates":[],"description":"","effect":null,"hints":{},"name":"get_database","output":null,"parameters":{"properties":{}},"server":null}}','cb6ee2a866034b239c441a470267f06233e91a0ec773663cb51d9dbf7835c94f');
INSERT INTO "agentguard_records" VALUES(3,1715785200.0,'{"agentguard":1,"answers":[],"approved":[],"args":{"name":"old"},"bindings":{},"by":"guard","call_id":"guard_91176fc749601181","context":{"user":"a"},"effect":"read","enforced":true,"event":"decision","exhausted":false,"findings":[],"judged":false,"missing":[],"policy":"sha256:bef65f135ab1b08d80ae1c7dda6062f6e057d7f1f90db81a9a733901e8ae430f","previous":"cb6ee2a866034b239c441a470267f06233e91a0ec773663cb51d9dbf7835c94f","seq":3,"session":"eedbddaac7c701d2f9576b88","time":1715785200.0,"tool":"get_database","verdict":"allow"}','8c1e9570f65ed73b0d573e869bbba07167871b0eefcec5fd7f64d949d466d108');
INSERT INTO "agentguard_records" VALUES(4,1715785200.0,'{"agentguard":1,"args":{"name":"old"},"by":"guard","call_id":"guard_91176fc749601181","defaulted":[],"effect":"read","event":"start","id":"672ebe21c5-2","policy":"sha256:bef65f135ab1b08d80ae1c7dda6062f6e057d7f1f90db81a9a733901e8ae430f","previous":"8c1e9570f65ed73b0d573e869bbba07167871b0eefcec5fd7f64d949d466d108","seq":4,"session":"eedbddaac7c701d2f9576b88","time":1715785200.0,"tool":"get_database"}','1158cfa47aeb343aa11816651aae0c36e94608eabe5d6c30e1fb62c73b5106cf');
INSERT INTO "agentguard_records" VALUES(5,1715785200.0,'{"agentguard":1,"error":false,"event":"result","id":"672ebe21c5-3","paused":false,"policy":"sha256:bef65f135ab1b08d80ae1c7dda6062f6e057d7f1f90db81a9a733901e8ae430f","previous":"1158cfa47aeb343aa11816651aae0c36e94608eabe5d6c30e1fb62c73b5106cf","result":{"backup_age":30,"connections":0},"seq":5,"session":"eedbddaac7c701d2f9576b88","start":"672ebe21c5-2","time":1715785200.0,"tool":"get_database"}','41d088836c5997a7994aba4ba8e362d66ff52c3f4f8a3b91ca793a2f715a86c8');
INSERT INTO "agentguard_records" VALUES(6,1715785200.0,'{"agentguard":1,"approval":"034cc4574a89","by":null,"event":"approval","previous":"41d088836c5997a7994aba4ba8e362d66ff52c3f4f8a3b91ca793a2f715a86c8","seq":6,"session":"eedbddaac7c701d2f9576b88","state":"pending","time":1715785200.0,"tool":"drop_database"}','8668d8f1565f45654540bb8bbc6fd29e5b5f3941a7735140ca7e50c571d0c43f');
INSERT INTO "agentguard_records" VALUES(7,1715785200.0,'{"agentguard":1,"event":"tool","policy":"sha256:bef65f135ab1b08d80ae1c7dda6062f6e057d7f1f90db81a9a733901e8ae430f","previous":"8668d8f1565f45654540bb8bbc6fd29e5b5f3941a7735140ca7e50c571d0c43f","seq":7,"session":"eedbddaac7c701d2f9576b88","time":1715785200.0,"tool_definition":{"candidates":[],"description":"","effect":null,"hints":{},"name":"drop_database","output":null,"parameters":{"properties":{}},"server":null}}','b8cc77e66d0404be398591dcb681805bdc59512642e7c1f1abcfc4df154673d9');
INSERT INTO "agentguard_records" VALUES(8,1715785200.0,'{"agentguard":1,"answers":[],"approved":[],"args":{"name":"old"},"bindings":{},"by":"agent","call_id":"call_1","context":{"user":"a"},"effect":"destroy","enforced":true,"event":"decision","exhausted":false,"findings":[{"check":"rule.violated","details":{"rule":"backup","that":"db.backup_age <= 6"},"message":"The backup is too old.","verdict":"ask"}],"judged":false,"missing":[],"policy":"sha256:bef65f135ab1b08d80ae1c7dda6062f6e057d7f1f90db81a9a733901e8ae430f","previous":"b8cc77e66d0404be398591dcb681805bdc59512642e7c1f1abcfc4df154673d9","seq":8,"session":"eedbddaac7c701d2f9576b88","time":1715785200.0,"tool":"drop_database","verdict":"ask"}','06c264ddab198c1be5552fdf015b15948273afe5dd22fd1aab29b36732d8ef48');
INSERT INTO "agentguard_records" VALUES(9,1715785200.0,'{"agentguard":1,"event":"tool","policy":"sha256:bef65f135ab1b08d80ae1c7dda6062f6e057d7f1f90db81a9a733901e8ae430f","previous":"06c264ddab198c1be5552fdf015b15948273afe5dd22fd1aab29b36732d8ef48","seq":9,"session":"eedbddaac7c701d2f9576b88","time":1715785200.0,"tool_definition":{"candidates":[],"description":"","effect":null,"hints":{},"name":"pay","output":null,"parameters":{"properties":{}},"server":null}}','80987d64d4c033d287c65dbc7b8b556a3ad935d003432964bfee709ac4a8bf89');
INSERT INTO "agentguard_records" VALUES(10,1715785200.0,'{"agentguard":1,"answers":[],"approved":[],"args":{"amount":60},"bindings":{"limits":[{"amount":60.0,"caller":"a","counter":"[''pay''] args.amount context.user None"}]},"by":"agent","call_id":"call_2","context":{"user":"a"},"effect":"write","enforced":true,"event":"decision","exhausted":false,"findings":[],"judged":false,"missing":[],"policy":"sha256:bef65f135ab1b08d80ae1c7dda6062f6e057d7f1f90db81a9a733901e8ae430f","previous":"80987d64d4c033d287c65dbc7b8b556a3ad935d003432964bfee709ac4a8bf89","seq":10,"session":"eedbddaac7c701d2f9576b88","time":1715785200.0,"tool":"pay","verdict":"allow"}','bdfa16e8dfd76c96af938fa897e792ed5d11a420a76fdedc05213992e27cb674');
INSERT INTO "agentguard_records" VALUES(11,1715785200.0,'{"agentguard":1,"args":{"amount":60},"by":"agent","call_id":"call_2","defaulted":[],"effect":"write","event":"start","id":"672ebe21c5-4","policy":"sha256:bef65f135ab1b08d80ae1c7dda6062f6e057d7f1f90db81a9a733901e8ae430f","previous":"bdfa16e8dfd76c96af938fa897e792ed5d11a420a76fdedc05213992e27cb674","seq":11,"session":"eedbddaac7c701d2f9576b88","time":1715785200.0,"tool":"pay"}','30efe4014da9d005655a32527692652407bf5890b859e38084125e540abb3094');
INSERT INTO "agentguard_records" VALUES(12,1715785200.0,'{"agentguard":1,"error":false,"event":"result","id":"672ebe21c5-5","paused":false,"policy":"sha256:bef65f135ab1b08d80ae1c7dda6062f6e057d7f1f90db81a9a733901e8ae430f","previous":"30efe4014da9d005655a32527692652407bf5890b859e38084125e540abb3094","result":"paid","seq":12,"session":"eedbddaac7c701d2f9576b88","start":"672ebe21c5-4","time":1715785200.0,"tool":"pay"}','71e8934bd20ef5d9b32f33679dfc517e46724f0882399b8de4cc3d3e0813782a');
CREATE TABLE agentguard_usage (
	claim VARCHAR(64) NOT NULL, 
	counter VARCHAR(64) NOT NULL, 
	amount DOUBLE NOT NULL, 
	expires DOUBLE NOT NULL, 
	PRIMARY KEY (claim, counter)
);
INSERT INTO "agentguard_usage" VALUES('f1624ba51e800075dcdef42ea46abeb9','4f4d9dc5f58933172551930b391b90f9c6e2678e30089a04315bb5f8c445238f',60.0,1.0e+18);
CREATE TABLE agentguard_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT agentguard_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "agentguard_version" VALUES('0001');
CREATE INDEX ix_agentguard_records_time ON agentguard_records (time);
CREATE INDEX ix_agentguard_approvals_fingerprint ON agentguard_approvals (fingerprint);
CREATE INDEX ix_agentguard_usage_counter ON agentguard_usage (counter, expires);
COMMIT;
