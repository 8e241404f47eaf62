-- A change to cached data leaves a row here, in the writer's own transaction. Replay turns rows into invalidations.
create table breakwater.outbox (
  txid xid8 not null default pg_current_xact_id(),
  cache text,
  -- Null means every key of the cache.
  keys text[],
  tags text[] not null,
  -- Whether a key may be new, and so unknown to the cache's Bloom filter.
  may_add boolean not null,
  created_at timestamptz not null default now()
);
create index on breakwater.outbox (txid);

create table breakwater.outbox_state (
  only_row boolean primary key default true check (only_row),
  -- A replay cursor of another lineage vouches for nothing. Change it to disown every cached value.
  lineage uuid not null default gen_random_uuid(),
  pruned_through xid8 not null default '0'
);
insert into breakwater.outbox_state default values;

-- Keys that the scheduled function keeps warm whatever the traffic.
create table breakwater.pinned_keys (
  cache text not null,
  key text not null,
  primary key (cache, key)
);
