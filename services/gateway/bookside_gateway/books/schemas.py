"""A book's settings as the console's API takes and gives them."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StrictInt, field_validator

from bookside.books import NAME, prefix_of, public_name
from bookside.v1 import retriever_pb2 as pb
from bookside_gateway.http.cors import origin_of
from bookside_gateway.schemas.fields import Text
from bookside_gateway.settings import MAX_CODE_LENGTH

TeachingName = Literal["explain", "guide"]
TEACHING: dict[TeachingName | None, pb.Teaching.ValueType] = {
    None: pb.TEACHING_UNSPECIFIED,
    "explain": pb.TEACHING_EXPLAIN,
    "guide": pb.TEACHING_GUIDE,
}
NO_BUDGET = -1


class BookChange(BaseModel):
    """A field that is left out stays as it is."""

    title: Annotated[Text, Field(max_length=200)] | None = Field(
        None, description="Null or empty, the title that its files give."
    )
    access_code: Annotated[Text, Field(max_length=MAX_CODE_LENGTH)] | None = Field(
        None, description="Null or empty opens a book to all, but a new book always gets a code."
    )
    solutions: Literal["show", "hide"] | None = None
    teaching: TeachingName | None = Field(None, description="Null, as `BOOKSIDE_TEACHING` says.")
    model_note: Annotated[Text, Field(max_length=2000)] | None = Field(
        None, description="What the language model is told of the course and its readers."
    )
    allowed_sites: list[Annotated[Text, Field(max_length=300)]] | None = Field(
        None,
        max_length=50,
        description="Sites that may call from a browser, besides those that the gateway allows.",
    )
    daily_token_budget: Annotated[StrictInt, Field(ge=0, le=10**15)] | None = Field(
        None, description="Its own limit, within the gateway's. Only the operator sets it."
    )

    @field_validator("access_code", mode="before")
    @classmethod
    def _typable(cls, code: object) -> object:
        # Spaces alone would be trimmed to nothing, and so open the book.
        if isinstance(code, str) and code and not (code.strip() and code.strip().isprintable()):
            raise ValueError("should be characters that a reader can type, on one line")
        return code

    @field_validator("allowed_sites")
    @classmethod
    def _origins(cls, sites: list[str] | None) -> list[str]:
        given = [site for site in sites or () if site]
        origins = [origin_of(site if "://" in site else f"https://{site}") for site in given]
        if any(len(origin.split()) != 1 for origin in origins):
            raise ValueError("each should be a site's address, such as https://example.org")
        return list(dict.fromkeys(origins))

    def settings(self) -> pb.BookSettings:
        given, budget = self.model_fields_set, self.daily_token_budget
        change = pb.BookSettings()
        for name in given & {"title", "access_code", "model_note"}:
            setattr(change, name, getattr(self, name) or "")
        if self.solutions:
            change.hides_solutions = self.solutions == "hide"
        if "teaching" in given:
            change.teaching = TEACHING[self.teaching]
        if "allowed_sites" in given:
            change.allowed_sites = " ".join(self.allowed_sites or ())
        if "daily_token_budget" in given:
            change.daily_token_budget = NO_BUDGET if budget is None else budget
        return change


class NewBook(BookChange):
    name: Text = Field(
        description="Lower-case letters, digits and hyphens. It stands in the book's addresses.",
        json_schema_extra={"pattern": f"^{NAME.pattern}$"},
    )


class BookView(BaseModel):
    name: str
    title: str
    path: str = Field(description="Its front page. Its routes are under the same path.")
    access_code: str | None = Field(description="The code in force; null if it has none.")
    inherits_code: bool = Field(description="Whether it follows `BOOKSIDE_ACCESS_CODE`.")
    solutions: Literal["show", "hide"]
    teaching: TeachingName | None
    model_note: str
    allowed_sites: list[str]
    daily_token_budget: int | None
    source: Literal["console", "command"] = Field(description="Where its files come from.")
    published: bool
    deleting: bool = Field(description="Its deletion did not finish. Delete it again.")


class MadeBook(BookView):
    """The tokens are shown only here."""

    author_token: str = Field(description="Opens this book's console alone.")
    ingest_token: str = Field(description="Lets `bookside ingest --url` replace this book alone.")


def own_budget(settings: pb.BookSettings) -> int | None:
    has_one = settings.HasField("daily_token_budget") and settings.daily_token_budget >= 0
    return settings.daily_token_budget if has_one else None


def view_of(book: str, settings: pb.BookSettings, gateway_code: str | None) -> BookView:
    inherits = not settings.HasField("access_code")
    return BookView(
        name=public_name(book),
        title=settings.title or settings.indexed_title,
        path=f"{prefix_of(book)}/",
        access_code=gateway_code if inherits else settings.access_code or None,
        inherits_code=inherits,
        solutions="hide" if settings.hides_solutions else "show",
        teaching=next((name for name, it in TEACHING.items() if it == settings.teaching), None),
        model_note=settings.model_note,
        allowed_sites=settings.allowed_sites.split(),
        daily_token_budget=own_budget(settings),
        source="console" if settings.source == pb.BOOK_SOURCE_CONSOLE else "command",
        published=settings.HasField("indexed_title"),
        deleting=settings.deleting,
    )
