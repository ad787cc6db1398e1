"""The entailment model, which loads in the background and which the service can do without."""

import logging
import threading

from bookside.errors import BooksideError
from bookside_embedder.local_models import Entailer

log = logging.getLogger(__name__)


class LazyEntailer:
    def __init__(self) -> None:
        self._model: Entailer | None = None
        # A daemon, so that a download does not hold up the service's stop.
        self._loading = threading.Thread(target=self._load, daemon=True)

    def get(self) -> Entailer | None:
        """The model if it has loaded. The first call starts that."""
        if self._loading.ident is None:
            self._loading.start()
        return self._model

    def _load(self) -> None:
        try:
            self._model = Entailer()
        except BooksideError as error:
            log.warning(
                "written answers are checked by their words alone until the next start "
                "(BOOKSIDE_ENTAILMENT=off says so for good): %s",
                error,
            )
        else:
            log.info("the entailment model is ready")
