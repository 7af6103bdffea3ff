swagger: "2.0"
info:
  title: EvoAI, as a third author might describe it
  version: "1"
  description: >-
    Model-written for tests; not the vendor's file. Its habits: Russian summaries, no operationIds, no formats,
    whole paths, POST for updates, per_page, Unix times, the user in a header and a route of its own for streaming.
consumes: [application/json]
produces: [application/json]
securityDefinitions:
  bot: {type: apiKey, in: header, name: Authorization}
  library: {type: apiKey, in: header, name: Authorization}
security: [library: []]
parameters:
  client: {name: X-Client-Id, in: header, required: true, type: string, maxLength: 64, description: Пользователь}
  page: {name: page, in: query, type: integer, minimum: 1}
  per_page: {name: per_page, in: query, type: integer, minimum: 1, maximum: 50, default: 15}
  library: {name: lib, in: path, required: true, type: string}
  article: {name: article, in: path, required: true, type: string}
  id: {name: id, in: path, required: true, type: string}
paths:
  /v1/bot/profile:
    get:
      summary: Настройки агента
      security: [bot: []]
      responses:
        200: {description: Успех, schema: {properties: {uuid: {type: string}, title: {type: string}, greeting: {type: string}}}}
  /v1/bot/limits:
    get:
      summary: Остаток кредитов
      security: [bot: []]
      responses:
        200: {description: Успех, schema: {required: [credits_left], properties: {credits_left: {type: integer}}}}
  /v1/chat:
    post:
      summary: Отправить сообщение
      security: [bot: []]
      parameters: [{$ref: "#/parameters/client"}, {name: body, in: body, required: true, schema: {$ref: "#/definitions/Question"}}]
      responses:
        200: {description: Успех, schema: {$ref: "#/definitions/Exchange"}}
        default: {description: Ошибка, schema: {$ref: "#/definitions/Failure"}}
  /v1/chat/stream:
    post:
      summary: Отправить сообщение и получить поток
      security: [bot: []]
      produces: [text/event-stream]
      parameters: [{$ref: "#/parameters/client"}, {name: body, in: body, required: true, schema: {$ref: "#/definitions/Question"}}]
      responses: {200: {description: Поток, schema: {type: string}}}
  /v1/dialogs:
    get:
      summary: Список диалогов
      security: [bot: []]
      parameters: [{$ref: "#/parameters/client"}, {name: cursor, in: query, type: string}, {name: count, in: query, type: integer, minimum: 1, maximum: 100}]
      responses:
        200:
          description: Успех
          schema:
            properties:
              dialogs: {type: array, items: {$ref: "#/definitions/Dialog"}}
              more: {type: boolean}
              next: {type: string, x-nullable: true}
  /v1/dialogs/{id}:
    delete:
      summary: Удалить диалог
      security: [bot: []]
      parameters: [{$ref: "#/parameters/id"}, {$ref: "#/parameters/client"}]
      responses: {204: {description: Удалено}}
  /v1/dialogs/{id}/rename:
    post:
      summary: Переименовать диалог
      security: [bot: []]
      parameters:
        - $ref: "#/parameters/id"
        - $ref: "#/parameters/client"
        - {name: body, in: body, required: true, schema: {required: [topic], properties: {topic: {type: string, minLength: 1}}}}
      responses: {200: {description: Успех, schema: {$ref: "#/definitions/Dialog"}}}
  /v1/dialogs/{id}/history:
    get:
      summary: Сообщения диалога
      security: [bot: []]
      parameters: [{$ref: "#/parameters/id"}, {$ref: "#/parameters/client"}]
      responses: {200: {description: Успех, schema: {type: array, items: {$ref: "#/definitions/Exchange"}}}}
  /v1/messages/{id}/rate:
    post:
      summary: Оценить ответ
      security: [bot: []]
      parameters:
        - $ref: "#/parameters/id"
        - $ref: "#/parameters/client"
        - {name: body, in: body, required: true, schema: {required: [score], properties: {score: {type: integer, enum: [1, -1]}}}}
      responses: {204: {description: Принято}}
  /v1/libraries:
    get:
      summary: Список баз знаний
      parameters:
        - $ref: "#/parameters/page"
        - $ref: "#/parameters/per_page"
        - {name: labels, in: query, type: array, items: {type: string}}
      responses:
        200:
          description: Успех
          schema: {allOf: [{$ref: "#/definitions/Paged"}, {properties: {results: {type: array, items: {$ref: "#/definitions/Library"}}}}]}
    post:
      summary: Создать базу знаний
      parameters:
        - name: body
          in: body
          required: true
          schema: {required: [caption], properties: {caption: {type: string, minLength: 2, maxLength: 30}, about: {type: string}}}
      responses: {201: {description: Создано, schema: {$ref: "#/definitions/Library"}}}
  /v1/libraries/{id}:
    parameters: [{$ref: "#/parameters/id"}]
    get:
      summary: База знаний
      responses: {200: {description: Успех, schema: {$ref: "#/definitions/Library"}}}
    post:
      summary: Изменить базу знаний
      parameters: [{name: body, in: body, required: true, schema: {properties: {caption: {type: string, minLength: 2}, about: {type: string}}}}]
      responses: {200: {description: Успех, schema: {$ref: "#/definitions/Library"}}}
  /v1/libraries/{lib}:
    delete:
      summary: Удалить базу знаний
      parameters: [{$ref: "#/parameters/library"}]
      responses: {204: {description: Удалено}}
  /v1/libraries/{lib}/labels:
    post:
      summary: Повесить метку
      parameters:
        - $ref: "#/parameters/library"
        - {name: body, in: body, required: true, schema: {required: [label_id], properties: {label_id: {type: string}}}}
      responses: {204: {description: Готово}}
  /v1/libraries/{lib}/articles:
    parameters: [{$ref: "#/parameters/library"}]
    get:
      summary: Список документов
      parameters: [{$ref: "#/parameters/page"}, {$ref: "#/parameters/per_page"}]
      responses:
        200:
          description: Успех
          schema: {allOf: [{$ref: "#/definitions/Paged"}, {properties: {results: {type: array, items: {$ref: "#/definitions/Article"}}}}]}
    post:
      summary: Добавить документ
      parameters:
        - name: body
          in: body
          required: true
          schema: {required: [caption, raw_text], properties: {caption: {type: string}, raw_text: {type: string, minLength: 1}}}
      responses:
        201: {description: Создано, schema: {properties: {article: {$ref: "#/definitions/Article"}, job: {type: string, example: job-1}}, required: [article, job]}}
  /v1/libraries/{lib}/articles/upload:
    post:
      summary: Загрузить документ
      consumes: [multipart/form-data]
      parameters: [{$ref: "#/parameters/library"}, {name: attachment, in: formData, type: file, required: true}]
      responses: {201: {description: Создано, schema: {$ref: "#/definitions/Article"}}}
  /v1/libraries/{lib}/articles/{article}:
    parameters: [{$ref: "#/parameters/library"}, {$ref: "#/parameters/article"}]
    get:
      summary: Документ
      responses: {200: {description: Успех, schema: {$ref: "#/definitions/Article"}}}
    delete:
      summary: Удалить документ
      responses: {204: {description: Удалено}}
  /v1/libraries/{lib}/articles/{article}/reindex:
    post:
      summary: Переиндексировать документ
      parameters: [{$ref: "#/parameters/library"}, {$ref: "#/parameters/article"}]
      responses: {202: {description: Принято, schema: {$ref: "#/definitions/Article"}}}
  /v1/libraries/{lib}/articles/{article}/fragments:
    get:
      summary: Список фрагментов
      parameters: [{$ref: "#/parameters/library"}, {$ref: "#/parameters/article"}, {$ref: "#/parameters/page"}, {$ref: "#/parameters/per_page"}]
      responses:
        200:
          description: Успех
          schema: {allOf: [{$ref: "#/definitions/Paged"}, {properties: {results: {type: array, items: {$ref: "#/definitions/Fragment"}}}}]}
  /v1/libraries/{lib}/articles/{article}/fragments/{id}:
    post:
      summary: Изменить фрагмент
      parameters:
        - $ref: "#/parameters/library"
        - $ref: "#/parameters/article"
        - $ref: "#/parameters/id"
        - name: body
          in: body
          required: true
          schema: {properties: {body: {type: string}, disabled: {type: boolean}, terms: {type: array, items: {type: string}, x-nullable: true}}}
      responses: {200: {description: Успех, schema: {$ref: "#/definitions/Fragment"}}}
  /v1/labels:
    get:
      summary: Метки
      responses: {200: {description: Успех, schema: {type: array, items: {$ref: "#/definitions/Label"}}}}
    post:
      summary: Создать метку
      parameters: [{name: body, in: body, required: true, schema: {required: [caption], properties: {caption: {type: string}}}}]
      responses: {201: {description: Создано, schema: {$ref: "#/definitions/Label"}}}
