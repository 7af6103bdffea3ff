# The EvoAI part of control.yaml. What is added has the same shape as in a fixtures file.
paths:
  /sandboxes/{sandbox}/evoai/workspaces:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: readWorkspaces
      summary: List all workspaces
      x-stored-data: Workspaces
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/brief"
      responses:
        "200":
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StoredWorkspace"}}
                  total: {$ref: "#/components/schemas/Total"}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
    post:
      operationId: addWorkspace
      summary: Add a workspace
      x-check-exceptions: &loaded
        positive_data_acceptance:
          reason: What it names must exist, and its ids, keys and times are checked as in a fixtures file.
          reply: '^400 .*"((no|the sandbox has no) )?(workspace|agent|knowledge.base|document|conversation)[ :;]'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewWorkspace"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Added"}}}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/evoai/agents:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: readAgents
      summary: List all agents
      x-stored-data: Agents
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/brief"
      responses:
        "200":
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StoredAgent"}}
                  total: {$ref: "#/components/schemas/Total"}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
    post:
      operationId: addAgent
      summary: Add an agent
      x-check-exceptions: *loaded
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewAgent"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Added"}}}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/evoai/knowledge-bases:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: readKnowledgeBases
      summary: List a workspace's knowledge bases
      x-stored-data: Knowledge bases
      x-check-exceptions: &named
        positive_data_acceptance:
          reason: What it names must exist in the sandbox.
          reply: '^400 .*"(no|the sandbox has no) (workspace|agent|knowledge base|document)'
      parameters:
        - $ref: "#/components/parameters/workspace"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/brief"
        - $ref: "#/components/parameters/all"
        - $ref: "control.yaml#/components/parameters/newest"
      responses:
        "200":
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StoredKnowledgeBase"}}
                  total: {$ref: "#/components/schemas/Total"}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
    post:
      operationId: addKnowledgeBase
      summary: Add a knowledge base
      x-check-exceptions: *loaded
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewKnowledgeBase"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Added"}}}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/evoai/documents:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: readDocuments
      summary: List documents, with their text, bytes and chunks
      x-stored-data: Documents
      x-check-exceptions: *named
      parameters:
        - $ref: "#/components/parameters/workspace"
        - $ref: "#/components/parameters/knowledge_base"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/brief"
        - $ref: "#/components/parameters/all"
        - $ref: "control.yaml#/components/parameters/newest"
      responses:
        "200":
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StoredDocument"}}
                  total: {$ref: "#/components/schemas/Total"}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
    post:
      operationId: addDocument
      summary: Add a document, already indexed
      x-check-exceptions: *loaded
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewDocument"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Added"}}}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/evoai/conversations:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: readConversations
      summary: List an agent's conversations, with their messages
      x-stored-data: Conversations
      x-check-exceptions: *named
      parameters:
        - $ref: "#/components/parameters/agent"
        - $ref: "#/components/parameters/user"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/brief"
        - $ref: "#/components/parameters/all"
        - $ref: "control.yaml#/components/parameters/newest"
      responses:
        "200":
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StoredConversation"}}
                  total: {$ref: "#/components/schemas/Total"}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
    post:
      operationId: addConversation
      summary: Add a conversation
      x-check-exceptions: *loaded
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewConversation"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Added"}}}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/evoai/files:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: readFiles
      summary: List the files that were uploaded for an agent's chats
      x-stored-data: Files
      x-check-exceptions: *named
      parameters:
        - $ref: "#/components/parameters/agent"
        - $ref: "#/components/parameters/user"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/brief"
        - $ref: "#/components/parameters/all"
        - $ref: "control.yaml#/components/parameters/newest"
      responses:
        "200":
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StoredFile"}}
                  total: {$ref: "#/components/schemas/Total"}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
  /sandboxes/{sandbox}/evoai/tags:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: readTags
      summary: List a workspace's tags
      x-stored-data: Tags
      x-check-exceptions: *named
      parameters:
        - $ref: "#/components/parameters/workspace"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/brief"
        - $ref: "#/components/parameters/all"
        - $ref: "control.yaml#/components/parameters/newest"
      responses:
        "200":
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StoredTag"}}
                  total: {$ref: "#/components/schemas/Total"}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
  /sandboxes/{sandbox}/evoai/feedback:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: readFeedback
      summary: List the feedback on an agent's messages
      x-stored-data: Feedback
      x-check-exceptions: *named
      parameters:
        - $ref: "#/components/parameters/agent"
        - $ref: "#/components/parameters/user"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/brief"
        - $ref: "#/components/parameters/all"
        - $ref: "control.yaml#/components/parameters/newest"
      responses:
        "200":
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StoredFeedback"}}
                  total: {$ref: "#/components/schemas/Total"}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
  /sandboxes/{sandbox}/evoai/spent:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: readSpent
      summary: Say what a workspace has spent, as one item
      x-stored-data: Spent
      x-check-exceptions: *named
      parameters:
        - $ref: "#/components/parameters/workspace"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/brief"
        - $ref: "#/components/parameters/all"
        - $ref: "control.yaml#/components/parameters/newest"
      responses:
        "200":
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Spent"}}
                  total: {$ref: "#/components/schemas/Total"}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
  /sandboxes/{sandbox}/evoai/replies:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    post:
      operationId: scriptReply
      summary: Script an agent's reply
      x-check-exceptions: *named
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewReply"}}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/evoai/responses:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    post:
      operationId: scriptResponse
      summary: Script the response of a vendor's operation that is not bound to the model
      x-check-exceptions:
        positive_data_acceptance:
          reason: The operation must be an unbound one, and the response must fit its schema.
          reply: '^400 .*(unknown operation|is served by the model|the contract does not allow)'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewResponse"}}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/evoai/api:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    put:
      operationId: setApi
      summary: Switch an agent's or a knowledge base's API on or off
      x-check-exceptions: *named
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ApiSwitch"}}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/evoai/plan:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    put:
      operationId: setPlan
      summary: Replace a workspace's plan
      x-check-exceptions: *named
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PlanChange"}}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/evoai/indexing:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    put:
      operationId: setIndexing
      summary: Choose how long indexing takes, and whether it fails
      x-check-exceptions: *named
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/IndexingChange"}}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}

