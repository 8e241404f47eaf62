select breakwater.attach('products', 'product', 'sku', array['search']);

-- A drop borrows `units` of a product, and later has `returned` some. The stock moves in the same commit.
create table drops (id text primary key, sku text, units integer check (units > 0), returned integer default 0);
create function move_stock() returns trigger language plpgsql as $$ begin
  update products set stock = stock + coalesce(new.returned - old.returned, -new.units) where sku = new.sku;
  return null;
end $$;
create trigger move_stock after insert or update on drops for each row execute function move_stock();
