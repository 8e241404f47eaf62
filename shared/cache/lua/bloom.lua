-- Include: a Bloom filter is one string, a header and then the bits. A filter that is missing, or is from
-- another epoch, knows nothing. A key arrives as its two hashes, which enhanced double hashing spreads.

local HEADER_BYTES = 64
local PROBES = 8
-- At 32 arguments a key, this keeps a command under the 4,000 that every Lua can pass.
local KEYS_PER_COMMAND = 120

local function read_filter(key, epoch)
  local header = redis.call('GETRANGE', key, 0, HEADER_BYTES - 1)
  local its_epoch, bits, begun_at = string.match(header, '^(%S+) (%d+) (%d+) ')
  if its_epoch ~= epoch then return nil end
  return { key = key, bits = tonumber(bits), begun_at = tonumber(begun_at) }
end

-- hashes is {a, b, a, b, ...}. operation is 'GET' or 'SET'. Returns the bits as they were, PROBES to a key.
local function touch_bits(filter, hashes, operation)
  local bits, args = {}, {}
  for index = 1, #hashes, 2 do
    for probe = 0, PROBES - 1 do
      local count = #args
      args[count + 1], args[count + 2] = operation, 'u1'
      args[count + 3] = HEADER_BYTES * 8 + (hashes[index] + probe * hashes[index + 1] + (probe ^ 3 - probe) / 6) % filter.bits
      if operation == 'SET' then args[count + 4] = '1' end
    end
    if (index + 1) % (2 * KEYS_PER_COMMAND) == 0 or index + 1 == #hashes then
      local command = operation == 'SET' and 'BITFIELD' or 'BITFIELD_RO'
      for _, bit in ipairs(redis.call(command, filter.key, unpack(args))) do bits[#bits + 1] = bit end
      args = {}
    end
  end
  return bits
end

local function numbers(text)
  local list = {}
  for number in string.gmatch(text, '%S+') do list[#list + 1] = tonumber(number) end
  return list
end
