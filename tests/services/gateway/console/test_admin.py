"""The report through the gateway: its lock, and its JSON, CSV, terminal and page forms."""

import asyncio
import csv
import html
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect
from starlette.responses import Response

from benchmarks.harness import stack
from benchmarks.harness.loggers import Logger, ago, declined, new_id, turn
from benchmarks.harness.waiting import wait_for
from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1.common_pb2 import Citation
from tests.services.gateway.rig import assert_error
from tests.widget.reader import PHONE, chromium, violations

TOKEN = "open+sesame/="
KEY = {"Authorization": f"Bearer {TOKEN}"}
SESSION = new_id()
MARKUP = "<img src=x onerror=\"document.title='run'\"></main><script>alert(1)</script>"
FORMULAS = ["=1+1", "@SUM(A1)", "-2+3", "+1", 'a;=HYPERLINK("x")']
ESCAPES = "\x1b]0;title\x07\x1b[2Jcaf\u00e9 \u202eevil\nline"
RANGE = Citation(title="Lidar <b>", url="/docs/module-2-sensing/chapter-1-lidar#range-and-accuracy")


@pytest.fixture(scope="module")
def admin(backends, tmp_path_factory):
    """The URL of a gateway whose logger holds a few awkward turns."""

    async def fill(address):
        async with connect("logger", Settings(_env_file=None, logger_addr=address)) as channel:
            logger = Logger(None, address, channel)
            mine = {"session_id": SESSION, "response_time_ms": 100}
            for question in [MARKUP, MARKUP, ESCAPES, *FORMULAS]:
                await logger.record(declined(question, nearest_section=RANGE, **mine))
            for helpful in (True, False):
                answered = turn(citations=[RANGE], usage={"input": 50}, **mine)
                await logger.vote((await logger.record(answered)).query_id, helpful, MARKUP)
            await logger.record(turn("long ago", asked_at=ago(days=60), citations=[]))

    folder = tmp_path_factory.mktemp("admin")
    address = f"127.0.0.1:{stack.free_port()}"
    env = {
        "BOOKSIDE_ADMIN_TOKEN": TOKEN,
        "BOOKSIDE_LOGGER_ADDR": address,
        "BOOKSIDE_RETRIEVER_ADDR": backends.retriever,
    }
    with (
        stack.run("gateway", folder, env=env, wait=False) as gateway,
        stack.run("logger", folder, port=int(address.partition(":")[2])),
    ):
        asyncio.run(fill(address))
        url = gateway.wait_ready().url
        wait_for(lambda: get(url, "/api/admin/report").is_success)
        yield url


def get(url, route, headers=KEY):
    return httpx.get(url + route, headers=headers, trust_env=False, timeout=60)


@pytest.mark.parametrize(
    "route",
    [
        "/admin",
        "/admin?view=turns",
        "/api/admin/report",
        "/api/admin/report?format=csv",
        "/api/admin/turns",
    ],
)
def test_without_the_token_there_is_nothing(admin, route):
    for wrong in (b"", b"Bearer", b"Bearer wrong", b"Bearer caf\xe9", TOKEN.encode()):
        assert_error(get(admin, route, {"Authorization": wrong}), 401)
    browser = get(admin, route, {"Accept": "text/html"})
    assert browser.status_code == 401 and "lidar" not in browser.text.lower()
    opened = get(admin, route)
    assert "lidar" in opened.text.lower() and SESSION not in opened.text
    assert opened.headers["Cache-Control"] == "no-store"


def test_every_admin_route_needs_the_token(admin):
    paths = get(admin, "/openapi.json").json()["paths"] | {"/admin/preview": ["post"]}
    routes = [(method, path) for path in paths if "/admin/" in path for method in paths[path]]
    assert len(routes) >= 11
    for method, path in routes:
        url = admin + re.sub("{.*}", new_id(), path)
        assert_error(httpx.request(method, url, json={}, trust_env=False), 401)


