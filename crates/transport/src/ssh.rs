//! What is particular to OpenSSH: its options, its host-key policy and its messages.
//!
//! ssh takes the first value that it gets for an option, and the command line comes before the
//! site's configuration. An option that it does not know ends it, so those that are always passed
//! are all in OpenSSH 7.4, as in RHEL 7.

mod host_keys;
pub mod known_hosts;

use std::time::Duration;

pub(crate) use host_keys::HostKeys;

const HOST_KEY_FAILED: &str = "Host key verification failed";
const NO_KEY_FITS: &str = "Permission denied (";
const TOO_MANY_KEYS: &str = "Too many authentication failures";
const ACCEPT_NEW_KEY: &str = "StrictHostKeyChecking=accept-new";

const OPTIONS: [&str; 7] = [
    "BatchMode=yes",
    "ConnectTimeout=5",
    "ServerAliveInterval=15",
    "ServerAliveCountMax=3",
    "ClearAllForwardings=yes",
    // A `LocalCommand` shares our pipes.
    "PermitLocalCommand=no",
    // `QUIET` would hide why a login failed, and `VERBOSE` bury it.
    "LogLevel=INFO",
];

/// The command up to, but without, the host. `cures` come from [`cure`].
pub(crate) fn command(
    user: Option<&str>,
    is_lasting: bool,
    keys: &HostKeys,
    cures: &[&str],
) -> Vec<String> {
    // As a master it would take the user's own logins along when it is killed, or outlive lltop.
    // Single commands are what a master is good for.
    let no_master = is_lasting.then_some(&"ControlMaster=no");
    let others = cures.iter().chain(&OPTIONS).chain(no_master).copied();
    let options = keys.options.iter().map(String::as_str).chain(others);
    let mut words = vec!["ssh", "-T", "-a", "-x"];
    words.extend(options.flat_map(|option| ["-o", option]));
    words.extend(user.iter().flat_map(|user| ["-l", user]));
    words.into_iter().map(String::from).collect()
}

/// An option that gets past this failure, and that cannot be passed before it is needed.
pub(crate) async fn cure(stderr: &str, keys: &HostKeys, host: &str) -> Option<&'static str> {
    if stderr.contains("Cannot execute command-line and remote command") {
        // Known from 7.6.
        Some("RemoteCommand=none")
    } else if stderr.contains("timed out during banner exchange") {
        // `ConnectTimeout` also covers a jump host's login and a busy sshd. Our own time-out stays.
        Some("ConnectTimeout=600")
    } else if keys.may_accept_new
        && stderr.contains(HOST_KEY_FAILED)
        && !stderr.contains("HAS CHANGED")
    {
        // `accept-new` is known from 7.6.
        let args = ["-G", "-o", ACCEPT_NEW_KEY, host];
        let output = crate::local::run("ssh", &args, Duration::from_secs(5)).await;
        let is_known =
            output.is_ok_and(|it| it.text().contains("stricthostkeychecking accept-new"));
        is_known.then_some(ACCEPT_NEW_KEY)
    } else {
        None
    }
}

/// Whether sshd hung up before the key exchange, as it does at random past `MaxStartups`. Newer
/// clients say only that the connection was closed.
pub fn was_turned_away(stderr: &str) -> bool {
    let is_bare_hang_up = stderr.starts_with("Connection closed by ") && !stderr.contains('\n');
    (is_bare_hang_up || stderr.contains("_exchange_identification"))
        && stderr.lines().all(|line| cause(line).is_none())
}

/// Whether [`last_words`] tell of a login that sshd refused.
pub(crate) fn was_refused(words: &str) -> bool {
    words.contains(NO_KEY_FITS) || words.contains(TOO_MANY_KEYS)
}

/// The line of a remote shell's standard error that says why it ended. After a jump host's or
/// PAM's reason, ssh adds that the connection was closed.
pub fn last_words(stderr: &str) -> Option<String> {
    let lines = stderr.lines().map(|line| line.trim().trim_end_matches('.'));
    let mut lines = lines.rev().filter(|line| !line.is_empty());
    let words = match lines.clone().find_map(cause) {
        Some(cause) => format!("ssh: {cause}"),
        None => lines.next()?.to_owned(),
    };
    Some(words.chars().take(200).collect())
}

fn cause(line: &str) -> Option<&str> {
    if line.starts_with("ssh: connect to host ") {
        return line.rsplit(": ").next();
    }
    let openings = [
        HOST_KEY_FAILED,
        NO_KEY_FITS,
        TOO_MANY_KEYS,
        "Could not resolve hostname",
        "open failed: ",
        "Access denied",
    ];
    let at = openings.iter().find_map(|words| line.find(words))?;
    Some(&line[at..])
}

pub(crate) fn remedy(words: &str) -> &'static str {
    if words.contains(HOST_KEY_FAILED) {
        "check the host's key, and add it to known_hosts by running `ssh HOST true`"
    } else if words.contains(TOO_MANY_KEYS) {
        "the agent offers too many keys: set IdentityFile and IdentitiesOnly in ssh's configuration"
    } else if words.contains("Permission denied") {
        "ssh must log in without a prompt: load a key or a Kerberos ticket, or name the login with --user"
    } else if words.contains("Could not resolve") {
        "check the host name; --nid-map gives the ssh host for a NID"
    } else {
        "check that the host is up and that `ssh HOST true` works from here"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_hang_up_without_a_reason_is_worth_another_try() {
        let closed = "Connection closed by 192.0.2.1 port 22";
        for stderr in [
            "ssh_exchange_identification: Connection closed by remote host",
            "kex_exchange_identification: read: Connection reset by peer\r\nConnection reset by 192.0.2.1 port 22",
            closed,
        ] {
            assert!(was_turned_away(stderr), "{stderr}");
        }
        for (reason, words) in [
            (
                "Access denied by pam_slurm_adopt: you have no active jobs on this node",
                "ssh: Access denied by pam_slurm_adopt: you have no active jobs on this node",
            ),
            (
                "channel 0: open failed: connect failed: No route to host\r\nstdio forwarding failed\r\n\
                 kex_exchange_identification: Connection closed by remote host",
                "ssh: open failed: connect failed: No route to host",
            ),
            (
                "Received disconnect from 192.0.2.1 port 22:2: Too many authentication failures",
                "ssh: Too many authentication failures",
            ),
        ] {
            let stderr = format!("{reason}\r\n{closed}");
            assert!(!was_turned_away(&stderr), "{stderr}");
            assert_eq!(last_words(&stderr).as_deref(), Some(words));
        }
    }
}
