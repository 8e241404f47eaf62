-- Reads one name, on the leader and by its clock. It writes only to end an offer that has lapsed.
-- Replies: token, [[owner, leaseId, mode, ttlMs]], [[owner, leaseId, mode, waitedMs]].

local lock, leases, waiters = load()[1], {}, {}
for index, lease in ipairs(lock.leases) do
  leases[index] = { lease.owner, lease.leaseId, lease.mode, lease.expiresAt - now }
end
for waiter in waiters_in(lock.queue) do
  waiters[#waiters + 1] = { waiter.owner, waiter.leaseId, waiter.mode, math.max(0, now - waiter.ticket) }
end
return { lock.token, leases, waiters }
