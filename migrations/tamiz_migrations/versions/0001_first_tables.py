"""The ledger, flagged items, users' days, rejects and offsets."""

from alembic import op

revision = "0001"
down_revision = None

_TABLES = """
CREATE TABLE offsets (
    topic text NOT NULL,
    partition integer NOT NULL,
    next_offset bigint NOT NULL,
    records bigint NOT NULL,
    first_fetched_at timestamptz NOT NULL,
    committed_at timestamptz NOT NULL,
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
    platform text COLLATE "C" NOT NULL,
    message_id text COLLATE "C" NOT NULL,
    user_id text COLLATE "C",
    PRIMARY KEY (platform, message_id)
);
CREATE INDEX ledger_by_user ON ledger (user_id, day);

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
    flagged_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (platform, message_id)
);
CREATE INDEX items_by_user ON items (user_id, day);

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
"""


def upgrade() -> None:
    op.execute(_TABLES)
