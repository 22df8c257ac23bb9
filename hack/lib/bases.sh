# Stand-ins for the Dockerfile's public base images, made from Debian's packages and this machine's toolchains.
# shellcheck shell=bash disable=SC2034,SC2154 # The variables are shared with hack/image.

debian_image=localhost/agentrun-base-debian:bookworm
node_image=localhost/agentrun-base-node:$nodejs
go_image=localhost/agentrun-base-go:$(go env GOMODCACHE | fingerprint)

make_debian() {
  local sources=()
  if grep -qs '^Suites: bookworm' /etc/apt/sources.list.d/debian.sources; then
    sources=(/etc/apt/sources.list.d/debian.sources)
  fi
  # The image reaches Debian's packages the way that this machine does.
  apt-config dump --no-empty Acquire::Check-Date Acquire::Check-Valid-Until Acquire::http::Proxy >"$TMPDIR/apt.conf"
  quietly mmdebstrap --variant=apt --include=passwd --skip=check/signed-by --aptopt="$TMPDIR/apt.conf" \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    bookworm "$TMPDIR/debian.tar" "${sources[@]}"
  compose "$1" scratch "$TMPDIR/debian.tar" / --env "PATH=$system_path"
}

make_node() {
  ensure "$debian_image" make_debian
  quietly micromamba create --yes --root-prefix "$cache/mamba" --prefix "$TMPDIR/node" --relocate-prefix /usr/local \
    --override-channels --channel conda-forge "nodejs=$nodejs"
  compose "$1" "$debian_image" "$TMPDIR/node" /usr/local --env NODE_EXTRA_CA_CERTS=/host/ca.crt \
    --env npm_config_cache=/host/npm --env "npm_config_registry=$(npm config get registry)"
}

# The toolchain and its caches are mounted. The module cache keeps its path, which is part of every build cache key.
make_go() {
  ensure "$debian_image" make_debian
  mkdir "$TMPDIR/empty"
  compose "$1" "$debian_image" "$TMPDIR/empty" /host --env "PATH=/usr/local/go/bin:$system_path" \
    --env GOCACHE=/host/go-build --env "GOMODCACHE=$(go env GOMODCACHE)" --env GOPROXY=off
}

make_pause() {
  compose "$1" scratch "$(realpath /usr/bin/catatonit)" /pause --entrypoint '["/pause","-P"]' --user 65535:65535
}

# compose IMAGE PARENT SOURCE DESTINATION CONFIG... makes an image of a parent and one layer.
compose() {
  local container
  container=$(buildah from --pull-never "${no_network[@]}" "$2")
  quietly buildah add "$container" "$3" "$4"
  quietly buildah config "${@:5}" "$container"
  quietly buildah commit --rm "$container" "$1"
}