components:
  parameters:
    workspace: {name: workspace, in: query, x-choices: readWorkspaces, schema: {$ref: "#/components/schemas/Reference"}}
    agent: {name: agent, in: query, x-choices: readAgents, schema: {$ref: "#/components/schemas/Reference"}}
    knowledge_base: {name: knowledge_base, in: query, description: A name or an id. Left out means all., schema: {type: string}}
    all: {name: all, in: query, description: "With no workspace or agent named, list those of every one and not only of the first. Each item then names what holds it.", schema: {type: boolean}}
    user: {name: user, in: query, description: Left out means all., schema: {type: string}}
    id: {name: id, in: query, description: Only the item with this id., schema: {type: string, format: uuid}}
    offset: {name: offset, in: query, description: So many of the oldest are passed over., schema: {$ref: "evoai-fixtures.yaml#/$defs/Count"}}
    limit: {name: limit, in: query, description: Left out means all., schema: {$ref: "evoai-fixtures.yaml#/$defs/Count"}}
    brief: {name: brief, in: query, description: "Leave out text, bytes, chunks and messages.", schema: {type: boolean}}

  schemas:
    Total: {type: integer, minimum: 0, description: How many there are before offset and limit apply.}
    Id: {type: string, format: uuid}
    Time: {type: string, format: date-time}
    Count: {type: integer, minimum: 0}
    Extra: {type: object, description: "Fields that only a vendor's contract has, by their dotted names."}
    Bytes: {type: [string, "null"], contentEncoding: base64, description: What was uploaded.}
    StoredWorkspace:
      type: object
      required: [id, name, plan]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        plan: {$ref: "evoai-fixtures.yaml#/$defs/Plan"}
    StoredAgent:
      type: object
      required: [id, name, workspace, description, api_enabled]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        workspace: {type: string, description: Its name.}
        description: {type: string}
        api_enabled: {type: boolean}
        extra: {$ref: "#/components/schemas/Extra"}
    StoredTag:
      type: object
      required: [id, name]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        extra: {$ref: "#/components/schemas/Extra"}
    StoredKnowledgeBase:
      type: object
      required: [id, name, description, api_enabled, document_count, word_count, tags, retrieval, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        description: {type: string}
        api_enabled: {type: boolean}
        document_count: {$ref: "#/components/schemas/Count"}
        word_count: {$ref: "#/components/schemas/Count"}
        tags: {type: array, items: {$ref: "#/components/schemas/StoredTag"}}
        retrieval: {$ref: "evoai-fixtures.yaml#/$defs/Retrieval"}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        extra: {$ref: "#/components/schemas/Extra"}
    StoredDocument:
      type: object
      required: [id, name, knowledge_base_id, source, indexing_status, error, enabled, size, word_count, chunk_count, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        knowledge_base_id: {$ref: "#/components/schemas/Id"}
        source: {enum: [text, file]}
        indexing_status: {enum: [waiting, indexing, completed, error]}
        error: {type: [string, "null"]}
        enabled: {type: boolean}
        size: {$ref: "#/components/schemas/Count"}
        word_count: {$ref: "#/components/schemas/Count"}
        chunk_count: {$ref: "#/components/schemas/Count"}
        text: {type: [string, "null"], description: As it was sent. An upload that is not text has none.}
        content_base64: {$ref: "#/components/schemas/Bytes"}
        chunks: {type: array, items: {$ref: "#/components/schemas/StoredChunk"}}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        extra: {$ref: "#/components/schemas/Extra"}
    StoredChunk:
      type: object
      required: [id, document_id, position, content, keywords, word_count, enabled, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        document_id: {$ref: "#/components/schemas/Id"}
        position: {$ref: "#/components/schemas/Count"}
        content: {type: string}
        keywords: {type: array, items: {type: string}}
        word_count: {$ref: "#/components/schemas/Count"}
        enabled: {type: boolean}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        extra: {$ref: "#/components/schemas/Extra"}
    StoredConversation:
      type: object
      required: [id, user, name, inputs, message_count, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        user: {type: string}
        name: {type: string}
        inputs: {type: object}
        message_count: {$ref: "#/components/schemas/Count"}
        messages: {type: array, items: {$ref: "#/components/schemas/StoredMessage"}}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        extra: {$ref: "#/components/schemas/Extra"}
    StoredMessage:
      type: object
      required: [id, conversation_id, query, answer, status, inputs, files, feedback, sources, usage, created_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        conversation_id: {$ref: "#/components/schemas/Id"}
        query: {type: string}
        answer: {type: string}
        status: {enum: [completed, stopped, error]}
        inputs: {type: object}
        files: {type: array, items: {$ref: "#/components/schemas/StoredFile"}}
        feedback: {anyOf: [{$ref: "#/components/schemas/StoredFeedback"}, {type: "null"}]}
        sources: {type: array, items: {$ref: "evoai-fixtures.yaml#/$defs/Source"}}
        usage: {type: object, additionalProperties: {$ref: "#/components/schemas/Count"}}
        created_at: {$ref: "#/components/schemas/Time"}
        extra: {$ref: "#/components/schemas/Extra"}
    StoredFile:
      type: object
      required: [id, user, name, size, extension, mime_type, created_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        user: {type: string}
        name: {type: string}
        size: {$ref: "#/components/schemas/Count"}
        extension: {type: string}
        mime_type: {type: string}
        content_base64: {$ref: "#/components/schemas/Bytes"}
        created_at: {$ref: "#/components/schemas/Time"}
        extra: {$ref: "#/components/schemas/Extra"}
    StoredFeedback:
      type: object
      required: [id, user, rating, content, message_id, conversation_id, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        user: {type: string}
        rating: {enum: [like, dislike]}
        content: {type: string}
        message_id: {$ref: "#/components/schemas/Id"}
        conversation_id: {$ref: "#/components/schemas/Id"}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        extra: {$ref: "#/components/schemas/Extra"}
    Spent:
      type: object
      required: [id, name, chat_runs, knowledge_writes, credits, concurrent_chats, documents, storage_bytes, plan]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        chat_runs: {$ref: "#/components/schemas/Count"}
        knowledge_writes: {$ref: "#/components/schemas/Count"}
        credits: {$ref: "#/components/schemas/Count"}
        concurrent_chats: {$ref: "#/components/schemas/Count"}
        documents: {$ref: "#/components/schemas/Count"}
        storage_bytes: {$ref: "#/components/schemas/Count"}
        plan: {$ref: "evoai-fixtures.yaml#/$defs/Plan"}
    Access:
      type: object
      required: [url, agent_key, kb_key]
      properties:
        url: {type: string}
        agent_key: {type: [string, "null"]}
        kb_key: {type: [string, "null"]}
    Reference: {type: string, description: "A name, an id or a key. Left out means the first."}
    Optional: {type: boolean, description: The verdict does not require it to be used.}
    Added:
      type: object
      required: [id]
      properties:
        id: {type: string, format: uuid}
        key: {type: string, description: Of a workspace or an agent. One is made up if none was given.}
    NewWorkspace:
      type: object
      additionalProperties: false
      required: [workspace]
      properties:
        workspace: {$ref: "evoai-fixtures.yaml#/$defs/Workspace"}
      examples: [{workspace: {name: second}}]
    NewAgent:
      type: object
      additionalProperties: false
      required: [agent]
      properties:
        workspace: {$ref: "#/components/schemas/Reference"}
        agent: {$ref: "evoai-fixtures.yaml#/$defs/Agent"}
      examples: [{agent: {name: Sales}}]
    NewKnowledgeBase:
      type: object
      additionalProperties: false
      required: [knowledge_base]
      properties:
        workspace: {$ref: "#/components/schemas/Reference"}
        knowledge_base: {$ref: "evoai-fixtures.yaml#/$defs/KnowledgeBase"}
      examples: [{knowledge_base: {name: Prices}}]
    NewDocument:
      type: object
      additionalProperties: false
      required: [knowledge_base, document]
      properties:
        workspace: {$ref: "#/components/schemas/Reference"}
        knowledge_base: {type: string, description: A name or an id.}
        document: {$ref: "evoai-fixtures.yaml#/$defs/Document"}
      examples: [{knowledge_base: FAQ, document: {name: prices.md, text: Доставка бесплатна.}}]
    NewConversation:
      type: object
      additionalProperties: false
      required: [conversation]
      properties:
        agent: {$ref: "#/components/schemas/Reference"}
        conversation: {$ref: "evoai-fixtures.yaml#/$defs/Conversation"}
      examples: [{conversation: {user: anna, messages: [{query: Привет, answer: Здравствуйте}]}}]
    NewReply:
      type: object
      additionalProperties: false
      required: [reply]
      properties:
        agent: {$ref: "#/components/schemas/Reference"}
        reply:
          type: object
          additionalProperties: false
          required: [answer]
          properties:
            contains: {$ref: "evoai-fixtures.yaml#/$defs/Reply/properties/contains"}
            answer: {type: string}
            seconds: {$ref: "evoai-fixtures.yaml#/$defs/Seconds"}
            times: {$ref: "evoai-fixtures.yaml#/$defs/Times"}
            sources:
              type: array
              maxItems: 100
              items:
                title: Source
                type: [string, object]
                description: A stored document's name or id, or a source as in a fixtures file.
                additionalProperties: false
                minProperties: 1
                properties: {$ref: "evoai-fixtures.yaml#/$defs/ReplySource/properties"}
        optional: {$ref: "#/components/schemas/Optional"}
      examples: [{reply: {contains: цена, answer: Сто рублей.}}]
    NewResponse:
      type: object
      additionalProperties: false
      required: ["on"]
      properties:
        "on": {type: string, description: "An operationId, or a method and a path."}
        json: {description: Left out for a response without a body.}
        times: {$ref: "evoai-fixtures.yaml#/$defs/Times"}
        optional: {$ref: "#/components/schemas/Optional"}
      examples: [{"on": GET /v1/bot/limits, json: {credits_left: 7}}]
    ApiSwitch:
      type: object
      additionalProperties: false
      required: [enabled]
      properties:
        enabled: {type: boolean}
        agent: {$ref: "#/components/schemas/Reference"}
        workspace: {$ref: "#/components/schemas/Reference"}
        knowledge_base: {type: string, description: A name or an id. Without it the agent is switched.}
      not: {required: [agent, knowledge_base]}
      dependentRequired: {workspace: [knowledge_base]}
      examples: [{enabled: true}]
    PlanChange:
      type: object
      additionalProperties: false
      required: [plan]
      properties:
        workspace: {$ref: "#/components/schemas/Reference"}
        plan: {$ref: "evoai-fixtures.yaml#/$defs/Plan"}
      examples: [{plan: {documents: 10}}]
    IndexingChange:
      type: object
      additionalProperties: false
      required: [indexing]
      properties:
        workspace: {$ref: "#/components/schemas/Reference"}
        indexing: {$ref: "evoai-fixtures.yaml#/$defs/Indexing"}
        optional: {$ref: "#/components/schemas/Optional"}
      examples: [{indexing: {seconds: 30}}]
