"""Tags that a vendor's request gives as a list: on a base that it creates or changes, or to attach or detach."""

from mockserver.openapi.contract import UUID
from mockserver.services.evoai import knowledge
from mockserver.services.evoai.adoption.matching import ours
from mockserver.services.evoai.adoption.matching.ours import OurOperation
from mockserver.services.evoai.adoption.serving.extras import ABSENT, EXACT, keep
from mockserver.services.evoai.adoption.serving.inbound import within_bounds
from mockserver.services.evoai.errors import not_found
from mockserver.services.evoai.handlers import views
from mockserver.services.evoai.handlers.bases import find_base, require_base
from mockserver.services.evoai.handlers.call import Call, Result
from mockserver.services.evoai.model import Tag
from mockserver.services.evoai.service import HANDLERS


def handle_with_tags(call: Call, target: OurOperation, method: str) -> Result:
    """A tag is given by its id or its name. A new name makes a tag, once nothing can refuse the request."""
    state, table = call.state, call.state.tags(call.workspace.id)
    given = {
        label: table.by_id.get(label.lower()) or next(iter(table.named(_stored_name(label))), None)
        for label in call.args["tags"]
    }
    if target.action == "detach":
        if base := find_base(call):
            gone = set(given.values())
            knowledge.save_base(state, base._replace(tags=tuple(tag for tag in base.tags if tag not in gone)))
        return None
    for label, tag in given.items():
        if tag is None and UUID.fullmatch(label.lower()):
            raise not_found("tag", label, f'the workspace "{call.workspace.name}"')

    result = None if target.action == "attach" else HANDLERS[target.operation.id](call)
    base = state.bases(call.workspace.id).by_id[result["id"]] if isinstance(result, dict) else require_base(call)
    tags = [] if result or method == "PUT" else list(base.tags)
    for label, tag in given.items():
        tags.append(tag or _new_tag(call, label))
    base = knowledge.save_base(state, base._replace(tags=tuple(dict.fromkeys(tags))))
    return views.base(base) if result else None


def _stored_name(label: str) -> str:
    name: str = within_bounds(label, ours.targets()["createTag"].inputs["name"].schema)
    return name


def _new_tag(call: Call, label: str) -> Tag:
    state = call.state
    tag = state.store.put(state.tags(call.workspace.id), Tag(state.new_id(), state.next_order(), _stored_name(label)))
    keep(state, tag.id, {f"{EXACT}name": label if label != tag.name else ABSENT})
    return tag
