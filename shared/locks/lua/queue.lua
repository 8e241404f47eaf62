-- Include: a name's waiters, as lines of text in the order of their turns. Every waiter polls, so a poll must not
-- cost a decoding of them all: it finds its own line by a plain search, and reads only the first few.
-- A line is: expiresAt and ticket (15 digits each), mode (a letter), 1 if for several names, tab, owner, tab, leaseId.

-- All dead waiters lapse at once, since each lapses by its own silence and not by reaching the front.
local WAITER_TTL_MS = 1400
local LINE = '((' .. ('%d'):rep(15) .. ')(%d+)(%a)(%d)\t([^\t]+)\t([^\n]+)\n)()'
local READY_SLOTS = 8
local HEAD_BYTES = 32
local LETTERS = { exclusive = 'x', shared = 'r', semaphore = 's' }
local MODES = { x = 'exclusive', r = 'shared', s = 'semaphore' }

local function own_line(ticket)
  local head = string.format('%015.0f%015.0f', now + WAITER_TTL_MS, ticket)
  local several = request.count > 1 and '1' or '0'
  return head .. LETTERS[request.mode] .. several .. '\t' .. request.owner .. '\t' .. request.leaseId .. '\n'
end

-- Iterates over those that have not lapsed.
local function waiters_in(queue)
  -- In some interpreters the iterator works only with the state that comes with it.
  local next_line, search = queue:gmatch(LINE)
  return function()
    for line, expires_at, ticket, letter, several, owner, lease_id, after in next_line, search do
      if tonumber(expires_at) > now then
        return {
          line = line, ticket = tonumber(ticket), mode = MODES[letter], several = several == '1',
          owner = owner, leaseId = lease_id, expiresAt = tonumber(expires_at), bytesRead = after - 1,
        }
      end
    end
  end
end

-- The request's place, if it has one: the queue before and after its line, and what the line says.
local function find_place(queue)
  local from, to = queue:find('\t' .. request.owner .. '\t' .. request.leaseId .. '\n', 1, true)
  if not from then return nil end
  local start = from - HEAD_BYTES
  return {
    ahead = queue:sub(1, start - 1), behind = queue:sub(to + 1),
    expiresAt = tonumber(queue:sub(start, start + 14)), ticket = tonumber(queue:sub(start + 15, start + 29)),
  }
end

-- Every queue has the same order, so waiters for several names cannot block each other in a circle.
local function is_ahead(waiter, ticket)
  if waiter.ticket ~= ticket then return waiter.ticket < ticket end
  if waiter.owner ~= request.owner then return waiter.owner < request.owner end
  return waiter.leaseId < request.leaseId
end

-- A ticket is about the time of arrival. It also falls in the slot after the last one's, so that the next few
-- waiters each have a key of their own in which to say that they are ready.
local function ticket_after(last)
  if not last then return now end
  return last + 1 + READY_SLOTS * math.floor(math.max(0, now - last - 1) / READY_SLOTS)
end

-- The place that a ticket would have; with none, the last. This reads the whole queue, and drops those that lapsed.
local function new_place(queue, ticket)
  local ahead, behind, last_ticket = {}, {}, nil
  for waiter in waiters_in(queue) do
    table.insert(is_ahead(waiter, ticket or math.huge) and ahead or behind, waiter.line)
    last_ticket = math.max(last_ticket or 0, waiter.ticket)
  end
  return {
    ahead = table.concat(ahead), behind = table.concat(behind),
    nextTicket = ticket_after(last_ticket), isFull = #ahead + #behind >= request.maxWaiters,
  }
end

-- True if the request was in the queue.
local function leave_queue(lock)
  local place = find_place(lock.queue)
  if place then lock.queue = place.ahead .. place.behind end
  return place ~= nil
end
