-- Times are seconds since the Unix epoch, with a fraction.

CREATE TABLE IF NOT EXISTS reservations (
    id         INTEGER PRIMARY KEY,
    seat       INTEGER NOT NULL,
    name       TEXT NOT NULL,
    status     TEXT NOT NULL DEFAULT 'held',
    created_at REAL NOT NULL DEFAULT (unixepoch('subsec'))
) STRICT;
CREATE UNIQUE INDEX IF NOT EXISTS taken_seats ON reservations (seat) WHERE status != 'expired';
CREATE INDEX IF NOT EXISTS holds_by_age ON reservations (created_at) WHERE status = 'held';

CREATE TABLE IF NOT EXISTS idempotency_keys (
    key        TEXT PRIMARY KEY,
    request    TEXT NOT NULL,
    answer     TEXT NOT NULL,
    created_at REAL NOT NULL DEFAULT (unixepoch('subsec'))
) STRICT;
CREATE INDEX IF NOT EXISTS keys_by_age ON idempotency_keys (created_at);

CREATE TABLE IF NOT EXISTS audit (
    reservation_id INTEGER NOT NULL REFERENCES reservations,
    event          TEXT NOT NULL,
    happened_at    REAL NOT NULL,
    PRIMARY KEY (reservation_id, event)
) STRICT;

CREATE TABLE IF NOT EXISTS confirmations (
    reservation_id INTEGER PRIMARY KEY REFERENCES reservations,
    message        TEXT NOT NULL
) STRICT;

CREATE TABLE IF NOT EXISTS leases (
    name       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at REAL NOT NULL
) STRICT;
