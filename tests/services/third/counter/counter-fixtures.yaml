type: object
required: [version, value]
properties: {version: {const: 1}, value: {type: integer}}
