-- Goes in front of a script that asks for key locking, and makes `redis` refuse what Upstash would: a key outside
-- KEYS, and a call with more arguments than a Lua interpreter written in Go has room for.
-- It is folded into one line, so comments need lines of their own.
local redis = (function(real)
  local declared, oneKey = {}, {}
  for _, key in ipairs(KEYS) do declared[key] = true end

  local function takesOneKey(name)
    if oneKey[name] == nil then
      local several = ' DEL UNLINK EXISTS TOUCH MGET MSET MSETNX RENAME RENAMENX COPY SMOVE LMOVE RPOPLPUSH BITOP LCS PFCOUNT PFMERGE SORT SDIFF SINTER SUNION '
      local upper = name:upper()
      oneKey[name] = not (several:find(' ' .. upper .. ' ', 1, true) or upper:find('STORE', 1, true))
    end
    return oneKey[name]
  end

  local function refusal(name, first, second, ...)
    if select('#', ...) > 3997 then return { err = 'ERR A call from Lua may have 4000 arguments at most' } end
    if first == nil or declared[first] and (second == nil or takesOneKey(name)) then return nil end
    local keys = second == nil and real.pcall('COMMAND', 'GETKEYS', name, first)
      or real.pcall('COMMAND', 'GETKEYS', name, first, second, ...)
    for _, key in ipairs(keys) do
      if not declared[key] then
        return { err = 'ERR Dynamic keys are not allowed in Lua scripts when allow-key-locking is set. Key was: ' .. key }
      end
    end
  end

  return setmetatable({
    call = function(...)
      local refused = refusal(...)
      if refused then error(refused) end
      return real.call(...)
    end,
    pcall = function(...) return refusal(...) or real.pcall(...) end,
  }, { __index = real })
end)(redis);
