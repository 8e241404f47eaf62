-- The time tells a product from a deleted one that had the same id and version.
create or replace function breakwater.etag(product breakwater.products) returns text language sql stable as $$
  select '"' || product.version || '-' || to_hex((extract(epoch from product.updated_at) * 1000000)::bigint) || '"'
$$;
