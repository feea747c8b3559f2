# JSON:API, with resources that are made under a parent and found at the top.
openapi: 3.1.0
paths:
  /organizations/{organization_name}:
    get: {responses: {200: {content: {application/vnd.api+json: {schema: {properties: {data: {$ref: "#/components/schemas/organization"}}}}}}}}
  /organizations/{organization_name}/projects:
    get:
      parameters: [{name: "page[number]", in: query}, {name: "page[size]", in: query, schema: {type: integer, default: 20, exclusiveMinimum: 0}}]
      responses:
        2XX:
          content:
            application/vnd.api+json:
              schema:
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/project"}}
                  meta: {properties: {pagination: {properties: {next-page: {type: [integer, "null"]}, total-count: {type: integer}}}}}
    post: {requestBody: &one {$ref: "#/components/responses/one"}, responses: {201: *one, default: &error {$ref: "#/components/responses/error"}}}
  /projects/{project_id}:
    get: {responses: {200: *one, default: *error}}
    patch: {requestBody: *one, responses: {200: *one}}
    delete: &gone {responses: {204: {description: Done}}}
  /projects/{project_id}/actions/archive: {post: *gone}
components:
  responses:
    one: {content: {application/vnd.api+json: {schema: {properties: {data: {$ref: "#/components/schemas/project"}}}}}}
    error: {content: {application/vnd.api+json: {schema: {properties: {errors: {items: {properties: {status: {type: string}, detail: {type: string}}}}}}}}}
  schemas:
    organization: {properties: {id: {type: string}, type: {const: organizations}, attributes: {properties: {name: {type: string}}}}}
    project:
      properties:
        id: {type: string}
        type: {const: projects}
        attributes: {properties: {name: {type: string}, anything: true}}
        relationships: {properties: {organization: {type: object}}}
