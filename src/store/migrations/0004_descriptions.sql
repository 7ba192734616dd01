-- The last good description of each target that is fetched from a URL.
CREATE TABLE descriptions (id TEXT PRIMARY KEY, print TEXT NOT NULL, body BYTEA NOT NULL);
