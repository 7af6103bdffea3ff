openapi: 3.1.0
info: {title: Tally, version: "1"}
paths:
  /add:
    post:
      operationId: add
      responses:
        "200":
          description: The new value.
          content: {application/json: {schema: {type: object, required: [value], properties: {value: {type: integer}}}}}
