"""The names that scripts, dashboards and assistants depend on, one a line."""

import asyncio

import click
from mcp import Client

from bookside_cli import main
from tests.deploy import metrics_table
from tests.docs import settings_table


def _commands():
    context = click.Context(main)
    named = {
        f"bookside {name}": main.get_command(context, name) for name in main.list_commands(context)
    }
    for name, command in ({"bookside": main} | named).items():
        yield f"command {name}"
        for param in command.params:
            if isinstance(param, click.Option):
                yield from (f"flag {name} {flag}" for flag in param.opts + param.secondary_opts)
            elif isinstance(param.type, click.Choice):
                yield from (f"command {name} {choice}" for choice in param.type.choices)


def _metrics():
    for package in metrics_table.HEADINGS:
        for name, (kind, labels, _) in metrics_table.defined(package).items():
            yield f"metric {name} {kind}"
            yield from (f"label {name} {label}" for label in labels)


async def _tools(gateway):
    async with Client(f"{gateway}/mcp") as client:
        tools = (await client.list_tools()).tools
    names = [f"tool {tool.name}" for tool in tools]
    for tool in tools:
        names += [f"argument {tool.name} {name}" for name in tool.input_schema["properties"]]
    return names


def public_names(gateway):
    settings = (f"setting {variable}" for variable in settings_table.defined())
    return {*_commands(), *settings, *_metrics(), *asyncio.run(_tools(gateway))}
