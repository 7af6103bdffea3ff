"""What other authors call our things.

Phrases are parted by commas, and `a|b` is either word. The order of words, their case and plurals do not matter.
A noun stands for all its synonyms. A match on a phrase that starts with `?` is only a guess.
"""

# These mean their kind wherever they stand, also inside a field's name. The first is our own word.
NOUNS = {
    "Agent": "agent assistant bot chatbot app application",
    "Conversation": "conversation thread dialog dialogue session chat conv",
    "Message": "message msg turn exchange",
    "Feedback": "feedback reaction",
    "File": "file attachment",
    "KnowledgeBase": "base knowledgebase knowledge kb dataset collection library corpus corpora",
    "Document": "document doc article",
    "Chunk": "chunk segment passage fragment paragraph snippet",
    "Tag": "tag label",
}
# These only hint at their kind, and only in a path.
PATH_NOUNS = {
    "Agent": "me info parameter setting profile config configuration meta",
    "Conversation": "discussion topic room history",
    "Message": "history reply answer completion response run generation task ask question transcript interaction",
    "Feedback": "rating rate vote review like grade evaluation score mark",
    "File": "upload media asset blob",
    "KnowledgeBase": "index indice store vault repository space catalog notebook folder wiki shelf bucket",
    "Document": "file source entry record material page pages resource text upload content item note",
    "Chunk": "piece part block section excerpt slice split",
    "Tag": "category",
}
VERBS = {
    "create": "create add new send submit",
    "source": "upload import ingest text file raw plain manual inline",
    "status": "status indexing",
    "stream": "stream streaming sse",
    "list": "list all",
    "get": "get detail info show view",
    "update": "update edit rename modify change patch name title topic subject setting content set",
    "delete": "delete remove destroy detach unbind unlink unassign unbinding",
    "attach": "attach bind link assign binding",
    "stop": "stop cancel abort interrupt halt terminate",
}
FILLERS = "is of the by from with via a x v1 api public my"
# Objects that only hold other fields.
WRAPPERS = "data result payload response attribute item object body request input"
# Learnt as nouns, these still name fields of their own, except in a name such as `page_id`.
ALSO_FIELDS = "page text content item source index answer reply response question score"
ABOUT_THE_CALL = "status code message success ok error type kind timestamp time description"
GROUPINGS = "meta metadata setting config configuration option param parameter stat statistic info detail choice"
NOT_FREE_TEXT = (
    "id uuid key token url uri link path type kind event object status state mode error code reason model version "
    "language locale email role name title at time date"
)

_COUNT = "count|total|num|number|n|qty|amount|cnt"
ID = "id|uuid|uid|guid|identifier"
_WHEN = "gmt|at|on|time|date|ts|timestamp|utc|ms|unix|datetime"
_TEXT = "text, content, body, raw|plain|full|source text|content, text content|body, markdown, payload"
_INDEXING = "indexing|index|processing|ingestion|embedding|parse"
_LIMIT = "limit, per page, page size|limit, size, perpage, pagesize, take, max result|item, item per page, top, first"
_QUERY = "query, question, prompt, message, text, input, content, utterance, q"

