-- Include, after clock.lua: a shopper's sessions are one hash, from session id to
-- "<expires ms> <ends ms> <idle ms> <data>". The expiry slides, but never past the end.

local function expiry_of(record)
  return record and tonumber(record:match('^%d+')) or 0
end

-- Returns a live session's record, or false. The expiry slides in steps of 1% of the idle time, so that most calls
-- write nothing.
local function touch(sessions, id, now)
  local record = redis.call('HGET', sessions, id)
  local expiry = expiry_of(record)
  if expiry <= now then return false end

  local rest, ends, idle = record:match('^%d+( (%d+) (%d+) .*)')
  local slid = math.min(now + idle, tonumber(ends))
  if slid - expiry > idle / 100 then
    -- A full Redis refuses the write. The session is live all the same.
    if redis.pcall('HSET', sessions, id, whole(slid) .. rest) ~= 0 then return record end
    record = whole(slid) .. rest
    redis.call('PEXPIRE', sessions, slid - now, 'GT')
  end
  return record
end
