openapi: 3.0.0
paths:
  /zones: {get: {}, post: {}}
  /zones/{zone}: {get: {}, delete: {}}
  /zones/{zone}/records: {get: {}, post: {}}
  /zones/{zone}/records/{id}: {get: {}, delete: {}}
