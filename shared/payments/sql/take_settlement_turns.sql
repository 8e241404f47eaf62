-- Gives each caller the wait until its turn to settle a payment, `gap_ms` after the turn before it in the whole fleet.
-- One who would wait longer than their patience gets null, and takes no turn.
create or replace function breakwater.take_settlement_turns(patiences_ms integer[], gap_ms float) returns json
language plpgsql as $$
declare
  free_at timestamptz := (select next_turn_at from breakwater.settlement_pace for update);
  moment timestamptz := clock_timestamp();
  -- After a quiet spell a few may go at once.
  wait_ms float := greatest(extract(epoch from free_at - moment) * 1000, -3 * gap_ms);
  patience_ms integer;
  waits_ms integer[] := '{}';
begin
  foreach patience_ms in array patiences_ms loop
    if wait_ms > patience_ms then
      waits_ms := array_append(waits_ms, null);
    else
      waits_ms := array_append(waits_ms, greatest(wait_ms, 0)::integer);
      wait_ms := wait_ms + gap_ms;
    end if;
  end loop;
  update breakwater.settlement_pace set next_turn_at = moment + wait_ms * interval '1 ms';
  return to_json(waits_ms);
end $$;
