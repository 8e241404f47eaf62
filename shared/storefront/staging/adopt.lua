-- Puts a staged set in the place of another, and writes the stamp that says what it was made from.
--
-- KEYS  the set, its stamp, the staged set
-- ARGV  the new stamp, the staged set's size
-- Returns the stamp that the set now has: the old one, or null, if Redis does not have all of the staged set.
-- Twice is safe: the second run finds nothing staged, and the stamp in place.

local set, stamp, staged, size = KEYS[1], KEYS[2], KEYS[3], tonumber(ARGV[2])

if redis.call('ZCARD', staged) ~= size then return redis.call('GET', stamp) end
redis.call('UNLINK', set)
if size > 0 then
  redis.call('RENAME', staged, set)
  redis.call('PERSIST', set)
end
redis.call('SET', stamp, ARGV[1])
return ARGV[1]
