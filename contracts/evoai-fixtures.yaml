$schema: https://json-schema.org/draft/2020-12/schema
title: EvoAI fixtures for mockserver
type: object
additionalProperties: false
required: [version]
properties:
  version: {type: integer, const: 1, description: The format's version.}
  workspaces: {type: array, items: {$ref: "#/$defs/Workspace"}, description: The first one is the pytest fixture's.}

$defs:
  Id: {type: string, format: uuid, description: Generated when left out.}
  Time: {type: string, description: "ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC."}
  Count: {type: integer, minimum: 0, maximum: 9007199254740991}
  Name: {type: string, minLength: 1, maxLength: 255}
  Texts: {type: array, items: {type: string}}
  Keys: {type: array, items: {type: string, pattern: "^[!-~]+$", maxLength: 255}}
  Extra: {type: object, description: "Fields that only a vendor's contract has, by their dotted names."}
  Seconds: {type: number, minimum: 0, maximum: 3600}

  Workspace:
    title: Workspace
    type: object
    additionalProperties: false
    required: [name]
    properties:
      id: {$ref: "#/$defs/Id"}
      name: {$ref: "#/$defs/Name"}
      plan: {$ref: "#/$defs/Plan"}
      spent: {$ref: "#/$defs/Spent"}
      spent_in_all: {$ref: "#/$defs/Totals"}
      indexing: {$ref: "#/$defs/Indexing"}
      knowledge_keys: {$ref: "#/$defs/Keys"}
      tags: {type: array, items: {$ref: "#/$defs/Tag"}}
      agents: {type: array, items: {$ref: "#/$defs/Agent"}}
      knowledge_bases: {type: array, items: {$ref: "#/$defs/KnowledgeBase"}}
  Plan:
    type: object
    additionalProperties: false
    properties:
      concurrent_chats: {$ref: "#/$defs/Count"}
      chat_runs: {$ref: "#/$defs/Rate"}
      knowledge_writes: {$ref: "#/$defs/Rate"}
      credits: {$ref: "#/$defs/Rate"}
      documents: {$ref: "#/$defs/Count"}
      storage_bytes: {$ref: "#/$defs/Count"}
    description: A limit that is left out does not apply; 0 allows nothing.
  Rate:
    type: object
    additionalProperties: false
    required: [limit, per_seconds]
    properties:
      limit: {$ref: "#/$defs/Count"}
      per_seconds: {type: integer, minimum: 1, maximum: 315360000}
  Spent:
    type: object
    additionalProperties: false
    properties:
      chat_runs: {$ref: "#/$defs/Window"}
      knowledge_writes: {$ref: "#/$defs/Window"}
      credits: {$ref: "#/$defs/Window"}
  Totals:
    type: object
    additionalProperties: false
    properties:
      chat_runs: {$ref: "#/$defs/Count"}
      knowledge_writes: {$ref: "#/$defs/Count"}
      credits: {$ref: "#/$defs/Count"}
    description: What was spent in all windows, and while there was no limit. It limits nothing.
  Window:
    type: object
    additionalProperties: false
    required: [used]
    properties:
      used: {$ref: "#/$defs/Count"}
      started_at: {$ref: "#/$defs/Time"}
    description: Without started_at, the window opens at the first request that it limits.
  Indexing:
    type: object
    additionalProperties: false
    properties:
      seconds: {type: number, minimum: 0, maximum: 31536000, description: On the sandbox's clock.}
      error: {type: string, minLength: 1, description: Indexing ends with this error.}
    description: What happens to documents that are added through the API.
  Tag:
    title: Tag
    type: object
    additionalProperties: false
    required: [name]
    properties:
      id: {$ref: "#/$defs/Id"}
      extra: {$ref: "#/$defs/Extra"}
      name: {type: string, minLength: 1, maxLength: 50}

  Agent:
    title: Agent
    type: object
    additionalProperties: false
    required: [name]
    properties:
      id: {$ref: "#/$defs/Id"}
      extra: {$ref: "#/$defs/Extra"}
      name: {$ref: "#/$defs/Name"}
      keys: {$ref: "#/$defs/Keys"}
      api_enabled: {type: boolean}
      description: {type: string}
      opening_statement: {type: string}
      suggested_questions: {$ref: "#/$defs/Texts"}
      inputs: {type: array, items: {$ref: "#/$defs/Variable"}}
      file_upload: {$ref: "#/$defs/FileUpload"}
      knowledge_bases: {type: array, items: {type: string}, description: Names or ids. Left out means all.}
      credits_per_message: {$ref: "#/$defs/Count"}
      reply_seconds: {$ref: "#/$defs/Seconds", description: Real time that each reply takes.}
      replies: {type: array, items: {$ref: "#/$defs/Reply"}, description: The first match wins.}
      files: {type: array, items: {$ref: "#/$defs/File"}}
      conversations: {type: array, items: {$ref: "#/$defs/Conversation"}, description: Oldest first.}
  Variable:
    title: Variable
    type: object
    additionalProperties: false
    required: [variable]
    properties:
      variable: {$ref: "#/$defs/Name"}
      label: {type: string}
      type: {type: string, enum: [text, paragraph, number, select]}
      required: {type: boolean}
      options: {$ref: "#/$defs/Texts"}
  FileUpload:
    type: object
    additionalProperties: false
    properties:
      enabled: {type: boolean}
      allowed_extensions: {$ref: "#/$defs/Texts"}
      max_files: {type: integer, minimum: 0, maximum: 10}
      max_size_mb: {type: integer, minimum: 0, maximum: 15}
  Reply:
    type: object
    additionalProperties: false
    required: [answer]
    properties:
      contains: {type: string, description: "Text in the query, in any case. Left out matches every query."}
      answer: {type: string}
      seconds: {$ref: "#/$defs/Seconds", description: Real time that this reply takes.}
      times: {$ref: "#/$defs/Times"}
      sources: {type: array, maxItems: 100, items: {$ref: "#/$defs/ReplySource"}}
  Times: {type: integer, minimum: 1, maximum: 1000000, description: It answers so many times. Left out means always.}
  ReplySource:
    title: Source
    type: object
    additionalProperties: false
    minProperties: 1
    properties: &source
      knowledge_base_id: {$ref: "#/$defs/Id"}
      knowledge_base_name: {type: string}
      document_id: {$ref: "#/$defs/Id"}
      document_name: {type: string}
      chunk_id: {$ref: "#/$defs/Id"}
      content: {type: string}
      score: {type: number, minimum: 0, maximum: 1}
    description: What is left out comes from the document that is named, or else is made up.
  File:
    title: File
    type: object
    additionalProperties: false
    required: [name, user]
    properties:
      id: {$ref: "#/$defs/Id"}
      extra: {$ref: "#/$defs/Extra"}
      name: {$ref: "#/$defs/Name"}
      user: {$ref: "#/$defs/Name"}
      size: {$ref: "#/$defs/Count"}
      content_base64: {type: string, description: Its bytes.}
      created_at: {$ref: "#/$defs/Time"}
  Conversation:
    title: Conversation
    type: object
    additionalProperties: false
    required: [user]
    properties:
      id: {$ref: "#/$defs/Id"}
      extra: {$ref: "#/$defs/Extra"}
      user: {$ref: "#/$defs/Name"}
      name: {$ref: "#/$defs/Name"}
      inputs: {type: object}
      messages: {type: array, items: {$ref: "#/$defs/Message"}, description: Oldest first.}
      deleted: {type: boolean, description: Only its place is kept so that its id still works as a cursor.}
      created_at: {$ref: "#/$defs/Time"}
      updated_at: {$ref: "#/$defs/Time"}
  Message:
    title: Message
    type: object
    additionalProperties: false
    required: [query, answer]
    properties:
      id: {$ref: "#/$defs/Id"}
      extra: {$ref: "#/$defs/Extra"}
      query: {type: string, minLength: 1}
      answer: {type: string}
      status: {type: string, enum: [completed, stopped, error]}
      files: {type: array, items: {type: string}, description: Names or ids of the user's files.}
      sources: {type: array, items: {$ref: "#/$defs/Source"}}
      feedback: {$ref: "#/$defs/Feedback"}
      created_at: {$ref: "#/$defs/Time"}
  Source:
    title: Source
    type: object
    additionalProperties: false
    required: [knowledge_base_id, document_id, document_name, chunk_id, content, score]
    properties: *source
  Feedback:
    title: Feedback
    type: object
    additionalProperties: false
    required: [rating]
    properties:
      id: {$ref: "#/$defs/Id"}
      extra: {$ref: "#/$defs/Extra"}
      rating: {type: string, enum: [like, dislike]}
      content: {type: string, maxLength: 1000}
      order: {$ref: "#/$defs/Count", description: "Its place in the agent's feedback, oldest first."}
      created_at: {$ref: "#/$defs/Time"}
      updated_at: {$ref: "#/$defs/Time"}

  KnowledgeBase:
    title: KnowledgeBase
    type: object
    additionalProperties: false
    required: [name]
    properties:
      id: {$ref: "#/$defs/Id"}
      extra: {$ref: "#/$defs/Extra"}
      name: {type: string, minLength: 1, maxLength: 40}
      description: {type: string, maxLength: 400}
      api_enabled: {type: boolean}
      retrieval: {$ref: "#/$defs/Retrieval"}
      tags: {type: array, items: {type: string}, description: Names or ids of the workspace's tags.}
      documents: {type: array, items: {$ref: "#/$defs/Document"}}
      created_at: {$ref: "#/$defs/Time"}
      updated_at: {$ref: "#/$defs/Time"}
  Retrieval:
    type: object
    additionalProperties: false
    properties:
      top_k: {type: integer, minimum: 1, maximum: 20}
      score_threshold: {type: number, minimum: 0, maximum: 1}
  Document:
    title: Document
    type: object
    additionalProperties: false
    required: [name]
    properties:
      id: {$ref: "#/$defs/Id"}
      extra: {$ref: "#/$defs/Extra"}
      name: {$ref: "#/$defs/Name"}
      text: {type: string, description: Split into chunks that follow any listed ones.}
      sent_text: {type: string, description: The text that the listed chunks came from. It is kept and not split.}
      content_base64: {type: string, description: "An upload's bytes. Without text and chunks, they are indexed."}
      chunking: {$ref: "#/$defs/Chunking"}
      chunks: {type: array, items: {$ref: "#/$defs/Chunk"}}
      source: {type: string, enum: [text, file]}
      size: {$ref: "#/$defs/Count", description: By default the bytes of its text.}
      enabled: {type: boolean}
      error: {type: string, minLength: 1, description: Indexing ended or will end with this error.}
      indexed_at: {$ref: "#/$defs/Time", description: It is being indexed until then.}
      created_at: {$ref: "#/$defs/Time"}
      updated_at: {$ref: "#/$defs/Time"}
  Chunking:
    type: object
    additionalProperties: false
    properties:
      separator: {type: string, minLength: 1}
      max_tokens: {type: integer, minimum: 50, maximum: 4000}
      overlap: {type: integer, minimum: 0, maximum: 3999}
  Chunk:
    title: Chunk
    type: object
    additionalProperties: false
    required: [content]
    properties:
      id: {$ref: "#/$defs/Id"}
      extra: {$ref: "#/$defs/Extra"}
      position: {type: integer, minimum: 1, maximum: 9007199254740991}
      content: {type: string, minLength: 1}
      keywords: {$ref: "#/$defs/Texts"}
      enabled: {type: boolean}
      created_at: {$ref: "#/$defs/Time"}
      updated_at: {$ref: "#/$defs/Time"}
