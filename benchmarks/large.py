"""Inputs by size. At scale 10: lists of 100,000 objects, a 15 MB upload, a 200-node flow."""

import json
import random

KEY, AGENT_KEY = "evo_kb_test", "evo_agent_test"
TEXT = {"type": "string"}
SYLLABLES = ["ба", "ве", "ги", "до", "жу", "за", "ки", "ло", "му", "не", "по", "ри", "со", "ту", "фа", "ше"]


def objects(scale):
    return int(10_000 * scale)


def words(count, seed=0):
    chance = random.Random(seed)
    return ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))) for _ in range(count)]


def text(size):
    """Paragraphs of about a kilobyte, `size` bytes in all."""
    paragraphs = [" ".join(words(80, seed)) for seed in range(100)]
    block = "\n\n".join(paragraphs).encode()
    return (block * (size // len(block) + 1))[:size].decode(errors="ignore")


def evoai_fixtures(agent=None, **workspace):
    agents = [{"name": "Agent", "keys": [AGENT_KEY], **(agent or {})}]
    return {"version": 1, "workspaces": [{"name": "w", "knowledge_keys": [KEY], "agents": agents, **workspace}]}


def many_bases(count):
    bases = [{"name": f"{word} {number}", "tags": ["all"]} for number, word in enumerate(words(count))]
    return evoai_fixtures(knowledge_bases=bases, tags=[{"name": "all"}])


def many_documents(count):
    documents = [{"name": f"{word}.md", "text": f"Это про {word}"} for word in words(count)]
    return evoai_fixtures(knowledge_bases=[{"name": "Big", "documents": documents}])


def many_chunks(count):
    document = {"name": "big.md", "text": "\n\n".join(f"Это про {word}" for word in words(count))}
    return evoai_fixtures(knowledge_bases=[{"name": "Big", "documents": [document]}])


def many_conversations(count):
    return evoai_fixtures({"conversations": [{"user": "anna", "name": word} for word in words(count)]})


def many_messages(count):
    messages = [{"query": word, "answer": "Да", "feedback": {"rating": "like"}} for word in words(count)]
    return evoai_fixtures({"conversations": [{"user": "anna", "messages": messages}]})


def long_flow(nodes):
    """A chain of rules, every tenth of which is a question to a model."""
    chain = {}
    for number in range(nodes):
        following = f"n{number + 1}" if number + 1 < nodes else "end"
        test = {"type": "rule", "when": f"input.n > {number}"} if number % 10 else {"type": "noul", "instructions": "?"}
        chain[f"n{number}"] = test | {"out": {"true": following, "false": following}}
    outputs = {"end": {"outcome": "ok", "data": {"n": "$input/n"}}}
    return json.dumps(
        {"defaults": {"backend": "ollama", "model": "m"}, "start": "n0", "nodes": chain, "outputs": outputs}
    )


def capability(flow):
    schemas = {"input_schema": {"type": "object"}, "decision_schema": {"type": "object"}}
    manifest = {"manifest_version": "2", "namespace": "bench", "version": "1", "defaults": {"deadline_ms": 1000}}
    return manifest | schemas | {"provider": {"id": "p", "flow": flow}}


def form(name, content, **fields):
    """A multipart body and its header."""
    parts = [f'Content-Disposition: form-data; name="{key}"\r\n\r\n{value}'.encode() for key, value in fields.items()]
    parts.append(f'Content-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'.encode() + content)
    body = b"".join(b"--edge\r\n%b\r\n" % part for part in parts) + b"--edge--\r\n"
    return body, {"Content-Type": "multipart/form-data; boundary=edge"}


def _object(**properties):
    return {"type": "object", "properties": properties}


def _operation(reply, body=None, **query):
    def content(schema):
        return {"content": {"application/json": {"schema": schema}}}

    parameters = [{"name": name, "in": "query", "schema": schema} for name, schema in query.items()]
    operation = {"parameters": parameters, "responses": {"200": {"description": "", **content(reply)}}}
    return operation | ({"requestBody": content(body)} if body else {})


def _contract(paths, **schemas):
    return {
        "openapi": "3.1.0",
        "info": {"title": "", "version": "1"},
        "paths": paths,
        "components": {"schemas": schemas},
    }


def contract_with_speakers():
    """A vendor's contract in which a conversation's history has an entry for each speaker, and bases have a filter."""
    entry = _object(id=TEXT, dialog_id=TEXT, author={"enum": ["CLIENT", "BOT"]}, text=TEXT)
    page = _object(items={"type": "array", "items": entry}, has_more={"type": "boolean"}, next_cursor=TEXT)
    chat = _operation(entry, _object(text=TEXT, dialog_id=TEXT, user=TEXT))
    history = _operation(page, user=TEXT, cursor=TEXT, limit={"type": "integer"})
    visibility = {"enum": ["public", "private"], "default": "public"}
    bases = _object(items={"type": "array", "items": _object(id=TEXT, caption=TEXT, visibility=visibility)})
    listing = _operation(bases, visibility={"enum": visibility["enum"]}, limit={"type": "integer"})
    return _contract(
        {"/v1/chat": {"post": chat}, "/v1/dialogs/{id}/messages": {"get": history}, "/v1/datasets": {"get": listing}}
    )


def saved_stream(count):
    events = [*({"type": "delta", "text": word} for word in words(count)), {"type": "done"}]
    return "".join(f"data: {json.dumps(each)}\n\n" for each in events)


def contract_of_things(count, is_new=False):
    """Each thing refers to three others. The new version renames a field of every tenth, and moves every fifth."""
    chance, paths, schemas = random.Random(0), {}, {}
    for number in range(count):
        names = words(12, number)
        if is_new and number % 10 == 0:
            names[0] += "_2"
        links = {f"link{each}": {"$ref": f"#/components/schemas/T{chance.randrange(count)}"} for each in range(3)}
        schemas[f"T{number}"] = _object(**dict.fromkeys(names, TEXT), **links)
        thing = {"$ref": f"#/components/schemas/T{number}"}
        path = f"/{'moved' if is_new and number % 5 == 0 else 'things'}{number}"
        paths[path] = {"post": _operation(thing, thing) | {"operationId": f"add{number}"}}
    return _contract(paths, **schemas)


def contract_of_branches(count, is_new=False):
    """A body is one of many unnamed objects. The new version has them reversed, each with one more field."""
    more = {"note": TEXT} if is_new else {}
    branches = [_object(**dict.fromkeys(words(6, number), TEXT), **more) for number in range(count)]
    branches = [each | {"required": list(each["properties"])[:2]} for each in branches]
    return _contract({"/things": {"post": _operation(TEXT, {"oneOf": branches[::-1] if is_new else branches})}})


def browsers_file(calls):
    """HAR without our notes. A call is a method, a URL, a body, a status and a reply."""

    def entry(method, url, body, status, reply):
        headers = [{"name": "Content-Type", "value": "application/json"}]
        sent = {"postData": {"mimeType": "application/json", "text": json.dumps(body)}} if body else {}
        key = {"name": "Authorization", "value": "Bearer evo_kb_of_the_account"}
        content = {"mimeType": "application/json", "text": json.dumps(reply)}
        return {
            "startedDateTime": "2030-01-01T00:00:00Z",
            "request": {"method": method, "url": url, "headers": [*headers, key], **sent},
            "response": {"status": status, "headers": headers, "content": content},
        }

    return {"log": {"version": "1.2", "entries": [entry(*call) for call in calls]}}
