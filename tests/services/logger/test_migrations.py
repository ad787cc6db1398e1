"""A database that any release wrote keeps every value, and works with all that is new."""

import os
import subprocess
import tarfile
import time

import pytest
import sqlalchemy as sa

from benchmarks.harness.loggers import execute, on_connection, settings_for, started, turn
from benchmarks.harness.waiting import until
from bookside.v1 import logger_pb2 as pb
from bookside_logger import maintenance, schema
from bookside_logger.tables import logs, sessions
from tests import two_pages
from tests.releases.dump_postgres import HERE, MISSING
from tests.releases.freeze import RELEASES


@pytest.fixture(params=[folder.name for folder in RELEASES])
def release(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgres"])
def released(request, release, tmp_path):
    if request.param == "sqlite":
        with tarfile.open(HERE / release / "data.tar.xz") as archive:
            (tmp_path / "bookside.db").write_bytes(archive.extractfile("data/bookside.db").read())
        return settings_for(tmp_path)
    server = request.getfixturevalue("postgres")
    url = server.new_database()
    dump = HERE / f"{release}-postgres.sql"
    psql = [server.program("psql"), "-Xq", "-v", "ON_ERROR_STOP=1", url]
    subprocess.run([*psql, "-f", dump], check=True, capture_output=True)
    return settings_for(tmp_path, url)


def everything(connection):
    found = sa.MetaData()
    found.reflect(connection)
    return {
        name: connection.execute(table.select().order_by(*table.primary_key)).mappings().all()
        for name, table in found.tables.items()
        if name != schema.VERSION_TABLE
    }


async def test_a_released_database_migrates_whole(released, monkeypatch):
    monkeypatch.setattr(maintenance, "_delete_some", lambda *_, **__: 0)  # its rows will age
    before = await on_connection(released, everything)
    async with started(released) as logger:
        assert await on_connection(released, schema.is_current)
        after = await on_connection(released, everything)
        for table, rows in before.items():
            for old, new in zip(rows, after[table], strict=True):
                assert {column: new[column] for column in old} == dict(old)

        listed = {each.question: each for each in (await logger.page()).turns}
        belts = await logger.open(listed[two_pages.ON_BELTS].query_id)
        assert [each.question for each in belts.earlier] == [two_pages.ON_GEARS]
        assert len((await logger.page(kind="downvoted", words="HOW")).turns) == 1
        day = belts.turn.asked_at.ToDatetime().date()
        gaps = (await logger.report(day, day)).gaps
        assert [gap.downvoted for gap in gaps if not gap.declined] == [1]
        if released.database_url:
            assert [gap.examples for gap in gaps if gap.declined] == [[MISSING]]
            assert (len(before["query_logs"]), len(listed)) == (4, 3)  # one was deleted

        written = (await logger.stub.ListAuthorAnswers(pb.ListAuthorAnswersRequest())).answers
        assert len(written) == len(before.get("author_answers", ()))
        for each in written:
            each.excluded_wordings.append("Not this one")
            edit = pb.PutAuthorAnswerRequest(answer=each, if_updated_at=each.updated_at)
            saved = await logger.stub.PutAuthorAnswer(edit)
            assert saved.answer.excluded_wordings == ["Not this one"]

        new = await logger.record(turn(selected_text="Gears"))
        assert (await logger.history(new.session_id))[0].selected_text == "Gears"


async def test_a_released_session_can_be_deleted_after_it_expires(released, monkeypatch):
    monkeypatch.setattr(maintenance, "_delete_some", lambda *_, **__: 0)
    async with started(released) as logger:

        async def of_default_book():
            return [log for log in await logger.rows(logs) if not log.book]

        linked = {log.query_id: log.session_id for log in await of_default_book() if log.session_id}
        assert len(linked) >= 2
        await execute(released, sessions.delete())  # as the cleanup does
        for session_id in set(linked.values()):
            assert await logger.delete(session_id)
            left = {log.query_id for log in await of_default_book() if log.question or log.answer}
            linked = {turn: its for turn, its in linked.items() if its != session_id}
            assert left == linked.keys()


@pytest.mark.parametrize("released", ["sqlite"], indirect=True)
async def test_sqlite_is_copied_before_it_migrates_and_the_copy_expires(released, tmp_path):
    before = await on_connection(released, everything)
    format_ = await on_connection(released, schema.format_of)
    async with started(released):
        pass
    copies = list(tmp_path.glob("bookside-format-*"))
    assert len(copies) == (format_ != schema.FORMATS[-1])
    for copy in copies:
        assert copy.stat().st_mode & 0o077 == 0
        with sa.create_engine(f"sqlite:///{copy}", poolclass=sa.NullPool).connect() as connection:
            assert (schema.format_of(connection), everything(connection)) == (format_, before)
        os.utime(copy, (0, time.time() - 8 * 86_400))
    async with started(released):
        await until(lambda: not list(tmp_path.glob("bookside-format-*")))
