"""The settings that the code defines. `python -m tests.docs.settings_table` rewrites their doc."""

from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin

from bookside.settings import DEFAULT_PORTS, Settings

DOC = Path(__file__).parents[2] / "docs" / "settings.md"
SERVICES = ["gateway", "retriever", "answerer", "embedder", "logger"]
BOUNDS = {"ge": "at least", "gt": "over", "le": "at most", "lt": "under"}
# Every service inherits these, but only some act on them.
INHERITED_READERS = {
    "data_dir": ["gateway", "retriever", "logger"],
    "embedder_addr": ["retriever", "answerer"],
    "retriever_addr": ["gateway", "answerer"],
    "answerer_addr": ["gateway"],
    "logger_addr": ["gateway"],
    "max_concurrent_rpcs": SERVICES[1:],
}


def defined():
    """Each variable's name, with its field in each service that reads it."""
    found = defaultdict(dict)
    for service in SERVICES:
        module = import_module(f"bookside_{service}.settings")
        for name, field in getattr(module, f"{service.title()}Settings").model_fields.items():
            if service in INHERITED_READERS.get(name, SERVICES):
                found[field.validation_alias or f"BOOKSIDE_{name.upper()}"][service] = field
    return found


def _default(variable, field):
    service = variable.removeprefix("BOOKSIDE_").removesuffix("_ADDR").lower()
    if service in DEFAULT_PORTS:
        return f"`127.0.0.1:{DEFAULT_PORTS[service]}`"
    if isinstance(field.default, bool):
        return "`on`" if field.default else "`off`"
    return "" if field.default in (None, ()) else f"`{field.default}`"


def _allowed(field):
    if get_origin(field.annotation) is Literal:
        return "One of " + ", ".join(f"`{value}`" for value in get_args(field.annotation)) + "."
    bounds = [
        f"{words} {getattr(rule, name)}"
        for rule in field.metadata
        for name, words in BOUNDS.items()
        if hasattr(rule, name)
    ]
    return f"{', '.join(bounds).capitalize()}." if bounds else ""


def _row(variable, fields, *, with_readers):
    first = next(iter(fields.values()))
    meanings = dict.fromkeys(field.description for field in fields.values())
    if len(meanings) > 1:
        meanings = [f"*{name.title()}:* {field.description}" for name, field in fields.items()]
    readers = ["all" if len(fields) == len(SERVICES) else ", ".join(fields)] if with_readers else []
    meaning = " ".join([*meanings, _allowed(first)]).strip()
    return f"| {' | '.join([f'`{variable}`', *readers, _default(variable, first), meaning])} |\n"


def document():
    """The doc's introduction, and tables made from the code."""
    common = {
        field.validation_alias or f"BOOKSIDE_{name.upper()}"
        for name, field in Settings.model_fields.items()
    }
    shared, own = [], defaultdict(list)
    for variable, fields in defined().items():
        if variable in common or len(fields) > 1:
            shared.append(_row(variable, fields, with_readers=True))
        else:
            own[next(iter(fields))].append(_row(variable, fields, with_readers=False))
    parts = [DOC.read_text("utf-8").partition("\n## ")[0]]
    header = "| Setting | Read by | Default | Meaning |\n|---|---|---|---|\n"
    parts.append(f"## Shared\n\n{header}{''.join(sorted(shared))}")
    header = "| Setting | Default | Meaning |\n|---|---|---|\n"
    parts += [f"## {name.title()}\n\n{header}{''.join(own[name])}" for name in SERVICES]
    return "\n".join(parts)


if __name__ == "__main__":
    DOC.write_text(document(), "utf-8")
