paths:
  /sandboxes/{sandbox}/counter/value:
    parameters: [{$ref: "control.yaml#/components/parameters/sandbox"}]
    put:
      operationId: setCount
      requestBody:
        content: {application/json: {schema: {type: object, required: [value], properties: {value: {type: integer}}}}}
      responses: {"204": {description: Done.}}
components:
  schemas:
    Access: {type: object}
