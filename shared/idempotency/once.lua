-- Include: the one Idempotency-Key mechanism. An idempotency record is written by the same script as its change,
-- so Redis keeps both or loses both.
--
-- Last of KEYS  the scope's records, one to a line, newest first
-- Last of ARGV  this call's record: "<key digest> <request digest> <attempt>"

local RECORDS_KEPT = 250
local KEPT_SECONDS = 86400

-- Calls write(attempt) unless the key has been used. A write that returns a refusal leaves no record.
-- Returns done, replayed, idempotency_key_reused or that refusal, and then the attempt that wrote.
local function once(write)
  local record = ARGV[#ARGV]
  local key, request, attempt = record:match('(%x+) (%x+) (%x+)')
  local records = redis.call('GET', KEYS[#KEYS]) or ''

  local found_at = records:find(key, 1, true)
  if found_at then
    local first_request, first_attempt = records:match(' (%x+) (%x+)', found_at)
    if first_request ~= request then return 'idempotency_key_reused' end
    return first_attempt == attempt and 'done' or 'replayed', first_attempt
  end

  local refusal = write(attempt)
  if refusal then return refusal end
  local older = records:sub(1, (RECORDS_KEPT - 1) * (#record + 1))
  redis.call('SET', KEYS[#KEYS], record .. '\n' .. older, 'EX', KEPT_SECONDS)
  return 'done', attempt
end
