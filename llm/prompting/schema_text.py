"""JSON Schema as a short sketch. It costs a fraction of the tokens, and small models copy it better."""

import json
from typing import Any

from runtime.events import Json

_MAX_DEPTH = 6  # schemas may refer to themselves


def inline_references(schema: Json) -> Json:
    """`schema` with its local $refs written out, so that it can be placed inside another schema."""
    definitions = {**schema.get("definitions", {}), **schema.get("$defs", {})}

    def inline(node: Any, open_references: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [inline(item, open_references) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(reference := node.get("$ref"), str):
            if reference in open_references or len(open_references) >= _MAX_DEPTH:
                return {}
            rest = {key: value for key, value in node.items() if key != "$ref"}
            return inline(definitions.get(reference.rpartition("/")[2], {}) | rest, (*open_references, reference))
        return {key: inline(value, open_references) for key, value in node.items()}

    body = {key: value for key, value in schema.items() if key not in ("$defs", "definitions", "$schema")}
    return dict(inline(body, ()))


def signature(parameters: Json) -> str:
    """For example `city, days?: <integer>`. A parameter with nothing after its name is a plain string."""
    required = parameters.get("required", ())
    return ", ".join(
        f"{name}{'' if name in required else '?'}: {sketch(field)}".removesuffix(": <string>")
        for name, field in parameters.get("properties", {}).items()
    )


def sketch(schema: Any) -> str:
    """For example `{"city": <string: its name>, "days"?: <integer>}`."""
    if not isinstance(schema, dict):
        return "<any>"
    note = f": {' '.join(str(schema['description']).split()).rstrip('.')}" if schema.get("description") else ""
    if "properties" in schema:
        required = schema.get("required", ())
        fields = (
            f'"{name}"{"" if name in required else "?"}: {sketch(field)}'
            for name, field in schema["properties"].items()
        )
        return "{" + ", ".join(fields) + "}"
    if schema.get("type") == "array":
        items = schema.get("items")
        described = {"description": schema.get("description"), **items} if isinstance(items, dict) else items
        return f"[{sketch(described)}, ...]"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        real = [option for option in options if isinstance(option, dict) and option.get("type") != "null"]
        return " | ".join(sketch({"description": schema.get("description"), **option}) for option in real)
    if "enum" in schema or "const" in schema:
        values = schema.get("enum") or [schema.get("const")]
        return f"<{' | '.join(json.dumps(value, ensure_ascii=False) for value in values)}{note}>"
    kind = schema.get("type", "any")
    return f"<{' | '.join(kind) if isinstance(kind, list) else kind}{note}>"


def without_patterns(schema: Any) -> Any:
    """For a reader that cannot take JavaScript's regular expressions. The model is still told each, in words."""
    if not isinstance(schema, dict):
        return list(map(without_patterns, schema)) if isinstance(schema, list) else schema
    plain = {name: without_patterns(value) for name, value in schema.items()}
    if isinstance(plain.get("pattern"), str):  # else it is a property of that name
        plain["description"] = f"{plain.get('description', '')} Must match: {plain.pop('pattern')}".strip()
    if plain.pop("patternProperties", None):
        plain.pop("additionalProperties", None)
    return plain


def without_extra_fields(schema: Any) -> Any:
    """Where a small model may add fields, it puts half of its answer into ones that nobody reads."""
    if not isinstance(schema, dict):
        return list(map(without_extra_fields, schema)) if isinstance(schema, list) else schema
    is_a_record = schema.get("type") == "object" and schema.get("properties")
    closed = {"additionalProperties": False} if is_a_record else {}
    return closed | {name: without_extra_fields(value) for name, value in schema.items()}
