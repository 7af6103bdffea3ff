"""Documents and their chunks."""

from mockserver.documents.schema import Problem
from mockserver.openapi.contract import Handlers
from mockserver.services.evoai import knowledge
from mockserver.services.evoai.chat import file_problems
from mockserver.services.evoai.chunking import DOCUMENT_FORMATS, chunking_of_file
from mockserver.services.evoai.errors import invalid, not_found
from mockserver.services.evoai.handlers import views
from mockserver.services.evoai.handlers.bases import find_base, require_base, spend_write
from mockserver.services.evoai.handlers.call import Call, Handler
from mockserver.services.evoai.handlers.views import View
from mockserver.services.evoai.model import MAX_FILE_BYTES, MAX_POSITION, Chunk, Chunking, Document, Job, make_chunk
from mockserver.wire.reply import Refusal, own_error

operation = Handlers[Handler]()


@operation("listDocuments")
def list_documents(call: Call) -> View:
    table = call.state.documents(require_base(call).id)
    rows = table.rows
    if keyword := call.args.get("keyword", "").lower():
        rows = [document for document in rows if keyword in document.name.lower()]
    if status := call.args.get("status"):
        rows = [document for document in rows if document.indexing_status == status]
    return call.page(table, rows, views.document)


@operation("createTextDocument")
def create_text_document(call: Call) -> View:
    chunking = Chunking(**call.args.get("chunking", {}))
    if chunking.overlap >= chunking.max_tokens:
        raise invalid(
            [Problem(("chunking", "overlap"), "maximum", f"must be less than {chunking.max_tokens} (max_tokens)")]
        )
    text = call.args["text"]
    document = _new_document(call, call.args["name"], "text", len(text.encode()), chunking)
    return _index(call, document._replace(text=text), _job(call, text))


@operation("createFileDocument")
def create_file_document(call: Call) -> View:
    name, content = call.args["file"]
    if problems := file_problems(name, len(content), DOCUMENT_FORMATS, MAX_FILE_BYTES):
        raise invalid(problems)
    document = _new_document(call, call.args.get("name", name), "file", len(content), chunking_of_file(name))
    return _index(call, document._replace(content=content), knowledge.job_for_file(name, content, _job(call, "")))


@operation("getDocument")
def get_document(call: Call) -> View:
    return views.document(_document(call))


@operation("updateDocument")
def update_document(call: Call) -> View:
    document, text = _document(call), call.args.get("text")
    size = document.size if text is None else len(text.encode())
    spend_write(call, size=size - document.size)
    document = document._replace(**call.sent("name", "enabled"), size=size, updated_at=call.now)
    if text is None:
        return views.document(knowledge.save_document(call.state, document))
    document = knowledge.without_chunks(call.state, document)._replace(text=text, content=None)
    return _index(call, document, _job(call, text))


@operation("deleteDocument")
def delete_document(call: Call) -> None:
    if document := _find_document(call):
        spend_write(call)
        knowledge.remove_document(call.state, document)
    else:
        call.missed("document", "in that knowledge base")


@operation("listChunks")
def list_chunks(call: Call) -> View:
    table = call.state.chunks(_document(call).id)
    rows = table.rows
    if keyword := call.args.get("keyword", "").lower():
        rows = [chunk for chunk in rows if keyword in chunk.searchable]
    return call.page(table, rows, views.chunk)


@operation("createChunk")
def create_chunk(call: Call) -> View:
    document = _document(call)
    position, now = knowledge.next_position(call.state, document), call.now
    if position > MAX_POSITION:
        raise Refusal(own_error(507, "storage_full", f"a chunk's position is at most {MAX_POSITION}"))
    spend_write(call)
    chunk = make_chunk(
        call.state.new_id(), position, document.id, call.args["content"], now, now, **call.sent("keywords")
    )
    knowledge.save_chunks(call.state, document, [chunk])
    return views.chunk(chunk)


@operation("getChunk")
def get_chunk(call: Call) -> View:
    return views.chunk(_chunk(call, _document(call)))


@operation("updateChunk")
def update_chunk(call: Call) -> View:
    document = _document(call)
    edited = _chunk(call, document)._replace(**call.sent("content", "keywords", "enabled"))
    spend_write(call)
    chunk = make_chunk(
        edited.id,
        edited.order,
        document.id,
        edited.content,
        edited.created_at,
        call.now,
        edited.keywords,
        edited.enabled,
    )
    knowledge.save_chunks(call.state, document, [chunk])
    return views.chunk(chunk)


@operation("deleteChunk")
def delete_chunk(call: Call) -> None:
    document = _find_document(call)
    if document and (chunk := call.state.chunks(document.id).by_id.get(call.path["chunk_id"])):
        spend_write(call)
        knowledge.remove_chunk(call.state, document, chunk)
    else:
        call.missed("chunk", "in that document and knowledge base")


def _new_document(call: Call, name: str, source: str, size: int, chunking: Chunking) -> Document:
    state, base, now = call.state, require_base(call), call.now
    spend_write(call, documents=1, size=size)
    return Document(
        state.new_id(), state.next_order(), base.workspace_id, base.id, name, source, size, chunking, now, now
    )


def _job(call: Call, text: str) -> Job:
    indexing = call.workspace.indexing
    return Job(text, call.now + indexing.seconds if indexing.seconds else 0, indexing.error)


def _index(call: Call, document: Document, job: Job) -> View:
    queued = knowledge.queue_indexing(call.state, document, job)
    call.state.count_use(document.workspace_id)
    return views.document(queued)


def _find_document(call: Call) -> Document | None:
    base = find_base(call)
    return call.state.documents(base.id).by_id.get(call.path["document_id"]) if base else None


def _document(call: Call) -> Document:
    if document := _find_document(call):
        return document
    raise not_found("document", call.path["document_id"], f'the knowledge base "{require_base(call).name}"')


def _chunk(call: Call, document: Document) -> Chunk:
    if chunk := call.state.chunks(document.id).by_id.get(call.path["chunk_id"]):
        return chunk
    raise not_found("chunk", call.path["chunk_id"], f'the document "{document.name}"')
