-- Grants a lease on all of the names or on none.
-- Request: owner, leaseId, ttlMs, mode, permits?, nested?, waits, ticket?, at?, maxLeases, maxWaiters; for RedLock, vote and token.
-- Replies, as JSON: an `Answer` of lock-store.ts (acquired | lost | busy) | other_mode. With a place in the queue
-- comes `clock`, if it was read.
-- Safe to run twice: a lease or a place that exists is reported as it is, and a released lease is refused.

local WAITER_REFRESH_MS = 200

local locks, marks = load(function(lease) return lease.owner ~= request.owner end)

local function acquired(expires_at)
  local tokens = {}
  for index, lock in ipairs(locks) do tokens[index] = lock.token end
  return cjson.encode({ outcome = 'acquired', ttlMs = expires_at - now, tokens = tokens })
end

local function remaining_ms()
  local last = now
  for _, lock in ipairs(locks) do last = math.max(last, last_expiry(lock)) end
  return last - now
end

local function refuse(reason)
  for index, lock in ipairs(locks) do
    if leave_queue(lock) then save(index, lock) end
  end
  return cjson.encode({ outcome = 'busy', reason = reason, remainingMs = remaining_ms() })
end

local function repeat_grant(leases)
  if #leases < #locks then return cjson.encode({ outcome = 'lost' }) end
  local lease = leases[1]
  if lease.mode ~= request.mode then return cjson.encode({ outcome = 'other_mode' }) end
  -- Two RedLock votes now count on this lease, so neither may withdraw it.
  if lease.vote and lease.vote ~= request.vote then
    lease.vote = nil
    save(1, locks[1])
  end
  for _, other in ipairs(leases) do
    if other.expiresAt < lease.expiresAt then lease = other end
  end
  return acquired(lease.expiresAt)
end

local function grant(places)
  for index, lock in ipairs(locks) do
    lock.queue = places[index].ahead .. places[index].behind
    add_lease(lock, {
      owner = request.owner, leaseId = request.leaseId, mode = request.mode, permits = request.permits, vote = request.vote,
    }, request.ttlMs, request.token and tonumber(request.token))
    save(index, lock)
  end
  return acquired(now + request.ttlMs)
end

-- The request's place under each name, and its one ticket for all of them.
local function find_places()
  local places, ticket, next_ticket = {}, request.ticket, 0
  for index, lock in ipairs(locks) do
    places[index] = find_place(lock.queue)
    if places[index] then ticket = places[index].ticket end
  end
  for index, lock in ipairs(locks) do
    places[index] = places[index] or new_place(lock.queue, ticket)
    next_ticket = math.max(next_ticket, places[index].nextTicket or 0)
  end
  return places, ticket or next_ticket
end

local function enqueue(places, ticket)
  for index, place in ipairs(places) do
    if (place.expiresAt or now) - now < WAITER_TTL_MS - WAITER_REFRESH_MS then
      locks[index].queue = place.ahead .. own_line(ticket) .. place.behind
      save(index, locks[index])
    end
  end
end

local own_leases, holds_another = {}, request.nested
for index, lock in ipairs(locks) do
  if marks[index] then return cjson.encode({ outcome = 'lost' }) end
  local held = standing(lock)
  if held == 'upgrade' then return refuse('upgrade') end
  holds_another = holds_another or held
  own_leases[#own_leases + 1] = find_lease(lock)
end
if #own_leases > 0 then return repeat_grant(own_leases) end

local places, ticket = find_places()
local longest
for index, lock in ipairs(locks) do
  local ahead = places[index].ahead
  if holds_another and has_waiter_for_several(ahead) then ahead = '' end
  if not standing(lock) and not fits(lock, ahead) then
    local wait = estimate_wait(lock, ahead)
    if not longest or wait.turns > longest.turns then longest = wait end
  elseif #lock.leases >= request.maxLeases then
    return refuse('full')
  end
end
if not longest then return grant(places) end
if not request.waits then return refuse('held') end
for _, place in ipairs(places) do
  if place.isFull then return refuse('full') end
end

enqueue(places, ticket)
local lock = longest.lock
local place = {
  ticket = ticket, waitersAhead = longest.waiters, turnsAhead = longest.turns,
  turnMs = lock.turnMs, meanTurnMs = lock.meanTurnMs or 0, quietMs = math.max(0, now - lock.changedAt),
}
local clock = not is_estimate and now or nil
return cjson.encode({ outcome = 'busy', reason = 'held', remainingMs = remaining_ms(), place = place, clock = clock })
