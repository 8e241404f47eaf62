-- Include: an entry is a header line and a body. Value and lease share a key, so one DEL ends both.
-- The header is "<stamp> <token> <lease until>":
--   stamp        the cache's version, the epoch and the tokens of its tags when it was leased. If the tags came with
--                the value and not from its key, "|<position>|<tag>|<tag>..." follows.
--   token        names the one load that may fill it, or the set that stored it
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

-- With the time in it, a tag that is made again never has its earlier token.
local function new_tag(key, token, lasts_ms)
  local tag_token = token .. whole(now_us() % 1e9)
  redis.call('SET', key, tag_token, 'PX', lasts_ms)
  return tag_token
end
