-- Starts a session. Its id is the attempt on the idempotency record, so a repeat finds the same session.
--
-- KEYS  the shopper's sessions, the idempotency records
-- ARGV  now in ms, the record, the most sessions that a shopper may have, the idempotency record
-- Returns {done | replayed, session id, expiry in ms (0 once it has ended)} or {idempotency_key_reused}.
-- Twice is safe: the idempotency record stops a second write, so a repeat cannot undo a logout.

local sessions = KEYS[1]
local now, record, max_sessions = tonumber(ARGV[1]), ARGV[2], tonumber(ARGV[3])

local outcome, id = once(function(id)
  local entries = redis.call('HGETALL', sessions)
  local dropped, live_count = {}, 0
  local next_to_expire, earliest, latest = nil, math.huge, expiry_of(record)
  for i = 1, #entries, 2 do
    local expiry = expiry_of(entries[i + 1])
    if expiry <= now then
      table.insert(dropped, entries[i])
    else
      live_count = live_count + 1
      latest = math.max(latest, expiry)
      if expiry < earliest then next_to_expire, earliest = entries[i], expiry end
    end
  end
  if live_count >= max_sessions then table.insert(dropped, next_to_expire) end

  redis.call('HSET', sessions, id, record)
  if #dropped > 0 then redis.call('HDEL', sessions, unpack(dropped)) end
  redis.call('PEXPIRE', sessions, latest - now)
end)

if outcome == 'replayed' then record = redis.call('HGET', sessions, id) end
return { outcome, id, expiry_of(record) }
