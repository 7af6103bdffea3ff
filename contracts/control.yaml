# Each service adds its name, its fixtures' schema and its control-NAME.yaml. `GET /contracts/control` gives the whole.
openapi: 3.1.0
info:
  title: mockserver control API
  version: "1"
  description: >-
    Arranges sandboxes, injects faults and reads the journal. Each sandbox also serves the two fakes on this port,
    under `/~NAME/evoai` and `/~NAME/jevalan`. The token is needed only if the server was started with one.
security: [{}, {token: []}]

paths:
  /health:
    get:
      operationId: health
      summary: Answers once all ports serve
      security: []
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "403": {$ref: "#/components/responses/Foreign"}
  /contracts/{contract}:
    get:
      operationId: getContract
      summary: A contract as one OpenAPI document
      parameters:
        - {name: contract, in: path, required: true, schema: {$ref: "#/components/schemas/ContractName"}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /services:
    get:
      operationId: listServices
      summary: List the faked services
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/ServiceList"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
  /sandboxes:
    get:
      operationId: listSandboxes
      summary: List the sandboxes
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/SandboxList"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
  /sandboxes/{sandbox}:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    put:
      operationId: createSandbox
      summary: Create a sandbox from the start-up fixtures
      description: One that is idle for an hour is removed.
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewSandbox"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sandbox"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "507": {$ref: "#/components/responses/Full"}
    get:
      operationId: getSandbox
      summary: A sandbox's URLs and credentials
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sandbox"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
    delete:
      operationId: deleteSandbox
      summary: Remove a sandbox, if it exists
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
  /sandboxes/{sandbox}/credentials/{service}:
    parameters:
      - {$ref: "#/components/parameters/sandbox"}
      - {name: service, in: path, required: true, schema: {$ref: "#/components/schemas/Service"}}
    get:
      operationId: getCredentials
      summary: One service's keys in a sandbox, by their names
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {type: object, additionalProperties: {type: [string, "null"], format: password}}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/summary:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: getSummary
      summary: How many of each kind of thing a sandbox holds
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/reset:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    post:
      operationId: reset
      summary: Go back to the fixtures, and cancel work in flight
      parameters:
        - {$ref: "#/components/parameters/keep_problems"}
        - name: starting_point
          in: query
          description: From now on, resets go back to this. `start-up` names the start-up fixtures.
          schema: {$ref: "#/components/schemas/Name"}
          example: start-up
        - {name: test, in: query, description: "Names the test that runs next, for the dashboard.", schema: {type: string, maxLength: 500}}
        - {name: verify, in: query, description: "If there is a problem, answer 409 and do not reset.", schema: {type: boolean}}
      responses:
        "409":
          description: With `verify`, there is a problem. Nothing was changed.
          content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
        "200": {$ref: "#/components/responses/ProblemsDropped"}
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/starting-points/{starting_point}:
    parameters:
      - {$ref: "#/components/parameters/sandbox"}
      - {name: starting_point, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}, example: seeded}
    put:
      operationId: saveStartingPoint
      summary: Keep the data, clock, faults and scripts as they are now, for tests to start from
      description: Its faults, scripts and expected refusals are defaults, which a test need not use.
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
        "507": {$ref: "#/components/responses/Full"}
    post:
      operationId: combineStartingPoints
      summary: Keep one starting point with the change between two others laid over it
      description: Where the change and the base disagree, the change wins.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Combination"}}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
        "507": {$ref: "#/components/responses/Full"}
    delete:
      operationId: deleteStartingPoint
      summary: Remove a starting point, if it exists
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/changes:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    post:
      operationId: applyChange
      summary: Lay the change between two starting points of any sandbox over this one, without a reset
      description: It is refused if a service that would change has a request in flight or an unused script.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Change"}}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/warnings:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: listWarnings
      summary: The files in its fixtures that are invalid, and not on purpose
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/WarningList"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/disconnect:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    post:
      operationId: disconnect
      summary: Drop the connections of a service's requests in flight, streams and WebSockets included
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Disconnect"}}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Dropped"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/fixtures:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    put:
      operationId: setFixtures
      summary: Choose what a reset goes back to, and reset
      description: A service that is left out gets the start-up fixtures, or the starting point that was chosen.
      parameters: [{$ref: "#/components/parameters/keep_problems"}]
      x-check-exceptions: &loaded
        positive_data_acceptance:
          reason: Ids, keys, times and references are checked across the document.
          reply: '^400 .*"(snapshot|evoai fixtures|jevalan fixtures): '
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Fixtures"}}}
      responses:
        "200": {$ref: "#/components/responses/ProblemsDropped"}
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
        "507": {$ref: "#/components/responses/Full"}
    post:
      operationId: readFixtures
      summary: Turn the text of a fixtures file into a document that PUT takes
      description: It changes nothing. The file may use the names of a vendor's contract, and may name no other file.
      x-check-exceptions:
        positive_data_acceptance: {reason: The text must hold fixtures., reply: "^400 "}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [service, name, text]
              additionalProperties: false
              properties:
                service: {$ref: "#/components/schemas/Service"}
                name: {type: string, maxLength: 4096, description: "For messages. One that ends in .json is read as JSON."}
                text: {type: string}
              examples: [{service: evoai, name: evoai.yaml, text: "version: 1"}]
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
        "507": {$ref: "#/components/responses/Full"}
  /sandboxes/{sandbox}/snapshot:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: exportSnapshot
      summary: Export both services' data, the clock and the id generator
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Snapshot"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
        "507": {$ref: "#/components/responses/Full"}
    put:
      operationId: importSnapshot
      summary: Reset to a snapshot, all or nothing
      parameters: [{$ref: "#/components/parameters/keep_problems"}]
      x-check-exceptions: *loaded
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Snapshot"}}}
      responses:
        "200": {$ref: "#/components/responses/ProblemsDropped"}
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
        "507": {$ref: "#/components/responses/Full"}
  /sandboxes/{sandbox}/clock:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: getClock
      summary: Read the clock
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Clock"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
    post:
      operationId: changeClock
      summary: Set, advance, freeze or resume the clock
      x-check-exceptions:
        positive_data_acceptance:
          reason: The time must be ISO 8601, and what results must lie between 1970 and 2200.
          reply: '^400 .*(ISO 8601|1970)'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ClockChange"}}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Clock"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/faults:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: listFaults
      summary: List the faults
      parameters: [{$ref: "#/components/parameters/masked"}]
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/FaultList"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
    post:
      operationId: addFault
      summary: Aim a fault at an operation, or at a whole service
      x-check-exceptions:
        positive_data_acceptance:
          reason: The operation and the error must be in the service's contract, and suit the other fields.
          reply: '^400 .*(unknown operation|has no error|must be 5xx|a fault needs|goes with|acts on|takes no|has no|there is no|; expected )'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewFault"}}}
      responses:
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Fault"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/faults/{fault}:
    parameters: [{$ref: "#/components/parameters/sandbox"}, {$ref: "#/components/parameters/fault"}]
    get:
      operationId: getFault
      summary: Read a fault
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Fault"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
    delete:
      operationId: removeFault
      summary: Release and remove a fault, if it exists
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/faults/{fault}/release:
    parameters: [{$ref: "#/components/parameters/sandbox"}, {$ref: "#/components/parameters/fault"}]
    post:
      operationId: releaseFault
      summary: End a fault, and let its held requests and stalled streams go on
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/variations:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    post:
      operationId: addVariation
      summary: Make a service behave otherwise, harmlessly or with a failure that strikes one call
      description: It is listed, released and removed as a fault is.
      x-check-exceptions:
        positive_data_acceptance:
          reason: The variation and the operation must be the service's.
          reply: '^400 .*(unknown operation|has no variation|there is no)'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewVariation"}}}
      responses:
        "201":
          description: Created. Its `after` is the number of the journal's last request.
          content: {application/json: {schema: {$ref: "#/components/schemas/Fault"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/trials:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: listTrials
      summary: The variations that apply to the requests in the journal
      parameters: [{name: after, in: query, schema: {$ref: "#/components/schemas/After"}}]
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/TrialList"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/conduct:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: getConduct
      summary: The requests that the client repeated, and the data that it left
      parameters: [{name: after, in: query, schema: {$ref: "#/components/schemas/After"}}]
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Conduct"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/journal:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: readJournal
      summary: Requests, oldest first
      x-check-exceptions: &matched
        positive_data_acceptance:
          reason: The operation, the error, the fields and the kind of body must be in the service's contract.
          reply: '^400 .*(unknown (operation|error)|beside it|takes no|has no|there is no|; expected )'
      parameters:
        - {name: service, in: query, schema: {$ref: "#/components/schemas/Service"}}
        - {name: "on", in: query, schema: {$ref: "#/components/schemas/Target"}}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {name: error, in: query, schema: {type: string}}
        - {name: after, in: query, schema: {$ref: "#/components/schemas/After"}}
        - {name: limit, in: query, schema: {$ref: "#/components/schemas/Limit"}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/RequestPage"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
    delete:
      operationId: forgetRequests
      summary: Take the newest requests out of the journal
      description: Their effects stay, and so do their mistakes.
      parameters:
        - {name: after, in: query, schema: {$ref: "#/components/schemas/After"}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/journal/rows:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: listRows
      summary: Requests without their headers and bodies, newest first, with credentials masked
      parameters: &row_filters
        - name: text
          in: query
          description: Words that must all stand somewhere in the request or its reply, in any case, encoded or not.
          schema: {type: string, maxLength: 500}
        - name: failed
          in: query
          description: Only those that were refused, damaged, left without a reply, mistaken or unanswered.
          schema: {type: boolean}
        - {name: before, in: query, description: Only requests with a lower number., schema: {$ref: "#/components/schemas/Count"}}
        - {name: limit, in: query, schema: {$ref: "#/components/schemas/Limit"}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/RowPage"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/journal/rows/{number}:
    parameters:
      - {$ref: "#/components/parameters/sandbox"}
      - &number {name: number, in: path, required: true, schema: {type: integer, minimum: 1}, example: 1}
    get:
      operationId: getRow
      summary: One request with its reply, with credentials masked
      parameters:
        - name: journal
          in: query
          description: The journal that the number came from. After a reset the answer is then 404, and not another request.
          schema: {type: string}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Request"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/failed-tests:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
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
              properties: {name: {type: string, maxLength: 500}, message: {type: string, maxLength: 4000}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /failed-tests:
    get:
      operationId: listFailedTests
      summary: List the last failed tests of all sandboxes, newest first
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/FailedTestList"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
  /failed-tests/{test}:
    parameters: [&test {name: test, in: path, required: true, schema: {type: integer, minimum: 1}, example: 1}]
    get:
      operationId: getFailedTest
      summary: Why a test failed, with credentials masked
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/FailedTest"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /failed-tests/{test}/journal/rows:
    parameters: [*test]
    get:
      operationId: listFailedTestRows
      summary: A failed test's requests, as `listRows` gives a sandbox's
      parameters: *row_filters
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/RowPage"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /failed-tests/{test}/journal/rows/{number}:
    parameters: [*test, *number]
    get:
      operationId: getFailedTestRow
      summary: One of a failed test's requests, as `getRow` gives a sandbox's
      parameters: [{name: journal, in: query, schema: {type: string}}]
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Request"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/journal/search:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    post:
      operationId: searchJournal
      summary: Requests that match, oldest first
      x-check-exceptions: *matched
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Search"}}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/RequestPage"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/journal/assert:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    post:
      operationId: assertRequests
      x-waits: true
      summary: 200 if as many requests match as expected, else 409 with the nearest ones
      x-check-exceptions: *matched
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Assertion"}}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/RequestPage"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
  /sandboxes/{sandbox}/verify:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: verify
      summary: 200, or 409 for a client's mistake, an answer that nobody gave, an unmet arrangement, or a crash
      parameters:
        - name: strict
          in: query
          description: False lets mistakes and unscripted answers pass, as a fuzzer needs.
          schema: {type: boolean}
        - {name: ignore, in: query, schema: {type: array, items: {$ref: "#/components/schemas/ProblemKind"}}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
  /sandboxes/{sandbox}/problems:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: listProblems
      summary: What `verify` would fail for
      parameters: [{$ref: "#/components/parameters/masked"}]
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/ProblemList"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/expected-refusals:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    post:
      operationId: expectRefusal
      summary: Say that the test errs on purpose
      x-check-exceptions: *matched
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ExpectedRefusal"}}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/coverage/pause:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    post:
      operationId: pauseCoverage
      summary: Leave requests out of the coverage until the next reset
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
  /sandboxes/{sandbox}/coverage:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
    get:
      operationId: getCoverage
      summary: How often each operation and documented error was met, across resets
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Coverage"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}

  /sandboxes/{sandbox}/recording:
    parameters: [{$ref: "#/components/parameters/sandbox"}]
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
                  properties: {sandbox: {$ref: "#/components/schemas/Name"}, starting_point: {$ref: "#/components/schemas/Name"}}
              examples: [{}]
      responses:
        "204": {description: Done.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}
    delete:
      operationId: stopRecording
      summary: Stop recording, and get the requests as a HAR document with one page
      parameters:
        - {name: title, in: query, description: The page's title. By default the sandbox's name., schema: {type: string}}
      responses:
        "200":
          description: OK.
          content: {application/json: {schema: {$ref: "#/components/schemas/Object"}}}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/Foreign"}
        "404": {$ref: "#/components/responses/NotFound"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    sandbox:
      name: sandbox
      in: path
      required: true
      schema: {$ref: "#/components/schemas/Name"}
      example: default
    keep_problems:
      name: keep_problems
      in: query
      description: Keep for `verify` the problems that it has not yet reported, and the expected refusals.
      schema: {type: boolean}
    newest: {name: newest, in: query, description: Newest first., schema: {type: boolean}}
    text:  # each operation with `x-stored-data` takes this and the next
      name: text
      in: query
      description: Words that an item's texts must all hold, in any case.
      schema: {type: string, maxLength: 500}
    masked:
      name: masked
      in: query
      description: Mask credentials, as the dashboard does.
      schema: {type: boolean}
    fault: {name: fault, in: path, required: true, schema: {type: integer, minimum: 1}}
  responses:
    ProblemsDropped:
      description: Done, and these problems were dropped. Without any, the answer is 204.
      content: {application/json: {schema: {$ref: "#/components/schemas/ProblemList"}}}
    BadInput:
      description: The request is wrong. Nothing was changed.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    NoToken:
      description: The control token is missing or wrong.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    Foreign:
      description: The request came from another origin or names a foreign host.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    NotFound:
      description: There is no such sandbox, starting point, fault or request.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    Conflict:
      description: The check failed or the sandbox's state forbids this.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
    Full:
      description: The process holds as much as it may.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorReply"}}}
  schemas:
    Object: {type: object}
    Name: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"}
    NewSandbox:
      type: object
      additionalProperties: false
      properties:
        from:
          type: object
          description: Another sandbox's starting point, in place of the start-up fixtures.
          additionalProperties: false
          required: [sandbox, starting_point]
          properties: {sandbox: {$ref: "#/components/schemas/Name"}, starting_point: {$ref: "#/components/schemas/Name"}}
        parent:
          $ref: "#/components/schemas/Name"
          description: A sandbox whose verdict and coverage are to include this one's.
        own_ports: {type: boolean, description: Each service gets a free port and a URL of the real shape.}
        strict: {type: boolean, description: False keeps its mistakes and unscripted answers out of its parent's verdict.}
      examples: [{}]
    Combination:
      type: object
      additionalProperties: false
      required: [base, before, after]
      properties:
        base: {$ref: "#/components/schemas/Name"}
        before: {$ref: "#/components/schemas/Name"}
        after: {$ref: "#/components/schemas/Name"}
      examples: [{base: start-up, before: start-up, after: start-up}]
    Change:
      type: object
      additionalProperties: false
      required: [sandbox, before, after]
      properties:
        sandbox: {$ref: "#/components/schemas/Name"}
        before: {$ref: "#/components/schemas/Name"}
        after: {$ref: "#/components/schemas/Name"}
      examples: [{sandbox: default, before: start-up, after: start-up}]
    WarningList: {type: object, required: [warnings], properties: {warnings: {type: array, items: {type: string}}}}
    ProblemKind: {type: string, enum: [crash, mistake, unanswered, unmet]}
    ProblemList:
      type: object
      required: [problems]
      properties:
        problems:
          type: array
          items:
            type: object
            required: [kind, text]
            properties: {kind: {$ref: "#/components/schemas/ProblemKind"}, text: {type: string}}
    ExpectedRefusal:
      type: object
      additionalProperties: false
      required: [service, refusal]
      properties:
        service: {$ref: "#/components/schemas/Service"}
        refusal: {anyOf: [{$ref: "#/components/schemas/Status"}, {type: string}], description: A status or an error's name.}
        "on": {$ref: "#/components/schemas/Target"}
        field:
          description: The field or the fields that the request is refused for. A refusal for any other is not excused.
          anyOf:
            - {type: string, minLength: 1}
            - {type: array, minItems: 1, items: {type: string, minLength: 1}}
        optional: {type: boolean, description: It need not happen.}
      examples: [{service: evoai, refusal: 400, "on": POST /v1/chat}]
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
      if: {type: object}
      then: {$ref: "#/components/schemas/Wildcard"}
      else: {type: string}
    StatusMatch:
      description: A status, or a class such as "4xx".
      anyOf: [{$ref: "#/components/schemas/Status"}, {type: string, pattern: "^[1-5](xx|XX)$"}, {$ref: "#/components/schemas/Wildcard"}]
    QueryMatch:
      type: object
      additionalProperties: {anyOf: [{type: [string, number, boolean]}, {$ref: "#/components/schemas/Wildcard"}]}
    HeadersMatch: {type: object, additionalProperties: {$ref: "#/components/schemas/TextMatch"}}
    JsonMatch: {description: Part of the body. Objects may have more keys; all else is compared whole.}
    FormMatch: {type: object, description: "A file is `{name, size}`."}
    Damage: {enum: [dropped, truncated, malformed, cut, error_frame, null]}
    Count: {type: integer, minimum: 0}
    Service: {type: string}
    ContractName: {type: string, enum: [control]}
    Status: {type: integer, minimum: 100, maximum: 599}
    After: {type: integer, minimum: 0, maximum: 9007199254740991, description: Only requests with a higher number.}
    Limit: {type: integer, minimum: 0, maximum: 10000, default: 100}
    Time: {type: string, description: ISO 8601. Without an offset it is UTC.}
    Target:
      type: string
      maxLength: 1000
      description: >-
        An operationId, or a method and a path. `{anything}` in the path matches every value, and a value only itself.
    ErrorReply:
      type: object
      required: [mockserver_error]
      properties:
        mockserver_error: {$ref: "#/components/schemas/Error"}
    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string}
        problems: {type: array, items: {type: string}}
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
              name: {$ref: "#/components/schemas/Service"}
              title: {type: string}
              base_path: {type: string, description: "What its URL ends in, and its contract's paths begin with."}
              credentials:
                type: object
                description: For each security scheme of its contract, the field of a sandbox that holds the credential.
                additionalProperties: {type: string}
    SandboxList:
      type: object
      required: [tasks, sandboxes]
      properties:
        tasks: {type: integer, description: "The tasks on the server's event loop, for spotting a leak."}
        sandboxes: {type: array, items: {$ref: "#/components/schemas/SandboxOutline"}}
    SandboxOutline:
      type: object
      required: [name, test, requests, in_flight, faults]
      properties:
        name: {type: string}
        test: {type: string, description: "The test that is running in it, if a reset has named one."}
        requests: {$ref: "#/components/schemas/Count"}
        in_flight: {$ref: "#/components/schemas/Count"}
        faults: {$ref: "#/components/schemas/Count"}
    Sandbox:
      type: object
      required: [name]
      properties:
        name: {type: string}
    Summary: {type: object, additionalProperties: {type: object, additionalProperties: {$ref: "#/components/schemas/Count"}}}
    Disconnect:
      type: object
      additionalProperties: false
      required: [service]
      properties:
        service: {$ref: "#/components/schemas/Service"}
        optional: {type: boolean, description: There need be nothing to drop.}
    Dropped:
      type: object
      required: [dropped]
      properties:
        dropped: {$ref: "#/components/schemas/Count"}
    Fixtures:
      type: object
      additionalProperties: false
      properties: {}
      examples: [{evoai: {version: 1, workspaces: [{name: mine, knowledge_keys: [my-key], agents: [{name: Mine}]}]}}]
    Snapshot:
      type: object
      additionalProperties: false
      required: [version, clock, ids]
      properties:
        version: {type: integer, const: 1}
        clock: {$ref: "#/components/schemas/Clock"}
        ids: {$ref: "#/components/schemas/IdGenerator"}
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
        now: {$ref: "#/components/schemas/Time"}
        frozen: {type: boolean}
    ClockChange:
      type: object
      additionalProperties: false
      properties:
        set: {$ref: "#/components/schemas/Time"}
        advance_seconds: {type: number, minimum: 0, maximum: 3153600000, description: Applied after `set`.}
        frozen: {type: boolean, description: "True freezes, and false resumes."}
      minProperties: 1
      examples: [{advance_seconds: 60}]
    NewFault:
      type: object
      additionalProperties: false
      required: [service]
      properties:
        service: {$ref: "#/components/schemas/Service"}
        "on": {$ref: "#/components/schemas/Target"}
        match:
          type: object
          additionalProperties: false
          properties:
            query: {$ref: "#/components/schemas/QueryMatch"}
            headers: {$ref: "#/components/schemas/HeadersMatch"}
            json: {$ref: "#/components/schemas/JsonMatch"}
            form: {$ref: "#/components/schemas/FormMatch"}
        skip: {type: integer, minimum: 0, maximum: 1000000000, description: So many matching calls pass first.}
        optional: {type: boolean, description: It need not fire.}
        reply_headers:
          type: object
          additionalProperties: {type: string}
          description: With this or a reply's body, `error` is any status, and they are sent as they are.
        reply_body: {type: string}
        reply_body_base64: {type: string}
        error:
          type: [string, integer]
          description: >-
            One of the operation's `x-errors`; a 5xx status; or bad_gateway, connection_refused, connection_reset, empty_reply,
            truncated_body, malformed_body, stream_stall, stream_cut, stream_error, stream_split or websocket_drop.
        delay_seconds: {type: number, minimum: 0, maximum: 3600, description: Real time to wait first.}
        hold: {type: boolean, description: Wait until the fault is released.}
        times: {type: integer, minimum: 1, maximum: 1000000000, description: Left out means every call.}
        rate: {type: number, exclusiveMinimum: 0, maximum: 1, description: The share of calls that the seed picks.}
        when: {type: string, enum: [before, after], description: Before the state changes or after it.}
        after_frames: {type: integer, minimum: 0, maximum: 1000000000}
        retry_after: {type: integer, minimum: 0, maximum: 1000000000, description: Adds a Retry-After header.}
      examples: [{service: evoai, "on": POST /v1/chat, error: rate_limited, times: 2}]
    Fault:
      type: object
      required: [id, service, fired, released]
      properties:
        id: {type: integer}
        service: {$ref: "#/components/schemas/Service"}
        "on": {$ref: "#/components/schemas/Target"}
        fired: {$ref: "#/components/schemas/Count"}
        waiting: {$ref: "#/components/schemas/Count", description: The requests that it is holding or delaying now.}
        released: {type: boolean}
      description: Also has the other fields that it was created with.
    NewVariation:
      type: object
      additionalProperties: false
      required: [service, variation]
      properties:
        service: {$ref: "#/components/schemas/Service"}
        variation: {type: string, maxLength: 100, description: "Such as short_pages, unknown_fields or lost_reply."}
        "on": {$ref: "#/components/schemas/Target"}
        skip: {type: integer, minimum: 0, maximum: 1000000000, description: So many calls that it could vary pass first.}
        forbid: {type: string, enum: [duplicates, repeats, paying_twice], description: "`verify` then fails for this."}
        optional: {type: boolean, description: It need not happen.}
      examples: [{service: evoai, variation: short_pages}]
    TrialList:
      type: object
      required: [trials, replies]
      properties:
        replies: {type: string, description: "A digest of the replies, without their ids and times."}
        trials:
          type: array
          items:
            type: object
            required: [service, variation, "on", skip, deed, harmless]
            properties:
              service: {$ref: "#/components/schemas/Service"}
              variation: {type: string}
              "on": {type: [string, "null"]}
              skip: {$ref: "#/components/schemas/Count"}
              deed: {type: string, description: "What the service does, in plain words."}
              harmless: {type: boolean, description: A test must still pass under it.}
              family: {type: string, description: Failures of one family are usually handled by the same code.}
              changes_fields: {type: boolean, description: A test that compares whole replies may fail under it.}
              changes_data: {type: boolean, description: A test that reads the stored data may fail under it.}
              doubt: {type: [string, "null"], description: Why a client that fails under it may still be right.}
              fields_at_stake:
                type: array
                items: {type: string}
                description: The fields that a test names if it does the client's job of coping with it.
              lasts: {type: boolean, description: "It could clear and never does, so a client must give up by itself."}
              follows:
                type: [string, "null"]
                description: It is worth trying only if the client sent its request again under this variation.
              for_each_test: {type: boolean, description: Any other is worth trying once for a call site.}
              needs: {type: [string, "null"], description: A harmless variation to arm with it.}
              site: {type: string, description: The call site that it strikes.}
    Conduct:
      type: object
      required: [varied, has_faults, calls, uses, changes]
      properties:
        calls: {type: array, items: {type: object}, description: The facts of each request that `uses` sums up.}
        varied: {$ref: "#/components/schemas/Count", description: The calls that variations have acted on.}
        has_faults: {type: boolean, description: Something has been arranged to fail or vary.}
        uses:
          type: array
          items:
            type: object
            description: One operation. Counts other than `writes` are of the request that was repeated most often.
            properties:
              service: {$ref: "#/components/schemas/Service"}
              "on": {type: string}
              is_paid: {type: boolean}
              creates: {type: [string, "null"], description: The kind of object that each call makes.}
              writes: {$ref: "#/components/schemas/Count", description: "Of all its requests, those that changed something."}
              performed: {$ref: "#/components/schemas/Count", description: "Of a write, even if its reply was lost."}
              sent: {$ref: "#/components/schemas/Count"}
              refused: {$ref: "#/components/schemas/Count", description: With a refusal that cannot clear.}
              refusal: {type: [string, "null"]}
              polled_in_vain: {$ref: "#/components/schemas/Count", description: Reads of what has failed for good.}
              mistake: {type: [string, "null"]}
              is_unanswered: {type: boolean, description: A reply rested on an answer that nobody gave.}
        changes:
          type: array
          items:
            type: object
            properties:
              service: {$ref: "#/components/schemas/Service"}
              kind: {type: string}
              name: {type: string}
              content: {type: string, description: What else is compared between runs.}
              by: {type: integer, description: How many more there are than after the reset.}
              duplicates: {$ref: "#/components/schemas/Count"}
              is_avoidable: {type: boolean, description: A client could have found the first before making another.}
    FaultList:
      type: object
      required: [faults]
      properties:
        faults: {type: array, items: {$ref: "#/components/schemas/Fault"}}
    Match:
      type: object
      additionalProperties: false
      properties:
        service: {$ref: "#/components/schemas/Service"}
        "on": {$ref: "#/components/schemas/Target"}
        status: {$ref: "#/components/schemas/StatusMatch"}
        error: {$ref: "#/components/schemas/TextMatch"}
        done: {type: boolean, description: False while the request is in flight.}
        query: {$ref: "#/components/schemas/QueryMatch"}
        headers: {$ref: "#/components/schemas/HeadersMatch"}
        json: {$ref: "#/components/schemas/JsonMatch"}
        form: {$ref: "#/components/schemas/FormMatch"}
        response:
          type: object
          additionalProperties: false
          minProperties: 1
          properties:
            status: {$ref: "#/components/schemas/StatusMatch"}
            headers: {$ref: "#/components/schemas/HeadersMatch"}
            body: {$ref: "#/components/schemas/TextMatch"}
            json: {$ref: "#/components/schemas/JsonMatch"}
            frames: {type: array, minItems: 1, description: "These frames, in this order, among others."}
            damage: {$ref: "#/components/schemas/Damage"}
    Search:
      type: object
      additionalProperties: false
      properties:
        match: {$ref: "#/components/schemas/Match"}
        newest: {type: boolean, description: Give the last `limit` of them and not the first.}
        after: {$ref: "#/components/schemas/After"}
        limit: {$ref: "#/components/schemas/Limit"}
    Assertion:
      type: object
      additionalProperties: false
      required: [match]
      properties:
        match: {$ref: "#/components/schemas/Match"}
        times: {type: integer, minimum: 0, description: Exactly so many.}
        at_least: {type: integer, minimum: 1, description: The default is 1.}
        timeout_seconds: {type: number, minimum: 0, maximum: 600, description: Real time to wait for enough.}
      not: {required: [times, at_least]}
      examples: [{match: {service: evoai, "on": getAgent}, times: 0}]
    RequestPage:
      type: object
      required: [requests, total, has_more, dropped]
      properties:
        requests: {type: array, items: {$ref: "#/components/schemas/Request"}}
        total: {type: integer, description: How many match. It ignores `after` and `limit`.}
        has_more: {type: boolean}
        dropped: {type: integer, description: How many of the oldest requests the journal has given up.}
        doubt: {type: [string, "null"], description: Why more requests may have matched than were found.}
    FailedTestList:
      type: object
      required: [tests]
      properties:
        tests:
          type: array
          items: {type: object, required: [number, name], properties: {number: {type: integer}, name: {type: string}}}
    FailedTest:
      allOf: [{$ref: "#/components/schemas/ProblemList"}]
      required: [name, message]
      properties: {name: {type: string}, message: {type: string}}
    RowPage:
      type: object
      required: [journal, rows, matching, newer, total, dropped]
      properties:
        journal: {type: string, description: "The journal's id. It changes when numbers begin again, as on a reset."}
        rows:
          type: array
          items:
            allOf: [{$ref: "#/components/schemas/Request"}]
            description: It has no headers, body or response. Long texts are cut, and `detail` keeps only its texts.
            required: [failed, unanswered]
            properties:
              failed: {type: boolean}
              duration_ms: {type: [number, "null"], description: "In real time, once it has ended."}
              reply_bytes: {type: [integer, "null"], description: "Of the reply's body, if that is known."}
              unanswered: {type: array, items: {type: string}, description: The answers that nobody gave.}
        matching: {type: integer, description: How many match in the whole journal.}
        newer: {type: integer, description: How many of those `before` left out.}
        total: {type: integer, description: How many requests have come since the reset.}
        dropped: {type: integer, description: How many of the oldest requests the journal has given up.}
    Request:
      type: object
      required: [number, service, method, path, query, status, done]
      properties:
        number: {type: integer}
        at: {$ref: "#/components/schemas/Time"}
        service: {$ref: "#/components/schemas/Service"}
        method: {type: string}
        path: {type: string}
        query: {type: string}
        headers: {type: object, additionalProperties: {type: string}}
        body: {type: string}
        body_clipped: {type: boolean}
        form: {type: [object, "null"]}
        operation: {type: [string, "null"]}
        status: {type: [integer, "null"]}
        error: {type: [string, "null"]}
        reason: {type: [string, "null"], description: Why it was refused and the likely fix.}
        notes: {type: array, items: {type: string}}
        done: {type: boolean}
        damage: {$ref: "#/components/schemas/Damage"}
        mistake: {type: [string, "null"], description: Why no correct client sends it.}
        excused: {type: boolean, description: The test said that it errs on purpose.}
        detail: {type: [object, "null"], description: "What the service knows beyond the bytes, such as a decision."}
        response:
          type: [object, "null"]
          description: What really went out.
          required: [status, headers, body, body_clipped, frames, damage]
          properties:
            status: {type: [integer, "null"]}
            headers: {type: object, additionalProperties: {type: string}}
            body: {type: string}
            body_clipped: {type: boolean}
            frames: {type: [array, "null"], description: "Of a stream or a WebSocket, each parsed if it is JSON."}
            damage: {$ref: "#/components/schemas/Damage"}
    Coverage:
      type: object
      required: [operations]
      properties:
        operations: {type: array, items: {$ref: "#/components/schemas/OperationCoverage"}}
        reached: {type: array, description: The services that have had a request., items: {$ref: "#/components/schemas/Service"}}
        subjects:
          type: array
          description: For each thing with branches that ran, such as a flow, how often each branch was taken.
          items:
            type: object
            required: [service, subject, branches]
            properties:
              service: {$ref: "#/components/schemas/Service"}
              subject: {type: string}
              branches: {type: object, additionalProperties: {$ref: "#/components/schemas/Count"}}
    OperationCoverage:
      type: object
      required: [service, operation, label, successes, errors]
      properties:
        service: {$ref: "#/components/schemas/Service"}
        operation: {type: string}
        label: {type: string}
        successes: {$ref: "#/components/schemas/Count"}
        errors: {type: object, additionalProperties: {$ref: "#/components/schemas/Count"}}
