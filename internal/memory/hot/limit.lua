-- Takes a token from the bucket KEYS[1], which fills at ARGV[1] tokens a second.
-- Returns 0, or the microseconds until there is a token.

local rate = tonumber(ARGV[1])
local burst = math.max(rate, 1)
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]

local tokens = burst
local last = redis.call('HMGET', KEYS[1], 'tokens', 'at')
if last[1] then
  tokens = math.min(burst, last[1] + math.max(now - last[2], 0) / 1e6 * rate)
end
if tokens < 1 then return math.ceil((1 - tokens) / rate * 1e6) end

redis.call('HSET', KEYS[1], 'tokens', tokens - 1, 'at', string.format('%d', now))
-- By then the bucket is full, which is the same as absent.
redis.call('PEXPIRE', KEYS[1], string.format('%d', math.ceil(burst / rate * 1000)))
return 0
