-- Extends a lease on all of the names, if it is live on all of them.
-- Request: owner, leaseId, ttlMs. Replies: the milliseconds left | 0 for a lease that is lost.
-- Safe to run twice or late: it never shortens a lease and never makes one.

local locks, leases = load(), {}
local expires_at = now + request.ttlMs
for index, lock in ipairs(locks) do
  leases[index] = find_lease(lock)
  if not leases[index] then return 0 end
end
for index, lease in ipairs(leases) do
  lease.expiresAt = math.max(lease.expiresAt, expires_at)
  save_even_if_full(index, locks[index])
end
return request.ttlMs
