-- Lines can be too long for an index.
create or replace function breakwater.basket_digest(lines jsonb) returns bytea language sql stable as $$
  select sha256(convert_to(lines::text, 'UTF8'))
$$;