definitions:
  Failure: {type: object, properties: {error: {type: object, properties: {code: {type: string}, message: {type: string}}}}}
  Paged:
    type: object
    required: [count, current_page, last_page]
    properties: {count: {type: integer}, current_page: {type: integer}, last_page: {type: integer}}
  Question:
    type: object
    required: [phrase]
    properties: {phrase: {type: string, minLength: 1}, dialog: {type: string}}
  Exchange:
    type: object
    properties:
      uuid: {type: string}
      dialog: {type: string}
      phrase: {type: string}
      bot_says: {type: string, description: Ответ агента}
      score: {type: integer, enum: [1, -1], x-nullable: true}
      created: {type: integer, description: Unix-время}
  Dialog:
    type: object
    properties: {uuid: {type: string}, topic: {type: string}, created: {type: integer}}
  Label:
    type: object
    properties: {uuid: {type: string}, caption: {type: string}}
  Library:
    type: object
    properties:
      uuid: {type: string}
      caption: {type: string}
      about: {type: string}
      articles_total: {type: integer}
      label_ids: {type: array, items: {type: string}}
      created: {type: integer}
  Article:
    type: object
    properties:
      uuid: {type: string}
      caption: {type: string}
      stage: {type: string, enum: [new, in_progress, done, broken]}
      bytes: {type: integer}
  Fragment:
    type: object
    properties:
      uuid: {type: string}
      body: {type: string}
      seq: {type: integer}
      disabled: {type: boolean}
      terms: {type: array, items: {type: string}}
