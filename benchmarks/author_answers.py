"""Which questions get the author's answers, and how long a reader waits after a restart.

    python -m benchmarks.author_answers {tuning,held_out,restart} ROOT [--data-dir DIR]

ROOT is as for `make eval`, and needs the robotics book. rewordings.json has answers, rewordings of
their questions, and lookalikes: questions written to resemble one while asking something else. The
other questions are the rest of robotics-students. All are model-written and model-labelled.

tuning    62 answers, at each threshold. The one in use is the lowest at which under 2% of the
          other questions get an answer.
held_out  20 other answers, through a real `bookside serve`.
restart   250 answers of 20 wordings. Times the first questions after a start, and without them.
"""

import argparse
import asyncio
import json
import tempfile
import time
import uuid
from collections import Counter
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from statistics import median

import httpx

from benchmarks.harness import stack
from benchmarks.quality.sets import find_sets
from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside.v1.logger_pb2 import Wording
from bookside.v1.matcher_pb2 import MatchRequest
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside.v1.search_pb2 import SearchRequest
from bookside.wordings import half_floats
from bookside_retriever.matching import servicer

SETS = json.loads(Path(__file__).with_name("rewordings.json").read_text("utf-8"))
THRESHOLDS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85)
ANSWERS = "/api/admin/answers"


@contextmanager
def served(book, data_dir):
    key = {"Authorization": "Bearer admin"}
    with (
        stack.serve(book, data_dir, env={"BOOKSIDE_ADMIN_TOKEN": "admin"}) as process,
        httpx.Client(base_url=process.url, headers=key, trust_env=False, timeout=120) as http,
    ):
        yield http


def replace_answers(http, answers):
    """Their ids."""
    for old in http.get(ANSWERS).json()["answers"]:
        http.delete(f"{ANSWERS}/{old['id']}")
    return [http.post(ANSWERS, json=each).raise_for_status().json()["id"] for each in answers]


def question_of(case, students):
    return case.get("question") or students[case["id"]]["question"]


async def tuning(addresses, students):
    cases = {str(n): case for n, case in enumerate(SETS["tuning"])}
    answers = [{"id": n, "question": question_of(case, students)} for n, case in cases.items()]
    answered = {case.get("id") for case in cases.values()}
    asked = [
        (kind, n, text)
        for kind in ("rewordings", "lookalikes")
        for n, case in cases.items()
        for text in case[kind]
    ] + [
        ("others", None, each["question"])
        for each in students.values()
        if each["id"] not in answered and not each.get("history")
    ]
    async with (
        connect("retriever", addresses) as retriever,
        connect("embedder", addresses) as embedder,
    ):
        matcher, wordings = servicer.Matcher(EmbedderServiceStub(embedder)), []
        for _, _, text in asked:
            found = await RetrieverServiceStub(retriever).Search(SearchRequest(query=text))
            wordings.append(
                Wording(
                    question=text,
                    standalone_question=found.standalone_query,
                    request_type=found.request.type,
                    vector=half_floats(found.query_vector.values),
                    embedding_model=found.embedding_model,
                )
            )
        totals = Counter(kind for kind, _, _ in asked)
        print("threshold", *(f"{total} {kind}" for kind, total in totals.items()), sep="  ")
        for servicer.MIN_COSINE in THRESHOLDS:
            taken = Counter()
            for (kind, its_id, _), wording in zip(asked, wordings, strict=True):
                request = MatchRequest(answers=answers, asked=[wording])
                (found_id,) = (await matcher.Match(request, None)).answer_ids
                taken[kind] += found_id == its_id if its_id else bool(found_id)
            shares = (f"{taken[kind] / total:14.1%}" for kind, total in totals.items())
            print(f"{servicer.MIN_COSINE:9.2f}", *shares)


def held_out(http, students):
    def turn(question, history=(), page=None):
        session = {"session_id": str(uuid.uuid4()), "chapter_context": page}
        for each in (*history, question):
            reply = http.post("/api/query", json={"question": each, **session}).raise_for_status()
        return http.get(f"/api/admin/turns/{reply.json()['query_id']}").raise_for_status().json()

    def show(name, turns):
        placements = Counter(
            each["author_answer_placement"]
            for each, its_id in turns
            if each["author_answer_id"] and its_id in (None, each["author_answer_id"])
        )
        print(f"{name}: {placements.total()} of {len(turns)} taken", dict(placements))

    cases = SETS["held_out"]
    written = [{"question": question_of(c, students), "answer": c["answer"]} for c in cases]
    by_id = dict(zip(replace_answers(http, written), cases, strict=True))
    for kind in ("rewordings", "lookalikes"):
        show(kind, [(turn(text), key) for key, case in by_id.items() for text in case[kind]])
    answered = {case["id"] for case in cases}
    others = [each for each in students.values() if each["id"] not in answered]
    show(
        "others", [(turn(s["question"], s.get("history", ()), s.get("page")), None) for s in others]
    )


def restart(book, data_dir, students):
    """The held-out answers are the oldest, so that only their words can bring them forward."""
    cases = SETS["held_out"]
    answers = [{"question": question_of(c, students), "answer": c["answer"]} for c in cases]
    texts = [text for case in SETS["tuning"] for text in case["rewordings"] + case["lookalikes"]]
    filler = (f"In week {n}, {text}" for text, n in product(dict.fromkeys(texts), range(20)))
    answers += [{"question": next(filler), "answer": "See the notes. " * 100} for _ in range(230)]
    for n, each in enumerate(answers):
        each["other_wordings"] = [
            f"In week {week}, {each['question']}" if n < len(cases) else next(filler)
            for week in range(19)
        ]

    def first_questions(http, name):
        times, taken = [], 0
        for case in cases:
            start = time.perf_counter()
            reply = http.post("/api/query", json={"question": case["rewordings"][0]})
            times.append(1000 * (time.perf_counter() - start))
            similar = reply.raise_for_status().json()["author_answer"]
            taken += bool(similar and similar["answer"] == case["answer"])
        print(
            f"{name}: the first waited {times[0]:.0f} ms, the next {times[1]:.0f} ms, and the "
            f"median of {len(times)} {median(times):.0f} ms; {taken} got their answer"
        )

    with served(book, data_dir) as http:
        replace_answers(http, [])
        first_questions(http, "no answers")
        replace_answers(http, answers)
    with served(book, data_dir) as http:
        first_questions(http, f"{len(answers)} answers")
        replace_answers(http, [])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("measure", choices=["tuning", "held_out", "restart"])
    parser.add_argument("root", type=Path)
    parser.add_argument("--data-dir", type=Path, help="a scratch folder, to keep the index in")
    given = parser.parse_args()
    [own] = find_sets(given.root, ["robotics-students"])
    students, book = {each["id"]: each for each in own.questions}, own.book.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        data_dir = (given.data_dir or Path(scratch)).resolve()
        if given.measure == "restart":
            restart(book, data_dir, students)
        elif given.measure == "held_out":
            with served(book, data_dir) as http:
                held_out(http, students)
        else:
            with stack.run("embedder", scratch) as embedder:
                env = {"BOOKSIDE_EMBEDDER_ADDR": embedder.addr}
                stack.bookside("ingest", book, "--data-dir", data_dir, env=env).check_returncode()
                with stack.run("retriever", data_dir, env=env) as retriever:
                    both = Settings.load(embedder_addr=embedder.addr, retriever_addr=retriever.addr)
                    asyncio.run(tuning(both, students))


if __name__ == "__main__":
    main()
