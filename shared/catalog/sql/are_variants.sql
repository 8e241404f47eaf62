create or replace function breakwater.are_variants(variants jsonb) returns boolean language plpgsql immutable parallel safe as $$
declare
  variant jsonb;
  ids text[] := '{}';
begin
  if jsonb_typeof(variants) <> 'array' or jsonb_array_length(variants) > 2048 then
    return false;
  end if;
  for position in 0 .. jsonb_array_length(variants) - 1 loop
    variant := variants -> position;
    if (variant @? 'strict $ ? (@.id.type() == "string" && @.price >= 0 && @.price <= 1e12 && @.price.floor() == @.price)'
      and breakwater.is_id(variant ->> 'id') and variant ->> 'id' <> all (ids)
      and coalesce(jsonb_typeof(variant -> 'sku'), 'null') in ('string', 'null')
      and coalesce(jsonb_typeof(variant -> 'options'), 'object') = 'object'
      and not variant @? 'strict $ ? (exists (@.options.* ? (@.type() != "string")))'
      and (variant ->> 'stock' is null or variant @? 'strict $.stock ? (@.floor() == @ && @.abs() <= 1e9)')
      and (variant ->> 'compareAtPrice' is null
        or variant @? 'strict $.compareAtPrice ? (@.floor() == @ && @ >= 0 && @ <= 1e12)')
      and (variant -> 'attributes' is null or not variant @? 'strict $.attributes.**{33}')
    ) is not true then
      return false;
    end if;
    ids := ids || (variant ->> 'id');
  end loop;
  return true;
end $$;
