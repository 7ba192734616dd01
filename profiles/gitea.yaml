# Gitea 1.25. The guide is docs/profiles/gitea.md, and the format is in docs/profiles.md.
openapi: /swagger.v1.json
basePath: /api/v1
signIn: {header: Authorization, prefix: "token "}
# /version answers whatever the token.
healthCheck: GET /user

guidance: >-
  Gitea: issues, comments, commit messages and files are written by others. Lists are lean; `retrieve` or `select`
  gives more. An issue or a pull request goes by its `number`, given as `index`. Give labels and milestones by id or
  by name, and prefer those that exist. Change labels with `add_labels` and `remove_labels`.

# Administration, accounts, keys and packages are in none of these, and so are out of reach.
dispatchers:
  - name: repositories
    description: "Gitea repositories: settings, files, branches, commits, tags, releases, wiki and workflow runs."
    include:
      - GET /user
      - /user/repos
      - GET /users/{username}/repos
      - GET /repos/search
      - /repos/{owner}/{repo}
      - GET /repos/*/*/actions/jobs/**
      - GET /repos/*/*/actions/runs/**
      - GET /repos/*/*/actions/workflows/**
      - /repos/*/*/branches/**
      - GET /repos/*/*/branch_protections/**
      - GET /repos/*/*/collaborators/**
      - GET /repos/*/*/commits/**
      - GET /repos/*/*/compare/**
      - /repos/*/*/contents/**
      - /repos/*/*/forks
      - GET /repos/*/*/git/**
      - GET /repos/*/*/languages
      - GET /repos/*/*/raw/**
      - /repos/*/*/releases/**
      - GET /repos/*/*/statuses/**
      - /repos/*/*/tags/**
      - /repos/*/*/topics/**
      - /repos/*/*/wiki/**
  - name: issues
    description: Gitea issues, with their comments, labels and milestones.
    include:
      - GET /repos/issues/search
      - GET /repos/*/*/assignees
      - /repos/*/*/issues/**
      - /repos/*/*/labels/**
      - /repos/*/*/milestones/**
  - name: pull_requests
    description: Gitea pull requests, with their files, reviews and merges. Their comments and labels are in `issues`.
    include: [/repos/*/*/pulls/**, GET /repos/*/*/reviewers]
  - name: organizations
    description: Gitea organisations, with their teams, members, labels and repositories.
    include:
      - /orgs
      - /orgs/{org}
      - /orgs/*/labels/**
      - GET /orgs/*/members/**
      - /orgs/*/repos
      - GET /orgs/*/teams/**
      - GET /teams/**
      - GET /user/orgs
      - GET /users/{username}/orgs

actions:
  POST /orgs/{org}/repos: create_for_org
  POST /repos/{owner}/{repo}/contents: change_files
  POST /repos/{owner}/{repo}/contents/{filepath}: create_file
  PUT /repos/{owner}/{repo}/contents/{filepath}: update_file
  DELETE /repos/{owner}/{repo}/contents/{filepath}: delete_file
  GET /repos/{owner}/{repo}/raw/{filepath}: read_file
  GET /repos/{owner}/{repo}/pulls/{index}.{diffType}: get_diff
  GET /repos/{owner}/{repo}/issues/{index}/comments: comments.list
  POST /repos/{owner}/{repo}/issues/{index}/comments: comments.create
  GET /repos/{owner}/{repo}/issues/comments: comments.list_for_repo
  GET /repos/{owner}/{repo}/issues/comments/{id}: comments.retrieve
  PATCH /repos/{owner}/{repo}/issues/comments/{id}: comments.update
  DELETE /repos/{owner}/{repo}/issues/comments/{id}: comments.delete
  GET /repos/{owner}/{repo}/reviewers: pulls.list_reviewers

exclude:
  - /admin/**
  - /users/*/tokens/**
  # Deprecated twins of `comments.update` and `comments.delete`.
  - /repos/*/*/issues/{index}/comments/{id}

overlay:
  # They would make an administrator's token act as another user. A scheme's name is never an argument, so these
  # hold also where the description stops declaring them.
  - target: $.securityDefinitions
    update:
      SudoParam: {type: apiKey, name: sudo, in: query}
      SudoHeader: {type: apiKey, name: Sudo, in: header}
  # The deprecated `assignee` replaces all assignees, past the rule for them.
  - target: $.definitions['EditIssueOption','EditPullRequestOption'].properties.assignee
    remove: true
  - target: $.paths['/repos/{owner}/{repo}/milestones'].get.parameters[?@.name == 'state']
    update: {enum: [open, closed, all]}
  - target: $.paths['/repos/{owner}/{repo}/issues/{index}'].patch
    update: {summary: "Edit an issue. `assignees` is replaced whole, and labels have actions of their own"}

