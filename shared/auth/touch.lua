-- Checks sessions, and slides the expiry of the live ones.
--
-- KEYS  for each check, the shopper's sessions
-- ARGV  now in ms, "check" or "read", then for each check the session id
-- Returns, for each, null if it has ended; else its record, or for "check" only its expiry.
-- Twice is safe: it only moves a live session's expiry forward.

local now, is_read = tonumber(ARGV[1]), ARGV[2] == 'read'

local replies = {}
for i, sessions in ipairs(KEYS) do
  local record = touch(sessions, ARGV[i + 2], now)
  replies[i] = record and (is_read and record or record:match('^%d+'))
end
return replies
