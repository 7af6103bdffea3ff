# The whole control API, for code generators. scripts/control-openapi writes it from the other files here.
openapi: 3.1.0
info: {title: mockserver control API, version: '1', description: 'Arranges sandboxes, injects faults and reads the journal. Each sandbox also serves the two fakes
    on this port, under `/~NAME/evoai` and `/~NAME/jevalan`. The token is needed only if the server was started with one.'}
security:
- {}
- token: []
paths:
  /health:
    get:
      operationId: health
      summary: Answers once all ports serve
      security: []
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Health'}
        '400': {$ref: '#/components/responses/BadInput'}
        '403': {$ref: '#/components/responses/Foreign'}
  /contracts/{contract}:
    get:
      operationId: getContract
      summary: A contract as one OpenAPI document
      parameters:
      - name: contract
        in: path
        required: true
        schema:
          type: string
          enum: [control, evoai, jevalan]
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {type: object, additionalProperties: true}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /services:
    get:
      operationId: listServices
      summary: List the faked services
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ServiceList'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
  /sandboxes:
    get:
      operationId: listSandboxes
      summary: List the sandboxes
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/SandboxList'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
  /sandboxes/{sandbox}:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    put:
      operationId: createSandbox
      summary: Create a sandbox from the start-up fixtures
      description: One that is idle for an hour is removed.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewSandbox'}
      responses:
        '201':
          description: Created.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Sandbox'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '507': {$ref: '#/components/responses/Full'}
    get:
      operationId: getSandbox
      summary: A sandbox's URLs and credentials
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Sandbox'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    delete:
      operationId: deleteSandbox
      summary: Remove a sandbox, if it exists
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
  /sandboxes/{sandbox}/credentials/{service}:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    - name: service
      in: path
      required: true
      schema:
        type: string
        enum: [evoai, jevalan]
    get:
      operationId: getCredentials
      summary: One service's keys in a sandbox, by their names
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema:
                type: object
                additionalProperties:
                  type: [string, 'null']
                  format: password
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/summary:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: getSummary
      summary: How many of each kind of thing a sandbox holds
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema:
                type: object
                additionalProperties:
                  type: object
                  additionalProperties: {type: integer, minimum: 0}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/reset:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    post:
      operationId: reset
      summary: Go back to the fixtures, and cancel work in flight
      parameters:
      - {$ref: '#/components/parameters/keep_problems'}
      - name: starting_point
        in: query
        description: From now on, resets go back to this. `start-up` names the start-up fixtures.
        schema: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
        example: start-up
      - name: test
        in: query
        description: Names the test that runs next, for the dashboard.
        schema: {type: string, maxLength: 500}
      - name: verify
        in: query
        description: If there is a problem, answer 409 and do not reset.
        schema: {type: boolean}
      responses:
        '409':
          description: With `verify`, there is a problem. Nothing was changed.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ErrorReply'}
        '200': {$ref: '#/components/responses/ProblemsDropped'}
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/starting-points/{starting_point}:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    - name: starting_point
      in: path
      required: true
      schema: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
      example: seeded
    put:
      operationId: saveStartingPoint
      summary: Keep the data, clock, faults and scripts as they are now, for tests to start from
      description: Its faults, scripts and expected refusals are defaults, which a test need not use.
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
    post:
      operationId: combineStartingPoints
      summary: Keep one starting point with the change between two others laid over it
      description: Where the change and the base disagree, the change wins.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Combination'}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
    delete:
      operationId: deleteStartingPoint
      summary: Remove a starting point, if it exists
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/changes:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    post:
      operationId: applyChange
      summary: Lay the change between two starting points of any sandbox over this one, without a reset
      description: It is refused if a service that would change has a request in flight or an unused script.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Change'}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/warnings:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listWarnings
      summary: The files in its fixtures that are invalid, and not on purpose
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WarningList'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/disconnect:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    post:
      operationId: disconnect
      summary: Drop the connections of a service's requests in flight, streams and WebSockets included
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Disconnect'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Dropped'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/fixtures:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    put:
      operationId: setFixtures
      summary: Choose what a reset goes back to, and reset
      description: A service that is left out gets the start-up fixtures, or the starting point that was chosen.
      parameters:
      - {$ref: '#/components/parameters/keep_problems'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Fixtures'}
      responses:
        '200': {$ref: '#/components/responses/ProblemsDropped'}
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
    post:
      operationId: readFixtures
      summary: Turn the text of a fixtures file into a document that PUT takes
      description: It changes nothing. The file may use the names of a vendor's contract, and may name no other file.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [service, name, text]
              additionalProperties: false
              properties:
                service:
                  type: string
                  enum: [evoai, jevalan]
                name: {type: string, maxLength: 4096, description: For messages. One that ends in .json is read as JSON.}
                text: {type: string}
              examples:
              - {service: evoai, name: evoai.yaml, text: 'version: 1'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {type: object, additionalProperties: true}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/snapshot:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: exportSnapshot
      summary: Export both services' data, the clock and the id generator
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Snapshot'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
    put:
      operationId: importSnapshot
      summary: Reset to a snapshot, all or nothing
      parameters:
      - {$ref: '#/components/parameters/keep_problems'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Snapshot'}
      responses:
        '200': {$ref: '#/components/responses/ProblemsDropped'}
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/clock:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: getClock
      summary: Read the clock
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Clock'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    post:
      operationId: changeClock
      summary: Set, advance, freeze or resume the clock
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ClockChange'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Clock'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/faults:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listFaults
      summary: List the faults
      parameters:
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/FaultList'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    post:
      operationId: addFault
      summary: Aim a fault at an operation, or at a whole service
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewFault'}
      responses:
        '201':
          description: Created.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Fault'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/faults/{fault}:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    - {$ref: '#/components/parameters/fault'}
    get:
      operationId: getFault
      summary: Read a fault
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Fault'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    delete:
      operationId: removeFault
      summary: Release and remove a fault, if it exists
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/faults/{fault}/release:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    - {$ref: '#/components/parameters/fault'}
    post:
      operationId: releaseFault
      summary: End a fault, and let its held requests and stalled streams go on
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/variations:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    post:
      operationId: addVariation
      summary: Make a service behave otherwise, harmlessly or with a failure that strikes one call
      description: It is listed, released and removed as a fault is.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewVariation'}
      responses:
        '201':
          description: Created. Its `after` is the number of the journal's last request.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Fault'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/trials:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listTrials
      summary: The variations that apply to the requests in the journal
      parameters:
      - name: after
        in: query
        schema: {type: integer, minimum: 0, maximum: 9007199254740991, description: Only requests with a higher number.}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/TrialList'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/conduct:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: getConduct
      summary: The requests that the client repeated, and the data that it left
      parameters:
      - name: after
        in: query
        schema: {type: integer, minimum: 0, maximum: 9007199254740991, description: Only requests with a higher number.}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Conduct'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/journal:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: readJournal
      summary: Requests, oldest first
      parameters:
      - name: service
        in: query
        schema:
          type: string
          enum: [evoai, jevalan]
      - name: 'on'
        in: query
        schema: {type: string, maxLength: 1000, description: 'An operationId, or a method and a path. `{anything}` in the path matches every value, and a value only
            itself.'}
      - name: status
        in: query
        schema: {type: integer, minimum: 100, maximum: 599}
      - name: error
        in: query
        schema: {type: string}
      - name: after
        in: query
        schema: {type: integer, minimum: 0, maximum: 9007199254740991, description: Only requests with a higher number.}
      - name: limit
        in: query
        schema: {type: integer, minimum: 0, maximum: 10000, x-default: 100}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RequestPage'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    delete:
      operationId: forgetRequests
      summary: Take the newest requests out of the journal
      description: Their effects stay, and so do their mistakes.
      parameters:
      - name: after
        in: query
        schema: {type: integer, minimum: 0, maximum: 9007199254740991, description: Only requests with a higher number.}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/journal/rows:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listRows
      summary: Requests without their headers and bodies, newest first, with credentials masked
      parameters:
      - name: text
        in: query
        description: Words that must all stand somewhere in the request or its reply, in any case, encoded or not.
        schema: {type: string, maxLength: 500}
      - name: failed
        in: query
        description: Only those that were refused, damaged, left without a reply, mistaken or unanswered.
        schema: {type: boolean}
      - name: before
        in: query
        description: Only requests with a lower number.
        schema: {type: integer, minimum: 0}
      - name: limit
        in: query
        schema: {type: integer, minimum: 0, maximum: 10000, x-default: 100}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RowPage'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/journal/rows/{number}:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    - name: number
      in: path
      required: true
      schema: {type: integer, minimum: 1}
      example: 1
    get:
      operationId: getRow
      summary: One request with its reply, with credentials masked
      parameters:
      - name: journal
        in: query
        description: The journal that the number came from. After a reset the answer is then 404, and not another request.
        schema: {type: string}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Request'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/failed-tests:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    post:
      operationId: keepFailedTest
      summary: Keep the sandbox's requests and problems as those of a failed test, to be read after it has gone
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name, message]
              properties:
                name: {type: string, maxLength: 500}
                message: {type: string, maxLength: 4000}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /failed-tests:
    get:
      operationId: listFailedTests
      summary: List the last failed tests of all sandboxes, newest first
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/FailedTestList'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
  /failed-tests/{test}:
    parameters:
    - name: test
      in: path
      required: true
      schema: {type: integer, minimum: 1}
      example: 1
    get:
      operationId: getFailedTest
      summary: Why a test failed, with credentials masked
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/FailedTest'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /failed-tests/{test}/journal/rows:
    parameters:
    - name: test
      in: path
      required: true
      schema: {type: integer, minimum: 1}
      example: 1
    get:
      operationId: listFailedTestRows
      summary: A failed test's requests, as `listRows` gives a sandbox's
      parameters:
      - name: text
        in: query
        description: Words that must all stand somewhere in the request or its reply, in any case, encoded or not.
        schema: {type: string, maxLength: 500}
      - name: failed
        in: query
        description: Only those that were refused, damaged, left without a reply, mistaken or unanswered.
        schema: {type: boolean}
      - name: before
        in: query
        description: Only requests with a lower number.
        schema: {type: integer, minimum: 0}
      - name: limit
        in: query
        schema: {type: integer, minimum: 0, maximum: 10000, x-default: 100}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RowPage'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /failed-tests/{test}/journal/rows/{number}:
    parameters:
    - name: test
      in: path
      required: true
      schema: {type: integer, minimum: 1}
      example: 1
    - name: number
      in: path
      required: true
      schema: {type: integer, minimum: 1}
      example: 1
    get:
      operationId: getFailedTestRow
      summary: One of a failed test's requests, as `getRow` gives a sandbox's
      parameters:
      - name: journal
        in: query
        schema: {type: string}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Request'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/journal/search:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    post:
      operationId: searchJournal
      summary: Requests that match, oldest first
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Search'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RequestPage'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/journal/assert:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    post:
      operationId: assertRequests
      summary: 200 if as many requests match as expected, else 409 with the nearest ones
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Assertion'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RequestPage'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
  /sandboxes/{sandbox}/verify:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: verify
      summary: 200, or 409 for a client's mistake, an answer that nobody gave, an unmet arrangement, or a crash
      parameters:
      - name: strict
        in: query
        description: False lets mistakes and unscripted answers pass, as a fuzzer needs.
        schema: {type: boolean}
      - name: ignore
        in: query
        schema:
          type: array
          items:
            type: string
            enum: [crash, mistake, unanswered, unmet]
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Health'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
  /sandboxes/{sandbox}/problems:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listProblems
      summary: What `verify` would fail for
      parameters:
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ProblemList'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/expected-refusals:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    post:
      operationId: expectRefusal
      summary: Say that the test errs on purpose
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ExpectedRefusal'}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/coverage/pause:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    post:
      operationId: pauseCoverage
      summary: Leave requests out of the coverage until the next reset
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/coverage:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: getCoverage
      summary: How often each operation and documented error was met, across resets
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Coverage'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/recording:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    put:
      operationId: startRecording
      summary: Record the requests of the sandbox and its children, across resets, for `mockserver replay`
      description: A recording that is under way is dropped.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                project:
                  type: object
                  description: The starting point with the data that all tests share. By default, the start-up fixtures.
                  additionalProperties: false
                  required: [sandbox, starting_point]
                  properties:
                    sandbox: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
                    starting_point: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
              examples:
              - {}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    delete:
      operationId: stopRecording
      summary: Stop recording, and get the requests as a HAR document with one page
      parameters:
      - name: title
        in: query
        description: The page's title. By default the sandbox's name.
        schema: {type: string}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema: {type: object, additionalProperties: true}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/evoai/workspaces:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: readWorkspaces
      summary: List all workspaces
      parameters:
      - name: id
        in: query
        description: Only the item with this id.
        schema: {type: string, format: uuid}
      - name: offset
        in: query
        description: So many of the oldest are passed over.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: limit
        in: query
        description: Left out means all.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: brief
        in: query
        description: Leave out text, bytes, chunks and messages.
        schema: {type: boolean}
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/EvoAIStoredWorkspace'}
                  total: {type: integer, minimum: 0, description: How many there are before offset and limit apply.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    post:
      operationId: addWorkspace
      summary: Add a workspace
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/EvoAINewWorkspace'}
      responses:
        '201':
          description: Created.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/EvoAIAdded'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/evoai/agents:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: readAgents
      summary: List all agents
      parameters:
      - name: id
        in: query
        description: Only the item with this id.
        schema: {type: string, format: uuid}
      - name: offset
        in: query
        description: So many of the oldest are passed over.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: limit
        in: query
        description: Left out means all.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: brief
        in: query
        description: Leave out text, bytes, chunks and messages.
        schema: {type: boolean}
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/EvoAIStoredAgent'}
                  total: {type: integer, minimum: 0, description: How many there are before offset and limit apply.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    post:
      operationId: addAgent
      summary: Add an agent
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/EvoAINewAgent'}
      responses:
        '201':
          description: Created.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/EvoAIAdded'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/evoai/knowledge-bases:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: readKnowledgeBases
      summary: List a workspace's knowledge bases
      parameters:
      - name: workspace
        in: query
        schema: {type: string, description: 'A name, an id or a key. Left out means the first.'}
      - name: id
        in: query
        description: Only the item with this id.
        schema: {type: string, format: uuid}
      - name: offset
        in: query
        description: So many of the oldest are passed over.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: limit
        in: query
        description: Left out means all.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: brief
        in: query
        description: Leave out text, bytes, chunks and messages.
        schema: {type: boolean}
      - name: all
        in: query
        description: With no workspace or agent named, list those of every one and not only of the first. Each item then names what holds it.
        schema: {type: boolean}
      - {$ref: '#/components/parameters/newest'}
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/EvoAIStoredKnowledgeBase'}
                  total: {type: integer, minimum: 0, description: How many there are before offset and limit apply.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    post:
      operationId: addKnowledgeBase
      summary: Add a knowledge base
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/EvoAINewKnowledgeBase'}
      responses:
        '201':
          description: Created.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/EvoAIAdded'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/evoai/documents:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: readDocuments
      summary: List documents, with their text, bytes and chunks
      parameters:
      - name: workspace
        in: query
        schema: {type: string, description: 'A name, an id or a key. Left out means the first.'}
      - name: knowledge_base
        in: query
        description: A name or an id. Left out means all.
        schema: {type: string}
      - name: id
        in: query
        description: Only the item with this id.
        schema: {type: string, format: uuid}
      - name: offset
        in: query
        description: So many of the oldest are passed over.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: limit
        in: query
        description: Left out means all.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: brief
        in: query
        description: Leave out text, bytes, chunks and messages.
        schema: {type: boolean}
      - name: all
        in: query
        description: With no workspace or agent named, list those of every one and not only of the first. Each item then names what holds it.
        schema: {type: boolean}
      - {$ref: '#/components/parameters/newest'}
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/EvoAIStoredDocument'}
                  total: {type: integer, minimum: 0, description: How many there are before offset and limit apply.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    post:
      operationId: addDocument
      summary: Add a document, already indexed
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/EvoAINewDocument'}
      responses:
        '201':
          description: Created.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/EvoAIAdded'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/evoai/conversations:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: readConversations
      summary: List an agent's conversations, with their messages
      parameters:
      - name: agent
        in: query
        schema: {type: string, description: 'A name, an id or a key. Left out means the first.'}
      - name: user
        in: query
        description: Left out means all.
        schema: {type: string}
      - name: id
        in: query
        description: Only the item with this id.
        schema: {type: string, format: uuid}
      - name: offset
        in: query
        description: So many of the oldest are passed over.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: limit
        in: query
        description: Left out means all.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: brief
        in: query
        description: Leave out text, bytes, chunks and messages.
        schema: {type: boolean}
      - name: all
        in: query
        description: With no workspace or agent named, list those of every one and not only of the first. Each item then names what holds it.
        schema: {type: boolean}
      - {$ref: '#/components/parameters/newest'}
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/EvoAIStoredConversation'}
                  total: {type: integer, minimum: 0, description: How many there are before offset and limit apply.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    post:
      operationId: addConversation
      summary: Add a conversation
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/EvoAINewConversation'}
      responses:
        '201':
          description: Created.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/EvoAIAdded'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/evoai/files:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: readFiles
      summary: List the files that were uploaded for an agent's chats
      parameters:
      - name: agent
        in: query
        schema: {type: string, description: 'A name, an id or a key. Left out means the first.'}
      - name: user
        in: query
        description: Left out means all.
        schema: {type: string}
      - name: id
        in: query
        description: Only the item with this id.
        schema: {type: string, format: uuid}
      - name: offset
        in: query
        description: So many of the oldest are passed over.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: limit
        in: query
        description: Left out means all.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: brief
        in: query
        description: Leave out text, bytes, chunks and messages.
        schema: {type: boolean}
      - name: all
        in: query
        description: With no workspace or agent named, list those of every one and not only of the first. Each item then names what holds it.
        schema: {type: boolean}
      - {$ref: '#/components/parameters/newest'}
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/EvoAIStoredFile'}
                  total: {type: integer, minimum: 0, description: How many there are before offset and limit apply.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/evoai/tags:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: readTags
      summary: List a workspace's tags
      parameters:
      - name: workspace
        in: query
        schema: {type: string, description: 'A name, an id or a key. Left out means the first.'}
      - name: id
        in: query
        description: Only the item with this id.
        schema: {type: string, format: uuid}
      - name: offset
        in: query
        description: So many of the oldest are passed over.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: limit
        in: query
        description: Left out means all.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: brief
        in: query
        description: Leave out text, bytes, chunks and messages.
        schema: {type: boolean}
      - name: all
        in: query
        description: With no workspace or agent named, list those of every one and not only of the first. Each item then names what holds it.
        schema: {type: boolean}
      - {$ref: '#/components/parameters/newest'}
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/EvoAIStoredTag'}
                  total: {type: integer, minimum: 0, description: How many there are before offset and limit apply.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/evoai/feedback:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: readFeedback
      summary: List the feedback on an agent's messages
      parameters:
      - name: agent
        in: query
        schema: {type: string, description: 'A name, an id or a key. Left out means the first.'}
      - name: user
        in: query
        description: Left out means all.
        schema: {type: string}
      - name: id
        in: query
        description: Only the item with this id.
        schema: {type: string, format: uuid}
      - name: offset
        in: query
        description: So many of the oldest are passed over.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: limit
        in: query
        description: Left out means all.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: brief
        in: query
        description: Leave out text, bytes, chunks and messages.
        schema: {type: boolean}
      - name: all
        in: query
        description: With no workspace or agent named, list those of every one and not only of the first. Each item then names what holds it.
        schema: {type: boolean}
      - {$ref: '#/components/parameters/newest'}
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/EvoAIStoredFeedback'}
                  total: {type: integer, minimum: 0, description: How many there are before offset and limit apply.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/evoai/spent:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: readSpent
      summary: Say what a workspace has spent, as one item
      parameters:
      - name: workspace
        in: query
        schema: {type: string, description: 'A name, an id or a key. Left out means the first.'}
      - name: id
        in: query
        description: Only the item with this id.
        schema: {type: string, format: uuid}
      - name: offset
        in: query
        description: So many of the oldest are passed over.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: limit
        in: query
        description: Left out means all.
        schema: {type: integer, minimum: 0, maximum: 9007199254740991}
      - name: brief
        in: query
        description: Leave out text, bytes, chunks and messages.
        schema: {type: boolean}
      - name: all
        in: query
        description: With no workspace or agent named, list those of every one and not only of the first. Each item then names what holds it.
        schema: {type: boolean}
      - {$ref: '#/components/parameters/newest'}
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: OK.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/EvoAISpent'}
                  total: {type: integer, minimum: 0, description: How many there are before offset and limit apply.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/evoai/replies:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    post:
      operationId: scriptReply
      summary: Script an agent's reply
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/EvoAINewReply'}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/evoai/responses:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    post:
      operationId: scriptResponse
      summary: Script the response of a vendor's operation that is not bound to the model
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/EvoAINewResponse'}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/evoai/api:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    put:
      operationId: setApi
      summary: Switch an agent's or a knowledge base's API on or off
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/EvoAIApiSwitch'}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/evoai/plan:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    put:
      operationId: setPlan
      summary: Replace a workspace's plan
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/EvoAIPlanChange'}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/evoai/indexing:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    put:
      operationId: setIndexing
      summary: Choose how long indexing takes, and whether it fails
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/EvoAIIndexingChange'}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/jevalan/decisions:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listDecisions
      summary: List each run of a flow, oldest first, with why each node took its port
      parameters:
      - name: flow
        in: query
        schema: {type: string}
        example: ticket-triage
      - {$ref: '#/components/parameters/newest'}
      - name: offset
        in: query
        schema: {type: integer, minimum: 0}
        description: How many items to skip.
      - name: limit
        in: query
        schema: {type: integer, minimum: 1}
        description: The most items to give. By default, all.
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total, dropped]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/JevalanDecision'}
                  total: {type: integer, minimum: 0}
                  dropped: {type: integer, minimum: 0, description: 'How many runs the journal has lost. Above 0, the list is partial.'}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/jevalan/flows:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listStoredFlows
      summary: List the flows, valid or not
      parameters:
      - name: offset
        in: query
        schema: {type: integer, minimum: 0}
        description: How many items to skip.
      - name: limit
        in: query
        schema: {type: integer, minimum: 1}
        description: The most items to give. By default, all.
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/JevalanStoredFlow'}
                  total: {type: integer, minimum: 0}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/jevalan/signals:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listStoredSignals
      summary: List the signals, valid or not
      parameters:
      - name: offset
        in: query
        schema: {type: integer, minimum: 0}
        description: How many items to skip.
      - name: limit
        in: query
        schema: {type: integer, minimum: 1}
        description: The most items to give. By default, all.
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/JevalanStoredFile'}
                  total: {type: integer, minimum: 0}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/jevalan/capabilities:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listStoredCapabilities
      summary: List the capabilities, valid or not
      parameters:
      - name: offset
        in: query
        schema: {type: integer, minimum: 0}
        description: How many items to skip.
      - name: limit
        in: query
        schema: {type: integer, minimum: 1}
        description: The most items to give. By default, all.
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/JevalanStoredCapability'}
                  total: {type: integer, minimum: 0}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/jevalan/targets:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listTargets
      summary: List the backends and providers
      parameters:
      - name: offset
        in: query
        schema: {type: integer, minimum: 0}
        description: How many items to skip.
      - name: limit
        in: query
        schema: {type: integer, minimum: 1}
        description: The most items to give. By default, all.
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/JevalanTargetState'}
                  total: {type: integer, minimum: 0}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/jevalan/answers:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listScriptedAnswers
      summary: List the scripted answers, in the order in which they are tried
      parameters:
      - name: offset
        in: query
        schema: {type: integer, minimum: 0}
        description: How many items to skip.
      - name: limit
        in: query
        schema: {type: integer, minimum: 1}
        description: The most items to give. By default, all.
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/JevalanUsedRule'}
                  total: {type: integer, minimum: 0}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    post:
      operationId: scriptAnswer
      summary: Script what simulated backends say to a question
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: What a simulated backend says to one question.
              required: [question, answer]
              additionalProperties: false
              properties:
                question: {type: string, minLength: 1, description: 'Its key or, in a batch, its short name.'}
                answer:
                  type: [number, string]
                  description: A noul's probability, a score, or a choice's label.
                confidence: {type: number, minimum: 0, maximum: 1}
                state_contains: {type: string, description: Only when the state holds this text.}
                instructions_contain: {type: string, description: Only when the question's instructions hold this text.}
                backend: {type: string, description: Only from this backend.}
                times: {type: integer, minimum: 1, maximum: 1000000, description: 'How often the rule applies. By default, always.'}
                optional: {type: boolean, description: The test passes even if this is never used. Fixtures' rules are always so.}
            example: {question: destructive, answer: 0.97}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/jevalan/replies:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    get:
      operationId: listTargetReplies
      summary: List the scripted replies, in the order in which they are tried
      parameters:
      - name: offset
        in: query
        schema: {type: integer, minimum: 0}
        description: How many items to skip.
      - name: limit
        in: query
        schema: {type: integer, minimum: 1}
        description: The most items to give. By default, all.
      - {$ref: '#/components/parameters/text'}
      - {$ref: '#/components/parameters/masked'}
      responses:
        '200':
          description: One page, and how many there are in all.
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items:
                    type: array
                    items: {$ref: '#/components/schemas/JevalanUsedRule'}
                  total: {type: integer, minimum: 0}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
    post:
      operationId: scriptTargetReply
      summary: Script a whole reply of a backend or provider
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: A whole reply of a backend or provider.
              required: [target]
              additionalProperties: false
              properties:
                target: {type: string, minLength: 1, description: 'A backend''s name, or the id of an `http` or `exec` provider.'}
                body: {description: Sent as JSON.}
                text: {type: string, description: 'Sent as it is, in place of `body`.'}
                status: {type: integer, minimum: 200, maximum: 599}
                cut: {type: boolean, description: The connection breaks while the body is read.}
                exit_code: {type: integer, minimum: -64, maximum: 255, description: Of an `exec` provider. Negative for a signal.}
                stderr: {type: string, description: Of an `exec` provider.}
                contains: {type: string, description: Only when the request's bytes hold this text.}
                times: {type: integer, minimum: 1, maximum: 1000000, description: 'How often the rule applies. By default, always.'}
                optional: {type: boolean, description: The test passes even if this is never used. Fixtures' rules are always so.}
            example: {target: ollama, status: 503, times: 1}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/jevalan/targets/{target}:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    - name: target
      in: path
      required: true
      schema: {type: string, minLength: 1, description: 'A backend''s name, or the id of an `http` or `exec` provider.'}
      example: ollama
    patch:
      operationId: changeTarget
      summary: Take a backend or provider down, bring it up, or set its latency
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
                latency_ms: {type: integer, minimum: 0, maximum: 86400000, description: 'Reported and compared, never waited for.'}
                optional: {type: boolean, description: The test passes even if this is never used. Fixtures' rules are always so.}
            example: {down: true}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/jevalan/targets/{target}/received:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    - name: target
      in: path
      required: true
      schema: {type: string, minLength: 1, description: 'A backend''s name, or the id of an `http` or `exec` provider.'}
      example: ollama
    get:
      operationId: listReceived
      summary: Read the exact bytes that a backend or provider received
      responses:
        '200':
          description: The latest request bodies, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [bodies, dropped]
                additionalProperties: false
                properties:
                  bodies:
                    type: array
                    items: {type: string, contentEncoding: base64}
                  dropped: {type: integer, minimum: 0, description: How many earlier ones are no longer kept.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
  /sandboxes/{sandbox}/jevalan/token:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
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
                token:
                  type: [string, 'null']
                  pattern: ^([!-~]([ -~]*[!-~])?)?$
                  description: Printable ASCII. Empty means none.
            example: {token: secret}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
  /sandboxes/{sandbox}/jevalan/files/{kind}/{name}:
    parameters:
    - {$ref: '#/components/parameters/sandbox'}
    - name: kind
      in: path
      required: true
      schema:
        type: string
        enum: [flows, signals, capabilities]
      example: signals
    - name: name
      in: path
      required: true
      schema: {type: string, minLength: 1, maxLength: 255}
      example: spam
    put:
      operationId: putFile
      summary: Add or replace a flow, signal or capability, as if its file were saved
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              additionalProperties: false
              properties:
                text: {type: string, maxLength: 1048576, description: The text of a file.}
                schemas:
                  type: object
                  additionalProperties: {type: string, maxLength: 1048576, description: The text of a file.}
                  description: What a capability names with `$file`.
                allow_invalid: {type: boolean, description: 'List an invalid file as the daemon does, instead of refusing it.'}
            example: {text: '{type: noul, instructions: Is it junk}'}
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
        '507': {$ref: '#/components/responses/Full'}
    delete:
      operationId: deleteFile
      summary: Delete a flow, signal or capability
      responses:
        '204': {description: Done.}
        '400': {$ref: '#/components/responses/BadInput'}
        '401': {$ref: '#/components/responses/NoToken'}
        '403': {$ref: '#/components/responses/Foreign'}
        '404': {$ref: '#/components/responses/NotFound'}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    sandbox:
      name: sandbox
      in: path
      required: true
      schema: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
      example: default
    keep_problems:
      name: keep_problems
      in: query
      description: Keep for `verify` the problems that it has not yet reported, and the expected refusals.
      schema: {type: boolean}
    newest:
      name: newest
      in: query
      description: Newest first.
      schema: {type: boolean}
    text:
      name: text
      in: query
      description: Words that an item's texts must all hold, in any case.
      schema: {type: string, maxLength: 500}
    masked:
      name: masked
      in: query
      description: Mask credentials, as the dashboard does.
      schema: {type: boolean}
    fault:
      name: fault
      in: path
      required: true
      schema: {type: integer, minimum: 1}
  responses:
    ProblemsDropped:
      description: Done, and these problems were dropped. Without any, the answer is 204.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ProblemList'}
    BadInput:
      description: The request is wrong. Nothing was changed.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ErrorReply'}
    NoToken:
      description: The control token is missing or wrong.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ErrorReply'}
    Foreign:
      description: The request came from another origin or names a foreign host.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ErrorReply'}
    NotFound:
      description: There is no such sandbox, starting point, fault or request.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ErrorReply'}
    Conflict:
      description: The check failed or the sandbox's state forbids this.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ErrorReply'}
    Full:
      description: The process holds as much as it may.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/ErrorReply'}
  schemas:
    Object: {type: object, additionalProperties: true}
    Name: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
    NewSandbox:
      type: object
      additionalProperties: false
      properties:
        from:
          type: object
          description: Another sandbox's starting point, in place of the start-up fixtures.
          additionalProperties: false
          required: [sandbox, starting_point]
          properties:
            sandbox: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
            starting_point: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
        parent: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$', description: A sandbox whose verdict and coverage are to include this one's.}
        own_ports: {type: boolean, description: Each service gets a free port and a URL of the real shape.}
        strict: {type: boolean, description: False keeps its mistakes and unscripted answers out of its parent's verdict.}
      examples:
      - {}
    Combination:
      type: object
      additionalProperties: false
      required: [base, before, after]
      properties:
        base: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
        before: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
        after: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
      examples:
      - {base: start-up, before: start-up, after: start-up}
    Change:
      type: object
      additionalProperties: false
      required: [sandbox, before, after]
      properties:
        sandbox: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
        before: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
        after: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$'}
      examples:
      - {sandbox: default, before: start-up, after: start-up}
    WarningList:
      type: object
      required: [warnings]
      properties:
        warnings:
          type: array
          items: {type: string}
    ProblemKind:
      type: string
      enum: [crash, mistake, unanswered, unmet]
    ProblemList:
      type: object
      required: [problems]
      properties:
        problems:
          type: array
          items:
            type: object
            required: [kind, text]
            properties:
              kind:
                type: string
                enum: [crash, mistake, unanswered, unmet]
              text: {type: string}
    ExpectedRefusal:
      type: object
      additionalProperties: false
      required: [service, refusal]
      properties:
        service:
          type: string
          enum: [evoai, jevalan]
        refusal:
          anyOf:
          - type: string
            enum: [api_disabled, backend_refused, backend_unreachable, bad_client_trace_id, bad_handshake, bad_protocol_version, bad_request_id, credits_exhausted,
              deadline_exceeded, document_limit_reached, internal_error, invalid_api_key, invalid_decision, invalid_envelope, invalid_flow, invalid_input, invalid_json,
              invalid_request, invalid_url, method_not_allowed, missing_state, node_failed, not_found, provider_disabled, provider_failed, rate_limited, storage_limit_reached,
              too_large, unauthorized, unknown_backend, unknown_capability, unknown_flow, unknown_transport, version_mismatch]
          - {type: integer, description: A status.}
        'on': {type: string, maxLength: 1000, description: 'An operationId, or a method and a path. `{anything}` in the path matches every value, and a value only
            itself.'}
        field:
          description: The field or the fields that the request is refused for. A refusal for any other is not excused.
          anyOf:
          - {type: string, minLength: 1}
          - type: array
            minItems: 1
            items: {type: string, minLength: 1}
        optional: {type: boolean, description: It need not happen.}
      examples:
      - {service: evoai, refusal: 400, 'on': POST /v1/chat}
    Wildcard:
      type: object
      description: '`{"$any": true}` matches any value, and `{"$pattern": "..."}` any text in which the pattern is found.'
      additionalProperties: false
      minProperties: 1
      maxProperties: 1
      properties:
        $any: {const: true}
        $pattern: {type: string, maxLength: 1000}
    TextMatch:
      anyOf:
      - {$ref: '#/components/schemas/Wildcard'}
      - {type: string}
    StatusMatch:
      description: A status, or a class such as "4xx".
      anyOf:
      - {type: integer, minimum: 100, maximum: 599}
      - {type: string, pattern: '^[1-5](xx|XX)$'}
      - {$ref: '#/components/schemas/Wildcard'}
    QueryMatch:
      type: object
      additionalProperties:
        anyOf:
        - type: [string, number, boolean]
        - {$ref: '#/components/schemas/Wildcard'}
    HeadersMatch:
      type: object
      additionalProperties:
        anyOf:
        - {$ref: '#/components/schemas/Wildcard'}
        - {type: string}
    JsonMatch: {description: Part of the body. Objects may have more keys; all else is compared whole.}
    FormMatch: {type: object, description: 'A file is `{name, size}`.', additionalProperties: true}
    Damage:
      enum: [dropped, truncated, malformed, cut, error_frame, null]
    Count: {type: integer, minimum: 0}
    Service:
      type: string
      enum: [evoai, jevalan]
    ContractName:
      type: string
      enum: [control, evoai, jevalan]
    Status: {type: integer, minimum: 100, maximum: 599}
    After: {type: integer, minimum: 0, maximum: 9007199254740991, description: Only requests with a higher number.}
    Limit: {type: integer, minimum: 0, maximum: 10000, x-default: 100}
    Time: {type: string, description: ISO 8601. Without an offset it is UTC.}
    Target: {type: string, maxLength: 1000, description: 'An operationId, or a method and a path. `{anything}` in the path matches every value, and a value only itself.'}
    ErrorReply:
      type: object
      required: [mockserver_error]
      properties:
        mockserver_error: {$ref: '#/components/schemas/Error'}
    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string}
        problems:
          type: array
          items: {type: string}
    Health:
      type: object
      required: [status]
      properties:
        status: {const: ok}
    ServiceList:
      type: object
      required: [server, services]
      properties:
        server: {type: string, description: An id that a restart changes.}
        services:
          type: array
          items:
            type: object
            required: [name, title, base_path, credentials]
            properties:
              name:
                type: string
                enum: [evoai, jevalan]
              title: {type: string}
              base_path: {type: string, description: 'What its URL ends in, and its contract''s paths begin with.'}
              credentials:
                type: object
                description: For each security scheme of its contract, the field of a sandbox that holds the credential.
                additionalProperties: {type: string}
    SandboxList:
      type: object
      required: [tasks, sandboxes]
      properties:
        tasks: {type: integer, description: 'The tasks on the server''s event loop, for spotting a leak.'}
        sandboxes:
          type: array
          items: {$ref: '#/components/schemas/SandboxOutline'}
    SandboxOutline:
      type: object
      required: [name, test, requests, in_flight, faults]
      properties:
        name: {type: string}
        test: {type: string, description: 'The test that is running in it, if a reset has named one.'}
        requests: {type: integer, minimum: 0}
        in_flight: {type: integer, minimum: 0}
        faults: {type: integer, minimum: 0}
    Sandbox:
      type: object
      required: [name, evoai, jevalan]
      properties:
        name: {type: string}
        evoai: {$ref: '#/components/schemas/EvoAIAccess'}
        jevalan: {$ref: '#/components/schemas/JevalanAccess'}
    Summary:
      type: object
      additionalProperties:
        type: object
        additionalProperties: {type: integer, minimum: 0}
    Disconnect:
      type: object
      additionalProperties: false
      required: [service]
      properties:
        service:
          type: string
          enum: [evoai, jevalan]
        optional: {type: boolean, description: There need be nothing to drop.}
    Dropped:
      type: object
      required: [dropped]
      properties:
        dropped: {type: integer, minimum: 0}
    Fixtures:
      type: object
      additionalProperties: false
      properties:
        evoai: {$ref: '#/components/schemas/EvoAIFixtures'}
        jevalan: {$ref: '#/components/schemas/JevalanFixtures'}
      examples:
      - evoai:
          version: 1
          workspaces:
          - name: mine
            knowledge_keys: [my-key]
            agents:
            - {name: Mine}
    Snapshot:
      type: object
      additionalProperties: false
      required: [version, clock, ids, evoai, jevalan]
      properties:
        version: {type: integer, const: 1}
        clock: {$ref: '#/components/schemas/Clock'}
        ids: {$ref: '#/components/schemas/IdGenerator'}
        evoai: {$ref: '#/components/schemas/EvoAIFixtures'}
        jevalan: {$ref: '#/components/schemas/JevalanFixtures'}
    IdGenerator:
      type: object
      additionalProperties: false
      required: [seed, issued]
      properties:
        seed: {type: integer, minimum: 0, maximum: 9007199254740991}
        issued: {type: integer, minimum: 0, maximum: 9007199254740991}
    Clock:
      type: object
      additionalProperties: false
      required: [now, frozen]
      properties:
        now: {type: string, description: ISO 8601. Without an offset it is UTC.}
        frozen: {type: boolean}
    ClockChange:
      type: object
      additionalProperties: false
      properties:
        set: {type: string, description: ISO 8601. Without an offset it is UTC.}
        advance_seconds: {type: number, minimum: 0, maximum: 3153600000, description: Applied after `set`.}
        frozen: {type: boolean, description: 'True freezes, and false resumes.'}
      minProperties: 1
      examples:
      - {advance_seconds: 60}
    NewFault:
      type: object
      additionalProperties: false
      required: [service]
      properties:
        service:
          type: string
          enum: [evoai, jevalan]
        'on': {type: string, maxLength: 1000, description: 'An operationId, or a method and a path. `{anything}` in the path matches every value, and a value only
            itself.'}
        match:
          type: object
          additionalProperties: false
          properties:
            query:
              type: object
              additionalProperties:
                anyOf:
                - type: [string, number, boolean]
                - {$ref: '#/components/schemas/Wildcard'}
            headers:
              type: object
              additionalProperties:
                anyOf:
                - {$ref: '#/components/schemas/Wildcard'}
                - {type: string}
            json: {description: Part of the body. Objects may have more keys; all else is compared whole.}
            form: {type: object, description: 'A file is `{name, size}`.', additionalProperties: true}
        skip: {type: integer, minimum: 0, maximum: 1000000000, description: So many matching calls pass first.}
        optional: {type: boolean, description: It need not fire.}
        reply_headers:
          type: object
          additionalProperties: {type: string}
          description: With this or a reply's body, `error` is any status, and they are sent as they are.
        reply_body: {type: string}
        reply_body_base64: {type: string}
        error:
          anyOf:
          - type: string
            enum: [api_disabled, backend_refused, backend_unreachable, bad_client_trace_id, bad_gateway, bad_handshake, bad_protocol_version, bad_request_id, connection_refused,
              connection_reset, credits_exhausted, deadline_exceeded, document_limit_reached, empty_reply, internal_error, invalid_api_key, invalid_decision, invalid_envelope,
              invalid_flow, invalid_input, invalid_json, invalid_request, invalid_url, malformed_body, missing_state, node_failed, not_found, provider_disabled, provider_failed,
              rate_limited, storage_limit_reached, stream_cut, stream_error, stream_split, stream_stall, too_large, truncated_body, unauthorized, unknown_backend,
              unknown_capability, unknown_flow, unknown_transport, version_mismatch, websocket_drop]
          - {type: integer, description: A status.}
        delay_seconds: {type: number, minimum: 0, maximum: 3600, description: Real time to wait first.}
        hold: {type: boolean, description: Wait until the fault is released.}
        times: {type: integer, minimum: 1, maximum: 1000000000, description: Left out means every call.}
        rate: {type: number, exclusiveMinimum: 0, maximum: 1, description: The share of calls that the seed picks.}
        when:
          type: string
          enum: [before, after]
          description: Before the state changes or after it.
        after_frames: {type: integer, minimum: 0, maximum: 1000000000}
        retry_after: {type: integer, minimum: 0, maximum: 1000000000, description: Adds a Retry-After header.}
      examples:
      - {service: evoai, 'on': POST /v1/chat, error: rate_limited, times: 2}
    Fault:
      type: object
      required: [id, service, fired, released]
      properties:
        id: {type: integer}
        service:
          type: string
          enum: [evoai, jevalan]
        'on': {type: string, maxLength: 1000, description: 'An operationId, or a method and a path. `{anything}` in the path matches every value, and a value only
            itself.'}
        fired: {type: integer, minimum: 0}
        waiting: {type: integer, minimum: 0, description: The requests that it is holding or delaying now.}
        released: {type: boolean}
      description: Also has the other fields that it was created with.
    NewVariation:
      type: object
      additionalProperties: false
      required: [service, variation]
      properties:
        service:
          type: string
          enum: [evoai, jevalan]
        variation:
          type: string
          enum: [awkward_answer, awkward_text, backend_down, bad_gateway, bad_request, closed_connections, comment_lines, credits_exhausted, crlf_lines, cut_stream,
            document_limit_reached, dropped_websocket, empty_events, endless_indexing, error_frame, indexing_error, line_separator, long_frame, lost_conversation,
            lost_reply, merged_frames, never_answers, no_charset, optional_fields_absent, other_error_messages, outage, rate_limited, retry_after, short_pages, slow_indexing,
            split_frames, stays_rate_limited, stays_unavailable, stays_unreachable, stream_ends_early, truncated_body, unauthorized, unavailable, unknown_events,
            unknown_fields]
        'on': {type: string, maxLength: 1000, description: 'An operationId, or a method and a path. `{anything}` in the path matches every value, and a value only
            itself.'}
        skip: {type: integer, minimum: 0, maximum: 1000000000, description: So many calls that it could vary pass first.}
        forbid:
          type: string
          enum: [duplicates, repeats, paying_twice]
          description: '`verify` then fails for this.'
        optional: {type: boolean, description: It need not happen.}
      examples:
      - {service: evoai, variation: short_pages}
    TrialList:
      type: object
      required: [trials, replies]
      properties:
        replies: {type: string, description: 'A digest of the replies, without their ids and times.'}
        trials:
          type: array
          items:
            type: object
            required: [service, variation, 'on', skip, deed, harmless]
            properties:
              service:
                type: string
                enum: [evoai, jevalan]
              variation: {type: string}
              'on':
                type: [string, 'null']
              skip: {type: integer, minimum: 0}
              deed: {type: string, description: 'What the service does, in plain words.'}
              harmless: {type: boolean, description: A test must still pass under it.}
              family: {type: string, description: Failures of one family are usually handled by the same code.}
              changes_fields: {type: boolean, description: A test that compares whole replies may fail under it.}
              changes_data: {type: boolean, description: A test that reads the stored data may fail under it.}
              doubt:
                type: [string, 'null']
                description: Why a client that fails under it may still be right.
              fields_at_stake:
                type: array
                items: {type: string}
                description: The fields that a test names if it does the client's job of coping with it.
              lasts: {type: boolean, description: 'It could clear and never does, so a client must give up by itself.'}
              follows:
                type: [string, 'null']
                description: It is worth trying only if the client sent its request again under this variation.
              for_each_test: {type: boolean, description: Any other is worth trying once for a call site.}
              needs:
                type: [string, 'null']
                description: A harmless variation to arm with it.
              site: {type: string, description: The call site that it strikes.}
    Conduct:
      type: object
      required: [varied, has_faults, calls, uses, changes]
      properties:
        calls:
          type: array
          items: {type: object, additionalProperties: true}
          description: The facts of each request that `uses` sums up.
        varied: {type: integer, minimum: 0, description: The calls that variations have acted on.}
        has_faults: {type: boolean, description: Something has been arranged to fail or vary.}
        uses:
          type: array
          items:
            type: object
            description: One operation. Counts other than `writes` are of the request that was repeated most often.
            properties:
              service:
                type: string
                enum: [evoai, jevalan]
              'on': {type: string}
              is_paid: {type: boolean}
              creates:
                type: [string, 'null']
                description: The kind of object that each call makes.
              writes: {type: integer, minimum: 0, description: 'Of all its requests, those that changed something.'}
              performed: {type: integer, minimum: 0, description: 'Of a write, even if its reply was lost.'}
              sent: {type: integer, minimum: 0}
              refused: {type: integer, minimum: 0, description: With a refusal that cannot clear.}
              refusal:
                type: [string, 'null']
              polled_in_vain: {type: integer, minimum: 0, description: Reads of what has failed for good.}
              mistake:
                type: [string, 'null']
              is_unanswered: {type: boolean, description: A reply rested on an answer that nobody gave.}
        changes:
          type: array
          items:
            type: object
            properties:
              service:
                type: string
                enum: [evoai, jevalan]
              kind: {type: string}
              name: {type: string}
              content: {type: string, description: What else is compared between runs.}
              by: {type: integer, description: How many more there are than after the reset.}
              duplicates: {type: integer, minimum: 0}
              is_avoidable: {type: boolean, description: A client could have found the first before making another.}
    FaultList:
      type: object
      required: [faults]
      properties:
        faults:
          type: array
          items: {$ref: '#/components/schemas/Fault'}
    Match:
      type: object
      additionalProperties: false
      properties:
        service:
          type: string
          enum: [evoai, jevalan]
        'on': {type: string, maxLength: 1000, description: 'An operationId, or a method and a path. `{anything}` in the path matches every value, and a value only
            itself.'}
        status:
          description: A status, or a class such as "4xx".
          anyOf:
          - {type: integer, minimum: 100, maximum: 599}
          - {type: string, pattern: '^[1-5](xx|XX)$'}
          - {$ref: '#/components/schemas/Wildcard'}
        error:
          anyOf:
          - {$ref: '#/components/schemas/Wildcard'}
          - {type: string}
        done: {type: boolean, description: False while the request is in flight.}
        query:
          type: object
          additionalProperties:
            anyOf:
            - type: [string, number, boolean]
            - {$ref: '#/components/schemas/Wildcard'}
        headers:
          type: object
          additionalProperties:
            anyOf:
            - {$ref: '#/components/schemas/Wildcard'}
            - {type: string}
        json: {description: Part of the body. Objects may have more keys; all else is compared whole.}
        form: {type: object, description: 'A file is `{name, size}`.', additionalProperties: true}
        response:
          type: object
          additionalProperties: false
          minProperties: 1
          properties:
            status:
              description: A status, or a class such as "4xx".
              anyOf:
              - {type: integer, minimum: 100, maximum: 599}
              - {type: string, pattern: '^[1-5](xx|XX)$'}
              - {$ref: '#/components/schemas/Wildcard'}
            headers:
              type: object
              additionalProperties:
                anyOf:
                - {$ref: '#/components/schemas/Wildcard'}
                - {type: string}
            body:
              anyOf:
              - {$ref: '#/components/schemas/Wildcard'}
              - {type: string}
            json: {description: Part of the body. Objects may have more keys; all else is compared whole.}
            frames: {type: array, minItems: 1, description: 'These frames, in this order, among others.'}
            damage:
              enum: [dropped, truncated, malformed, cut, error_frame, null]
    Search:
      type: object
      additionalProperties: false
      properties:
        match: {$ref: '#/components/schemas/Match'}
        newest: {type: boolean, description: Give the last `limit` of them and not the first.}
        after: {type: integer, minimum: 0, maximum: 9007199254740991, description: Only requests with a higher number.}
        limit: {type: integer, minimum: 0, maximum: 10000, x-default: 100}
    Assertion:
      type: object
      additionalProperties: false
      required: [match]
      properties:
        match: {$ref: '#/components/schemas/Match'}
        times: {type: integer, minimum: 0, description: Exactly so many.}
        at_least: {type: integer, minimum: 1, description: The default is 1.}
        timeout_seconds: {type: number, minimum: 0, maximum: 600, description: Real time to wait for enough.}
      not:
        required: [times, at_least]
      examples:
      - match: {service: evoai, 'on': getAgent}
        times: 0
    RequestPage:
      type: object
      required: [requests, total, has_more, dropped]
      properties:
        requests:
          type: array
          items: {$ref: '#/components/schemas/Request'}
        total: {type: integer, description: How many match. It ignores `after` and `limit`.}
        has_more: {type: boolean}
        dropped: {type: integer, description: How many of the oldest requests the journal has given up.}
        doubt:
          type: [string, 'null']
          description: Why more requests may have matched than were found.
    FailedTestList:
      type: object
      required: [tests]
      properties:
        tests:
          type: array
          items:
            type: object
            required: [number, name]
            properties:
              number: {type: integer}
              name: {type: string}
    FailedTest:
      allOf:
      - {$ref: '#/components/schemas/ProblemList'}
      required: [name, message]
      properties:
        name: {type: string}
        message: {type: string}
    RowPage:
      type: object
      required: [journal, rows, matching, newer, total, dropped]
      properties:
        journal: {type: string, description: 'The journal''s id. It changes when numbers begin again, as on a reset.'}
        rows:
          type: array
          items:
            allOf:
            - {$ref: '#/components/schemas/Request'}
            description: It has no headers, body or response. Long texts are cut, and `detail` keeps only its texts.
            required: [failed, unanswered]
            properties:
              failed: {type: boolean}
              duration_ms:
                type: [number, 'null']
                description: In real time, once it has ended.
              reply_bytes:
                type: [integer, 'null']
                description: Of the reply's body, if that is known.
              unanswered:
                type: array
                items: {type: string}
                description: The answers that nobody gave.
        matching: {type: integer, description: How many match in the whole journal.}
        newer: {type: integer, description: How many of those `before` left out.}
        total: {type: integer, description: How many requests have come since the reset.}
        dropped: {type: integer, description: How many of the oldest requests the journal has given up.}
    Request:
      type: object
      required: [number, service, method, path, query, status, done]
      properties:
        number: {type: integer}
        at: {type: string, description: ISO 8601. Without an offset it is UTC.}
        service:
          type: string
          enum: [evoai, jevalan]
        method: {type: string}
        path: {type: string}
        query: {type: string}
        headers:
          type: object
          additionalProperties: {type: string}
        body: {type: string}
        body_clipped: {type: boolean}
        form:
          type: [object, 'null']
          additionalProperties: true
        operation:
          type: [string, 'null']
        status:
          type: [integer, 'null']
        error:
          type: [string, 'null']
        reason:
          type: [string, 'null']
          description: Why it was refused and the likely fix.
        notes:
          type: array
          items: {type: string}
        done: {type: boolean}
        damage:
          enum: [dropped, truncated, malformed, cut, error_frame, null]
        mistake:
          type: [string, 'null']
          description: Why no correct client sends it.
        excused: {type: boolean, description: The test said that it errs on purpose.}
        detail:
          type: [object, 'null']
          description: What the service knows beyond the bytes, such as a decision.
          additionalProperties: true
        response:
          type: [object, 'null']
          description: What really went out.
          required: [status, headers, body, body_clipped, frames, damage]
          properties:
            status:
              type: [integer, 'null']
            headers:
              type: object
              additionalProperties: {type: string}
            body: {type: string}
            body_clipped: {type: boolean}
            frames:
              type: [array, 'null']
              description: Of a stream or a WebSocket, each parsed if it is JSON.
            damage:
              enum: [dropped, truncated, malformed, cut, error_frame, null]
    Coverage:
      type: object
      required: [operations]
      properties:
        operations:
          type: array
          items: {$ref: '#/components/schemas/OperationCoverage'}
        reached:
          type: array
          description: The services that have had a request.
          items:
            type: string
            enum: [evoai, jevalan]
        subjects:
          type: array
          description: For each thing with branches that ran, such as a flow, how often each branch was taken.
          items:
            type: object
            required: [service, subject, branches]
            properties:
              service:
                type: string
                enum: [evoai, jevalan]
              subject: {type: string}
              branches:
                type: object
                additionalProperties: {type: integer, minimum: 0}
    OperationCoverage:
      type: object
      required: [service, operation, label, successes, errors]
      properties:
        service:
          type: string
          enum: [evoai, jevalan]
        operation: {type: string}
        label: {type: string}
        successes: {type: integer, minimum: 0}
        errors:
          type: object
          additionalProperties: {type: integer, minimum: 0}
    EvoAIFixtures:
      title: EvoAI fixtures for mockserver
      type: object
      additionalProperties: false
      required: [version]
      properties:
        version: {type: integer, const: 1, description: The format's version.}
        workspaces:
          type: array
          items:
            title: Workspace
            type: object
            additionalProperties: false
            required: [name]
            properties:
              id: {type: string, format: uuid, description: Generated when left out.}
              name: {type: string, minLength: 1, maxLength: 255}
              plan:
                type: object
                additionalProperties: false
                properties:
                  concurrent_chats: {type: integer, minimum: 0, maximum: 9007199254740991}
                  chat_runs:
                    type: object
                    additionalProperties: false
                    required: [limit, per_seconds]
                    properties:
                      limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                      per_seconds: {type: integer, minimum: 1, maximum: 315360000}
                  knowledge_writes:
                    type: object
                    additionalProperties: false
                    required: [limit, per_seconds]
                    properties:
                      limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                      per_seconds: {type: integer, minimum: 1, maximum: 315360000}
                  credits:
                    type: object
                    additionalProperties: false
                    required: [limit, per_seconds]
                    properties:
                      limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                      per_seconds: {type: integer, minimum: 1, maximum: 315360000}
                  documents: {type: integer, minimum: 0, maximum: 9007199254740991}
                  storage_bytes: {type: integer, minimum: 0, maximum: 9007199254740991}
                description: A limit that is left out does not apply; 0 allows nothing.
              spent:
                type: object
                additionalProperties: false
                properties:
                  chat_runs:
                    type: object
                    additionalProperties: false
                    required: [used]
                    properties:
                      used: {type: integer, minimum: 0, maximum: 9007199254740991}
                      started_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                    description: Without started_at, the window opens at the first request that it limits.
                  knowledge_writes:
                    type: object
                    additionalProperties: false
                    required: [used]
                    properties:
                      used: {type: integer, minimum: 0, maximum: 9007199254740991}
                      started_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                    description: Without started_at, the window opens at the first request that it limits.
                  credits:
                    type: object
                    additionalProperties: false
                    required: [used]
                    properties:
                      used: {type: integer, minimum: 0, maximum: 9007199254740991}
                      started_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                    description: Without started_at, the window opens at the first request that it limits.
              spent_in_all:
                type: object
                additionalProperties: false
                properties:
                  chat_runs: {type: integer, minimum: 0, maximum: 9007199254740991}
                  knowledge_writes: {type: integer, minimum: 0, maximum: 9007199254740991}
                  credits: {type: integer, minimum: 0, maximum: 9007199254740991}
                description: What was spent in all windows, and while there was no limit. It limits nothing.
              indexing:
                type: object
                additionalProperties: false
                properties:
                  seconds: {type: number, minimum: 0, maximum: 31536000, description: On the sandbox's clock.}
                  error: {type: string, minLength: 1, description: Indexing ends with this error.}
                description: What happens to documents that are added through the API.
              knowledge_keys:
                type: array
                items: {type: string, pattern: '^[!-~]+$', maxLength: 255}
              tags:
                type: array
                items:
                  title: Tag
                  type: object
                  additionalProperties: false
                  required: [name]
                  properties:
                    id: {type: string, format: uuid, description: Generated when left out.}
                    extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                    name: {type: string, minLength: 1, maxLength: 50}
              agents:
                type: array
                items:
                  title: Agent
                  type: object
                  additionalProperties: false
                  required: [name]
                  properties:
                    id: {type: string, format: uuid, description: Generated when left out.}
                    extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                    name: {type: string, minLength: 1, maxLength: 255}
                    keys:
                      type: array
                      items: {type: string, pattern: '^[!-~]+$', maxLength: 255}
                    api_enabled: {type: boolean}
                    description: {type: string}
                    opening_statement: {type: string}
                    suggested_questions:
                      type: array
                      items: {type: string}
                    inputs:
                      type: array
                      items:
                        title: Variable
                        type: object
                        additionalProperties: false
                        required: [variable]
                        properties:
                          variable: {type: string, minLength: 1, maxLength: 255}
                          label: {type: string}
                          type:
                            type: string
                            enum: [text, paragraph, number, select]
                          required: {type: boolean}
                          options:
                            type: array
                            items: {type: string}
                    file_upload:
                      type: object
                      additionalProperties: false
                      properties:
                        enabled: {type: boolean}
                        allowed_extensions:
                          type: array
                          items: {type: string}
                        max_files: {type: integer, minimum: 0, maximum: 10}
                        max_size_mb: {type: integer, minimum: 0, maximum: 15}
                    knowledge_bases:
                      type: array
                      items: {type: string}
                      description: Names or ids. Left out means all.
                    credits_per_message: {type: integer, minimum: 0, maximum: 9007199254740991}
                    reply_seconds: {type: number, minimum: 0, maximum: 3600, description: Real time that each reply takes.}
                    replies:
                      type: array
                      items:
                        type: object
                        additionalProperties: false
                        required: [answer]
                        properties:
                          contains: {type: string, description: 'Text in the query, in any case. Left out matches every query.'}
                          answer: {type: string}
                          seconds: {type: number, minimum: 0, maximum: 3600, description: Real time that this reply takes.}
                          times: {type: integer, minimum: 1, maximum: 1000000, description: It answers so many times. Left out means always.}
                          sources:
                            type: array
                            maxItems: 100
                            items:
                              title: Source
                              type: object
                              additionalProperties: false
                              minProperties: 1
                              properties:
                                knowledge_base_id: {type: string, format: uuid, description: Generated when left out.}
                                knowledge_base_name: {type: string}
                                document_id: {type: string, format: uuid, description: Generated when left out.}
                                document_name: {type: string}
                                chunk_id: {type: string, format: uuid, description: Generated when left out.}
                                content: {type: string}
                                score: {type: number, minimum: 0, maximum: 1}
                              description: What is left out comes from the document that is named, or else is made up.
                      description: The first match wins.
                    files:
                      type: array
                      items:
                        title: File
                        type: object
                        additionalProperties: false
                        required: [name, user]
                        properties:
                          id: {type: string, format: uuid, description: Generated when left out.}
                          extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                          name: {type: string, minLength: 1, maxLength: 255}
                          user: {type: string, minLength: 1, maxLength: 255}
                          size: {type: integer, minimum: 0, maximum: 9007199254740991}
                          content_base64: {type: string, description: Its bytes.}
                          created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                    conversations:
                      type: array
                      items:
                        title: Conversation
                        type: object
                        additionalProperties: false
                        required: [user]
                        properties:
                          id: {type: string, format: uuid, description: Generated when left out.}
                          extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                          user: {type: string, minLength: 1, maxLength: 255}
                          name: {type: string, minLength: 1, maxLength: 255}
                          inputs: {type: object, additionalProperties: true}
                          messages:
                            type: array
                            items:
                              title: Message
                              type: object
                              additionalProperties: false
                              required: [query, answer]
                              properties:
                                id: {type: string, format: uuid, description: Generated when left out.}
                                extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                                query: {type: string, minLength: 1}
                                answer: {type: string}
                                status:
                                  type: string
                                  enum: [completed, stopped, error]
                                files:
                                  type: array
                                  items: {type: string}
                                  description: Names or ids of the user's files.
                                sources:
                                  type: array
                                  items:
                                    title: Source
                                    type: object
                                    additionalProperties: false
                                    required: [knowledge_base_id, document_id, document_name, chunk_id, content, score]
                                    properties:
                                      knowledge_base_id: {type: string, format: uuid, description: Generated when left out.}
                                      knowledge_base_name: {type: string}
                                      document_id: {type: string, format: uuid, description: Generated when left out.}
                                      document_name: {type: string}
                                      chunk_id: {type: string, format: uuid, description: Generated when left out.}
                                      content: {type: string}
                                      score: {type: number, minimum: 0, maximum: 1}
                                feedback:
                                  title: Feedback
                                  type: object
                                  additionalProperties: false
                                  required: [rating]
                                  properties:
                                    id: {type: string, format: uuid, description: Generated when left out.}
                                    extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                                    rating:
                                      type: string
                                      enum: [like, dislike]
                                    content: {type: string, maxLength: 1000}
                                    order: {type: integer, minimum: 0, maximum: 9007199254740991, description: 'Its place in the agent''s feedback, oldest first.'}
                                    created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                                    updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                                created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                            description: Oldest first.
                          deleted: {type: boolean, description: Only its place is kept so that its id still works as a cursor.}
                          created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                          updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                      description: Oldest first.
              knowledge_bases:
                type: array
                items:
                  title: KnowledgeBase
                  type: object
                  additionalProperties: false
                  required: [name]
                  properties:
                    id: {type: string, format: uuid, description: Generated when left out.}
                    extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                    name: {type: string, minLength: 1, maxLength: 40}
                    description: {type: string, maxLength: 400}
                    api_enabled: {type: boolean}
                    retrieval:
                      type: object
                      additionalProperties: false
                      properties:
                        top_k: {type: integer, minimum: 1, maximum: 20}
                        score_threshold: {type: number, minimum: 0, maximum: 1}
                    tags:
                      type: array
                      items: {type: string}
                      description: Names or ids of the workspace's tags.
                    documents:
                      type: array
                      items:
                        title: Document
                        type: object
                        additionalProperties: false
                        required: [name]
                        properties:
                          id: {type: string, format: uuid, description: Generated when left out.}
                          extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                          name: {type: string, minLength: 1, maxLength: 255}
                          text: {type: string, description: Split into chunks that follow any listed ones.}
                          sent_text: {type: string, description: The text that the listed chunks came from. It is kept and not split.}
                          content_base64: {type: string, description: 'An upload''s bytes. Without text and chunks, they are indexed.'}
                          chunking:
                            type: object
                            additionalProperties: false
                            properties:
                              separator: {type: string, minLength: 1}
                              max_tokens: {type: integer, minimum: 50, maximum: 4000}
                              overlap: {type: integer, minimum: 0, maximum: 3999}
                          chunks:
                            type: array
                            items:
                              title: Chunk
                              type: object
                              additionalProperties: false
                              required: [content]
                              properties:
                                id: {type: string, format: uuid, description: Generated when left out.}
                                extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                                position: {type: integer, minimum: 1, maximum: 9007199254740991}
                                content: {type: string, minLength: 1}
                                keywords:
                                  type: array
                                  items: {type: string}
                                enabled: {type: boolean}
                                created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                                updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                          source:
                            type: string
                            enum: [text, file]
                          size: {type: integer, minimum: 0, maximum: 9007199254740991, description: By default the bytes of its text.}
                          enabled: {type: boolean}
                          error: {type: string, minLength: 1, description: Indexing ended or will end with this error.}
                          indexed_at: {type: string, description: It is being indexed until then.}
                          created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                          updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                    created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                    updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
          description: The first one is the pytest fixture's.
    EvoAITotal: {type: integer, minimum: 0, description: How many there are before offset and limit apply.}
    EvoAIId: {type: string, format: uuid}
    EvoAITime: {type: string, format: date-time}
    EvoAICount: {type: integer, minimum: 0}
    EvoAIExtra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
    EvoAIBytes:
      type: [string, 'null']
      contentEncoding: base64
      description: What was uploaded.
    EvoAIStoredWorkspace:
      type: object
      required: [id, name, plan]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        plan:
          type: object
          additionalProperties: false
          properties:
            concurrent_chats: {type: integer, minimum: 0, maximum: 9007199254740991}
            chat_runs:
              type: object
              additionalProperties: false
              required: [limit, per_seconds]
              properties:
                limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                per_seconds: {type: integer, minimum: 1, maximum: 315360000}
            knowledge_writes:
              type: object
              additionalProperties: false
              required: [limit, per_seconds]
              properties:
                limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                per_seconds: {type: integer, minimum: 1, maximum: 315360000}
            credits:
              type: object
              additionalProperties: false
              required: [limit, per_seconds]
              properties:
                limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                per_seconds: {type: integer, minimum: 1, maximum: 315360000}
            documents: {type: integer, minimum: 0, maximum: 9007199254740991}
            storage_bytes: {type: integer, minimum: 0, maximum: 9007199254740991}
          description: A limit that is left out does not apply; 0 allows nothing.
    EvoAIStoredAgent:
      type: object
      required: [id, name, workspace, description, api_enabled]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        workspace: {type: string, description: Its name.}
        description: {type: string}
        api_enabled: {type: boolean}
        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
    EvoAIStoredTag:
      type: object
      required: [id, name]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
    EvoAIStoredKnowledgeBase:
      type: object
      required: [id, name, description, api_enabled, document_count, word_count, tags, retrieval, created_at, updated_at]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        description: {type: string}
        api_enabled: {type: boolean}
        document_count: {type: integer, minimum: 0}
        word_count: {type: integer, minimum: 0}
        tags:
          type: array
          items: {$ref: '#/components/schemas/EvoAIStoredTag'}
        retrieval:
          type: object
          additionalProperties: false
          properties:
            top_k: {type: integer, minimum: 1, maximum: 20}
            score_threshold: {type: number, minimum: 0, maximum: 1}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
    EvoAIStoredDocument:
      type: object
      required: [id, name, knowledge_base_id, source, indexing_status, error, enabled, size, word_count, chunk_count, created_at, updated_at]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        knowledge_base_id: {type: string, format: uuid}
        source:
          enum: [text, file]
        indexing_status:
          enum: [waiting, indexing, completed, error]
        error:
          type: [string, 'null']
        enabled: {type: boolean}
        size: {type: integer, minimum: 0}
        word_count: {type: integer, minimum: 0}
        chunk_count: {type: integer, minimum: 0}
        text:
          type: [string, 'null']
          description: As it was sent. An upload that is not text has none.
        content_base64:
          type: [string, 'null']
          contentEncoding: base64
          description: What was uploaded.
        chunks:
          type: array
          items: {$ref: '#/components/schemas/EvoAIStoredChunk'}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
    EvoAIStoredChunk:
      type: object
      required: [id, document_id, position, content, keywords, word_count, enabled, created_at, updated_at]
      properties:
        id: {type: string, format: uuid}
        document_id: {type: string, format: uuid}
        position: {type: integer, minimum: 0}
        content: {type: string}
        keywords:
          type: array
          items: {type: string}
        word_count: {type: integer, minimum: 0}
        enabled: {type: boolean}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
    EvoAIStoredConversation:
      type: object
      required: [id, user, name, inputs, message_count, created_at, updated_at]
      properties:
        id: {type: string, format: uuid}
        user: {type: string}
        name: {type: string}
        inputs: {type: object, additionalProperties: true}
        message_count: {type: integer, minimum: 0}
        messages:
          type: array
          items: {$ref: '#/components/schemas/EvoAIStoredMessage'}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
    EvoAIStoredMessage:
      type: object
      required: [id, conversation_id, query, answer, status, inputs, files, feedback, sources, usage, created_at]
      properties:
        id: {type: string, format: uuid}
        conversation_id: {type: string, format: uuid}
        query: {type: string}
        answer: {type: string}
        status:
          enum: [completed, stopped, error]
        inputs: {type: object, additionalProperties: true}
        files:
          type: array
          items: {$ref: '#/components/schemas/EvoAIStoredFile'}
        feedback:
          anyOf:
          - {$ref: '#/components/schemas/EvoAIStoredFeedback'}
          - {type: 'null'}
        sources:
          type: array
          items:
            title: Source
            type: object
            additionalProperties: false
            required: [knowledge_base_id, document_id, document_name, chunk_id, content, score]
            properties:
              knowledge_base_id: {type: string, format: uuid, description: Generated when left out.}
              knowledge_base_name: {type: string}
              document_id: {type: string, format: uuid, description: Generated when left out.}
              document_name: {type: string}
              chunk_id: {type: string, format: uuid, description: Generated when left out.}
              content: {type: string}
              score: {type: number, minimum: 0, maximum: 1}
        usage:
          type: object
          additionalProperties: {type: integer, minimum: 0}
        created_at: {type: string, format: date-time}
        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
    EvoAIStoredFile:
      type: object
      required: [id, user, name, size, extension, mime_type, created_at]
      properties:
        id: {type: string, format: uuid}
        user: {type: string}
        name: {type: string}
        size: {type: integer, minimum: 0}
        extension: {type: string}
        mime_type: {type: string}
        content_base64:
          type: [string, 'null']
          contentEncoding: base64
          description: What was uploaded.
        created_at: {type: string, format: date-time}
        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
    EvoAIStoredFeedback:
      type: object
      required: [id, user, rating, content, message_id, conversation_id, created_at, updated_at]
      properties:
        id: {type: string, format: uuid}
        user: {type: string}
        rating:
          enum: [like, dislike]
        content: {type: string}
        message_id: {type: string, format: uuid}
        conversation_id: {type: string, format: uuid}
        created_at: {type: string, format: date-time}
        updated_at: {type: string, format: date-time}
        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
    EvoAISpent:
      type: object
      required: [id, name, chat_runs, knowledge_writes, credits, concurrent_chats, documents, storage_bytes, plan]
      properties:
        id: {type: string, format: uuid}
        name: {type: string}
        chat_runs: {type: integer, minimum: 0}
        knowledge_writes: {type: integer, minimum: 0}
        credits: {type: integer, minimum: 0}
        concurrent_chats: {type: integer, minimum: 0}
        documents: {type: integer, minimum: 0}
        storage_bytes: {type: integer, minimum: 0}
        plan:
          type: object
          additionalProperties: false
          properties:
            concurrent_chats: {type: integer, minimum: 0, maximum: 9007199254740991}
            chat_runs:
              type: object
              additionalProperties: false
              required: [limit, per_seconds]
              properties:
                limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                per_seconds: {type: integer, minimum: 1, maximum: 315360000}
            knowledge_writes:
              type: object
              additionalProperties: false
              required: [limit, per_seconds]
              properties:
                limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                per_seconds: {type: integer, minimum: 1, maximum: 315360000}
            credits:
              type: object
              additionalProperties: false
              required: [limit, per_seconds]
              properties:
                limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                per_seconds: {type: integer, minimum: 1, maximum: 315360000}
            documents: {type: integer, minimum: 0, maximum: 9007199254740991}
            storage_bytes: {type: integer, minimum: 0, maximum: 9007199254740991}
          description: A limit that is left out does not apply; 0 allows nothing.
    EvoAIAccess:
      type: object
      required: [url, agent_key, kb_key]
      properties:
        url: {type: string}
        agent_key:
          type: [string, 'null']
        kb_key:
          type: [string, 'null']
    EvoAIReference: {type: string, description: 'A name, an id or a key. Left out means the first.'}
    EvoAIOptional: {type: boolean, description: The verdict does not require it to be used.}
    EvoAIAdded:
      type: object
      required: [id]
      properties:
        id: {type: string, format: uuid}
        key: {type: string, description: Of a workspace or an agent. One is made up if none was given.}
    EvoAINewWorkspace:
      type: object
      additionalProperties: false
      required: [workspace]
      properties:
        workspace:
          title: Workspace
          type: object
          additionalProperties: false
          required: [name]
          properties:
            id: {type: string, format: uuid, description: Generated when left out.}
            name: {type: string, minLength: 1, maxLength: 255}
            plan:
              type: object
              additionalProperties: false
              properties:
                concurrent_chats: {type: integer, minimum: 0, maximum: 9007199254740991}
                chat_runs:
                  type: object
                  additionalProperties: false
                  required: [limit, per_seconds]
                  properties:
                    limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                    per_seconds: {type: integer, minimum: 1, maximum: 315360000}
                knowledge_writes:
                  type: object
                  additionalProperties: false
                  required: [limit, per_seconds]
                  properties:
                    limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                    per_seconds: {type: integer, minimum: 1, maximum: 315360000}
                credits:
                  type: object
                  additionalProperties: false
                  required: [limit, per_seconds]
                  properties:
                    limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                    per_seconds: {type: integer, minimum: 1, maximum: 315360000}
                documents: {type: integer, minimum: 0, maximum: 9007199254740991}
                storage_bytes: {type: integer, minimum: 0, maximum: 9007199254740991}
              description: A limit that is left out does not apply; 0 allows nothing.
            spent:
              type: object
              additionalProperties: false
              properties:
                chat_runs:
                  type: object
                  additionalProperties: false
                  required: [used]
                  properties:
                    used: {type: integer, minimum: 0, maximum: 9007199254740991}
                    started_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                  description: Without started_at, the window opens at the first request that it limits.
                knowledge_writes:
                  type: object
                  additionalProperties: false
                  required: [used]
                  properties:
                    used: {type: integer, minimum: 0, maximum: 9007199254740991}
                    started_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                  description: Without started_at, the window opens at the first request that it limits.
                credits:
                  type: object
                  additionalProperties: false
                  required: [used]
                  properties:
                    used: {type: integer, minimum: 0, maximum: 9007199254740991}
                    started_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                  description: Without started_at, the window opens at the first request that it limits.
            spent_in_all:
              type: object
              additionalProperties: false
              properties:
                chat_runs: {type: integer, minimum: 0, maximum: 9007199254740991}
                knowledge_writes: {type: integer, minimum: 0, maximum: 9007199254740991}
                credits: {type: integer, minimum: 0, maximum: 9007199254740991}
              description: What was spent in all windows, and while there was no limit. It limits nothing.
            indexing:
              type: object
              additionalProperties: false
              properties:
                seconds: {type: number, minimum: 0, maximum: 31536000, description: On the sandbox's clock.}
                error: {type: string, minLength: 1, description: Indexing ends with this error.}
              description: What happens to documents that are added through the API.
            knowledge_keys:
              type: array
              items: {type: string, pattern: '^[!-~]+$', maxLength: 255}
            tags:
              type: array
              items:
                title: Tag
                type: object
                additionalProperties: false
                required: [name]
                properties:
                  id: {type: string, format: uuid, description: Generated when left out.}
                  extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                  name: {type: string, minLength: 1, maxLength: 50}
            agents:
              type: array
              items:
                title: Agent
                type: object
                additionalProperties: false
                required: [name]
                properties:
                  id: {type: string, format: uuid, description: Generated when left out.}
                  extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                  name: {type: string, minLength: 1, maxLength: 255}
                  keys:
                    type: array
                    items: {type: string, pattern: '^[!-~]+$', maxLength: 255}
                  api_enabled: {type: boolean}
                  description: {type: string}
                  opening_statement: {type: string}
                  suggested_questions:
                    type: array
                    items: {type: string}
                  inputs:
                    type: array
                    items:
                      title: Variable
                      type: object
                      additionalProperties: false
                      required: [variable]
                      properties:
                        variable: {type: string, minLength: 1, maxLength: 255}
                        label: {type: string}
                        type:
                          type: string
                          enum: &id001 [text, paragraph, number, select]
                        required: {type: boolean}
                        options:
                          type: array
                          items: {type: string}
                  file_upload:
                    type: object
                    additionalProperties: false
                    properties:
                      enabled: {type: boolean}
                      allowed_extensions:
                        type: array
                        items: {type: string}
                      max_files: {type: integer, minimum: 0, maximum: 10}
                      max_size_mb: {type: integer, minimum: 0, maximum: 15}
                  knowledge_bases:
                    type: array
                    items: {type: string}
                    description: Names or ids. Left out means all.
                  credits_per_message: {type: integer, minimum: 0, maximum: 9007199254740991}
                  reply_seconds: {type: number, minimum: 0, maximum: 3600, description: Real time that each reply takes.}
                  replies:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [answer]
                      properties:
                        contains: {type: string, description: 'Text in the query, in any case. Left out matches every query.'}
                        answer: {type: string}
                        seconds: {type: number, minimum: 0, maximum: 3600, description: Real time that this reply takes.}
                        times: {type: integer, minimum: 1, maximum: 1000000, description: It answers so many times. Left out means always.}
                        sources:
                          type: array
                          maxItems: 100
                          items:
                            title: Source
                            type: object
                            additionalProperties: false
                            minProperties: 1
                            properties:
                              knowledge_base_id: {type: string, format: uuid, description: Generated when left out.}
                              knowledge_base_name: {type: string}
                              document_id: {type: string, format: uuid, description: Generated when left out.}
                              document_name: {type: string}
                              chunk_id: {type: string, format: uuid, description: Generated when left out.}
                              content: {type: string}
                              score: {type: number, minimum: 0, maximum: 1}
                            description: What is left out comes from the document that is named, or else is made up.
                    description: The first match wins.
                  files:
                    type: array
                    items:
                      title: File
                      type: object
                      additionalProperties: false
                      required: [name, user]
                      properties:
                        id: {type: string, format: uuid, description: Generated when left out.}
                        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                        name: {type: string, minLength: 1, maxLength: 255}
                        user: {type: string, minLength: 1, maxLength: 255}
                        size: {type: integer, minimum: 0, maximum: 9007199254740991}
                        content_base64: {type: string, description: Its bytes.}
                        created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                  conversations:
                    type: array
                    items:
                      title: Conversation
                      type: object
                      additionalProperties: false
                      required: [user]
                      properties:
                        id: {type: string, format: uuid, description: Generated when left out.}
                        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                        user: {type: string, minLength: 1, maxLength: 255}
                        name: {type: string, minLength: 1, maxLength: 255}
                        inputs: {type: object, additionalProperties: true}
                        messages:
                          type: array
                          items:
                            title: Message
                            type: object
                            additionalProperties: false
                            required: [query, answer]
                            properties:
                              id: {type: string, format: uuid, description: Generated when left out.}
                              extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                              query: {type: string, minLength: 1}
                              answer: {type: string}
                              status:
                                type: string
                                enum: &id002 [completed, stopped, error]
                              files:
                                type: array
                                items: {type: string}
                                description: Names or ids of the user's files.
                              sources:
                                type: array
                                items:
                                  title: Source
                                  type: object
                                  additionalProperties: false
                                  required: [knowledge_base_id, document_id, document_name, chunk_id, content, score]
                                  properties:
                                    knowledge_base_id: {type: string, format: uuid, description: Generated when left out.}
                                    knowledge_base_name: {type: string}
                                    document_id: {type: string, format: uuid, description: Generated when left out.}
                                    document_name: {type: string}
                                    chunk_id: {type: string, format: uuid, description: Generated when left out.}
                                    content: {type: string}
                                    score: {type: number, minimum: 0, maximum: 1}
                              feedback:
                                title: Feedback
                                type: object
                                additionalProperties: false
                                required: [rating]
                                properties:
                                  id: {type: string, format: uuid, description: Generated when left out.}
                                  extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                                  rating:
                                    type: string
                                    enum: &id003 [like, dislike]
                                  content: {type: string, maxLength: 1000}
                                  order: {type: integer, minimum: 0, maximum: 9007199254740991, description: 'Its place in the agent''s feedback, oldest first.'}
                                  created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                                  updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                              created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                          description: Oldest first.
                        deleted: {type: boolean, description: Only its place is kept so that its id still works as a cursor.}
                        created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                        updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                    description: Oldest first.
            knowledge_bases:
              type: array
              items:
                title: KnowledgeBase
                type: object
                additionalProperties: false
                required: [name]
                properties:
                  id: {type: string, format: uuid, description: Generated when left out.}
                  extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                  name: {type: string, minLength: 1, maxLength: 40}
                  description: {type: string, maxLength: 400}
                  api_enabled: {type: boolean}
                  retrieval:
                    type: object
                    additionalProperties: false
                    properties:
                      top_k: {type: integer, minimum: 1, maximum: 20}
                      score_threshold: {type: number, minimum: 0, maximum: 1}
                  tags:
                    type: array
                    items: {type: string}
                    description: Names or ids of the workspace's tags.
                  documents:
                    type: array
                    items:
                      title: Document
                      type: object
                      additionalProperties: false
                      required: [name]
                      properties:
                        id: {type: string, format: uuid, description: Generated when left out.}
                        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                        name: {type: string, minLength: 1, maxLength: 255}
                        text: {type: string, description: Split into chunks that follow any listed ones.}
                        sent_text: {type: string, description: The text that the listed chunks came from. It is kept and not split.}
                        content_base64: {type: string, description: 'An upload''s bytes. Without text and chunks, they are indexed.'}
                        chunking:
                          type: object
                          additionalProperties: false
                          properties:
                            separator: {type: string, minLength: 1}
                            max_tokens: {type: integer, minimum: 50, maximum: 4000}
                            overlap: {type: integer, minimum: 0, maximum: 3999}
                        chunks:
                          type: array
                          items:
                            title: Chunk
                            type: object
                            additionalProperties: false
                            required: [content]
                            properties:
                              id: {type: string, format: uuid, description: Generated when left out.}
                              extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                              position: {type: integer, minimum: 1, maximum: 9007199254740991}
                              content: {type: string, minLength: 1}
                              keywords:
                                type: array
                                items: {type: string}
                              enabled: {type: boolean}
                              created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                              updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                        source:
                          type: string
                          enum: &id004 [text, file]
                        size: {type: integer, minimum: 0, maximum: 9007199254740991, description: By default the bytes of its text.}
                        enabled: {type: boolean}
                        error: {type: string, minLength: 1, description: Indexing ended or will end with this error.}
                        indexed_at: {type: string, description: It is being indexed until then.}
                        created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                        updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                  created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                  updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
      examples:
      - workspace: {name: second}
    EvoAINewAgent:
      type: object
      additionalProperties: false
      required: [agent]
      properties:
        workspace: {type: string, description: 'A name, an id or a key. Left out means the first.'}
        agent:
          title: Agent
          type: object
          additionalProperties: false
          required: [name]
          properties:
            id: {type: string, format: uuid, description: Generated when left out.}
            extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
            name: {type: string, minLength: 1, maxLength: 255}
            keys:
              type: array
              items: {type: string, pattern: '^[!-~]+$', maxLength: 255}
            api_enabled: {type: boolean}
            description: {type: string}
            opening_statement: {type: string}
            suggested_questions:
              type: array
              items: {type: string}
            inputs:
              type: array
              items:
                title: Variable
                type: object
                additionalProperties: false
                required: [variable]
                properties:
                  variable: {type: string, minLength: 1, maxLength: 255}
                  label: {type: string}
                  type:
                    type: string
                    enum: *id001
                  required: {type: boolean}
                  options:
                    type: array
                    items: {type: string}
            file_upload:
              type: object
              additionalProperties: false
              properties:
                enabled: {type: boolean}
                allowed_extensions:
                  type: array
                  items: {type: string}
                max_files: {type: integer, minimum: 0, maximum: 10}
                max_size_mb: {type: integer, minimum: 0, maximum: 15}
            knowledge_bases:
              type: array
              items: {type: string}
              description: Names or ids. Left out means all.
            credits_per_message: {type: integer, minimum: 0, maximum: 9007199254740991}
            reply_seconds: {type: number, minimum: 0, maximum: 3600, description: Real time that each reply takes.}
            replies:
              type: array
              items:
                type: object
                additionalProperties: false
                required: [answer]
                properties:
                  contains: {type: string, description: 'Text in the query, in any case. Left out matches every query.'}
                  answer: {type: string}
                  seconds: {type: number, minimum: 0, maximum: 3600, description: Real time that this reply takes.}
                  times: {type: integer, minimum: 1, maximum: 1000000, description: It answers so many times. Left out means always.}
                  sources:
                    type: array
                    maxItems: 100
                    items:
                      title: Source
                      type: object
                      additionalProperties: false
                      minProperties: 1
                      properties:
                        knowledge_base_id: {type: string, format: uuid, description: Generated when left out.}
                        knowledge_base_name: {type: string}
                        document_id: {type: string, format: uuid, description: Generated when left out.}
                        document_name: {type: string}
                        chunk_id: {type: string, format: uuid, description: Generated when left out.}
                        content: {type: string}
                        score: {type: number, minimum: 0, maximum: 1}
                      description: What is left out comes from the document that is named, or else is made up.
              description: The first match wins.
            files:
              type: array
              items:
                title: File
                type: object
                additionalProperties: false
                required: [name, user]
                properties:
                  id: {type: string, format: uuid, description: Generated when left out.}
                  extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                  name: {type: string, minLength: 1, maxLength: 255}
                  user: {type: string, minLength: 1, maxLength: 255}
                  size: {type: integer, minimum: 0, maximum: 9007199254740991}
                  content_base64: {type: string, description: Its bytes.}
                  created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
            conversations:
              type: array
              items:
                title: Conversation
                type: object
                additionalProperties: false
                required: [user]
                properties:
                  id: {type: string, format: uuid, description: Generated when left out.}
                  extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                  user: {type: string, minLength: 1, maxLength: 255}
                  name: {type: string, minLength: 1, maxLength: 255}
                  inputs: {type: object, additionalProperties: true}
                  messages:
                    type: array
                    items:
                      title: Message
                      type: object
                      additionalProperties: false
                      required: [query, answer]
                      properties:
                        id: {type: string, format: uuid, description: Generated when left out.}
                        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                        query: {type: string, minLength: 1}
                        answer: {type: string}
                        status:
                          type: string
                          enum: *id002
                        files:
                          type: array
                          items: {type: string}
                          description: Names or ids of the user's files.
                        sources:
                          type: array
                          items:
                            title: Source
                            type: object
                            additionalProperties: false
                            required: [knowledge_base_id, document_id, document_name, chunk_id, content, score]
                            properties:
                              knowledge_base_id: {type: string, format: uuid, description: Generated when left out.}
                              knowledge_base_name: {type: string}
                              document_id: {type: string, format: uuid, description: Generated when left out.}
                              document_name: {type: string}
                              chunk_id: {type: string, format: uuid, description: Generated when left out.}
                              content: {type: string}
                              score: {type: number, minimum: 0, maximum: 1}
                        feedback:
                          title: Feedback
                          type: object
                          additionalProperties: false
                          required: [rating]
                          properties:
                            id: {type: string, format: uuid, description: Generated when left out.}
                            extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                            rating:
                              type: string
                              enum: *id003
                            content: {type: string, maxLength: 1000}
                            order: {type: integer, minimum: 0, maximum: 9007199254740991, description: 'Its place in the agent''s feedback, oldest first.'}
                            created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                            updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                        created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                    description: Oldest first.
                  deleted: {type: boolean, description: Only its place is kept so that its id still works as a cursor.}
                  created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                  updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
              description: Oldest first.
      examples:
      - agent: {name: Sales}
    EvoAINewKnowledgeBase:
      type: object
      additionalProperties: false
      required: [knowledge_base]
      properties:
        workspace: {type: string, description: 'A name, an id or a key. Left out means the first.'}
        knowledge_base:
          title: KnowledgeBase
          type: object
          additionalProperties: false
          required: [name]
          properties:
            id: {type: string, format: uuid, description: Generated when left out.}
            extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
            name: {type: string, minLength: 1, maxLength: 40}
            description: {type: string, maxLength: 400}
            api_enabled: {type: boolean}
            retrieval:
              type: object
              additionalProperties: false
              properties:
                top_k: {type: integer, minimum: 1, maximum: 20}
                score_threshold: {type: number, minimum: 0, maximum: 1}
            tags:
              type: array
              items: {type: string}
              description: Names or ids of the workspace's tags.
            documents:
              type: array
              items:
                title: Document
                type: object
                additionalProperties: false
                required: [name]
                properties:
                  id: {type: string, format: uuid, description: Generated when left out.}
                  extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                  name: {type: string, minLength: 1, maxLength: 255}
                  text: {type: string, description: Split into chunks that follow any listed ones.}
                  sent_text: {type: string, description: The text that the listed chunks came from. It is kept and not split.}
                  content_base64: {type: string, description: 'An upload''s bytes. Without text and chunks, they are indexed.'}
                  chunking:
                    type: object
                    additionalProperties: false
                    properties:
                      separator: {type: string, minLength: 1}
                      max_tokens: {type: integer, minimum: 50, maximum: 4000}
                      overlap: {type: integer, minimum: 0, maximum: 3999}
                  chunks:
                    type: array
                    items:
                      title: Chunk
                      type: object
                      additionalProperties: false
                      required: [content]
                      properties:
                        id: {type: string, format: uuid, description: Generated when left out.}
                        extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                        position: {type: integer, minimum: 1, maximum: 9007199254740991}
                        content: {type: string, minLength: 1}
                        keywords:
                          type: array
                          items: {type: string}
                        enabled: {type: boolean}
                        created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                        updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                  source:
                    type: string
                    enum: *id004
                  size: {type: integer, minimum: 0, maximum: 9007199254740991, description: By default the bytes of its text.}
                  enabled: {type: boolean}
                  error: {type: string, minLength: 1, description: Indexing ended or will end with this error.}
                  indexed_at: {type: string, description: It is being indexed until then.}
                  created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                  updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
            created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
            updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
      examples:
      - knowledge_base: {name: Prices}
    EvoAINewDocument:
      type: object
      additionalProperties: false
      required: [knowledge_base, document]
      properties:
        workspace: {type: string, description: 'A name, an id or a key. Left out means the first.'}
        knowledge_base: {type: string, description: A name or an id.}
        document:
          title: Document
          type: object
          additionalProperties: false
          required: [name]
          properties:
            id: {type: string, format: uuid, description: Generated when left out.}
            extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
            name: {type: string, minLength: 1, maxLength: 255}
            text: {type: string, description: Split into chunks that follow any listed ones.}
            sent_text: {type: string, description: The text that the listed chunks came from. It is kept and not split.}
            content_base64: {type: string, description: 'An upload''s bytes. Without text and chunks, they are indexed.'}
            chunking:
              type: object
              additionalProperties: false
              properties:
                separator: {type: string, minLength: 1}
                max_tokens: {type: integer, minimum: 50, maximum: 4000}
                overlap: {type: integer, minimum: 0, maximum: 3999}
            chunks:
              type: array
              items:
                title: Chunk
                type: object
                additionalProperties: false
                required: [content]
                properties:
                  id: {type: string, format: uuid, description: Generated when left out.}
                  extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                  position: {type: integer, minimum: 1, maximum: 9007199254740991}
                  content: {type: string, minLength: 1}
                  keywords:
                    type: array
                    items: {type: string}
                  enabled: {type: boolean}
                  created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                  updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
            source:
              type: string
              enum: *id004
            size: {type: integer, minimum: 0, maximum: 9007199254740991, description: By default the bytes of its text.}
            enabled: {type: boolean}
            error: {type: string, minLength: 1, description: Indexing ended or will end with this error.}
            indexed_at: {type: string, description: It is being indexed until then.}
            created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
            updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
      examples:
      - knowledge_base: FAQ
        document: {name: prices.md, text: Доставка бесплатна.}
    EvoAINewConversation:
      type: object
      additionalProperties: false
      required: [conversation]
      properties:
        agent: {type: string, description: 'A name, an id or a key. Left out means the first.'}
        conversation:
          title: Conversation
          type: object
          additionalProperties: false
          required: [user]
          properties:
            id: {type: string, format: uuid, description: Generated when left out.}
            extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
            user: {type: string, minLength: 1, maxLength: 255}
            name: {type: string, minLength: 1, maxLength: 255}
            inputs: {type: object, additionalProperties: true}
            messages:
              type: array
              items:
                title: Message
                type: object
                additionalProperties: false
                required: [query, answer]
                properties:
                  id: {type: string, format: uuid, description: Generated when left out.}
                  extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                  query: {type: string, minLength: 1}
                  answer: {type: string}
                  status:
                    type: string
                    enum: *id002
                  files:
                    type: array
                    items: {type: string}
                    description: Names or ids of the user's files.
                  sources:
                    type: array
                    items:
                      title: Source
                      type: object
                      additionalProperties: false
                      required: [knowledge_base_id, document_id, document_name, chunk_id, content, score]
                      properties:
                        knowledge_base_id: {type: string, format: uuid, description: Generated when left out.}
                        knowledge_base_name: {type: string}
                        document_id: {type: string, format: uuid, description: Generated when left out.}
                        document_name: {type: string}
                        chunk_id: {type: string, format: uuid, description: Generated when left out.}
                        content: {type: string}
                        score: {type: number, minimum: 0, maximum: 1}
                  feedback:
                    title: Feedback
                    type: object
                    additionalProperties: false
                    required: [rating]
                    properties:
                      id: {type: string, format: uuid, description: Generated when left out.}
                      extra: {type: object, description: 'Fields that only a vendor''s contract has, by their dotted names.', additionalProperties: true}
                      rating:
                        type: string
                        enum: *id003
                      content: {type: string, maxLength: 1000}
                      order: {type: integer, minimum: 0, maximum: 9007199254740991, description: 'Its place in the agent''s feedback, oldest first.'}
                      created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                      updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
                  created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
              description: Oldest first.
            deleted: {type: boolean, description: Only its place is kept so that its id still works as a cursor.}
            created_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
            updated_at: {type: string, description: 'ISO 8601, such as 2026-09-24T10:15:00Z. Without an offset it is UTC.'}
      examples:
      - conversation:
          user: anna
          messages:
          - {query: Привет, answer: Здравствуйте}
    EvoAINewReply:
      type: object
      additionalProperties: false
      required: [reply]
      properties:
        agent: {type: string, description: 'A name, an id or a key. Left out means the first.'}
        reply:
          type: object
          additionalProperties: false
          required: [answer]
          properties:
            contains: {type: string, description: 'Text in the query, in any case. Left out matches every query.'}
            answer: {type: string}
            seconds: {type: number, minimum: 0, maximum: 3600}
            times: {type: integer, minimum: 1, maximum: 1000000, description: It answers so many times. Left out means always.}
            sources:
              type: array
              maxItems: 100
              items:
                title: Source
                type: [string, object]
                description: A stored document's name or id, or a source as in a fixtures file.
                additionalProperties: false
                minProperties: 1
                properties:
                  knowledge_base_id: {type: string, format: uuid, description: Generated when left out.}
                  knowledge_base_name: {type: string}
                  document_id: {type: string, format: uuid, description: Generated when left out.}
                  document_name: {type: string}
                  chunk_id: {type: string, format: uuid, description: Generated when left out.}
                  content: {type: string}
                  score: {type: number, minimum: 0, maximum: 1}
        optional: {type: boolean, description: The verdict does not require it to be used.}
      examples:
      - reply: {contains: цена, answer: Сто рублей.}
    EvoAINewResponse:
      type: object
      additionalProperties: false
      required: ['on']
      properties:
        'on': {type: string, description: 'An operationId, or a method and a path.'}
        json: {description: Left out for a response without a body.}
        times: {type: integer, minimum: 1, maximum: 1000000, description: It answers so many times. Left out means always.}
        optional: {type: boolean, description: The verdict does not require it to be used.}
      examples:
      - 'on': GET /v1/bot/limits
        json: {credits_left: 7}
    EvoAIApiSwitch:
      type: object
      additionalProperties: false
      required: [enabled]
      properties:
        enabled: {type: boolean}
        agent: {type: string, description: 'A name, an id or a key. Left out means the first.'}
        workspace: {type: string, description: 'A name, an id or a key. Left out means the first.'}
        knowledge_base: {type: string, description: A name or an id. Without it the agent is switched.}
      not:
        required: [agent, knowledge_base]
      dependentRequired:
        workspace: [knowledge_base]
      examples:
      - {enabled: true}
    EvoAIPlanChange:
      type: object
      additionalProperties: false
      required: [plan]
      properties:
        workspace: {type: string, description: 'A name, an id or a key. Left out means the first.'}
        plan:
          type: object
          additionalProperties: false
          properties:
            concurrent_chats: {type: integer, minimum: 0, maximum: 9007199254740991}
            chat_runs:
              type: object
              additionalProperties: false
              required: [limit, per_seconds]
              properties:
                limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                per_seconds: {type: integer, minimum: 1, maximum: 315360000}
            knowledge_writes:
              type: object
              additionalProperties: false
              required: [limit, per_seconds]
              properties:
                limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                per_seconds: {type: integer, minimum: 1, maximum: 315360000}
            credits:
              type: object
              additionalProperties: false
              required: [limit, per_seconds]
              properties:
                limit: {type: integer, minimum: 0, maximum: 9007199254740991}
                per_seconds: {type: integer, minimum: 1, maximum: 315360000}
            documents: {type: integer, minimum: 0, maximum: 9007199254740991}
            storage_bytes: {type: integer, minimum: 0, maximum: 9007199254740991}
          description: A limit that is left out does not apply; 0 allows nothing.
      examples:
      - plan: {documents: 10}
    EvoAIIndexingChange:
      type: object
      additionalProperties: false
      required: [indexing]
      properties:
        workspace: {type: string, description: 'A name, an id or a key. Left out means the first.'}
        indexing:
          type: object
          additionalProperties: false
          properties:
            seconds: {type: number, minimum: 0, maximum: 31536000, description: On the sandbox's clock.}
            error: {type: string, minLength: 1, description: Indexing ends with this error.}
          description: What happens to documents that are added through the API.
        optional: {type: boolean, description: The verdict does not require it to be used.}
      examples:
      - indexing: {seconds: 30}
    JevalanFixtures:
      title: Jevalan fixtures
      description: The daemon's own configuration, and how the backends and providers that it calls behave.
      type: object
      required: [version]
      additionalProperties: false
      properties:
        version: {type: integer, const: 1}
        root: {type: string, description: 'The daemon''s working directory. By default, this file''s folder.'}
        daemon:
          type: [object, string]
          description: The daemon's configuration, or the path of its file.
          additionalProperties: false
          properties:
            server:
              type: object
              additionalProperties: false
              properties:
                addr: {type: string}
                token_env: {type: string}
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
                  timeout_ms: {type: integer, minimum: 0, maximum: 9007199254740991}
                  cloud: {type: boolean}
            routes:
              type: object
              additionalProperties:
                type: [array, object]
                items:
                  type: object
                  required: [backend, model]
                  additionalProperties: false
                  properties:
                    backend: {type: string}
                    model: {type: string}
                required: [members]
                additionalProperties: false
                properties:
                  allow_cloud: {type: boolean}
                  members:
                    type: array
                    items:
                      type: object
                      required: [backend, model]
                      additionalProperties: false
                      properties:
                        backend: {type: string}
                        model: {type: string}
            default_backend: {type: string}
            flows_dir: {type: string}
            hub:
              type: object
              additionalProperties: false
              properties:
                capabilities_dir: {type: string}
                signals_dir: {type: string}
                allow_exec: {type: boolean}
            sessions:
              type: object
              additionalProperties: false
              properties:
                enabled: {type: boolean}
                capture:
                  type: string
                  enum: [full, 'off']
                dir: {type: string}
                retention_days: {type: integer, minimum: 0, maximum: 9007199254740991}
        token: {type: string, pattern: '^([!-~]([ -~]*[!-~])?)?$', description: Printable ASCII. Empty means none.}
        flows:
          type: object
          additionalProperties: {type: string, maxLength: 1048576, description: The text of a file.}
          description: Flows beside those of the folder, by name.
        signals:
          type: object
          additionalProperties: {type: string, maxLength: 1048576, description: The text of a file.}
        capabilities:
          type: object
          additionalProperties: {type: string, maxLength: 1048576, description: The text of a file.}
        schemas:
          type: object
          additionalProperties: {type: string, maxLength: 1048576, description: The text of a file.}
          description: JSON texts, by the path that a capability gives in `$file`.
        allow_invalid:
          type: object
          description: The files that are invalid on purpose. Any other invalid file stops a pytest run.
          additionalProperties: false
          properties:
            flows:
              type: array
              items: {type: string}
            signals:
              type: array
              items: {type: string}
            capabilities:
              type: array
              items: {type: string}
        answers:
          type: array
          maxItems: 20000
          items:
            type: object
            description: What a simulated backend says to one question.
            required: [question, answer]
            additionalProperties: false
            properties:
              question: {type: string, minLength: 1, description: 'Its key or, in a batch, its short name.'}
              answer:
                type: [number, string]
                description: A noul's probability, a score, or a choice's label.
              confidence: {type: number, minimum: 0, maximum: 1}
              state_contains: {type: string, description: Only when the state holds this text.}
              instructions_contain: {type: string, description: Only when the question's instructions hold this text.}
              backend: {type: string, description: Only from this backend.}
              times: {type: integer, minimum: 1, maximum: 1000000, description: 'How often the rule applies. By default, always.'}
              optional: {type: boolean, description: The test passes even if this is never used. Fixtures' rules are always so.}
        replies:
          type: array
          maxItems: 20000
          items:
            type: object
            description: A whole reply of a backend or provider.
            required: [target]
            additionalProperties: false
            properties:
              target: {type: string, minLength: 1, description: 'A backend''s name, or the id of an `http` or `exec` provider.'}
              body: {description: Sent as JSON.}
              text: {type: string, description: 'Sent as it is, in place of `body`.'}
              status: {type: integer, minimum: 200, maximum: 599}
              cut: {type: boolean, description: The connection breaks while the body is read.}
              exit_code: {type: integer, minimum: -64, maximum: 255, description: Of an `exec` provider. Negative for a signal.}
              stderr: {type: string, description: Of an `exec` provider.}
              contains: {type: string, description: Only when the request's bytes hold this text.}
              times: {type: integer, minimum: 1, maximum: 1000000, description: 'How often the rule applies. By default, always.'}
              optional: {type: boolean, description: The test passes even if this is never used. Fixtures' rules are always so.}
        down:
          type: array
          items: {type: string, minLength: 1, description: 'A backend''s name, or the id of an `http` or `exec` provider.'}
          description: Those that cannot be reached.
        latency_ms:
          type: object
          additionalProperties: {type: integer, minimum: 0, maximum: 86400000, description: 'Reported and compared, never waited for.'}
          description: By target.
        kinds:
          type: object
          description: Whose rules a backend follows. By default Ollama's for the one named `ollama`, else TypeSafe's.
          additionalProperties:
            type: string
            enum: [ollama, typesafe]
        forward:
          type: array
          items: {type: string, minLength: 1, description: 'A backend''s name, or the id of an `http` or `exec` provider.'}
          description: Those that are really called at their URL.
        resume:
          type: object
          description: Counters and history. Snapshots write it.
          additionalProperties: false
          properties:
            traces: {type: integer, minimum: 0, maximum: 9007199254740991}
            boot_id: {type: string, pattern: '^[0-9a-f]{20}$'}
            flows:
              type: object
              additionalProperties: false
              properties:
                invalid:
                  type: object
                  additionalProperties: {type: string}
                revisions:
                  type: object
                  additionalProperties: {type: integer, minimum: 0, maximum: 9007199254740991}
                setbacks: {type: integer, minimum: 0, maximum: 9007199254740991}
            capabilities:
              type: object
              additionalProperties: false
              properties:
                invalid:
                  type: object
                  additionalProperties: {type: string}
                revisions:
                  type: object
                  additionalProperties: {type: integer, minimum: 0, maximum: 9007199254740991}
                setbacks: {type: integer, minimum: 0, maximum: 9007199254740991}
            former_versions:
              type: object
              additionalProperties:
                type: array
                items: {type: string}
              description: By capability.
    JevalanDecision:
      type: object
      description: One run of a flow. It has an `outcome`, or else an `error`.
      required: [flow, outcome, data, path, error, output, input, via, capability, trace_id, request]
      properties:
        flow: {type: string}
        outcome:
          type: [string, 'null']
        data: {description: 'The output''s data, with its references filled in.'}
        path:
          type: array
          items: {$ref: '#/components/schemas/JevalanDecisionStep'}
        error:
          type: [string, 'null']
        output:
          type: [string, 'null']
          description: The name of the output that the run reached.
        input: {description: What the flow was given.}
        via:
          type: string
          enum: [decide, hub, draft]
        capability:
          type: [string, 'null']
        trace_id: {type: string}
        request: {type: integer, description: The request's number in the journal.}
    JevalanDecisionStep:
      type: object
      required: [node, type, port, target, reason, answer, confidence, backend, model, duration_ms]
      properties:
        node: {type: string}
        type:
          type: string
          enum: [rule, noul, choice, score, batch]
        port: {type: string}
        target:
          type: [string, 'null']
          description: The next node or the output, or null if the run failed here.
        reason:
          type: string
          examples: ['destructive: 0.97 ≥ 0.8, true']
        answer: {description: Null if the node failed.}
        confidence:
          type: [number, 'null']
        backend: {type: string}
        model: {type: string}
        duration_ms: {type: integer}
    JevalanStoredFile:
      type: object
      required: [name, invalid, text]
      properties:
        name: {type: string}
        invalid:
          type: [string, 'null']
          description: Why the daemon would not load it.
        text:
          type: [string, 'null']
          description: After a bad edit, the text that still serves.
    JevalanStoredFlow:
      allOf:
      - {$ref: '#/components/schemas/JevalanStoredFile'}
      required: [description, graph]
      properties:
        description:
          type: [string, 'null']
        graph:
          type: [object, 'null']
          description: The `start`, the `nodes` with their `ports`, and the `outputs`.
          required: [start, nodes, outputs]
          additionalProperties: true
    JevalanStoredCapability:
      allOf:
      - {$ref: '#/components/schemas/JevalanStoredFile'}
      required: [version, provider, flow]
      properties:
        version:
          type: [string, 'null']
        provider:
          type: [string, 'null']
        flow:
          type: [string, 'null']
    JevalanTargetState:
      type: object
      required: [name, kind, down, latency_ms, forwarded]
      properties:
        name: {type: string}
        kind:
          type: string
          enum: [backend, http, exec]
        down: {type: boolean}
        latency_ms: {type: integer}
        forwarded: {type: boolean}
    JevalanUsedRule:
      type: object
      description: A rule as it was scripted, and how often it has applied.
      required: [used]
      properties:
        used: {type: integer, minimum: 0}
    JevalanAccess:
      type: object
      required: [url, token]
      properties:
        url: {type: string}
        token:
          type: [string, 'null']
          format: password