def test_turns_are_paged_opened_and_exported(admin):
    first = get(admin, "/api/admin/turns?limit=6").json()
    second = get(admin, f"/api/admin/turns?limit=6&cursor={first['next']}").json()
    assert (len(first["turns"]), len(second["turns"]), second["next"]) == (6, 5, None)
    (disliked,) = get(admin, "/api/admin/turns?filter=downvoted&q=ONERROR").json()["turns"]
    route = f"/api/admin/turns/{disliked['query_id']}"
    whole = get(admin, route)
    assert whole.json().items() >= {"helpful": False, "comment": MARKUP}.items()
    assert len(whole.json()["earlier"]) == 9 and SESSION not in whole.text
    for query, page, text in [("", RANGE.url.partition("#")[0], ""), ("text=12+m", "", "12 m")]:
        row = get(admin, f"{route}/eval?{query}").json()
        assert (row["question"], row["page"], row["text"]) == ("What is lidar?", page, text)
    assert_error(get(admin, f"/api/admin/turns/{new_id()}"), 404)
    for bad in ("filter=odd", "limit=0", "cursor=9_x", f"gap={2**63}", "q=" + "a+" * 11):
        assert_error(get(admin, f"/api/admin/turns?{bad}"), 422)
        assert_error(get(admin, f"/admin?view=turns&{bad}"), 422)


def test_every_link_in_the_report_opens(admin):
    links = set(re.findall(r'href="(\?[^"]+)"', get(admin, "/admin").text))
    links.remove("?view=practice")  # It needs an answerer.
    assert len(links) > 40
    with httpx.Client(base_url=admin, headers=KEY, trust_env=False, timeout=60) as http:
        pages = {
            link: http.get(f"/admin{html.unescape(link)}").raise_for_status() for link in links
        }
    empty = {link.rpartition("=")[2] for link in links if "No turns match" in pages[link].text}
    assert empty == {"failed", "abandoned"}  # each of which the report counts as 0


async def test_a_gateway_with_no_token_is_shut_and_one_with_no_retriever_reports(start_gateway):
    shut = await start_gateway()
    for headers in ({}, {"Authorization": "Bearer None"}, {"Authorization": "Bearer"}):
        assert_error(await shut.get("/api/admin/report", headers=headers), 401, "ADMIN_TOKEN")
    alone = await start_gateway(admin_token=TOKEN, retriever_addr=f"127.0.0.1:{stack.free_port()}")
    assert (await alone.get("/api/admin/report", headers=KEY)).json()["uncited_pages"] is None
    assert "The retriever is down" in (await alone.get("/admin", headers=KEY)).text


async def test_a_readers_page_is_a_link_only_if_it_is_on_this_site(start_gateway):
    http = await start_gateway(admin_token=TOKEN, site=Response())
    for page, links in [("/docs/a", 1), *((f"/{c}/other.example", 0) for c in ("", "\t", "\n"))]:
        query_id = (await http.ask(chapter_context=page)).json()["query_id"]
        shown = await http.get(f"/admin?view=turns&turn={query_id}", headers=KEY)
        assert (page in shown.text, shown.text.count(f'href="{page}"')) == (True, links)


def test_the_json_has_the_figures_of_its_period(admin):
    report = get(admin, "/api/admin/report").json()
    assert report["totals"] == {
        **{"questions": 10, "answered": 2, "declined": 8, "failed": 0, "abandoned": 0},
        **{"tokens": 100, "helpful": 1, "unhelpful": 1},
        **{"answered_share": 0.2, "helpful_share": 0.5},
    }
    assert report["response_time_ms"] == {"mean": 100, "median": 100, "p95": 100}
    assert (report["gaps"][0]["examples"], report["gaps"][0]["count"]) == ([MARKUP], 2)
    assert [(each["url"], each["count"]) for each in report["cited_sections"]] == [(RANGE.url, 2)]
    pages = len(list((stack.SAMPLE_BOOK / "docs").rglob("*.md*")))
    uncited = [page["url"] for page in report["uncited_pages"]]
    assert len(uncited) == pages - 1 and RANGE.url.partition("#")[0] not in uncited

    for period, days, questions in [
        ("days=90", 90, 11),
        (f"days=10&until={ago(days=55).date()}", 10, 1),
        ("since=2020-02-01&until=2020-02-29&days=", 29, 0),
    ]:
        report = get(admin, f"/api/admin/report?{period}").json()
        assert (len(report["days"]), report["totals"]["questions"]) == (days, questions)
    for bad in ("days=0", "since=soon", "since=9999-01-01", "until=0001-01-01", "format=xml"):
        assert_error(get(admin, f"/api/admin/report?{bad}"), 422)


