# Pass this file as --evoai-bindings. Each line is the vendor's name, then ours; null means that we have none.
# A line that ends in CONFIRM is a guess, and is not served. Check it, and remove the # before its lines.
# Whatever you delete is worked out from the contract again.
version: 1
operations:
  GET /api/v1/assistant: getAgent
  POST /api/v1/chat:
    operation: sendMessage
    request:
      clientTrace: null
      prompt: query
      endUserId: user
      threadId: conversation_id
      delivery: {field: response_mode, values: {blocking: sync, streaming: sse}}
      attachments: file_ids
  POST /api/v1/turns/{turnId}/cancel: stopMessage
  GET /api/v1/threads:
    operation: listConversations
    request:
      endUserId: user
      after: cursor
      pageSize: limit
  PUT /api/v1/threads/{threadId}:
    operation: updateConversation
    request:
      subject: name
  DELETE /api/v1/threads/{threadId}: deleteConversation
  GET /api/v1/turns:
    operation: listMessages
    request:
      threadId: conversation_id
      after: cursor
      pageSize: limit
  GET /api/v1/reactions:
    operation: listFeedback
    request:
      vote: {field: rating, values: {like: UP, dislike: DOWN}}
      pageSize: limit
  POST /api/v1/reactions:
    operation: setFeedback
    request:
      turnId: message_id
      vote: {field: rating, values: {like: UP, dislike: DOWN}}
      note: content
  POST /api/v1/uploads:
    operation: uploadFile
    request:
      endUserId: user
      blob: file
  GET /api/v1/collections:
    operation: listKnowledgeBases
    request:
      sortBy: null
      pageSize: limit
      q: keyword
  POST /api/v1/collections:
    operation: createKnowledgeBase
    request:
      colour: null
      search.rerank: null
      title: name
      summary: description
      search.maxResults: retrieval.top_k
      search.minScore: retrieval.score_threshold
  GET /api/v1/collections/{collectionId}: getKnowledgeBase
  PUT /api/v1/collections/{collectionId}:
    operation: updateKnowledgeBase
    request:
      colour: null
      search.rerank: null
      title: name
      summary: description
      search.maxResults: retrieval.top_k
      search.minScore: retrieval.score_threshold
  DELETE /api/v1/collections/{collectionId}: deleteKnowledgeBase
  POST /api/v1/collections/{collectionId}/query: null  # the model has no such action
  GET /api/v1/documents:
    operation: listDocuments
    request:
      collectionId: knowledge_base_id
      state: {field: status, values: {waiting: PENDING, indexing: PROCESSING, completed: READY, error: FAILED}}
      pageSize: limit
  POST /api/v1/documents:
    operation: createTextDocument
    request:
      metadata: null
      collectionId: knowledge_base_id
      title: name
      body: text
      splitting.delimiter: chunking.separator
      splitting.maxLength: chunking.max_tokens
      splitting.overlap: chunking.overlap
  POST /api/v1/documents (multipart):
    operation: createFileDocument
    request:
      collectionId: knowledge_base_id
      blob: file
  GET /api/v1/documents/{documentId}: getDocument
  PATCH /api/v1/documents/{documentId}:
    operation: updateDocument
    request:
      title: name
      isActive: enabled
  DELETE /api/v1/documents/{documentId}: deleteDocument
  GET /api/v1/documents/{documentId}/passages:
    operation: listChunks
    request:
      pageSize: limit
  POST /api/v1/documents/{documentId}/passages:
    operation: createChunk
    request:
      text: content
  DELETE /api/v1/passages/{passageId}: deleteChunk
  POST /api/v1/webhooks: null  # the model has no such object
  DELETE /api/v1/webhooks/{webhookId}: null  # the model has no such object
objects:
  Agent:
    displayName: name
    welcomeMessage: opening_statement
    model: null
  Source:
    passageId: chunk_id
    excerpt: content
    relevance: score
  Message:
    threadId: conversation_id
    prompt: query
    createdAt: created_at
    reply: answer
    citations: sources
    vote: {field: feedback.rating, values: {like: UP, dislike: DOWN}}
    tokens.input: usage.prompt_tokens
    tokens.output: usage.completion_tokens
    modifiedAt: null
    clientTrace: null
  Frame:
    turnId: message_id
    delta: answer
    threadId: conversation_id
    code: error.code
  Conversation:
    endUserId: user
    createdAt: created_at
    turnCount: message_count
    modifiedAt: updated_at
    subject: name
  Page:
    data: items
    meta.hasNext: has_more
    meta.nextAfter: next_cursor
    meta.totalCount: total
    meta.offset: offset
  Feedback:
    turnId: message_id
    vote: {field: rating, values: {like: UP, dislike: DOWN}}
    note: content
  File:
    fileName: name
    sizeBytes: size
  KnowledgeBase:
    title: name
    summary: description
    search.maxResults: retrieval.top_k
    search.minScore: retrieval.score_threshold
    createdAt: created_at
    modifiedAt: updated_at
    numDocuments: document_count
    colour: null
    shard: null
    owner: null
    parent: null
    search.rerank: null
  Document:
    collectionId: knowledge_base_id
    title: name
    createdAt: created_at
    passageCount: chunk_count
    modifiedAt: updated_at
    state: {field: indexing_status, values: {waiting: PENDING, indexing: PROCESSING, completed: READY, error: FAILED}}
    failureReason: error
    isActive: enabled
    metadata: null
  Chunk:
    text: content
    createdAt: created_at
    modifiedAt: updated_at
    ordinal: position
# Paste a stream's events here, from the vendor's page or from a real stream, and the fake sends that shape.
# events: |
#   data: {"event": "message", "answer": "Hel"}
#
#   data: {"event": "message_end"}
