-- Ends a lease, or its wait, and leaves a mark that refuses an acquire which is still on its way. If that frees the
-- lock and the first waiter has said that it is ready, it offers that waiter its lease.
-- Request: owner, leaseId, at?, isLast? (no other call will name this lease, so it needs no mark).
-- Replies: 1 if the lease was live on all of the names | 0.
-- Safe to run twice: the lease is gone by then, and the mark, if there is one, holds the first answer.

local locks, marks, values = load(function() return true end)

local function note_turn(lock, held_ms)
  -- Falls at once and rises slowly: a waiter that wakes early costs a poll, but one that wakes late idles the lock.
  lock.turnMs = lock.turnMs == 0 and held_ms or math.min(held_ms, math.floor(lock.turnMs * 1.25) + 1)
  -- One stall must not make every waiter oversleep, and nor must slow turns that are over.
  local mean = lock.meanTurnMs or held_ms
  if held_ms + 1 < mean / 3 then mean = mean / 2 end
  lock.meanTurnMs = mean + (math.min(held_ms, 2 * mean + 1) - mean) / 8
  lock.changedAt = now
end

-- Returns the lease, if any. Unless it is accepted, it lapses when the waiter's place would have.
local function hand_over(lock)
  local waiter = waiters_in(lock.queue)()
  local said = waiter and values[3 + waiter.ticket % READY_SLOTS]
  local ready = said and cjson.decode(said)
  if not ready or ready.owner ~= waiter.owner or ready.leaseId ~= waiter.leaseId then return end
  if waiter.mode ~= 'exclusive' or waiter.several then return end
  lock.queue = lock.queue:sub(waiter.bytesRead + 1)
  local lease = { owner = waiter.owner, leaseId = waiter.leaseId, mode = waiter.mode, acceptBy = waiter.expiresAt }
  -- The next token, and none from the clock, whose estimate may be ahead.
  add_lease(lock, lease, ready.ttlMs, 0)
  return lease
end

local function offer(lease)
  redis.call('SADD', offers_key(1), offer_of(lease))
  redis.call('PEXPIRE', offers_key(1), whole(lease.expiresAt - now))
end

local released = 1
for index, lock in ipairs(locks) do
  local mark = marks[index]
  if not mark then
    local lease, waited = remove_lease(lock), leave_queue(lock)
    if lease then note_turn(lock, math.max(1, now - lease.since)) end
    local handed = lease and #lock.leases == 0 and request.count == 1 and hand_over(lock)
    mark = lease and '1' or '0'
    if lease or waited then save_even_if_full(index, lock) end
    if handed then offer(handed) end
    if not request.isLast then redis.call('SET', KEYS[request.count + index], mark, 'PX', request.rememberMs) end
  end
  if mark == '0' then released = 0 end
end
return released
