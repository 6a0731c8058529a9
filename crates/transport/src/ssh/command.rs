//! Builds the ssh command line.

use std::time::Duration;

use super::host_keys::HostKeys;
use super::messages::HOST_KEY_FAILED;
use super::options::OPTIONS;

const ACCEPT_NEW_KEY: &str = "StrictHostKeyChecking=accept-new";

/// The ssh command up to, but not including, the host. `workarounds` come from [`workaround`].
pub(crate) fn command(
    user: Option<&str>,
    is_persistent: bool,
    keys: &HostKeys,
    workarounds: &[&str],
) -> Vec<String> {
    // A persistent connection must not be a control master: killing it would end the user's own
    // logins, or it would outlive lltop. Single commands do benefit from a master.
    let no_master = is_persistent.then_some(&"ControlMaster=no");
    let others = workarounds.iter().chain(&OPTIONS).chain(no_master).copied();
    let options = keys.options.iter().map(String::as_str).chain(others);
    let mut words = vec!["ssh", "-T", "-a", "-x"];
    words.extend(options.flat_map(|option| ["-o", option]));
    words.extend(user.iter().flat_map(|user| ["-l", user]));
    words.into_iter().map(String::from).collect()
}

/// An option that avoids the failure in `stderr`, but is not safe to pass unless it is needed.
pub(crate) async fn workaround(stderr: &str, keys: &HostKeys, host: &str) -> Option<&'static str> {
    if stderr.contains("Cannot execute command-line and remote command") {
        // This option exists from OpenSSH 7.6 on.
        Some("RemoteCommand=none")
    } else if stderr.contains("timed out during banner exchange") {
        // `ConnectTimeout` also covers the login on a jump host and the wait for a busy sshd. Our
        // own timeout still applies.
        Some("ConnectTimeout=600")
    } else if keys.may_accept_new
        && stderr.contains(HOST_KEY_FAILED)
        && !stderr.contains("HAS CHANGED")
    {
        // `accept-new` exists from OpenSSH 7.6 on, so check that this ssh supports it.
        let args = ["-G", "-o", ACCEPT_NEW_KEY, host];
        let output = crate::local::run("ssh", &args, Duration::from_secs(5)).await;
        let is_supported =
            output.is_ok_and(|it| it.text().contains("stricthostkeychecking accept-new"));
        is_supported.then_some(ACCEPT_NEW_KEY)
    } else {
        None
    }
}
