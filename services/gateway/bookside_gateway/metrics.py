"""The gateway's Prometheus metrics. Labels come from fixed lists, never from a request."""

from prometheus_client import Counter, Gauge, Histogram

BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

REQUESTS = Counter(
    "bookside_http_requests_total", "HTTP requests handled.", ["route", "method", "status"]
)
LATENCY = Histogram(
    "bookside_http_request_duration_seconds",
    "Time from an HTTP request's headers to the end of its reply.",
    ["route"],
    buckets=BUCKETS,
)
TURNS = Counter("bookside_turns_total", "Questions, by how they ended.", ["outcome"])
OPEN_TURNS = Gauge("bookside_open_turns", "Questions that are being answered now.")
FIRST_WORD = Histogram(
    "bookside_first_word_seconds",
    "Time from a question to the first words of its answer.",
    buckets=BUCKETS,
)
QUEUE_TIME = Histogram(
    "bookside_search_queue_seconds",
    "Time that a search waited at the gateway for a place.",
    buckets=BUCKETS,
)
REFUSALS = Counter("bookside_refusals_total", "Requests turned away by a limit.", ["reason"])
BUDGET_SPENT = Gauge(
    "bookside_token_budget_spent_ratio", "The share of the day's token budget that is spent."
)
VALKEY_DOWN = Gauge(
    "bookside_valkey_down", "1 while Valkey is set but unreachable, and limits are local."
)

# A series that starts at 0 lets rate() see its first event.
for _outcome in ("answered", "declined", "small_talk", "failed", "abandoned"):
    TURNS.labels(_outcome)
for _reason in (
    "session_rate",
    "address_rate",
    "guess_rate",
    "access_code",
    "overload",
    "origin",
    "host",
    "too_large",
    "too_slow",
):
    REFUSALS.labels(_reason)
