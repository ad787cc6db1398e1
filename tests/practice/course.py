"""A small course with every kind of item, and a learner who practises on it over HTTP."""

import sqlite3
import uuid
from contextlib import closing

import httpx

ADMIN = {"Authorization": "Bearer admin"}
BOOK = {
    "language/words.md": """# Words of the language

## Collections

Curly braces make a set, which forgets order. A tuple suits values that belong together.

## Control

Inside a loop, break stops it early. Code that fails jumps to the except clause, and the
finally clause follows whatever happens.

## Tools

Run pip to fetch what others have published.

## Glossary

set
: An unordered collection with no duplicate elements.

tuple
: An immutable sequence of values, written with commas.

break
: The statement that leaves the innermost loop.

pip
: The program that installs packages from an index.

except clause
: The block that handles an error of a named type.

finally clause
: The block that runs last, whether or not anything failed.
""",
    "pottery/firing.md": """# Firing

## Bisque

The first firing drives out water slowly, so that the pot is porous and takes a glaze. A pot that
is still damp cracks in the kiln, because steam cannot escape from its walls.

## Cones

A pyrometric cone bends when the kiln has done enough heat work. Potters watch it through the
spyhole, since a thermometer measures only the present moment. Stoneware matures at cone ten.

## Review questions

1. What does a pyrometric cone measure?

   A. Humidity

   B. Airflow

   C. Pressure

   D. Heat work

2. True or false: a damp pot is safe in the kiln.

3. Explain why the first firing leaves the pot porous.

## Answers

1. D
2. False. Its steam zqcracks it.
3. The clay has not yet zqvitrified.
""",
    "pottery/glazes.md": """# Glazes

## Mixing

A glaze is weighed dry, and then stirred into water until it is as thick as cream. Sieve it twice.
Silica makes the glass, a flux lowers its melting point, and alumina keeps it on the pot.

## Exercise 1

Why is a glaze sieved twice?

## Exercise 2

A recipe has 40% silica. How much silica goes into 500 g of glaze?

Hint: Multiply by a fraction.

### Solution

It takes 200 g, or zqtwohundred grams.

## Exercise 3

Repeat the previous exercise for the glaze in the figure.
""",
    "pottery/history.md": "# History\n\nPeople have fired clay for twenty thousand years.\n",
}
WORDS, FIRING, GLAZES, HISTORY = (name.removesuffix(".md") for name in BOOK)


def new_id():
    return str(uuid.uuid4())


class Learner(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, trust_env=False, timeout=60)
        self.id, self.session = new_id(), new_id()

    def start(self, page=None, **fields):
        body = {"chapter_context": page, "learner_id": self.id, "count": 20} | fields
        return self.post("/api/practice", json=body).raise_for_status().json()

    def submit(self, practice, item, **attempt):
        route = f"/api/practice/{practice['practice_id']}/attempts"
        return self.post(route, json={"item_id": item["id"], **attempt})

    def attempt(self, practice, item, **attempt):
        return self.submit(practice, item, **attempt).raise_for_status().json()

    def score(self, practice):
        return self.get(f"/api/practice/{practice['practice_id']}").raise_for_status().json()

    def ask(self, question, **fields):
        body = {"question": question, "session_id": self.session, **fields}
        return self.post("/api/query", json=body).raise_for_status().json()

    def admin(self, method, route="", **body):
        return self.request(method, f"/api/admin/practice{route}", json=body or None, headers=ADMIN)

    def bank(self):
        return {item["id"]: item for item in self.admin("GET").raise_for_status().json()["items"]}

    def answer(self, practice, item, *, rightly):
        key = self.bank()[item["id"]]["key"]
        return self.attempt(practice, item, choice=key if rightly else int(key == 0))


def about(items, words):
    items = items["items"] if "items" in items else items.values()
    [item] = [item for item in items if words in item["prompt"]]
    return item


def ids(practice):
    return [item["id"] for item in practice["items"]]


def days_pass(data_dir, days):
    """For the learners. The class's counts stay in the week that they were made in."""
    with closing(sqlite3.connect(data_dir / "bookside.db", timeout=30)) as database, database:
        earlier = f"strftime('%Y-%m-%dT%H:%M:%f000+00:00', timestamp, '-{days} days')"
        database.execute(f"UPDATE practice_attempts SET timestamp = {earlier}")
