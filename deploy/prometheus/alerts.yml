# Tested by `promtool test rules alerts_test.yml`. A page is for what readers feel, or for data at risk.
groups:
  - name: bookside
    rules:
      - alert: BooksideServiceDown
        expr: |
          absent(bookside_rpc_in_flight{service="embedder"})
          or absent(bookside_rpc_in_flight{service="retriever"})
          or absent(bookside_rpc_in_flight{service="answerer"})
          or absent(bookside_rpc_in_flight{service="logger"})
          or label_replace(absent(bookside_open_turns), "service", "gateway", "", "")
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "No replica of the {{ $labels.service }} is running."

      - alert: BooksideReplicaDown
        expr: up{job=~"bookside.*"} == 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes. Read its log."

      - alert: BooksideTurnsFailing
        expr: |
          sum(rate(bookside_turns_total{outcome="failed"}[5m]))
          / sum(rate(bookside_turns_total[5m])) > 0.05
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Over 5% of questions fail. The RPC errors show where."

      - alert: BooksideRpcErrors
        expr: |
          sum by (service) (rate(bookside_rpc_errors_total{code=~"INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
          / sum by (service) (rate(bookside_rpc_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Over 5% of calls to the {{ $labels.service }} fail. Read its log."

      - alert: BooksideOverloaded
        expr: sum(rate(bookside_refusals_total{reason="overload"}[5m])) > 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "Questions are refused for lack of capacity. Add replicas of the busiest service."

      - alert: BooksideSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(bookside_first_word_seconds_bucket[5m]))) > 5
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "One reader in twenty waits over 5 s for the first word."

      - alert: BooksideIndexEmpty
        expr: max(bookside_index_passages) == 0
        for: 30m
        labels: {severity: page}
        annotations:
          summary: "No retriever has a book. Run bookside ingest, and check Qdrant."

      - alert: BooksideDatabaseDown
        expr: max(bookside_database_up) == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "No logger can use the database. Turns wait in the outbox."

      - alert: BooksideOutboxStuck
        expr: bookside_outbox_depth > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} cannot deliver its turns. Check the logger."

      - alert: BooksideTurnsDropped
        expr: sum by (reason) (increase(bookside_outbox_dropped_total[15m])) > 0
        labels: {severity: page}
        annotations:
          summary: "Turns were lost ({{ $labels.reason }}). Check the gateway's disk and log."

      - alert: BooksideValkeyDown
        expr: max(bookside_valkey_down) == 1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Valkey is unreachable, so each gateway counts limits and tokens alone."

      - alert: BooksideProviderDown
        expr: min by (api) (bookside_provider_up) == 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The model provider ({{ $labels.api }}) is failing. The log says why."

      - alert: BooksideTokenBudgetSpent
        expr: max(bookside_token_budget_spent_ratio) >= 1
        labels: {severity: ticket}
        annotations:
          summary: "Today's tokens are spent, so answers are quoted until midnight UTC."
