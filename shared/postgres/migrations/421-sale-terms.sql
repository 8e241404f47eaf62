alter table breakwater.reservations add metadata jsonb;

alter table breakwater.sales
  -- Sales with the same name here count a shopper's units together.
  add limit_group text collate "C",
  -- Rises with each change of the terms.
  add revision integer not null default 1,
  -- A digest of the request that created the sale, which tells its retry from a rival.
  add created_by text,
  add sold_out_announced boolean not null default false,
  add end_announced boolean not null default false;
create index on breakwater.sales (limit_group) where limit_group is not null;
create index on breakwater.sales (ends_at) where not end_announced;

update breakwater.sales sale set end_announced = ends_at <= now(),
  sold_out_announced = not exists (select from breakwater.sale_items where sale_id = sale.id and sold < stock);

alter table breakwater.sale_items
  alter product_id drop not null,
  alter variant_id drop not null,
  add options jsonb,
  -- The title, SKU and options came with the sale's terms, and not from the catalogue.
  add is_own boolean not null default false;
create index on breakwater.sale_items (product_id);

update breakwater.sale_items item set options = variant -> 'options'
from breakwater.products product, jsonb_array_elements(product.variants) variant
where product.id = item.product_id and variant ->> 'id' = item.variant_id;

alter table breakwater.order_lines alter product_id drop not null, alter variant_id drop not null;

-- When the sales' ids were last copied, in ms. A sequence, since others see its value before any commit.
create sequence breakwater.sale_ids_copied_at;
