-- For wrk: POSTs each line of a file once, and prints the result as JSON.
local next_body

function init(args)
  next_body = io.lines(args[1])
end

function request()
  local body = assert(next_body(), "the questions ran out")
  return wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body)
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"median_ms": %f, "p99_ms": %f, "per_second": %f, "failed": %d}',
    latency:percentile(50) / 1e3,
    latency:percentile(99) / 1e3,
    summary.requests / summary.duration * 1e6,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout
  ))
end
