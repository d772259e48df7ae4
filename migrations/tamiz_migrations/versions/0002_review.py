"""The review queue, its audit log, the totals that reports read, and access."""

from alembic import op

revision = "0002"
down_revision = "0001"

_QUEUE = """
ALTER TABLE items
    ADD COLUMN worst double precision,
    ADD COLUMN escalated boolean NOT NULL DEFAULT false,
    ADD COLUMN decision bigint,
    ADD COLUMN upheld boolean,
    ADD COLUMN rank smallint NOT NULL GENERATED ALWAYS AS (
        CASE WHEN escalated THEN 6000 ELSE 0 END
        + CASE WHEN 'threat' = ANY(reasons) THEN 0 WHEN level = 'severe' THEN 2000 ELSE 4000 END
        + 1000 - round(score * 10)
    ) STORED,
    ADD COLUMN entry bigint NOT NULL GENERATED ALWAYS AS (hashtextextended(
        platform || ' ' || status || CASE WHEN escalated THEN ' escalated' ELSE '' END, text_hash
    )) STORED;
UPDATE items SET worst = (
    SELECT max((verdict->>'score')::float + 100 * (verdict->>'level' = 'severe')::int)
    FROM item_versions AS versions
    WHERE (versions.platform, versions.message_id) = (items.platform, items.message_id)
);
ALTER TABLE items ALTER COLUMN worst SET NOT NULL;
DROP INDEX items_by_user;
CREATE INDEX items_by_user ON items (user_id, platform, worst DESC);

CREATE INDEX queue ON items (rank, entry) WHERE closed_at IS NULL;
CREATE INDEX queue_by_entry ON items (entry, user_id) WHERE closed_at IS NULL;
CREATE INDEX queue_by_age ON items (flagged_at) WHERE closed_at IS NULL;
CREATE INDEX queue_by_lang ON items (lang, rank, entry) WHERE closed_at IS NULL;
CREATE INDEX queue_by_user ON items (user_id, rank, entry) WHERE closed_at IS NULL;
CREATE INDEX queue_by_channel ON items (channel, rank, entry)
    WHERE closed_at IS NULL AND channel IS NOT NULL;

CREATE TABLE leases (
    entry bigint PRIMARY KEY,
    token uuid NOT NULL UNIQUE,
    holder text NOT NULL,
    expires_at timestamptz NOT NULL,
    escalated boolean NOT NULL,
    platform text COLLATE "C" NOT NULL,
    message_id text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL
);

CREATE TABLE skips (
    holder text NOT NULL,
    entry bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (holder, entry)
);
"""
_BY_REASON = """
CREATE INDEX queue_of_{reason} ON items (rank, entry)
    WHERE closed_at IS NULL AND '{reason}' = ANY(reasons)
"""

_AUDIT = """
CREATE TABLE decisions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    moderator text NOT NULL,
    action text NOT NULL CHECK (action IN ('allow', 'remove', 'escalate', 'undo')),
    undoes bigint UNIQUE REFERENCES decisions,
    messages integer NOT NULL,
    waited_s real,
    note text
);
CREATE INDEX decisions_by_moderator ON decisions (moderator, id);
CREATE INDEX decisions_by_time ON decisions (at);

CREATE TABLE decided (
    decision bigint NOT NULL REFERENCES decisions,
    platform text COLLATE "C" NOT NULL,
    message_id text COLLATE "C",
    user_id text COLLATE "C",
    text_hash bigint,
    decision_before bigint,
    upheld_before boolean
);
CREATE INDEX decided_by_decision ON decided (decision);
CREATE INDEX decided_by_user ON decided (user_id, decision);
CREATE INDEX decided_by_text ON decided (text_hash, decision);

-- The one change that passes is erasure's: it empties the columns that the trigger names.
CREATE FUNCTION append_only() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE'
        AND jsonb_strip_nulls(to_jsonb(NEW)) = jsonb_strip_nulls(to_jsonb(OLD) - TG_ARGV) THEN
        RETURN NEW;
    END IF;
    RAISE 'the audit log is append-only';
END $$;
CREATE TRIGGER blank_only BEFORE UPDATE ON decisions
    FOR EACH ROW EXECUTE FUNCTION append_only('note');
CREATE TRIGGER blank_only BEFORE UPDATE ON decided
    FOR EACH ROW EXECUTE FUNCTION append_only('message_id', 'user_id', 'text_hash');
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON decisions EXECUTE FUNCTION append_only();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON decided EXECUTE FUNCTION append_only();
"""

