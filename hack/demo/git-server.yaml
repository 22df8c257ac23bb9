# A private repository, http://git/median.git. hack/demo/run sets the image, and copies the server into the pod.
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
  name: git
stringData:
  username: git
  password: demo-token-for-the-git-server
---
apiVersion: v1
kind: Service
metadata:
  name: git
spec:
  selector: {app: git}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: Pod
metadata:
  name: git
  labels: {app: git}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: git
      image: RUNNER_IMAGE # It has git.
      command: [sh, -c, "until test -x /tmp/gitserver; do sleep 0.2; done; exec /tmp/gitserver --listen :8080 --dir /tmp/repos median=/project"]
      env: [{name: GITSERVER_TOKEN, valueFrom: {secretKeyRef: {name: git, key: password}}}]
      readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
      volumeMounts: [{name: project, mountPath: /project}]
  volumes: [{name: project, configMap: {name: project}}]
