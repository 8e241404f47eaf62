-- Adds the instances' reports to the fleet's totals, which are one JSON value.
-- KEYS: totals, reports (a stream).
-- ARGV: for how long the instances are to report often, or 0; the sequence number that tells them so; the history's length.
-- Returns {now, 1 if more reports are waiting, when a breaker was last reported open, when the totals began,
-- the totals as JSON, the history's steps by their time as JSON}.
-- Twice: a report is removed as it is added. One that was sent twice has its id among the latest, and adds nothing.

local REPORTS_PER_CALL = 100
local MAX_COUNTERS = 500
local REPORT_IDS_KEPT_BYTES = 32768
local MONTH_MS = 2592000000

local stored = redis.call('GET', KEYS[1])
local fleet = stored and cjson.decode(stored) or { counts = {}, size = 0, batches = '', open_at = 0 }
local now, watch_ms, history_ms = now_ms(), tonumber(ARGV[1]), tonumber(ARGV[3])
fleet.since, fleet.steps = fleet.since or now, fleet.steps or {}

local function add(report)
  if not report.id or string.find(fleet.batches, report.id, 1, true) then return end
  fleet.batches = string.sub(report.id .. ' ' .. fleet.batches, 1, REPORT_IDS_KEPT_BYTES)
  fleet.open_at = math.max(fleet.open_at, math.min(report.openAt, now))
  for name, amount in pairs(report.counts) do
    if fleet.counts[name] then
      fleet.counts[name] = fleet.counts[name] + amount
    elseif fleet.size < MAX_COUNTERS then
      fleet.counts[name], fleet.size = amount, fleet.size + 1
    end
  end
  for at, counts in pairs(report.steps or {}) do
    local step = fleet.steps[at] or {}
    for name, amount in pairs(counts) do
      if fleet.counts[name] then step[name] = (step[name] or 0) + amount end
    end
    fleet.steps[at] = step
  end
end

local reports, ids = redis.call('XRANGE', KEYS[2], '-', '+', 'COUNT', REPORTS_PER_CALL), {}
for index, report in ipairs(reports) do
  ids[index] = report[1]
  add(cjson.decode(report[2][2]))
end
if #ids > 0 then redis.call('XDEL', KEYS[2], unpack(ids)) end

-- A stream's ids never fall, so until this one's time every report gets a sequence number above it, and so learns that
-- someone is watching with no command of its own. It fails if another watcher has just set a later one.
if watch_ms > 0 then redis.pcall('XADD', KEYS[2], whole(now + watch_ms) .. '-' .. ARGV[2], 'report', '{}') end

for at in pairs(fleet.steps) do
  if math.abs(now - tonumber(at)) > history_ms then fleet.steps[at] = nil end
end
redis.call('SET', KEYS[1], cjson.encode(fleet), 'PX', whole(MONTH_MS))
local has_more = #reports == REPORTS_PER_CALL and 1 or 0
return { now, has_more, fleet.open_at, fleet.since, cjson.encode(fleet.counts), cjson.encode(fleet.steps) }
