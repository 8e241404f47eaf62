-- What the shop had before Breakwater.
create table products (
  sku text primary key,
  name text not null,
  stock integer not null check (stock >= 0)
);

create table orders (
  id text primary key,
  customer text not null,
  total bigint not null,
  lines jsonb not null
);

insert into products values ('mug', 'Red mug', 20), ('kettle', 'Red kettle', 5);
