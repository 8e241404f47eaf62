-- Invalidates without an outbox. A position is then Redis's clock, so a rollback never reuses one.
-- KEYS: state, log, then the keys to delete.  ARGV: an epoch, in case there is none; the change for the log.
-- Twice: invalidating again costs a load and no more.

local stored = redis.call('MGET', KEYS[1], KEYS[2])
local state = parse_state(stored[1])
state.position = math.max(state.position + 1, now_us())

delete_keys_from(3)
if state.epoch == NONE then
  state.epoch, state.head = ARGV[1], state.position
elseif #KEYS > 2 then
  append_to_log(state, stored[2], state.position, ARGV[2])
end
save_state(state)
