-- Counts the writes of several callers.
--
-- KEYS  each caller's count
-- ARGV  for each, how many writes to add
-- Returns each count as it was before.
-- Twice counts twice, so it is never sent again.

local counts = {}
for i, key in ipairs(KEYS) do
  local writes = tonumber(ARGV[i])
  counts[i] = count_writes(key, writes) - writes
end
return counts
