$schema: https://json-schema.org/draft/2020-12/schema
title: A recording
description: The parts of HAR 1.2 that mockserver reads, and version 1 of its own notes.
type: object
required: [log]
properties:
  log:
    type: object
    required: [entries]
    properties:
      _mockserver:
        type: object
        required: [version, source]
        additionalProperties: false
        properties:
          version: {const: 1}
          source: {enum: [fake, real], description: Who gave the replies.}
          vendor_contracts:
            type: array
            items: {type: string}
            description: The services that were served by a vendor's contract.
      pages:
        type: [array, "null"]
        items:
          type: object
          required: [id]
          properties:
            id: {type: string}
            title: {$ref: "#/$defs/OptionalText"}
      entries: {type: array, items: {$ref: "#/$defs/Entry"}}

$defs:
  OptionalText: {type: [string, "null"]}
  Headers:
    type: [array, "null"]
    items:
      type: object
      required: [name, value]
      properties:
        name: {type: string}
        value: {type: [string, integer, array], items: {type: [string, integer]}, description: Polly.js writes all three.}
  Content:
    type: [object, "null"]
    properties:
      mimeType: {$ref: "#/$defs/OptionalText"}
      text: {$ref: "#/$defs/OptionalText"}
      encoding: {$ref: "#/$defs/OptionalText"}
      _encoding: {$ref: "#/$defs/OptionalText"}
      _file: {$ref: "#/$defs/OptionalText", description: Where Playwright has put the body.}

  Entry:
    type: object
    required: [request, response]
    properties:
      pageref: {$ref: "#/$defs/OptionalText"}
      startedDateTime: {type: string}
      request:
        type: object
        required: [method, url]
        properties:
          method: {type: string, pattern: "^[A-Za-z-]+$"}
          url: {type: string}
          headers: {$ref: "#/$defs/Headers"}
          postData: {$ref: "#/$defs/Content"}
      response:
        type: object
        required: [status]
        properties:
          status: {type: number, maximum: 999}
          headers: {$ref: "#/$defs/Headers"}
          content: {$ref: "#/$defs/Content"}
      _webSocketMessages:
        type: [array, "null"]
        items:
          type: object
          required: [type, data]
          properties: {type: {type: string}, data: {type: string}}
      _mockserver:
        type: object
        required: [service]
        additionalProperties: false
        properties:
          service: {type: string}
          scene: {type: integer, description: Entries of a page with the same number met the same data.}
          needs: {type: array, items: {$ref: "#/$defs/Prerequisite"}}
          setting: {type: object, description: "How the test had set the fake up, if that changed before this request."}
          obstacle: {type: string, description: Why the request cannot be replayed.}

  Prerequisite:
    type: object
    description: A call that makes or finds an object which the test took from the fixtures.
    required: [operation, fields]
    additionalProperties: false
    properties:
      operation: {type: string, description: An operationId of the bundled contract.}
      fields: {type: object}
      gives:
        type: object
        additionalProperties: {type: string}
        description: Recorded ids, by their dotted places in the call's reply.
      unlike:
        type: array
        items: {type: string}
        description: The fields in which the new object differs from the original.
