apiVersion: v1
kind: Config
current-context: agentrun
contexts:
  - name: agentrun
    context: {cluster: agentrun, user: $user}
clusters:
  - name: agentrun
    cluster: {server: "https://127.0.0.1:6443", certificate-authority: pki/ca.crt}
users:
  - name: $user
    user: {client-certificate: pki/$user.crt, client-key: pki/$user.key}
