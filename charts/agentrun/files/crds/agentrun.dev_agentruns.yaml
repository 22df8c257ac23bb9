---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: agentruns.agentrun.dev
spec:
  group: agentrun.dev
  names:
    kind: AgentRun
    listKind: AgentRunList
    plural: agentruns
    shortNames:
    - arun
    singular: agentrun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.runtime
      name: Runtime
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .status.usage.totalTokens
      name: Tokens
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.usage.costUSD
      name: Cost
      priority: 1
      type: string
    - jsonPath: .status.activity
      name: Activity
      priority: 1
      type: string
    - jsonPath: .status.repositories[*].pullRequest.url
      name: Pull Request
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AgentRun runs a coding agent once, in a sandbox in a pod, and
          reports its outcome, its answer and its usage.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: |-
              spec describes the task and its limits. A run needs a runtime, a prompt and credentials, which may come from a
              template. After the run is created, only cancel and ttlSecondsAfterFinished can be changed, and messages added.
            properties:
              acp:
                description: |-
                  acp describes the agent of the runtime acp, which can be any program that speaks the Agent Client Protocol. It
                  replaces the template's as a whole.
                properties:
                  baseURLVariable:
                    description: |-
                      baseURLVariable is the variable from which the agent reads its model's base URL. It is set to the gateway's address.
                      Defaults to ANTHROPIC_BASE_URL, OPENAI_BASE_URL or GOOGLE_GEMINI_BASE_URL.
                    maxLength: 128
                    pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                    type: string
                    x-kubernetes-validations:
                    - message: must not start with AGENTRUN_, which marks the runner's
                        own variables
                      rule: '!self.startsWith(''AGENTRUN_'')'
                  command:
                    description: |-
                      command is the agent's program and its arguments. The program is an absolute path or a name in the PATH of the
                      pod's image. It runs in the sandbox, and no shell reads the arguments.
                    items:
                      maxLength: 4096
                      type: string
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  keyVariable:
                    description: |-
                      keyVariable is the variable from which the agent reads its key. It is set to a placeholder that only the gateway
                      accepts. Defaults to ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY.
                    maxLength: 128
                    pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                    type: string
                    x-kubernetes-validations:
                    - message: must not start with AGENTRUN_, which marks the runner's
                        own variables
                      rule: '!self.startsWith(''AGENTRUN_'')'
                  protocol:
                    description: |-
                      protocol is the API in which the agent calls its model: Anthropic, OpenAIResponses, OpenAIChat or Gemini. Without
                      credentials.endpoint, it also chooses the provider that gets the key.
                    enum:
                    - Anthropic
                    - OpenAIResponses
                    - OpenAIChat
                    - Gemini
                    type: string
                  stateVariable:
                    description: |-
                      stateVariable is a variable from which the agent reads where to keep its state. It is set to a private directory,
                      which is kept as the run's conversation. Without it, the agent's state is wherever it puts that in the run's HOME.
                    maxLength: 128
                    pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                    type: string
                    x-kubernetes-validations:
                    - message: must not start with AGENTRUN_, which marks the runner's
                        own variables
                      rule: '!self.startsWith(''AGENTRUN_'')'
                required:
                - command
                - protocol
                type: object
              args:
                description: |-
                  args are extra command-line arguments for the agent's program, after those that agentrun passes. They replace the
                  template's.
                items:
                  maxLength: 32768
                  type: string
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              attachments:
                description: attachments are images to send with the prompt, in PNG,
                  JPEG, GIF or WebP format. They replace the template's.
                items:
                  description: FileSource is a file kept in a ConfigMap or in a Secret.
                  properties:
                    configMapKeyRef:
                      description: configMapKeyRef reads the file from a ConfigMap's
                        data or binaryData.
                      properties:
                        key:
                          description: key is the key in the object's data.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be a key of a Secret or a ConfigMap, in
                              letters, digits, hyphens, underscores and dots
                            rule: self.matches('^[-._a-zA-Z0-9]+$')
                        name:
                          description: name is the object's name.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be the name of an object in this namespace,
                              in lower-case letters, digits, hyphens and dots
                            rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      required:
                      - key
                      - name
                      type: object
                    secretKeyRef:
                      description: secretKeyRef reads the file from a Secret.
                      properties:
                        key:
                          description: key is the key in the object's data.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be a key of a Secret or a ConfigMap, in
                              letters, digits, hyphens, underscores and dots
                            rule: self.matches('^[-._a-zA-Z0-9]+$')
                        name:
                          description: name is the object's name.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be the name of an object in this namespace,
                              in lower-case letters, digits, hyphens and dots
                            rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      required:
                      - key
                      - name
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: exactly one of the fields in [configMapKeyRef secretKeyRef]
                      must be set
                    rule: (has(self.configMapKeyRef)?1:0)+(has(self.secretKeyRef)?1:0)
                      == 1
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              cancel:
                description: |-
                  cancel stops the run when it is set to true. The run ends as Cancelled, and reports its usage so far. It cannot be
                  set back to false.
                type: boolean
              context:
                description: |-
                  context is what the agent is given besides its prompt: a brief, files, skills and MCP servers. It is merged with
                  the template's field by field.
                properties:
                  brief:
                    description: brief holds standing instructions for the agent,
                      up to 64 KiB. It comes after the template's brief.
                    maxLength: 65536
                    type: string
                  briefFrom:
                    description: briefFrom reads more instructions from a ConfigMap
                      or a Secret, up to 256 KiB. It comes after brief.
                    properties:
                      configMapKeyRef:
                        description: configMapKeyRef reads the file from a ConfigMap's
                          data or binaryData.
                        properties:
                          key:
                            description: key is the key in the object's data.
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: must be a key of a Secret or a ConfigMap, in
                                letters, digits, hyphens, underscores and dots
                              rule: self.matches('^[-._a-zA-Z0-9]+$')
                          name:
                            description: name is the object's name.
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: must be the name of an object in this namespace,
                                in lower-case letters, digits, hyphens and dots
                              rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                        required:
                        - key
                        - name
                        type: object
                      secretKeyRef:
                        description: secretKeyRef reads the file from a Secret.
                        properties:
                          key:
                            description: key is the key in the object's data.
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: must be a key of a Secret or a ConfigMap, in
                                letters, digits, hyphens, underscores and dots
                              rule: self.matches('^[-._a-zA-Z0-9]+$')
                          name:
                            description: name is the object's name.
                            maxLength: 253
                            type: string
                            x-kubernetes-validations:
                            - message: must be the name of an object in this namespace,
                                in lower-case letters, digits, hyphens and dots
                              rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                        required:
                        - key
                        - name
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: exactly one of the fields in [configMapKeyRef secretKeyRef]
                        must be set
                      rule: (has(self.configMapKeyRef)?1:0)+(has(self.secretKeyRef)?1:0)
                        == 1
                  files:
                    description: |-
                      files are placed under .agent_context in the work directory for the length of the run, and the agent is told about
                      them. The list is merged with the template's by path, and an empty list drops the template's files.
                    items:
                      description: ContextFile is a file for the agent to read.
                      properties:
                        configMapKeyRef:
                          description: configMapKeyRef reads the file from a ConfigMap's
                            data or binaryData.
                          properties:
                            key:
                              description: key is the key in the object's data.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: must be a key of a Secret or a ConfigMap,
                                  in letters, digits, hyphens, underscores and dots
                                rule: self.matches('^[-._a-zA-Z0-9]+$')
                            name:
                              description: name is the object's name.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: must be the name of an object in this namespace,
                                  in lower-case letters, digits, hyphens and dots
                                rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          required:
                          - key
                          - name
                          type: object
                        path:
                          description: path is relative to .agent_context, such as
                            docs/ticket.md.
                          maxLength: 255
                          type: string
                          x-kubernetes-validations:
                          - message: must be a relative path without . or .., such
                              as docs/ticket.md
                            rule: '!self.matches(''(^|/)[.]{0,2}(/|$)'')'
                        secretKeyRef:
                          description: secretKeyRef reads the file from a Secret.
                          properties:
                            key:
                              description: key is the key in the object's data.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: must be a key of a Secret or a ConfigMap,
                                  in letters, digits, hyphens, underscores and dots
                                rule: self.matches('^[-._a-zA-Z0-9]+$')
                            name:
                              description: name is the object's name.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: must be the name of an object in this namespace,
                                  in lower-case letters, digits, hyphens and dots
                                rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - path
                      type: object
                      x-kubernetes-validations:
                      - message: exactly one of the fields in [configMapKeyRef secretKeyRef]
                          must be set
                        rule: (has(self.configMapKeyRef)?1:0)+(has(self.secretKeyRef)?1:0)
                          == 1
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - path
                    x-kubernetes-list-type: map
                  mcpServers:
                    description: |-
                      mcpServers are Model Context Protocol servers, which give the agent more tools. The list is merged with the
                      template's by name, and an empty list drops the template's servers.
                    items:
                      description: 'MCPServer is an MCP server: either a program that
                        is started in the sandbox, or a URL.'
                      properties:
                        args:
                          description: args are the command's arguments.
                          items:
                            maxLength: 32768
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        command:
                          description: |-
                            command is a program that speaks MCP on its standard input and output. It must be in the pod's image or on one of
                            its volumes.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        env:
                          description: env sets variables for the command. The agent
                            can read them.
                          items:
                            description: NamedValue is a variable or a header.
                            properties:
                              name:
                                description: name is the name of the variable or the
                                  header.
                                maxLength: 256
                                minLength: 1
                                type: string
                              value:
                                description: value is the value, as plain text.
                                maxLength: 8192
                                type: string
                              valueFrom:
                                description: valueFrom reads the value from a ConfigMap
                                  or a Secret. A value from a Secret is masked in
                                  the log and the status.
                                properties:
                                  configMapKeyRef:
                                    description: configMapKeyRef reads the file from
                                      a ConfigMap's data or binaryData.
                                    properties:
                                      key:
                                        description: key is the key in the object's
                                          data.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be a key of a Secret or a
                                            ConfigMap, in letters, digits, hyphens,
                                            underscores and dots
                                          rule: self.matches('^[-._a-zA-Z0-9]+$')
                                      name:
                                        description: name is the object's name.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be the name of an object in
                                            this namespace, in lower-case letters,
                                            digits, hyphens and dots
                                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    required:
                                    - key
                                    - name
                                    type: object
                                  secretKeyRef:
                                    description: secretKeyRef reads the file from
                                      a Secret.
                                    properties:
                                      key:
                                        description: key is the key in the object's
                                          data.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be a key of a Secret or a
                                            ConfigMap, in letters, digits, hyphens,
                                            underscores and dots
                                          rule: self.matches('^[-._a-zA-Z0-9]+$')
                                      name:
                                        description: name is the object's name.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be the name of an object in
                                            this namespace, in lower-case letters,
                                            digits, hyphens and dots
                                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    required:
                                    - key
                                    - name
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - message: exactly one of the fields in [configMapKeyRef
                                    secretKeyRef] must be set
                                  rule: (has(self.configMapKeyRef)?1:0)+(has(self.secretKeyRef)?1:0)
                                    == 1
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: at most one of the fields in [value valueFrom]
                                may be set
                              rule: (has(self.value)?1:0)+(has(self.valueFrom)?1:0)
                                <= 1
                          maxItems: 32
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        headers:
                          description: |-
                            headers are HTTP headers to send to the url. One from a Secret is added by the runner's proxy, so a sandboxed agent
                            cannot read it, unless the url is on localhost.
                          items:
                            description: NamedValue is a variable or a header.
                            properties:
                              name:
                                description: name is the name of the variable or the
                                  header.
                                maxLength: 256
                                minLength: 1
                                type: string
                              value:
                                description: value is the value, as plain text.
                                maxLength: 8192
                                type: string
                              valueFrom:
                                description: valueFrom reads the value from a ConfigMap
                                  or a Secret. A value from a Secret is masked in
                                  the log and the status.
                                properties:
                                  configMapKeyRef:
                                    description: configMapKeyRef reads the file from
                                      a ConfigMap's data or binaryData.
                                    properties:
                                      key:
                                        description: key is the key in the object's
                                          data.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be a key of a Secret or a
                                            ConfigMap, in letters, digits, hyphens,
                                            underscores and dots
                                          rule: self.matches('^[-._a-zA-Z0-9]+$')
                                      name:
                                        description: name is the object's name.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be the name of an object in
                                            this namespace, in lower-case letters,
                                            digits, hyphens and dots
                                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    required:
                                    - key
                                    - name
                                    type: object
                                  secretKeyRef:
                                    description: secretKeyRef reads the file from
                                      a Secret.
                                    properties:
                                      key:
                                        description: key is the key in the object's
                                          data.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be a key of a Secret or a
                                            ConfigMap, in letters, digits, hyphens,
                                            underscores and dots
                                          rule: self.matches('^[-._a-zA-Z0-9]+$')
                                      name:
                                        description: name is the object's name.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be the name of an object in
                                            this namespace, in lower-case letters,
                                            digits, hyphens and dots
                                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    required:
                                    - key
                                    - name
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - message: exactly one of the fields in [configMapKeyRef
                                    secretKeyRef] must be set
                                  rule: (has(self.configMapKeyRef)?1:0)+(has(self.secretKeyRef)?1:0)
                                    == 1
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: at most one of the fields in [value valueFrom]
                                may be set
                              rule: (has(self.value)?1:0)+(has(self.valueFrom)?1:0)
                                <= 1
                          maxItems: 32
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        name:
                          description: name identifies the server, and is the prefix
                            of its tools' names. It may contain letters, digits, _
                            and -.
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: must be letters, digits, hyphens and underscores,
                              and start with a letter or a digit
                            rule: self.matches('^[A-Za-z0-9][-_A-Za-z0-9]*$')
                        url:
                          description: |-
                            url is the address of a server that speaks MCP's streamable HTTP transport. spec.network must allow its host,
                            unless one of its headers comes from a Secret.
                          maxLength: 2048
                          type: string
                          x-kubernetes-validations:
                          - message: must be an http or https URL, such as https://mcp.example.com/mcp
                            rule: self.matches('^https?://[^[:space:]]+$')
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: args and env go with command, and headers with url
                        rule: 'has(self.command) ? !has(self.headers) : !has(self.args)
                          && !has(self.env)'
                      - message: exactly one of the fields in [command url] must be
                          set
                        rule: (has(self.command)?1:0)+(has(self.url)?1:0) == 1
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  repoInstructions:
                    description: |-
                      repoInstructions adds the AGENTS.md and CLAUDE.md files of the work directory and of each checkout, and the files
                      that they import, to the brief. For a pull request they come from its base. An ACP agent may load more by itself.
                      Defaults to true for a run that has repositories, and otherwise to false.
                    type: boolean
                  skills:
                    description: |-
                      skills are sets of instructions that the agent loads when it needs them. The list is merged with the template's by
                      name, and an empty list drops the template's skills.
                    items:
                      description: Skill is a SKILL.md and the files beside it.
                      properties:
                        configMapRef:
                          description: |-
                            configMapRef names a ConfigMap with one key for each of the skill's files. One key must be SKILL.md, whose front
                            matter has a name and a description.
                          properties:
                            name:
                              description: name is the object's name.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: must be the name of an object in this namespace,
                                  in lower-case letters, digits, hyphens and dots
                                rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          required:
                          - name
                          type: object
                        name:
                          description: name is the name of the skill's directory.
                            It may contain letters, digits, _ and -.
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: must be letters, digits, hyphens and underscores,
                              and start with a letter or a digit
                            rule: self.matches('^[A-Za-z0-9][-_A-Za-z0-9]*$')
                      required:
                      - configMapRef
                      - name
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              continueFrom:
                description: |-
                  continueFrom names an earlier AgentRun that used a workspace. This run waits until that run has ended, and then
                  goes on with its files and conversation. It also inherits that run's template and settings, except the prompt, the
                  attachments, messages, cancel and ttlSecondsAfterFinished. Each run can be continued only once, so name the latest
                  run of a chain.
                properties:
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be the name of an object in this namespace, in
                        lower-case letters, digits, hyphens and dots
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                required:
                - name
                type: object
              credentials:
                description: |-
                  credentials say how to authenticate to the model's API, and where that API is. They replace the template's
                  credentials as a whole, so the template's key is never sent to an endpoint that the run chose.
                minProperties: 1
                properties:
                  apiKey:
                    description: |-
                      apiKey selects the entry of a Secret that holds the provider's API key. For vertex, it holds the JSON key of a
                      service account. A running agent uses a new key as soon as the kubelet has delivered it.
                    properties:
                      key:
                        description: key is the key in the object's data.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be a key of a Secret or a ConfigMap, in letters,
                            digits, hyphens, underscores and dots
                          rule: self.matches('^[-._a-zA-Z0-9]+$')
                      name:
                        description: name is the object's name.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be the name of an object in this namespace,
                            in lower-case letters, digits, hyphens and dots
                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    required:
                    - key
                    - name
                    type: object
                  azure:
                    description: |-
                      azure buys the model from the Azure resource at endpoint: from Microsoft Foundry for claude-code, and from Azure
                      OpenAI for codex. With apiKey it is empty.
                    properties:
                      clientID:
                        description: clientID is the client ID of the managed identity
                          or the application.
                        maxLength: 36
                        type: string
                        x-kubernetes-validations:
                        - message: must be a client ID, which is a UUID
                          rule: self.matches('^[0-9A-Fa-f-]{36}$')
                      tenantID:
                        description: tenantID is the ID of the directory.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be a tenant's ID
                          rule: self.matches('^[A-Za-z0-9][A-Za-z0-9.-]*$')
                    type: object
                    x-kubernetes-validations:
                    - message: set tenantID and clientID together
                      rule: has(self.tenantID) == has(self.clientID)
                  bedrock:
                    description: bedrock buys the model from Amazon Bedrock. It works
                      with claude-code.
                    properties:
                      mantle:
                        description: mantle uses the bedrock-mantle endpoint, instead
                          of bedrock-runtime.
                        type: boolean
                      region:
                        description: region is the AWS region, such as eu-west-1.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: must be a region, such as eu-west-1
                          rule: self.matches('^[a-z][a-z0-9-]*$')
                      roleARN:
                        description: roleARN is the IAM role that the pod's service
                          account assumes, instead of an API key.
                        maxLength: 2048
                        type: string
                        x-kubernetes-validations:
                        - message: must be the ARN of a role, such as arn:aws:iam::123456789012:role/agents
                          rule: self.matches('^arn:aws[a-z-]*:iam::[0-9]{12}:role/[!-~]+$')
                    required:
                    - region
                    type: object
                  endpoint:
                    description: |-
                      endpoint is the base URL of the model's API, with or without /v1. It may be a private address. Defaults to the
                      provider's own API.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL with no user name or password
                      rule: self.matches('^https?://[^[:space:]/@]+(/[^[:space:]]*)?$')
                  headers:
                    description: headers are added to every model call, such as anthropic-workspace-id.
                      The agent never sees them.
                    items:
                      description: NamedValue is a variable or a header.
                      properties:
                        name:
                          description: name is the name of the variable or the header.
                          maxLength: 256
                          minLength: 1
                          type: string
                        value:
                          description: value is the value, as plain text.
                          maxLength: 8192
                          type: string
                        valueFrom:
                          description: valueFrom reads the value from a ConfigMap
                            or a Secret. A value from a Secret is masked in the log
                            and the status.
                          properties:
                            configMapKeyRef:
                              description: configMapKeyRef reads the file from a ConfigMap's
                                data or binaryData.
                              properties:
                                key:
                                  description: key is the key in the object's data.
                                  maxLength: 253
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be a key of a Secret or a ConfigMap,
                                      in letters, digits, hyphens, underscores and
                                      dots
                                    rule: self.matches('^[-._a-zA-Z0-9]+$')
                                name:
                                  description: name is the object's name.
                                  maxLength: 253
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be the name of an object in this
                                      namespace, in lower-case letters, digits, hyphens
                                      and dots
                                    rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              required:
                              - key
                              - name
                              type: object
                            secretKeyRef:
                              description: secretKeyRef reads the file from a Secret.
                              properties:
                                key:
                                  description: key is the key in the object's data.
                                  maxLength: 253
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be a key of a Secret or a ConfigMap,
                                      in letters, digits, hyphens, underscores and
                                      dots
                                    rule: self.matches('^[-._a-zA-Z0-9]+$')
                                name:
                                  description: name is the object's name.
                                  maxLength: 253
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be the name of an object in this
                                      namespace, in lower-case letters, digits, hyphens
                                      and dots
                                    rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                              required:
                              - key
                              - name
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: exactly one of the fields in [configMapKeyRef
                              secretKeyRef] must be set
                            rule: (has(self.configMapKeyRef)?1:0)+(has(self.secretKeyRef)?1:0)
                              == 1
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: at most one of the fields in [value valueFrom] may
                          be set
                        rule: (has(self.value)?1:0)+(has(self.valueFrom)?1:0) <= 1
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  keyHeader:
                    description: |-
                      keyHeader is the header that carries the key, if the endpoint does not take it in the protocol's own. In
                      Authorization the key is sent as a bearer token, and in any other header as it is.
                    maxLength: 256
                    type: string
                    x-kubernetes-validations:
                    - message: must be the name of a header, such as Authorization
                        or api-key
                      rule: self.matches('^[-_.A-Za-z0-9]+$')
                  loginFile:
                    description: |-
                      loginFile selects the entry of a Secret that holds the agent's own login file, such as codex's auth.json. It needs
                      a workspace, which keeps the token when the agent refreshes it. Unlike an API key, the agent can read this file.
                    properties:
                      key:
                        description: key is the key in the object's data.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be a key of a Secret or a ConfigMap, in letters,
                            digits, hyphens, underscores and dots
                          rule: self.matches('^[-._a-zA-Z0-9]+$')
                      name:
                        description: name is the object's name.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be the name of an object in this namespace,
                            in lower-case letters, digits, hyphens and dots
                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    required:
                    - key
                    - name
                    type: object
                  oauthToken:
                    description: oauthToken selects the entry of a Secret that holds
                      a token from `claude setup-token`.
                    properties:
                      key:
                        description: key is the key in the object's data.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be a key of a Secret or a ConfigMap, in letters,
                            digits, hyphens, underscores and dots
                          rule: self.matches('^[-._a-zA-Z0-9]+$')
                      name:
                        description: name is the object's name.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be the name of an object in this namespace,
                            in lower-case letters, digits, hyphens and dots
                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    required:
                    - key
                    - name
                    type: object
                  vertex:
                    description: vertex buys the model from Google's Vertex AI. It
                      works with claude-code.
                    properties:
                      project:
                        description: project is the ID of the Google Cloud project.
                        maxLength: 128
                        type: string
                        x-kubernetes-validations:
                        - message: must be a project's ID, such as my-project
                          rule: self.matches('^[a-z0-9][a-z0-9.:-]*$')
                      region:
                        description: region is global, us, eu or a region such as
                          europe-west1.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: must be a region, such as global or europe-west1
                          rule: self.matches('^[a-z][a-z0-9-]*$')
                      serviceAccount:
                        description: |-
                          serviceAccount is the address of a Google service account to impersonate. By default the pod's own identity calls
                          the model.
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: must be a service account's address, such as agents@my-project.iam.gserviceaccount.com
                          rule: self.matches('^[a-z0-9-]+@[a-z0-9.-]+$')
                      workloadIdentityProvider:
                        description: workloadIdentityProvider is the provider that
                          trusts the pod's service account, instead of a key.
                        maxLength: 256
                        type: string
                        x-kubernetes-validations:
                        - message: must be projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER
                          rule: self.matches('^projects/[0-9]+/locations/[a-z0-9-]+/workloadIdentityPools/[a-z0-9-]+/providers/[a-z0-9-]+$')
                    required:
                    - project
                    - region
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .serviceAccount
                      message: needs a workloadIdentityProvider
                      rule: '!has(self.serviceAccount) || has(self.workloadIdentityProvider)'
                type: object
                x-kubernetes-validations:
                - fieldPath: .bedrock
                  message: needs either credentials.apiKey or a roleARN
                  rule: '!has(self.bedrock) || has(self.apiKey) != has(self.bedrock.roleARN)'
                - fieldPath: .vertex
                  message: needs either credentials.apiKey or a workloadIdentityProvider
                  rule: '!has(self.vertex) || has(self.apiKey) != has(self.vertex.workloadIdentityProvider)'
                - fieldPath: .azure
                  message: needs credentials.endpoint, and either credentials.apiKey
                    or a clientID
                  rule: '!has(self.azure) || has(self.endpoint) && has(self.apiKey)
                    != has(self.azure.clientID)'
                - message: at most one of the fields in [apiKey oauthToken loginFile]
                    may be set
                  rule: (has(self.apiKey)?1:0)+(has(self.oauthToken)?1:0)+(has(self.loginFile)?1:0)
                    <= 1
                - message: at most one of the fields in [bedrock vertex azure] may
                    be set
                  rule: (has(self.bedrock)?1:0)+(has(self.vertex)?1:0)+(has(self.azure)?1:0)
                    <= 1
              effort:
                description: |-
                  effort is the level of reasoning effort, as the runtime expects it, such as low or high. Defaults to the runtime's
                  own choice.
                maxLength: 32
                minLength: 1
                type: string
              env:
                description: |-
                  env sets environment variables for the agent and the commands that it runs. $(NAME) is not expanded. A value from
                  a Secret is masked in the log and the status. The list is merged with the template's by name, and an empty list
                  drops the template's variables.
                items:
                  description: EnvVar represents an environment variable present in
                    a Container.
                  properties:
                    name:
                      description: |-
                        Name of the environment variable.
                        May consist of any printable ASCII characters except '='.
                      type: string
                    value:
                      description: |-
                        Variable references $(VAR_NAME) are expanded
                        using the previously defined environment variables in the container and
                        any service environment variables. If a variable cannot be resolved,
                        the reference in the input string will be unchanged. Double $$ are reduced
                        to a single $, which allows for escaping the $(VAR_NAME) syntax: i.e.
                        "$$(VAR_NAME)" will produce the string literal "$(VAR_NAME)".
                        Escaped references will never be expanded, regardless of whether the variable
                        exists or not.
                        Defaults to "".
                      type: string
                    valueFrom:
                      description: Source for the environment variable's value. Cannot
                        be used if value is not empty.
                      properties:
                        configMapKeyRef:
                          description: Selects a key of a ConfigMap.
                          properties:
                            key:
                              description: |-
                                The key to select from the ConfigMap's Data field.
                                Keys in the BinaryData field are not currently propagated to container env vars.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the ConfigMap or its key
                                must be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                        fieldRef:
                          description: |-
                            Selects a field of the pod: supports metadata.name, metadata.namespace, `metadata.labels['<KEY>']`, `metadata.annotations['<KEY>']`,
                            spec.nodeName, spec.serviceAccountName, status.hostIP, status.podIP, status.podIPs.
                          properties:
                            apiVersion:
                              description: Version of the schema the FieldPath is
                                written in terms of, defaults to "v1".
                              type: string
                            fieldPath:
                              description: Path of the field to select in the specified
                                API version.
                              type: string
                          required:
                          - fieldPath
                          type: object
                          x-kubernetes-map-type: atomic
                        fileKeyRef:
                          description: |-
                            FileKeyRef selects a key of the env file.
                            Requires the EnvFiles feature gate to be enabled.
                          properties:
                            key:
                              description: |-
                                The key within the env file. An invalid key will prevent the pod from starting.
                                The keys defined within a source may consist of any printable ASCII characters except '='.
                                During Alpha stage of the EnvFiles feature gate, the key size is limited to 128 characters.
                              type: string
                            optional:
                              default: false
                              description: |-
                                Specify whether the file or its key must be defined. If the file or key
                                does not exist, then the env var is not published.
                                If optional is set to true and the specified key does not exist,
                                the environment variable will not be set in the Pod's containers.

                                If optional is set to false and the specified key does not exist,
                                an error will be returned during Pod creation.
                              type: boolean
                            path:
                              description: |-
                                The path within the volume from which to select the file.
                                Must be relative and may not contain the '..' path or start with '..'.
                              type: string
                            volumeName:
                              description: The name of the volume mount containing
                                the env file.
                              type: string
                          required:
                          - key
                          - path
                          - volumeName
                          type: object
                          x-kubernetes-map-type: atomic
                        resourceFieldRef:
                          description: |-
                            Selects a resource of the container: only resources limits and requests
                            (limits.cpu, limits.memory, limits.ephemeral-storage, requests.cpu, requests.memory and requests.ephemeral-storage) are currently supported.
                          properties:
                            containerName:
                              description: 'Container name: required for volumes,
                                optional for env vars'
                              type: string
                            divisor:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Specifies the output format of the exposed
                                resources, defaults to "1"
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            resource:
                              description: 'Required: resource to select'
                              type: string
                          required:
                          - resource
                          type: object
                          x-kubernetes-map-type: atomic
                        secretKeyRef:
                          description: Selects a key of a secret in the pod's namespace
                          properties:
                            key:
                              description: The key of the secret to select from.  Must
                                be a valid secret key.
                              type: string
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: Specify whether the Secret or its key must
                                be defined
                              type: boolean
                          required:
                          - key
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              limits:
                description: limits bound the run's time and spending. They are merged
                  with the template's field by field.
                properties:
                  idleTimeout:
                    description: idleTimeout is how long the agent may go without
                      any output. Defaults to 30m.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be a time above zero in h, m and s, such as 90s,
                        30m or 2h; for a day write 24h
                      rule: self != '' && self.matches('^([0-9]{1,5}([.][0-9]+)?h)?([0-9]{1,6}([.][0-9]+)?m)?([0-9]{1,8}([.][0-9]+)?s)?([0-9]{1,8}ms)?$')
                        && duration(self) > duration('0s')
                  maxCostUSD:
                    description: |-
                      maxCostUSD limits status.usage.costUSD. Write it in US dollars and in quotes, such as "5" or "0.25". A run can
                      exceed this limit by at most one model call. agentrun must know the model's price. By default there is no limit.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be an amount of dollars above zero and below a
                        million, such as 5 or 0.25
                      rule: self.matches('^[0-9]{1,6}([.][0-9]{1,12})?$') && self.matches('[1-9]')
                  maxRounds:
                    description: |-
                      maxRounds is how many tries the agent has in each attempt. It gets another round, in the same conversation, when
                      its work fails a check: the rules for a push, outputSchema or verify. Defaults to 3.
                    format: int32
                    maximum: 20
                    minimum: 1
                    type: integer
                  maxTokens:
                    description: |-
                      maxTokens limits status.usage.totalTokens, which includes cached tokens and subagents. A run can exceed this limit
                      by at most one model call. By default there is no limit.
                    format: int64
                    maximum: 1000000000000000
                    minimum: 1
                    type: integer
                  maxTurns:
                    description: maxTurns limits the number of model calls that the
                      main agent makes. By default there is no limit.
                    format: int64
                    maximum: 1000000000
                    minimum: 1
                    type: integer
                  providerWait:
                    description: |-
                      providerWait is how long the run keeps retrying during one outage or rate limit of the model's provider. The wait
                      counts against timeout, but not against idleTimeout. 0s turns the waiting off. Defaults to 15m.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be a time in h, m and s, such as 0s, 90s or 30m;
                        for a day write 24h
                      rule: self != '' && self.matches('^([0-9]{1,5}([.][0-9]+)?h)?([0-9]{1,6}([.][0-9]+)?m)?([0-9]{1,8}([.][0-9]+)?s)?([0-9]{1,8}ms)?$')
                  startTimeout:
                    description: |-
                      startTimeout is how long the pod may take to be scheduled and started. Fetching the repositories may then take the
                      same time again, and so may each start of the services. Defaults to 10m.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be a time above zero in h, m and s, such as 90s,
                        30m or 2h; for a day write 24h
                      rule: self != '' && self.matches('^([0-9]{1,5}([.][0-9]+)?h)?([0-9]{1,6}([.][0-9]+)?m)?([0-9]{1,8}([.][0-9]+)?s)?([0-9]{1,8}ms)?$')
                        && duration(self) > duration('0s')
                  timeout:
                    description: |-
                      timeout is how long the agent may run in all its rounds together, such as 90s, 30m or 2h. Set-up, the start of the
                      services and verify have timeouts of their own. Defaults to 1h.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be a time above zero in h, m and s, such as 90s,
                        30m or 2h; for a day write 24h
                      rule: self != '' && self.matches('^([0-9]{1,5}([.][0-9]+)?h)?([0-9]{1,6}([.][0-9]+)?m)?([0-9]{1,8}([.][0-9]+)?s)?([0-9]{1,8}ms)?$')
                        && duration(self) > duration('0s')
                type: object
              localDirectory:
                description: |-
                  localDirectory makes the agent work directly in a directory on a PersistentVolumeClaim, instead of in a checkout.
                  Runs that use the same directory take turns, and wait as WaitingForDirectory. agentrun never deletes the
                  directory.
                properties:
                  claimName:
                    description: claimName names a PersistentVolumeClaim in this namespace.
                      It cannot be the claim of an AgentWorkspace.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be the name of an object in this namespace, in
                        lower-case letters, digits, hyphens and dots
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                  readOnly:
                    description: readOnly lets the agent read the directory, but not
                      change it.
                    type: boolean
                  subPath:
                    description: subPath is the directory within the claim. It is
                      created if it is missing. Defaults to the whole claim.
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: must be a relative path without ..
                      rule: '!self.matches(''^/|(^|/)[.][.](/|$)'')'
                required:
                - claimName
                type: object
              messages:
                description: |-
                  messages are passed to the agent while it works, in order and once each. Add one at the end: none can be edited or
                  removed. A run takes 100, with 32 KiB of text in all. A locked template allows them if it allows prompt.
                items:
                  description: Message is something that a person tells a run's agent
                    while it works.
                  properties:
                    text:
                      description: text is given to the model as it is. It is never
                        read as a command or as the name of a file.
                      maxLength: 32768
                      pattern: \S
                      type: string
                  required:
                  - text
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: may have at most 32 KiB of text in all
                  rule: self.map(m, size(bytes(m.text))).sum() <= 32768
                - message: 'can only grow: a message cannot be edited or removed,
                    so add another that corrects it'
                  rule: self == oldSelf || size(self) > size(oldSelf) && [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,40,41,42,43,44,45,46,47,48,49,50,51,52,53,54,55,56,57,58,59,60,61,62,63,64,65,66,67,68,69,70,71,72,73,74,75,76,77,78,79,80,81,82,83,84,85,86,87,88,89,90,91,92,93,94,95,96,97,98,99].all(i,
                    i >= size(oldSelf) || self[i].text == oldSelf[i].text)
              model:
                description: |-
                  model is the name of the model, as the runtime expects it. A runtime that works with several providers expects
                  provider/model. Defaults to the runtime's own choice.
                maxLength: 256
                minLength: 1
                type: string
              modelLimits:
                description: |-
                  modelLimits describe a model that the agent's program does not know. They are merged with the template's field by
                  field.
                properties:
                  contextWindow:
                    description: contextWindow is how many tokens the model can hold.
                      The agent compacts its conversation before it gets there.
                    format: int64
                    maximum: 1000000000
                    minimum: 1
                    type: integer
                  maxOutputTokens:
                    description: maxOutputTokens is the longest reply that the agent
                      asks for. codex asks for no limit, and refuses this field.
                    format: int64
                    maximum: 1000000000
                    minimum: 1
                    type: integer
                type: object
              network:
                description: |-
                  network says which hosts the agent may reach. It is merged with the template's field by field. By default the
                  agent can reach only the model.
                properties:
                  allowHosts:
                    description: |-
                      allowHosts lists the hosts that mode Custom allows, each as HOST or HOST:PORT. An entry without a port allows
                      ports 80 and 443. *.example.com matches the subdomains of example.com, but not example.com itself. A host with a
                      private address must be named exactly, without a wildcard. In mode Full the list adds such hosts to the public
                      ones. The list replaces the template's.
                    items:
                      maxLength: 262
                      type: string
                      x-kubernetes-validations:
                      - message: must be HOST or HOST:PORT, such as pypi.org or *.example.com:8443;
                          for any host use mode Full
                        rule: self.matches('^([*][.])?[^[:space:]/*@]+$')
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  forwards:
                    description: |-
                      forwards lead ports on the sandbox's localhost to servers outside, for clients that cannot use a proxy, such as
                      psql. They apply in every mode. The list replaces the template's.
                    items:
                      description: Forward leads a TCP port on the sandbox's localhost
                        to a server.
                      properties:
                        port:
                          description: port is the port on localhost, from 1024 up.
                          format: int32
                          maximum: 65535
                          minimum: 1024
                          type: integer
                        to:
                          description: to is the server, as HOST:PORT. It may have
                            a private address.
                          maxLength: 262
                          type: string
                          x-kubernetes-validations:
                          - message: must be HOST:PORT, such as cache.test.svc:6379
                            rule: self.matches(r'^([^\s/*@:\[\]]+|\[[0-9A-Fa-f:.]+\]):[1-9][0-9]{0,4}$')
                      required:
                      - port
                      - to
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - port
                    x-kubernetes-list-type: map
                  mode:
                    description: |-
                      mode is ModelOnly (only the model), Custom (the model and allowHosts) or Full (any public host). Defaults to
                      ModelOnly.
                    enum:
                    - ModelOnly
                    - Custom
                    - Full
                    type: string
                  routes:
                    description: |-
                      routes let set-up, the agent and the checks use a private registry or an API, with a credential that they never
                      hold. They apply in every mode, and need the sandbox. The list replaces the template's.
                    items:
                      description: Route allows some requests to one URL and below
                        it. The runner's proxy adds the credential, if there is one.
                      properties:
                        basicAuth:
                          description: basicAuth names a Secret with the keys username
                            and password.
                          properties:
                            name:
                              description: name is the object's name.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: must be the name of an object in this namespace,
                                  in lower-case letters, digits, hyphens and dots
                                rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          required:
                          - name
                          type: object
                        bearerToken:
                          description: 'bearerToken selects the entry of a Secret
                            that holds a token to send as "Authorization: Bearer".'
                          properties:
                            key:
                              description: key is the key in the object's data.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: must be a key of a Secret or a ConfigMap,
                                  in letters, digits, hyphens, underscores and dots
                                rule: self.matches('^[-._a-zA-Z0-9]+$')
                            name:
                              description: name is the object's name.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: must be the name of an object in this namespace,
                                  in lower-case letters, digits, hyphens and dots
                                rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          required:
                          - key
                          - name
                          type: object
                        headers:
                          description: headers are added to each request, such as
                            PRIVATE-TOKEN.
                          items:
                            description: NamedValue is a variable or a header.
                            properties:
                              name:
                                description: name is the name of the variable or the
                                  header.
                                maxLength: 256
                                minLength: 1
                                type: string
                              value:
                                description: value is the value, as plain text.
                                maxLength: 8192
                                type: string
                              valueFrom:
                                description: valueFrom reads the value from a ConfigMap
                                  or a Secret. A value from a Secret is masked in
                                  the log and the status.
                                properties:
                                  configMapKeyRef:
                                    description: configMapKeyRef reads the file from
                                      a ConfigMap's data or binaryData.
                                    properties:
                                      key:
                                        description: key is the key in the object's
                                          data.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be a key of a Secret or a
                                            ConfigMap, in letters, digits, hyphens,
                                            underscores and dots
                                          rule: self.matches('^[-._a-zA-Z0-9]+$')
                                      name:
                                        description: name is the object's name.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be the name of an object in
                                            this namespace, in lower-case letters,
                                            digits, hyphens and dots
                                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    required:
                                    - key
                                    - name
                                    type: object
                                  secretKeyRef:
                                    description: secretKeyRef reads the file from
                                      a Secret.
                                    properties:
                                      key:
                                        description: key is the key in the object's
                                          data.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be a key of a Secret or a
                                            ConfigMap, in letters, digits, hyphens,
                                            underscores and dots
                                          rule: self.matches('^[-._a-zA-Z0-9]+$')
                                      name:
                                        description: name is the object's name.
                                        maxLength: 253
                                        type: string
                                        x-kubernetes-validations:
                                        - message: must be the name of an object in
                                            this namespace, in lower-case letters,
                                            digits, hyphens and dots
                                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                    required:
                                    - key
                                    - name
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - message: exactly one of the fields in [configMapKeyRef
                                    secretKeyRef] must be set
                                  rule: (has(self.configMapKeyRef)?1:0)+(has(self.secretKeyRef)?1:0)
                                    == 1
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: at most one of the fields in [value valueFrom]
                                may be set
                              rule: (has(self.value)?1:0)+(has(self.valueFrom)?1:0)
                                <= 1
                          maxItems: 16
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        methods:
                          description: methods are the HTTP methods that the route
                            allows. Defaults to GET and HEAD.
                          items:
                            enum:
                            - GET
                            - HEAD
                            - POST
                            - PUT
                            - PATCH
                            - DELETE
                            - OPTIONS
                            type: string
                          maxItems: 7
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: set
                        url:
                          description: |-
                            url is what a request's URL must start with, up to a slash. It may have a private address. No route may lie inside
                            another.
                          maxLength: 2048
                          type: string
                          x-kubernetes-validations:
                          - message: must be an http or https URL with no wildcard,
                              query, user name or password, such as https://npm.example.com/team/
                            rule: self.matches('^https?://[^[:space:]/@*?#]+(/[^[:space:]*?#]*)?$')
                      required:
                      - url
                      type: object
                      x-kubernetes-validations:
                      - message: at most one of the fields in [bearerToken basicAuth]
                          may be set
                        rule: (has(self.bearerToken)?1:0)+(has(self.basicAuth)?1:0)
                          <= 1
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-validations:
                - fieldPath: .allowHosts
                  message: mode Custom needs allowHosts, and allowHosts needs mode
                    Custom or Full
                  rule: '!has(self.mode) || !has(self.allowHosts) || self.mode ==
                    ''Full'' || (self.mode == ''Custom'') == (size(self.allowHosts)
                    > 0)'
              outputSchema:
                description: |-
                  outputSchema is a JSON Schema for the agent's answer, up to 64 KiB. An answer that satisfies it is stored in
                  status.output. Any other answer ends the run as InvalidOutput.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              pod:
                description: pod customises the run's pod. It is merged with the template's
                  field by field.
                properties:
                  affinity:
                    description: affinity holds the pod's scheduling constraints,
                      as in a Pod.
                    properties:
                      nodeAffinity:
                        description: Describes node affinity scheduling rules for
                          the pod.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              The scheduler will prefer to schedule pods to nodes that satisfy
                              the affinity expressions specified by this field, but it may choose
                              a node that violates one or more of the expressions. The node that is
                              most preferred is the one with the greatest sum of weights, i.e.
                              for each node that meets all of the scheduling requirements (resource
                              request, requiredDuringScheduling affinity expressions, etc.),
                              compute a sum by iterating through the elements of this field and adding
                              "weight" to the sum if the node matches the corresponding matchExpressions; the
                              node(s) with the highest sum are the most preferred.
                            items:
                              description: |-
                                An empty preferred scheduling term matches all objects with implicit weight 0
                                (i.e. it's a no-op). A null preferred scheduling term matches no objects (i.e. is also a no-op).
                              properties:
                                preference:
                                  description: A node selector term, associated with
                                    the corresponding weight.
                                  properties:
                                    matchExpressions:
                                      description: A list of node selector requirements
                                        by node's labels.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      description: A list of node selector requirements
                                        by node's fields.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                weight:
                                  description: Weight associated with matching the
                                    corresponding nodeSelectorTerm, in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              If the affinity requirements specified by this field are not met at
                              scheduling time, the pod will not be scheduled onto the node.
                              If the affinity requirements specified by this field cease to be met
                              at some point during pod execution (e.g. due to an update), the system
                              may or may not try to eventually evict the pod from its node.
                            properties:
                              nodeSelectorTerms:
                                description: Required. A list of node selector terms.
                                  The terms are ORed.
                                items:
                                  description: |-
                                    A null or empty node selector term matches no objects. The requirements of
                                    them are ANDed.
                                    The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                                  properties:
                                    matchExpressions:
                                      description: A list of node selector requirements
                                        by node's labels.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      description: A list of node selector requirements
                                        by node's fields.
                                      items:
                                        description: |-
                                          A node selector requirement is a selector that contains values, a key, and an operator
                                          that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector
                                              applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              Represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: |-
                                              An array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. If the operator is Gt or Lt, the values
                                              array must have a single element, which will be interpreted as an integer.
                                              This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - nodeSelectorTerms
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      podAffinity:
                        description: Describes pod affinity scheduling rules (e.g.
                          co-locate this pod in the same node, zone, etc. as some
                          other pod(s)).
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              The scheduler will prefer to schedule pods to nodes that satisfy
                              the affinity expressions specified by this field, but it may choose
                              a node that violates one or more of the expressions. The node that is
                              most preferred is the one with the greatest sum of weights, i.e.
                              for each node that meets all of the scheduling requirements (resource
                              request, requiredDuringScheduling affinity expressions, etc.),
                              compute a sum by iterating through the elements of this field and adding
                              "weight" to the sum if the node has pods which matches the corresponding podAffinityTerm; the
                              node(s) with the highest sum are the most preferred.
                            items:
                              description: The weights of all of the matched WeightedPodAffinityTerm
                                fields are added per-node to find the most preferred
                                node(s)
                              properties:
                                podAffinityTerm:
                                  description: Required. A pod affinity term, associated
                                    with the corresponding weight.
                                  properties:
                                    labelSelector:
                                      description: |-
                                        A label query over a set of resources, in this case pods.
                                        If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      description: |-
                                        MatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                        Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: |-
                                        MismatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                        Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: |-
                                        A label query over the set of namespaces that the term applies to.
                                        The term is applied to the union of the namespaces selected by this field
                                        and the ones listed in the namespaces field.
                                        null selector and null or empty namespaces list means "this pod's namespace".
                                        An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: |-
                                        namespaces specifies a static list of namespace names that the term applies to.
                                        The term is applied to the union of the namespaces listed in this field
                                        and the ones selected by namespaceSelector.
                                        null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: |-
                                        This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                        the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                        whose value of the label with key topologyKey matches that of any node on which any of the
                                        selected pods is running.
                                        Empty topologyKey is not allowed.
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  description: |-
                                    weight associated with matching the corresponding podAffinityTerm,
                                    in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              If the affinity requirements specified by this field are not met at
                              scheduling time, the pod will not be scheduled onto the node.
                              If the affinity requirements specified by this field cease to be met
                              at some point during pod execution (e.g. due to a pod label update), the
                              system may or may not try to eventually evict the pod from its node.
                              When there are multiple elements, the lists of nodes corresponding to each
                              podAffinityTerm are intersected, i.e. all terms must be satisfied.
                            items:
                              description: |-
                                Defines a set of pods (namely those matching the labelSelector
                                relative to the given namespace(s)) that this pod should be
                                co-located (affinity) or not co-located (anti-affinity) with,
                                where co-located is defined as running on a node whose value of
                                the label with key <topologyKey> matches that of any node on which
                                a pod of the set of pods is running
                              properties:
                                labelSelector:
                                  description: |-
                                    A label query over a set of resources, in this case pods.
                                    If it's null, this PodAffinityTerm matches with no Pods.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  description: |-
                                    MatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                    Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  description: |-
                                    MismatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                    Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  description: |-
                                    A label query over the set of namespaces that the term applies to.
                                    The term is applied to the union of the namespaces selected by this field
                                    and the ones listed in the namespaces field.
                                    null selector and null or empty namespaces list means "this pod's namespace".
                                    An empty selector ({}) matches all namespaces.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  description: |-
                                    namespaces specifies a static list of namespace names that the term applies to.
                                    The term is applied to the union of the namespaces listed in this field
                                    and the ones selected by namespaceSelector.
                                    null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  description: |-
                                    This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                    the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                    whose value of the label with key topologyKey matches that of any node on which any of the
                                    selected pods is running.
                                    Empty topologyKey is not allowed.
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      podAntiAffinity:
                        description: Describes pod anti-affinity scheduling rules
                          (e.g. avoid putting this pod in the same node, zone, etc.
                          as some other pod(s)).
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              The scheduler will prefer to schedule pods to nodes that satisfy
                              the anti-affinity expressions specified by this field, but it may choose
                              a node that violates one or more of the expressions. The node that is
                              most preferred is the one with the greatest sum of weights, i.e.
                              for each node that meets all of the scheduling requirements (resource
                              request, requiredDuringScheduling anti-affinity expressions, etc.),
                              compute a sum by iterating through the elements of this field and subtracting
                              "weight" from the sum if the node has pods which matches the corresponding podAffinityTerm; the
                              node(s) with the highest sum are the most preferred.
                            items:
                              description: The weights of all of the matched WeightedPodAffinityTerm
                                fields are added per-node to find the most preferred
                                node(s)
                              properties:
                                podAffinityTerm:
                                  description: Required. A pod affinity term, associated
                                    with the corresponding weight.
                                  properties:
                                    labelSelector:
                                      description: |-
                                        A label query over a set of resources, in this case pods.
                                        If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      description: |-
                                        MatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                        Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: |-
                                        MismatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                        Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: |-
                                        A label query over the set of namespaces that the term applies to.
                                        The term is applied to the union of the namespaces selected by this field
                                        and the ones listed in the namespaces field.
                                        null selector and null or empty namespaces list means "this pod's namespace".
                                        An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: |-
                                        namespaces specifies a static list of namespace names that the term applies to.
                                        The term is applied to the union of the namespaces listed in this field
                                        and the ones selected by namespaceSelector.
                                        null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: |-
                                        This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                        the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                        whose value of the label with key topologyKey matches that of any node on which any of the
                                        selected pods is running.
                                        Empty topologyKey is not allowed.
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  description: |-
                                    weight associated with matching the corresponding podAffinityTerm,
                                    in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: |-
                              If the anti-affinity requirements specified by this field are not met at
                              scheduling time, the pod will not be scheduled onto the node.
                              If the anti-affinity requirements specified by this field cease to be met
                              at some point during pod execution (e.g. due to a pod label update), the
                              system may or may not try to eventually evict the pod from its node.
                              When there are multiple elements, the lists of nodes corresponding to each
                              podAffinityTerm are intersected, i.e. all terms must be satisfied.
                            items:
                              description: |-
                                Defines a set of pods (namely those matching the labelSelector
                                relative to the given namespace(s)) that this pod should be
                                co-located (affinity) or not co-located (anti-affinity) with,
                                where co-located is defined as running on a node whose value of
                                the label with key <topologyKey> matches that of any node on which
                                a pod of the set of pods is running
                              properties:
                                labelSelector:
                                  description: |-
                                    A label query over a set of resources, in this case pods.
                                    If it's null, this PodAffinityTerm matches with no Pods.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  description: |-
                                    MatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                    Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  description: |-
                                    MismatchLabelKeys is a set of pod label keys to select which pods will
                                    be taken into consideration. The keys are used to lookup values from the
                                    incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                    to select the group of existing pods which pods will be taken into consideration
                                    for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                    pod labels will be ignored. The default value is empty.
                                    The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                    Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  description: |-
                                    A label query over the set of namespaces that the term applies to.
                                    The term is applied to the union of the namespaces selected by this field
                                    and the ones listed in the namespaces field.
                                    null selector and null or empty namespaces list means "this pod's namespace".
                                    An empty selector ({}) matches all namespaces.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label
                                        selector requirements. The requirements are
                                        ANDed.
                                      items:
                                        description: |-
                                          A label selector requirement is a selector that contains values, a key, and an operator that
                                          relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that
                                              the selector applies to.
                                            type: string
                                          operator:
                                            description: |-
                                              operator represents a key's relationship to a set of values.
                                              Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: |-
                                              values is an array of string values. If the operator is In or NotIn,
                                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                              the values array must be empty. This array is replaced during a strategic
                                              merge patch.
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: |-
                                        matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                        map is equivalent to an element of matchExpressions, whose key field is "key", the
                                        operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  description: |-
                                    namespaces specifies a static list of namespace names that the term applies to.
                                    The term is applied to the union of the namespaces listed in this field
                                    and the ones selected by namespaceSelector.
                                    null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  description: |-
                                    This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                    the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                    whose value of the label with key topologyKey matches that of any node on which any of the
                                    selected pods is running.
                                    Empty topologyKey is not allowed.
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: |-
                      annotations are added to the pod. Together with the prompt, outputSchema, args, env and context they may take 252
                      KiB. Keys under agentrun.dev/ are reserved.
                    type: object
                  fsGroup:
                    description: |-
                      fsGroup is the group that is made the owner of the pod's volumes. Defaults to the workspace's. With no workspace,
                      ownership is left as it is.
                    format: int64
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  image:
                    description: |-
                      image is your own image with the tools that the agent needs. It must be based on glibc. agentrun adds its runner
                      and the agents to it at /opt/agentrun. Defaults to the operator's runner image.
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: must be an image's name with no white space, such as
                        golang:1.26
                      rule: self.matches('^[^[:space:]]+$')
                  imagePullSecrets:
                    description: imagePullSecrets name the Secrets with which the
                      pod's images are pulled.
                    items:
                      description: |-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                    x-kubernetes-list-type: atomic
                  labels:
                    additionalProperties:
                      type: string
                    description: labels are added to the pod, for example to name
                      a Kueue queue. Keys under agentrun.dev/ are reserved.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: nodeSelector limits the pod to nodes with these labels.
                    type: object
                  priorityClassName:
                    description: priorityClassName is the pod's PriorityClass.
                    type: string
                  resources:
                    description: resources are the requests and limits of the agent's
                      container. Defaults to runner.resources in the chart.
                    properties:
                      claims:
                        description: |-
                          Claims lists the names of resources, defined in spec.resourceClaims,
                          that are used by this container.

                          This field depends on the
                          DynamicResourceAllocation feature gate.

                          This field is immutable. It can only be set for containers.
                        items:
                          description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                          properties:
                            name:
                              description: |-
                                Name must match the name of one entry in pod.spec.resourceClaims of
                                the Pod where this field is used. It makes that resource available
                                inside a container.
                              type: string
                            request:
                              description: |-
                                Request is the name chosen for a request in the referenced claim.
                                If empty, everything from the claim is made available, otherwise
                                only the result of this request.
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a quantity such as 500m, 512Mi or 2Gi,
                              with no space and no B at its end
                            rule: type(self) == int || isQuantity(self)
                        description: |-
                          Limits describes the maximum amount of compute resources allowed.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        maxProperties: 12
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a quantity such as 500m, 512Mi or 2Gi,
                              with no space and no B at its end
                            rule: type(self) == int || isQuantity(self)
                        description: |-
                          Requests describes the minimum amount of compute resources required.
                          If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                          otherwise to an implementation-defined value. Requests cannot exceed Limits.
                          More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                        maxProperties: 12
                        type: object
                    type: object
                  runAsGroup:
                    description: runAsGroup is the pod's group ID. Defaults to the
                      workspace's, or else to 65532.
                    format: int64
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  runAsUser:
                    description: |-
                      runAsUser is the pod's user ID, which cannot be 0. Defaults to the workspace's, or else to 65532. If the cluster
                      refuses that, as OpenShift does, it assigns one.
                    format: int64
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  runtimeClassName:
                    description: runtimeClassName is the pod's RuntimeClass.
                    type: string
                  serviceAccountName:
                    description: serviceAccountName is the pod's ServiceAccount. Its
                      token is not mounted.
                    type: string
                  tolerations:
                    description: tolerations let the pod run on nodes with matching
                      taints.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  volumeMounts:
                    description: |-
                      volumeMounts mount those volumes in the agent's container. The agent can write to each mount that is not readOnly.
                      A mount at /work, /home/agent or /tmp replaces the emptyDir there.
                    items:
                      description: VolumeMount describes a mounting of a Volume within
                        a container.
                      properties:
                        bindMountOptions:
                          description: |-
                            bindMountOptions is the list of additional bind mount options to apply when
                            mounting this volume into the container. Allowed values are noexec,
                            nodev, and nosuid. These are Linux mount options and have no effect on
                            Windows nodes.
                            This field is not supported with image volumes.
                            This is an alpha field and requires enabling the VolumeBindMountOptions feature gate.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: set
                        mountPath:
                          description: Path within the container at which the volume
                            should be mounted.
                          type: string
                        mountPropagation:
                          description: |-
                            mountPropagation determines how mounts are propagated from the host
                            to container and the other way around.
                            When not set, MountPropagationNone is used.
                            This field is beta in 1.10.
                            When RecursiveReadOnly is set to IfPossible or to Enabled, MountPropagation must be None or unspecified
                            (which defaults to None).
                          type: string
                        name:
                          description: This must match the Name of a Volume.
                          type: string
                        readOnly:
                          description: |-
                            Mounted read-only if true, read-write otherwise (false or unspecified).
                            Defaults to false.
                          type: boolean
                        recursiveReadOnly:
                          description: |-
                            RecursiveReadOnly specifies whether read-only mounts should be handled
                            recursively.

                            If ReadOnly is false, this field has no meaning and must be unspecified.

                            If ReadOnly is true, and this field is set to Disabled, the mount is not made
                            recursively read-only.  If this field is set to IfPossible, the mount is made
                            recursively read-only, if it is supported by the container runtime.  If this
                            field is set to Enabled, the mount is made recursively read-only if it is
                            supported by the container runtime, otherwise the pod will not be started and
                            an error will be generated to indicate the reason.

                            If this field is set to IfPossible or Enabled, MountPropagation must be set to
                            None (or be unspecified, which defaults to None).

                            If this field is not specified, it is treated as an equivalent of Disabled.
                          type: string
                        subPath:
                          description: |-
                            Path within the volume from which the container's volume should be mounted.
                            Defaults to "" (volume's root).
                          type: string
                        subPathExpr:
                          description: |-
                            Expanded path within the volume from which the container's volume should be mounted.
                            Behaves similarly to SubPath but environment variable references $(VAR_NAME) are expanded using the container's environment.
                            Defaults to "" (volume's root).
                            SubPathExpr and SubPath are mutually exclusive.
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - mountPath
                    x-kubernetes-list-type: map
                  volumes:
                    description: volumes are extra volumes, as in a Pod. Names that
                      start with agentrun- are reserved.
                    items:
                      description: Volume represents a named volume in a pod that
                        may be accessed by any container in the pod.
                      properties:
                        awsElasticBlockStore:
                          description: |-
                            awsElasticBlockStore represents an AWS Disk resource that is attached to a
                            kubelet's host machine and then exposed to the pod.
                            Deprecated: AWSElasticBlockStore is deprecated. All operations for the in-tree
                            awsElasticBlockStore type are redirected to the ebs.csi.aws.com CSI driver.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type of the volume that you want to mount.
                                Tip: Ensure that the filesystem type is supported by the host operating system.
                                Examples: "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore
                              type: string
                            partition:
                              description: |-
                                partition is the partition in the volume that you want to mount.
                                If omitted, the default is to mount by volume name.
                                Examples: For volume /dev/sda1, you specify the partition as "1".
                                Similarly, the volume partition for /dev/sda is "0" (or you can leave the property empty).
                              format: int32
                              type: integer
                            readOnly:
                              description: |-
                                readOnly value true will force the readOnly setting in VolumeMounts.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore
                              type: boolean
                            volumeID:
                              description: |-
                                volumeID is unique ID of the persistent disk resource in AWS (Amazon EBS volume).
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#awselasticblockstore
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          description: |-
                            azureDisk represents an Azure Data Disk mount on the host and bind mount to the pod.
                            Deprecated: AzureDisk is deprecated. All operations for the in-tree azureDisk type
                            are redirected to the disk.csi.azure.com CSI driver.
                          properties:
                            cachingMode:
                              description: 'cachingMode is the Host Caching mode:
                                None, Read Only, Read Write.'
                              type: string
                            diskName:
                              description: diskName is the Name of the data disk in
                                the blob storage
                              type: string
                            diskURI:
                              description: diskURI is the URI of data disk in the
                                blob storage
                              type: string
                            fsType:
                              default: ext4
                              description: |-
                                fsType is Filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            kind:
                              description: 'kind expected values are Shared: multiple
                                blob disks per storage account  Dedicated: single
                                blob disk per storage account  Managed: azure managed
                                data disk (only in managed availability set). defaults
                                to shared'
                              type: string
                            readOnly:
                              default: false
                              description: |-
                                readOnly Defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          description: |-
                            azureFile represents an Azure File Service mount on the host and bind mount to the pod.
                            Deprecated: AzureFile is deprecated. All operations for the in-tree azureFile type
                            are redirected to the file.csi.azure.com CSI driver.
                          properties:
                            readOnly:
                              description: |-
                                readOnly defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            secretName:
                              description: secretName is the  name of secret that
                                contains Azure Storage Account Name and Key
                              type: string
                            shareName:
                              description: shareName is the azure share Name
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          description: |-
                            cephFS represents a Ceph FS mount on the host that shares a pod's lifetime.
                            Deprecated: CephFS is deprecated and the in-tree cephfs type is no longer supported.
                          properties:
                            monitors:
                              description: |-
                                monitors is Required: Monitors is a collection of Ceph monitors
                                More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              description: 'path is Optional: Used as the mounted
                                root, rather than the full Ceph tree, default is /'
                              type: string
                            readOnly:
                              description: |-
                                readOnly is Optional: Defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                                More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it
                              type: boolean
                            secretFile:
                              description: |-
                                secretFile is Optional: SecretFile is the path to key ring for User, default is /etc/ceph/user.secret
                                More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it
                              type: string
                            secretRef:
                              description: |-
                                secretRef is Optional: SecretRef is reference to the authentication secret for User, default is empty.
                                More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            user:
                              description: |-
                                user is optional: User is the rados user name, default is admin
                                More info: https://examples.k8s.io/volumes/cephfs/README.md#how-to-use-it
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          description: |-
                            cinder represents a cinder volume attached and mounted on kubelets host machine.
                            Deprecated: Cinder is deprecated. All operations for the in-tree cinder type
                            are redirected to the cinder.csi.openstack.org CSI driver.
                            More info: https://examples.k8s.io/mysql-cinder-pd/README.md
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Examples: "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                                More info: https://examples.k8s.io/mysql-cinder-pd/README.md
                              type: string
                            readOnly:
                              description: |-
                                readOnly defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                                More info: https://examples.k8s.io/mysql-cinder-pd/README.md
                              type: boolean
                            secretRef:
                              description: |-
                                secretRef is optional: points to a secret object containing parameters used to connect
                                to OpenStack.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            volumeID:
                              description: |-
                                volumeID used to identify the volume in cinder.
                                More info: https://examples.k8s.io/mysql-cinder-pd/README.md
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          description: configMap represents a configMap that should
                            populate this volume
                          properties:
                            defaultMode:
                              description: |-
                                defaultMode is optional: mode bits used to set permissions on created files by default.
                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                Defaults to 0644.
                                Directories within the path are not affected by this setting.
                                This might be in conflict with other options that affect the file
                                mode, like fsGroup, and the result can be other mode bits set.
                              format: int32
                              type: integer
                            defaultUser:
                              description: |-
                                defaultUser is Optional: The owner UID of the created files by default.
                                The defaultUser field is only used as a fallback when the item-level user field is unset.
                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                              format: int64
                              type: integer
                            items:
                              description: |-
                                items if unspecified, each key-value pair in the Data field of the referenced
                                ConfigMap will be projected into the volume as a file whose name is the
                                key and content is the value. If specified, the listed keys will be
                                projected into the specified paths, and unlisted keys will not be
                                present. If a key is specified which is not present in the ConfigMap,
                                the volume setup will error unless it is marked optional. Paths must be
                                relative and may not contain the '..' path or start with '..'.
                              items:
                                description: Maps a string key to a path within a
                                  volume.
                                properties:
                                  key:
                                    description: key is the key to project.
                                    type: string
                                  mode:
                                    description: |-
                                      mode is Optional: mode bits used to set permissions on this file.
                                      Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                      YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                      If not specified, the volume defaultMode will be used.
                                      This might be in conflict with other options that affect the file
                                      mode, like fsGroup, and the result can be other mode bits set.
                                    format: int32
                                    type: integer
                                  path:
                                    description: |-
                                      path is the relative path of the file to map the key to.
                                      May not be an absolute path.
                                      May not contain the path element '..'.
                                      May not start with the string '..'.
                                    type: string
                                  user:
                                    description: |-
                                      user is Optional: The owner UID of the created file.
                                      If specified, the item-level user field takes precedence over defaultUser.
                                      (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                    format: int64
                                    type: integer
                                required:
                                - key
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                            optional:
                              description: optional specify whether the ConfigMap
                                or its keys must be defined
                              type: boolean
                          type: object
                          x-kubernetes-map-type: atomic
                        csi:
                          description: csi (Container Storage Interface) represents
                            ephemeral storage that is handled by certain external
                            CSI drivers.
                          properties:
                            driver:
                              description: |-
                                driver is the name of the CSI driver that handles this volume.
                                Consult with your admin for the correct name as registered in the cluster.
                              type: string
                            fsType:
                              description: |-
                                fsType to mount. Ex. "ext4", "xfs", "ntfs".
                                If not provided, the empty value is passed to the associated CSI driver
                                which will determine the default filesystem to apply.
                              type: string
                            nodePublishSecretRef:
                              description: |-
                                nodePublishSecretRef is a reference to the secret object containing
                                sensitive information to pass to the CSI driver to complete the CSI
                                NodePublishVolume and NodeUnpublishVolume calls.
                                This field is optional, and  may be empty if no secret is required. If the
                                secret object contains more than one secret, all secret references are passed.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            readOnly:
                              description: |-
                                readOnly specifies a read-only configuration for the volume.
                                Defaults to false (read/write).
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              description: |-
                                volumeAttributes stores driver-specific properties that are passed to the CSI
                                driver. Consult your driver's documentation for supported values.
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          description: downwardAPI represents downward API about the
                            pod that should populate this volume
                          properties:
                            defaultMode:
                              description: |-
                                Optional: mode bits to use on created files by default. Must be a
                                Optional: mode bits used to set permissions on created files by default.
                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                Defaults to 0644.
                                Directories within the path are not affected by this setting.
                                This might be in conflict with other options that affect the file
                                mode, like fsGroup, and the result can be other mode bits set.
                              format: int32
                              type: integer
                            defaultUser:
                              description: |-
                                defaultUser is Optional: The owner UID of the created files by default.
                                The defaultUser field is only used as a fallback when the item-level user field is unset.
                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                              format: int64
                              type: integer
                            items:
                              description: Items is a list of downward API volume
                                file
                              items:
                                description: DownwardAPIVolumeFile represents information
                                  to create the file containing the pod field
                                properties:
                                  fieldRef:
                                    description: 'Required: Selects a field of the
                                      pod: only annotations, labels, name, namespace
                                      and uid are supported.'
                                    properties:
                                      apiVersion:
                                        description: Version of the schema the FieldPath
                                          is written in terms of, defaults to "v1".
                                        type: string
                                      fieldPath:
                                        description: Path of the field to select in
                                          the specified API version.
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  mode:
                                    description: |-
                                      Optional: mode bits used to set permissions on this file, must be an octal value
                                      between 0000 and 0777 or a decimal value between 0 and 511.
                                      YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                      If not specified, the volume defaultMode will be used.
                                      This might be in conflict with other options that affect the file
                                      mode, like fsGroup, and the result can be other mode bits set.
                                    format: int32
                                    type: integer
                                  path:
                                    description: 'Required: Path is  the relative
                                      path name of the file to be created. Must not
                                      be absolute or contain the ''..'' path. Must
                                      be utf-8 encoded. The first item of the relative
                                      path must not start with ''..'''
                                    type: string
                                  resourceFieldRef:
                                    description: |-
                                      Selects a resource of the container: only resources limits and requests
                                      (limits.cpu, limits.memory, requests.cpu and requests.memory) are currently supported.
                                    properties:
                                      containerName:
                                        description: 'Container name: required for
                                          volumes, optional for env vars'
                                        type: string
                                      divisor:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        description: Specifies the output format of
                                          the exposed resources, defaults to "1"
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        description: 'Required: resource to select'
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  user:
                                    description: |-
                                      user is Optional: The owner UID of the created file.
                                      If specified, the item-level user field takes precedence over defaultUser.
                                      (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                    format: int64
                                    type: integer
                                required:
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        emptyDir:
                          description: |-
                            emptyDir represents a temporary directory that shares a pod's lifetime.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir
                          properties:
                            medium:
                              description: |-
                                medium represents what type of storage medium should back this directory.
                                The default is "" which means to use the node's default medium.
                                Must be an empty string (default) or Memory.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir
                              type: string
                            mode:
                              description: |-
                                mode specifies the permission bits for the emptyDir directory, in numeric
                                notation (e.g., 0755, 01777). Must be a value between 0000 and 01777.
                                If not specified, defaults to 0777.
                                This might be in conflict with other options that affect the file
                                mode, like fsGroup. If fsGroup is specified, the fsGroup permissions
                                will override the mode specified here.
                                This field has no effect on Windows.
                                This field is alpha and requires EmptyDirVolumeMode featuregate to be enabled.
                              format: int32
                              type: integer
                            sizeLimit:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                sizeLimit is the total amount of local storage required for this EmptyDir volume.
                                The size limit is also applicable for memory medium.
                                The maximum usage on memory medium EmptyDir would be the minimum value between
                                the SizeLimit specified here and the sum of memory limits of all containers in a pod.
                                The default is nil which means that the limit is undefined.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          description: |-
                            ephemeral represents a volume that is handled by a cluster storage driver.
                            The volume's lifecycle is tied to the pod that defines it - it will be created before the pod starts,
                            and deleted when the pod is removed.

                            Use this if:
                            a) the volume is only needed while the pod runs,
                            b) features of normal volumes like restoring from snapshot or capacity
                               tracking are needed,
                            c) the storage driver is specified through a storage class, and
                            d) the storage driver supports dynamic volume provisioning through
                               a PersistentVolumeClaim (see EphemeralVolumeSource for more
                               information on the connection between this volume type
                               and PersistentVolumeClaim).

                            Use PersistentVolumeClaim or one of the vendor-specific
                            APIs for volumes that persist for longer than the lifecycle
                            of an individual pod.

                            Use CSI for light-weight local ephemeral volumes if the CSI driver is meant to
                            be used that way - see the documentation of the driver for
                            more information.

                            A pod can use both types of ephemeral volumes and
                            persistent volumes at the same time.
                          properties:
                            volumeClaimTemplate:
                              description: |-
                                Will be used to create a stand-alone PVC to provision the volume.
                                The pod in which this EphemeralVolumeSource is embedded will be the
                                owner of the PVC, i.e. the PVC will be deleted together with the
                                pod.  The name of the PVC will be `<pod name>-<volume name>` where
                                `<volume name>` is the name from the `PodSpec.Volumes` array
                                entry. Pod validation will reject the pod if the concatenated name
                                is not valid for a PVC (for example, too long).

                                An existing PVC with that name that is not owned by the pod
                                will *not* be used for the pod to avoid using an unrelated
                                volume by mistake. Starting the pod is then blocked until
                                the unrelated PVC is removed. If such a pre-created PVC is
                                meant to be used by the pod, the PVC has to updated with an
                                owner reference to the pod once the pod exists. Normally
                                this should not be necessary, but it may be useful when
                                manually reconstructing a broken cluster.

                                This field is read-only and no changes will be made by Kubernetes
                                to the PVC after it has been created.

                                Required, must not be nil.
                              properties:
                                metadata:
                                  description: |-
                                    May contain labels and annotations that will be copied into the PVC
                                    when creating it. No other fields are allowed and will be rejected during
                                    validation.
                                  type: object
                                spec:
                                  description: |-
                                    The specification for the PersistentVolumeClaim. The entire content is
                                    copied unchanged into the PVC that gets created from this
                                    template. The same fields as in a PersistentVolumeClaim
                                    are also valid here.
                                  properties:
                                    accessModes:
                                      description: |-
                                        accessModes contains the desired access modes the volume should have.
                                        More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#access-modes-1
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    dataSource:
                                      description: |-
                                        dataSource field can be used to specify either:
                                        * An existing VolumeSnapshot object (snapshot.storage.k8s.io/VolumeSnapshot)
                                        * An existing PVC (PersistentVolumeClaim)
                                        If the provisioner or an external controller can support the specified data source,
                                        it will create a new volume based on the contents of the specified data source.
                                        dataSource contents will be copied to dataSourceRef, and dataSourceRef contents will be
                                        copied to dataSource when dataSourceRef.namespace is not specified.
                                        If the namespace is specified, then dataSourceRef will not be copied to dataSource.
                                      properties:
                                        apiGroup:
                                          description: |-
                                            APIGroup is the group for the resource being referenced.
                                            If APIGroup is not specified, the specified Kind must be in the core API group.
                                            For any other third-party types, APIGroup is required.
                                          type: string
                                        kind:
                                          description: Kind is the type of resource
                                            being referenced
                                          type: string
                                        name:
                                          description: Name is the name of resource
                                            being referenced
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    dataSourceRef:
                                      description: |-
                                        dataSourceRef specifies the object from which to populate the volume with data, if a non-empty
                                        volume is desired. This may be any object from a non-empty API group (non
                                        core object) or a PersistentVolumeClaim object.
                                        When this field is specified, volume binding will only succeed if the type of
                                        the specified object matches some installed volume populator or dynamic
                                        provisioner.
                                        This field will replace the functionality of the dataSource field and as such
                                        if both fields are non-empty, they must have the same value. For backwards
                                        compatibility, when namespace isn't specified in dataSourceRef,
                                        both fields (dataSource and dataSourceRef) will be set to the same
                                        value automatically if one of them is empty and the other is non-empty.
                                        When namespace is specified in dataSourceRef,
                                        dataSource isn't set to the same value and must be empty.
                                        There are three important differences between dataSource and dataSourceRef:
                                        * While dataSource only allows two specific types of objects, dataSourceRef
                                          allows any non-core object, as well as PersistentVolumeClaim objects.
                                        * While dataSource ignores disallowed values (dropping them), dataSourceRef
                                          preserves all values, and generates an error if a disallowed value is
                                          specified.
                                        * While dataSource only allows local objects, dataSourceRef allows objects
                                          in any namespaces.
                                        (Alpha) Using the namespace field of dataSourceRef requires the CrossNamespaceVolumeDataSource feature gate to be enabled.
                                      properties:
                                        apiGroup:
                                          description: |-
                                            APIGroup is the group for the resource being referenced.
                                            If APIGroup is not specified, the specified Kind must be in the core API group.
                                            For any other third-party types, APIGroup is required.
                                          type: string
                                        kind:
                                          description: Kind is the type of resource
                                            being referenced
                                          type: string
                                        name:
                                          description: Name is the name of resource
                                            being referenced
                                          type: string
                                        namespace:
                                          description: |-
                                            Namespace is the namespace of resource being referenced
                                            Note that when a namespace is specified, a gateway.networking.k8s.io/ReferenceGrant object is required in the referent namespace to allow that namespace's owner to accept the reference. See the ReferenceGrant documentation for details.
                                            (Alpha) This field requires the CrossNamespaceVolumeDataSource feature gate to be enabled.
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      description: |-
                                        resources represents the minimum resources the volume should have.
                                        Users are allowed to specify resource requirements
                                        that are lower than previous value but must still be higher than capacity recorded in the
                                        status field of the claim.
                                        More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#resources
                                      properties:
                                        limits:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                            x-kubernetes-int-or-string: true
                                          description: |-
                                            Limits describes the maximum amount of compute resources allowed.
                                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                                          type: object
                                        requests:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                            x-kubernetes-int-or-string: true
                                          description: |-
                                            Requests describes the minimum amount of compute resources required.
                                            If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                                            otherwise to an implementation-defined value. Requests cannot exceed Limits.
                                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                                          type: object
                                      type: object
                                    selector:
                                      description: selector is a label query over
                                        volumes to consider for binding.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    storageClassName:
                                      description: |-
                                        storageClassName is the name of the StorageClass required by the claim.
                                        More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#class-1
                                      type: string
                                    volumeAttributesClassName:
                                      description: |-
                                        volumeAttributesClassName may be used to set the VolumeAttributesClass used by this claim.
                                        If specified, the CSI driver will create or update the volume with the attributes defined
                                        in the corresponding VolumeAttributesClass. This has a different purpose than storageClassName,
                                        it can be changed after the claim is created. An empty string or nil value indicates that no
                                        VolumeAttributesClass will be applied to the claim. If the claim enters an Infeasible error state,
                                        this field can be reset to its previous value (including nil) to cancel the modification.
                                        If the resource referred to by volumeAttributesClass does not exist, this PersistentVolumeClaim will be
                                        set to a Pending state, as reflected by the modifyVolumeStatus field, until such as a resource
                                        exists.
                                        More info: https://kubernetes.io/docs/concepts/storage/volume-attributes-classes/
                                      type: string
                                    volumeMode:
                                      description: |-
                                        volumeMode defines what type of volume is required by the claim.
                                        Value of Filesystem is implied when not included in claim spec.
                                      type: string
                                    volumeName:
                                      description: volumeName is the binding reference
                                        to the PersistentVolume backing this claim.
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          description: fc represents a Fibre Channel resource that
                            is attached to a kubelet's host machine and then exposed
                            to the pod.
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            lun:
                              description: 'lun is Optional: FC target lun number'
                              format: int32
                              type: integer
                            readOnly:
                              description: |-
                                readOnly is Optional: Defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            targetWWNs:
                              description: 'targetWWNs is Optional: FC target worldwide
                                names (WWNs)'
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            wwids:
                              description: |-
                                wwids Optional: FC volume world wide identifiers (wwids)
                                Either wwids or combination of targetWWNs and lun must be set, but not both simultaneously.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        flexVolume:
                          description: |-
                            flexVolume represents a generic volume resource that is
                            provisioned/attached using an exec based plugin.
                            Deprecated: FlexVolume is deprecated. Consider using a CSIDriver instead.
                          properties:
                            driver:
                              description: driver is the name of the driver to use
                                for this volume.
                              type: string
                            fsType:
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". The default filesystem depends on FlexVolume script.
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              description: 'options is Optional: this field holds
                                extra command options if any.'
                              type: object
                            readOnly:
                              description: |-
                                readOnly is Optional: defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            secretRef:
                              description: |-
                                secretRef is Optional: secretRef is reference to the secret object containing
                                sensitive information to pass to the plugin scripts. This may be
                                empty if no secret object is specified. If the secret object
                                contains more than one secret, all secrets are passed to the plugin
                                scripts.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - driver
                          type: object
                        flocker:
                          description: |-
                            flocker represents a Flocker volume attached to a kubelet's host machine. This depends on the Flocker control service being running.
                            Deprecated: Flocker is deprecated and the in-tree flocker type is no longer supported.
                          properties:
                            datasetName:
                              description: |-
                                datasetName is Name of the dataset stored as metadata -> name on the dataset for Flocker
                                should be considered as deprecated
                              type: string
                            datasetUUID:
                              description: datasetUUID is the UUID of the dataset.
                                This is unique identifier of a Flocker dataset
                              type: string
                          type: object
                        gcePersistentDisk:
                          description: |-
                            gcePersistentDisk represents a GCE Disk resource that is attached to a
                            kubelet's host machine and then exposed to the pod.
                            Deprecated: GCEPersistentDisk is deprecated. All operations for the in-tree
                            gcePersistentDisk type are redirected to the pd.csi.storage.gke.io CSI driver.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk
                          properties:
                            fsType:
                              description: |-
                                fsType is filesystem type of the volume that you want to mount.
                                Tip: Ensure that the filesystem type is supported by the host operating system.
                                Examples: "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk
                              type: string
                            partition:
                              description: |-
                                partition is the partition in the volume that you want to mount.
                                If omitted, the default is to mount by volume name.
                                Examples: For volume /dev/sda1, you specify the partition as "1".
                                Similarly, the volume partition for /dev/sda is "0" (or you can leave the property empty).
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk
                              format: int32
                              type: integer
                            pdName:
                              description: |-
                                pdName is unique name of the PD resource in GCE. Used to identify the disk in GCE.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk
                              type: string
                            readOnly:
                              description: |-
                                readOnly here will force the ReadOnly setting in VolumeMounts.
                                Defaults to false.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#gcepersistentdisk
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          description: |-
                            gitRepo represents a git repository at a particular revision.
                            Deprecated: GitRepo is deprecated. To provision a container with a git repo, mount an
                            EmptyDir into an InitContainer that clones the repo using git, then mount the EmptyDir
                            into the Pod's container.
                          properties:
                            directory:
                              description: |-
                                directory is the target directory name.
                                Must not contain or start with '..'.  If '.' is supplied, the volume directory will be the
                                git repository.  Otherwise, if specified, the volume will contain the git repository in
                                the subdirectory with the given name.
                              type: string
                            repository:
                              description: repository is the URL
                              type: string
                            revision:
                              description: revision is the commit hash for the specified
                                revision.
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          description: |-
                            glusterfs represents a Glusterfs mount on the host that shares a pod's lifetime.
                            Deprecated: Glusterfs is deprecated and the in-tree glusterfs type is no longer supported.
                          properties:
                            endpoints:
                              description: endpoints is the endpoint name that details
                                Glusterfs topology.
                              type: string
                            path:
                              description: |-
                                path is the Glusterfs volume path.
                                More info: https://examples.k8s.io/volumes/glusterfs/README.md#create-a-pod
                              type: string
                            readOnly:
                              description: |-
                                readOnly here will force the Glusterfs volume to be mounted with read-only permissions.
                                Defaults to false.
                                More info: https://examples.k8s.io/volumes/glusterfs/README.md#create-a-pod
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          description: |-
                            hostPath represents a pre-existing file or directory on the host
                            machine that is directly exposed to the container. This is generally
                            used for system agents or other privileged things that are allowed
                            to see the host machine. Most containers will NOT need this.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath
                          properties:
                            path:
                              description: |-
                                path of the directory on the host.
                                If the path is a symlink, it will follow the link to the real path.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath
                              type: string
                            type:
                              description: |-
                                type for HostPath Volume
                                Defaults to ""
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#hostpath
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          description: |-
                            image represents an OCI object (a container image or artifact) pulled and mounted on the kubelet's host machine.
                            The volume is resolved at pod startup depending on which PullPolicy value is provided:

                            - Always: the kubelet always attempts to pull the reference. Container creation will fail If the pull fails.
                            - Never: the kubelet never pulls the reference and only uses a local image or artifact. Container creation will fail if the reference isn't present.
                            - IfNotPresent: the kubelet pulls if the reference isn't already present on disk. Container creation will fail if the reference isn't present and the pull fails.

                            The volume gets re-resolved if the pod gets deleted and recreated, which means that new remote content will become available on pod recreation.
                            A failure to resolve or pull the image during pod startup will block containers from starting and may add significant latency. Failures will be retried using normal volume backoff and will be reported on the pod reason and message.
                            The types of objects that may be mounted by this volume are defined by the container runtime implementation on a host machine and at minimum must include all valid types supported by the container image field.
                            The OCI object gets mounted in a single directory (spec.containers[*].volumeMounts.mountPath) by merging the manifest layers in the same way as for container images.
                            The volume will be mounted read-only (ro).
                            Sub path mounts for containers are not supported (spec.containers[*].volumeMounts.subpath) before 1.33.
                            The field spec.securityContext.fsGroupChangePolicy has no effect on this volume type.
                          properties:
                            pullPolicy:
                              description: |-
                                Policy for pulling OCI objects. Possible values are:
                                Always: the kubelet always attempts to pull the reference. Container creation will fail If the pull fails.
                                Never: the kubelet never pulls the reference and only uses a local image or artifact. Container creation will fail if the reference isn't present.
                                IfNotPresent: the kubelet pulls if the reference isn't already present on disk. Container creation will fail if the reference isn't present and the pull fails.
                                Defaults to Always if :latest tag is specified, or IfNotPresent otherwise.
                              type: string
                            reference:
                              description: |-
                                Required: Image or artifact reference to be used.
                                Behaves in the same way as pod.spec.containers[*].image.
                                Pull secrets will be assembled in the same way as for the container image by looking up node credentials, SA image pull secrets, and pod spec image pull secrets.
                                More info: https://kubernetes.io/docs/concepts/containers/images
                                This field is optional to allow higher level config management to default or override
                                container images in workload controllers like Deployments and StatefulSets.
                              type: string
                          type: object
                        iscsi:
                          description: |-
                            iscsi represents an ISCSI Disk resource that is attached to a
                            kubelet's host machine and then exposed to the pod.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes/#iscsi
                          properties:
                            chapAuthDiscovery:
                              description: chapAuthDiscovery defines whether support
                                iSCSI Discovery CHAP authentication
                              type: boolean
                            chapAuthSession:
                              description: chapAuthSession defines whether support
                                iSCSI Session CHAP authentication
                              type: boolean
                            fsType:
                              description: |-
                                fsType is the filesystem type of the volume that you want to mount.
                                Tip: Ensure that the filesystem type is supported by the host operating system.
                                Examples: "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#iscsi
                              type: string
                            initiatorName:
                              description: |-
                                initiatorName is the custom iSCSI Initiator Name.
                                If initiatorName is specified with iscsiInterface simultaneously, new iSCSI interface
                                <target portal>:<volume name> will be created for the connection.
                              type: string
                            iqn:
                              description: iqn is the target iSCSI Qualified Name.
                              type: string
                            iscsiInterface:
                              default: default
                              description: |-
                                iscsiInterface is the interface Name that uses an iSCSI transport.
                                Defaults to 'default' (tcp).
                              type: string
                            lun:
                              description: lun represents iSCSI Target Lun number.
                              format: int32
                              type: integer
                            portals:
                              description: |-
                                portals is the iSCSI Target Portal List. The portal is either an IP or ip_addr:port if the port
                                is other than default (typically TCP ports 860 and 3260).
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            readOnly:
                              description: |-
                                readOnly here will force the ReadOnly setting in VolumeMounts.
                                Defaults to false.
                              type: boolean
                            secretRef:
                              description: secretRef is the CHAP Secret for iSCSI
                                target and initiator authentication
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            targetPortal:
                              description: |-
                                targetPortal is iSCSI Target Portal. The Portal is either an IP or ip_addr:port if the port
                                is other than default (typically TCP ports 860 and 3260).
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          description: |-
                            name of the volume.
                            Must be a DNS_LABEL and unique within the pod.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        nfs:
                          description: |-
                            nfs represents an NFS mount on the host that shares a pod's lifetime
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs
                          properties:
                            path:
                              description: |-
                                path that is exported by the NFS server.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs
                              type: string
                            readOnly:
                              description: |-
                                readOnly here will force the NFS export to be mounted with read-only permissions.
                                Defaults to false.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs
                              type: boolean
                            server:
                              description: |-
                                server is the hostname or IP address of the NFS server.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#nfs
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          description: |-
                            persistentVolumeClaimVolumeSource represents a reference to a
                            PersistentVolumeClaim in the same namespace.
                            More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#persistentvolumeclaims
                          properties:
                            claimName:
                              description: |-
                                claimName is the name of a PersistentVolumeClaim in the same namespace as the pod using this volume.
                                More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#persistentvolumeclaims
                              type: string
                            readOnly:
                              description: |-
                                readOnly Will force the ReadOnly setting in VolumeMounts.
                                Default false.
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          description: |-
                            photonPersistentDisk represents a PhotonController persistent disk attached and mounted on kubelets host machine.
                            Deprecated: PhotonPersistentDisk is deprecated and the in-tree photonPersistentDisk type is no longer supported.
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            pdID:
                              description: pdID is the ID that identifies Photon Controller
                                persistent disk
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          description: |-
                            portworxVolume represents a portworx volume attached and mounted on kubelets host machine.
                            Deprecated: PortworxVolume is deprecated. All operations for the in-tree portworxVolume type
                            are redirected to the pxd.portworx.com CSI driver.
                          properties:
                            fsType:
                              description: |-
                                fSType represents the filesystem type to mount
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            readOnly:
                              description: |-
                                readOnly defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            volumeID:
                              description: volumeID uniquely identifies a Portworx
                                volume
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          description: projected items for all in one resources secrets,
                            configmaps, and downward API
                          properties:
                            defaultMode:
                              description: |-
                                defaultMode are the mode bits used to set permissions on created files by default.
                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                Directories within the path are not affected by this setting.
                                This might be in conflict with other options that affect the file
                                mode, like fsGroup, and the result can be other mode bits set.
                              format: int32
                              type: integer
                            defaultUser:
                              description: |-
                                defaultUser is Optional: The owner UID of the created files by default.
                                The defaultUser field is only used as a fallback when the item-level user field is unset.
                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                              format: int64
                              type: integer
                            sources:
                              description: |-
                                sources is the list of volume projections. Each entry in this list
                                handles one source.
                              items:
                                description: |-
                                  Projection that may be projected along with other supported volume types.
                                  Exactly one of these fields must be set.
                                properties:
                                  clusterTrustBundle:
                                    description: |-
                                      ClusterTrustBundle allows a pod to access the `.spec.trustBundle` field
                                      of ClusterTrustBundle objects in an auto-updating file.

                                      Alpha, gated by the ClusterTrustBundleProjection feature gate.

                                      ClusterTrustBundle objects can either be selected by name, or by the
                                      combination of signer name and a label selector.

                                      Kubelet performs aggressive normalization of the PEM contents written
                                      into the pod filesystem.  Esoteric PEM features such as inter-block
                                      comments and block headers are stripped.  Certificates are deduplicated.
                                      The ordering of certificates within the file is arbitrary, and Kubelet
                                      may change the order over time.
                                    properties:
                                      labelSelector:
                                        description: |-
                                          Select all ClusterTrustBundles that match this label selector.  Only has
                                          effect if signerName is set.  Mutually-exclusive with name.  If unset,
                                          interpreted as "match nothing".  If set but empty, interpreted as "match
                                          everything".
                                        properties:
                                          matchExpressions:
                                            description: matchExpressions is a list
                                              of label selector requirements. The
                                              requirements are ANDed.
                                            items:
                                              description: |-
                                                A label selector requirement is a selector that contains values, a key, and an operator that
                                                relates the key and values.
                                              properties:
                                                key:
                                                  description: key is the label key
                                                    that the selector applies to.
                                                  type: string
                                                operator:
                                                  description: |-
                                                    operator represents a key's relationship to a set of values.
                                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                                  type: string
                                                values:
                                                  description: |-
                                                    values is an array of string values. If the operator is In or NotIn,
                                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                    the values array must be empty. This array is replaced during a strategic
                                                    merge patch.
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            description: |-
                                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      name:
                                        description: |-
                                          Select a single ClusterTrustBundle by object name.  Mutually-exclusive
                                          with signerName and labelSelector.
                                        type: string
                                      optional:
                                        description: |-
                                          If true, don't block pod startup if the referenced ClusterTrustBundle(s)
                                          aren't available.  If using name, then the named ClusterTrustBundle is
                                          allowed not to exist.  If using signerName, then the combination of
                                          signerName and labelSelector is allowed to match zero
                                          ClusterTrustBundles.
                                        type: boolean
                                      path:
                                        description: Relative path from the volume
                                          root to write the bundle.
                                        type: string
                                      signerName:
                                        description: |-
                                          Select all ClusterTrustBundles that match this signer name.
                                          Mutually-exclusive with name.  The contents of all selected
                                          ClusterTrustBundles will be unified and deduplicated.
                                        type: string
                                      user:
                                        description: |-
                                          user is Optional: The owner UID of the created file.
                                          If specified, the item-level user field takes precedence over defaultUser.
                                          (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                        format: int64
                                        type: integer
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    description: configMap information about the configMap
                                      data to project
                                    properties:
                                      items:
                                        description: |-
                                          items if unspecified, each key-value pair in the Data field of the referenced
                                          ConfigMap will be projected into the volume as a file whose name is the
                                          key and content is the value. If specified, the listed keys will be
                                          projected into the specified paths, and unlisted keys will not be
                                          present. If a key is specified which is not present in the ConfigMap,
                                          the volume setup will error unless it is marked optional. Paths must be
                                          relative and may not contain the '..' path or start with '..'.
                                        items:
                                          description: Maps a string key to a path
                                            within a volume.
                                          properties:
                                            key:
                                              description: key is the key to project.
                                              type: string
                                            mode:
                                              description: |-
                                                mode is Optional: mode bits used to set permissions on this file.
                                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                                If not specified, the volume defaultMode will be used.
                                                This might be in conflict with other options that affect the file
                                                mode, like fsGroup, and the result can be other mode bits set.
                                              format: int32
                                              type: integer
                                            path:
                                              description: |-
                                                path is the relative path of the file to map the key to.
                                                May not be an absolute path.
                                                May not contain the path element '..'.
                                                May not start with the string '..'.
                                              type: string
                                            user:
                                              description: |-
                                                user is Optional: The owner UID of the created file.
                                                If specified, the item-level user field takes precedence over defaultUser.
                                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                              format: int64
                                              type: integer
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      name:
                                        default: ""
                                        description: |-
                                          Name of the referent.
                                          This field is effectively required, but due to backwards compatibility is
                                          allowed to be empty. Instances of this type with an empty value here are
                                          almost certainly wrong.
                                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                        type: string
                                      optional:
                                        description: optional specify whether the
                                          ConfigMap or its keys must be defined
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  downwardAPI:
                                    description: downwardAPI information about the
                                      downwardAPI data to project
                                    properties:
                                      items:
                                        description: Items is a list of DownwardAPIVolume
                                          file
                                        items:
                                          description: DownwardAPIVolumeFile represents
                                            information to create the file containing
                                            the pod field
                                          properties:
                                            fieldRef:
                                              description: 'Required: Selects a field
                                                of the pod: only annotations, labels,
                                                name, namespace and uid are supported.'
                                              properties:
                                                apiVersion:
                                                  description: Version of the schema
                                                    the FieldPath is written in terms
                                                    of, defaults to "v1".
                                                  type: string
                                                fieldPath:
                                                  description: Path of the field to
                                                    select in the specified API version.
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            mode:
                                              description: |-
                                                Optional: mode bits used to set permissions on this file, must be an octal value
                                                between 0000 and 0777 or a decimal value between 0 and 511.
                                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                                If not specified, the volume defaultMode will be used.
                                                This might be in conflict with other options that affect the file
                                                mode, like fsGroup, and the result can be other mode bits set.
                                              format: int32
                                              type: integer
                                            path:
                                              description: 'Required: Path is  the
                                                relative path name of the file to
                                                be created. Must not be absolute or
                                                contain the ''..'' path. Must be utf-8
                                                encoded. The first item of the relative
                                                path must not start with ''..'''
                                              type: string
                                            resourceFieldRef:
                                              description: |-
                                                Selects a resource of the container: only resources limits and requests
                                                (limits.cpu, limits.memory, requests.cpu and requests.memory) are currently supported.
                                              properties:
                                                containerName:
                                                  description: 'Container name: required
                                                    for volumes, optional for env
                                                    vars'
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  description: Specifies the output
                                                    format of the exposed resources,
                                                    defaults to "1"
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  description: 'Required: resource
                                                    to select'
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            user:
                                              description: |-
                                                user is Optional: The owner UID of the created file.
                                                If specified, the item-level user field takes precedence over defaultUser.
                                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                              format: int64
                                              type: integer
                                          required:
                                          - path
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  podCertificate:
                                    description: |-
                                      Projects an auto-rotating credential bundle (private key and certificate
                                      chain) that the pod can use either as a TLS client or server.

                                      Kubelet generates a private key and uses it to send a
                                      PodCertificateRequest to the named signer.  Once the signer approves the
                                      request and issues a certificate chain, Kubelet writes the key and
                                      certificate chain to the pod filesystem.  The pod does not start until
                                      certificates have been issued for each podCertificate projected volume
                                      source in its spec.

                                      Kubelet will begin trying to rotate the certificate at the time indicated
                                      by the signer using the PodCertificateRequest.Status.BeginRefreshAt
                                      timestamp.

                                      Kubelet can write a single file, indicated by the credentialBundlePath
                                      field, or separate files, indicated by the keyPath and
                                      certificateChainPath fields.

                                      The credential bundle is a single file in PEM format.  The first PEM
                                      entry is the private key (in PKCS#8 format), and the remaining PEM
                                      entries are the certificate chain issued by the signer (typically,
                                      signers will return their certificate chain in leaf-to-root order).

                                      Prefer using the credential bundle format, since your application code
                                      can read it atomically.  If you use keyPath and certificateChainPath,
                                      your application must make two separate file reads. If these coincide
                                      with a certificate rotation, it is possible that the private key and leaf
                                      certificate you read may not correspond to each other.  Your application
                                      will need to check for this condition, and re-read until they are
                                      consistent.

                                      The named signer controls chooses the format of the certificate it
                                      issues; consult the signer implementation's documentation to learn how to
                                      use the certificates it issues.
                                    properties:
                                      certificateChainPath:
                                        description: |-
                                          Write the certificate chain at this path in the projected volume.

                                          Most applications should use credentialBundlePath.  When using keyPath
                                          and certificateChainPath, your application needs to check that the key
                                          and leaf certificate are consistent, because it is possible to read the
                                          files mid-rotation.
                                        type: string
                                      credentialBundlePath:
                                        description: |-
                                          Write the credential bundle at this path in the projected volume.

                                          The credential bundle is a single file that contains multiple PEM blocks.
                                          The first PEM block is a PRIVATE KEY block, containing a PKCS#8 private
                                          key.

                                          The remaining blocks are CERTIFICATE blocks, containing the issued
                                          certificate chain from the signer (leaf and any intermediates).

                                          Using credentialBundlePath lets your Pod's application code make a single
                                          atomic read that retrieves a consistent key and certificate chain.  If you
                                          project them to separate files, your application code will need to
                                          additionally check that the leaf certificate was issued to the key.
                                        type: string
                                      keyPath:
                                        description: |-
                                          Write the key at this path in the projected volume.

                                          Most applications should use credentialBundlePath.  When using keyPath
                                          and certificateChainPath, your application needs to check that the key
                                          and leaf certificate are consistent, because it is possible to read the
                                          files mid-rotation.
                                        type: string
                                      keyType:
                                        description: |-
                                          The type of keypair Kubelet will generate for the pod.

                                          Valid values are "RSA3072", "RSA4096", "ECDSAP256", "ECDSAP384",
                                          "ECDSAP521", and "ED25519".
                                        type: string
                                      maxExpirationSeconds:
                                        description: |-
                                          maxExpirationSeconds is the maximum lifetime permitted for the
                                          certificate.

                                          Kubelet copies this value verbatim into the PodCertificateRequests it
                                          generates for this projection.

                                          If omitted, kube-apiserver will set it to 86400(24 hours). kube-apiserver
                                          will reject values shorter than 3600 (1 hour).  The maximum allowable
                                          value is 7862400 (91 days).

                                          The signer implementation is then free to issue a certificate with any
                                          lifetime *shorter* than MaxExpirationSeconds, but no shorter than 3600
                                          seconds (1 hour).  This constraint is enforced by kube-apiserver.
                                          `kubernetes.io` signers will never issue certificates with a lifetime
                                          longer than 24 hours.
                                        format: int32
                                        type: integer
                                      signerName:
                                        description: Kubelet's generated CSRs will
                                          be addressed to this signer.
                                        type: string
                                      user:
                                        description: |-
                                          user is Optional: The owner UID of the created file.
                                          If specified, the item-level user field takes precedence over defaultUser.
                                          (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                        format: int64
                                        type: integer
                                      userAnnotations:
                                        additionalProperties:
                                          type: string
                                        description: |-
                                          userAnnotations allow pod authors to pass additional information to
                                          the signer implementation.  Kubernetes does not restrict or validate this
                                          metadata in any way.

                                          These values are copied verbatim into the `spec.unverifiedUserAnnotations` field of
                                          the PodCertificateRequest objects that Kubelet creates.

                                          Entries are subject to the same validation as object metadata annotations,
                                          with the addition that all keys must be domain-prefixed. No restrictions
                                          are placed on values, except an overall size limitation on the entire field.

                                          Signers should document the keys and values they support. Signers should
                                          deny requests that contain keys they do not recognize.
                                        type: object
                                    required:
                                    - keyType
                                    - signerName
                                    type: object
                                  secret:
                                    description: secret information about the secret
                                      data to project
                                    properties:
                                      items:
                                        description: |-
                                          items if unspecified, each key-value pair in the Data field of the referenced
                                          Secret will be projected into the volume as a file whose name is the
                                          key and content is the value. If specified, the listed keys will be
                                          projected into the specified paths, and unlisted keys will not be
                                          present. If a key is specified which is not present in the Secret,
                                          the volume setup will error unless it is marked optional. Paths must be
                                          relative and may not contain the '..' path or start with '..'.
                                        items:
                                          description: Maps a string key to a path
                                            within a volume.
                                          properties:
                                            key:
                                              description: key is the key to project.
                                              type: string
                                            mode:
                                              description: |-
                                                mode is Optional: mode bits used to set permissions on this file.
                                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                                YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                                If not specified, the volume defaultMode will be used.
                                                This might be in conflict with other options that affect the file
                                                mode, like fsGroup, and the result can be other mode bits set.
                                              format: int32
                                              type: integer
                                            path:
                                              description: |-
                                                path is the relative path of the file to map the key to.
                                                May not be an absolute path.
                                                May not contain the path element '..'.
                                                May not start with the string '..'.
                                              type: string
                                            user:
                                              description: |-
                                                user is Optional: The owner UID of the created file.
                                                If specified, the item-level user field takes precedence over defaultUser.
                                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                              format: int64
                                              type: integer
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      name:
                                        default: ""
                                        description: |-
                                          Name of the referent.
                                          This field is effectively required, but due to backwards compatibility is
                                          allowed to be empty. Instances of this type with an empty value here are
                                          almost certainly wrong.
                                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                        type: string
                                      optional:
                                        description: optional field specify whether
                                          the Secret or its key must be defined
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  serviceAccountToken:
                                    description: serviceAccountToken is information
                                      about the serviceAccountToken data to project
                                    properties:
                                      audience:
                                        description: |-
                                          audience is the intended audience of the token. A recipient of a token
                                          must identify itself with an identifier specified in the audience of the
                                          token, and otherwise should reject the token. The audience defaults to the
                                          identifier of the apiserver.
                                        type: string
                                      expirationSeconds:
                                        description: |-
                                          expirationSeconds is the requested duration of validity of the service
                                          account token. As the token approaches expiration, the kubelet volume
                                          plugin will proactively rotate the service account token. The kubelet will
                                          start trying to rotate the token if the token is older than 80 percent of
                                          its time to live or if the token is older than 24 hours.Defaults to 1 hour
                                          and must be at least 10 minutes.
                                        format: int64
                                        type: integer
                                      path:
                                        description: |-
                                          path is the path relative to the mount point of the file to project the
                                          token into.
                                        type: string
                                      user:
                                        description: |-
                                          user is Optional: The owner UID of the created file.
                                          If specified, the item-level user field takes precedence over defaultUser.
                                          (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                        format: int64
                                        type: integer
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        quobyte:
                          description: |-
                            quobyte represents a Quobyte mount on the host that shares a pod's lifetime.
                            Deprecated: Quobyte is deprecated and the in-tree quobyte type is no longer supported.
                          properties:
                            group:
                              description: |-
                                group to map volume access to
                                Default is no group
                              type: string
                            readOnly:
                              description: |-
                                readOnly here will force the Quobyte volume to be mounted with read-only permissions.
                                Defaults to false.
                              type: boolean
                            registry:
                              description: |-
                                registry represents a single or multiple Quobyte Registry services
                                specified as a string as host:port pair (multiple entries are separated with commas)
                                which acts as the central registry for volumes
                              type: string
                            tenant:
                              description: |-
                                tenant owning the given Quobyte volume in the Backend
                                Used with dynamically provisioned Quobyte volumes, value is set by the plugin
                              type: string
                            user:
                              description: |-
                                user to map volume access to
                                Defaults to serivceaccount user
                              type: string
                            volume:
                              description: volume is a string that references an already
                                created Quobyte volume by name.
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          description: |-
                            rbd represents a Rados Block Device mount on the host that shares a pod's lifetime.
                            Deprecated: RBD is deprecated and the in-tree rbd type is no longer supported.
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type of the volume that you want to mount.
                                Tip: Ensure that the filesystem type is supported by the host operating system.
                                Examples: "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#rbd
                              type: string
                            image:
                              description: |-
                                image is the rados image name.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              type: string
                            keyring:
                              default: /etc/ceph/keyring
                              description: |-
                                keyring is the path to key ring for RBDUser.
                                Default is /etc/ceph/keyring.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              type: string
                            monitors:
                              description: |-
                                monitors is a collection of Ceph monitors.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            pool:
                              default: rbd
                              description: |-
                                pool is the rados pool name.
                                Default is rbd.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              type: string
                            readOnly:
                              description: |-
                                readOnly here will force the ReadOnly setting in VolumeMounts.
                                Defaults to false.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              type: boolean
                            secretRef:
                              description: |-
                                secretRef is name of the authentication secret for RBDUser. If provided
                                overrides keyring.
                                Default is nil.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            user:
                              default: admin
                              description: |-
                                user is the rados user name.
                                Default is admin.
                                More info: https://examples.k8s.io/volumes/rbd/README.md#how-to-use-it
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          description: |-
                            scaleIO represents a ScaleIO persistent volume attached and mounted on Kubernetes nodes.
                            Deprecated: ScaleIO is deprecated and the in-tree scaleIO type is no longer supported.
                          properties:
                            fsType:
                              default: xfs
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs".
                                Default is "xfs".
                              type: string
                            gateway:
                              description: gateway is the host address of the ScaleIO
                                API Gateway.
                              type: string
                            protectionDomain:
                              description: protectionDomain is the name of the ScaleIO
                                Protection Domain for the configured storage.
                              type: string
                            readOnly:
                              description: |-
                                readOnly Defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            secretRef:
                              description: |-
                                secretRef references to the secret for ScaleIO user and other
                                sensitive information. If this is not provided, Login operation will fail.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            sslEnabled:
                              description: sslEnabled Flag enable/disable SSL communication
                                with Gateway, default false
                              type: boolean
                            storageMode:
                              default: ThinProvisioned
                              description: |-
                                storageMode indicates whether the storage for a volume should be ThickProvisioned or ThinProvisioned.
                                Default is ThinProvisioned.
                              type: string
                            storagePool:
                              description: storagePool is the ScaleIO Storage Pool
                                associated with the protection domain.
                              type: string
                            system:
                              description: system is the name of the storage system
                                as configured in ScaleIO.
                              type: string
                            volumeName:
                              description: |-
                                volumeName is the name of a volume already created in the ScaleIO system
                                that is associated with this volume source.
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          description: |-
                            secret represents a secret that should populate this volume.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#secret
                          properties:
                            defaultMode:
                              description: |-
                                defaultMode is Optional: mode bits used to set permissions on created files by default.
                                Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                YAML accepts both octal and decimal values, JSON requires decimal values
                                for mode bits. Defaults to 0644.
                                Directories within the path are not affected by this setting.
                                This might be in conflict with other options that affect the file
                                mode, like fsGroup, and the result can be other mode bits set.
                              format: int32
                              type: integer
                            defaultUser:
                              description: |-
                                defaultUser is Optional: The owner UID of the created files by default.
                                The defaultUser field is only used as a fallback when the item-level user field is unset.
                                (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                              format: int64
                              type: integer
                            items:
                              description: |-
                                items If unspecified, each key-value pair in the Data field of the referenced
                                Secret will be projected into the volume as a file whose name is the
                                key and content is the value. If specified, the listed keys will be
                                projected into the specified paths, and unlisted keys will not be
                                present. If a key is specified which is not present in the Secret,
                                the volume setup will error unless it is marked optional. Paths must be
                                relative and may not contain the '..' path or start with '..'.
                              items:
                                description: Maps a string key to a path within a
                                  volume.
                                properties:
                                  key:
                                    description: key is the key to project.
                                    type: string
                                  mode:
                                    description: |-
                                      mode is Optional: mode bits used to set permissions on this file.
                                      Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                      YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                      If not specified, the volume defaultMode will be used.
                                      This might be in conflict with other options that affect the file
                                      mode, like fsGroup, and the result can be other mode bits set.
                                    format: int32
                                    type: integer
                                  path:
                                    description: |-
                                      path is the relative path of the file to map the key to.
                                      May not be an absolute path.
                                      May not contain the path element '..'.
                                      May not start with the string '..'.
                                    type: string
                                  user:
                                    description: |-
                                      user is Optional: The owner UID of the created file.
                                      If specified, the item-level user field takes precedence over defaultUser.
                                      (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                    format: int64
                                    type: integer
                                required:
                                - key
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            optional:
                              description: optional field specify whether the Secret
                                or its keys must be defined
                              type: boolean
                            secretName:
                              description: |-
                                secretName is the name of the secret in the pod's namespace to use.
                                More info: https://kubernetes.io/docs/concepts/storage/volumes#secret
                              type: string
                          type: object
                        storageos:
                          description: |-
                            storageOS represents a StorageOS volume attached and mounted on Kubernetes nodes.
                            Deprecated: StorageOS is deprecated and the in-tree storageos type is no longer supported.
                          properties:
                            fsType:
                              description: |-
                                fsType is the filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            readOnly:
                              description: |-
                                readOnly defaults to false (read/write). ReadOnly here will force
                                the ReadOnly setting in VolumeMounts.
                              type: boolean
                            secretRef:
                              description: |-
                                secretRef specifies the secret to use for obtaining the StorageOS API
                                credentials.  If not specified, default values will be attempted.
                              properties:
                                name:
                                  default: ""
                                  description: |-
                                    Name of the referent.
                                    This field is effectively required, but due to backwards compatibility is
                                    allowed to be empty. Instances of this type with an empty value here are
                                    almost certainly wrong.
                                    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            volumeName:
                              description: |-
                                volumeName is the human-readable name of the StorageOS volume.  Volume
                                names are only unique within a namespace.
                              type: string
                            volumeNamespace:
                              description: |-
                                volumeNamespace specifies the scope of the volume within StorageOS.  If no
                                namespace is specified then the Pod's namespace will be used.  This allows the
                                Kubernetes name scoping to be mirrored within StorageOS for tighter integration.
                                Set VolumeName to any name to override the default behaviour.
                                Set to "default" if you are not using namespaces within StorageOS.
                                Namespaces that do not pre-exist within StorageOS will be created.
                              type: string
                          type: object
                        vsphereVolume:
                          description: |-
                            vsphereVolume represents a vSphere volume attached and mounted on kubelets host machine.
                            Deprecated: VsphereVolume is deprecated. All operations for the in-tree vsphereVolume type
                            are redirected to the csi.vsphere.vmware.com CSI driver.
                          properties:
                            fsType:
                              description: |-
                                fsType is filesystem type to mount.
                                Must be a filesystem type supported by the host operating system.
                                Ex. "ext4", "xfs", "ntfs". Implicitly inferred to be "ext4" if unspecified.
                              type: string
                            storagePolicyID:
                              description: storagePolicyID is the storage Policy Based
                                Management (SPBM) profile ID associated with the StoragePolicyName.
                              type: string
                            storagePolicyName:
                              description: storagePolicyName is the storage Policy
                                Based Management (SPBM) profile name.
                              type: string
                            volumePath:
                              description: volumePath is the path that identifies
                                vSphere volume vmdk
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              prompt:
                description: prompt is the task for the agent, up to 128 KiB. It is
                  passed exactly as written, and nothing in it is expanded.
                maxLength: 131072
                type: string
                x-kubernetes-validations:
                - message: 'is over the limit of 128 KiB: use promptFrom'
                  rule: size(bytes(self)) <= 131072
                - message: must not be blank
                  rule: self.trim() != ''
              promptFrom:
                description: promptFrom reads the task from a ConfigMap or a Secret,
                  instead of prompt. A prompt from a Secret is not logged.
                properties:
                  configMapKeyRef:
                    description: configMapKeyRef reads the file from a ConfigMap's
                      data or binaryData.
                    properties:
                      key:
                        description: key is the key in the object's data.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be a key of a Secret or a ConfigMap, in letters,
                            digits, hyphens, underscores and dots
                          rule: self.matches('^[-._a-zA-Z0-9]+$')
                      name:
                        description: name is the object's name.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be the name of an object in this namespace,
                            in lower-case letters, digits, hyphens and dots
                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    required:
                    - key
                    - name
                    type: object
                  secretKeyRef:
                    description: secretKeyRef reads the file from a Secret.
                    properties:
                      key:
                        description: key is the key in the object's data.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be a key of a Secret or a ConfigMap, in letters,
                            digits, hyphens, underscores and dots
                          rule: self.matches('^[-._a-zA-Z0-9]+$')
                      name:
                        description: name is the object's name.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be the name of an object in this namespace,
                            in lower-case letters, digits, hyphens and dots
                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    required:
                    - key
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: exactly one of the fields in [configMapKeyRef secretKeyRef]
                    must be set
                  rule: (has(self.configMapKeyRef)?1:0)+(has(self.secretKeyRef)?1:0)
                    == 1
              protectedPaths:
                description: |-
                  protectedPaths are gitignore patterns for files that the work may not change, if it is to be pushed or verified.
                  They are added to the built-in patterns for CI definitions and to the template's patterns. !PATTERN lifts a
                  protection, and an empty list drops the template's patterns. A locked template allows neither.
                items:
                  maxLength: 512
                  type: string
                  x-kubernetes-validations:
                  - message: is over the limit of 512 bytes
                    rule: size(bytes(self)) <= 512
                  - message: must be one gitignore pattern, such as tests/ or !.github/workflows/docs.yml,
                      and not a blank line or a comment
                    rule: '!self.matches(''^!? *$|^#|[[:cntrl:]]'')'
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              repositories:
                description: |-
                  repositories are git repositories to check out before the agent starts. With one repository, the checkout is the
                  work directory. With several, each is a subdirectory of it. agentrun fetches and pushes from outside the sandbox,
                  so network does not need to allow their hosts. The list replaces the template's, unless the template's allowOverrides
                  lists repositories.ref or repositories.thread: an entry then names one of the template's by its URL.
                items:
                  description: Repository is a git repository that a run works on.
                  properties:
                    depth:
                      description: |-
                        depth is how many commits of ref's history are fetched. More are fetched if a merge needs them. By default the
                        whole history of ref and of the default branch is fetched.
                      format: int32
                      maximum: 1000000
                      minimum: 1
                      type: integer
                    forge:
                      description: |-
                        forge is the kind of service that hosts the repository: GitHub, GitLab or Gitea. thread and push.pullRequest need
                        it, unless the host is github.com or gitlab.com.
                      enum:
                      - GitHub
                      - GitLab
                      - Gitea
                      type: string
                    push:
                      description: |-
                        push sends the agent's commits and edits to a branch. Write {} to use the defaults. Without it nothing is pushed,
                        and `kubectl agentrun diff` shows the changes.
                      properties:
                        author:
                          description: author is the author of that commit, as "Name
                            <address>". Defaults to agentrun.
                          maxLength: 256
                          type: string
                          x-kubernetes-validations:
                          - message: must have the form Name <address>
                            rule: self.matches('^[^<>]+<[^<>]+>[[:space:]]*$')
                        branch:
                          description: |-
                            branch is the branch to push to. Defaults to agent/RUN-NAME/ID or, if thread is a pull request, to its branch. A
                            continued run keeps the earlier run's default branch name.
                          maxLength: 255
                          type: string
                          x-kubernetes-validations:
                          - message: must be a branch's own name, such as fix/parser
                            rule: self.matches(r'^[^-\s]\S*$') && !self.startsWith('refs/')
                        coAuthor:
                          description: coAuthor adds a Co-authored-by trailer to that
                            commit. Write it as "Name <address>".
                          maxLength: 256
                          type: string
                          x-kubernetes-validations:
                          - message: must have the form Name <address>
                            rule: self.matches('^[^<>]+<[^<>]+>[[:space:]]*$')
                        commitMessage:
                          description: |-
                            commitMessage is the message of the commit for the edits that the agent left uncommitted. Defaults to the agent's
                            summary of its work.
                          maxLength: 8192
                          type: string
                        pullRequest:
                          description: pullRequest opens a pull request from the branch,
                            or updates the one that is open. Write {} to use the defaults.
                          properties:
                            base:
                              description: |-
                                base is the branch to merge into. Defaults to ref if that is a branch other than push.branch, and otherwise to the
                                repository's default branch.
                              maxLength: 255
                              type: string
                              x-kubernetes-validations:
                              - message: must be a branch's own name, such as main
                                rule: self.matches(r'^[^-\s]\S*$') && !self.startsWith('refs/')
                            draft:
                              description: draft opens the pull request as a draft.
                                Work that has failed spec.verify is always a draft.
                              type: boolean
                            labels:
                              description: labels are added to the pull request. A
                                label that the repository lacks is reported in status.message.
                              items:
                                maxLength: 255
                                minLength: 1
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            reviewers:
                              description: reviewers are the user names of those who
                                are asked for a review. An unknown one is reported
                                in status.message.
                              items:
                                maxLength: 255
                                minLength: 1
                                type: string
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            title:
                              description: title is one line of up to 255 bytes. Defaults
                                to the agent's summary of its work.
                              maxLength: 255
                              type: string
                              x-kubernetes-validations:
                              - message: must be one line of up to 255 bytes
                                rule: '!self.matches(''[[:cntrl:]]'') && size(bytes(self))
                                  <= 255'
                          type: object
                        when:
                          description: |-
                            when is OnSuccess or Always. Always also pushes after a failure, a timeout or a cancellation. Defaults to
                            OnSuccess.
                          enum:
                          - OnSuccess
                          - Always
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .pullRequest.base
                        message: must differ from branch, because a pull request goes
                          from one branch to another
                        rule: '!has(self.branch) || !has(self.pullRequest) || !has(self.pullRequest.base)
                          || self.branch != self.pullRequest.base'
                    ref:
                      description: |-
                        ref is what to check out: a branch, a tag, a commit or a full name such as refs/pull/7/head. Defaults to the
                        repository's default branch.
                      maxLength: 255
                      type: string
                      x-kubernetes-validations:
                      - message: must be a branch, a tag, a commit or a name such
                          as refs/pull/7/head
                        rule: self.matches(r'^[^-\s]\S*$')
                    secretRef:
                      description: |-
                        secretRef names a Secret with the same key names as a Flux GitRepository. For HTTPS these are username and
                        password, or bearerToken, and ca.crt for a private certificate authority. For SSH they are identity and
                        known_hosts. For a GitHub App they are githubAppID, githubAppInstallationID and githubAppPrivateKey. If the Secret
                        has a signingKey, which is an SSH private key, every pushed commit is signed with it. The Secret is read at each
                        use, and the agent cannot read it.
                      properties:
                        name:
                          description: name is the object's name.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - message: must be the name of an object in this namespace,
                              in lower-case letters, digits, hyphens and dots
                            rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                      required:
                      - name
                      type: object
                    thread:
                      description: |-
                        thread names an issue or a pull request of this repository, whose discussion the agent is given. For a pull
                        request, ref defaults to its head and push.branch to its branch.
                      properties:
                        kind:
                          description: kind is Issue or MergeRequest. Only GitLab
                            needs it, because it numbers the two separately.
                          enum:
                          - Issue
                          - MergeRequest
                          type: string
                        number:
                          description: number is the number of the issue or the pull
                            request.
                          format: int64
                          minimum: 1
                          type: integer
                        reply:
                          description: reply posts the run's ending in the thread,
                            as one comment. A later attempt updates that comment.
                          type: boolean
                      required:
                      - number
                      type: object
                    url:
                      description: |-
                        url is https://HOST/PATH, http://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH. It may include a user name,
                        but no password or token. When URLs are compared, a trailing .git or slash and the host's letter case are ignored.
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be https://HOST/PATH, ssh://USER@HOST/PATH
                          or USER@HOST:PATH, with no token or password: put that in
                          secretRef'
                        rule: self.matches(r'^(https?://([^/@:\s]+@)?[^/@\s]+/|ssh://(\w[\w.-]*@)?[\w\[][^/@\s]*/|\w[\w.-]*@\w[\w.-]*:[^:\s])\S*$')
                  required:
                  - url
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              retries:
                description: |-
                  retries is how many times the run may start again after a disruption, such as an eviction. No other failure is
                  retried. timeout, maxTurns, maxTokens and maxCostUSD apply to all attempts together. On a workspace, a new attempt
                  keeps the files and the conversation. Defaults to 0.
                format: int32
                maximum: 10
                minimum: 0
                type: integer
              runtime:
                description: |-
                  runtime is the coding agent to run: claude-code, codex, pi, dsh (experimental), gemini, opencode, copilot, or acp
                  for the agent that the field acp describes. The default runner image has only the first three.
                enum:
                - claude-code
                - codex
                - pi
                - dsh
                - gemini
                - opencode
                - copilot
                - acp
                type: string
              sandbox:
                description: |-
                  sandbox limits what the agent can read and write. It is merged with the template's field by field. By default a
                  sandbox is required.
                properties:
                  denyRead:
                    description: |-
                      denyRead lists more paths to hide from the agent. The run's own secrets and the usual credential files are always
                      hidden. The list replaces the template's.
                    items:
                      maxLength: 4096
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  mode:
                    description: |-
                      mode says whether the agent must run in a sandbox. Required rejects the run on a node where no sandbox can start,
                      Preferred runs without one on such a node, and Disabled never uses one. Without a sandbox the agent can read its
                      key and reach any host. Defaults to Required.
                    enum:
                    - Required
                    - Preferred
                    - Disabled
                    type: string
                type: object
              services:
                description: |-
                  services are servers that the agent and the checks reach at localhost, such as a database. The list is merged with
                  the template's by name, and an empty list drops the template's services.
                items:
                  description: |-
                    Service is a server for the agent and its checks, such as a database. It has no network and none of the run's
                    secrets, and it is restarted with empty directories before each verify.
                  properties:
                    command:
                      description: |-
                        command is the server's program and its arguments. It must stay in the foreground. The image's own entrypoint is
                        not used, and $(NAME) is not expanded.
                      items:
                        maxLength: 32768
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    env:
                      description: env sets variables for the command. Assume that
                        the agent can get them out of the service.
                      items:
                        description: NamedValue is a variable or a header.
                        properties:
                          name:
                            description: name is the name of the variable or the header.
                            maxLength: 256
                            minLength: 1
                            type: string
                          value:
                            description: value is the value, as plain text.
                            maxLength: 8192
                            type: string
                          valueFrom:
                            description: valueFrom reads the value from a ConfigMap
                              or a Secret. A value from a Secret is masked in the
                              log and the status.
                            properties:
                              configMapKeyRef:
                                description: configMapKeyRef reads the file from a
                                  ConfigMap's data or binaryData.
                                properties:
                                  key:
                                    description: key is the key in the object's data.
                                    maxLength: 253
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be a key of a Secret or a ConfigMap,
                                        in letters, digits, hyphens, underscores and
                                        dots
                                      rule: self.matches('^[-._a-zA-Z0-9]+$')
                                  name:
                                    description: name is the object's name.
                                    maxLength: 253
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be the name of an object in this
                                        namespace, in lower-case letters, digits,
                                        hyphens and dots
                                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                required:
                                - key
                                - name
                                type: object
                              secretKeyRef:
                                description: secretKeyRef reads the file from a Secret.
                                properties:
                                  key:
                                    description: key is the key in the object's data.
                                    maxLength: 253
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be a key of a Secret or a ConfigMap,
                                        in letters, digits, hyphens, underscores and
                                        dots
                                      rule: self.matches('^[-._a-zA-Z0-9]+$')
                                  name:
                                    description: name is the object's name.
                                    maxLength: 253
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be the name of an object in this
                                        namespace, in lower-case letters, digits,
                                        hyphens and dots
                                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                                required:
                                - key
                                - name
                                type: object
                            type: object
                            x-kubernetes-validations:
                            - message: exactly one of the fields in [configMapKeyRef
                                secretKeyRef] must be set
                              rule: (has(self.configMapKeyRef)?1:0)+(has(self.secretKeyRef)?1:0)
                                == 1
                        required:
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: at most one of the fields in [value valueFrom]
                            may be set
                          rule: (has(self.value)?1:0)+(has(self.valueFrom)?1:0) <=
                            1
                      maxItems: 32
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    image:
                      description: image runs the service in a sidecar container of
                        this image. With no image, command runs in the agent's container.
                      maxLength: 512
                      type: string
                      x-kubernetes-validations:
                      - message: must be an image's name with no white space, such
                          as postgres:17
                        rule: self.matches('^[^[:space:]]+$')
                    name:
                      description: name identifies the service in events and messages.
                      maxLength: 40
                      type: string
                      x-kubernetes-validations:
                      - message: must be lower-case letters, digits and hyphens, such
                          as db
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                    ports:
                      description: |-
                        ports are the TCP ports on which the service listens, from 1024 up. The agent and the scripts reach them at
                        localhost. The service is ready when all of them accept connections, which must be within limits.startTimeout.
                      items:
                        format: int32
                        maximum: 65535
                        minimum: 1024
                        type: integer
                      maxItems: 8
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: set
                    resources:
                      description: resources are the requests and limits of the service's
                        container.
                      properties:
                        claims:
                          description: |-
                            Claims lists the names of resources, defined in spec.resourceClaims,
                            that are used by this container.

                            This field depends on the
                            DynamicResourceAllocation feature gate.

                            This field is immutable. It can only be set for containers.
                          items:
                            description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                            properties:
                              name:
                                description: |-
                                  Name must match the name of one entry in pod.spec.resourceClaims of
                                  the Pod where this field is used. It makes that resource available
                                  inside a container.
                                type: string
                              request:
                                description: |-
                                  Request is the name chosen for a request in the referenced claim.
                                  If empty, everything from the claim is made available, otherwise
                                  only the result of this request.
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        limits:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: |-
                            Limits describes the maximum amount of compute resources allowed.
                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                          type: object
                        requests:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: |-
                            Requests describes the minimum amount of compute resources required.
                            If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                            otherwise to an implementation-defined value. Requests cannot exceed Limits.
                            More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                          type: object
                      type: object
                    writable:
                      description: writable lists the directories that the service
                        may write besides its temporary one. They are empty at each
                        start.
                      items:
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: must be an absolute path, such as /var/run/postgresql
                          rule: self.startsWith('/')
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - command
                  - name
                  - ports
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .resources
                    message: 'goes with image: a service with no image shares pod.resources'
                    rule: has(self.image) || !has(self.resources)
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              setup:
                description: |-
                  setup prepares the work directory and the home before the agent starts, for example by installing dependencies. It
                  is merged with the template's field by field.
                properties:
                  allowHosts:
                    description: |-
                      allowHosts lists hosts that run may reach besides those of network, written as in network.allowHosts. They apply
                      only to a checkout that no agent has touched. The list replaces the template's.
                    items:
                      maxLength: 262
                      type: string
                      x-kubernetes-validations:
                      - message: must be HOST or HOST:PORT, such as npm.example.com
                          or *.example.com:8443
                        rule: self.matches('^([*][.])?[^[:space:]/*@]+$')
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  always:
                    description: |-
                      always is a script that runs with the services up, before the agent and before each verify, such as a database
                      migration. It runs with bash -e -o pipefail, and is never cached.
                    maxLength: 32768
                    type: string
                    x-kubernetes-validations:
                    - message: 'is over the limit of 32 KiB: put the script in the
                        repository or the image, and call it'
                      rule: size(bytes(self)) <= 32768
                    - message: must not be blank
                      rule: size(self.trim()) > 0
                  keyFiles:
                    description: |-
                      keyFiles are gitignore patterns for all the files that the result of run depends on, such as package-lock.json.
                      If the agent changes one of them, run is repeated before verify. Defaults to every file. The list replaces the
                      template's.
                    items:
                      maxLength: 512
                      type: string
                      x-kubernetes-validations:
                      - message: must be one gitignore pattern, such as package-lock.json,
                          and not a blank line or a comment
                        rule: '!self.matches(''^!? *$|^#|[[:cntrl:]]'')'
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  run:
                    description: |-
                      run is a script that installs what the work needs, such as npm ci. It runs with bash -e -o pipefail, before the
                      services are up. It can pass variables on by writing NAME=VALUE lines to the file $AGENTRUN_ENV. On a workspace
                      its result is cached.
                    maxLength: 32768
                    type: string
                    x-kubernetes-validations:
                    - message: 'is over the limit of 32 KiB: put the script in the
                        repository or the image, and call it'
                      rule: size(bytes(self)) <= 32768
                    - message: must not be blank
                      rule: size(self.trim()) > 0
                  timeout:
                    description: timeout is how long each run of either script may
                      take. It does not count against limits.timeout. Defaults to
                      15m.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be a time above zero in h, m and s, such as 90s,
                        30m or 2h; for a day write 24h
                      rule: self != '' && self.matches('^([0-9]{1,5}([.][0-9]+)?h)?([0-9]{1,6}([.][0-9]+)?m)?([0-9]{1,8}([.][0-9]+)?s)?([0-9]{1,8}ms)?$')
                        && duration(self) > duration('0s')
                type: object
              subagents:
                description: subagents lets the agent start subagents. Defaults to
                  true.
                type: boolean
              templateRef:
                description: |-
                  templateRef names an AgentRunTemplate in this namespace, whose settings are merged with this spec. The template is
                  read once, so a later edit does not change this run. status.settings shows the result.
                properties:
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be the name of an object in this namespace, in
                        lower-case letters, digits, hyphens and dots
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                required:
                - name
                type: object
              ttlSecondsAfterFinished:
                description: |-
                  ttlSecondsAfterFinished deletes the run, with its pod and log, this many seconds after it ends. By default the run
                  is kept.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              verify:
                description: |-
                  verify is a check that the agent's work must pass before it is pushed and the run succeeds. It is merged with the
                  template's field by field.
                properties:
                  inPlace:
                    description: |-
                      inPlace runs the script in the agent's own directory, where it also sees the ignored files and the home as the
                      agent left them. A run with no repository always verifies in place. Defaults to false.
                    type: boolean
                  retryWith:
                    description: retryWith changes the model or the effort for the
                      rounds after a failed check.
                    properties:
                      effort:
                        description: effort replaces spec.effort.
                        maxLength: 32
                        minLength: 1
                        type: string
                      model:
                        description: model replaces spec.model. It must be of the
                          same provider.
                        maxLength: 256
                        minLength: 1
                        type: string
                    type: object
                  run:
                    description: |-
                      run is a script that exits with 0 if the work is good, such as npm test. It runs with bash -e -o pipefail, in a
                      clean checkout of the content to be pushed, with set-up's result as it was before the agent.
                    maxLength: 32768
                    type: string
                    x-kubernetes-validations:
                    - message: 'is over the limit of 32 KiB: put the script in the
                        repository or the image, and call it'
                      rule: size(bytes(self)) <= 32768
                    - message: must not be blank
                      rule: size(self.trim()) > 0
                  timeout:
                    description: |-
                      timeout is how long each run of the script may take. A script that takes longer has failed. The time does not count
                      against limits.timeout. Defaults to 15m.
                    maxLength: 64
                    type: string
                    x-kubernetes-validations:
                    - message: must be a time above zero in h, m and s, such as 90s,
                        30m or 2h; for a day write 24h
                      rule: self != '' && self.matches('^([0-9]{1,5}([.][0-9]+)?h)?([0-9]{1,6}([.][0-9]+)?m)?([0-9]{1,8}([.][0-9]+)?s)?([0-9]{1,8}ms)?$')
                        && duration(self) > duration('0s')
                type: object
              workspaceRef:
                description: |-
                  workspaceRef names the AgentWorkspace that keeps the run's files and conversation. A run on a workspace needs the
                  sandbox. Defaults to the workspace named "default". If there is none, the files are lost with the pod.
                properties:
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must be the name of an object in this namespace, in
                        lower-case letters, digits, hyphens and dots
                      rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                required:
                - name
                type: object
            type: object
            x-kubernetes-validations:
            - fieldPath: .runtime
              message: set runtime or templateRef
              optionalOldSelf: true
              reason: FieldValueRequired
              rule: oldSelf.hasValue() || has(self.templateRef) || has(self.continueFrom)
                || has(self.runtime)
            - fieldPath: .prompt
              message: set prompt, promptFrom or templateRef
              optionalOldSelf: true
              reason: FieldValueRequired
              rule: oldSelf.hasValue() || has(self.templateRef) || has(self.prompt)
                || has(self.promptFrom)
            - fieldPath: .credentials
              message: set credentials or templateRef
              optionalOldSelf: true
              reason: FieldValueRequired
              rule: oldSelf.hasValue() || has(self.templateRef) || has(self.continueFrom)
                || has(self.credentials)
            - fieldPath: .cancel
              message: cannot be taken back
              rule: '!has(oldSelf.cancel) || !oldSelf.cancel || (has(self.cancel)
                && self.cancel)'
            - fieldPath: .network.allowHosts
              message: mode Custom needs allowHosts, and allowHosts needs mode Custom
                or Full
              optionalOldSelf: true
              rule: oldSelf.hasValue() || has(self.templateRef) || has(self.continueFrom)
                || self.?network.?mode.orValue('ModelOnly') == 'Full' || (self.?network.?mode.orValue('ModelOnly')
                == 'Custom') == (size(self.?network.?allowHosts.orValue([])) > 0)
            - fieldPath: .promptFrom
              message: set prompt or promptFrom, not both
              rule: '!has(self.prompt) || !has(self.promptFrom)'
            - fieldPath: .localDirectory
              message: set repositories or localDirectory, not both
              rule: '!has(self.repositories) || !has(self.localDirectory)'
            - fieldPath: .model
              message: pi needs a model written as provider/model, to know which provider
                the key is for
              optionalOldSelf: true
              reason: FieldValueRequired
              rule: oldSelf.hasValue() || has(self.templateRef) || has(self.continueFrom)
                || !has(self.runtime) || self.runtime != 'pi' || !has(self.?credentials.apiKey)
                || (has(self.model) && self.model.contains('/'))
            - fieldPath: .model
              message: opencode needs a model written as provider/model, to know which
                provider the key is for
              optionalOldSelf: true
              reason: FieldValueRequired
              rule: oldSelf.hasValue() || has(self.templateRef) || has(self.continueFrom)
                || !has(self.runtime) || self.runtime != 'opencode' || !has(self.?credentials.apiKey)
                || (has(self.model) && self.model.contains('/'))
            - fieldPath: .model
              message: copilot needs a model written as provider/model, to know which
                provider the key is for
              optionalOldSelf: true
              reason: FieldValueRequired
              rule: oldSelf.hasValue() || has(self.templateRef) || has(self.continueFrom)
                || !has(self.runtime) || self.runtime != 'copilot' || !has(self.?credentials.apiKey)
                || (has(self.model) && self.model.contains('/'))
            - message: is immutable, except for cancel, messages and ttlSecondsAfterFinished
              messageExpression: '[(has(self.templateRef) ? has(oldSelf.templateRef)
                && self.templateRef == oldSelf.templateRef : !has(oldSelf.templateRef))
                ? '''' : ''spec.templateRef is immutable'', (has(self.continueFrom)
                ? has(oldSelf.continueFrom) && self.continueFrom == oldSelf.continueFrom
                : !has(oldSelf.continueFrom)) ? '''' : ''spec.continueFrom is immutable'',
                (has(self.runtime) ? has(oldSelf.runtime) && self.runtime == oldSelf.runtime
                : !has(oldSelf.runtime)) ? '''' : ''spec.runtime is immutable'', (has(self.acp)
                ? has(oldSelf.acp) && self.acp == oldSelf.acp : !has(oldSelf.acp))
                ? '''' : ''spec.acp is immutable'', (has(self.prompt) ? has(oldSelf.prompt)
                && self.prompt == oldSelf.prompt : !has(oldSelf.prompt)) ? '''' :
                ''spec.prompt is immutable'', (has(self.promptFrom) ? has(oldSelf.promptFrom)
                && self.promptFrom == oldSelf.promptFrom : !has(oldSelf.promptFrom))
                ? '''' : ''spec.promptFrom is immutable'', (has(self.attachments)
                ? has(oldSelf.attachments) && self.attachments == oldSelf.attachments
                : !has(oldSelf.attachments)) ? '''' : ''spec.attachments is immutable'',
                (has(self.model) ? has(oldSelf.model) && self.model == oldSelf.model
                : !has(oldSelf.model)) ? '''' : ''spec.model is immutable'', (has(self.effort)
                ? has(oldSelf.effort) && self.effort == oldSelf.effort : !has(oldSelf.effort))
                ? '''' : ''spec.effort is immutable'', (has(self.modelLimits) ? has(oldSelf.modelLimits)
                && self.modelLimits == oldSelf.modelLimits : !has(oldSelf.modelLimits))
                ? '''' : ''spec.modelLimits is immutable'', (has(self.credentials)
                ? has(oldSelf.credentials) && self.credentials == oldSelf.credentials
                : !has(oldSelf.credentials)) ? '''' : ''spec.credentials is immutable'',
                (has(self.subagents) ? has(oldSelf.subagents) && self.subagents ==
                oldSelf.subagents : !has(oldSelf.subagents)) ? '''' : ''spec.subagents
                is immutable'', (has(self.args) ? has(oldSelf.args) && self.args ==
                oldSelf.args : !has(oldSelf.args)) ? '''' : ''spec.args is immutable'',
                (has(self.env) ? has(oldSelf.env) && self.env == oldSelf.env : !has(oldSelf.env))
                ? '''' : ''spec.env is immutable'', (has(self.workspaceRef) ? has(oldSelf.workspaceRef)
                && self.workspaceRef == oldSelf.workspaceRef : !has(oldSelf.workspaceRef))
                ? '''' : ''spec.workspaceRef is immutable'', (has(self.repositories)
                ? has(oldSelf.repositories) && self.repositories == oldSelf.repositories
                : !has(oldSelf.repositories)) ? '''' : ''spec.repositories is immutable'',
                (has(self.localDirectory) ? has(oldSelf.localDirectory) && self.localDirectory
                == oldSelf.localDirectory : !has(oldSelf.localDirectory)) ? '''' :
                ''spec.localDirectory is immutable'', (has(self.protectedPaths) ?
                has(oldSelf.protectedPaths) && self.protectedPaths == oldSelf.protectedPaths
                : !has(oldSelf.protectedPaths)) ? '''' : ''spec.protectedPaths is
                immutable'', (has(self.outputSchema) ? has(oldSelf.outputSchema) &&
                self.outputSchema == oldSelf.outputSchema : !has(oldSelf.outputSchema))
                ? '''' : ''spec.outputSchema is immutable'', (has(self.retries) ?
                has(oldSelf.retries) && self.retries == oldSelf.retries : !has(oldSelf.retries))
                ? '''' : ''spec.retries is immutable'', (has(self.?limits.timeout)
                ? has(oldSelf.?limits.timeout) && duration(self.limits.timeout) ==
                duration(oldSelf.limits.timeout) : !has(oldSelf.?limits.timeout))
                ? '''' : ''spec.limits.timeout is immutable'', (has(self.?limits.idleTimeout)
                ? has(oldSelf.?limits.idleTimeout) && duration(self.limits.idleTimeout)
                == duration(oldSelf.limits.idleTimeout) : !has(oldSelf.?limits.idleTimeout))
                ? '''' : ''spec.limits.idleTimeout is immutable'', (has(self.?limits.startTimeout)
                ? has(oldSelf.?limits.startTimeout) && duration(self.limits.startTimeout)
                == duration(oldSelf.limits.startTimeout) : !has(oldSelf.?limits.startTimeout))
                ? '''' : ''spec.limits.startTimeout is immutable'', (has(self.?limits.providerWait)
                ? has(oldSelf.?limits.providerWait) && duration(self.limits.providerWait)
                == duration(oldSelf.limits.providerWait) : !has(oldSelf.?limits.providerWait))
                ? '''' : ''spec.limits.providerWait is immutable'', (has(self.?limits.maxRounds)
                ? has(oldSelf.?limits.maxRounds) && self.limits.maxRounds == oldSelf.limits.maxRounds
                : !has(oldSelf.?limits.maxRounds)) ? '''' : ''spec.limits.maxRounds
                is immutable'', (has(self.?limits.maxTurns) ? has(oldSelf.?limits.maxTurns)
                && self.limits.maxTurns == oldSelf.limits.maxTurns : !has(oldSelf.?limits.maxTurns))
                ? '''' : ''spec.limits.maxTurns is immutable'', (has(self.?limits.maxTokens)
                ? has(oldSelf.?limits.maxTokens) && self.limits.maxTokens == oldSelf.limits.maxTokens
                : !has(oldSelf.?limits.maxTokens)) ? '''' : ''spec.limits.maxTokens
                is immutable'', (has(self.?limits.maxCostUSD) ? has(oldSelf.?limits.maxCostUSD)
                && self.limits.maxCostUSD == oldSelf.limits.maxCostUSD : !has(oldSelf.?limits.maxCostUSD))
                ? '''' : ''spec.limits.maxCostUSD is immutable'', (has(self.sandbox)
                ? has(oldSelf.sandbox) && self.sandbox == oldSelf.sandbox : !has(oldSelf.sandbox))
                ? '''' : ''spec.sandbox is immutable'', (has(self.network) ? has(oldSelf.network)
                && self.network == oldSelf.network : !has(oldSelf.network)) ? ''''
                : ''spec.network is immutable'', (has(self.?setup.run) ? has(oldSelf.?setup.run)
                && self.setup.run == oldSelf.setup.run : !has(oldSelf.?setup.run))
                ? '''' : ''spec.setup.run is immutable'', (has(self.?setup.keyFiles)
                ? has(oldSelf.?setup.keyFiles) && self.setup.keyFiles == oldSelf.setup.keyFiles
                : !has(oldSelf.?setup.keyFiles)) ? '''' : ''spec.setup.keyFiles is
                immutable'', (has(self.?setup.allowHosts) ? has(oldSelf.?setup.allowHosts)
                && self.setup.allowHosts == oldSelf.setup.allowHosts : !has(oldSelf.?setup.allowHosts))
                ? '''' : ''spec.setup.allowHosts is immutable'', (has(self.?setup.always)
                ? has(oldSelf.?setup.always) && self.setup.always == oldSelf.setup.always
                : !has(oldSelf.?setup.always)) ? '''' : ''spec.setup.always is immutable'',
                (has(self.?setup.timeout) ? has(oldSelf.?setup.timeout) && duration(self.setup.timeout)
                == duration(oldSelf.setup.timeout) : !has(oldSelf.?setup.timeout))
                ? '''' : ''spec.setup.timeout is immutable'', (has(self.services)
                ? has(oldSelf.services) && self.services == oldSelf.services : !has(oldSelf.services))
                ? '''' : ''spec.services is immutable'', (has(self.?verify.run) ?
                has(oldSelf.?verify.run) && self.verify.run == oldSelf.verify.run
                : !has(oldSelf.?verify.run)) ? '''' : ''spec.verify.run is immutable'',
                (has(self.?verify.timeout) ? has(oldSelf.?verify.timeout) && duration(self.verify.timeout)
                == duration(oldSelf.verify.timeout) : !has(oldSelf.?verify.timeout))
                ? '''' : ''spec.verify.timeout is immutable'', (has(self.?verify.inPlace)
                ? has(oldSelf.?verify.inPlace) && self.verify.inPlace == oldSelf.verify.inPlace
                : !has(oldSelf.?verify.inPlace)) ? '''' : ''spec.verify.inPlace is
                immutable'', (has(self.?verify.retryWith.model) ? has(oldSelf.?verify.retryWith.model)
                && self.verify.retryWith.model == oldSelf.verify.retryWith.model :
                !has(oldSelf.?verify.retryWith.model)) ? '''' : ''spec.verify.retryWith.model
                is immutable'', (has(self.?verify.retryWith.effort) ? has(oldSelf.?verify.retryWith.effort)
                && self.verify.retryWith.effort == oldSelf.verify.retryWith.effort
                : !has(oldSelf.?verify.retryWith.effort)) ? '''' : ''spec.verify.retryWith.effort
                is immutable'', (has(self.context) ? has(oldSelf.context) && self.context
                == oldSelf.context : !has(oldSelf.context)) ? '''' : ''spec.context
                is immutable'', (has(self.pod) ? has(oldSelf.pod) && self.pod == oldSelf.pod
                : !has(oldSelf.pod)) ? '''' : ''spec.pod is immutable'', (has(self.messages)
                || !has(oldSelf.messages) || size(oldSelf.messages) == 0) ? '''' :
                ''spec.messages can only grow: a message cannot be edited or removed,
                so add another that corrects it''].filter(message, message != '''')[0]'
              rule: 'self == oldSelf || (has(self.templateRef) ? has(oldSelf.templateRef)
                && self.templateRef == oldSelf.templateRef : !has(oldSelf.templateRef))
                && (has(self.continueFrom) ? has(oldSelf.continueFrom) && self.continueFrom
                == oldSelf.continueFrom : !has(oldSelf.continueFrom)) && (has(self.runtime)
                ? has(oldSelf.runtime) && self.runtime == oldSelf.runtime : !has(oldSelf.runtime))
                && (has(self.acp) ? has(oldSelf.acp) && self.acp == oldSelf.acp :
                !has(oldSelf.acp)) && (has(self.prompt) ? has(oldSelf.prompt) && self.prompt
                == oldSelf.prompt : !has(oldSelf.prompt)) && (has(self.promptFrom)
                ? has(oldSelf.promptFrom) && self.promptFrom == oldSelf.promptFrom
                : !has(oldSelf.promptFrom)) && (has(self.attachments) ? has(oldSelf.attachments)
                && self.attachments == oldSelf.attachments : !has(oldSelf.attachments))
                && (has(self.model) ? has(oldSelf.model) && self.model == oldSelf.model
                : !has(oldSelf.model)) && (has(self.effort) ? has(oldSelf.effort)
                && self.effort == oldSelf.effort : !has(oldSelf.effort)) && (has(self.modelLimits)
                ? has(oldSelf.modelLimits) && self.modelLimits == oldSelf.modelLimits
                : !has(oldSelf.modelLimits)) && (has(self.credentials) ? has(oldSelf.credentials)
                && self.credentials == oldSelf.credentials : !has(oldSelf.credentials))
                && (has(self.subagents) ? has(oldSelf.subagents) && self.subagents
                == oldSelf.subagents : !has(oldSelf.subagents)) && (has(self.args)
                ? has(oldSelf.args) && self.args == oldSelf.args : !has(oldSelf.args))
                && (has(self.env) ? has(oldSelf.env) && self.env == oldSelf.env :
                !has(oldSelf.env)) && (has(self.workspaceRef) ? has(oldSelf.workspaceRef)
                && self.workspaceRef == oldSelf.workspaceRef : !has(oldSelf.workspaceRef))
                && (has(self.repositories) ? has(oldSelf.repositories) && self.repositories
                == oldSelf.repositories : !has(oldSelf.repositories)) && (has(self.localDirectory)
                ? has(oldSelf.localDirectory) && self.localDirectory == oldSelf.localDirectory
                : !has(oldSelf.localDirectory)) && (has(self.protectedPaths) ? has(oldSelf.protectedPaths)
                && self.protectedPaths == oldSelf.protectedPaths : !has(oldSelf.protectedPaths))
                && (has(self.outputSchema) ? has(oldSelf.outputSchema) && self.outputSchema
                == oldSelf.outputSchema : !has(oldSelf.outputSchema)) && (has(self.retries)
                ? has(oldSelf.retries) && self.retries == oldSelf.retries : !has(oldSelf.retries))
                && (has(self.?limits.timeout) ? has(oldSelf.?limits.timeout) && duration(self.limits.timeout)
                == duration(oldSelf.limits.timeout) : !has(oldSelf.?limits.timeout))
                && (has(self.?limits.idleTimeout) ? has(oldSelf.?limits.idleTimeout)
                && duration(self.limits.idleTimeout) == duration(oldSelf.limits.idleTimeout)
                : !has(oldSelf.?limits.idleTimeout)) && (has(self.?limits.startTimeout)
                ? has(oldSelf.?limits.startTimeout) && duration(self.limits.startTimeout)
                == duration(oldSelf.limits.startTimeout) : !has(oldSelf.?limits.startTimeout))
                && (has(self.?limits.providerWait) ? has(oldSelf.?limits.providerWait)
                && duration(self.limits.providerWait) == duration(oldSelf.limits.providerWait)
                : !has(oldSelf.?limits.providerWait)) && (has(self.?limits.maxRounds)
                ? has(oldSelf.?limits.maxRounds) && self.limits.maxRounds == oldSelf.limits.maxRounds
                : !has(oldSelf.?limits.maxRounds)) && (has(self.?limits.maxTurns)
                ? has(oldSelf.?limits.maxTurns) && self.limits.maxTurns == oldSelf.limits.maxTurns
                : !has(oldSelf.?limits.maxTurns)) && (has(self.?limits.maxTokens)
                ? has(oldSelf.?limits.maxTokens) && self.limits.maxTokens == oldSelf.limits.maxTokens
                : !has(oldSelf.?limits.maxTokens)) && (has(self.?limits.maxCostUSD)
                ? has(oldSelf.?limits.maxCostUSD) && self.limits.maxCostUSD == oldSelf.limits.maxCostUSD
                : !has(oldSelf.?limits.maxCostUSD)) && (has(self.sandbox) ? has(oldSelf.sandbox)
                && self.sandbox == oldSelf.sandbox : !has(oldSelf.sandbox)) && (has(self.network)
                ? has(oldSelf.network) && self.network == oldSelf.network : !has(oldSelf.network))
                && (has(self.?setup.run) ? has(oldSelf.?setup.run) && self.setup.run
                == oldSelf.setup.run : !has(oldSelf.?setup.run)) && (has(self.?setup.keyFiles)
                ? has(oldSelf.?setup.keyFiles) && self.setup.keyFiles == oldSelf.setup.keyFiles
                : !has(oldSelf.?setup.keyFiles)) && (has(self.?setup.allowHosts) ?
                has(oldSelf.?setup.allowHosts) && self.setup.allowHosts == oldSelf.setup.allowHosts
                : !has(oldSelf.?setup.allowHosts)) && (has(self.?setup.always) ? has(oldSelf.?setup.always)
                && self.setup.always == oldSelf.setup.always : !has(oldSelf.?setup.always))
                && (has(self.?setup.timeout) ? has(oldSelf.?setup.timeout) && duration(self.setup.timeout)
                == duration(oldSelf.setup.timeout) : !has(oldSelf.?setup.timeout))
                && (has(self.services) ? has(oldSelf.services) && self.services ==
                oldSelf.services : !has(oldSelf.services)) && (has(self.?verify.run)
                ? has(oldSelf.?verify.run) && self.verify.run == oldSelf.verify.run
                : !has(oldSelf.?verify.run)) && (has(self.?verify.timeout) ? has(oldSelf.?verify.timeout)
                && duration(self.verify.timeout) == duration(oldSelf.verify.timeout)
                : !has(oldSelf.?verify.timeout)) && (has(self.?verify.inPlace) ? has(oldSelf.?verify.inPlace)
                && self.verify.inPlace == oldSelf.verify.inPlace : !has(oldSelf.?verify.inPlace))
                && (has(self.?verify.retryWith.model) ? has(oldSelf.?verify.retryWith.model)
                && self.verify.retryWith.model == oldSelf.verify.retryWith.model :
                !has(oldSelf.?verify.retryWith.model)) && (has(self.?verify.retryWith.effort)
                ? has(oldSelf.?verify.retryWith.effort) && self.verify.retryWith.effort
                == oldSelf.verify.retryWith.effort : !has(oldSelf.?verify.retryWith.effort))
                && (has(self.context) ? has(oldSelf.context) && self.context == oldSelf.context
                : !has(oldSelf.context)) && (has(self.pod) ? has(oldSelf.pod) && self.pod
                == oldSelf.pod : !has(oldSelf.pod)) && (has(self.messages) || !has(oldSelf.messages)
                || size(oldSelf.messages) == 0)'
          status:
            default:
              observedGeneration: -1
            description: status shows the run's progress and then its outcome. The
              outcome never changes once it is written.
            properties:
              activity:
                description: |-
                  activity is what the run is doing: a step such as set-up or verify, the agent's latest tool call, or a wait for the
                  model's provider. From the second round on, it also names the round.
                type: string
              admissionTime:
                description: admissionTime is when the latest attempt stopped waiting
                  in queues. startTimeout counts from this time.
                format: date-time
                type: string
              archive:
                description: |-
                  archive says where the run's record is kept, and what it lacks. It is absent if the operator has no archive. It is
                  completed after the final phase is written.
                properties:
                  location:
                    description: location names the archive, in the form that the
                      option --archive of kubectl agentrun takes.
                    type: string
                  message:
                    description: message says why the state is Retrying or Failed.
                    type: string
                  missing:
                    description: missing lists what was not archived, and why.
                    items:
                      description: MissingPart is a part of a record that is absent
                        or incomplete.
                      properties:
                        attempt:
                          description: attempt is the number of the attempt, starting
                            at 1.
                          format: int32
                          type: integer
                        message:
                          description: message says what is missing, and why.
                          type: string
                        part:
                          description: part is events, patches, transcript or output.
                          type: string
                      required:
                      - attempt
                      - message
                      - part
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  path:
                    description: path is the prefix of the record's objects in the
                      bucket.
                    type: string
                  state:
                    description: state is Retrying, Stored or Failed. It is absent
                      until the run has ended and the operator has tried to store
                      it.
                    enum:
                    - Retrying
                    - Stored
                    - Failed
                    type: string
                  uploads:
                    description: uploads holds what the runner of each attempt reported
                      of its upload. The operator archives only what matches.
                    items:
                      description: AttemptUpload is a runner's report on its upload.
                      properties:
                        attempt:
                          description: attempt is the number of the attempt, starting
                            at 1.
                          format: int32
                          type: integer
                        error:
                          description: error says why some parts may not have arrived.
                          type: string
                        sha256:
                          description: sha256 is the digest of the upload's list of
                            contents, which has the digest of each part.
                          type: string
                      required:
                      - attempt
                      - sha256
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              attempt:
                description: attempt is the number of the latest attempt, starting
                  at 1. Each attempt has its own pod.
                format: int32
                type: integer
              budget:
                description: budget names the AgentBudgets that the run counts against,
                  and says what they were charged.
                properties:
                  chargedUSD:
                    description: |-
                      chargedUSD is what each of them is charged for the attempts that have ended. That is the run's cost, and an
                      estimate for replies that broke off. If an agent left no final usage, it is the whole of maxCostUSD.
                    type: string
                  maxCostUSD:
                    description: |-
                      maxCostUSD is what each of them reserves, and the run's limit: its own limits.maxCostUSD, or else the lowest of the
                      budgets' defaults. It is set once the run waits for nothing else.
                    type: string
                  names:
                    description: names are the budgets that the run counts against.
                      A change of its labels takes none away.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - names
                type: object
              completionTime:
                description: completionTime is when the run ended.
                format: date-time
                type: string
              conditions:
                description: |-
                  conditions are Finished, which is True once the run has ended in any way, and Succeeded. Reconciling and Stalled
                  are for tools that follow kstatus, such as Flux.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              continued:
                description: continued is what this run inherits from the run in spec.continueFrom.
                properties:
                  dropped:
                    description: dropped names the template's fields that the earlier
                      runs dropped, such as env. This run does not get them back.
                    items:
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  settings:
                    description: settings are the settings that the earlier run passes
                      on. They do not include its template's.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  templateRef:
                    description: templateRef names the earlier run's template, which
                      applies to this run too.
                    properties:
                      name:
                        description: name is the object's name.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must be the name of an object in this namespace,
                            in lower-case letters, digits, hyphens and dots
                          rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                    required:
                    - name
                    type: object
                  uid:
                    description: uid is the UID of the earlier AgentRun.
                    type: string
                required:
                - uid
                type: object
              deniedHosts:
                description: deniedHosts lists the first 32 destinations that the
                  agent was not allowed to reach, as HOST:PORT.
                items:
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              earlierAttempts:
                description: earlierAttempts sums up the attempts that were disrupted
                  and retried.
                properties:
                  imageVolumeFailed:
                    description: |-
                      imageVolumeFailed means that an earlier pod could not start with the runner in an image volume. Later pods copy
                      the runner instead, and that attempt does not count against spec.retries.
                    type: boolean
                  message:
                    description: message says what disrupted the previous attempt.
                    type: string
                  runningTime:
                    description: runningTime is how much of the timeout the earlier
                      attempts used.
                    type: string
                  unreported:
                    description: unreported means that an earlier attempt was killed
                      before it could report what it spent.
                    type: boolean
                  usage:
                    description: usage is what the earlier attempts spent. It is included
                      in status.usage.
                    properties:
                      byModel:
                        additionalProperties:
                          description: Spend is a number of tokens and what they cost.
                          properties:
                            cacheReadTokens:
                              description: cacheReadTokens were read from the provider's
                                prompt cache.
                              format: int64
                              type: integer
                            cacheWriteTokens:
                              description: cacheWriteTokens were written to the provider's
                                prompt cache.
                              format: int64
                              type: integer
                            costUSD:
                              description: costUSD is the cost in US dollars, as an
                                exact decimal number. It is absent if a model's price
                                is not known.
                              type: string
                            inputTokens:
                              description: inputTokens is the number of input tokens,
                                without the cached ones.
                              format: int64
                              type: integer
                            outputTokens:
                              description: outputTokens is the number of output tokens,
                                including those for reasoning.
                              format: int64
                              type: integer
                            totalTokens:
                              description: totalTokens is the sum of the four counts.
                              format: int64
                              type: integer
                          required:
                          - cacheReadTokens
                          - cacheWriteTokens
                          - inputTokens
                          - outputTokens
                          - totalTokens
                          type: object
                        description: byModel splits the totals by the model that answered.
                        maxProperties: 16
                        type: object
                      cacheReadTokens:
                        description: cacheReadTokens were read from the provider's
                          prompt cache.
                        format: int64
                        type: integer
                      cacheWriteTokens:
                        description: cacheWriteTokens were written to the provider's
                          prompt cache.
                        format: int64
                        type: integer
                      costUSD:
                        description: costUSD is the cost in US dollars, as an exact
                          decimal number. It is absent if a model's price is not known.
                        type: string
                      inputTokens:
                        description: inputTokens is the number of input tokens, without
                          the cached ones.
                        format: int64
                        type: integer
                      outputTokens:
                        description: outputTokens is the number of output tokens,
                          including those for reasoning.
                        format: int64
                        type: integer
                      partial:
                        description: partial means that more may have been spent,
                          because a reply was cut short or the runner was killed.
                        type: boolean
                      totalTokens:
                        description: totalTokens is the sum of the four counts.
                        format: int64
                        type: integer
                      turns:
                        description: turns is the number of the main agent's model
                          calls.
                        format: int64
                        type: integer
                    required:
                    - cacheReadTokens
                    - cacheWriteTokens
                    - inputTokens
                    - outputTokens
                    - totalTokens
                    - turns
                    type: object
                required:
                - message
                - runningTime
                type: object
              exitCode:
                description: |-
                  exitCode is the runner's exit code: 0 finished, 1 failed, 2 rejected, 3 timed out, 4 over a limit, or 128+N for
                  signal N.
                format: int32
                type: integer
              inherited:
                description: inherited is the template's spec as it was when the operator
                  first saw the run.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              message:
                description: |-
                  message explains a wait or a failure, and what to do about it. When the run has ended, even successfully, it may
                  also have notes, such as that a download was refused.
                type: string
              messageRefusal:
                description: messageRefusal is set if some of spec.messages cannot
                  be passed to the agent. The run goes on without them.
                properties:
                  from:
                    description: from is the number of the first message that is refused,
                      counting from 1. Every later one is refused too.
                    format: int32
                    type: integer
                  reason:
                    description: reason is the cause, and what to do about it.
                    type: string
                required:
                - from
                - reason
                type: object
              messagesDelivered:
                description: |-
                  messagesDelivered is how many of spec.messages, from the first, the model has got. Once the run has ended, no more
                  are delivered.
                format: int32
                type: integer
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes, or -1 before the operator has seen the run.
                format: int64
                type: integer
              output:
                description: output is the answer as JSON, validated against spec.outputSchema.
                x-kubernetes-preserve-unknown-fields: true
              outputIsNull:
                description: outputIsNull means that the validated answer is null.
                  Kubernetes stores no null, so output is then absent.
                type: boolean
              phase:
                description: phase is Pending, Running, Succeeded or Failed.
                enum:
                - Pending
                - Running
                - Succeeded
                - Failed
                type: string
              podName:
                description: podName names the pod of the latest attempt. The pod's
                  log holds the run's events.
                type: string
              podUID:
                description: podUID is set once that pod exists. After that, the operator
                  never creates the pod again.
                type: string
              queueTicket:
                description: queueTicket is the run's place in the queues of its template
                  and its budgets. The run with the lowest number starts first.
                type: string
              reason:
                description: reason says why the run is pending, or how it ended.
                type: string
              repositories:
                description: repositories says what happened to each checkout. It
                  is set when the run ends.
                items:
                  description: RepositoryStatus says what happened to one checkout.
                  properties:
                    baseCommit:
                      description: |-
                        baseCommit is the commit that was checked out. For a continued run, it is the commit that the first run checked
                        out.
                      type: string
                    branch:
                      description: branch is the branch to which a push was attempted.
                      type: string
                    changed:
                      description: changed means that there are commits or edits on
                        top of baseCommit.
                      type: boolean
                    commit:
                      description: commit is the commit that the push sent.
                      type: string
                    pullRequest:
                      description: pullRequest is the pull request that the run opened
                        or updated.
                      properties:
                        number:
                          description: number is the pull request's number in its
                            repository.
                          format: int64
                          type: integer
                        url:
                          description: url is the address of the pull request's page.
                          type: string
                      required:
                      - number
                      - url
                      type: object
                    pushed:
                      description: pushed means that the remote accepted the push.
                      type: boolean
                    url:
                      description: url is the repository's URL.
                      type: string
                  required:
                  - changed
                  - pushed
                  - url
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              result:
                description: result is the agent's last answer, up to 64 KiB.
                type: string
              resultTruncated:
                description: resultTruncated means that result is only the start of
                  the answer.
                type: boolean
              resumable:
                description: resumable means that the run's files and conversation
                  are on a workspace, so that another run can continue it.
                type: boolean
              runtime:
                description: runtime is the agent that runs, whether the spec or the
                  template chose it.
                enum:
                - claude-code
                - codex
                - pi
                - dsh
                - gemini
                - opencode
                - copilot
                - acp
                type: string
              sandbox:
                description: sandbox shows which restrictions were enforced on the
                  agent.
                properties:
                  backend:
                    description: backend is bubblewrap, landlock or none.
                    type: string
                  credentialsHidden:
                    description: credentialsHidden means that the agent could not
                      read the model's key.
                    type: boolean
                  networkEnforced:
                    description: networkEnforced means that the agent could reach
                      only the hosts allowed.
                    type: boolean
                  reason:
                    description: reason says why the back end is not bubblewrap, which
                      is the first choice.
                    type: string
                required:
                - backend
                - credentialsHidden
                - networkEnforced
                type: object
              sessionID:
                description: sessionID is the runtime's ID for the conversation.
                type: string
              settings:
                description: |-
                  settings are the settings in effect: the spec merged with the earlier run, the template, the workspace and the
                  defaults. They are fixed when the operator first sees the run. prompt, outputSchema and ttlSecondsAfterFinished
                  are not repeated here.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              startTime:
                description: startTime is when the run's first container started.
                format: date-time
                type: string
              usage:
                description: usage is what all attempts have spent together. It is
                  absent if that is not known.
                properties:
                  byModel:
                    additionalProperties:
                      description: Spend is a number of tokens and what they cost.
                      properties:
                        cacheReadTokens:
                          description: cacheReadTokens were read from the provider's
                            prompt cache.
                          format: int64
                          type: integer
                        cacheWriteTokens:
                          description: cacheWriteTokens were written to the provider's
                            prompt cache.
                          format: int64
                          type: integer
                        costUSD:
                          description: costUSD is the cost in US dollars, as an exact
                            decimal number. It is absent if a model's price is not
                            known.
                          type: string
                        inputTokens:
                          description: inputTokens is the number of input tokens,
                            without the cached ones.
                          format: int64
                          type: integer
                        outputTokens:
                          description: outputTokens is the number of output tokens,
                            including those for reasoning.
                          format: int64
                          type: integer
                        totalTokens:
                          description: totalTokens is the sum of the four counts.
                          format: int64
                          type: integer
                      required:
                      - cacheReadTokens
                      - cacheWriteTokens
                      - inputTokens
                      - outputTokens
                      - totalTokens
                      type: object
                    description: byModel splits the totals by the model that answered.
                    maxProperties: 16
                    type: object
                  cacheReadTokens:
                    description: cacheReadTokens were read from the provider's prompt
                      cache.
                    format: int64
                    type: integer
                  cacheWriteTokens:
                    description: cacheWriteTokens were written to the provider's prompt
                      cache.
                    format: int64
                    type: integer
                  costUSD:
                    description: costUSD is the cost in US dollars, as an exact decimal
                      number. It is absent if a model's price is not known.
                    type: string
                  inputTokens:
                    description: inputTokens is the number of input tokens, without
                      the cached ones.
                    format: int64
                    type: integer
                  outputTokens:
                    description: outputTokens is the number of output tokens, including
                      those for reasoning.
                    format: int64
                    type: integer
                  partial:
                    description: partial means that more may have been spent, because
                      a reply was cut short or the runner was killed.
                    type: boolean
                  totalTokens:
                    description: totalTokens is the sum of the four counts.
                    format: int64
                    type: integer
                  turns:
                    description: turns is the number of the main agent's model calls.
                    format: int64
                    type: integer
                required:
                - cacheReadTokens
                - cacheWriteTokens
                - inputTokens
                - outputTokens
                - totalTokens
                - turns
                type: object
              verification:
                description: verification says how the work fared against spec.verify.
                  It is set when the run ends, if its agent has started.
                properties:
                  exitCode:
                    description: exitCode is that of the script's last run. It is
                      absent if the script never ran to its end.
                    format: int32
                    type: integer
                  output:
                    description: output is the end of what the script printed in its
                      last run, up to 16 KiB. It is absent if the pod's log was lost.
                    type: string
                  passed:
                    description: passed means that the work passed as the agent finally
                      left it.
                    type: boolean
                  rounds:
                    description: rounds is how many rounds the agent had in the last
                      attempt.
                    format: int32
                    type: integer
                required:
                - passed
                - rounds
                type: object
              workspace:
                description: |-
                  workspace describes the run's AgentWorkspace as it was when the operator first saw the run. It is absent if the
                  run has no workspace.
                properties:
                  claimName:
                    description: |-
                      claimName names the workspace's PersistentVolumeClaim. The run's files are in runs/UID on it, where UID is the
                      AgentRun's.
                    type: string
                  image:
                    description: image is the operator's runner image. kubectl agentrun
                      uses it to read the files after the run has ended.
                    type: string
                  imagePullSecrets:
                    description: imagePullSecrets name the Secrets with which that
                      image is pulled.
                    items:
                      description: |-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                    x-kubernetes-list-type: atomic
                  name:
                    description: name is the name of the AgentWorkspace.
                    type: string
                  pod:
                    description: pod is the workspace's spec.pod.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  repositories:
                    description: repositories are the repositories that the workspace
                      allowed.
                    items:
                      description: RepositorySource is a git repository, with the
                        credentials for it.
                      properties:
                        forge:
                          description: |-
                            forge is the kind of service that hosts the repository: GitHub, GitLab or Gitea. thread and push.pullRequest need
                            it, unless the host is github.com or gitlab.com.
                          enum:
                          - GitHub
                          - GitLab
                          - Gitea
                          type: string
                        ref:
                          description: |-
                            ref is what to check out: a branch, a tag, a commit or a full name such as refs/pull/7/head. Defaults to the
                            repository's default branch.
                          maxLength: 255
                          type: string
                          x-kubernetes-validations:
                          - message: must be a branch, a tag, a commit or a name such
                              as refs/pull/7/head
                            rule: self.matches(r'^[^-\s]\S*$')
                        secretRef:
                          description: |-
                            secretRef names a Secret with the same key names as a Flux GitRepository. For HTTPS these are username and
                            password, or bearerToken, and ca.crt for a private certificate authority. For SSH they are identity and
                            known_hosts. For a GitHub App they are githubAppID, githubAppInstallationID and githubAppPrivateKey. If the Secret
                            has a signingKey, which is an SSH private key, every pushed commit is signed with it. The Secret is read at each
                            use, and the agent cannot read it.
                          properties:
                            name:
                              description: name is the object's name.
                              maxLength: 253
                              type: string
                              x-kubernetes-validations:
                              - message: must be the name of an object in this namespace,
                                  in lower-case letters, digits, hyphens and dots
                                rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
                          required:
                          - name
                          type: object
                        url:
                          description: |-
                            url is https://HOST/PATH, http://HOST/PATH, ssh://USER@HOST/PATH or USER@HOST:PATH. It may include a user name,
                            but no password or token. When URLs are compared, a trailing .git or slash and the host's letter case are ignored.
                          maxLength: 1024
                          type: string
                          x-kubernetes-validations:
                          - message: 'must be https://HOST/PATH, ssh://USER@HOST/PATH
                              or USER@HOST:PATH, with no token or password: put that
                              in secretRef'
                            rule: self.matches(r'^(https?://([^/@:\s]+@)?[^/@\s]+/|ssh://(\w[\w.-]*@)?[\w\[][^/@\s]*/|\w[\w.-]*@\w[\w.-]*:[^:\s])\S*$')
                      required:
                      - url
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  singleNode:
                    description: singleNode means that the claim can be mounted on
                      only one node at a time.
                    type: boolean
                required:
                - claimName
                - name
                type: object
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .status.phase
    served: true
    storage: true
    subresources:
      status: {}
