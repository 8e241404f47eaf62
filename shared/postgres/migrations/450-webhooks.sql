create table breakwater.webhooks (
  id text collate "C" primary key,
  url text not null,
  -- Null means every type.
  events text[],
  secret text not null,
  -- [{secret, until}]: messages are signed with these too, so that a receiver can change over.
  retired_secrets jsonb not null default '[]',
  -- Null while it is on; otherwise manual, gone or failing.
  disabled_reason text,
  -- The first failure since the last success.
  failing_since timestamptz,
  -- Set while the receiver times out or asks for fewer messages: it then gets a few at a time, from this moment.
  throttled_until timestamptz,
  created_at timestamptz not null default clock_timestamp()
);

-- One event for one webhook. It has no foreign key, which would fail a purchase that raced the webhook's deletion.
create table breakwater.webhook_messages (
  seq bigint primary key generated always as identity,
  webhook_id text collate "C" not null,
  -- The same for every webhook that gets the event.
  id uuid not null,
  type text not null,
  data json not null,
  shopper_id text collate "C",
  -- pending, delivered or failed.
  state text collate "C" not null default 'pending',
  -- Since it was made or last replayed.
  attempts integer not null default 0,
  next_attempt_at timestamptz not null default clock_timestamp(),
  -- Set while an instance sends it. If that instance dies, next_attempt_at is when another may.
  lease uuid,
  created_at timestamptz not null,
  unique (webhook_id, id)
);
create index on breakwater.webhook_messages (webhook_id, seq);
create index on breakwater.webhook_messages (webhook_id, next_attempt_at) where state = 'pending';
create index on breakwater.webhook_messages (webhook_id, next_attempt_at) where lease is not null;
create index on breakwater.webhook_messages (shopper_id) where shopper_id is not null;
create index on breakwater.webhook_messages (created_at);

create table breakwater.webhook_attempts (
  seq bigint primary key generated always as identity,
  message_seq bigint not null references breakwater.webhook_messages on delete cascade,
  webhook_id text collate "C" not null,
  -- One of these two is null. A reply's body is never kept, since it may repeat a shopper's data.
  status integer,
  error text,
  duration_ms integer not null,
  created_at timestamptz not null default clock_timestamp()
);
create index on breakwater.webhook_attempts (webhook_id, seq);
create index on breakwater.webhook_attempts (message_seq);
