openapi: 3.1.0
info:
  title: Help desk
  version: 1.0.0
  description: Gatewright's sample API. Its data is made up and kept in memory, so every start is a fresh one.
tags:
  - {name: tickets, description: Problems and requests.}
  - {name: comments, description: The discussion of a ticket.}
  - {name: labels, description: Topics that tickets are sorted by.}
  - {name: people, description: Those who work on tickets.}

paths:
  /tickets:
    get:
      operationId: listTickets
      tags: [tickets]
      summary: List or search tickets
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {name: priority, in: query, schema: {$ref: "#/components/schemas/Priority"}}
        - {name: assignee, in: query, description: A person's id., schema: {type: integer}}
        - {name: label, in: query, description: A label's id., schema: {type: integer}}
        - {$ref: "#/components/parameters/page"}
        - {$ref: "#/components/parameters/page_size"}
      responses:
        "200":
          description: A page of tickets, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/TicketPage"}}}
    post:
      operationId: createTicket
      tags: [tickets]
      summary: Open a ticket
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewTicket"}}}
      responses:
        "201":
          description: The new ticket.
          content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}
        "422": {$ref: "#/components/responses/Invalid"}
  /tickets/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getTicket
      tags: [tickets]
      summary: Get a ticket
      responses:
        "200":
          description: The ticket.
          content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}
        "404": {$ref: "#/components/responses/NotFound"}
    patch:
      operationId: updateTicket
      tags: [tickets]
      summary: Update, assign, label or close a ticket
      description: Fields that are left out keep their values.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TicketFields"}}}
      responses:
        "200":
          description: The ticket as it now is.
          content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
    delete:
      operationId: deleteTicket
      tags: [tickets]
      summary: Delete a ticket
      description: Its comments are deleted with it.
      responses:
        "204": {description: Deleted.}
        "404": {$ref: "#/components/responses/NotFound"}

  /comments:
    get:
      operationId: listComments
      tags: [comments]
      summary: List or search comments
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {name: ticket, in: query, description: A ticket's id., schema: {type: integer}}
        - {$ref: "#/components/parameters/page"}
        - {$ref: "#/components/parameters/page_size"}
      responses:
        "200":
          description: A page of comments, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/CommentPage"}}}
    post:
      operationId: createComment
      tags: [comments]
      summary: Comment on a ticket
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewComment"}}}
      responses:
        "201":
          description: The new comment.
          content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}
        "422": {$ref: "#/components/responses/Invalid"}
  /comments/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getComment
      tags: [comments]
      summary: Get a comment
      responses:
        "200":
          description: The comment.
          content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}
        "404": {$ref: "#/components/responses/NotFound"}
    patch:
      operationId: updateComment
      tags: [comments]
      summary: Edit a comment
      description: Fields that are left out keep their values.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CommentFields"}}}
      responses:
        "200":
          description: The comment as it now is.
          content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
    delete:
      operationId: deleteComment
      tags: [comments]
      summary: Delete a comment
      responses:
        "204": {description: Deleted.}
        "404": {$ref: "#/components/responses/NotFound"}

  /labels:
    get:
      operationId: listLabels
      tags: [labels]
      summary: List or search labels
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/page"}
        - {$ref: "#/components/parameters/page_size"}
      responses:
        "200":
          description: A page of labels, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/LabelPage"}}}
    post:
      operationId: createLabel
      tags: [labels]
      summary: Create a label
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewLabel"}}}
      responses:
        "201":
          description: The new label.
          content: {application/json: {schema: {$ref: "#/components/schemas/Label"}}}
        "422": {$ref: "#/components/responses/Invalid"}
  /labels/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getLabel
      tags: [labels]
      summary: Get a label
      responses:
        "200":
          description: The label.
          content: {application/json: {schema: {$ref: "#/components/schemas/Label"}}}
        "404": {$ref: "#/components/responses/NotFound"}
    patch:
      operationId: updateLabel
      tags: [labels]
      summary: Rename or describe a label
      description: Fields that are left out keep their values.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/LabelFields"}}}
      responses:
        "200":
          description: The label as it now is.
          content: {application/json: {schema: {$ref: "#/components/schemas/Label"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
    delete:
      operationId: deleteLabel
      tags: [labels]
      summary: Delete a label
      description: It is taken off every ticket that has it.
      responses:
        "204": {description: Deleted.}
        "404": {$ref: "#/components/responses/NotFound"}

  /people:
    get:
      operationId: listPeople
      tags: [people]
      summary: List or search people
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/page"}
        - {$ref: "#/components/parameters/page_size"}
      responses:
        "200":
          description: A page of people, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/PersonPage"}}}
  /people/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getPerson
      tags: [people]
      summary: Get a person
      responses:
        "200":
          description: The person.
          content: {application/json: {schema: {$ref: "#/components/schemas/Person"}}}
        "404": {$ref: "#/components/responses/NotFound"}

components:
  parameters:
    id: {name: id, in: path, required: true, schema: {type: integer, minimum: 1}}
    q: {name: q, in: query, description: "Text to look for, in any letter case.", schema: {type: string}}
    page: {name: page, in: query, schema: {type: integer, minimum: 1, default: 1}}
    page_size: {name: page_size, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 10}}

  responses:
    NotFound:
      description: Nothing has that id.
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Invalid:
      description: A field is wrong, or holds an id that nothing has.
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    Problem:
      type: object
      properties:
        detail: {type: string}
    Stored:
      type: object
      properties:
        id: {type: integer, readOnly: true}
        updated_at: {type: string, format: date-time, readOnly: true}
    Status: {type: string, enum: [open, waiting, closed]}
    Priority: {type: string, enum: [low, normal, urgent]}

    TicketFields:
      type: object
      properties:
        title: {type: string}
        description: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        priority: {$ref: "#/components/schemas/Priority"}
        assignee: {type: [integer, "null"], description: A person's id.}
        labels: {type: array, items: {type: integer}, description: The ids of all its labels.}
    NewTicket:
      allOf: [{$ref: "#/components/schemas/TicketFields"}]
      required: [title]
    Ticket:
      allOf: [{$ref: "#/components/schemas/Stored"}, {$ref: "#/components/schemas/TicketFields"}]
    TicketPage:
      type: object
      properties:
        count: {type: integer}
        next: {type: [string, "null"], format: uri-reference}
        results: {type: array, items: {$ref: "#/components/schemas/Ticket"}}

    CommentFields:
      type: object
      properties:
        ticket: {type: integer, description: The ticket's id.}
        author: {type: integer, description: A person's id.}
        text: {type: string}
    NewComment:
      allOf: [{$ref: "#/components/schemas/CommentFields"}]
      required: [ticket, author, text]
    Comment:
      allOf: [{$ref: "#/components/schemas/Stored"}, {$ref: "#/components/schemas/CommentFields"}]
    CommentPage:
      type: object
      properties:
        count: {type: integer}
        next: {type: [string, "null"], format: uri-reference}
        results: {type: array, items: {$ref: "#/components/schemas/Comment"}}

    LabelFields:
      type: object
      properties:
        name: {type: string}
        description: {type: string}
    NewLabel:
      allOf: [{$ref: "#/components/schemas/LabelFields"}]
      required: [name]
    Label:
      allOf: [{$ref: "#/components/schemas/Stored"}, {$ref: "#/components/schemas/LabelFields"}]
    LabelPage:
      type: object
      properties:
        count: {type: integer}
        next: {type: [string, "null"], format: uri-reference}
        results: {type: array, items: {$ref: "#/components/schemas/Label"}}

    PersonFields:
      type: object
      properties:
        name: {type: string}
        team: {type: string}
    Person:
      allOf: [{$ref: "#/components/schemas/Stored"}, {$ref: "#/components/schemas/PersonFields"}]
    PersonPage:
      type: object
      properties:
        count: {type: integer}
        next: {type: [string, "null"], format: uri-reference}
        results: {type: array, items: {$ref: "#/components/schemas/Person"}}
