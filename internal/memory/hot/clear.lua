-- Deletes the keys with a prefix from one page of a scan, so that the server is
-- never held up for long.
--
-- ARGV: the prefix; the cursor.
-- Returns the next cursor, which is "0" at the end.

local page = redis.call('SCAN', ARGV[2], 'COUNT', 1000)
for _, key in ipairs(page[2]) do
  if string.sub(key, 1, #ARGV[1]) == ARGV[1] then redis.call('DEL', key) end
end
return page[1]
