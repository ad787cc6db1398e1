"""How many rewordings the author's answers take, and how many other questions.

    python -m benchmarks.author_answers ROOT [--data-dir DIR] [--fit]

ROOT is as for `make eval`, and needs the robotics book. Twenty of the questions in
robotics-students get an answer, each in its own words. A real `bookside serve` is then asked
their rewordings, the set's other questions, and near misses: questions written to look like one of
the twenty while asking something else. All of these are in rewordings.json, and are model-written.

`--fit` uses other answers and rewordings, and prints the matcher's weights.
"""

import argparse
import asyncio
import json
import random
import re
import tempfile
import uuid
from pathlib import Path

import httpx
import numpy as np

from benchmarks.harness import stack
from benchmarks.quality.sets import find_sets
from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside.v1.matcher_pb2 import MatchRequest
from bookside_retriever.matching.comparison import WEIGHTS
from bookside_retriever.matching.servicer import MAX_QUESTIONS, Matcher
from bookside_retriever.settings import RetrieverSettings
from bookside_retriever.store.opening import open_store
from bookside_retriever.understanding.training import Classifiers

SETS = json.loads(Path(__file__).with_name("rewordings.json").read_text("utf-8"))
SLIGHTLY = ["{}?", "{} please", "so {}", "ok {} exactly", "quick question, {}", "{} again?"]
WRAPPED = [
    "Hi! I'm revising for next week. {}?",
    "{}? Thanks, Ana",
    "Sorry, I missed the lecture because my bus was late. {}? Thank you!",
    "My friend and I were arguing at lunch. {}?",
]
FOLDS = 6
PENALTY = 0.05


def measure(http, students):
    def taken_by(question, history=(), page=None):
        session = {"session_id": str(uuid.uuid4()), "chapter_context": page}
        for each in (*history, question):
            reply = http.post("/api/query", json={"question": each, **session}).raise_for_status()
        turn = http.get(f"/api/admin/turns/{reply.json()['query_id']}").raise_for_status()
        return turn.json()["author_answer_id"]

    def show(name, results, *, wanted):
        print(f"{name}: {sum(results.values())} of {len(results)} taken")
        for question in (text for text, taken in results.items() if taken != wanted):
            print(f"    {'missed' if wanted else 'taken'}: {question[:90]!r}")

    for old in http.get("/api/admin/answers").json()["answers"]:
        http.delete(f"/api/admin/answers/{old['id']}")
    cases = {}
    for case in SETS["held_out"]:
        written = {"question": students[case["id"]]["question"], "answer": case["answer"]}
        cases[http.post("/api/admin/answers", json=written).raise_for_status().json()["id"]] = case
    answered = {case["id"] for case in cases.values()}
    rewordings = {q: taken_by(q) == key for key, case in cases.items() for q in case["rewordings"]}
    show("rewordings", rewordings, wanted=True)
    others = {
        each["question"]: bool(
            taken_by(each["question"], each.get("history", ()), each.get("page"))
        )
        for each in students.values()
        if each["id"] not in answered
    }
    show("other questions", others, wanted=False)
    near = {q: taken_by(q) == key for key, case in cases.items() for q in case["near_misses"]}
    show("near misses", near, wanted=False)


def variants(question):
    """The same question with a slight change, or wrapped in chat."""
    pick = random.Random(question).choice
    bare = re.sub(r"\b(an?|the|my) ", "", question.rstrip("?"))
    return [pick(SLIGHTLY).format(bare), pick(WRAPPED).format(question.rstrip("?"))]


async def pairs(matcher, students):
    """Each wording as the author's in turn, with its answer and with none, against the rest."""
    for number, case in enumerate(SETS["tuning"]):
        wordings = [case.get("question") or students[case["id"]]["question"], *case["rewordings"]]
        others = [s["question"] for s in students.values() if not s.get("history")]
        kinds = dict.fromkeys(others, "other") | dict.fromkeys(case["near_misses"], "near")
        kinds |= dict.fromkeys(wordings, "rewording")
        for wording, answer in ((w, a) for w in wordings for a in (case["answer"], "")):
            kind_of = kinds | dict.fromkeys(variants(wording), "variant")
            asked = [text for text in kind_of if text != wording]
            for start in range(0, len(asked), MAX_QUESTIONS):
                batch = asked[start : start + MAX_QUESTIONS]
                written = [{"question": wording, "answer": answer}]
                found = await matcher.candidates(MatchRequest(answers=written, questions=batch))
                for text, candidates in zip(batch, found, strict=True):
                    row = [each.features[name] for each in candidates for name in WEIGHTS]
                    yield (
                        number % FOLDS,
                        kind_of[text],
                        bool(answer),
                        row or [np.nan] * len(WEIGHTS),
                    )


def regress(x, y):
    """Logistic regression by Newton's method. The last column is the bias, and has no penalty."""
    weights, penalty = np.zeros(x.shape[1]), np.diag([PENALTY] * (x.shape[1] - 1) + [0])
    for _ in range(15):
        chance = 1 / (1 + np.exp(-x @ weights))
        hessian = (x.T * chance * (1 - chance)) @ x + penalty
        weights -= np.linalg.solve(hessian, x.T @ (chance - y) + penalty @ weights)
    return weights


async def fit(data_dir, embedder_addr, students):
    settings = RetrieverSettings.load(data_dir=data_dir)
    async with (
        open_store(settings) as store,
        connect("embedder", Settings.load(embedder_addr=embedder_addr)) as channel,
    ):
        embedder = EmbedderServiceStub(channel)
        matcher = Matcher(store, embedder, Classifiers(embedder))
        rows = [row async for row in pairs(matcher, students)]
    fold, kind, with_answer, x = map(np.array, zip(*rows, strict=True))
    judged, y, logits = (
        ~np.isnan(x[:, 0]),
        np.isin(kind, ["rewording", "variant"]),
        np.zeros(len(rows)),
    )
    print(dict(zip(WEIGHTS, regress(x[judged], y[judged]).round(2).tolist(), strict=True)))
    for n in range(FOLDS):
        logits[fold == n] = x[fold == n] @ regress(x[judged & (fold != n)], y[judged & (fold != n)])
    print("cross-validated: logit  rewordings  near misses  others, by twenty answers  variants")
    for least in np.arange(-0.5, 1.01, 0.25):
        share = {k: (logits[with_answer & (kind == k)] >= least).mean() for k in set(kind)}
        print(
            f"{least:22.2f} {share['rewording']:11.0%} {share['near']:12.0%}",
            f"{20 * share['other']:26.1%} {share['variant']:9.0%}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("root", type=Path)
    parser.add_argument("--data-dir", type=Path, help="a scratch folder, to keep the index in")
    parser.add_argument("--fit", action="store_true")
    given = parser.parse_args()
    [own] = find_sets(given.root, ["robotics-students"])
    students, book = {each["id"]: each for each in own.questions}, own.book.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        data_dir = (given.data_dir or Path(scratch)).resolve()
        if given.fit:
            with stack.run("embedder", scratch) as embedder:
                env = {"BOOKSIDE_EMBEDDER_ADDR": embedder.addr}
                stack.bookside("ingest", book, "--data-dir", data_dir, env=env).check_returncode()
                asyncio.run(fit(data_dir, embedder.addr, students))
            return
        env = {"BOOKSIDE_ADMIN_TOKEN": "admin"}
        key = {"Authorization": "Bearer admin"}
        with (
            stack.serve(book, data_dir, env=env) as served,
            httpx.Client(base_url=served.url, headers=key, trust_env=False, timeout=120) as http,
        ):
            measure(http, students)


if __name__ == "__main__":
    main()