# By our field's name, which `Kind.` narrows to one kind.
FIELDS = {
    "id": f"{ID}, ?key|ref",
    "File.id": f"{ID}, upload {ID}, ?key|ref",
    "Message.id": f"{ID}, answer|reply|response|task|run|generation|completion {ID}",
    "name": "title, display name|title, caption, ?label, ?heading",
    "description": "desc, summary, about, ?detail, ?note, ?comment, ?annotation, ?intro",
    "created_at": f"created|create|creation|inserted|added|uploaded|sent|started {_WHEN}, created, timestamp",
    "updated_at": f"updated|update|modified|changed|edited {_WHEN}, updated|modified, last updated|modified|activity, "
    f"last updated|modified|activity|message|active {_WHEN}",
    "user": f"user {ID}, end|external user, end|external user {ID}, "
    f"client|customer|visitor|sender|author|member|contact|person|participant {ID}, "
    "client|customer|visitor|sender|author|enduser|username, created by, ?owner, ?owner|external id, ?uid",
    **{f"{noun}_id": f"{noun} {ID}, {noun}" for noun in ("conversation", "tag")},
    **{f"{noun}_id": f"{noun} {ID}" for noun in ("agent", "document", "chunk")},
    **{f"{noun}_count": f"{noun} {_COUNT}, {noun}" for noun in ("document", "message")},
    "label": "title, caption",
    "knowledge_base_id": f"base {ID}, base, target id",
    "knowledge_base_name": "base name|title",
    "message_id": f"message|task|run|answer|reply|response|generation|completion {ID}",
    "tag_ids": f"tag {ID}, tag, tag name",
    "file_ids": f"file|upload {ID}, file|upload, attached|uploaded file, attached|uploaded file {ID}",
    "query": f"{_QUERY}, user query|question|message|input|text|prompt, query|question|prompt|input|request text",
    "answer": "reply, response, output, completion, agent answer|reply|response|message|text, "
    "answer|reply|response|output text|content, ?result",
    "role": "speaker, author|sender role|type",
    "inputs": "variable, var, input|prompt variable|field|form|value, user input form, "
    "context|agent|template variable|var, form field, ?param|parameter",
    "response_mode": "response|reply|answer|delivery|output mode, ?response|reply|answer|output type|format, "
    "stream, streaming, streamed, ?mode, stream mode|response|enabled, use|enable stream|streaming, sse",
    "rating": "vote, feedback, score, value, rate, grade, mark, sentiment, verdict, thumb, liked, like, "
    "helpful, positive, useful, ?type, ?kind",
    "content": _TEXT,
    "text": _TEXT,
    "Feedback.content": "comment, text, note, reason, remark, comment text, ?message, ?description",
    "Source.content": f"{_TEXT}, chunk, excerpt, quote, chunk text|content",
    "Conversation.name": "title, subject, topic, caption, display name, ?label, ?summary",
    "File.name": "filename, original name|filename, title",
    "Document.name": "title, filename, file name, display name, caption, heading, ?label",
    "Tag.name": "title, caption, tag, display name, value, text",
    "file": "upload, document, content, data, blob",
    "keywords": "key word|phrase|term, term, keyphrase, ?tag",
    "enabled": "active, enable, available, searchable, disabled, inactive, status|state, ?hidden",
    "api_enabled": "enabled, enable, access, access enabled",
    "status": "state, finish reason, indexing|index|processing status|state, stage",
    "indexing_status": f"status, state, stage, phase, {_INDEXING} status|state|stage|phase",
    "error": f"error|failure|fail message|reason|text, {_INDEXING} error|reason, last error, failure",
    "source": "origin, source|origin type|kind, data source type",
    "size": "byte, size|length byte, size in byte, file size, filesize, byte count, content length",
    "extension": "ext, ?format",
    "mime_type": "mime, mimetype, mime|content|media type",
    "position": "index, order, ordinal, seq, sequence, idx, pos, order|sequence|seq index|number|no",
    "word_count": f"word {_COUNT}, word, token {_COUNT}, token",
    "character_count": f"char|character|symbol {_COUNT}, char|character|length",
    "chunk_count": f"chunk {_COUNT}, chunk, completed|indexed chunk",
    "base_count": f"base|binding|usage {_COUNT}",
    "indexed_at": f"indexed|completed|processed {_WHEN}",
    "tags": f"tag {ID}, tag name",
    "files": f"upload, file {ID}",
    "sources": "citation, reference, ref, retriever resource, context, "
    "retrieved|used|source chunk|document, chunk, evidence, hit",
    "score": "relevance, similarity, relevance|similarity score, ?rank, ?confidence",
    "document_name": "document name|title, file name, filename, title, source name|title, ?name",
    "opening_statement": "opening statement|message|line, prologue, greeting, welcome, "
    "welcome|greeting|intro message|text",
    "suggested_questions": "suggested|starter|sample|example question|prompt, suggestion, starter",
    "variable": "name, key",
    "options": "choice, value",
    # Groups, and then their fields: first the names that stand alone, then those that need the group around them.
    "retrieval": "retriever, search, model, rag, dict",
    "retrieval.top_k": "top k|n, topk, k, max result|chunk|hit",
    "top_k": "limit, count, result|chunk limit|count",
    "retrieval.score_threshold": "score|similarity|relevance threshold, min|minimum score|similarity, threshold",
    "chunking": "chunk, splitting, splitter, split, segmentation, process, rule, indexing",
    "chunking.separator": "separator, delimiter",
    "chunking.max_tokens": "max token, chunk size|length, max chunk size|length|token",
    "max_tokens": "size, length, max size|length|char",
    "chunking.overlap": "overlap, overlap token|size|char",
    "usage": "token",
    "usage.prompt_tokens": f"prompt|input|in|request token, prompt|input token {_COUNT}, ?message token",
    "prompt_tokens": "prompt, input, in",
    "usage.completion_tokens": f"completion|output|out|answer|response token, completion|output token {_COUNT}",
    "completion_tokens": "completion, output, out",
    "usage.total_tokens": f"token {_COUNT}|used|spent, ?token",
    "total_tokens": "total",
    "usage.credits": "credit, credit used|spent|cost|charged",
    "file_upload": "file, upload",
    "file_upload.enabled": "file|upload enabled|allowed, allow|accept file|upload",
    "file_upload.allowed_extensions": "allowed extension, extension, allowed file extension|type",
    "file_upload.max_files": "max file, max file count|number",
    "file_upload.max_size_mb": "max size mb, max file size mb",
    "feedback": "rating, vote",
    "feedback.rating": "rating, vote, feedback, liked, score",
    # Lists
    "page": "page number|num|no|index, current page, p",
    "limit": _LIMIT,
    "Query.limit": f"{_LIMIT}, count",
    "offset": "skip, start index, ?start, ?from",
    "cursor": "after, page|next|continuation token|cursor, next page token, starting|start after, "
    "after|last|first id, continuation, marker, ?before, ?before id, ?token",
    "keyword": "search, q, query, search query|text|term|string, name, title, term, text, name contain",
    "items": "data, result, list, record, row, entry, element, content, value, object",
    "total": "total count|item|element|result|record|size|row|entry, ?count",
    "returned": "number element, ?count",
    "has_more": "has more|next, more, has next page, more available, last, last page",
    "next_cursor": "next cursor|token|after|marker|id, next page token|cursor, cursor, next, after, last id",
    "pages": "total|num pages, page|pages count, last page",
    "next_page": "next page, next",
    # Stream events
    "event": "type, event type|name, kind",
    "Frame.answer": "delta, text, content, token, chunk, delta text|content, reply, piece, output, "
    "message, message text|content, response, answer|response|output text",
    "Frame.message_id": f"message|task|run {ID}, id",
    "error.code": "code",
    "error.message": "message, error, detail",
}
# A guess at each of these is certain beside the other: `count` in a page that has a total is what was returned.
BESIDE = {"usage.prompt_tokens": "usage.completion_tokens", "returned": "total", "total": "pages"}
INVERTED = "disabled inactive archived hidden last"

