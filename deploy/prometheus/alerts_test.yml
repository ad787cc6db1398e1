# In each test all is well, or nearly, for 20 minutes, and has gone wrong by the hour.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'bookside_rpc_in_flight{service="embedder"}', values: 0x60}
      - {series: 'bookside_rpc_in_flight{service="retriever"}', values: 0x60}
      - {series: 'bookside_rpc_in_flight{service="answerer"}', values: 0x60}
      - {series: 'bookside_rpc_in_flight{service="logger"}', values: 0x20 stale}
      - {series: 'bookside_open_turns', values: 0x20 stale}
    alert_rule_test:
      - {alertname: BooksideServiceDown, eval_time: 20m}
      - alertname: BooksideServiceDown
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: page, service: gateway}
            exp_annotations:
              summary: "No replica of the gateway is running."
          - exp_labels: {severity: page, service: logger}
            exp_annotations:
              summary: "No replica of the logger is running."

  - interval: 1m
    input_series:
      - {series: 'up{job="bookside-logger", instance="a"}', values: 1x20 0x40}
      - {series: 'up{job="other", instance="b"}', values: 0x60}
    alert_rule_test:
      - {alertname: BooksideReplicaDown, eval_time: 20m}
      - alertname: BooksideReplicaDown
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: ticket, job: bookside-logger, instance: a}
            exp_annotations:
              summary: "a does not answer scrapes. Read its log."

  - interval: 1m
    input_series:
      - {series: 'bookside_turns_total{outcome="answered"}', values: 0+100x60}
      - {series: 'bookside_turns_total{outcome="failed"}', values: 0+1x20 30+10x40}
    alert_rule_test:
      - {alertname: BooksideTurnsFailing, eval_time: 20m}
      - alertname: BooksideTurnsFailing
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "Over 5% of questions fail. The RPC errors show where."

  - interval: 1m
    input_series:
      - {series: 'bookside_rpc_requests_total{service="logger"}', values: 0+100x60}
      - {series: 'bookside_rpc_errors_total{service="logger", code="NOT_FOUND"}', values: 0+50x60}
      - {series: 'bookside_rpc_errors_total{service="logger", code="INTERNAL"}', values: 0x20 0+10x40}
    alert_rule_test:
      - {alertname: BooksideRpcErrors, eval_time: 20m}
      - alertname: BooksideRpcErrors
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: ticket, service: logger}
            exp_annotations:
              summary: "Over 5% of calls to the logger fail. Read its log."

  - interval: 1m
    input_series:
      - {series: 'bookside_refusals_total{reason="session_rate"}', values: 0+50x60}
      - {series: 'bookside_refusals_total{reason="overload"}', values: 0 9x19 9+9x40}
    alert_rule_test:
      - {alertname: BooksideOverloaded, eval_time: 20m}
      - alertname: BooksideOverloaded
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "Questions are refused for lack of capacity. Add replicas of the busiest service."

  - interval: 1m
    input_series:
      - {series: 'bookside_first_word_seconds_bucket{le="5.0"}', values: 0+10x20 205+5x40}
      - {series: 'bookside_first_word_seconds_bucket{le="10.0"}', values: 0+10x60}
      - {series: 'bookside_first_word_seconds_bucket{le="+Inf"}', values: 0+10x60}
    alert_rule_test:
      - {alertname: BooksideSlow, eval_time: 20m}
      - alertname: BooksideSlow
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "One reader in twenty waits over 5 s for the first word."

  - interval: 1m
    input_series:
      - {series: 'bookside_index_passages{instance="a"}', values: 90x20 0x40}
      - {series: 'bookside_index_passages{instance="b"}', values: 0x60}
    alert_rule_test:
      - {alertname: BooksideIndexEmpty, eval_time: 20m}
      - alertname: BooksideIndexEmpty
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "No retriever has a book. Run bookside ingest, and check Qdrant."

  - interval: 1m
    input_series:
      - {series: 'bookside_database_up', values: 1x20 0x40}
    alert_rule_test:
      - {alertname: BooksideDatabaseDown, eval_time: 20m}
      - alertname: BooksideDatabaseDown
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "No logger can use the database. Turns wait in the outbox."

  - interval: 1m
    input_series:
      - {series: 'bookside_outbox_depth{instance="a"}', values: 5x10 0x9 1+1x40}
    alert_rule_test:
      - {alertname: BooksideOutboxStuck, eval_time: 20m}
      - alertname: BooksideOutboxStuck
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a}
            exp_annotations:
              summary: "a cannot deliver its turns. Check the logger."

  - interval: 1m
    input_series:
      - {series: 'bookside_outbox_dropped_total{reason="full"}', values: 0x50 1x10}
    alert_rule_test:
      - {alertname: BooksideTurnsDropped, eval_time: 20m}
      - alertname: BooksideTurnsDropped
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: page, reason: full}
            exp_annotations:
              summary: "Turns were lost (full). Check the gateway's disk and log."

  - interval: 1m
    input_series:
      - {series: 'bookside_valkey_down', values: 0x20 1x40}
    alert_rule_test:
      - {alertname: BooksideValkeyDown, eval_time: 20m}
      - alertname: BooksideValkeyDown
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "Valkey is unreachable, so each gateway counts limits and tokens alone."

  - interval: 1m
    input_series:
      - {series: 'bookside_provider_up{api="chat"}', values: 1 0x5 1x13 0x40}
    alert_rule_test:
      - {alertname: BooksideProviderDown, eval_time: 20m}
      - alertname: BooksideProviderDown
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: ticket, api: chat}
            exp_annotations:
              summary: "The model provider (chat) is failing. The log says why."

  - interval: 1m
    input_series:
      - {series: 'bookside_token_budget_spent_ratio', values: 0.9x20 1x40}
    alert_rule_test:
      - {alertname: BooksideTokenBudgetSpent, eval_time: 20m}
      - alertname: BooksideTokenBudgetSpent
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: "Today's tokens are spent, so answers are quoted until midnight UTC."
