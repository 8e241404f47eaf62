-- 32 bits of FNV-1a. It is stored with each hold, and holder-filter.ts computes the same, so it can never change.
create or replace function breakwater.fingerprint(value text) returns bigint language plpgsql immutable strict as $$
declare
  bytes bytea := convert_to(value, 'UTF8');
  bits bigint := 2166136261;
begin
  for position in 0 .. length(bytes) - 1 loop
    bits := ((bits # get_byte(bytes, position)) * 16777619) & 4294967295;
  end loop;
  return bits;
end $$;
