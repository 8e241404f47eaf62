-- Says whether a batch of requests is worth a statement in PostgreSQL.
-- KEYS: the snapshot (a hash), the lock on renewing it.
-- ARGV: the lines of each request (JSON), the caller, when the caller's own snapshot was taken, the lock's time in ms.
-- Returns one of:
--   ticketed  some request found tickets, and took them
--   elected   there is no snapshot or tickets are short, and the caller is to ask PostgreSQL and publish its answer
--   wait      another caller is doing so
--   changed   there is a snapshot that the caller has not read
-- Running it twice takes tickets twice. That is safe: tickets sell nothing, and the next snapshot restores them.

local asks, caller, known_taken_at, lock_ms = cjson.decode(ARGV[1]), ARGV[2], ARGV[3], ARGV[4]
local stored = redis.call('HMGET', KEYS[1], 'tickets', 'takenAt', 'elected')

if not stored[1] then
  if redis.call('SET', KEYS[2], caller, 'NX', 'PX', lock_ms) then return 'elected' end
  return redis.call('GET', KEYS[2]) == caller and 'elected' or 'wait'
end

local tickets = cjson.decode(stored[1])

local function take_tickets(lines)
  for _, line in ipairs(lines) do
    if line.quantity > (tickets[line.itemId] or 0) then return false end
  end
  for _, line in ipairs(lines) do
    tickets[line.itemId] = tickets[line.itemId] - line.quantity
  end
  return true
end

local is_ticketed = false
for _, lines in ipairs(asks) do
  if take_tickets(lines) then is_ticketed = true end
end
if is_ticketed then
  redis.call('HSET', KEYS[1], 'tickets', cjson.encode(tickets))
  return 'ticketed'
end

-- An election ends with the next snapshot, or with this one's expiry.
if stored[3] == caller then return 'elected' end
if stored[2] ~= known_taken_at then return 'changed' end
if stored[3] ~= '' then return 'wait' end
redis.call('HSET', KEYS[1], 'elected', caller)
return 'elected'
