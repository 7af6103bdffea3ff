openapi: 3.1.0
info:
  title: Jevalan daemon
  version: 0.1.0
  description: |
    The HTTP API of the Jevalan daemon, from its published page (`x-basis: documented`) and its source code (`source`).
    The daemon itself was not run.

    JSON replies are compact, with sorted keys. The request's `Content-Type` and unknown keys are ignored. A token is
    needed only when one is configured. An unknown path gets an empty 404, and a wrong method an empty 405 with `Allow`.
    `x-errors` names each error, for faults and coverage. `x-check-exceptions` gives the schemathesis checks that cannot
    hold for an operation, and why. `x-kind` is the kind of object that an operation is about, `x-action` is what it
    does to it, and `x-paid` marks one that can call a model or a provider.
security: [{bearer: []}, {}]

paths:
  /healthz:
    get:
      operationId: health
      summary: Check that the daemon is up
      x-kind: daemon
      x-action: get
      x-basis: documented
      security: []
      responses:
        "200":
          description: It is.
          content: {text/plain: {schema: {type: string, const: ok}}}

  /v1/systemone:
    post:
      operationId: passthroughDefault
      summary: Forward a System One request to the default backend
      x-kind: backend
      x-action: run
      x-paid: true
      x-basis: documented
      x-check-exceptions: &backend-decides
        positive_data_acceptance:
          reason: The backend judges the body, and each kind of backend has limits of its own.
          reply: '^4(00|22) '
      parameters: [{$ref: "#/components/parameters/Client"}]
      requestBody: {$ref: "#/components/requestBodies/SystemOne"}
      responses:
        "200":
          description: The backend's reply, byte for byte.
          content: {application/json: {schema: {$ref: "#/components/schemas/SystemOneReply"}}}
        "400":
          description: The backend refused the request.
          x-errors: [backend_refused]
          content: {application/json: {schema: {}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404":
          description: No such backend. A route does not count.
          x-errors: [unknown_backend]
          content: &error {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/BackendRefused"}
        "502":
          description: The backend cannot be reached, or took too long.
          x-errors: [backend_unreachable]
          content: *error
        default: {$ref: "#/components/responses/BackendRefused"}

  /{backend}/v1/systemone:
    post:
      operationId: passthrough
      summary: Forward a System One request to a backend
      x-kind: backend
      x-action: run
      x-paid: true
      x-basis: documented
      x-check-exceptions: *backend-decides
      parameters:
        - {name: backend, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}, example: ollama}
        - {$ref: "#/components/parameters/Client"}
      requestBody: {$ref: "#/components/requestBodies/SystemOne"}
      responses:
        "200":
          description: The backend's reply, byte for byte.
          content: {application/json: {schema: {$ref: "#/components/schemas/SystemOneReply"}}}
        "400":
          description: The backend refused the request, or its name in the path is not UTF-8.
          x-errors: [backend_refused, invalid_url]
          content: {application/json: {schema: {}}, text/plain: {schema: {type: string}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404":
          description: No such backend. A route does not count.
          x-errors: [unknown_backend]
          content: *error
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/BackendRefused"}
        "502":
          description: The backend cannot be reached, or took too long.
          x-errors: [backend_unreachable]
          content: *error
        default: {$ref: "#/components/responses/BackendRefused"}

  /v1/decide/{flow}:
    post:
      operationId: decide
      summary: Run a flow
      x-kind: flow
      x-action: run
      x-paid: true
      x-basis: documented
      x-check-exceptions:
        not_a_server_error:
          reason: A node fails with 502 when the input lacks what it reads, or when its backend refuses it.
          reply: '^502 '
      parameters:
        - {name: flow, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}, example: ticket-triage}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [state]
              properties:
                state: {description: "Any JSON value, which expressions read as `input`."}
                client: {description: "A label for events. Anything but a string gives `unknown`."}
                client_trace_id: {$ref: "#/components/schemas/ClientTraceId"}
            example: {state: {id: T-43, priority: low, topic: billing}, client: docs}
      responses:
        "200":
          description: The flow reached an output.
          content:
            application/json:
              schema:
                type: object
                required: [flow, outcome, path, trace_id]
                additionalProperties: false
                properties:
                  client_trace_id: {$ref: "#/components/schemas/ClientTraceId"}
                  data: {description: Absent when the output declares none.}
                  flow: {type: string}
                  outcome: {type: string}
                  path: {$ref: "#/components/schemas/Path"}
                  trace_id: {$ref: "#/components/schemas/TraceId"}
        "400":
          description: The body is not JSON, lacks `state` or has a bad `client_trace_id`; or the path is not UTF-8.
          x-errors: [invalid_json, missing_state, bad_client_trace_id, invalid_url]
          content:
            application/json: {schema: {$ref: "#/components/schemas/Error"}}
            text/plain: {schema: {type: string}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404":
          description: No such flow is loaded.
          x-errors: [unknown_flow]
          content: *error
        "413": {$ref: "#/components/responses/TooLarge"}
        "502":
          description: A node failed and has no `error` port.
          x-errors: [node_failed]
          content:
            application/json:
              schema:
                type: object
                required: [error, flow, path, trace_id]
                additionalProperties: false
                properties:
                  client_trace_id: {$ref: "#/components/schemas/ClientTraceId"}
                  error: {type: string}
                  flow: {type: string}
                  path: {$ref: "#/components/schemas/Path"}
                  trace_id: {$ref: "#/components/schemas/TraceId"}

  /v1/flows:
    get:
      operationId: listFlows
      summary: List the loaded flows, and the invalid ones
      x-kind: flow
      x-action: list
      x-basis: documented
      responses:
        "200":
          description: A name is in both maps when a bad edit has left the previous version serving.
          content:
            application/json:
              schema:
                type: object
                required: [flows, invalid]
                additionalProperties: false
                properties:
                  flows: {type: object, additionalProperties: {$ref: "#/components/schemas/Flow"}}
                  invalid: {$ref: "#/components/schemas/Texts"}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /v1/flows/validate:
    post:
      operationId: validateFlow
      summary: Check a flow's text without publishing it
      x-kind: flow
      x-action: check
      x-basis: documented
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [flow, yaml]
              properties: {flow: {type: string}, yaml: {type: string}}
            example:
              flow: x
              yaml: &draft |
                start: a
                nodes:
                  a: {type: rule, when: input.x == 1, out: {"true": y, "false": n}}
                outputs:
                  y: {outcome: ok, data: {r: "yes"}}
                  n: {outcome: ok, data: {r: "no"}}
      responses:
        "200":
          description: The flow with its defaults filled in, or its first error.
          links:
            run: {operationId: runDraft, requestBody: {flow: "$request.body#/flow", yaml: "$request.body#/yaml"}}
          x-errors: [invalid_flow]
          content:
            application/json:
              schema:
                oneOf:
                  - type: object
                    required: [flow, ok]
                    additionalProperties: false
                    properties: {flow: {$ref: "#/components/schemas/Flow"}, ok: {const: true}}
                  - type: object
                    required: [error, ok]
                    additionalProperties: false
                    properties: {error: {type: string}, ok: {const: false}}
        "400":
          description: The body is not JSON of this shape.
          x-errors: [invalid_json]
          content: *error
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}

  /v1/flows/draft/run:
    post:
      operationId: runDraft
      summary: Run a flow's text once without publishing it
      x-kind: flow
      x-action: run
      x-paid: true
      x-basis: documented
      x-check-exceptions:
        positive_data_acceptance:
          reason: No schema can say which texts are valid flows.
          reply: '^422 '
        not_a_server_error:
          reason: A node fails with 502 when the input lacks what it reads, or when its cassette has no entry.
          reply: '^502 '
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [flow, yaml, input, transport]
              properties:
                flow: {type: string}
                yaml: {type: string}
                input: {}
                transport: {type: string, enum: [live, replay, record]}
                cassette: {type: [object, "null"], description: Used only by `replay`.}
            example: {flow: x, yaml: *draft, input: {x: 1}, transport: replay}
      responses:
        "200":
          description: The flow reached an output.
          content:
            application/json:
              schema:
                type: object
                required: [confidence, flow, outcome, path, trace_id]
                additionalProperties: false
                properties:
                  cassette: {$ref: "#/components/schemas/Cassette"}
                  confidence: {$ref: "#/components/schemas/OverallConfidence"}
                  data: {}
                  flow: {type: string}
                  outcome: {type: string}
                  path: {$ref: "#/components/schemas/Path"}
                  trace_id: {$ref: "#/components/schemas/TraceId"}
        "400":
          description: The body is not JSON of this shape.
          x-errors: [invalid_json, unknown_transport]
          content: *error
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422":
          description: The flow is invalid. This is checked before the transport.
          x-errors: [invalid_flow]
          content:
            application/json:
              schema:
                type: object
                required: [error, flow]
                additionalProperties: false
                properties: {error: {type: string}, flow: {type: string}}
        "502":
          description: A node failed and has no `error` port.
          x-errors: [node_failed]
          content:
            application/json:
              schema:
                type: object
                required: [confidence, error, flow, path, trace_id]
                additionalProperties: false
                properties:
                  cassette: {$ref: "#/components/schemas/Cassette"}
                  confidence: {$ref: "#/components/schemas/OverallConfidence"}
                  error: {type: string}
                  flow: {type: string}
                  path: {$ref: "#/components/schemas/Path"}
                  trace_id: {$ref: "#/components/schemas/TraceId"}

  /v1/hub:
    post:
      operationId: askHub
      summary: Ask a capability for a typed decision
      x-kind: capability
      x-action: run
      x-paid: true
      x-basis: source
      parameters: [{$ref: "#/components/parameters/Client"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [protocol_version, request_id, capability, capability_version, input]
              properties:
                protocol_version: {type: string, const: jev-hub/0.1}
                request_id: {type: string, minLength: 1, maxLength: 128}
                capability: {type: string, description: "The bare name, without the namespace."}
                capability_version: {type: string}
                input: {}
                constraints:
                  type: object
                  properties:
                    deadline_ms: {type: [integer, "null"], minimum: 0, maximum: 18446744073709551615}
                    max_cost_usd: {type: [number, "null"], description: Not used.}
            example:
              protocol_version: jev-hub/0.1
              request_id: r-1
              capability: command.risk
              capability_version: "1"
              input: {command: rm -rf /}
      responses:
        "200":
          description: A decision, an abstention or an error.
          x-errors: &hub-errors
            - unknown_capability
            - version_mismatch
            - invalid_input
            - provider_disabled
            - deadline_exceeded
            - provider_failed
            - invalid_decision
          content: {application/json: {schema: {$ref: "#/components/schemas/HubReply"}}}
        "400":
          description: The envelope is not valid.
          x-errors: [invalid_envelope, bad_protocol_version, bad_request_id]
          content: *error
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}

  /v1/hub/capabilities:
    get:
      operationId: listCapabilities
      summary: List the loaded capabilities, and the invalid ones
      x-kind: capability
      x-action: list
      x-basis: documented
      responses:
        "200": {$ref: "#/components/responses/Capabilities"}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /.well-known/jev-hub.json:
    get:
      operationId: discoverCapabilities
      summary: The same list, at a well-known path
      x-kind: capability
      x-action: list
      x-basis: source
      responses:
        "200": {$ref: "#/components/responses/Capabilities"}
        "401": {$ref: "#/components/responses/Unauthorized"}

  /events:
    get:
      operationId: streamEvents
      summary: Follow events over a WebSocket
      description: Starts with `BACKENDS`, each `FLOW_LOADED` and each `CAPABILITY_LOADED`. Client messages are ignored.
      x-kind: event
      x-action: list
      x-basis: documented
      x-check-exceptions:
        positive_data_acceptance:
          reason: A plain GET is not a WebSocket handshake.
          reply: '^400 Connection header'
      security: [{bearer: []}, {queryToken: []}, {}]
      responses:
        "101":
          description: Each text message is one event.
          x-messages: {$ref: "#/components/schemas/Event"}
        "400":
          description: Not a WebSocket handshake.
          x-errors: [bad_handshake]
          content: {text/plain: {schema: {type: string}}}
        "401": {$ref: "#/components/responses/Unauthorized"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: "Exactly `Bearer`, one space, and the token."}
    queryToken: {type: apiKey, in: query, name: token, description: Compared without percent-decoding.}

  parameters:
    Client: {name: X-Jevalan-Client, in: header, description: A label for events., schema: {type: string}}

  requestBodies:
    SystemOne:
      description: The daemon forwards any bytes. This is what every backend asks of them.
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [model, state, questions]
            properties:
              model: {type: string}
              state: {type: [string, object, array]}
              questions:
                type: object
                minProperties: 1
                additionalProperties:
                  type: object
                  required: [type]
                  properties:
                    type: {type: string, enum: [noul, choice, score]}
                    instructions: {type: [string, object, array, "null"]}
                    criteria: {type: [object, array, "null"]}
          example: {model: nimble, state: ls -la, questions: {q: {type: noul, instructions: "Is it destructive?"}}}

  responses:
    Unauthorized:
      description: The token is missing or wrong.
      x-errors: [unauthorized]
      headers: {WWW-Authenticate: {required: true, schema: {type: string, const: Bearer}}}
      content: {text/plain: {schema: {type: string, const: token requerido}}}
    TooLarge:
      description: The body has more than 65536 bytes.
      x-errors: [too_large]
      content: {text/plain: {schema: {type: string}}}
    BackendRefused:
      description: The backend's own status and bytes.
      content: {application/json: {schema: {}}}
    Capabilities:
      description: Each capability's contract, without its provider's binding.
      content:
        application/json:
          schema:
            type: object
            required: [capabilities, invalid]
            additionalProperties: false
            properties:
              capabilities: {type: object, additionalProperties: {$ref: "#/components/schemas/Capability"}}
              invalid: {$ref: "#/components/schemas/Texts"}

  schemas:
    Name: {type: string, pattern: "^[a-z0-9-]+$"}
    Names: {type: array, minItems: 1, items: {type: string}}
    Texts: {type: object, additionalProperties: {type: string}}
    Count: {type: integer, minimum: 0}
    Probability: {type: number, minimum: 0, maximum: 1}
    TraceId: {type: string, pattern: "^[0-9a-f]{20,}$"}
    ClientTraceId: {type: string, maxLength: 128}
    Signals: {type: object, minProperties: 1, additionalProperties: {type: boolean}}
    NodeType: {enum: [choice, score, noul, rule, batch]}
    ProviderType: {enum: [flow, http, exec]}
    HubStatus: {enum: [ok, abstain, error]}
    HubCode: {enum: *hub-errors}
    OverallConfidence: {type: [number, "null"], description: The probability of the last answer that a model gave.}
    Error:
      type: object
      required: [error]
      additionalProperties: false
      properties: {error: {type: string}}
    Cassette:
      type: object
      description: Only with `record`. By node, or by `node.question` in a batch.
      additionalProperties:
        type: object
        required: [body, status]
        additionalProperties: false
        properties: {body: {}, status: {type: integer}}

    SystemOneReply:
      type: object
      required: [model, answers, usage]
      properties:
        model: {type: string}
        answers:
          type: object
          additionalProperties:
            oneOf:
              - type: object
                required: [type, noul]
                properties: {type: {const: noul}, noul: {$ref: "#/components/schemas/Probability"}}
              - type: object
                required: [type, choice, confidence, probabilities]
                properties: {type: {const: choice}, choice: {type: string}}
              - type: object
                required: [type, score, confidence, legend, probabilities]
                properties: {type: {const: score}, score: {type: number, minimum: 0}, legend: {type: object}}
            properties:
              confidence: {$ref: "#/components/schemas/Probability"}
              probabilities: {type: object, additionalProperties: {$ref: "#/components/schemas/Probability"}}
        usage:
          type: object
          required: [input_tokens, output_tokens]
          additionalProperties: {$ref: "#/components/schemas/Count"}

    Path:
      type: array
      items:
        type: object
        required: [answer, backend, confidence, duration_ms, model, node, port]
        additionalProperties: false
        properties:
          answer: {description: Null when the node failed.}
          backend: {type: string}
          confidence: {type: [number, "null"], minimum: 0, maximum: 1}
          duration_ms: {$ref: "#/components/schemas/Count"}
          model: {type: string}
          node: {type: string}
          port: {type: string}
          rule: {$ref: "#/components/schemas/Count", description: The batch's route entry that won.}
          signals: {$ref: "#/components/schemas/Signals"}
          tried: {$ref: "#/components/schemas/Names", description: Route members that could not be reached.}

    Flow:
      type: object
      required: [description, name, nodes, outputs, start]
      additionalProperties: false
      properties:
        description: {type: string}
        name: {type: string}
        nodes: {type: object, additionalProperties: {$ref: "#/components/schemas/Node"}}
        outputs:
          type: object
          additionalProperties:
            type: object
            required: [outcome]
            additionalProperties: false
            properties: {data: {}, outcome: {type: string}}
        signals: {$ref: "#/components/schemas/Texts"}
        start: {type: string}
    Node:
      type: object
      required: [backend, criteria, else_branch, min_confidence, model, out, questions, ranges, route, threshold, type]
      additionalProperties: false
      properties:
        backend: {type: string}
        criteria: {type: [array, object, "null"]}
        else_branch: {type: [string, "null"]}
        instructions: {type: string, description: Always in replies; never in events.}
        min_confidence: {$ref: "#/components/schemas/Probability"}
        model: {type: string}
        out: {$ref: "#/components/schemas/Texts"}
        questions: {type: object, additionalProperties: {$ref: "#/components/schemas/Node"}}
        ranges:
          type: array
          items: {type: array, minItems: 3, maxItems: 3, prefixItems: [{type: number}, {type: number}, {type: string}]}
        route: {type: array, items: {type: array, minItems: 2, maxItems: 2, items: {type: string}}}
        threshold: {$ref: "#/components/schemas/Probability"}
        type: {$ref: "#/components/schemas/NodeType"}
        when: {type: string}

    Capability:
      type: object
      required:
        [decision_schema, defaults, description, digest, id, input_schema, namespace, provider, publisher, requires, version]
      additionalProperties: false
      properties:
        decision_schema: {type: [object, boolean]}
        defaults:
          type: object
          required: [deadline_ms]
          properties: {deadline_ms: {$ref: "#/components/schemas/Count"}}
        description: {type: string}
        digest: {type: string, pattern: "^sha256:[0-9a-f]{64}$"}
        id: {type: string}
        input_schema: {type: [object, boolean]}
        namespace: {type: string}
        provider:
          type: object
          required: [id, type]
          additionalProperties: false
          properties: {id: {type: string}, type: {$ref: "#/components/schemas/ProviderType"}}
        publisher:
          type: [object, "null"]
          required: [repo]
          properties: {license: {type: string}, repo: {type: string}}
        requires:
          type: object
          required: [platform]
          additionalProperties: false
          properties:
            env: {$ref: "#/components/schemas/Names"}
            network: {$ref: "#/components/schemas/Names"}
            platform: {enum: [any, unix, windows]}
            runtime: {type: string}
        version: {type: string}

    HubReply:
      type: object
      required: [capability, capability_version, protocol_version, provider, request_id, status, trace]
      additionalProperties: false
      maxProperties: 8
      oneOf:
        - {required: [decision], properties: {status: {const: ok}}}
        - {required: [abstain], properties: {status: {const: abstain}}}
        - {required: [error], properties: {status: {const: error}}}
      properties:
        abstain:
          type: object
          required: [reason]
          properties: {reason: {type: [string, "null"]}}
        capability: {type: string}
        capability_version: {type: string}
        decision: {}
        error:
          type: object
          required: [code, message, retryable]
          properties:
            code: {$ref: "#/components/schemas/HubCode"}
            message: {type: string}
            retryable: {type: boolean}
        protocol_version: {const: jev-hub/0.1}
        provider: {$ref: "#/components/schemas/Texts", required: [id, version]}
        request_id: {type: string}
        status: {$ref: "#/components/schemas/HubStatus"}
        trace:
          type: object
          required: [cost, elapsed_ms, trace_id]
          additionalProperties: false
          properties:
            cost: {const: not_measured}
            elapsed_ms: {$ref: "#/components/schemas/Count"}
            path: {$ref: "#/components/schemas/Path"}
            trace_id: {$ref: "#/components/schemas/TraceId"}

    Event:
      type: object
      description: Its keys, and those of its payload, come in the order listed here.
      required: [v, id, ts, trace_id, seq, source, type, payload]
      additionalProperties: false
      properties:
        v: {const: 2}
        id: {type: string}
        ts: {type: string, pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z$"}
        trace_id: {type: string}
        seq: {type: integer, minimum: 1}
        source: {const: daemon}
        type: {type: string}
        payload: {type: object}
      oneOf:
        - properties:
            type: {const: REQUEST_RECEIVED}
            payload:
              required: [client, endpoint]
              additionalProperties: false
              properties:
                client: {type: string}
                endpoint: {enum: [decide, systemone]}
                flow: {type: string}
                backend: {type: string}
        - properties:
            type: {const: NODE_START}
            payload:
              required: [flow, node, type, backend, model]
              additionalProperties: false
              properties:
                flow: {type: string}
                node: {type: string}
                type: {$ref: "#/components/schemas/NodeType"}
                backend: {type: string}
                model: {type: string}
        - properties:
            type: {const: BACKEND_REQUEST}
            payload:
              required: [backend, model, questions]
              additionalProperties: false
              properties:
                backend: {type: string}
                model: {type: string}
                questions: {$ref: "#/components/schemas/Count"}
        - properties:
            type: {const: BACKEND_RESPONSE}
            payload:
              required: [backend, ok, status, duration_ms]
              additionalProperties: false
              properties:
                backend: {type: string}
                ok: {type: boolean}
                status: {$ref: "#/components/schemas/Count"}
                duration_ms: {$ref: "#/components/schemas/Count"}
                input_tokens: {$ref: "#/components/schemas/Count"}
        - properties:
            type: {const: NODE_END}
            payload:
              required: [flow, node, answer, confidence, port]
              additionalProperties: false
              properties:
                flow: {type: string}
                node: {type: string}
                answer: {}
                confidence: {$ref: "#/components/schemas/Probability"}
                port: {type: string}
        - properties:
            type: {const: NODE_AUDIT}
            payload:
              required: [flow, node]
              additionalProperties: false
              properties:
                flow: {type: string}
                node: {type: string}
                signals: {$ref: "#/components/schemas/Signals"}
                rule: {$ref: "#/components/schemas/Count"}
        - properties:
            type: {const: DECISION_MADE}
            payload:
              required: [flow, outcome, path_len, duration_ms]
              additionalProperties: false
              properties:
                flow: {type: string}
                outcome: {type: string}
                path_len: {$ref: "#/components/schemas/Count"}
                duration_ms: {$ref: "#/components/schemas/Count"}
        - properties:
            type: {const: ERROR}
            payload:
              required: [stage, message]
              additionalProperties: false
              properties: {stage: {enum: [backend, rule]}, message: {type: string}}
        - properties:
            type: {const: PASSTHROUGH_DONE}
            payload:
              required: [backend, model, status, duration_ms]
              additionalProperties: false
              properties:
                backend: {type: string}
                model: {type: string}
                status: {$ref: "#/components/schemas/Count"}
                duration_ms: {$ref: "#/components/schemas/Count"}
        - properties:
            type: {const: HUB_REQUEST}
            payload:
              required: [capability, capability_version, provider, client]
              additionalProperties: false
              properties:
                capability: {type: string}
                capability_version: {type: string}
                provider: {type: string}
                client: {type: string}
        - properties:
            type: {const: HUB_RESPONSE}
            payload:
              required: [capability, provider, status, elapsed_ms]
              additionalProperties: false
              properties:
                capability: {type: string}
                provider: {type: string}
                status: {$ref: "#/components/schemas/HubStatus"}
                code: {$ref: "#/components/schemas/HubCode"}
                elapsed_ms: {$ref: "#/components/schemas/Count"}
        - properties:
            type: {const: BACKENDS}
            payload:
              required: [backends]
              additionalProperties: false
              properties:
                backends: {$ref: "#/components/schemas/Names"}
                routes: {$ref: "#/components/schemas/Names"}
                remote: {$ref: "#/components/schemas/Names"}
        - properties:
            type: {const: FLOW_LOADED}
            payload:
              required: [flow, nodes, definition]
              additionalProperties: false
              properties:
                flow: {type: string}
                nodes: {$ref: "#/components/schemas/Count"}
                definition: {$ref: "#/components/schemas/Flow"}
        - properties:
            type: {const: FLOW_INVALID}
            payload:
              required: [flow, reason]
              additionalProperties: false
              properties: {flow: {type: string}, reason: {type: string}}
        - properties:
            type: {const: FLOW_REMOVED}
            payload:
              required: [flow]
              additionalProperties: false
              properties: {flow: {type: string}}
        - properties:
            type: {const: CAPABILITY_LOADED}
            payload:
              required: [capability, version, provider, provider_type]
              additionalProperties: false
              properties:
                capability: {type: string}
                version: {type: string}
                provider: {type: string}
                provider_type: {$ref: "#/components/schemas/ProviderType"}
                flow: {type: string}
                description: {type: string}
                input_fields: {$ref: "#/components/schemas/Names"}
                decision_fields: {$ref: "#/components/schemas/Names"}
        - properties:
            type: {const: CAPABILITY_INVALID}
            payload:
              required: [capability, reason]
              additionalProperties: false
              properties: {capability: {type: string}, reason: {type: string}}
        - properties:
            type: {const: CAPABILITY_REMOVED}
            payload:
              required: [capability]
              additionalProperties: false
              properties: {capability: {type: string}}
        - properties:
            type: {const: LAGGED}
            payload:
              required: [dropped]
              additionalProperties: false
              properties: {dropped: {$ref: "#/components/schemas/Count"}}
