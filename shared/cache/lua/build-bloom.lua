-- One step in building a cache's Bloom filter. Pages go into `next`, which replay adds to as well, and the last
-- page renames it. So the live key never holds half a filter.
-- KEYS: the live filter, the next filter, the build's progress.
-- ARGV: the epoch, then 'check' | 'begin', bits | 'add', the progress that the page was read after, its last key or '', its hashes.
-- Returns {outcome, progress}, where progress is "<when the build began> <last key added, as JSON>":
--   'current'   the live filter will do        'due'    a build should begin
--   'building'  go on from the progress        'built'  the new filter is live
-- Twice, or from two runs at once: a page counts only if it follows the stored progress.

local DAY_MS, WEEK_MS, MAX_FILL = 86400000, 604800000, 0.4
local live_key, next_key, progress_key = unpack(KEYS)
local epoch, step = ARGV[1], ARGV[2]

local building = read_filter(next_key, epoch)
local progress = building and redis.call('GET', progress_key)
if progress and tonumber(string.match(progress, '%d+')) == building.begun_at then
  if step ~= 'add' or ARGV[3] ~= progress then return { 'building', progress } end
  touch_bits(building, numbers(ARGV[5]), 'SET')
  if ARGV[4] == '' then
    redis.call('RENAME', next_key, live_key)
    redis.call('DEL', progress_key)
    return { 'built', '' }
  end
  progress = whole(building.begun_at) .. ' ' .. ARGV[4]
  redis.call('SET', progress_key, progress, 'KEEPTTL')
  return { 'building', progress }
end

-- A day's age sheds deleted keys. At 40% of bits set, 8 probes pass 0.07% of unknown keys.
local live = read_filter(live_key, epoch)
if live and now_ms() - live.begun_at / 1000 < DAY_MS and redis.call('BITCOUNT', live_key, HEADER_BYTES, -1) < MAX_FILL * live.bits then
  return { 'current', '' }
end
if step ~= 'begin' then return { 'due', '' } end

progress = whole(now_us()) .. ' null'
redis.call('SET', next_key, table.concat({ epoch, ARGV[3], whole(now_us()), '' }, ' '), 'PX', WEEK_MS)
redis.call('SETBIT', next_key, whole(HEADER_BYTES * 8 + ARGV[3] - 1), 0)
redis.call('SET', progress_key, progress, 'PX', WEEK_MS)
return { 'building', progress }
