"""A Qdrant client whose failures name the server and the next step."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import HttpUrl, SecretStr
from qdrant_client import AsyncQdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from bookside.errors import BooksideError, OverloadedError, UnavailableError

TIMEOUT_SECONDS = 30
# Writes in one order, through a leader that is alive, and in every live copy when they return.
# STRONG would wait for a leader that is down, and a MAJORITY read needs every copy to be up.
IN_ORDER = models.WriteOrdering.MEDIUM


def client_for(url: HttpUrl, api_key: SecretStr | None) -> AsyncQdrantClient:
    with warnings.catch_warnings():
        # Plain HTTP is the operator's choice, and usual inside a private network.
        warnings.filterwarnings("ignore", "Api key is used with an insecure connection")
        return AsyncQdrantClient(
            url=f"{url.scheme}://{url.host}:{url.port}",
            prefix=(url.path or "").strip("/") or None,
            api_key=api_key.get_secret_value().strip() if api_key else None,
            timeout=TIMEOUT_SECONDS,
            check_compatibility=False,
            # Otherwise the client searches every request for texts to embed, number by number.
            cloud_inference=True,
        )


@contextmanager
def explained() -> Iterator[None]:
    """Turn the client's exceptions into errors for a person."""
    try:
        yield
    except ResponseHandlingException as error:
        cause = str(error.source).partition("\n")[0] or type(error.source).__name__
        raise UnavailableError(
            f"the Qdrant server did not answer ({cause}); check it and QDRANT_URL"
        ) from None
    except ResourceExhaustedResponse:
        raise OverloadedError("the Qdrant server's rate limit is reached; try again") from None
    except UnexpectedResponse as error:
        status = error.status_code or 500
        said = f"{status} {' '.join(error.content[:300].decode(errors='replace').split())}"
        if status in (401, 403):
            raise BooksideError(
                f"the Qdrant server refused access ({said}); check QDRANT_API_KEY"
            ) from None
        # A 404 is most often an edition that was dropped just now, so it is worth another try.
        kind = UnavailableError if status >= 500 or status in (404, 408, 429) else BooksideError
        raise kind(f"the Qdrant server failed ({said}); check it and QDRANT_URL") from None
