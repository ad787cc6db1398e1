"""A served book's practice items: how many there are, whether each is marked rightly, and a sample.

    BOOKSIDE_ADMIN_TOKEN=... python -m benchmarks.practice_bank URL [--sample 10] [--seed 0]

It tries every option of every choice, so use a data folder of its own and BOOKSIDE_RATE_LIMIT=off.
It shows that marking follows the key. Whether a key is true is for whoever reads the sample.
"""

import argparse
import os
import random
import uuid
from collections import Counter

import httpx

A_FULL_SET = 5


def post(http, route, **body):
    return http.post(f"/api/practice{route}", json=body).raise_for_status().json()


def check_marking(http, bank):
    """The options tried, those marked wrongly, and the replies that held a key too early."""
    learner_id, unseen, counts = str(uuid.uuid4()), dict(bank), Counter()
    for _ in bank:
        if not unseen:
            break
        practice = post(http, "", count=20, learner_id=learner_id)
        route = f"/{practice['practice_id']}/attempts"
        for item in practice["items"]:
            if not (known := unseen.pop(item["id"], None)):
                continue
            hint = post(http, route, item_id=item["id"], action="hint")
            is_bare = set(item) == {"id", "kind", "prompt", "options"}
            has_solution = item["kind"] == "open" and known["answer"] in item["prompt"]
            early = not is_bare or hint["answer"] or hint["key"] is not None
            counts["early"] += bool(early or (known["answer"] and has_solution))
            # The key first, so that the learner has missed nothing and gets new items next.
            for choice in sorted(range(len(item["options"])), key=lambda n: n != known["key"]):
                verdict = post(http, route, item_id=item["id"], choice=choice)["verdict"]
                counts["tried"] += 1
                counts["wrong"] += verdict != ("right" if choice == known["key"] else "wrong")
            if not item["options"]:
                post(http, route, item_id=item["id"], action="knew")
    assert not unseen, f"{len(unseen)} items were never set"
    return counts["tried"], counts["wrong"], counts["early"]


def pages_of(entries):
    for entry in entries:
        yield from [entry["url"].partition("#")[0]] * bool(entry["url"])
        yield from pages_of(entry["children"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--sample", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    admin = {"Authorization": f"Bearer {os.environ['BOOKSIDE_ADMIN_TOKEN']}"}
    with httpx.Client(base_url=given.url, trust_env=False, timeout=120) as http:
        items = http.get("/api/admin/practice", headers=admin).raise_for_status().json()["items"]
        pages = set(pages_of(http.get("/api/book").raise_for_status().json()["outline"]))
        sizes = [len(post(http, "", chapter_context=page)["items"]) for page in pages]
        tried, wrong, early = check_marking(http, {item["id"]: item for item in items})
    for item in random.Random(given.seed).sample(items, min(given.sample, len(items))):
        options = (
            f"  [{'x' if n == item['key'] else ' '}] {o}" for n, o in enumerate(item["options"])
        )
        print(f"--- {item['section']['title']}", item["prompt"], *options, sep="\n")
        print("Answer:", item["answer"][:300] or "none")
    kinds = Counter(f"{item['kind']} {item['origin']}" for item in items)
    print(f"\n{len(items)} items: {dict(sorted(kinds.items()))}")
    full = sum(size >= A_FULL_SET for size in sizes)
    print(f"{len(pages)} pages: {sum(map(bool, sizes))} have an item, and {full} have {A_FULL_SET}")
    print(f"{tried} options tried, {wrong} marked wrongly; {early} keys given before an attempt")


if __name__ == "__main__":
    main()
