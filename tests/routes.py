"""Every route of the gateway, taken from the app itself so that a new one cannot be missed."""

from typing import get_args

from fastapi.routing import iter_route_contexts

from bookside_gateway import app
from bookside_gateway.settings import GatewaySettings


async def routes_of(folder, monkeypatch):
    """Each method and path, with the names of the fields of its query and of its body."""
    made, new_app = [], app._new_app
    monkeypatch.setattr(app, "_new_app", lambda: made.append(new_app()) or made[0])
    services = ["retriever_addr", "answerer_addr", "logger_addr"]
    nowhere = dict.fromkeys(services, f"unix:{folder}/none")
    settings = GatewaySettings(_env_file=None, data_dir=folder / "unused", **nowhere)
    routes = []
    async with app.open_app(settings, draining=bool, with_metrics=True, is_local=True):
        for route in iter_route_contexts(made[0].routes):
            dependant, body = getattr(route, "dependant", None), getattr(route, "body_field", None)
            query = [field.name for field in dependant.query_params] if dependant else []
            model = body and body.field_info.annotation
            fields = list([*get_args(model), model][0].model_fields) if body else []
            routes += [(method, route.path, query, fields) for method in route.methods - {"HEAD"}]
    return routes
