# Version 2, with envelopes, numbers for IDs, a cursor, and resources that PUT makes.
swagger: "2.0"
basePath: /v2
securityDefinitions: {oauth: {type: oauth2, flow: application, tokenUrl: "https://cloud.test/login/oauth"}}
paths:
  /servers:
    get:
      parameters: [{name: cursor, in: query, type: string}, {name: limit, in: query, type: integer, default: 2}]
      responses:
        200: {schema: {properties: {success: {type: boolean}, servers: {type: array, items: &server {$ref: "#/definitions/server"}}, next_cursor: {type: string}}}}
    post:
      parameters: [{name: server, in: body, schema: *server}]
      responses: {202: &one {schema: {allOf: [{properties: {success: {type: boolean}}}, {properties: {server: *server}}]}}}
  /servers/{id}:
    get: {responses: {200: *one}}
    delete: &gone {responses: {204: {description: Done}}}
  /servers/{id}/labels/{key}:
    get: {responses: {200: &label {schema: {properties: {key: {type: string}, value: {type: string}}}}}}
    put: {parameters: [{name: label, in: body, schema: {type: object}}], responses: {200: *label}}
    delete: *gone
definitions:
  server: {required: [state], properties: {id: {type: integer}, name: {type: string}, state: {type: string, default: running}}}
