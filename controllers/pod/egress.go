package pod

import "path"

// trustDir holds the private certificate authorities. The agent's tools read it too.
const trustDir = "/etc/agentrun/certs"

// addEgress gives the runner the cluster's way out. The agent reaches that proxy only through the runner's own.
func (b *builder) addEgress() error {
	proxy := b.Config.Proxy
	b.setEnv("HTTP_PROXY", proxy.HTTP)
	b.setEnv("HTTPS_PROXY", proxy.HTTPS)
	b.setEnv("NO_PROXY", proxy.NoProxy)

	if bundle := b.Config.CABundle; bundle != "" {
		const name = "ca.crt"
		b.mountFiles(volumePrefix+"certs", trustDir, b.annotate(name, bundle))
		// Each of these adds to the public roots.
		b.setEnv("SSL_CERT_DIR", "/etc/ssl/certs:"+trustDir)
		b.setEnv("GIT_SSL_CAPATH", trustDir)
		b.setEnv("NODE_EXTRA_CA_CERTS", path.Join(trustDir, name))
	}
	return nil
}
