# The Jevalan part of control.yaml. Rules have the same shape as in a fixtures file.
paths:
  /sandboxes/{sandbox}/jevalan/decisions:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: listDecisions
      summary: List each run of a flow, oldest first, with why each node took its port
      x-stored-data: Decisions
      x-check-exceptions:
        positive_data_acceptance:
          reason: The flow must be known to the sandbox.
          reply: '^400 .*there is no flow'
      parameters:
        - {name: flow, in: query, schema: {type: string}, example: ticket-triage}
        - {$ref: "control.yaml#/components/parameters/newest"}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total, dropped]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Decision"}}
                  total: {type: integer, minimum: 0}
                  dropped: {type: integer, minimum: 0, description: "How many runs the journal has lost. Above 0, the list is partial."}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
  /sandboxes/{sandbox}/jevalan/flows:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: listStoredFlows
      summary: List the flows, valid or not
      x-stored-data: Flows
      parameters:
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StoredFlow"}}
                  total: {type: integer, minimum: 0}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
  /sandboxes/{sandbox}/jevalan/signals:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: listStoredSignals
      summary: List the signals, valid or not
      x-stored-data: Signals
      parameters:
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StoredFile"}}
                  total: {type: integer, minimum: 0}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
  /sandboxes/{sandbox}/jevalan/capabilities:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: listStoredCapabilities
      summary: List the capabilities, valid or not
      x-stored-data: Capabilities
      parameters:
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/StoredCapability"}}
                  total: {type: integer, minimum: 0}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
  /sandboxes/{sandbox}/jevalan/targets:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: listTargets
      summary: List the backends and providers
      x-stored-data: Backends and providers
      parameters:
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/TargetState"}}
                  total: {type: integer, minimum: 0}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
  /sandboxes/{sandbox}/jevalan/answers:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: listScriptedAnswers
      summary: List the scripted answers, in the order in which they are tried
      x-stored-data: Scripted answers
      parameters:
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/UsedRule"}}
                  total: {type: integer, minimum: 0}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
    post:
      operationId: scriptAnswer
      summary: Script what simulated backends say to a question
      x-check-exceptions: &target
        positive_data_acceptance:
          reason: The backend or provider must exist in the sandbox.
          reply: '^400 .* is not a backend'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "jevalan-fixtures.yaml#/$defs/Answer"}
            example: {question: destructive, answer: 0.97}
      responses:
        "204": {description: Done.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/jevalan/replies:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    get:
      operationId: listTargetReplies
      summary: List the scripted replies, in the order in which they are tried
      x-stored-data: Scripted replies
      parameters:
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/UsedRule"}}
                  total: {type: integer, minimum: 0}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
    post:
      operationId: scriptTargetReply
      summary: Script a whole reply of a backend or provider
      x-check-exceptions:
        positive_data_acceptance:
          reason: The target must exist in the sandbox, and the fields must suit its kind.
          reply: '^400 .*( is not a backend|reply has )'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "jevalan-fixtures.yaml#/$defs/Reply"}
            example: {target: ollama, status: 503, times: 1}
      responses:
        "204": {description: Done.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/jevalan/targets/{target}:
    parameters:
      - {$ref: "control.yaml#/components/parameters/sandbox"}
      - {$ref: "#/components/parameters/target"}
    patch:
      operationId: changeTarget
      summary: Take a backend or provider down, bring it up, or set its latency
      x-check-exceptions: *target
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              minProperties: 1
              additionalProperties: false
              properties:
                down: {type: boolean}
                latency_ms: {$ref: "jevalan-fixtures.yaml#/$defs/Latency"}
                optional: {$ref: "jevalan-fixtures.yaml#/$defs/Optional"}
            example: {down: true}
      responses:
        "204": {description: Done.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
  /sandboxes/{sandbox}/jevalan/targets/{target}/received:
    parameters:
      - {$ref: "control.yaml#/components/parameters/sandbox"}
      - {$ref: "#/components/parameters/target"}
    get:
      operationId: listReceived
      summary: Read the exact bytes that a backend or provider received
      x-check-exceptions: *target
      responses:
        "200":
          description: The latest request bodies, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [bodies, dropped]
                additionalProperties: false
                properties:
                  bodies: {type: array, items: {type: string, contentEncoding: base64}}
                  dropped: {type: integer, minimum: 0, description: How many earlier ones are no longer kept.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
  /sandboxes/{sandbox}/jevalan/token:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    put:
      operationId: setToken
      summary: Require a token, or with null stop requiring one
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [token]
              additionalProperties: false
              properties:
                token: {$ref: "jevalan-fixtures.yaml#/$defs/Token", type: [string, "null"]}
            example: {token: secret}
      responses:
        "204": {description: Done.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
  /sandboxes/{sandbox}/jevalan/files/{kind}/{name}:
    parameters:
      - {$ref: "control.yaml#/components/parameters/sandbox"}
      - {name: kind, in: path, required: true, schema: {type: string, enum: [flows, signals, capabilities]}, example: signals}
      - {name: name, in: path, required: true, schema: {type: string, minLength: 1, maxLength: 255}, example: spam}
    put:
      operationId: putFile
      summary: Add or replace a flow, signal or capability, as if its file were saved
      x-check-exceptions:
        positive_data_acceptance:
          reason: No schema can say which texts are valid.
          reply: '^400 .*(set allow_invalid|schemas go only)'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              additionalProperties: false
              properties:
                text: {$ref: "jevalan-fixtures.yaml#/$defs/Text"}
                schemas: {$ref: "jevalan-fixtures.yaml#/$defs/Files", description: "What a capability names with `$file`."}
                allow_invalid: {type: boolean, description: "List an invalid file as the daemon does, instead of refusing it."}
            example: {text: "{type: noul, instructions: Is it junk}"}
      responses:
        "204": {description: Done.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}
        "507": {$ref: "control.yaml#/components/responses/Full"}
    delete:
      operationId: deleteFile
      summary: Delete a flow, signal or capability
      x-check-exceptions:
        positive_data_acceptance:
          reason: It must exist in the sandbox.
          reply: '^400 .*there is no '
      responses:
        "204": {description: Done.}
        "400": {$ref: "control.yaml#/components/responses/BadInput"}
        "401": {$ref: "control.yaml#/components/responses/NoToken"}
        "403": {$ref: "control.yaml#/components/responses/Foreign"}
        "404": {$ref: "control.yaml#/components/responses/NotFound"}

components:
  parameters:
    target: {name: target, in: path, required: true, schema: {$ref: "jevalan-fixtures.yaml#/$defs/Target"}, example: ollama}
    offset: {name: offset, in: query, schema: {type: integer, minimum: 0}, description: How many items to skip.}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1}, description: "The most items to give. By default, all."}
  schemas:
    Decision:
      type: object
      description: One run of a flow. It has an `outcome`, or else an `error`.
      required: [flow, outcome, data, path, error, output, input, via, capability, trace_id, request]
      properties:
        flow: {type: string}
        outcome: {type: [string, "null"]}
        data: {description: "The output's data, with its references filled in."}
        path: {type: array, items: {$ref: "#/components/schemas/DecisionStep"}}
        error: {type: [string, "null"]}
        output: {type: [string, "null"], description: The name of the output that the run reached.}
        input: {description: What the flow was given.}
        via: {type: string, enum: [decide, hub, draft]}
        capability: {type: [string, "null"]}
        trace_id: {type: string}
        request: {type: integer, description: The request's number in the journal.}
    DecisionStep:
      type: object
      required: [node, type, port, target, reason, answer, confidence, backend, model, duration_ms]
      properties:
        node: {type: string}
        type: {type: string, enum: [rule, noul, choice, score, batch]}
        port: {type: string}
        target: {type: [string, "null"], description: "The next node or the output, or null if the run failed here."}
        reason: {type: string, examples: ["destructive: 0.97 ≥ 0.8, true"]}
        answer: {description: Null if the node failed.}
        confidence: {type: [number, "null"]}
        backend: {type: string}
        model: {type: string}
        duration_ms: {type: integer}
    StoredFile:
      type: object
      required: [name, invalid, text]
      properties:
        name: {type: string}
        invalid: {type: [string, "null"], description: Why the daemon would not load it.}
        text: {type: [string, "null"], description: "After a bad edit, the text that still serves."}
    StoredFlow:
      allOf: [{$ref: "#/components/schemas/StoredFile"}]
      required: [description, graph]
      properties:
        description: {type: [string, "null"]}
        graph:
          type: [object, "null"]
          description: The `start`, the `nodes` with their `ports`, and the `outputs`.
          required: [start, nodes, outputs]
    StoredCapability:
      allOf: [{$ref: "#/components/schemas/StoredFile"}]
      required: [version, provider, flow]
      properties:
        version: {type: [string, "null"]}
        provider: {type: [string, "null"]}
        flow: {type: [string, "null"]}
    TargetState:
      type: object
      required: [name, kind, down, latency_ms, forwarded]
      properties:
        name: {type: string}
        kind: {type: string, enum: [backend, http, exec]}
        down: {type: boolean}
        latency_ms: {type: integer}
        forwarded: {type: boolean}
    UsedRule:
      type: object
      description: A rule as it was scripted, and how often it has applied.
      required: [used]
      properties: {used: {type: integer, minimum: 0}}
    Access:
      type: object
      required: [url, token]
      properties:
        url: {type: string}
        token: {type: [string, "null"], format: password}
