-- Sets a member's score, or adds to it. Scores come in, are stored and go out negated.
--
-- KEYS  the board; for "add", the idempotency records
-- ARGV  "set" or "add", the member, the number, the most members, the largest score; for "add", the idempotency record
-- Returns {outcome, score, index from the top}; the last two are null if the member is not on the board.
--   The outcome is done, replayed, or a refusal: board_full, score_too_large, idempotency_key_reused.
-- Twice is safe: "set" writes the same again, and "add" is stopped by its idempotency record.

local board = KEYS[1]
-- Arithmetic reads "1e-7" on every interpreter. gopher-lua's tonumber does not.
local is_add, member, number = ARGV[1] == 'add', ARGV[2], ARGV[3] + 0
local max_members, max_score = tonumber(ARGV[4]), tonumber(ARGV[5])

local score = redis.call('ZSCORE', board, member)

local function write()
  local total = number + (is_add and score or 0)
  if math.abs(total) > max_score then return 'score_too_large' end
  if not score and redis.call('ZCARD', board) >= max_members then return 'board_full' end
  score = string.format('%.17g', total)
  redis.call('ZADD', board, score, member)
end

local outcome = is_add and once(write) or write() or 'done'
return { outcome, score, redis.call('ZRANK', board, member) }
