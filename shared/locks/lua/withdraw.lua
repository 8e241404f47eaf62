-- Takes back the lease of a RedLock vote that failed. It leaves no mark, so the same lease may try again.
-- Request: owner, leaseId, vote. Replies: nothing.
-- Safe to run twice or late: a lease that a later vote made or counted on stays.

local lock = load()[1]
local lease = remove_lease(lock)
if lease and lease.vote == request.vote then save_even_if_full(1, lock) end
