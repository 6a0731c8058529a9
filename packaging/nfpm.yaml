# The .deb and the .rpm. scripts/package sets the variables, and fills $STAGE with what is made
# from the code.
name: lltop
version: ${VERSION}
release: "1"
arch: ${ARCH}
platform: linux
section: admin
maintainer: the lltop authors
license: MIT OR Apache-2.0
description: |-
  A top for the Lustre file system
  Shows which client, job and user is loading a Lustre file system, with nothing
  installed on the servers. It also records and replays load, feeds Prometheus,
  checks health, reads kernel logs, ranks nodes and explains layouts.
umask: 0o022

contents:
  - { src: "${BINARY}", dst: /usr/bin/lltop, expand: true, file_info: { mode: 0o755 } }
  - { dst: /etc/lltop, type: dir }
  - { src: packaging/config.toml, dst: /etc/lltop/config.toml, type: config|noreplace }
  - { src: packaging/*.service, dst: /usr/lib/systemd/system/ }
  - { src: "${STAGE}/man/*.1.gz", dst: /usr/share/man/man1/, expand: true }
  - { src: "${STAGE}/bash", dst: /usr/share/bash-completion/completions/lltop, expand: true }
  - { src: "${STAGE}/fish", dst: /usr/share/fish/vendor_completions.d/lltop.fish, expand: true }
  - { src: "${STAGE}/zsh", dst: /usr/share/zsh/vendor-completions/_lltop, expand: true, packager: deb }
  - { src: "${STAGE}/zsh", dst: /usr/share/zsh/site-functions/_lltop, expand: true, packager: rpm }
  - { src: "${STAGE}/doc", dst: /usr/share/doc/lltop, expand: true, type: tree }
  - { src: "${STAGE}/copyright", dst: /usr/share/doc/lltop/copyright, expand: true, packager: deb }

scripts:
  postinstall: packaging/scriptlets/postinstall
  preremove: packaging/scriptlets/preremove

overrides:
  deb:
    depends: ["libc6 (>= 2.17)", passwd]
    recommends: [openssh-client]
  rpm:
    depends: ["glibc >= 2.17", /usr/sbin/useradd]
    recommends: [openssh-clients]

rpm:
  # The default is the name of the machine that builds.
  buildhost: localhost
