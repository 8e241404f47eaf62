-- Gives the ids of up to `most` checkouts that were due before `run_start`, and moves them to the back. Those whose
-- hold has ended come first: they have money to settle or a page to close, while the rest are only being polled.
create or replace function breakwater.take_checkouts(run_start timestamptz, most integer) returns json language sql as $$
  with due as (
    select state.* from breakwater.checkout_states state join breakwater.checkouts checkout using (id)
    where state.due_at < run_start and (state.session_id is not null or not is_held)
    order by is_held, state.due_at limit most for no key update of checkout skip locked
  ), moved as (
    update breakwater.checkouts checkout set due_at = case
      when is_held then least(breakwater.next_look(due.created_at), hold_ends_at)
      else breakwater.next_look(hold_ends_at) end
    from due where checkout.id = due.id
  )
  select coalesce(json_agg(id), '[]') from due
$$;
