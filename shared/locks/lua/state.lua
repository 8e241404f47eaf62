-- Include: how a lock is kept. A name has one value, so that a call costs one read and at most one write.
-- It is a line of JSON, and then the queue (see queue.lua):
--   token      the fencing token of the present or last holders, as text, since cjson keeps only 14 digits
--   leases     [{owner, leaseId, mode, permits?, since, expiresAt, acceptBy?, vote?}]
--   changedAt  when a lease last began or ended
--   turnMs     how long the shorter of recent holds took
--   meanTurnMs how long they took on average
--   forcedBy   the id of the last forced release
-- KEYS: one for each of `count` names; then, for acquire and release, the lease's "released" mark under each name;
-- then, for the release of one name, the slots in which its waiters say that they are ready; last, each name's offers.
-- ARGV[1]: the request as JSON, always with `count` and `rememberMs`.

local MAX_ESTIMATE_MS = 200

local request = cjson.decode(ARGV[1])
local now, is_estimate

-- The request's own lease, and its index.
local function find_lease(lock)
  for index, lease in ipairs(lock.leases) do
    if lease.leaseId == request.leaseId and lease.owner == request.owner then return lease, index end
  end
end

-- It gets a new token if it is the only one.
local function add_lease(lock, lease, ttl_ms, least_token)
  if #lock.leases == 0 then lock.token = whole(math.max(lock.token + 1, least_token or now_us())) end
  lease.since, lease.expiresAt = now, now + ttl_ms
  table.insert(lock.leases, lease)
  lock.changedAt = now
end

local function remove_lease(lock)
  local lease, index = find_lease(lock)
  if lease then table.remove(lock.leases, index) end
  return lease
end

local function last_expiry(lock)
  local last = now
  for _, lease in ipairs(lock.leases) do last = math.max(last, lease.expiresAt) end
  return last
end

local function decode(value)
  if not value then return { token = '0', leases = {}, turnMs = 0, queue = '' } end
  local newline = value:find('\n', 1, true)
  local lock = cjson.decode(value:sub(1, newline - 1))
  lock.queue = value:sub(newline + 1)
  return lock
end

-- Reading the clock is billed. The caller's estimate of it, `at`, serves where it cannot end a lease or start the
-- caller's own: the lock has just changed hands, and its one holder has time to spare.
local function can_use_estimate(lock, allows)
  local lease = lock.leases[1]
  if not request.at or request.count > 1 or #lock.leases ~= 1 or not allows(lease) then return false end
  return math.abs(request.at - lock.changedAt) < MAX_ESTIMATE_MS and lease.expiresAt - request.at > 2 * MAX_ESTIMATE_MS
end

-- The key, the value and its expiry. It outlasts its leases, for its waiters, and so that tokens rise even if the
-- clock stands or steps back.
local function stored(index, lock)
  local json = cjson.encode({
    token = lock.token, leases = lock.leases, changedAt = lock.changedAt, forcedBy = lock.forcedBy,
    turnMs = lock.turnMs, meanTurnMs = lock.meanTurnMs,
  })
  return KEYS[index], json .. '\n' .. lock.queue, 'PX', whole(last_expiry(lock) - now + request.rememberMs)
end

local function save(index, lock)
  redis.call('SET', stored(index, lock))
end

-- For calls that end or keep a lease, and add next to nothing. A full Redis lets a script go on once it has deleted.
local function save_even_if_full(index, lock)
  local reply = redis.pcall('SET', stored(index, lock))
  if type(reply) ~= 'table' or not reply.err then return end
  if not reply.err:find('OOM', 1, true) then error(reply) end
  redis.call('DEL', KEYS[index])
  save(index, lock)
end

local function offers_key(index)
  return KEYS[#KEYS - request.count + index]
end

local function offer_of(lease)
  return lease.owner .. '\t' .. lease.leaseId
end

-- A lease that a release handed over is on offer until someone removes it from the name's set of offers. Its owner
-- does so to accept it, by a plain SREM or by any script. Once it is overdue, anyone else does so to end it.
local function has_lapsed(index, lease)
  if not lease.acceptBy or request.isLast then return false end
  local is_own = lease.leaseId == request.leaseId and lease.owner == request.owner
  if not is_own and (is_estimate or lease.acceptBy > now) then return false end
  lease.acceptBy = nil
  return redis.call('SREM', offers_key(index), offer_of(lease)) == 1 and not is_own
end

-- Sets `now`. Returns the locks without the leases that ran out or lapsed, their marks, and the values of the keys.
local function load(allows_estimate)
  local values, locks, marks = redis.call('MGET', unpack(KEYS, 1, #KEYS - request.count)), {}, {}
  for index = 1, request.count do
    locks[index], marks[index] = decode(values[index]), values[request.count + index]
  end
  is_estimate = allows_estimate and can_use_estimate(locks[1], allows_estimate)
  now = is_estimate and math.floor(request.at) or now_ms()
  for index, lock in ipairs(locks) do
    local live, any_lapsed = {}, false
    for _, lease in ipairs(lock.leases) do
      if has_lapsed(index, lease) then
        any_lapsed = true
      elseif lease.expiresAt > now then
        live[#live + 1] = lease
      end
    end
    lock.leases, lock.changedAt = live, lock.changedAt or now
    -- Left in the value with its offer gone, the lease would count as accepted.
    if any_lapsed then save_even_if_full(index, lock) end
  end
  return locks, marks, values
end
