$schema: https://json-schema.org/draft/2020-12/schema
title: Bindings of a vendor's EvoAI contract to mockserver's model
description: Whatever the file leaves out is worked out from the contract.
type: object
additionalProperties: false
required: [version]
properties:
  version: {type: integer, const: 1, description: The format's version.}
  operations:
    type: object
    description: By the vendor's method and whole path.
    additionalProperties:
      type: [string, object, "null"]
      description: One of our operationIds, null to leave it unbound, or an object.
      additionalProperties: false
      required: [operation]
      properties:
        operation: {type: string, description: One of our operationIds.}
        request: {$ref: "#/$defs/Fields"}
  objects:
    type: object
    description: By our kind of object, the fields of every reply that shows one.
    additionalProperties: {$ref: "#/$defs/Fields"}
  events:
    type: string
    maxLength: 1000000
    description: >-
      Examples of a chat's stream events, as they come on the wire, and the fake sends events of that shape.
      Or the word `bundled`, to say that the service sends those of the bundled contract.

$defs:
  Fields:
    type: object
    description: By the vendor's name, dotted if it is nested.
    additionalProperties:
      type: [string, object, "null"]
      description: Our field, null if we have none, `ignored` for a list's parameter that may do nothing, or an object.
      additionalProperties: false
      required: [field]
      properties:
        field: {type: string}
        values:
          type: object
          description: The vendor's value for each of ours.
          additionalProperties: {type: [string, number, boolean]}
