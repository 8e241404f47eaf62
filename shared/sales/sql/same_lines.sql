-- Whether a request's lines, in any order, are the ones that were stored.
create or replace function breakwater.same_lines(stored jsonb, asked jsonb) returns boolean language sql immutable as $$
  select stored @> asked and jsonb_array_length(stored) = jsonb_array_length(asked)
$$;
