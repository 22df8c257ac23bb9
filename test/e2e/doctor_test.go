//go:build e2e

package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentrun-dev/agentrun/api/v1alpha1"
	"github.com/agentrun-dev/agentrun/test/e2e/framework"
)

func TestTheDoctorNamesWhatATemplateLacks(t *testing.T) {
	t.Parallel()
	for _, backend := range backends {
		t.Run(string(backend), func(t *testing.T) {
			ns := namespaceFor(t, backend)
			fromSecret := func(variable, name, key string) corev1.EnvVar {
				selector := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Key: key}
				return corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: selector}}
			}
			source := v1alpha1.RepositorySource{URL: "https://git.test/app", SecretRef: &v1alpha1.LocalReference{Name: "git"}}
			templateOf(ns, "coder", ns.NewRun(), v1alpha1.AgentRunTemplateSpec{RunSettings: v1alpha1.RunSettings{
				Repositories: []v1alpha1.Repository{{RepositorySource: source}},
				Env:          []corev1.EnvVar{fromSecret("NPM_TOKEN", "npm", "token"), fromSecret("DB_PASSWORD", "db", "password")},
				Context: &v1alpha1.Context{
					BriefFrom: &v1alpha1.FileSource{ConfigMapKeyRef: &v1alpha1.KeyReference{Name: "brief", Key: "text"}},
					Skills:    []v1alpha1.Skill{{Name: "review", ConfigMapRef: v1alpha1.LocalReference{Name: "skill"}}},
				},
			}})
			ns.Secret("db", map[string]string{"user": "app"})
			ns.ConfigMap("skill", map[string]string{"skill.md": "Misnamed."})
			// This user may read no Secret.
			ns.Kubectl("create", "rolebinding", "developer", "--clusterrole=agentrun-user", "--user=developer")
			ns.Await("the user's rights", func() bool {
				_, err := ns.TryKubectl("", "auth", "can-i", "create", "agentruns", "--as=developer")
				return err == nil
			})
			doctor := func() *framework.Plugin {
				return ns.Plugin("doctor", "--template=coder", "--as=developer", "--timeout", framework.Patience.String())
			}
			doctor().Expect(1, "inputs    fail", `the Secret "git"`, `the Secret "npm"`, `the key "password" of the Secret "db"`,
				`the ConfigMap "brief"`, `the key "SKILL.md" of the ConfigMap "skill"`)

			ns.Kubectl("delete", "secret/db", "configmap/skill")
			ns.Secret("git", map[string]string{"bearerToken": "git-token-value"})
			ns.Secret("npm", map[string]string{"token": "npm-token-value"})
			ns.Secret("db", map[string]string{"password": "db-token-value"})
			ns.ConfigMap("brief", map[string]string{"text": "Be brief."})
			ns.ConfigMap("skill", map[string]string{"SKILL.md": "Review."})
			if output := doctor().Expect(0, "inputs    ok", string(backend)).Out(); strings.Contains(output, "token-value") {
				t.Errorf("the doctor shows a secret:\n%s", output)
			}
		})
	}
}
