$schema: https://json-schema.org/draft/2020-12/schema
title: Jevalan fixtures
description: The daemon's own configuration, and how the backends and providers that it calls behave.
type: object
required: [version]
additionalProperties: false
properties:
  version: {type: integer, const: 1}
  root: {type: string, description: "The daemon's working directory. By default, this file's folder."}
  daemon: {$ref: "#/$defs/Daemon"}
  token: {$ref: "#/$defs/Token"}
  flows: {$ref: "#/$defs/Files", description: "Flows beside those of the folder, by name."}
  signals: {$ref: "#/$defs/Files"}
  capabilities: {$ref: "#/$defs/Files"}
  schemas: {$ref: "#/$defs/Files", description: "JSON texts, by the path that a capability gives in `$file`."}
  allow_invalid:
    type: object
    description: The files that are invalid on purpose. Any other invalid file stops a pytest run.
    additionalProperties: false
    properties:
      flows: {$ref: "#/$defs/Names"}
      signals: {$ref: "#/$defs/Names"}
      capabilities: {$ref: "#/$defs/Names"}
  answers: {type: array, maxItems: 20000, items: {$ref: "#/$defs/Answer"}}
  replies: {type: array, maxItems: 20000, items: {$ref: "#/$defs/Reply"}}
  down: {type: array, items: {$ref: "#/$defs/Target"}, description: Those that cannot be reached.}
  latency_ms: {type: object, additionalProperties: {$ref: "#/$defs/Latency"}, description: By target.}
  kinds:
    type: object
    description: Whose rules a backend follows. By default Ollama's for the one named `ollama`, else TypeSafe's.
    additionalProperties: {type: string, enum: [ollama, typesafe]}
  forward: {type: array, items: {$ref: "#/$defs/Target"}, description: Those that are really called at their URL.}
  resume:
    type: object
    description: Counters and history. Snapshots write it.
    additionalProperties: false
    properties:
      traces: {$ref: "#/$defs/Count"}
      boot_id: {type: string, pattern: "^[0-9a-f]{20}$"}
      flows: {$ref: "#/$defs/History"}
      capabilities: {$ref: "#/$defs/History"}
      former_versions: {type: object, additionalProperties: {$ref: "#/$defs/Names"}, description: By capability.}

$defs:
  Target: {type: string, minLength: 1, description: "A backend's name, or the id of an `http` or `exec` provider."}
  Token: {type: string, pattern: "^([!-~]([ -~]*[!-~])?)?$", description: "Printable ASCII. Empty means none."}
  Count: {type: integer, minimum: 0, maximum: 9007199254740991}
  Latency: {type: integer, minimum: 0, maximum: 86400000, description: "Reported and compared, never waited for."}
  Times: {type: integer, minimum: 1, maximum: 1000000, description: "How often the rule applies. By default, always."}
  Optional: {type: boolean, description: The test passes even if this is never used. Fixtures' rules are always so.}
  Names: {type: array, items: {type: string}}
  Text: {type: string, maxLength: 1048576, description: The text of a file.}
  Files: {type: object, additionalProperties: {$ref: "#/$defs/Text"}}

  Answer:
    type: object
    description: What a simulated backend says to one question.
    required: [question, answer]
    additionalProperties: false
    properties:
      question: {type: string, minLength: 1, description: "Its key or, in a batch, its short name."}
      answer: {type: [number, string], description: "A noul's probability, a score, or a choice's label."}
      confidence: {type: number, minimum: 0, maximum: 1}
      state_contains: {type: string, description: Only when the state holds this text.}
      instructions_contain: {type: string, description: Only when the question's instructions hold this text.}
      backend: {type: string, description: Only from this backend.}
      times: {$ref: "#/$defs/Times"}
      optional: {$ref: "#/$defs/Optional"}

  Reply:
    type: object
    description: A whole reply of a backend or provider.
    required: [target]
    additionalProperties: false
    properties:
      target: {$ref: "#/$defs/Target"}
      body: {description: Sent as JSON.}
      text: {type: string, description: "Sent as it is, in place of `body`."}
      status: {type: integer, minimum: 200, maximum: 599}
      cut: {type: boolean, description: The connection breaks while the body is read.}
      exit_code: {type: integer, minimum: -64, maximum: 255, description: Of an `exec` provider. Negative for a signal.}
      stderr: {type: string, description: Of an `exec` provider.}
      contains: {type: string, description: Only when the request's bytes hold this text.}
      times: {$ref: "#/$defs/Times"}
      optional: {$ref: "#/$defs/Optional"}

  History:
    type: object
    additionalProperties: false
    properties:
      invalid: {type: object, additionalProperties: {type: string}}
      revisions: {type: object, additionalProperties: {$ref: "#/$defs/Count"}}
      setbacks: {$ref: "#/$defs/Count"}

  Member:
    type: object
    required: [backend, model]
    additionalProperties: false
    properties: {backend: {type: string}, model: {type: string}}

  Daemon:
    type: [object, string]
    description: The daemon's configuration, or the path of its file.
    additionalProperties: false
    properties:
      server:
        type: object
        additionalProperties: false
        properties: {addr: {type: string}, token_env: {type: string}}
      backends:
        type: object
        additionalProperties:
          type: object
          required: [url]
          additionalProperties: false
          properties:
            url: {type: string}
            path: {type: string}
            api_key_env: {type: string}
            timeout_ms: {$ref: "#/$defs/Count"}
            cloud: {type: boolean}
      routes:
        type: object
        additionalProperties:
          type: [array, object]
          items: {$ref: "#/$defs/Member"}
          required: [members]
          additionalProperties: false
          properties: {allow_cloud: {type: boolean}, members: {type: array, items: {$ref: "#/$defs/Member"}}}
      default_backend: {type: string}
      flows_dir: {type: string}
      hub:
        type: object
        additionalProperties: false
        properties: {capabilities_dir: {type: string}, signals_dir: {type: string}, allow_exec: {type: boolean}}
      sessions:
        type: object
        additionalProperties: false
        properties:
          enabled: {type: boolean}
          capture: {type: string, enum: [full, "off"]}
          dir: {type: string}
          retention_days: {$ref: "#/$defs/Count"}