def test_the_command_prints_text_json_and_csv_in_which_questions_stay_text(admin):
    def report(flags):
        return stack.bookside("report", "--url", admin, *flags, env={"BOOKSIDE_ADMIN_TOKEN": TOKEN})

    empty = ["--since", "2020-01-01", "--until", "2020-01-31"]
    with ThreadPoolExecutor() as pool:
        runs = pool.map(
            report, [[], ["--json", "--days", "7"], ["--csv"], empty, ["--token", "no"]]
        )
        text, as_json, as_csv, nothing, refused = runs

    assert "Questions  10: 2 answered, 8 declined" in text.stdout
    assert f"2  {MARKUP}\n        nearest: Lidar <b> ({RANGE.url})" in text.stdout
    assert f"down  What is lidar?\n        {MARKUP}" in text.stdout
    assert "]0;title[2Jcafé evil line" in text.stdout
    assert not set("\x1b\x07\u202e") & set(text.stdout + as_json.stdout + as_csv.stdout)
    assert len(json.loads(as_json.stdout)["days"]) == 7
    assert "No questions in this period." in nothing.stdout
    assert refused.returncode == 1 and "--token" in refused.stderr and not refused.stdout

    sheet = as_csv.stdout.removeprefix("\ufeff")
    rows = list(csv.DictReader(io.StringIO(sheet)))
    assert {"'=1+1", MARKUP} <= {row["text"] for row in rows if row["table"] == "gap"}
    assert sum(int(row["questions"]) for row in rows if row["table"] == "day") == 10
    for delimiter in ",;":
        cells = [
            cell for row in csv.reader(io.StringIO(sheet), delimiter=delimiter) for cell in row
        ]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_the_page_works_under_its_policy_and_questions_stay_text(admin):
    with chromium() as browser:
        page = browser.new_page()
        complaints = []
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.on("console", lambda line: line.type == "error" and complaints.append(line.text))

        page.goto(f"{admin}/admin/")
        page.get_by_label("Admin token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("token is missing or wrong")

        page.goto(f"{admin}/admin#token={TOKEN}")
        expect(page.locator("#gaps h3").first).to_have_text(MARKUP)
        assert page.url == f"{admin}/admin"
        expect(page.locator("#comments .comment")).to_have_text([MARKUP] * 2)
        assert not page.locator("main img, main script, main bdi b").count()
        assert page.locator("rect.declined").bounding_box()["height"] > 50
        link = page.locator("#cited a.out").get_attribute("href")
        assert link == f"https://primer.example.org{RANGE.url}"
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            assert violations(page, "html") == []

        page.get_by_role("link", name="90 days").click()
        expect(page.locator("#popular")).to_contain_text("long ago")
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        assert "long ago" in download.value.path().read_text("utf-8-sig")
        page.set_viewport_size(PHONE["viewport"])
        page.reload()
        expect(page.locator("#popular")).to_contain_text("long ago")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

        page.get_by_label("First day").fill("2020-01-01")
        page.get_by_label("Last day").fill("2020-01-31")
        for kind in ("csv", "json"):
            with page.expect_download() as download:
                page.get_by_role("button", name=kind).click()
            assert download.value.suggested_filename == f"bookside-2020-01-01-2020-01-31.{kind}"
            assert "2020-01-31" in download.value.path().read_text("utf-8-sig")
        page.get_by_role("button", name="Show").click()
        expect(page.locator("#gaps")).to_contain_text("No gaps")

        page.get_by_label("First day").fill("2020-02-01")
        page.get_by_role("button", name="Show").click()
        expect(page.get_by_role("alert")).to_contain_text("2020-02-01, is after the last day")
        page.go_back()
        expect(page.locator("#popular")).to_contain_text("long ago")

        page.get_by_role("link", name="Conversations").click()
        page.get_by_role("searchbox").fill("LONG")
        page.keyboard.press("Enter")
        expect(page.locator("#turns mark")).to_have_text(["long"])
        assert [text for text in complaints if not re.search("401|422", text)] == []
