//! What is particular to OpenSSH: its options, its host-key policy and its messages.

use std::time::Duration;

const HOST_KEY_FAILED: &str = "Host key verification failed";

/// The command up to, but without, the host.
pub(crate) fn command(user: Option<&str>, accept_new_key: bool) -> Vec<String> {
    let options = [
        "BatchMode=yes",
        "ConnectTimeout=5",
        "ServerAliveInterval=15",
        "ServerAliveCountMax=3",
        "ClearAllForwardings=yes",
    ];
    let mut words = vec!["ssh", "-T", "-a", "-x"];
    words.extend(options.iter().flat_map(|option| ["-o", option]));
    if accept_new_key {
        words.extend(["-o", "StrictHostKeyChecking=accept-new"]);
    }
    words.extend(user.iter().flat_map(|user| ["-l", user]));
    words.into_iter().map(String::from).collect()
}

pub(crate) fn is_unknown_host_key(stderr: &str) -> bool {
    stderr.contains(HOST_KEY_FAILED) && !stderr.contains("HAS CHANGED")
}

/// Whether the site's policy for this host is to ask about a new key. An option on the command
/// line overrides the configuration, so `accept-new` is passed only then.
pub(crate) async fn would_ask(user: Option<&str>, host: &str) -> bool {
    let mut args = vec!["-G"];
    args.extend(user.iter().flat_map(|user| ["-l", user]));
    args.push(host);
    let output = crate::local::run("ssh", &args, Duration::from_secs(5)).await;
    output.is_ok_and(|output| {
        output
            .text()
            .lines()
            .any(|line| line == "stricthostkeychecking ask")
    })
}

/// Whether sshd hung up before the key exchange, as it does at random past `MaxStartups`.
pub(crate) fn was_turned_away(stderr: &str) -> bool {
    stderr.contains("_exchange_identification")
}

/// The line of a remote shell's standard error that says why it ended.
pub(crate) fn last_words(stderr: &str) -> Option<String> {
    let line = stderr
        .lines()
        .map(str::trim)
        .rfind(|line| !line.is_empty())?;
    let line = line.trim_end_matches('.');
    let cause = if line.starts_with("ssh: connect to host ") {
        line.rsplit(": ").next()
    } else if line.starts_with(HOST_KEY_FAILED) {
        Some(line)
    } else {
        line.find("Permission denied (").map(|at| &line[at..])
    };
    let words = cause.map_or_else(|| line.to_owned(), |cause| format!("ssh: {cause}"));
    Some(words.chars().take(200).collect())
}

pub(crate) fn remedy(words: &str) -> &'static str {
    if words.contains(HOST_KEY_FAILED) {
        "check the host's key, and add it to known_hosts by running `ssh HOST true`"
    } else if words.contains("Permission denied") {
        "ssh must log in without a prompt: load a key or a Kerberos ticket, or name the login with --user"
    } else if words.contains("Could not resolve") {
        "check the host name; --nid-map gives the ssh host for a NID"
    } else {
        "check that the host is up and that `ssh HOST true` works from here"
    }
}
