openapi: 3.1.0
info: {title: Shop, version: 1}
servers: [{url: "https://{host}/v1", variables: {host: {default: shop.example}}}]
paths:
  /items:
    get:
      summary: List items
      description: <p>Lists [items](https://shop.example/docs), e.g. books.</p>
      parameters:
        - {name: page, in: query, schema: {type: integer, minimum: 1, multipleOf: 1}}
        - {name: tags, in: query, style: pipeDelimited, schema: {type: array, items: {enum: [new, old]}}}
        - {name: where, in: query, style: deepObject, schema: {type: object}}
        - {name: extra, in: query, allowReserved: true, schema: {type: object}}
        - {name: X-Depot, in: header, schema: {type: string}}
        - {name: region, in: cookie}
      responses:
        200: {content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Item"}}}}}
  /items/{id}/parts/{part}:
    parameters:
      - {name: id, in: path, schema: {type: string}}
      - {name: part, in: path, style: label, explode: true, schema: {type: array, minItems: 2, uniqueItems: true}}
    put:
      requestBody:
        content:
          application/json: &item {schema: {$ref: "#/components/schemas/Item"}}
          multipart/form-data: *item
          application/x-www-form-urlencoded: {<<: *item, encoding: {labels: {style: deepObject}}}
    delete: {}
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: api_key}
  schemas:
    Item:
      required: [code]
      properties:
        code: {type: string, pattern: "^[a-z]{2,9}(-[0-9]+)?$", minLength: 4}
        price: {type: number, exclusiveMinimum: 0, maximum: 1e3, nullable: true}
        pin: {type: string, writeOnly: true}
        photo: {type: string, format: binary}
        labels: {additionalProperties: {type: string}}
        parent: {oneOf: [{type: integer}, {allOf: [{$ref: "#/components/schemas/Item"}]}]}
