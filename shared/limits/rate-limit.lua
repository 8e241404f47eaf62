-- Include: a caller's writes are counted under a key for each minute.

-- Returns the count, with these writes.
local function count_writes(key, writes)
  local count = redis.call('INCRBY', key, writes)
  if count == writes then redis.call('EXPIRE', key, 60) end
  return count
end
