-- Times are microseconds since the epoch.

CREATE TABLE submissions (
    id INTEGER PRIMARY KEY,
    problem TEXT NOT NULL,
    user TEXT NOT NULL,
    owner TEXT NOT NULL,
    file TEXT NOT NULL,
    sha256 TEXT,
    language TEXT,
    received INTEGER NOT NULL,
    origin BLOB -- a hash of what names the drop
);
CREATE UNIQUE INDEX submissions_by_origin ON submissions (origin) WHERE origin IS NOT NULL;

-- What is waiting or running. A row goes when its record is stored.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY REFERENCES submissions,
    judging INTEGER NOT NULL, -- above 1 for a rejudge
    attempt INTEGER NOT NULL,
    deaths INTEGER NOT NULL DEFAULT 0,
    queued INTEGER NOT NULL,
    started INTEGER,
    worker TEXT -- NULL while it waits
);
CREATE INDEX jobs_running ON jobs (id) WHERE worker IS NOT NULL;

CREATE TABLE records (
    position INTEGER PRIMARY KEY,
    id INTEGER NOT NULL REFERENCES submissions,
    judging INTEGER NOT NULL,
    attempt INTEGER NOT NULL, -- 0 if it was refused without grading
    problem TEXT NOT NULL,
    user TEXT NOT NULL,
    verdict TEXT NOT NULL,
    score REAL,
    current INTEGER NOT NULL DEFAULT 1, -- 0 once a rejudge has replaced it
    finished INTEGER NOT NULL,
    clock INTEGER NOT NULL, -- the latest finished so far, which unlike the time never goes back
    brief TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE UNIQUE INDEX records_by_id ON records (id, judging);
-- A filter without a verdict asks for all ten, so that these four serve every combination.
CREATE INDEX records_by_verdict ON records (verdict, current);
CREATE INDEX records_by_user ON records (user, verdict, current);
CREATE INDEX records_by_problem ON records (problem, verdict, current);
CREATE INDEX records_by_user_problem ON records (user, problem, verdict, current);
CREATE INDEX records_accepted ON records (user, problem, id) WHERE verdict = 'AC' AND current;

-- How many current records have each outcome. Unlike a best score, a count can be taken back.
CREATE TABLE outcomes (
    user TEXT NOT NULL,
    problem TEXT NOT NULL,
    scored INTEGER NOT NULL,
    score REAL NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (user, problem, scored, score)
) WITHOUT ROWID;

-- What each user's outcomes add up to.
CREATE TABLE standings (
    user TEXT PRIMARY KEY,
    score REAL NOT NULL,
    solved INTEGER NOT NULL,
    last_solved INTEGER NOT NULL -- when the latest of their first ACs was received, or 0
) WITHOUT ROWID;
CREATE INDEX standings_by_rank ON standings (score DESC, solved DESC, last_solved, user);

-- Totals and bookmarks.
CREATE TABLE numbers (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    value INTEGER NOT NULL,
    PRIMARY KEY (kind, name)
) WITHOUT ROWID;

CREATE TRIGGER record_added AFTER INSERT ON records WHEN new.verdict NOT IN ('SE', 'JE')
BEGIN
    INSERT INTO outcomes
    VALUES (new.user, new.problem, new.score IS NOT NULL, coalesce(new.score, 0), 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
    INSERT INTO numbers VALUES (iif(new.score IS NULL, 'unscored', 'scored'), new.problem, 1)
    ON CONFLICT DO UPDATE SET value = value + 1;
END;

CREATE TRIGGER record_replaced AFTER UPDATE OF current ON records
WHEN old.current AND old.verdict NOT IN ('SE', 'JE')
BEGIN
    UPDATE outcomes SET count = count - 1
    WHERE (user, problem, scored, score)
        = (old.user, old.problem, old.score IS NOT NULL, coalesce(old.score, 0));
    UPDATE numbers SET value = value - 1
    WHERE kind = iif(old.score IS NULL, 'unscored', 'scored') AND name = old.problem;
END;
