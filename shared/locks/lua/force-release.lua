-- Ends every lease on one name, and keeps its waiters and its token.
-- Request: id. Replies: nothing.
-- Safe to run twice: the id is kept, so a second run spares the next holder.

local lock = load()[1]
if lock.forcedBy ~= request.id then
  lock.leases, lock.changedAt, lock.forcedBy = {}, now, request.id
  save_even_if_full(1, lock)
end
