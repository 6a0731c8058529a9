//! The ssh options that do not depend on the host.

/// The options that are always passed. They override the site's configuration, because ssh uses the
/// first value that it finds. ssh exits on an unknown option, so all of these must exist in OpenSSH
/// 7.4 (RHEL 7).
pub(super) const OPTIONS: [&str; 7] = [
    "BatchMode=yes",
    "ConnectTimeout=5",
    "ServerAliveInterval=15",
    "ServerAliveCountMax=3",
    "ClearAllForwardings=yes",
    // The output of a `LocalCommand` would be mixed into ours.
    "PermitLocalCommand=no",
    // `QUIET` would hide why a login failed, and `VERBOSE` would bury it in other messages.
    "LogLevel=INFO",
];
