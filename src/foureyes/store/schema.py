"""The store's format. A released migration never changes: add another."""

APPLICATION_ID = 0x34657965  # "4eye"

MIGRATIONS = (
    """
    CREATE TABLE workflows (
        id TEXT PRIMARY KEY, root TEXT NOT NULL, phase TEXT NOT NULL,
        begun INTEGER NOT NULL, updated REAL NOT NULL, state TEXT NOT NULL
    );
    CREATE INDEX workflows_by_root ON workflows (root, updated);
    CREATE INDEX workflows_by_time ON workflows (updated);

    CREATE TABLE seats (seat TEXT PRIMARY KEY, workflow TEXT NOT NULL UNIQUE) WITHOUT ROWID;

    CREATE TABLE latest (root TEXT, branch TEXT, workflow TEXT NOT NULL, PRIMARY KEY (root, branch)) WITHOUT ROWID;

    CREATE TABLE events (number INTEGER PRIMARY KEY, workflow TEXT NOT NULL, at REAL NOT NULL, event TEXT NOT NULL);
    CREATE INDEX events_by_workflow ON events (workflow);

    CREATE TABLE passes (
        repository TEXT, tree TEXT, base_tree TEXT, block_on TEXT, base_commit TEXT,
        PRIMARY KEY (repository, tree, base_tree, block_on)
    ) WITHOUT ROWID;

    CREATE TABLE rounds (
        repository TEXT, key TEXT, workflow TEXT NOT NULL, PRIMARY KEY (repository, key)
    ) WITHOUT ROWID;

    CREATE TABLE findings (
        repository TEXT, fingerprint TEXT, blocks INTEGER NOT NULL, seat TEXT NOT NULL, entry TEXT NOT NULL,
        PRIMARY KEY (repository, fingerprint)
    );
    CREATE INDEX blockers ON findings (repository) WHERE blocks;
    CREATE TABLE left_open (
        repository TEXT, tree TEXT, fingerprint TEXT, PRIMARY KEY (repository, tree, fingerprint)
    ) WITHOUT ROWID;
    CREATE TABLE vain_searches (
        root TEXT, subject TEXT, question TEXT NOT NULL, PRIMARY KEY (root, subject)
    ) WITHOUT ROWID;

    CREATE TABLE usage (
        at REAL NOT NULL, repository TEXT NOT NULL, model TEXT,
        turns INTEGER NOT NULL, input INTEGER NOT NULL, cached INTEGER NOT NULL, output INTEGER NOT NULL
    );
    CREATE INDEX usage_by_time ON usage (at);

    CREATE TABLE limits (minutes INTEGER PRIMARY KEY, used_percent REAL NOT NULL, resets_at INTEGER);

    CREATE TABLE trusted (repository TEXT, digest TEXT, PRIMARY KEY (repository, digest)) WITHOUT ROWID;

    CREATE TABLE sessions (
        id TEXT PRIMARY KEY, host TEXT NOT NULL, root TEXT NOT NULL, process TEXT, seen REAL NOT NULL, gate TEXT
    ) WITHOUT ROWID;

    CREATE TABLE dispatches (
        id TEXT NOT NULL UNIQUE, session TEXT NOT NULL, root TEXT NOT NULL, plan TEXT NOT NULL, tree TEXT, verdict TEXT
    );
    CREATE INDEX dispatches_by_session ON dispatches (session)
    """,
)
