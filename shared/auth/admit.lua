-- Include, after record.lua and rate-limit.lua: checks a shopper's session and counts their write, in the same call
-- as the work. It takes its inputs off the front of KEYS and ARGV, so the script below it sees only its own.
--
-- First of KEYS  with a session id, the shopper's sessions; then with a limit, the count of their writes
-- First of ARGV  now in ms, the session id or "", the most writes or ""
-- Ends the script with session_ended or rate_limited. An ended session spends no write.

local KEYS, ARGV = { unpack(KEYS) }, { unpack(ARGV) }
do
  local now = tonumber(table.remove(ARGV, 1))
  local session_id = table.remove(ARGV, 1)
  local most_writes = table.remove(ARGV, 1)
  if session_id ~= '' and not touch(table.remove(KEYS, 1), session_id, now) then return 'session_ended' end
  if most_writes ~= '' and count_writes(table.remove(KEYS, 1), 1) > tonumber(most_writes) then return 'rate_limited' end
end
