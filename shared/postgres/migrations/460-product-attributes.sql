alter table breakwater.products add column attributes jsonb
  constraint attributes_have_up_to_32_levels check (not attributes @? 'strict $.**{33}');

-- Finds the largest product at once. Most catalogues have no entry here.
create index on breakwater.products (size_kb) where status = 'active' and size_kb > 20;

-- In this order the categories under one path stand together.
create index on breakwater.category_counts ((category || ' > ')) include (category, change);
