"""The report and the reading of a session on Postgres, with a thousand turns and a million.

    python -m benchmarks.report [--turns 1000000] [--spread-days 90]

It starts its own Postgres with stock memory settings, and needs about 5 GB of disk and several
minutes. Turns are filled in by SQL at their real size: four a session, 15% declined, 1 in 10 voted
on, three citations an answer among 2,000 sections, and half the questions worded as no other is.
"""

import argparse
import asyncio
import os
import statistics
import time
from itertools import cycle

import numpy as np

from benchmarks.harness.loggers import settings_for, started
from benchmarks.harness.postgres import Postgres

VECTORS = 3000
TURNS = """
SELECT n, md5('q' || n)::uuid AS query_id, md5('s' || n / 4)::uuid AS session_id,
    now() - interval '{days} days' * (1 - n::float / {total}) AS at,
    n % 20 < 3 AS declined,
    CASE WHEN n % 2 = 0 THEN n ELSE -floor(power(random(), 3) * 5000)::int END AS wording,
    (SELECT jsonb_agg(jsonb_build_object(
        'title', 'Chapter ' || s / 10 || ': A title of some length › Section ' || s,
        'url', '/docs/module-' || s / 200 || '/chapter-' || s / 10 || '-a-title#section-' || s,
        'chapter_id', 'module-' || s / 200 || '/chapter-' || s / 10))
     FROM (SELECT floor(power(random(), 2) * 2000)::int AS s
           FROM generate_series(n, n + 2)) AS sections) AS cited,
    (SELECT string_agg(md5(n || '.' || w), ' ') FROM generate_series(1, 20) AS w) AS answer
FROM generate_series({first}, {last}) AS n
"""
FILL = """
CREATE TEMP TABLE turns AS {turns};
INSERT INTO chat_sessions (session_id, started_at, created_at, last_activity, expires_at)
SELECT session_id, min(at), min(at), max(at), max(at) + interval '7 days'
FROM turns WHERE at > now() - interval '7 days' GROUP BY 1 ON CONFLICT DO NOTHING;
INSERT INTO chat_messages
SELECT gen_random_uuid(), session_id, query_id, role,
    CASE role WHEN 'user' THEN 'How does this work? ' || wording ELSE answer END,
    CASE role WHEN 'assistant' THEN cited END, at, at
FROM turns, unnest(ARRAY['user', 'assistant']) AS role WHERE at > now() - interval '7 days';
INSERT INTO query_logs (query_id, session_id, answer_id, timestamp, outcome, status_code,
    response_time_ms, tokens_used, input_tokens, output_tokens, chunks_retrieved,
    avg_similarity_score, confidence, helpful, question_key, citation_keys, citations, question,
    answer, retrieved, nearest_section, embedding_model, question_vector)
SELECT query_id, CASE WHEN at > now() - interval '7 days' THEN session_id END, query_id, at,
    CASE WHEN declined THEN 'declined' ELSE 'answered' END, 200,
    200 + power(random(), 3) * 8000, 1500, 1300, 200, 5, 0.5, 0.8,
    CASE WHEN random() < 0.1 THEN random() < 0.8 END, hashtextextended(wording::text, 0),
    ARRAY(SELECT hashtextextended(each ->> 'url', 0)
          FROM jsonb_array_elements(cited) AS each WHERE NOT declined),
    CASE WHEN declined THEN '[]' ELSE cited END, 'How does this work? ' || wording, answer,
    (SELECT jsonb_agg(jsonb_build_object(
        'id', md5(n || '-' || r)::uuid, 'rank', r, 'score', 0.5, 'cited', r < 4, 'mark', r % 4))
     FROM generate_series(1, 5) AS r),
    cited -> 0, 'model', (SELECT vector FROM vectors WHERE id = abs(wording) % {vectors})
FROM turns ORDER BY n;
"""
COMMENT = """
UPDATE query_logs SET feedback_comment = 'This is not what I asked about.'
WHERE NOT helpful AND response_time_ms % 4 = 0
"""


def make_vectors(server: Postgres, url: str) -> None:
    """Question vectors round a hundred topics."""
    random = np.random.default_rng(0)
    vectors = random.normal(size=(100, 384))[np.arange(VECTORS) % 100]
    vectors += random.normal(size=vectors.shape)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    rows = [f"({n}, '\\x{v.astype('<f2').tobytes().hex()}')" for n, v in enumerate(vectors)]
    server.sql("CREATE TABLE vectors (id int PRIMARY KEY, vector bytea)", url)
    for start in range(0, VECTORS, 50):
        server.sql(f"INSERT INTO vectors VALUES {','.join(rows[start : start + 50])}", url)


async def fill(server: Postgres, total: int, days: int) -> str:
    url = server.new_database()
    async with started(settings_for(".", url)):
        pass  # it has made the tables
    make_vectors(server, url)
    for first in range(1, total + 1, 50_000):
        turns = TURNS.format(first=first, last=min(first + 49_999, total), total=total, days=days)
        server.sql(FILL.format(turns=turns, vectors=VECTORS), url)
    server.sql(COMMENT, url)
    server.sql("VACUUM ANALYZE", url)  # as autovacuum would
    return url


async def timed(call) -> float:
    start = time.perf_counter()
    await call
    return time.perf_counter() - start


async def measure(server: Postgres, small_url: str, large_url: str) -> None:
    async with (
        started(settings_for(".", small_url)) as small,
        started(settings_for(".", large_url)) as large,
    ):
        seconds = [await timed(large.report()) for _ in range(6)]
        counted = sum(day.answered + day.declined for day in (await large.report()).days)
        print(
            f"report on 30 days ({counted:,} turns): first {seconds[0]:.2f} s, "
            f"then median {statistics.median(seconds[1:]):.2f} s"
        )
        query = "SELECT session_id FROM chat_sessions ORDER BY 1 LIMIT 500"
        few, many = server.sql(query, small_url), server.sql(query, large_url)
        # In turns, so that both meet the same load on the machine.
        pairs = [
            (await timed(small.messages(a)), await timed(large.messages(b)))
            for (a,), (b,) in zip(cycle(few), many)
        ]
    in_small, in_large = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    print(f"reading a session: median {in_large:.1f} ms; among 1,000 turns {in_small:.1f} ms")
    ((size,),) = server.sql("SELECT pg_database_size(current_database())", large_url)
    print(f"database {int(size) / 1e6:,.0f} MB; load average {os.getloadavg()[0]:.1f}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--spread-days", type=int, default=90)
    given = parser.parse_args()
    with Postgres(shared_buffers="128MB") as server:
        urls = [await fill(server, total, given.spread_days) for total in (1000, given.turns)]
        await measure(server, *urls)


if __name__ == "__main__":
    asyncio.run(main())
