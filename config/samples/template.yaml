# A locked template: its runs bring a prompt and may lower the limits, and three run at a time.
apiVersion: agentrun.dev/v1alpha1
kind: AgentRunTemplate
metadata:
  name: reviewer
spec:
  runtime: claude-code
  credentials:
    apiKey: {name: anthropic, key: api-key}
  limits:
    timeout: 15m
    maxCostUSD: "2"
  ttlSecondsAfterFinished: 604800
  maxConcurrent: 3
  allowOverrides: [prompt, limits, outputSchema]
---
apiVersion: agentrun.dev/v1alpha1
kind: AgentRun
metadata:
  name: review-query
spec:
  templateRef: {name: reviewer}
  prompt: |
    Review this line: db.Query("SELECT * FROM users WHERE name = '" + name + "'")
  limits:
    maxCostUSD: "0.50"
