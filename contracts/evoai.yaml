openapi: 3.1.0
info:
  title: EvoAI
  version: "1"
  description: >-
    Agents and knowledge bases. The vendor documents the platform's rules and names one route; the other routes
    and all field names are a reconstruction. `x-basis` says which is which, as does `x-fields-basis` where an
    operation's fields have another basis than its route. `x-errors` names the error codes of each response.
    `x-kind` is the kind of object that an operation is about, `x-action` is what it does to it, and `x-paid` marks
    one that spends credits. A parameter that holds an id is named after its kind.

paths:
  /v1/agent:
    get:
      operationId: getAgent
      summary: Read the agent's settings
      x-kind: agent
      x-action: get
      x-basis: inferred
      security: [agentKey: []]
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Agent"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/chat:
    post:
      operationId: sendMessage
      summary: Send a message
      description: The route is documented. Its fields are inferred.
      x-kind: message
      x-action: send
      x-paid: true
      x-basis: documented
      x-fields-basis: inferred
      x-check-exceptions:
        positive_data_acceptance:
          reason: Inputs and files are checked against the agent's settings.
          reply: '^400 .*"(inputs\.|file_ids")'
      security: [agentKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ChatRequest"}}}
      responses:
        "200":
          description: OK.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Message"}}
            text/event-stream:
              schema:  # of each event
                type: object
                required: [data]
                properties:
                  data: {type: string, contentMediaType: application/json, contentSchema: {$ref: "#/components/schemas/Frame"}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/ChatLimited"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/chat/{message_id}/stop:
    parameters:
      - {$ref: "#/components/parameters/message_id"}
    post:
      operationId: stopMessage
      summary: Stop a streamed reply
      description: The partial answer is kept. A finished message is left as it is.
      x-kind: message
      x-action: stop
      x-basis: inferred
      security: [agentKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/StopRequest"}}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/conversations:
    get:
      operationId: listConversations
      summary: List a user's conversations, newest first
      x-kind: conversation
      x-action: list
      x-basis: inferred
      security: [agentKey: []]
      parameters:
        - {$ref: "#/components/parameters/user"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/ConversationPage"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/conversations/{conversation_id}:
    parameters:
      - {$ref: "#/components/parameters/conversation_id"}
    get:
      operationId: getConversation
      summary: Read a conversation
      x-kind: conversation
      x-action: get
      x-basis: inferred
      security: [agentKey: []]
      parameters:
        - {$ref: "#/components/parameters/user"}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Conversation"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}
    patch:
      operationId: updateConversation
      summary: Rename a conversation
      x-kind: conversation
      x-action: update
      x-basis: inferred
      security: [agentKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ConversationPatch"}}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Conversation"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}
    delete:
      operationId: deleteConversation
      summary: Delete a conversation with its messages and feedback
      x-kind: conversation
      x-action: delete
      x-basis: inferred
      security: [agentKey: []]
      parameters:
        - {$ref: "#/components/parameters/user"}
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/conversations/{conversation_id}/messages:
    parameters:
      - {$ref: "#/components/parameters/conversation_id"}
    get:
      operationId: listMessages
      summary: List a conversation's messages, newest first
      x-kind: message
      x-action: list
      x-basis: inferred
      security: [agentKey: []]
      parameters:
        - {$ref: "#/components/parameters/user"}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/MessagePage"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/messages/{message_id}/feedback:
    parameters:
      - {$ref: "#/components/parameters/message_id"}
    put:
      operationId: setFeedback
      summary: Rate a message
      x-kind: feedback
      x-action: set
      x-basis: inferred
      security: [agentKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/FeedbackRequest"}}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Feedback"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}
    delete:
      operationId: deleteFeedback
      summary: Withdraw a rating
      x-kind: feedback
      x-action: delete
      x-basis: inferred
      security: [agentKey: []]
      parameters:
        - {$ref: "#/components/parameters/user"}
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/feedbacks:
    get:
      operationId: listFeedback
      summary: List the agent's feedback, newest first
      x-kind: feedback
      x-action: list
      x-basis: inferred
      security: [agentKey: []]
      parameters:
        - {$ref: "#/components/parameters/page"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/FeedbackPage"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/files:
    post:
      operationId: uploadFile
      summary: Upload a file to attach to a message
      x-kind: file
      x-action: upload
      x-basis: inferred
      x-check-exceptions:
        positive_data_acceptance:
          reason: The agent's settings say which files it takes.
          reply: '^400 .*"file":'
      security: [agentKey: []]
      requestBody:
        required: true
        content: {multipart/form-data: {schema: {$ref: "#/components/schemas/FileUpload"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/File"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/knowledge-bases:
    get:
      operationId: listKnowledgeBases
      summary: List knowledge bases, oldest first
      x-kind: knowledge base
      x-action: list
      x-basis: inferred
      security: [knowledgeKey: []]
      parameters:
        - {$ref: "#/components/parameters/page"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/keyword"}
        - {$ref: "#/components/parameters/tag"}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/KnowledgeBasePage"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "500": {$ref: "#/components/responses/InternalError"}
    post:
      operationId: createKnowledgeBase
      summary: Create a knowledge base
      x-kind: knowledge base
      x-action: create
      x-basis: inferred
      security: [knowledgeKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewKnowledgeBase"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/KnowledgeBase"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/knowledge-bases/{knowledge_base_id}:
    parameters:
      - {$ref: "#/components/parameters/knowledge_base_id"}
    get:
      operationId: getKnowledgeBase
      summary: Read a knowledge base
      x-kind: knowledge base
      x-action: get
      x-basis: inferred
      security: [knowledgeKey: []]
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/KnowledgeBase"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}
    patch:
      operationId: updateKnowledgeBase
      summary: Change a knowledge base
      x-kind: knowledge base
      x-action: update
      x-basis: inferred
      security: [knowledgeKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/KnowledgeBasePatch"}}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/KnowledgeBase"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/InternalError"}
    delete:
      operationId: deleteKnowledgeBase
      summary: Delete a knowledge base with its contents
      x-kind: knowledge base
      x-action: delete
      x-basis: inferred
      security: [knowledgeKey: []]
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/knowledge-bases/{knowledge_base_id}/documents:
    parameters:
      - {$ref: "#/components/parameters/knowledge_base_id"}
    get:
      operationId: listDocuments
      summary: List documents, oldest first
      x-kind: document
      x-action: list
      x-basis: inferred
      security: [knowledgeKey: []]
      parameters:
        - {$ref: "#/components/parameters/page"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/keyword"}
        - {$ref: "#/components/parameters/status"}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/DocumentPage"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/knowledge-bases/{knowledge_base_id}/documents/text:
    parameters:
      - {$ref: "#/components/parameters/knowledge_base_id"}
    post:
      operationId: createTextDocument
      summary: Add a document from text
      x-kind: document
      x-action: create
      x-basis: inferred
      x-check-exceptions:
        positive_data_acceptance:
          reason: The overlap must be less than max_tokens, which a schema cannot express.
          reply: '^400 .*"chunking\.overlap"'
      security: [knowledgeKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewTextDocument"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Document"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/PlanExceeded"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/knowledge-bases/{knowledge_base_id}/documents/file:
    parameters:
      - {$ref: "#/components/parameters/knowledge_base_id"}
    post:
      operationId: createFileDocument
      summary: Add a document from a file
      x-kind: document
      x-action: upload
      x-basis: inferred
      security: [knowledgeKey: []]
      requestBody:
        required: true
        content: {multipart/form-data: {schema: {$ref: "#/components/schemas/NewFileDocument"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Document"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/PlanExceeded"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/knowledge-bases/{knowledge_base_id}/documents/{document_id}:
    parameters:
      - {$ref: "#/components/parameters/knowledge_base_id"}
      - {$ref: "#/components/parameters/document_id"}
    get:
      operationId: getDocument
      summary: Read a document
      x-kind: document
      x-action: get
      x-basis: inferred
      security: [knowledgeKey: []]
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Document"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}
    patch:
      operationId: updateDocument
      summary: Change a document
      description: New text is indexed again and replaces the chunks.
      x-kind: document
      x-action: update
      x-basis: inferred
      security: [knowledgeKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/DocumentPatch"}}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Document"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/StorageExceeded"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/InternalError"}
    delete:
      operationId: deleteDocument
      summary: Delete a document with its chunks
      x-kind: document
      x-action: delete
      x-basis: inferred
      security: [knowledgeKey: []]
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/knowledge-bases/{knowledge_base_id}/documents/{document_id}/chunks:
    parameters:
      - {$ref: "#/components/parameters/knowledge_base_id"}
      - {$ref: "#/components/parameters/document_id"}
    get:
      operationId: listChunks
      summary: List chunks by position
      x-kind: chunk
      x-action: list
      x-basis: inferred
      security: [knowledgeKey: []]
      parameters:
        - {$ref: "#/components/parameters/page"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/keyword"}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/ChunkPage"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}
    post:
      operationId: createChunk
      summary: Add a chunk
      x-kind: chunk
      x-action: create
      x-basis: inferred
      security: [knowledgeKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewChunk"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Chunk"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/knowledge-bases/{knowledge_base_id}/documents/{document_id}/chunks/{chunk_id}:
    parameters:
      - {$ref: "#/components/parameters/knowledge_base_id"}
      - {$ref: "#/components/parameters/document_id"}
      - {$ref: "#/components/parameters/chunk_id"}
    get:
      operationId: getChunk
      summary: Read a chunk
      x-kind: chunk
      x-action: get
      x-basis: inferred
      security: [knowledgeKey: []]
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Chunk"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}
    patch:
      operationId: updateChunk
      summary: Change a chunk
      x-kind: chunk
      x-action: update
      x-basis: inferred
      security: [knowledgeKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ChunkPatch"}}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Chunk"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/InternalError"}
    delete:
      operationId: deleteChunk
      summary: Delete a chunk
      x-kind: chunk
      x-action: delete
      x-basis: inferred
      security: [knowledgeKey: []]
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/tags:
    get:
      operationId: listTags
      summary: List tags, oldest first
      x-kind: tag
      x-action: list
      x-basis: inferred
      security: [knowledgeKey: []]
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/TagList"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "500": {$ref: "#/components/responses/InternalError"}
    post:
      operationId: createTag
      summary: Create a tag
      x-kind: tag
      x-action: create
      x-basis: inferred
      security: [knowledgeKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewTag"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Tag"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/tags/{tag_id}:
    parameters:
      - {$ref: "#/components/parameters/tag_id"}
    patch:
      operationId: updateTag
      summary: Rename a tag
      x-kind: tag
      x-action: update
      x-basis: inferred
      security: [knowledgeKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TagPatch"}}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Tag"}}}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}
    delete:
      operationId: deleteTag
      summary: Delete a tag from every knowledge base
      x-kind: tag
      x-action: delete
      x-basis: inferred
      security: [knowledgeKey: []]
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/knowledge-bases/{knowledge_base_id}/tags/{tag_id}:
    parameters:
      - {$ref: "#/components/parameters/knowledge_base_id"}
      - {$ref: "#/components/parameters/tag_id"}
    put:
      operationId: attachTag
      summary: Put a tag on a knowledge base
      x-kind: tag
      x-action: attach
      x-basis: inferred
      security: [knowledgeKey: []]
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}
    delete:
      operationId: detachTag
      summary: Take a tag off a knowledge base
      x-kind: tag
      x-action: detach
      x-basis: inferred
      security: [knowledgeKey: []]
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/InvalidApiKey"}
        "403": {$ref: "#/components/responses/ApiDisabled"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/InternalError"}

  /v1/files/upload:
    post:
      operationId: previousUploadFile
      summary: Upload a file (previous version)
      x-kind: file
      x-action: upload
      x-basis: observed
      x-previous-version: true
      x-check-exceptions:
        positive_data_acceptance:
          reason: The agent's settings say which files it takes.
          reply: '^400 .*\(file: '
      security: [agentKey: []]
      requestBody:
        required: true
        content: {multipart/form-data: {schema: {$ref: "#/components/schemas/PreviousFileUpload"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/PreviousFile"}}}
        "400": {$ref: "#/components/responses/PreviousInvalidRequest"}
        "401": {$ref: "#/components/responses/PreviousInvalidApiKey"}
        "403": {$ref: "#/components/responses/PreviousApiDisabled"}
        "500": {$ref: "#/components/responses/PreviousInternalError"}

  /v1/chat-messages:
    post:
      operationId: previousSendMessage
      summary: Send a message (previous version)
      x-kind: message
      x-action: send
      x-paid: true
      x-basis: observed
      x-previous-version: true
      x-check-exceptions:
        positive_data_acceptance:
          reason: Inputs and files are checked against the agent's settings.
          reply: '^400 .*\((inputs\.|files: )'
      security: [agentKey: []]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PreviousChatRequest"}}}
      responses:
        "200":
          description: OK.
          content:
            application/json: {schema: {$ref: "#/components/schemas/PreviousMessage"}}
            text/event-stream:
              schema:  # of each event
                type: object
                required: [data]
                properties:
                  data: {type: string, contentMediaType: application/json, contentSchema: {$ref: "#/components/schemas/PreviousFrame"}}
        "400": {$ref: "#/components/responses/PreviousInvalidRequest"}
        "401": {$ref: "#/components/responses/PreviousInvalidApiKey"}
        "403": {$ref: "#/components/responses/PreviousApiDisabled"}
        "404": {$ref: "#/components/responses/PreviousNotFound"}
        "429": {$ref: "#/components/responses/PreviousChatLimited"}
        "500": {$ref: "#/components/responses/PreviousInternalError"}

components:
  securitySchemes:
    agentKey: {type: http, scheme: bearer, description: "An agent's key, usually `evo_agent_...`."}
    knowledgeKey: {type: http, scheme: bearer, description: "A workspace's knowledge key, usually `evo_kb_...`."}

  parameters:
    message_id: {name: message_id, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}
    conversation_id: {name: conversation_id, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}
    knowledge_base_id: {name: knowledge_base_id, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}
    document_id: {name: document_id, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}
    chunk_id: {name: chunk_id, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}
    tag_id: {name: tag_id, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}
    user: {name: user, in: query, required: true, schema: {$ref: "#/components/schemas/User"}, example: demo}
    cursor: {name: cursor, in: query, description: The previous page's next_cursor., schema: {$ref: "#/components/schemas/Id"}}
    page: {name: page, in: query, schema: {type: integer, minimum: 1, maximum: 2147483647, default: 1}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
    keyword: {name: keyword, in: query, description: Text to look for in any case., schema: {type: string}}
    tag: {name: tag_id, in: query, schema: {$ref: "#/components/schemas/Id"}}
    status: {name: status, in: query, schema: {$ref: "#/components/schemas/IndexingStatus"}}

  responses:
    InvalidRequest:
      description: A parameter is unknown, missing, of the wrong type or out of bounds.
      x-errors: [invalid_request]
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    InvalidApiKey:
      description: The key is missing, unknown or of the other kind.
      x-errors: [invalid_api_key]
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    ApiDisabled:
      description: API access is switched off.
      x-errors: [api_disabled]
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    NotFound:
      description: There is no such object, or an id in the path is not a UUID.
      x-errors: [not_found]
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    ChatLimited:
      description: Too many messages, or no credits left.
      x-errors: [rate_limited, credits_exhausted]
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    InternalError:
      description: The service failed.
      x-errors: [internal_error]
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    RateLimited:
      description: Too many changes for the plan.
      x-errors: [rate_limited]
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    PlanExceeded:
      description: API access is switched off, or the plan has no room.
      x-errors: [api_disabled, document_limit_reached, storage_limit_reached]
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    StorageExceeded:
      description: API access is switched off, or the plan has no room.
      x-errors: [api_disabled, storage_limit_reached]
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    PreviousInvalidRequest:
      description: A parameter is unknown, missing, of the wrong type or out of bounds.
      x-errors: [invalid_request]
      content: {application/json: {schema: {$ref: "#/components/schemas/PreviousError"}}}
    PreviousInvalidApiKey:
      description: The key is missing, unknown or of the other kind.
      x-errors: [invalid_api_key]
      content: {application/json: {schema: {$ref: "#/components/schemas/PreviousError"}}}
    PreviousApiDisabled:
      description: API access is switched off.
      x-errors: [api_disabled]
      content: {application/json: {schema: {$ref: "#/components/schemas/PreviousError"}}}
    PreviousNotFound:
      description: There is no such object, or an id in the path is not a UUID.
      x-errors: [not_found]
      content: {application/json: {schema: {$ref: "#/components/schemas/PreviousError"}}}
    PreviousChatLimited:
      description: Too many messages, or no credits left.
      x-errors: [rate_limited, credits_exhausted]
      content: {application/json: {schema: {$ref: "#/components/schemas/PreviousError"}}}
    PreviousInternalError:
      description: The service failed.
      x-errors: [internal_error]
      content: {application/json: {schema: {$ref: "#/components/schemas/PreviousError"}}}

  schemas:
    Id: {type: string, format: uuid}
    Time: {type: string, format: date-time, pattern: "^[0-9-]{10}T[0-9:]{8}Z$"}
    Count: {type: integer, minimum: 0}
    User: {type: string, minLength: 1, maxLength: 255, description: The end user's id in your system.}
    Name: {type: string, minLength: 1, maxLength: 255}
    Text: {type: string, minLength: 1}
    BaseName: {type: string, minLength: 1, maxLength: 40}
    TagName: {type: string, minLength: 1, maxLength: 50}
    Rating: {type: string, enum: [like, dislike]}
    Keywords: {type: array, items: {type: string}}
    Inputs: {type: object, description: Values of the agent's variables.}
    IndexingStatus: {type: string, enum: [waiting, indexing, completed, error]}
    TopK: {type: integer, minimum: 1, maximum: 20, default: 3}
    ScoreThreshold: {type: number, minimum: 0, maximum: 1, default: 0}
    Binary: {type: string, format: binary, description: At most 15 MB.}
    ErrorCode:
      type: string
      enum: [invalid_request, invalid_api_key, api_disabled, document_limit_reached, storage_limit_reached,
             not_found, method_not_allowed, rate_limited, credits_exhausted, internal_error]

    # Requests
    ChatRequest:
      type: object
      additionalProperties: false
      required: [query, user]
      properties:
        query: {$ref: "#/components/schemas/Text"}
        user: {$ref: "#/components/schemas/User"}
        inputs: {$ref: "#/components/schemas/Inputs"}
        conversation_id: {$ref: "#/components/schemas/Id"}
        file_ids: {type: array, maxItems: 10, items: {$ref: "#/components/schemas/Id"}}
        response_mode: {type: string, enum: [blocking, streaming], default: blocking}
      examples: [{query: "Как оформить возврат?", user: demo}]
    StopRequest:
      type: object
      additionalProperties: false
      required: [user]
      properties:
        user: {$ref: "#/components/schemas/User"}
    ConversationPatch:
      type: object
      additionalProperties: false
      required: [user]
      properties:
        user: {$ref: "#/components/schemas/User"}
        name: {$ref: "#/components/schemas/Name"}
    FeedbackRequest:
      type: object
      additionalProperties: false
      required: [user, rating]
      properties:
        user: {$ref: "#/components/schemas/User"}
        rating: {$ref: "#/components/schemas/Rating"}
        content: {type: string, maxLength: 1000}
    FileUpload:
      type: object
      additionalProperties: false
      required: [file, user]
      properties:
        file: {$ref: "#/components/schemas/Binary"}
        user: {$ref: "#/components/schemas/User"}
    RetrievalSettings:
      type: object
      additionalProperties: false
      properties:
        top_k: {$ref: "#/components/schemas/TopK"}
        score_threshold: {$ref: "#/components/schemas/ScoreThreshold"}
    NewKnowledgeBase:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: "#/components/schemas/BaseName"}
        description: {type: string, maxLength: 400}
        retrieval: {$ref: "#/components/schemas/RetrievalSettings"}
    KnowledgeBasePatch:
      type: object
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/BaseName"}
        description: {type: [string, "null"], maxLength: 400, description: Null clears it.}
        retrieval: {$ref: "#/components/schemas/RetrievalSettings"}
    Chunking:
      type: object
      additionalProperties: false
      properties:
        separator: {type: string, minLength: 1, default: "\n\n"}
        max_tokens: {type: integer, minimum: 50, maximum: 4000, default: 500}
        overlap: {type: integer, minimum: 0, maximum: 3999, default: 0, description: Less than max_tokens.}
    NewTextDocument:
      type: object
      additionalProperties: false
      required: [name, text]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        text: {$ref: "#/components/schemas/Text"}
        chunking: {$ref: "#/components/schemas/Chunking"}
    NewFileDocument:
      type: object
      additionalProperties: false
      required: [file]
      properties:
        file: {type: string, format: binary, description: "At most 15 MB: txt, md, html, csv, pdf, docx or xlsx."}
        name: {$ref: "#/components/schemas/Name"}
    DocumentPatch:
      type: object
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/Name"}
        enabled: {type: boolean}
        text: {$ref: "#/components/schemas/Text"}
    NewChunk:
      type: object
      additionalProperties: false
      required: [content]
      properties:
        content: {$ref: "#/components/schemas/Text"}
        keywords: {$ref: "#/components/schemas/Keywords"}
    ChunkPatch:
      type: object
      additionalProperties: false
      properties:
        content: {$ref: "#/components/schemas/Text"}
        keywords: {$ref: "#/components/schemas/Keywords"}
        enabled: {type: boolean}
    NewTag:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: "#/components/schemas/TagName"}
    TagPatch:
      type: object
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/TagName"}

    # Replies
    Error:
      type: object
      required: [code, message]
      properties:
        code: {$ref: "#/components/schemas/ErrorCode"}
        message: {type: string}
        details: {type: object, additionalProperties: {type: string}, description: Only for invalid_request.}
    ErrorReply:
      type: object
      required: [error]
      properties:
        error: {$ref: "#/components/schemas/Error"}
    Agent:
      type: object
      required: [id, name, description, opening_statement, suggested_questions, inputs, file_upload]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        description: {type: string}
        opening_statement: {type: string}
        suggested_questions: {type: array, items: {type: string}}
        inputs: {type: array, items: {$ref: "#/components/schemas/Variable"}}
        file_upload: {$ref: "#/components/schemas/FileUploadSettings"}
    Variable:
      type: object
      required: [variable, label, type, required, options]
      properties:
        variable: {type: string}
        label: {type: string}
        type: {type: string, enum: [text, paragraph, number, select]}
        required: {type: boolean}
        options: {type: array, items: {type: string}}
    FileUploadSettings:
      type: object
      required: [enabled, allowed_extensions, max_files, max_size_mb]
      properties:
        enabled: {type: boolean}
        allowed_extensions: {type: array, items: {type: string}}
        max_files: {$ref: "#/components/schemas/Count"}
        max_size_mb: {$ref: "#/components/schemas/Count"}
    Message:
      type: object
      required: [id, conversation_id, query, answer, inputs, status, files, feedback, sources, usage, created_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        conversation_id: {$ref: "#/components/schemas/Id"}
        query: {type: string}
        answer: {type: string}
        inputs: {$ref: "#/components/schemas/Inputs"}
        status: {type: string, enum: [completed, stopped, error]}
        files: {type: array, items: {$ref: "#/components/schemas/File"}}
        feedback: {anyOf: [{$ref: "#/components/schemas/Feedback"}, {type: "null"}]}
        sources: {$ref: "#/components/schemas/Sources"}
        usage: {$ref: "#/components/schemas/Usage"}
        created_at: {$ref: "#/components/schemas/Time"}
    Sources: {type: array, items: {$ref: "#/components/schemas/Source"}}
    Source:
      type: object
      required: [knowledge_base_id, document_id, document_name, chunk_id, content, score]
      properties:
        knowledge_base_id: {$ref: "#/components/schemas/Id"}
        document_id: {$ref: "#/components/schemas/Id"}
        document_name: {type: string}
        chunk_id: {$ref: "#/components/schemas/Id"}
        content: {type: string}
        score: {type: number, minimum: 0, maximum: 1}
    Usage:
      type: object
      required: [prompt_tokens, completion_tokens, total_tokens]
      properties:
        prompt_tokens: {$ref: "#/components/schemas/Count"}
        completion_tokens: {$ref: "#/components/schemas/Count"}
        total_tokens: {$ref: "#/components/schemas/Count"}
    Frame:
      type: object
      description: Pieces of the answer, closed by one message_end or one error.
      required: [event, message_id, conversation_id]
      properties:
        message_id: {$ref: "#/components/schemas/Id"}
        conversation_id: {$ref: "#/components/schemas/Id"}
      oneOf:
        - required: [answer]
          properties: {event: {const: message}, answer: {type: string}}
        - required: [usage, sources]
          properties:
            event: {const: message_end}
            usage: {$ref: "#/components/schemas/Usage"}
            sources: {$ref: "#/components/schemas/Sources"}
        - required: [error]
          properties: {event: {const: error}, error: {$ref: "#/components/schemas/Error"}}
    Conversation:
      type: object
      required: [id, name, inputs, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        inputs: {$ref: "#/components/schemas/Inputs"}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    File:
      type: object
      required: [id, name, size, extension, mime_type, created_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        size: {$ref: "#/components/schemas/Count"}
        extension: {type: string}
        mime_type: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
    Feedback:
      type: object
      required: [id, message_id, conversation_id, user, rating, content, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        message_id: {$ref: "#/components/schemas/Id"}
        conversation_id: {$ref: "#/components/schemas/Id"}
        user: {type: string}
        rating: {$ref: "#/components/schemas/Rating"}
        content: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    KnowledgeBase:
      type: object
      required: [id, name, description, document_count, word_count, tags, retrieval, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        description: {type: string}
        document_count: {$ref: "#/components/schemas/Count"}
        word_count: {$ref: "#/components/schemas/Count"}
        tags: {type: array, items: {$ref: "#/components/schemas/Tag"}}
        retrieval: {$ref: "#/components/schemas/Retrieval"}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    Retrieval:
      type: object
      required: [top_k, score_threshold]
      properties:
        top_k: {$ref: "#/components/schemas/TopK"}
        score_threshold: {$ref: "#/components/schemas/ScoreThreshold"}
    Document:
      type: object
      required: [id, knowledge_base_id, name, source, indexing_status, error, enabled,
                 size, word_count, chunk_count, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        knowledge_base_id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        source: {type: string, enum: [text, file]}
        indexing_status: {$ref: "#/components/schemas/IndexingStatus"}
        error: {type: [string, "null"]}
        enabled: {type: boolean}
        size: {$ref: "#/components/schemas/Count"}
        word_count: {$ref: "#/components/schemas/Count"}
        chunk_count: {$ref: "#/components/schemas/Count"}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    Chunk:
      type: object
      required: [id, document_id, position, content, keywords, word_count, enabled, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        document_id: {$ref: "#/components/schemas/Id"}
        position: {type: integer, minimum: 1}
        content: {type: string}
        keywords: {$ref: "#/components/schemas/Keywords"}
        word_count: {$ref: "#/components/schemas/Count"}
        enabled: {type: boolean}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    Tag:
      type: object
      required: [id, name]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
    TagList:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Tag"}}
    KnowledgeBasePage:
      type: object
      required: [items, total, has_more]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/KnowledgeBase"}}
        total: {$ref: "#/components/schemas/Count"}
        has_more: {type: boolean}
    DocumentPage:
      type: object
      required: [items, total, has_more]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Document"}}
        total: {$ref: "#/components/schemas/Count"}
        has_more: {type: boolean}
    ChunkPage:
      type: object
      required: [items, total, has_more]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Chunk"}}
        total: {$ref: "#/components/schemas/Count"}
        has_more: {type: boolean}
    FeedbackPage:
      type: object
      required: [items, total, has_more]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Feedback"}}
        total: {$ref: "#/components/schemas/Count"}
        has_more: {type: boolean}
    ConversationPage:
      type: object
      required: [items, has_more, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Conversation"}}
        has_more: {type: boolean}
        next_cursor: {type: [string, "null"], format: uuid}
    MessagePage:
      type: object
      required: [items, has_more, next_cursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Message"}}
        has_more: {type: boolean}
        next_cursor: {type: [string, "null"], format: uuid}

    # The previous version, which ignores unknown and null fields
    PreviousChatRequest:
      type: object
      required: [query, user]
      properties:
        query: {$ref: "#/components/schemas/Text"}
        user: {$ref: "#/components/schemas/User"}
        inputs: {type: [object, "null"]}
        response_mode: {type: [string, "null"], enum: [blocking, streaming, null]}
        conversation_id: {anyOf: [{$ref: "#/components/schemas/Id"}, {enum: ["", null]}]}
        files: {type: [array, "null"], maxItems: 10, items: {$ref: "#/components/schemas/PreviousAttachment"}}
      examples: [{query: Привет, user: demo, inputs: {}, conversation_id: ""}]
    PreviousAttachment:
      type: object
      required: [transfer_method, upload_file_id]
      properties:
        type: {type: [string, "null"]}
        transfer_method: {type: string, enum: [local_file]}
        upload_file_id: {$ref: "#/components/schemas/Id"}
    PreviousFileUpload:
      type: object
      required: [file, user]
      properties:
        file: {$ref: "#/components/schemas/Binary"}
        user: {$ref: "#/components/schemas/User"}
    PreviousError:
      type: object
      required: [code, message, status]
      properties:
        code: {$ref: "#/components/schemas/ErrorCode"}
        message: {type: string}
        status: {type: integer}
    PreviousFile:
      type: object
      required: [id, name, size, extension, mime_type, created_by, created_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        size: {$ref: "#/components/schemas/Count"}
        extension: {type: string}
        mime_type: {type: string}
        created_by: {type: string}
        created_at: {$ref: "#/components/schemas/Count"}
    PreviousMetadata:
      type: object
      required: [usage, retriever_resources]
      properties:
        usage: {$ref: "#/components/schemas/PreviousUsage"}
        retriever_resources: {type: array, items: {$ref: "#/components/schemas/PreviousResource"}}
    PreviousUsage:
      type: object
      required: [prompt_tokens, completion_tokens, total_tokens, prompt_unit_price, prompt_price_unit, prompt_price,
        completion_unit_price, completion_price_unit, completion_price, total_price, currency, latency]
      properties:
        prompt_tokens: {$ref: "#/components/schemas/Count"}
        completion_tokens: {$ref: "#/components/schemas/Count"}
        total_tokens: {$ref: "#/components/schemas/Count"}
        prompt_unit_price: {type: string}
        prompt_price_unit: {type: string}
        prompt_price: {type: string}
        completion_unit_price: {type: string}
        completion_price_unit: {type: string}
        completion_price: {type: string}
        total_price: {type: string}
        currency: {type: string}
        latency: {type: number}
    PreviousResource:
      type: object
      required: [position, dataset_id, dataset_name, document_id, document_name, segment_id, score, content]
      properties:
        position: {$ref: "#/components/schemas/Count"}
        dataset_id: {$ref: "#/components/schemas/Id"}
        dataset_name: {type: string}
        document_id: {$ref: "#/components/schemas/Id"}
        document_name: {type: string}
        segment_id: {$ref: "#/components/schemas/Id"}
        score: {type: number}
        content: {type: string}
    PreviousMessage:
      type: object
      required: [event, task_id, id, message_id, conversation_id, mode, answer, metadata, created_at]
      properties:
        event: {const: message}
        task_id: {$ref: "#/components/schemas/Id"}
        id: {$ref: "#/components/schemas/Id"}
        message_id: {$ref: "#/components/schemas/Id"}
        conversation_id: {$ref: "#/components/schemas/Id"}
        mode: {const: chat}
        answer: {type: string}
        metadata: {$ref: "#/components/schemas/PreviousMetadata"}
        created_at: {$ref: "#/components/schemas/Count"}
    PreviousFrame:
      type: object
      required: [event, task_id, id, message_id, conversation_id, created_at]
      oneOf:
        - required: [answer]
          properties: {event: {const: message}, answer: {type: string}}
        - required: [metadata]
          properties: {event: {const: message_end}, metadata: {$ref: "#/components/schemas/PreviousMetadata"}}
        - required: [code, message, status]
          properties: {event: {const: error}}
