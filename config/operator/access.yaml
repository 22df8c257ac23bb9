apiVersion: v1
kind: Namespace
metadata:
  name: agentrun-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: agentrun-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: agentrun-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: agentrun-operator}
subjects:
  - {kind: ServiceAccount, name: agentrun-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: agentrun-operator-election
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [agentrun-operator], verbs: [get, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: agentrun-operator-election
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: agentrun-operator-election}
subjects:
  - {kind: ServiceAccount, name: agentrun-operator}
