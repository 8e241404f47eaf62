-- Newest first. A target also matches what lies under it.
create or replace function breakwater.read_audit_log(of_actor text, of_action text, of_target text, below bigint, most integer)
returns json language plpgsql stable set plan_cache_mode = force_custom_plan as $$
begin
  return to_json(array(
    select json_build_object('cursor', seq::text, 'item', json_build_object(
      'id', id, 'at', breakwater.iso_time(at), 'actor', actor, 'action', action, 'target', target, 'truncated', truncated,
      'changes', array(
        select json_build_object('path', path, 'before', before, 'after', after)
        from breakwater.audit_changes change where entry_id = entry.id order by change.seq)))
    from breakwater.audit_log entry
    where (below is null or seq < below) and (of_actor is null or actor = of_actor)
      and (of_action is null or action = of_action)
      and (of_target is null or target = of_target or starts_with(target, of_target || '/'))
    order by seq desc limit most));
end $$;