# What each of our values may be called. The words after `>` stand in where the vendor has no such value.
VALUES = {
    "blocking": "blocking sync synchronous json full complete whole buffered normal standard single batch false",
    "streaming": "streaming stream sse streamed eventstream events chunked incremental true",
    "assistant": "assistant agent bot ai model",
    "user": "user client customer human",
    "like": "like liked up thumbsup thumbup upvote positive good helpful useful plus yes true 1",
    "dislike": "dislike disliked down thumbsdown thumbdown downvote negative bad unhelpful no false -1 0",
    "waiting": "waiting queued queuing pending new created scheduled accepted uploaded > indexing processing",
    "indexing": "indexing processing inprogress running embedding parsing splitting > pending queued waiting",
    "completed": "completed complete ready done indexed finished success succeeded ok processed available stop",
    "error": "error failed failure errored fail broken rejected",
    "stopped": "stopped cancelled canceled aborted interrupted > completed complete done finished success ok",
    "text": "text plain plaintext raw manual inline string textinput",
    "file": "file upload uploaded uploadfile fileupload",
    "paragraph": "paragraph textarea multiline longtext > text textinput string",
    "number": "number numeric integer > text textinput string",
    "select": "select choice enum dropdown > text textinput string",
    "true": "true enabled active on available 1",
    "false": "false disabled inactive off archived hidden 0",
    "message": "message delta chunk token text content messagedelta answer textdelta",
    "message_end": "messageend done end complete completed finish finished final stop messagestop closed",
}
