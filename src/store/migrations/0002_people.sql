-- A person's session in a browser, or their consent to a client. `used_at` is null until it is used.
CREATE TABLE grants (
    id TEXT PRIMARY KEY,
    gateway TEXT NOT NULL,
    caller TEXT NOT NULL,
    kind TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    used_at BIGINT,
    expires_at BIGINT NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX grants_by_caller ON grants (gateway, caller, created_at);
CREATE INDEX grants_by_expiry ON grants (expires_at);

-- The hashes of a grant's cookie, code and tokens. One counts only while its grant exists.
CREATE TABLE passes (
    hash TEXT PRIMARY KEY,
    grant_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    issued_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    spent BIGINT NOT NULL
);
CREATE INDEX passes_by_grant ON passes (grant_id, kind, issued_at);
CREATE INDEX passes_by_expiry ON passes (expires_at);

-- Each person's own upstream credentials, sealed.
CREATE TABLE credentials (
    gateway TEXT NOT NULL,
    caller TEXT NOT NULL,
    target TEXT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (gateway, caller, target)
);
