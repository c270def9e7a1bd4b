-- wrk's script. Both halves of every request are read before the clock starts; a call only joins them.
local codes, width, visitors, sent = "", 0, {}, 0

local function contents(path)
  return assert(io.open(path, "rb")):read("*a")
end

function init(args)
  codes, width = contents(args[1]), tonumber(args[3])
  for visitor in contents(args[2]):gmatch(".-\r\n\r\n") do
    visitors[#visitors + 1] = args[4] == "close" and visitor:sub(1, -3) .. "Connection: close\r\n\r\n" or visitor
  end
  collectgarbage()
  print("requests are ready.")
  io.stdout:flush()
end

function request()
  local at = sent * width % #codes
  sent = sent + 1
  return "GET /" .. codes:sub(at + 1, at + width) .. visitors[sent % #visitors + 1]
end

function done(summary)
  local errors = summary.errors
  print("answered and failed: " .. summary.requests .. " " .. errors.connect + errors.read + errors.write + errors.status)
end
