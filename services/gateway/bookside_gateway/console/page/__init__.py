"""The report as one HTML page. Its style and script are inline, and allowed by their hashes."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from bookside_gateway.console.page.charts import chart
from bookside_gateway.console.report import Link, Report

STYLE = files(__name__).joinpath("style.css").read_text("utf-8")
SCRIPT = files(__name__).joinpath("script.js").read_text("utf-8")


def _source(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


POLICY = (
    f"default-src 'none'; style-src {_source(STYLE)}; script-src {_source(SCRIPT)}; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

_templates = Environment(
    loader=PackageLoader(__name__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(style=Markup(STYLE), script=Markup(SCRIPT))
_templates.filters.update(
    number=lambda n: f"{n:,.0f}",
    percent=lambda share: "–" if share is None else f"{share:.0%}",
    duration=lambda ms: f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s",
)


def sign_in() -> str:
    return _templates.get_template("sign_in.html").render()


def render(report: Report) -> str:
    def address(link: Link) -> str | None:
        site = report.site_url or ""
        return site + link.url if site.startswith(("https://", "http://")) else None

    return _templates.get_template("report.html").render(
        report=report,
        address=address,
        questions=chart(report.days, ["answered", "declined", "failed", "abandoned"]),
        tokens=chart(report.days, ["tokens"]),
    )
