# Bare bodies, IDs in Location, keys that clients pick, links and settings.
openapi: 3.0.3
servers: [{url: "https://{host}/{root}", variables: {host: {default: id.test}, root: {default: admin}}}]
paths:
  /realms:
    post: {requestBody: {content: {application/json: {schema: {type: string, format: binary}}}}, responses: {201: {description: Made}}}
  /realms/{realm}:
    get: {responses: {200: {content: {application/json: {schema: {properties: {id: {type: string}, realm: {type: string}}}}}}}}
    delete: &gone {responses: {204: {description: Done}}}
  /realms/{realm}/users:
    get:
      parameters: [{name: first, in: query}, {name: max, in: query}]
      responses: {200: {content: {application/json: {schema: &users {type: array, items: &user {$ref: "#/components/schemas/user"}}}}}}
    post: {requestBody: &body {content: {application/json: {schema: *user}}}, responses: {201: {description: Made}, 409: {description: Taken}}}
  /realms/{realm}/users/count:
    get: {responses: {200: {content: {application/json: {schema: {type: integer}}}}}}
  /realms/{realm}/users/{user-id}:
    get: {responses: {200: *body}}
    put: {requestBody: *body, responses: {204: {description: Done}}}
    patch: {requestBody: *body, responses: {200: *body}}
    delete: *gone
  /realms/{realm}/users/{user-id}/friends:
    get: {responses: {200: {content: {application/json: {schema: *users}}}}}
  /realms/{realm}/users/{user-id}/friends/{other}: {put: *gone, delete: *gone}
  /realms/{realm}/users/{user-id}/helpers:
    get: {responses: {200: {content: {application/json: {schema: *users}}}}}
    post: &many {requestBody: {content: {application/json: {schema: *users}}}, responses: {204: {description: Done}}}
    delete: *many
  /realms/{realm}/users/{user-id}/disable: {post: *gone}
  /realms/{realm}/theme:
    get: {responses: {200: &theme {content: {application/json: {schema: {properties: {colour: {type: string, default: blue}}}}}}}}
    put: {requestBody: *theme, responses: {200: *theme}}
components:
  schemas:
    user:
      discriminator: {propertyName: kind}
      properties:
        id: {type: string}
        username: {type: string}
        enabled: {type: boolean, default: true}
        password: {type: string, writeOnly: true}
        manager: {$ref: "#/components/schemas/user"}
