-- Include: starts a lease, with a new token if it is the only one.

local function add_lease(lock, lease, ttl_ms, least_token)
  if #lock.leases == 0 then lock.token = whole(math.max(lock.token + 1, least_token or now_us())) end
  lease.since, lease.expiresAt = now, now + ttl_ms
  table.insert(lock.leases, lease)
  lock.changedAt = now
end
