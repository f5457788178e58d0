-- Reads or swaps one key, which is a hash.
--
-- KEYS: the key; the highest version given out.
-- ARGV: "get"; or "delete", old; or "set", old, ttl in ms, value, agent, scopes.
-- Returns {1, version, expiry} after a swap, and otherwise what is there:
-- {0, version, expiry, value, agent, scopes}, or {0, 0, 0} for an absent key.

-- Lua would print a number of 16 digits with an exponent.
local function digits(n) return string.format('%d', n) end

-- A key that another server process wrote came from a snapshot or by replication,
-- so it may be behind what callers have seen. It counts as absent.
local info = redis.call('INFO', 'server')
local _, at = string.find(info, 'run_id:', 1, true)
local process = string.sub(info, at + 1, at + 40)

local held = redis.call('HMGET', KEYS[1], 'process', 'version', 'expiry', 'value', 'agent', 'scopes')
local version = held[1] == process and tonumber(held[2]) or 0

if ARGV[1] == 'get' or digits(version) ~= ARGV[2] then
  if version == 0 then return {0, 0, 0} end
  return {0, version, tonumber(held[3]), held[4], held[5], held[6]}
end

local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local highest = tonumber(redis.call('GET', KEYS[2])) or 0
version = version > 0 and version + 1 or math.max(now, highest + 1)

-- Valkey checks its memory limit at a script's first write only, and lets DEL
-- through. So the key is written first: a full server can still be emptied.
local expiry = 0
if ARGV[1] == 'delete' then
  redis.call('DEL', KEYS[1])
else
  local ttl = tonumber(ARGV[3])
  if ttl > 0 then expiry = math.ceil(now / 1000) + ttl end
  redis.call('HSET', KEYS[1], 'process', process, 'version', digits(version), 'expiry', digits(expiry),
    'value', ARGV[4], 'agent', ARGV[5], 'scopes', ARGV[6])
  if ttl > 0 then
    redis.call('PEXPIREAT', KEYS[1], digits(expiry))
  elseif held[3] and held[3] ~= '0' then
    redis.call('PERSIST', KEYS[1])
  end
end
-- A full server that had nothing to delete refuses this; the clock then stands in.
if version > highest then redis.pcall('SET', KEYS[2], digits(version)) end
return {1, version, expiry}
