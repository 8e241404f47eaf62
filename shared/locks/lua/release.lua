-- Ends a lease, or its wait, and leaves a mark that refuses an acquire which is still on its way.
-- Request: owner, leaseId. Replies: 1 if the lease was live on all of the names | 0.
-- Safe to run twice: the mark holds the first answer.

local locks, marks = load()

-- Falls at once and rises slowly: a waiter that wakes early costs a poll, but one that wakes late idles the lock.
local function note_turn(lock, held_ms)
  lock.turnMs = lock.turnMs == 0 and held_ms or math.min(held_ms, math.floor(lock.turnMs * 1.25) + 1)
  lock.changedAt = now
end

local released = 1
for index, lock in ipairs(locks) do
  local mark = marks[index]
  if not mark then
    local lease, waited = remove_lease(lock), leave_queue(lock)
    if lease then note_turn(lock, now - lease.since) end
    mark = lease and '1' or '0'
    if lease or waited then save_even_if_full(index, lock) end
    redis.call('SET', KEYS[request.count + index], mark, 'PX', request.rememberMs)
  end
  if mark == '0' then released = 0 end
end
return released
