"""The ledger, flagged items, users' days, rejects, offsets, the outbox and erasures."""

from alembic import op

revision = "0001"
down_revision = None

_TABLES = """
CREATE TABLE offsets (
    topic text NOT NULL,
    partition integer NOT NULL,
    topic_id text,
    epoch integer NOT NULL,
    next_offset bigint NOT NULL,
    accepted bigint NOT NULL DEFAULT 0,
    rejected bigint NOT NULL DEFAULT 0,
    skipped bigint NOT NULL DEFAULT 0,
    expired bigint NOT NULL DEFAULT 0,
    first_fetched_at timestamptz,
    committed_at timestamptz,
    PRIMARY KEY (topic, partition)
);

CREATE TABLE ledger (
    version_at timestamptz,
    sent_at timestamptz,
    kafka_offset bigint,
    text_hash bigint,
    arrived_at timestamptz NOT NULL DEFAULT now(),
    day date,
    level smallint,
    score_tenths smallint,
    categories smallint,
    sentiment smallint,
    deleted boolean NOT NULL,
    counted boolean NOT NULL,
    platform text COLLATE "C" NOT NULL,
    message_id text COLLATE "C" NOT NULL,
    user_id text COLLATE "C",
    PRIMARY KEY (platform, message_id)
);
CREATE INDEX ledger_by_user ON ledger (user_id, day);
CREATE INDEX ledger_by_arrival ON ledger (arrived_at);

CREATE TABLE ledger_horizons (
    platform text COLLATE "C" PRIMARY KEY,
    day date NOT NULL
);

CREATE TABLE user_days (
    user_id text COLLATE "C" NOT NULL,
    platform text COLLATE "C" NOT NULL,
    day date NOT NULL,
    messages integer NOT NULL,
    moderate integer NOT NULL,
    severe integer NOT NULL,
    hate integer NOT NULL,
    insult integer NOT NULL,
    threat integer NOT NULL,
    profanity integer NOT NULL,
    negative integer NOT NULL,
    neutral integer NOT NULL,
    positive integer NOT NULL,
    score_sum_tenths bigint NOT NULL,
    score_max_tenths smallint NOT NULL,
    PRIMARY KEY (user_id, platform, day)
) WITH (fillfactor = 80);

CREATE TABLE items (
    platform text COLLATE "C" NOT NULL,
    message_id text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    day date NOT NULL,
    status text NOT NULL CHECK (status IN ('live', 'edited', 'deleted')),
    text_hash bigint NOT NULL,
    version_at timestamptz NOT NULL,
    sent_at timestamptz NOT NULL,
    kafka_offset bigint NOT NULL,
    score double precision NOT NULL,
    level text NOT NULL,
    reasons text[] NOT NULL,
    lang text NOT NULL,
    channel text,
    parent_id text,
    seq integer NOT NULL,
    flagged_at timestamptz NOT NULL DEFAULT now(),
    closed_at timestamptz,
    PRIMARY KEY (platform, message_id)
);
CREATE INDEX items_by_user ON items (user_id, day);
CREATE INDEX items_by_closing ON items (closed_at) WHERE closed_at IS NOT NULL;

CREATE TABLE item_versions (
    platform text COLLATE "C" NOT NULL,
    message_id text COLLATE "C" NOT NULL,
    text_hash bigint NOT NULL,
    text text NOT NULL,
    verdict jsonb NOT NULL,
    model_version text NOT NULL,
    policy_version text NOT NULL,
    topic text NOT NULL,
    partition integer NOT NULL,
    kafka_offset bigint NOT NULL,
    PRIMARY KEY (platform, message_id, text_hash),
    FOREIGN KEY (platform, message_id) REFERENCES items ON DELETE CASCADE
);

CREATE TABLE rejects (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    platform text NOT NULL,
    topic text NOT NULL,
    partition integer NOT NULL,
    kafka_offset bigint NOT NULL,
    sent_at timestamptz NOT NULL,
    reason text NOT NULL,
    payload bytea NOT NULL,
    rejected_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX rejects_by_age ON rejects (rejected_at);

CREATE TABLE outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    platform text COLLATE "C" NOT NULL,
    message_id text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    payload json NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000);

CREATE TABLE erasures (
    user_hash bytea PRIMARY KEY,
    erased_at timestamptz NOT NULL
);
CREATE INDEX erasures_by_time ON erasures (erased_at);

CREATE TABLE erasure_key (key bytea NOT NULL);
INSERT INTO erasure_key SELECT uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid());
"""


def upgrade() -> None:
    op.execute(_TABLES)
