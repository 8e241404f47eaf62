-- Ends leases, storing what was loaded under them.
-- KEYS: the entries, then the tags that have to last longer.
-- ARGV: ms that those tags are to last, then for each entry: lease token, ms kept, body.
--       An empty body gives the lease back and keeps the earlier value. Any other that is kept for 0 ms deletes the entry.
-- Returns, for each entry, 1, or 0 if its lease was gone: the key was invalidated or the load was too slow.
-- Twice: the token stays in the entry, so the same fill is stored again and no other is.

local count = (#ARGV - 1) / 3
local stored = redis.call('MGET', unpack(KEYS, 1, count))
local accepted = {}

for index = 1, count do
  local token, kept_ms, body = unpack(ARGV, 3 * index - 1, 3 * index + 1)
  local entry = parse_entry(stored[index])
  accepted[index] = entry.token == token and 1 or 0
  if entry.token == token then
    if body == '' and entry.body ~= '' then
      save_entry(KEYS[index], entry, 0, 'KEEPTTL')
    elseif kept_ms == '0' then
      redis.call('DEL', KEYS[index])
    else
      entry.body = body
      save_entry(KEYS[index], entry, 0, 'PX', kept_ms)
    end
  end
end

-- A tag outlives its entries, since its expiry would invalidate them all at once.
for index = count + 1, #KEYS do redis.call('PEXPIRE', KEYS[index], ARGV[1], 'GT') end
return accepted
