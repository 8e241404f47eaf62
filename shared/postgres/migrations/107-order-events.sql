-- New orders and refunds, for fulfilment to poll. A number taken at insert would not be in commit order, and a
-- cursor could pass over a late commit. So events get their position from readers, once they are visible.
create table breakwater.order_events (
  seq bigint primary key generated always as identity,
  position bigint unique,
  order_id uuid not null references breakwater.orders,
  -- Null for a new order.
  refund_id uuid references breakwater.refunds,
  created_at timestamptz not null default clock_timestamp()
);
create index on breakwater.order_events (seq) where position is null;
-- Deleting a rehearsal checks both foreign keys for each of its rows.
create index on breakwater.order_events (order_id);
create index on breakwater.order_events (refund_id) where refund_id is not null;

create table breakwater.order_feed (
  only_row boolean primary key default true check (only_row),
  last_position bigint not null default 0
);
insert into breakwater.order_feed default values;
