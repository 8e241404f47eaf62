-- Include: an entry is a header line and a body. Value and lease share a key, so one DEL ends both.
-- The header is "<stamp> <token> <lease until>":
--   stamp        the cache's version, the epoch and the tokens of its tags when it was leased
--   token        names the one load that may fill it
--   lease until  0 once that load has ended
-- The body is empty while the first load is out. Only entries.ts reads it.

local function parse_entry(stored)
  local _, ends, header, stamp, token = string.find(stored or '', '^((%S+) (%S+) %d+)\n')
  if not ends then return { header = '', body = '' } end
  return { header = header, stamp = stamp, token = token, body = string.sub(stored, ends + 1) }
end

local function save_entry(key, entry, lease_until, ...)
  redis.call('SET', key, table.concat({ entry.stamp, entry.token, lease_until }, ' ') .. '\n' .. entry.body, ...)
end
