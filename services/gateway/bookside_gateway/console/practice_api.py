"""The console's routes for practice, under /api/admin/practice."""

from uuid import UUID

from fastapi import APIRouter

from bookside.v1.practice_pb2 import ITEM_STATUS_LIVE, ITEM_STATUS_STRUCK
from bookside_gateway.console.items import BankItem, DraftRequest, ItemList, Items, NewItem
from bookside_gateway.http.errors import documented

UNKNOWN = documented(404)


def item_routes(items: Items) -> APIRouter:
    router = APIRouter(prefix="/api/admin/practice", responses=documented(401))

    @router.get("")
    async def list_items() -> ItemList:
        """Every item, with its key and how the class has done. Nothing in it names a learner."""
        return await items.all()

    @router.post("/items", status_code=201)
    async def add_item(written: NewItem) -> BankItem:
        """Write an item. Readers get it at once."""
        return await items.save(written)

    @router.put("/items/{id}", responses=UNKNOWN)
    async def replace_item(id: UUID, written: NewItem) -> BankItem:
        """Edit an item, whether it is the book's or yours. Its status stays."""
        return await items.save(written, id)

    @router.post("/items/{id}/strike", responses=UNKNOWN)
    async def strike_item(id: UUID) -> BankItem:
        """Keep an item from readers, also in sets that are under way."""
        return await items.set_status(id, ITEM_STATUS_STRUCK)

    @router.post("/items/{id}/approve", responses=UNKNOWN)
    async def approve_item(id: UUID) -> BankItem:
        """Give readers a draft, or an item that was struck."""
        return await items.set_status(id, ITEM_STATUS_LIVE)

    @router.delete("/items/{id}", status_code=204, responses=UNKNOWN)
    async def delete_item(id: UUID) -> None:
        """Delete an item of yours or a draft; or undo your changes to one of the book's."""
        await items.delete(id)

    @router.post("/drafts", status_code=201, responses=UNKNOWN)
    async def draft_items(wanted: DraftRequest) -> ItemList:
        """Have the language model write choices. No reader gets one until it is approved."""
        return await items.draft(wanted)

    return router
