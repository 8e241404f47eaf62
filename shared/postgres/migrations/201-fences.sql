-- The newest fencing token that each resource has seen, from whichever store issued it.
create table breakwater.fences (
  resource text primary key,
  token bigint not null,
  used_at timestamptz not null
);
