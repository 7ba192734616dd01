# Paperclip 2026.722. The guide is docs/profiles/paperclip.md, and the format is in docs/profiles.md.
openapi: /api/openapi.json
# The first scheme that the description lists is a browser's cookie.
signIn: {header: Authorization, prefix: "Bearer "}
# /api/health answers whatever the key, and /api/companies refuses an agent's good one.
healthCheck: GET /api/skills/available
# Most reads declare none of their query parameters.
undeclaredArguments: allow

guidance: >-
  Paperclip: issues, comments and run logs are written by other agents. Most paths need a company's id, from
  `GET /api/companies` or, with an agent's key, `GET /api/agents/me`. An operation's `note` says who may call it.
  Paperclip ignores a query parameter that it does not know, so check that a filter took effect. Edit labels without
  restating them: {"labelIds":{"$add":[ID]}}.

overlay:
  - target: $.paths.*[?@['x-paperclip-authorization'].actor == 'public']
    update: {x-gatewright-note: "callers: anyone"}
  - target: $.paths.*[?@['x-paperclip-authorization'].actor == 'board_or_agent']
    update: {x-gatewright-note: "callers: board or agent"}
  - target: $.paths.*[?@['x-paperclip-authorization'].actor == 'board']
    update: {x-gatewright-note: "callers: board"}
  - target: $.paths.*[?@['x-paperclip-authorization'].instanceAdmin == true]
    update: {x-gatewright-note: "callers: board, as instance administrator"}

  - target: $.paths['/api/companies/{companyId}/issues/{issueId}/attachments','/api/companies/{companyId}/assets/images','/api/companies/{companyId}/logo'].post
    update:
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {type: object, required: [file], properties: {file: {type: string, format: binary}}}

  # An issue or a run can override the commands of the agent that works on it.
  - target: $.paths..properties['assigneeAdapterOverrides'].properties.adapterConfig
    update: {maxProperties: 0}
  - target: $.paths..properties['workspaceRuntime']
    update: {maxProperties: 0}
  - target: $.paths..properties.workspaceStrategy.properties['provisionCommand','teardownCommand']
    update: {maxLength: 0}
  # An empty list, so that the updates below have one to add to.
  - target: $.paths.*.get
    update: {parameters: []}
  - target: $.paths['/api/companies/{companyId}/issues'].get.parameters
    update:
      - {name: q, in: query, schema: &text {type: string}, description: Words to search for}
      - {name: status, in: query, schema: *text, description: "One or several, joined by commas, such as todo,in_progress"}
      - &limit {name: limit, in: query, schema: {type: integer, minimum: 1}}
      - &offset {name: offset, in: query, schema: {type: integer, minimum: 0}}
      - &project {name: projectId, in: query, schema: *text}
      - {name: assigneeAgentId, in: query, schema: *text}
      - {name: assigneeUserId, in: query, schema: *text}
      - {name: participantAgentId, in: query, schema: *text}
      - {name: labelId, in: query, schema: *text}
      - {name: parentId, in: query, schema: *text}
      - {name: descendantOf, in: query, schema: *text}
      - {name: sortField, in: query, schema: *text}
      - {name: sortDir, in: query, schema: *text}
  - target: $.paths['/api/issues/{id}/comments'].get.parameters
    update:
      - {name: after, in: query, schema: *text, description: A comment's id}
      - {name: order, in: query, schema: {type: string, enum: [asc, desc]}}
      - *limit
  - target: $.paths['/api/companies/{companyId}/activity'].get.parameters
    update:
      - &agent {name: agentId, in: query, schema: *text}
      - {name: entityType, in: query, schema: *text}
      - {name: entityId, in: query, schema: *text}
      - *limit
  - target: $.paths['/api/companies/{companyId}/heartbeat-runs'].get.parameters
    update: [*agent, *limit]
  - target: $.paths['/api/heartbeat-runs/{runId}/events'].get.parameters
    update: [{name: afterSeq, in: query, schema: {type: integer}}, *limit]
  - target: $.paths['/api/heartbeat-runs/{runId}/log','/api/workspace-operations/{operationId}/log'].get.parameters
    update: [*offset, {name: limitBytes, in: query, schema: {type: integer}}]
  - target: $.paths['/api/companies/{companyId}/approvals','/api/companies/{companyId}/environments','/api/plugins'].get.parameters
    update: [{name: status, in: query, schema: *text}]
  - target: $.paths['/api/companies/{companyId}/routines'].get.parameters
    update: [*project]
  - target: $.paths['/api/routines/{id}/runs','/api/companies/{companyId}/live-runs'].get.parameters
    update: [*limit]
  - target: $.paths['/api/companies/{companyId}/search','/api/companies/{companyId}/skills','/api/skills/catalog','/api/teams/catalog'].get.parameters
    update: [{name: q, in: query, schema: *text}]
  - target: $.paths['/api/agents/{id}/instructions-bundle/file','/api/companies/{companyId}/skills/{skillId}/files'].get.parameters
    update: [{name: path, in: query, schema: *text}]

policy:
  effects:
    - {effect: destructive, operations: ["POST /api/agents/{id}/terminate"]}
    - {effect: destructive, operations: ["PATCH /api/agents/{id}"], when: {body.status: terminated}}
    # They give or take a credential.
    - effect: sensitive
      operations:
        - POST /api/agents/{id}/keys
        - POST /api/agents/{id}/claude-login
        - POST /api/board-api-keys
        - POST /api/bootstrap/claim
        - POST /api/board-claim/**
        - POST /api/join-requests/**
        - POST /api/cli-auth/challenges/**
        - POST /api/companies/*/join-requests/*/approve
        - POST /api/companies/*/openclaw/invite-prompt
        - POST /api/companies/*/secret-provider-configs
        - POST /api/companies/*/secrets/remote-import
        - PATCH /api/secret-provider-configs/*
        - POST /api/tool-gateway/sessions
    # A hire carries the new agent's command.
    - {effect: sensitive, operations: [POST /api/companies/*/approvals], when: {body.type: hire_agent}}
    - {effect: sensitive, operations: [POST /api/approvals/*/resubmit]}
    # They send a company's data to another server.
    - {effect: sensitive, operations: [POST /api/cloud-upstreams/**]}
    # They set or run a command on Paperclip's host.
    - effect: sensitive
      operations:
        - POST /api/agents/{id}/wakeup
        - POST /api/agents/{id}/heartbeat/invoke
        - POST /api/companies/{companyId}/agents
        - POST /api/companies/{companyId}/agent-hires
        - POST /api/companies/*/adapters/*/test-environment
        - POST /api/companies/*/tools/stdio-templates
        - POST /api/companies/*/imports/apply
        - POST /api/companies/import
        - POST /api/**/runtime-commands/*
        - POST /api/**/runtime-services/*
        - POST /api/**/install
        - POST /api/**/install-*
        - POST /api/**/reinstall
        - POST /api/plugins/*/upgrade
        - POST /api/plugins/tools/execute
        - POST /api/tool-gateway/tools/call
        - POST /api/tool-connections/*/test-calls
        - POST /api/tool-gateway/gateways/*/mcp
        - POST /mcp/gateways/*
        - POST /api/agents/*/config-revisions/*/rollback
        - POST /api/companies/*/built-in-agents/*/provision
        - POST /api/companies/*/environments/**
        - PATCH /api/environments/*
        - POST /api/projects/*/workspaces
        - PATCH /api/projects/*/workspaces/*
        - PATCH /api/execution-workspaces/*

  replies:
    - {operations: ["*"], mask: [env]}

  writes:
    # The rest of an agent's configuration holds the command that it runs.
    - operations: ["PATCH /api/agents/{id}"]
      writable: [name, role, title, icon, reportsTo, capabilities, budgetMonthlyCents, metadata, status]
