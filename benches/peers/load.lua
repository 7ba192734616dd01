-- For wrk: sends the requests of a file in turn, and counts the replies that hold every mark.
--
--   wrk -t1 -s load.lua URL -- REQUESTS_FILE SMALLEST_REPLY MARK...

local requests, marks, smallest, sent = {}, {}, 0, 0
local threads = {}
verified, wrong = 0, 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  for text in io.open(args[1], "rb"):read("*a"):gmatch("%Z+") do
    table.insert(requests, text)
  end
  smallest, marks = tonumber(args[2]), { unpack(args, 3) }
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function response(status, _, body)
  local right = status == 200 and #body >= smallest
  for _, mark in ipairs(marks) do
    right = right and body:find(mark, 1, true) ~= nil
  end
  if right then verified = verified + 1 else wrong = wrong + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format(
    '{"verified": %d, "wrong": %d, "seconds": %f, "p50_us": %d, "p99_us": %d}\n',
    threads[1]:get("verified"), threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout,
    summary.duration / 1e6, latency:percentile(50), latency:percentile(99)))
end
