PRAGMA application_id = 1178957420;
PRAGMA user_version = 1;
CREATE TABLE records (key TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO records VALUES ('a1', '{"test_scores": {"f1": 0.1, "loss": -Infinity}, "fit_time": 0.25, "error": null}');
INSERT INTO records VALUES ('b2', '{"test_scores": NaN, "fit_time": 5e-324, "error": "ValueError: caf\u00e9\n"}');
