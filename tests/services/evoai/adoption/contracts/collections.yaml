openapi: 3.0.3
info:
  title: EvoAI, as another author might describe it
  version: "1"
  description: >-
    Model-written for tests; not the vendor's file. Its habits: camelCase, data envelopes, offsets, flat paths,
    PUT for updates, allOf, a recursive schema and described stream events.
servers:
  - url: "https://{region}.example.invalid/api/{version}"
    variables: {region: {default: eu}, version: {default: v1}}
security: [bearer: []]
paths:
  /assistant:
    get:
      operationId: describeAssistant
      responses:
        200: {description: OK, content: {application/json: {schema: {properties: {data: {$ref: "#/components/schemas/Assistant"}}}}}}
  /chat:
    post:
      operationId: ask
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [prompt, endUserId]
              properties:
                prompt: {type: string, minLength: 1, maxLength: 2000}
                endUserId: {$ref: "#/components/schemas/UserId"}
                threadId: {type: string, format: uuid, nullable: true}
                delivery: {type: string, enum: [sync, sse], default: sync}
                attachments:
                  type: array
                  items: {type: object, required: [uploadId], properties: {uploadId: {$ref: "#/components/schemas/Id"}}}
                clientTrace: {type: string, maxLength: 64}
      responses:
        200:
          description: OK
          content:
            application/json: {schema: {$ref: "#/components/schemas/OneTurn"}}
            text/event-stream: {schema: {$ref: "#/components/schemas/Event"}}
        4XX: {$ref: "#/components/responses/Problem"}
  /turns/{turnId}/cancel:
    post:
      operationId: cancelTurn
      parameters: [{name: turnId, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}]
      responses: {204: {description: Cancelled}}
  /threads:
    get:
      operationId: findThreads
      parameters:
        - {name: endUserId, in: query, required: true, schema: {$ref: "#/components/schemas/UserId"}}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/pageSize"}
      responses:
        200:
          description: OK
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Scrolled"
                  - {required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Thread"}}}}
  /threads/{threadId}:
    parameters: [{name: threadId, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}]
    put:
      operationId: renameThread
      requestBody:
        required: true
        content: {application/json: {schema: {required: [subject], properties: {subject: {type: string, maxLength: 300}}}}}
      responses:
        200: {description: OK, content: {application/json: {schema: {properties: {data: {$ref: "#/components/schemas/Thread"}}}}}}
    delete:
      operationId: dropThread
      responses: {204: {description: Gone}}
  /turns:
    get:
      operationId: findTurns
      parameters:
        - {name: threadId, in: query, required: true, schema: {$ref: "#/components/schemas/Id"}}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/pageSize"}
      responses:
        200:
          description: OK
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Scrolled"
                  - {required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Turn"}}}}
  /reactions:
    post:
      operationId: react
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [turnId, vote]
              properties:
                turnId: {$ref: "#/components/schemas/Id"}
                vote: {$ref: "#/components/schemas/Vote"}
                note: {type: string}
      responses:
        201: {description: Created, content: {application/json: {schema: {properties: {data: {$ref: "#/components/schemas/Reaction"}}}}}}
    get:
      operationId: findReactions
      parameters:
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/pageSize"}
        - {name: vote, in: query, schema: {$ref: "#/components/schemas/Vote"}}
      responses:
        200:
          description: OK
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Counted"
                  - {required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Reaction"}}}}
  /uploads:
    post:
      operationId: upload
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              required: [blob, endUserId]
              properties: {blob: {type: string, format: binary}, endUserId: {$ref: "#/components/schemas/UserId"}}
      responses:
        201:
          description: Created
          content:
            application/json:
              schema:
                properties:
                  data:
                    required: [id, fileName, sizeBytes]
                    properties: {id: {$ref: "#/components/schemas/Id"}, fileName: {type: string}, sizeBytes: {type: integer}}
        413: {$ref: "#/components/responses/Problem"}
        415: {description: "`unsupported_format`: the extension is not allowed"}
  /collections:
    get:
      operationId: findCollections
      parameters:
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/pageSize"}
        - {name: q, in: query, schema: {type: string}}
        - {name: sortBy, in: query, schema: {type: string, enum: [title, createdAt]}}
      responses:
        200:
          description: OK
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Counted"
                  - {required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Collection"}}}}
    post:
      operationId: newCollection
      requestBody:
        required: true
        content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/CollectionFields"}, {required: [title]}]}}}
      responses:
        201: {$ref: "#/components/responses/OneCollection"}
        409: {description: "duplicate_title: another collection has this title"}
  /collections/{collectionId}:
    parameters: [{name: collectionId, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}]
    get:
      operationId: readCollection
      responses: {200: {$ref: "#/components/responses/OneCollection"}}
    put:
      operationId: editCollection
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CollectionFields"}}}}
      responses: {200: {$ref: "#/components/responses/OneCollection"}}
    delete:
      operationId: dropCollection
      responses: {204: {description: Gone}}
  /collections/{collectionId}/query:
    post:
      operationId: queryCollection
      parameters: [{name: collectionId, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [text]
              properties: {text: {type: string}, filter: {$ref: "#/components/schemas/Filter"}}
      responses:
        200:
          description: OK
          content:
            application/json:
              schema: {required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Citation"}}}}
  /documents:
    get:
      operationId: findDocuments
      parameters:
        - {name: collectionId, in: query, required: true, schema: {$ref: "#/components/schemas/Id"}}
        - {name: state, in: query, schema: {$ref: "#/components/schemas/State"}}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/pageSize"}
      responses:
        200:
          description: OK
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Counted"
                  - {required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Document"}}}}
    post:
      operationId: newDocument
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [collectionId, title, body]
              properties:
                collectionId: {$ref: "#/components/schemas/Id"}
                title: {type: string}
                body: {type: string}
                splitting:
                  properties:
                    delimiter: {type: string}
                    maxLength: {type: integer, minimum: 1, maximum: 9000}
                    overlap: {type: integer, minimum: 0}
                metadata: {type: object, additionalProperties: {type: string}}
          multipart/form-data:
            schema:
              required: [collectionId, blob]
              properties: {collectionId: {$ref: "#/components/schemas/Id"}, blob: {type: string, format: binary}}
      responses: {201: {$ref: "#/components/responses/OneDocument"}}
  /documents/{documentId}:
    parameters: [{name: documentId, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}]
    get:
      operationId: readDocument
      responses: {200: {$ref: "#/components/responses/OneDocument"}}
    patch:
      operationId: editDocument
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema: {properties: {title: {type: string, nullable: true}, isActive: {type: boolean}}}
      responses: {200: {$ref: "#/components/responses/OneDocument"}}
    delete:
      operationId: dropDocument
      responses: {204: {description: Gone}}
  /documents/{documentId}/passages:
    parameters: [{name: documentId, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}]
    get:
      operationId: findPassages
      parameters: [{$ref: "#/components/parameters/offset"}, {$ref: "#/components/parameters/pageSize"}]
      responses:
        200:
          description: OK
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Counted"
                  - {required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Passage"}}}}
    post:
      operationId: newPassage
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Passage"}}}}
      responses:
        201: {description: Created, content: {application/json: {schema: {properties: {data: {$ref: "#/components/schemas/Passage"}}}}}}
        409: {description: "still_indexing"}
  /passages/{passageId}:
    delete:
      operationId: dropPassage
      parameters: [{name: passageId, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}]
      responses: {204: {description: Gone}}
  /webhooks:
    post:
      operationId: newWebhook
      requestBody:
        required: true
        content: {application/json: {schema: {required: [name], properties: {name: {type: string}, url: {type: string}}}}}
      responses:
        201:
          description: Created
          content: {application/json: {schema: {properties: {id: {$ref: "#/components/schemas/Id"}, name: {type: string}}}}}
  /webhooks/{webhookId}:
    delete:
      operationId: dropWebhook
      parameters: [{name: webhookId, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}]
      responses: {204: {description: Gone}}

components:
  securitySchemes: {bearer: {type: http, scheme: bearer}}
  parameters:
    offset: {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
    pageSize: {name: pageSize, in: query, schema: {type: integer, minimum: 0, exclusiveMinimum: true, maximum: 200, default: 10}}
    after: {name: after, in: query, schema: {type: string}}
  responses:
    Problem:
      description: The request failed
      content:
        application/json:
          schema:
            required: [error, requestId]
            properties:
              requestId: {type: string, example: req-1}
              error: {required: [code], properties: {code: {type: string}, message: {type: string}, details: {type: object}}}
    OneCollection: {description: OK, content: {application/json: {schema: {properties: {data: {$ref: "#/components/schemas/Collection"}}}}}}
    OneDocument: {description: OK, content: {application/json: {schema: {properties: {data: {$ref: "#/components/schemas/Document"}}}}}}
  schemas:
    Id: {type: string, format: uuid}
    UserId: {type: string, minLength: 1}
    Vote: {type: string, enum: [UP, DOWN, NEUTRAL]}
    State: {type: string, enum: [PENDING, PROCESSING, READY, FAILED]}
    Stamped:
      required: [id, createdAt]
      properties:
        id: {type: string, format: uuid, readOnly: true}
        createdAt: {type: string, format: date-time, readOnly: true}
        modifiedAt: {type: string, format: date-time, readOnly: true}
    Counted:
      required: [meta]
      properties:
        meta:
          required: [totalCount, offset, hasNext]
          properties: {totalCount: {type: integer}, offset: {type: integer}, hasNext: {type: boolean}}
    Scrolled:
      required: [meta]
      properties: {meta: {required: [hasNext], properties: {hasNext: {type: boolean}, nextAfter: {type: string}}}}
    Filter:
      type: object
      properties: {field: {type: string}, anyOf: {type: array, items: {$ref: "#/components/schemas/Filter"}}}
    Assistant:
      required: [id, displayName, welcomeMessage, model]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        displayName: {type: string}
        welcomeMessage: {type: string}
        model: {type: string, default: evo-large}
    Thread:
      allOf:
        - $ref: "#/components/schemas/Stamped"
        - required: [subject, endUserId, turnCount]
          properties: {subject: {type: string}, endUserId: {type: string}, turnCount: {type: integer}}
    Citation:
      required: [passageId, excerpt, relevance]
      properties: {passageId: {$ref: "#/components/schemas/Id"}, excerpt: {type: string}, relevance: {type: number}}
    Turn:
      allOf:
        - $ref: "#/components/schemas/Stamped"
        - required: [threadId, prompt, reply, citations]
          properties:
            threadId: {$ref: "#/components/schemas/Id"}
            prompt: {type: string}
            reply: {type: string}
            citations: {type: array, items: {$ref: "#/components/schemas/Citation"}}
            tokens: {properties: {input: {type: integer}, output: {type: integer}}}
            vote: {allOf: [{$ref: "#/components/schemas/Vote"}], nullable: true}
            clientTrace: {type: string}
    OneTurn: {required: [data], properties: {data: {$ref: "#/components/schemas/Turn"}}}
    Event:
      oneOf:
        - required: [type, turnId, delta]
          properties: {type: {type: string, enum: [delta]}, turnId: {$ref: "#/components/schemas/Id"}, delta: {type: string}}
        - required: [type, threadId]
          properties: {type: {type: string, enum: [done]}, threadId: {$ref: "#/components/schemas/Id"}}
        - required: [type, code]
          properties: {type: {type: string, enum: [failure]}, code: {type: string}}
    Reaction:
      required: [turnId, vote]
      properties: {turnId: {$ref: "#/components/schemas/Id"}, vote: {$ref: "#/components/schemas/Vote"}, note: {type: string}}
    CollectionFields:
      type: object
      properties:
        title: {type: string, minLength: 1, maxLength: 120}
        summary: {type: string}
        colour: {type: string, enum: [red, green], default: green}
        search:
          type: object
          properties:
            maxResults: {type: integer, minimum: 1, maximum: 50, default: 5}
            minScore: {type: number, nullable: true}
            rerank: {type: boolean}
    Collection:
      allOf:
        - $ref: "#/components/schemas/Stamped"
        - $ref: "#/components/schemas/CollectionFields"
        - required: [title, numDocuments, owner, shard]
          properties:
            numDocuments: {type: integer}
            shard: {type: integer, minimum: 3}
            owner: {required: [name], properties: {name: {type: string, example: Operations}}}
            parent: {$ref: "#/components/schemas/Collection"}
    Document:
      allOf:
        - $ref: "#/components/schemas/Stamped"
        - required: [collectionId, title, state, isActive]
          properties:
            collectionId: {$ref: "#/components/schemas/Id"}
            title: {type: string}
            state: {$ref: "#/components/schemas/State"}
            failureReason: {type: string}
            isActive: {type: boolean}
            passageCount: {type: integer}
            metadata: {type: object, additionalProperties: {type: string}}
    Passage:
      allOf:
        - $ref: "#/components/schemas/Stamped"
        - required: [text]
          properties: {text: {type: string}, ordinal: {type: integer, readOnly: true}}
