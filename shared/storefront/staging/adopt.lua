-- Puts a staged set in the place of another, and writes the stamp that says what it was made from.
--
-- KEYS  the set, its stamp, the staged set
-- ARGV  the new stamp, the staged set's size
-- Returns adopted, or not_staged if the staged set is not whole: Redis lost some of it, or it is adopted already.
-- Twice is safe: the second run finds nothing staged, and writes nothing.

local set, stamp, staged, size = KEYS[1], KEYS[2], KEYS[3], tonumber(ARGV[2])

if redis.call('ZCARD', staged) ~= size then return 'not_staged' end
redis.call('UNLINK', set)
if size > 0 then
  redis.call('RENAME', staged, set)
  redis.call('PERSIST', set)
end
redis.call('SET', stamp, ARGV[1])
return 'adopted'
