# Pass this file as --evoai-bindings. Each line is the vendor's name, then ours; null means that we have none.
# Replies show such a field as a request sent it, or else, if it is required, with its example.
# Correct what is marked. Whatever you delete is worked out from the contract again.
version: 1
operations:
  GET /v1/bot/profile: getAgent  # DOUBTFUL: "profile" was taken for Agent by its fields, place and summaries
  GET /v1/bot/limits: null  # the model has no such action
  POST /v1/chat:
    operation: sendMessage
    request:
      X-Client-Id: user
      phrase: query  # DOUBTFUL: no other field could be it
      dialog: conversation_id
  POST /v1/chat/stream:
    operation: sendMessage
    request:
      X-Client-Id: user
      phrase: query  # DOUBTFUL: no other field could be it
      dialog: conversation_id
  GET /v1/dialogs:
    operation: listConversations
    request:
      X-Client-Id: user
      count: limit
  DELETE /v1/dialogs/{id}:
    operation: deleteConversation
    request:
      X-Client-Id: user
  POST /v1/dialogs/{id}/rename:
    operation: updateConversation
    request:
      X-Client-Id: user
      topic: name
  GET /v1/dialogs/{id}/history:
    operation: listMessages  # DOUBTFUL: "history" was taken for Message by its fields, place and summaries
    request:
      X-Client-Id: user
  POST /v1/messages/{id}/rate:
    operation: setFeedback  # DOUBTFUL: "rate" was taken for Feedback by its fields, place and summaries
    request:
      X-Client-Id: user
      score: {field: rating, values: {like: 1, dislike: -1}}
  GET /v1/libraries:
    operation: listKnowledgeBases
    request:
      per_page: limit
      labels: tag_ids
  POST /v1/libraries:
    operation: createKnowledgeBase
    request:
      caption: name
      about: description
  GET /v1/libraries/{id}: getKnowledgeBase
  POST /v1/libraries/{id}:
    operation: updateKnowledgeBase
    request:
      caption: name
      about: description
  DELETE /v1/libraries/{id}: deleteKnowledgeBase
  POST /v1/libraries/{lib}/labels:
    operation: attachTag
    request:
      label_id: tag_id
  GET /v1/libraries/{lib}/articles:
    operation: listDocuments
    request:
      per_page: limit
  POST /v1/libraries/{lib}/articles:
    operation: createTextDocument
    request:
      caption: name
      raw_text: text
  POST /v1/libraries/{lib}/articles/upload:
    operation: createFileDocument
    request:
      attachment: file
  GET /v1/libraries/{lib}/articles/{article}: getDocument
  DELETE /v1/libraries/{lib}/articles/{article}: deleteDocument
  POST /v1/libraries/{lib}/articles/{article}/reindex: null  # the model has no such action
  GET /v1/libraries/{lib}/articles/{article}/fragments:
    operation: listChunks
    request:
      per_page: limit
  POST /v1/libraries/{lib}/articles/{article}/fragments/{id}:
    operation: updateChunk
    request:
      body: content
      disabled: {field: enabled, values: {true: false, false: true}}
      terms: keywords
  GET /v1/labels: listTags
  POST /v1/labels:
    operation: createTag
    request:
      caption: name
objects:
  Agent:
    uuid: id
    title: name
    greeting: opening_statement
  Message:
    uuid: id
    dialog: conversation_id
    phrase: query  # DOUBTFUL: no other field could be it
    bot_says: answer  # DOUBTFUL: the name says little
    score: {field: feedback.rating, values: {like: 1, dislike: -1}}
    created: created_at
  Conversation:
    uuid: id
    topic: name
    created: created_at
  Page:
    dialogs: items
    more: has_more
    next: next_cursor
    results: items
    count: total  # DOUBTFUL: the name says little
    current_page: page
    last_page: pages
  KnowledgeBase:
    uuid: id
    caption: name
    about: description
    articles_total: document_count
    label_ids: tags
    created: created_at
  Document:
    uuid: id
    caption: name
    stage: {field: indexing_status, values: {waiting: new, indexing: in_progress, completed: done, error: broken}}
    bytes: size
    job: null
  Chunk:
    uuid: id
    body: content
    seq: position
    disabled: {field: enabled, values: {true: false, false: true}}
    terms: keywords
  Tag:
    uuid: id
    caption: name
