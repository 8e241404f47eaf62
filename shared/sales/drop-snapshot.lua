-- Drops the snapshot of a sale that was changed. An empty one stays for a while, which says that the sale exists.
-- KEYS: the snapshot (a hash), the lock on renewing it.
-- ARGV: for how many ms.
-- Returns nothing.
-- Running it twice is safe: it costs one more load.

redis.call('DEL', KEYS[1], KEYS[2])
redis.call('HSET', KEYS[1], 'snapshot', '')
redis.call('PEXPIRE', KEYS[1], ARGV[1])