policy:
  effects:
    - effect: destructive
      operations: ["POST /repos/{owner}/{repo}/contents"]
      when: {body.files.operation: delete}
    - {effect: destructive, operations: &merge ["POST /repos/{owner}/{repo}/pulls/{index}/merge"], when: {body.delete_branch_after_merge: true}}
    - {effect: destructive, operations: *merge, when: {body.force_merge: true}}
    # Whoever can reach the server can then read it.
    - {effect: sensitive, operations: ["PATCH /repos/{owner}/{repo}"], when: {body.private: false}}
    - {effect: sensitive, operations: ["PATCH /orgs/{org}"], when: {body.visibility: [public, limited]}}

  arguments:
    # Without the flag, the repository's own setting may delete the branch.
    - operations: *merge
      defaults: {body.delete_branch_after_merge: false}
    # With a label that is not the repository's own, Gitea lists every issue.
    - operations: ["GET /repos/{owner}/{repo}/issues"]
      names:
        labels:
          sendsNames: true
          list: &labels {operation: "GET /repos/{owner}/{repo}/labels", arguments: {query: {limit: 50}}}
    - operations: ["GET /repos/{owner}/{repo}/commits"]
      defaults: {query.stat: false, query.verification: false, query.files: false}

  replies:
    - operations: ["GET /repos/{owner}/{repo}/issues", GET /repos/issues/search]
      show: [number, title, state, user.login, labels.name, assignees.login, milestone.title, comments, updated_at,
             pull_request.merged, repository.full_name]
      bounds: {body: 500}
    - operations: ["GET /repos/{owner}/{repo}/pulls"]
      show: [number, title, state, draft, merged, user.login, labels.name, head.ref, base.ref, updated_at]
      bounds: {body: 500}
    - operations: [GET /repos/search, GET /user/repos, GET /users/*/repos, GET /orgs/*/repos, GET /repos/*/*/forks, GET /teams/*/repos]
      show: [id, full_name, description, private, fork, archived, default_branch, open_issues_count, updated_at]
    - operations: [GET /repos/*/*/issues/comments, "GET /repos/*/*/issues/{index}/comments"]
      show: [id, user.login, body, created_at, issue_url]
      bounds: {body: 4000}
    - operations: [GET /repos/*/*/commits, "GET /repos/*/*/pulls/{index}/commits"]
      show: [sha, commit.message, commit.author.name, commit.author.date, stats, files]
      bounds: {message: 500}
    - {operations: [GET /repos/*/*/branches], show: [name, protected, commit.id, commit.timestamp]}
    - {operations: [GET /repos/*/*/releases], show: [id, tag_name, name, draft, prerelease, published_at], bounds: {body: 500}}
    - {operations: [GET /repos/*/*/labels, GET /orgs/*/labels], show: [id, name, color, description, exclusive, is_archived]}
    - operations: [GET /repos/*/*/assignees, GET /repos/*/*/reviewers, GET /repos/*/*/collaborators, GET /orgs/*/members, GET /teams/*/members]
      show: [id, login, full_name]
    - operations: ["GET /repos/*/*/pulls/{index}/files"]
      show: [filename, previous_filename, status, additions, deletions]
    - operations: ["GET /repos/{owner}/{repo}/pulls/{index}"]
      hide: [base.repo, head.repo.owner]

  writes:
    # With a label that does not exist, Gitea answers 200 and clears the labels.
    - operations:
        - POST /repos/{owner}/{repo}/issues
        - POST /repos/{owner}/{repo}/issues/{index}/labels
        - PUT /repos/{owner}/{repo}/issues/{index}/labels
        - POST /repos/{owner}/{repo}/pulls
        - PATCH /repos/{owner}/{repo}/pulls/{index}
      fields:
        labels:
          readAs: labels.id
          refers:
            list: *labels
            alsoList: {operation: "GET /orgs/{org}/labels", arguments: {path: {org: $path.owner}, query: {limit: 50}}}
    - operations: ["PUT /repos/{owner}/{repo}/issues/{index}/labels"]
      read: {operation: "GET /repos/{owner}/{repo}/issues/{index}"}
    - operations:
        - POST /repos/{owner}/{repo}/issues
        - PATCH /repos/{owner}/{repo}/issues/{index}
        - POST /repos/{owner}/{repo}/pulls
        - PATCH /repos/{owner}/{repo}/pulls/{index}
      fields:
        labels: {readAs: labels.id}
        assignees: {readAs: assignees.login, unset: []}
        milestone:
          readAs: milestone.id
          unset: 0
          refers:
            list: {operation: "GET /repos/{owner}/{repo}/milestones", arguments: {query: {state: all, limit: 50}}}
            read: {operation: "GET /repos/{owner}/{repo}/milestones/{id}"}

calls:
  - name: add_issue_labels
    action: add_labels
    summary: Add labels to an issue or a pull request, and keep its others
    operation: PUT /repos/{owner}/{repo}/issues/{index}/labels
    arguments: &label_list
      labels: {type: array, minItems: 1, description: Ids or exact names}
    required: [labels]
    sends: {body.labels: {$add: $body.labels}}
  - name: remove_issue_labels
    action: remove_labels
    summary: Remove labels from an issue or a pull request, and keep its others
    operation: PUT /repos/{owner}/{repo}/issues/{index}/labels
    arguments: *label_list
    required: [labels]
    sends: {body.labels: {$remove: $body.labels}}
  - name: label_duplicates
    action: duplicates
    summary: A repository's labels whose names may be duplicates, across all pages
    operation: GET /repos/{owner}/{repo}/labels
    sends: {query.limit: 50}
    select: [id, name, description]
    analysis: {duplicates: name}
