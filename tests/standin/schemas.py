"""The API's rules for strict tools and structured output."""

from tests.standin.replies import Rejected

KEYWORDS = {
    *("type", "title", "description", "default", "enum", "const", "format", "pattern", "minItems"),
    *("properties", "required", "additionalProperties", "items", "anyOf", "allOf", "$ref", "$defs"),
}
FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}
MOST_TOOLS, MOST_OPTIONAL, MOST_UNIONS = 20, 24, 16


def check_schemas(request):
    strict = {
        f"tools.{number}.input_schema": tool["input_schema"]
        for number, tool in enumerate(request.get("tools", []))
        if tool.get("strict") and "input_schema" in tool
    }
    if len(strict) > MOST_TOOLS:
        raise Rejected(f"tools: at most {MOST_TOOLS} tools may be strict")
    if output := request.get("output_config", {}).get("format"):
        strict["output_config.format.schema"] = output["schema"]
    nodes = [node for where, schema in strict.items() for node in _checked(schema, schema, where)]
    if sum(len(node.get("properties", {}).keys() - set(node.get("required", []))) for node in nodes) > MOST_OPTIONAL:
        raise Rejected(f"Strict schemas may have at most {MOST_OPTIONAL} optional parameters in all")
    if sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes) > MOST_UNIONS:
        raise Rejected(f"Strict schemas may have at most {MOST_UNIONS} union parameters in all")


def _checked(node, root, where, within=()):
    """Every subschema, with references followed."""
    if problem := _problem(node):
        raise Rejected(f"{where}: {problem}")
    if reference := node.get("$ref"):
        if reference in within or reference == "#":
            raise Rejected(f"{where}: recursive schemas are not supported")
        target = root.get("$defs", {}).get(reference.removeprefix("#/$defs/"))
        if target is None:
            raise Rejected(f"{where}: {reference} is not defined")
        yield from _checked(target, root, where, (*within, reference))
        return
    yield node
    children = [*node.get("properties", {}).items(), *enumerate(node.get("anyOf", []) + node.get("allOf", []))]
    for name, child in children + ([("items", node["items"])] if "items" in node else []):
        yield from _checked(child, root, f"{where}.{name}", within)


def _problem(node):
    if unsupported := sorted(node.keys() - KEYWORDS):
        return f"{unsupported[0]} is not supported"
    if not node.keys() & {"type", "enum", "const", "anyOf", "allOf", "$ref"}:
        return "a schema needs a type"
    if node.get("type") == "object" and node.get("additionalProperties") is not False:
        return "additionalProperties must be false"
    if node.get("minItems", 0) > 1:
        return "minItems above 1 is not supported"
    if "format" in node and node["format"] not in FORMATS:
        return f"the format {node['format']} is not supported"
    return None
