-- Runs one command on a shopper's key, on the leader. Sent bare, a read may go to a replica that lacks their last change.
--
-- KEYS  the key
-- ARGV  the command's name, then what follows the key
-- Returns the command's reply.
-- Twice is safe for a read, and for DEL.

return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
