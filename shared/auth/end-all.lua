-- Ends all of a shopper's sessions, if the one that asks is live.
--
-- KEYS  the shopper's sessions, the note of which session last did this
-- ARGV  now in ms, the id of the session that asks (empty for a key or a JWT), the note's life in seconds
-- Returns done or session_ended.
-- Twice is safe: the note answers a session's repeat, which so spares the sessions that have started since.

local sessions, note, now, id = KEYS[1], KEYS[2], tonumber(ARGV[1]), ARGV[2]

if id ~= '' and expiry_of(redis.call('HGET', sessions, id)) <= now then
  return redis.call('GET', note) == id and 'done' or 'session_ended'
end
-- First, since a full Redis lets a script go on once it has deleted.
redis.call('DEL', sessions)
if id ~= '' then redis.call('SET', note, id, 'EX', ARGV[3]) end
return 'done'
