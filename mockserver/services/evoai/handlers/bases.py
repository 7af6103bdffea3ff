"""Knowledge bases and their tags."""

from mockserver.openapi.contract import Handlers
from mockserver.services.evoai import knowledge
from mockserver.services.evoai.errors import not_found
from mockserver.services.evoai.handlers import views
from mockserver.services.evoai.handlers.call import Call, Handler
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.model import KnowledgeBase, Retrieval, Tag

operation = Handlers[Handler]()


@operation("listKnowledgeBases")
def list_bases(call: Call) -> View:
    table = call.state.bases(call.workspace.id)
    rows = table.rows
    if keyword := call.args.get("keyword", "").lower():
        rows = [base for base in rows if keyword in base.name.lower()]
    if "tag_id" in call.args:
        tag = call.state.tags(call.workspace.id).by_id.get(call.args["tag_id"].lower())
        rows = [base for base in rows if tag in base.tags]
    return call.page(table, rows, views.base)


@operation("createKnowledgeBase")
def create_base(call: Call) -> View:
    spend_write(call)
    state, args, now = call.state, call.args, call.now
    retrieval = Retrieval(**args.get("retrieval", {}))
    base = KnowledgeBase(state.new_id(), state.next_order(), call.workspace.id, args["name"], now, now)
    base = base._replace(description=args.get("description", ""), retrieval=retrieval)
    return views.base(knowledge.save_base(state, base))


@operation("getKnowledgeBase")
def get_base(call: Call) -> View:
    return views.base(require_base(call))


@operation("updateKnowledgeBase")
def update_base(call: Call) -> View:
    base = require_base(call)
    spend_write(call)
    base = base._replace(
        name=call.args.get("name", base.name),
        description=call.args.get("description", base.description) or "",
        retrieval=base.retrieval._replace(**call.args.get("retrieval", {})),
        updated_at=call.now,
    )
    return views.base(knowledge.save_base(call.state, base))


@operation("deleteKnowledgeBase")
def delete_base(call: Call) -> None:
    if base := find_base(call):
        spend_write(call)
        knowledge.remove_base(call.state, base)
    else:
        call.missed("knowledge base", "in the workspace of that key")


@operation("listTags")
def list_tags(call: Call) -> View:
    table = call.state.tags(call.workspace.id)
    return {"items": table.encoded(table.rows, views.tag)}


@operation("createTag")
def create_tag(call: Call) -> View:
    tag = Tag(call.state.new_id(), call.state.next_order(), call.args["name"])
    return views.tag(call.state.store.put(call.state.tags(call.workspace.id), tag))


@operation("updateTag")
def update_tag(call: Call) -> View:
    tag = _tag(call)
    renamed = tag._replace(**call.sent("name"))
    knowledge.replace_tag(call.state, call.workspace.id, tag, renamed)
    return views.tag(renamed)


@operation("deleteTag")
def delete_tag(call: Call) -> None:
    if tag := _find_tag(call):
        knowledge.replace_tag(call.state, call.workspace.id, tag, None)
    else:
        call.missed("tag", "in the workspace of that key")


@operation("attachTag")
def attach_tag(call: Call) -> None:
    base, tag = require_base(call), _tag(call)
    if tag not in base.tags:
        knowledge.save_base(call.state, base._replace(tags=(*base.tags, tag)))


@operation("detachTag")
def detach_tag(call: Call) -> None:
    if base := find_base(call):
        knowledge.save_base(
            call.state, base._replace(tags=tuple(tag for tag in base.tags if tag.id != call.path["tag_id"]))
        )
    else:
        call.missed("knowledge base", "in the workspace of that key")


def spend_write(call: Call, *, documents: int = 0, size: int = 0) -> None:
    call.state.usage(call.workspace.id).spend_write(call.workspace.plan, call.now, documents=documents, size=size)


def find_base(call: Call) -> KnowledgeBase | None:
    return call.state.bases(call.workspace.id).by_id.get(call.path["knowledge_base_id"])


def require_base(call: Call) -> KnowledgeBase:
    if base := find_base(call):
        return base
    raise not_found("knowledge base", call.path["knowledge_base_id"], f'the workspace "{call.workspace.name}"')


def _find_tag(call: Call) -> Tag | None:
    return call.state.tags(call.workspace.id).by_id.get(call.path["tag_id"])


def _tag(call: Call) -> Tag:
    if tag := _find_tag(call):
        return tag
    raise not_found("tag", call.path["tag_id"], f'the workspace "{call.workspace.name}"')
