-- The mutex on PostgreSQL. A name's row puts its calls in order and keeps its last token.
create table breakwater.locks (
  name text primary key,
  token bigint not null default 0,
  used_at timestamptz not null
);

create table breakwater.lock_leases (
  name text not null references breakwater.locks,
  -- A digest of owner and lease id: with the name, their text could be too long for an index.
  id bytea not null,
  owner text not null,
  lease_id text not null,
  -- Null until a release, and then its answer. The row stays for a while, to refuse an acquire that comes late.
  released boolean,
  expires_at timestamptz not null,
  primary key (name, id)
);
create index on breakwater.lock_leases (name, expires_at) where released is null;
