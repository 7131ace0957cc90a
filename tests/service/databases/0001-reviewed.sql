BEGIN TRANSACTION;
CREATE TABLE artifacts (
	job_id VARCHAR(64) NOT NULL, 
	name VARCHAR(64) NOT NULL, 
	part INTEGER NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (job_id, name, part)
);
CREATE TABLE cells (
	job_id VARCHAR(64) NOT NULL, 
	row_no INTEGER NOT NULL, 
	column_no INTEGER NOT NULL, 
	value DOUBLE, 
	PRIMARY KEY (job_id, row_no, column_no)
)
 WITHOUT ROWID

;
CREATE TABLE clusters (
	job_id VARCHAR(64) NOT NULL, 
	cluster INTEGER NOT NULL, 
	kept_row_no INTEGER NOT NULL, 
	kept_id TEXT NOT NULL, 
	duplicates INTEGER NOT NULL, 
	confidence DOUBLE NOT NULL, 
	PRIMARY KEY (job_id, cluster)
)
 WITHOUT ROWID

;
INSERT INTO "clusters" VALUES('57ea99bed5df5bbd',1,2,'2',2,0.9512002770012);
CREATE TABLE collection_rows (
	collection VARCHAR(64) NOT NULL, 
	position INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	extra TEXT, 
	group_key TEXT, 
	time DOUBLE, 
	job_id VARCHAR(64) NOT NULL, 
	cluster INTEGER NOT NULL, 
	keep BOOLEAN NOT NULL, 
	duplicate_of TEXT, 
	distance DOUBLE, 
	reason TEXT, 
	PRIMARY KEY (collection, position)
);
CREATE TABLE collection_segments (
	collection VARCHAR(64) NOT NULL, 
	first_position INTEGER NOT NULL, 
	data BLOB NOT NULL, 
	PRIMARY KEY (collection, first_position)
);
CREATE TABLE collections (
	name VARCHAR(64) NOT NULL, 
	settings JSON NOT NULL, 
	model_fingerprint VARCHAR(64), 
	size INTEGER NOT NULL, 
	last_position INTEGER NOT NULL, 
	holder VARCHAR(64), 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE jobs (
	id VARCHAR(64) NOT NULL, 
	kind VARCHAR(64) NOT NULL, 
	status VARCHAR(64) NOT NULL, 
	stage VARCHAR(64), 
	label TEXT, 
	options JSON NOT NULL, 
	layout JSON NOT NULL, 
	model VARCHAR(64) NOT NULL, 
	model_fingerprint VARCHAR(64), 
	collection VARCHAR(64), 
	row_count INTEGER NOT NULL, 
	reference_count INTEGER NOT NULL, 
	summary JSON NOT NULL, 
	error TEXT, 
	runner VARCHAR(64), 
	served_at DOUBLE NOT NULL, 
	created_at DATETIME NOT NULL, 
	started_at DATETIME, 
	finished_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "jobs" VALUES('57ea99bed5df5bbd','dedup','succeeded',NULL,NULL,'{"model": "tiny", "weights": "count", "segmenter": "rjieba", "stopwords": "none", "user_dict": [], "blend": [0.1, 0.2, 0.7], "text_columns": [], "id_column": null, "metric": "wmd", "threshold": null, "guards": true, "exhaustive": false, "keep": "first", "group_by": null, "time_column": null, "window": null, "collection": null}','{"columns": ["text"], "id": null, "texts": ["text"], "sources": [], "digest": "d53b8cc589e109c7"}','tiny','249e351f01ef3ca0',NULL,5,0,'{"rows": 5, "kept": 3, "identical": 2, "near": 1, "spared": {}, "max_distance": 0.55, "first_position": 1, "crowded": 0, "restored": 1}',NULL,'local-fae7e5c0c0f2',1.7992182000579981804e+09,'2027-01-06 06:49:45.681029','2027-01-06 06:49:59.999601','2027-01-06 06:50:00.065967');
CREATE TABLE matches (
	job_id VARCHAR(64) NOT NULL, 
	row_no INTEGER NOT NULL, 
	other_row_no INTEGER NOT NULL, 
	distance DOUBLE NOT NULL, 
	verdict VARCHAR(64) NOT NULL, 
	confidence DOUBLE NOT NULL, 
	reason TEXT NOT NULL, 
	PRIMARY KEY (job_id, row_no, other_row_no)
)
 WITHOUT ROWID

;
INSERT INTO "matches" VALUES('57ea99bed5df5bbd',2,1,3.5355338454246520996e-01,'duplicate',0.9512002770012,'adds: please');
CREATE TABLE members (
	job_id VARCHAR(64) NOT NULL, 
	row_no INTEGER NOT NULL, 
	cluster INTEGER NOT NULL, 
	keep BOOLEAN NOT NULL, 
	duplicate_of TEXT, 
	distance DOUBLE, 
	reason TEXT, 
	PRIMARY KEY (job_id, row_no)
)
 WITHOUT ROWID

;
INSERT INTO "members" VALUES('57ea99bed5df5bbd',1,1,0,'2',3.5355338454246520996e-01,'reviewed: another row was kept');
INSERT INTO "members" VALUES('57ea99bed5df5bbd',2,1,1,NULL,NULL,'reviewed: kept');
INSERT INTO "members" VALUES('57ea99bed5df5bbd',3,1,0,'2',3.5355338454246520996e-01,'reviewed: another row was kept');
INSERT INTO "members" VALUES('57ea99bed5df5bbd',4,4,1,NULL,NULL,NULL);
INSERT INTO "members" VALUES('57ea99bed5df5bbd',5,5,1,NULL,NULL,'reviewed: not a duplicate');
CREATE TABLE models (
	name VARCHAR(64) NOT NULL, 
	fingerprint VARCHAR(64) NOT NULL, 
	archive BLOB NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE neighbours (
	job_id VARCHAR(64) NOT NULL, 
	row_no INTEGER NOT NULL, 
	rank INTEGER NOT NULL, 
	reference_row_no INTEGER, 
	distance DOUBLE, 
	PRIMARY KEY (job_id, row_no, rank)
)
 WITHOUT ROWID

;
CREATE TABLE pairs (
	job_id VARCHAR(64) NOT NULL, 
	row_no INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	problem TEXT, 
	text_a TEXT NOT NULL, 
	text_b TEXT NOT NULL, 
	PRIMARY KEY (job_id, row_no)
);
CREATE TABLE passages (
	job_id VARCHAR(64) NOT NULL, 
	row_no INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	side TEXT, 
	start INTEGER, 
	stop INTEGER, 
	text TEXT, 
	match_start INTEGER, 
	match_stop INTEGER, 
	match_text TEXT, 
	distance DOUBLE, 
	mutual BOOLEAN NOT NULL, 
	PRIMARY KEY (job_id, row_no, position)
);
CREATE TABLE reference_texts (
	job_id VARCHAR(64) NOT NULL, 
	row_no INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	problem TEXT, 
	text TEXT NOT NULL, 
	extra TEXT, 
	group_key TEXT, 
	time DOUBLE, 
	PRIMARY KEY (job_id, row_no)
);
CREATE TABLE reviews (
	job_id VARCHAR(64) NOT NULL, 
	row_no INTEGER NOT NULL, 
	other_row_no INTEGER NOT NULL, 
	duplicate BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (job_id, row_no, other_row_no)
);
INSERT INTO "reviews" VALUES('57ea99bed5df5bbd',2,1,1,'2027-01-06 06:50:00.115223');
INSERT INTO "reviews" VALUES('57ea99bed5df5bbd',5,4,0,'2027-01-06 06:50:00.123123');
CREATE TABLE scores (
	job_id VARCHAR(64) NOT NULL, 
	row_no INTEGER NOT NULL, 
	metric VARCHAR(64) NOT NULL, 
	value DOUBLE, 
	reason TEXT, 
	PRIMARY KEY (job_id, row_no, metric)
)
 WITHOUT ROWID

;
CREATE TABLE shards (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	job_id VARCHAR(64) NOT NULL, 
	stage VARCHAR(64) NOT NULL, 
	step INTEGER NOT NULL, 
	reference BOOLEAN NOT NULL, 
	start INTEGER NOT NULL, 
	stop INTEGER NOT NULL, 
	work DOUBLE NOT NULL, 
	done BOOLEAN NOT NULL, 
	attempt INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	lease_until DOUBLE NOT NULL, 
	worker VARCHAR(64), 
	error TEXT
);
INSERT INTO "shards" VALUES(1,'57ea99bed5df5bbd','prepare',0,0,1,6,6.40000000000000106564e-05,1,1,0,0.0,NULL,NULL);
INSERT INTO "shards" VALUES(2,'57ea99bed5df5bbd','match',3,0,0,1,3.10025e-05,1,1,0,0.0,NULL,NULL);
INSERT INTO "shards" VALUES(3,'57ea99bed5df5bbd','cluster',4,0,0,1,6.0e-05,1,1,0,0.0,NULL,NULL);
CREATE TABLE texts (
	job_id VARCHAR(64) NOT NULL, 
	row_no INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	problem TEXT, 
	text TEXT NOT NULL, 
	extra TEXT, 
	group_key TEXT, 
	time DOUBLE, 
	PRIMARY KEY (job_id, row_no)
);
INSERT INTO "texts" VALUES('57ea99bed5df5bbd',1,'1',NULL,'reset my password',NULL,NULL,NULL);
INSERT INTO "texts" VALUES('57ea99bed5df5bbd',2,'2',NULL,'please reset my password',NULL,NULL,NULL);
INSERT INTO "texts" VALUES('57ea99bed5df5bbd',3,'3',NULL,'Reset my password',NULL,NULL,NULL);
INSERT INTO "texts" VALUES('57ea99bed5df5bbd',4,'4',NULL,'早安',NULL,NULL,NULL);
INSERT INTO "texts" VALUES('57ea99bed5df5bbd',5,'5',NULL,'早安',NULL,NULL,NULL);
CREATE TABLE wordmover_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT wordmover_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "wordmover_version" VALUES('0001');
CREATE TABLE workers (
	id VARCHAR(64) NOT NULL, 
	processes INTEGER NOT NULL, 
	models JSON NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX ix_clusters_doubt ON clusters (job_id, confidence, cluster);
CREATE UNIQUE INDEX ix_collection_rows_id ON collection_rows (collection, id);
CREATE INDEX ix_jobs_created_at ON jobs (created_at);
CREATE INDEX ix_jobs_status ON jobs (status);
CREATE INDEX ix_members_dropped ON members (job_id, cluster) WHERE duplicate_of IS NOT NULL;
CREATE INDEX ix_shards_open ON shards (job_id, done, stage);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('shards',3);
COMMIT;
