-- When a plan's approval was asked for, and a person's decision on it, sealed. A rejection is final.
ALTER TABLE plans ADD COLUMN asked_at BIGINT;
ALTER TABLE plans ADD COLUMN decision BYTEA;
ALTER TABLE plans ADD COLUMN rejected_at BIGINT;
CREATE INDEX plans_by_gateway ON plans (gateway, expires_at);
