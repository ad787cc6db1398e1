"""What a client that was written against one OpenAPI document would find broken in another.

A request's schema may only come to allow more, and a reply's to allow less.
"""

from math import inf

UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")


def _forms(schema, document):
    """The plain schemas that a value may match, with references and unions opened."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return _forms(document["components"]["schemas"][name], document)
    if union := schema.get("anyOf") or schema.get("oneOf"):
        return [form for member in union for form in _forms(member, document)]
    return [schema]


def _values(form):
    return {form["const"]} if "const" in form else set(form.get("enum", ()))


def _event(form):
    return form.get("properties", {}).get("event", {}).get("const")


def _narrowings(given, allowed):
    """The rules of `allowed` that a value which obeys `given` may fail."""
    for rule in ("type", "format", "pattern"):
        if rule in allowed and given.get(rule) != allowed[rule]:
            yield rule
    yield from (rule for rule in UPPER_BOUNDS if given.get(rule, inf) > allowed.get(rule, inf))
    yield from (rule for rule in LOWER_BOUNDS if given.get(rule, -inf) < allowed.get(rule, -inf))
    if _values(allowed) and not (_values(given) and _values(given) <= _values(allowed)):
        yield "enum"
    for name in set(allowed.get("required", ())) - set(given.get("required", ())):
        yield f"need for {name}"
    closed = [form.get("additionalProperties") is False for form in (given, allowed)]
    if closed == [False, True]:
        yield "additionalProperties"


class _Comparison:
    def __init__(self, old, new, *, is_request):
        self._old, self._new, self._is_request = old, new, is_request
        self._comparing = set()

    def schemas(self, old, new, place):
        """Each form that one side may send must fit some form that the other takes."""
        if (pair := (id(old), id(new))) in self._comparing:
            return []  # A schema that holds itself, as the outline's entries do.
        self._comparing.add(pair)
        try:
            return self._faults(old, new, place)
        finally:
            self._comparing.remove(pair)

    def _faults(self, old, new, place):
        olds, news = _forms(old, self._old), _forms(new, self._new)
        if self._is_request:
            tries = [[list(self._form(was, now, place)) for now in news] for was in olds]
        else:
            # A client of a stream listens for events by name, so it never sees a new kind.
            news = [now for now in news if _event(now) in map(_event, olds)] or news
            tries = [[list(self._form(was, now, place)) for was in olds] for now in news]
        return [fault for faults in tries for fault in min(faults, key=len)]

    def _form(self, old, new, place):
        given, allowed = (old, new) if self._is_request else (new, old)
        yield from (f"{place}: the {rule} changed" for rule in _narrowings(given, allowed))
        if self._is_request and "default" in old and old["default"] != new.get("default"):
            yield f"{place}: the default changed"
        for name, field in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.schemas(field, new["properties"][name], f"{place}.{name}")
            else:
                yield f"{place}.{name} is gone"
        for part in ("items", "contentSchema", "additionalProperties"):
            if isinstance(old.get(part), dict) or isinstance(new.get(part), dict):
                was, now = (s[part] if isinstance(s.get(part), dict) else {} for s in (old, new))
                yield from self.schemas(was, now, place)

    def bodies(self, old, new, place):
        for media_type, body in old.get("content", {}).items():
            if (now := new.get("content", {}).get(media_type)) is None:
                yield f"{place}: {media_type} is gone"
            else:
                yield from self.schemas(body.get("schema", {}), now.get("schema", {}), place)


def _parameters(operation):
    """As the schema of one object."""
    named = {f"{each['in']}.{each['name']}": each for each in operation.get("parameters", ())}
    return {
        "properties": {name: each["schema"] for name, each in named.items()},
        "required": [name for name, each in named.items() if each.get("required")],
    }


def breaks(old, new):
    requests = _Comparison(old, new, is_request=True)
    replies = _Comparison(old, new, is_request=False)
    for path, operations in old["paths"].items():
        for method, was in operations.items():
            route = f"{method.upper()} {path}"
            if (now := new["paths"].get(path, {}).get(method)) is None:
                yield f"{route} is gone"
                continue
            if now.get("security") and now["security"] != was.get("security"):
                yield f"{route}: the security changed"
            yield from requests.schemas(_parameters(was), _parameters(now), f"{route} parameters")
            sent, taken = was.get("requestBody", {}), now.get("requestBody", {})
            if taken.get("required") and not sent.get("required"):
                yield f"{route} needs a body"
            yield from requests.bodies(sent, taken, f"{route} body")
            for status, reply in was["responses"].items():
                if status in now["responses"]:
                    yield from replies.bodies(reply, now["responses"][status], f"{route} {status}")
                elif status.startswith("2"):
                    yield f"{route} {status} is gone"