_TOTALS = """
-- Every writer adds to the same few totals. Each transaction gets rows of its own to do that in,
-- so that none waits for another.
CREATE FUNCTION free_slot() RETURNS integer LANGUAGE plpgsql AS $$
DECLARE slot integer := 0;
BEGIN
    WHILE NOT pg_try_advisory_xact_lock(hashtext('tamiz slot'), slot) LOOP
        slot := slot + 1;
    END LOOP;
    RETURN slot;
END $$;

CREATE TABLE traffic_days (
    day date NOT NULL,
    slot integer NOT NULL,
    messages bigint NOT NULL,
    moderate bigint NOT NULL,
    severe bigint NOT NULL,
    PRIMARY KEY (day, slot)
) WITH (fillfactor = 50);
INSERT INTO traffic_days
SELECT day, 0, sum(messages), sum(moderate), sum(severe) FROM user_days GROUP BY day;

CREATE TABLE flag_days (
    day date NOT NULL,
    lang text COLLATE "C" NOT NULL,
    band integer NOT NULL,
    whatever_score boolean NOT NULL,
    slot integer NOT NULL,
    flagged bigint NOT NULL,
    confirmed bigint NOT NULL,
    overturned bigint NOT NULL,
    PRIMARY KEY (day, lang, band, whatever_score, slot)
) WITH (fillfactor = 70);

CREATE TABLE backlog (
    tier integer NOT NULL,
    slot integer NOT NULL,
    waiting bigint NOT NULL,
    PRIMARY KEY (tier, slot)
);

CREATE TABLE review_days (
    user_id text COLLATE "C" NOT NULL,
    platform text COLLATE "C" NOT NULL,
    day date NOT NULL,
    confirmed integer NOT NULL,
    overturned integer NOT NULL,
    PRIMARY KEY (user_id, platform, day)
);

CREATE INDEX user_days_by_day ON user_days USING brin (day) WITH (autosummarize = on);

CREATE TABLE rankings (
    until date NOT NULL,
    days integer NOT NULL,
    made_at timestamptz NOT NULL,
    took interval NOT NULL,
    users jsonb NOT NULL,
    PRIMARY KEY (until, days)
);
"""
_CONFIRMED = "sum(sign * (upheld IS true)::int)"
_OVERTURNED = "sum(sign * (upheld IS false)::int)"
_COUNT_BACKLOG = """
INSERT INTO backlog AS known SELECT rank / 2000, {slot}, sum(sign) FROM ({rows}) AS changes
WHERE closed_at IS NULL GROUP BY 1 HAVING sum(sign) <> 0
ON CONFLICT (tier, slot) DO UPDATE SET waiting = known.waiting + excluded.waiting;
"""
_ADD_VERDICTS = """
confirmed = known.confirmed + excluded.confirmed,
overturned = known.overturned + excluded.overturned
"""
_COUNT_FLAGS = f"""
INSERT INTO flag_days AS known
SELECT day, lang, CASE WHEN score < 95 THEN floor(score / 5) * 5 ELSE least(floor(score), 99) END,
    reasons && ARRAY['threat', 'blocked_term'], {{slot}}, sum(sign), {_CONFIRMED}, {_OVERTURNED}
FROM ({{rows}}) AS changes GROUP BY 1, 2, 3, 4
HAVING (sum(sign), {_CONFIRMED}, {_OVERTURNED}) <> (0, 0, 0)
ON CONFLICT (day, lang, band, whatever_score, slot) DO UPDATE
SET flagged = known.flagged + excluded.flagged, {_ADD_VERDICTS};
"""
_COUNT_REVIEWS = f"""
INSERT INTO review_days AS known SELECT user_id, platform, day, {_CONFIRMED}, {_OVERTURNED}
FROM ({{rows}}) AS changes GROUP BY 1, 2, 3 HAVING ({_CONFIRMED}, {_OVERTURNED}) <> (0, 0)
ORDER BY 1, 2, 3 ON CONFLICT (user_id, platform, day) DO UPDATE SET {_ADD_VERDICTS};
"""
_TRIGGER = """
CREATE FUNCTION count_{event}() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE mine integer := free_slot();
BEGIN {body} RETURN NULL; END $$;
CREATE TRIGGER count_{event} AFTER {event} ON items REFERENCING {tables}
    EXECUTE FUNCTION count_{event}();
"""
_NEW, _OLD = "SELECT 1 AS sign, * FROM new_items", "SELECT -1 AS sign, * FROM old_items"
# Retention deletes items, and must leave the history as it was.
_TRIGGERS = (
    ("insert", "NEW TABLE AS new_items", _NEW, _COUNT_BACKLOG + _COUNT_FLAGS),
    ("delete", "OLD TABLE AS old_items", _OLD, _COUNT_BACKLOG),
    (
        "update",
        "OLD TABLE AS old_items NEW TABLE AS new_items",
        f"{_NEW} UNION ALL {_OLD}",
        _COUNT_BACKLOG + _COUNT_FLAGS + _COUNT_REVIEWS,
    ),
)

_ACCESS = """
CREATE TABLE accounts (
    name text PRIMARY KEY,
    role text NOT NULL,
    password_hash text NOT NULL,
    blur boolean NOT NULL DEFAULT true,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE api_keys (
    name text PRIMARY KEY,
    role text NOT NULL,
    secret_hash bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE sessions (
    secret_hash bytea PRIMARY KEY,
    account text NOT NULL REFERENCES accounts ON DELETE CASCADE,
    is_link boolean NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE sign_in_attempts (
    name_hash bytea NOT NULL,
    address text NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX attempts_by_name ON sign_in_attempts (name_hash);
CREATE INDEX attempts_by_address ON sign_in_attempts (address);
"""


def upgrade() -> None:
    op.execute(_QUEUE + _AUDIT + _TOTALS + _ACCESS)
    for reason in ("hate", "insult", "profanity", "blocked_term"):
        op.execute(_BY_REASON.format(reason=reason))
    op.execute(
        (_COUNT_BACKLOG + _COUNT_FLAGS).format(slot=0, rows="SELECT 1 AS sign, * FROM items")
    )
    for event, tables, rows, counts in _TRIGGERS:
        body = counts.format(slot="mine", rows=rows)
        op.execute(_TRIGGER.format(event=event, tables=tables, body=body))
