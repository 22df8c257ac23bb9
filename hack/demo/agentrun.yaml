apiVersion: v1
kind: ConfigMap
metadata:
  name: project
data:
  median.js: |
    exports.median = (numbers) => {
      const sorted = [...numbers].sort();
      return sorted[sorted.length >> 1];
    };
  median.test.js: |
    const assert = require("node:assert");
    const { test } = require("node:test");
    const { median } = require("./median");

    test("numbers of different lengths", () => assert.equal(median([10, 9, 100]), 10));
---
apiVersion: v1
kind: Secret
metadata:
  name: anthropic
stringData:
  api-key: demo-key-for-the-scripted-model
---
apiVersion: agentrun.dev/v1alpha1
kind: AgentRun
metadata:
  name: fix-median
spec:
  runtime: claude-code
  prompt: Copy the files in /project here, and fix the failing test.
  credentials:
    apiKey: {name: anthropic, key: api-key}
    endpoint: http://10.240.0.1:8099 # the scripted model, on the local cluster's node
  pod:
    volumes: [{name: project, configMap: {name: project}}]
    volumeMounts: [{name: project, mountPath: /project, readOnly: true}]
