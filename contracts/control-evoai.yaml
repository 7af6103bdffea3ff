# The EvoAI part of control.yaml. What is added has the same shape as in a fixtures file.
paths:
  /sandboxes/{sandbox}/evoai/workspaces:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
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
  /sandboxes/{sandbox}/evoai/replies:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    post:
      operationId: scriptReply
      summary: Script an agent's reply
      x-check-exceptions: &named
        positive_data_acceptance:
          reason: What it names must exist in the sandbox.
          reply: '^400 .*"(no|the sandbox has no) (workspace|agent|knowledge base|document)'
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
  schemas:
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
      examples: [{indexing: {seconds: 30}}]
