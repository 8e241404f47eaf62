-- Sets a line's quantity, or adds to it. A cart is a hash from "<product>/<variant>" to "<quantity> <position>".
--
-- KEYS  the cart; for "add", the idempotency records
-- ARGV  "set" or "add", the line, the quantity, "known" if the catalogue has the variant,
--       the most lines, the largest quantity, the cart's life in seconds; for "add", the idempotency record
-- Returns {outcome, the cart's fields and values}. The outcome is done, replayed, or a refusal:
--   unknown_variant, cart_full, quantity_too_large, idempotency_key_reused.
-- Twice is safe: "set" writes the same again, and "add" is stopped by its idempotency record.

local cart = KEYS[1]
local is_add, line, quantity, is_known = ARGV[1] == 'add', ARGV[2], tonumber(ARGV[3]), ARGV[4] == 'known'
local max_lines, max_quantity, life_seconds = tonumber(ARGV[5]), tonumber(ARGV[6]), ARGV[7]

local entries = redis.call('HGETALL', cart)
local at = 1
while entries[at] and entries[at] ~= line do at = at + 2 end

local function remove()
  if not entries[at] then return end
  redis.call('HDEL', cart, line)
  redis.call('EXPIRE', cart, life_seconds)
  table.remove(entries, at)
  table.remove(entries, at)
end

local function next_position()
  local last = 0
  for i = 2, #entries, 2 do last = math.max(last, tonumber(entries[i]:match('%d+$'))) end
  return last + 1
end

local function put()
  local held, position = (entries[at + 1] or '0 ' .. next_position()):match('(%d+) (%d+)')
  local total = is_add and held + quantity or quantity
  if not is_known then return 'unknown_variant' end
  if at > 2 * max_lines then return 'cart_full' end
  if total > max_quantity then return 'quantity_too_large' end
  entries[at], entries[at + 1] = line, total .. ' ' .. position
  redis.call('HSET', cart, line, entries[at + 1])
  redis.call('EXPIRE', cart, life_seconds)
end

local outcome
if is_add then
  outcome = once(put)
elseif quantity == 0 then
  remove()
else
  outcome = put()
end
return { outcome or 'done', entries }
