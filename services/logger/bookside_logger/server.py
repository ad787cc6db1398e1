"""The logger, wired from its settings."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import grpc

from bookside.errors import UnavailableError
from bookside.rpc.server import serve
from bookside.v1.attempts_pb2_grpc import add_AttemptsServiceServicer_to_server
from bookside.v1.logger_pb2_grpc import add_LoggerServiceServicer_to_server
from bookside_logger import maintenance
from bookside_logger.database import Database
from bookside_logger.engines import create_engine
from bookside_logger.practice.servicer import Attempts
from bookside_logger.servicer import Servicer
from bookside_logger.settings import LoggerSettings
from bookside_logger.turns import TurnWriter


@asynccontextmanager
async def running(settings: LoggerSettings, listen: str) -> AsyncIterator[str]:
    database = Database(create_engine(settings))
    tasks = []
    try:
        # A database that is down may come up, and maintenance keeps trying. A wrong one stops us.
        with suppress(UnavailableError):
            await database.prepare()
        writer = TurnWriter(database)
        tasks.append(asyncio.create_task(writer.run()))
        tasks.append(asyncio.create_task(maintenance.run(database, settings.retention_days)))
        servicer = Servicer(database, writer, gap_similarity=settings.gap_similarity)

        def add(server: grpc.aio.Server) -> None:
            add_LoggerServiceServicer_to_server(servicer, server)
            add_AttemptsServiceServicer_to_server(Attempts(database), server)

        async with serve(
            "logger", add, listen, settings, ready=lambda: not database.fault
        ) as bound:
            yield bound
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await database.close()
