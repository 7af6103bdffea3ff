# The Jevalan part of control.yaml. Rules have the same shape as in a fixtures file.
paths:
  /sandboxes/{sandbox}/jevalan/answers:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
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
              properties: {down: {type: boolean}, latency_ms: {$ref: "jevalan-fixtures.yaml#/$defs/Latency"}}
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
  schemas:
    Access:
      type: object
      required: [url, token]
      properties:
        url: {type: string}
        token: {type: [string, "null"]}
