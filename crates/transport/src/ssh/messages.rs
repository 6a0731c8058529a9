//! Interprets the error messages of ssh.

pub(super) const HOST_KEY_FAILED: &str = "Host key verification failed";
const NO_KEY_ACCEPTED: &str = "Permission denied (";
const TOO_MANY_KEYS: &str = "Too many authentication failures";

/// Whether sshd closed the connection before the key exchange, which it does at random when it is
/// over `MaxStartups`. Newer clients report only that the connection was closed.
pub fn was_turned_away(stderr: &str) -> bool {
    let is_bare_hang_up = stderr.starts_with("Connection closed by ") && !stderr.contains('\n');
    (is_bare_hang_up || stderr.contains("_exchange_identification"))
        && stderr.lines().all(|line| cause(line).is_none())
}

/// Whether a message from [`last_words`] means that sshd refused the login.
pub(crate) fn was_refused(words: &str) -> bool {
    words.contains(NO_KEY_ACCEPTED) || words.contains(TOO_MANY_KEYS)
}

/// Whether a message from [`last_words`] is about the login or the name, so that the host may be up.
pub(crate) fn is_about_setup(words: &str) -> bool {
    let phrases = [
        HOST_KEY_FAILED,
        "Could not resolve",
        "Access denied",
        "Permission denied",
    ];
    was_refused(words) || phrases.iter().any(|phrase| words.contains(phrase))
}

/// The line of a remote shell's standard error that explains why it exited. This is not always the
/// last line: after an error from a jump host or PAM, ssh adds that the connection was closed.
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
    let phrases = [
        HOST_KEY_FAILED,
        NO_KEY_ACCEPTED,
        TOO_MANY_KEYS,
        "Could not resolve hostname",
        "open failed: ",
        "Access denied",
    ];
    let at = phrases.iter().find_map(|words| line.find(words))?;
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
    fn only_a_disconnection_without_a_reason_is_retried() {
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
