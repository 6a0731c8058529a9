//! Builds the options that stop ssh from writing to the user's `known_hosts`.
//!
//! ssh reads every file in `UserKnownHostsFile`, but adds keys only to the first. So lltop gets a
//! host's files and policy from `ssh -G`, and puts its own file before them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::known_hosts;
use super::options::OPTIONS;
use crate::fault::Fault;
use crate::{local, script};

const NO_FILE: &str = "/dev/null";
const KNOWN_KEYS_ONLY: &str = "StrictHostKeyChecking=yes";

/// With updates on, ssh would rewrite all of the user's files, not only the first.
const NO_UPDATES: &str = "UpdateHostKeys=no";

/// A longer chain of jump hosts is treated as a loop.
const MAX_JUMP_HOSTS: usize = 8;

#[derive(Debug)]
pub(crate) struct HostKeys {
    pub options: Vec<String>,
    /// The site's policy is `ask`, and a new key would go to lltop's own file.
    pub may_accept_new: bool,
}

impl Default for HostKeys {
    /// Options under which ssh writes no file, whatever the site's configuration is.
    fn default() -> Self {
        let options = [NO_UPDATES, KNOWN_KEYS_ONLY, "CheckHostIP=no"];
        Self {
            options: options.map(String::from).into(),
            may_accept_new: false,
        }
    }
}

impl HostKeys {
    /// Builds the options for one host. `destination` is the host, preceded by any ssh options that
    /// are needed to reach it.
    pub async fn find(destination: &[&str], timeout: Duration) -> Result<Self, Fault> {
        Self::find_within(destination, timeout, MAX_JUMP_HOSTS).await
    }

    async fn find_within(
        destination: &[&str],
        timeout: Duration,
        jumps_left: usize,
    ) -> Result<Self, Fault> {
        let options = OPTIONS.iter().flat_map(|option| ["-o", option]);
        let args = [&["-G"], &*Vec::from_iter(options), destination].concat();
        let config = match local::run("ssh", &args, timeout).await {
            Ok(output) => SiteConfig(output.text().into_owned()),
            Err(Fault::Timeout(_)) => return Err(Fault::ConnectTimeout(timeout)),
            // The login will fail in the same way, and report the reason.
            Err(_) => return Ok(Self::default()),
        };
        let mut keys = Self::of(&config, timeout).await.unwrap_or_default();
        if let Some(jumps) = config.get("proxyjump").filter(|&jumps| jumps != "none") {
            let command = Box::pin(proxy_command(jumps, timeout, jumps_left)).await?;
            keys.options.push(format!("ProxyCommand={command}"));
            // The name of a shared connection may depend on `ProxyJump`, which this replaces.
            let path = config.get("controlpath").and_then(quoted);
            keys.options
                .extend(path.map(|it| format!("ControlPath={it}")));
        }
        Ok(keys)
    }

    async fn of(config: &SiteConfig, timeout: Duration) -> Option<Self> {
        let policy = config.get("stricthostkeychecking")?;
        let is_unchecked = matches!(policy, "no" | "false" | "off");
        let user_files = config.files("userknownhostsfile");
        let keeps_keys = user_files
            .first()
            .is_some_and(|it| it != Path::new(NO_FILE));
        let is_kept = match policy {
            "ask" => !user_files.is_empty(),
            _ => keeps_keys && (is_unchecked || policy == "accept-new"),
        };
        let control_path = config
            .get("controlpath")
            .filter(|&path| path != "none" && config.get("controlmaster") != Some("false"));

        let mut own_file = is_kept.then(known_hosts::prepare).flatten();
        let mut is_strict = false;
        // ssh accepts a key from any file, but the user's and the site's files must take priority
        // over ours.
        if own_file.is_some_and(|path| known_hosts::size(path) > 0 || control_path.is_some())
            && config.knows_host(timeout).await
        {
            (own_file, is_strict) = (None, !is_unchecked);
        }

        let mut options = vec![NO_UPDATES.to_owned()];
        if is_strict {
            options.push(KNOWN_KEYS_ONLY.to_owned());
        }
        if !user_files.is_empty() {
            let first = own_file.unwrap_or(Path::new(NO_FILE));
            let files = std::iter::once(first).chain(user_files.iter().map(|file| &**file));
            let files: Option<Vec<_>> = files.map(|file| quoted(file.to_str()?)).collect();
            options.push(format!("UserKnownHostsFile={}", files?.join(" ")));
        }
        // The user's own logins must not share a connection that was trusted only because of our
        // file.
        if let Some(path) = control_path.filter(|_| own_file.is_some()) {
            options.push(format!("ControlPath=\"{path}.lltop\""));
        }
        Some(Self {
            options,
            may_accept_new: policy == "ask" && own_file.is_some(),
        })
    }
}

/// Converts `ProxyJump` to the equivalent `ProxyCommand`, and adds our options, which ssh would not
/// otherwise use for a jump host.
async fn proxy_command(jumps: &str, timeout: Duration, left: usize) -> Result<String, Fault> {
    let too_many = || Fault::Unreachable("ssh: ProxyJump forms a loop".to_owned());
    let left = left.checked_sub(1).ok_or_else(too_many)?;
    let (earlier, last) = match jumps.rsplit_once(',') {
        Some((earlier, last)) => (Some(earlier), last),
        None => (None, jumps),
    };
    let destination = jump_destination(last);
    let via = Vec::from_iter(earlier.into_iter().flat_map(|jumps| ["-J", jumps]));
    let keys = HostKeys::find_within(&[via, destination.clone()].concat(), timeout, left).await?;
    // The outer ssh expands `%` in the whole command.
    let options = Vec::from_iter(keys.options.iter().map(|it| it.replace('%', "%%")));
    let mut args = vec!["-o", "BatchMode=yes", "-W", "[%h]:%p"];
    args.extend(options.iter().flat_map(|option| ["-o", option]));
    args.extend(destination);
    Ok(script::command("ssh", &args))
}

/// `[ssh://][USER@]HOST[:PORT]` as arguments of ssh.
fn jump_destination(jump: &str) -> Vec<&str> {
    let mut host = jump.strip_prefix("ssh://").unwrap_or(jump);
    let mut args = Vec::new();
    if let Some((user, rest)) = host.rsplit_once('@') {
        args.extend(["-l", user]);
        host = rest;
    }
    if let Some((rest, port)) = host.rsplit_once(':').filter(|_| !host.ends_with(']')) {
        args.extend(["-p", port]);
        host = rest;
    }
    args.extend(["--", host.trim_matches(['[', ']'])]);
    args
}

/// Quotes a path for an ssh option. Returns `None` if versions of ssh would interpret it
/// differently.
fn quoted(path: &str) -> Option<String> {
    let is_special = |c: char| c.is_control() || "\"\\%$".contains(c);
    (!path.contains(is_special)).then(|| format!("\"{path}\""))
}

/// The output of `ssh -G`.
struct SiteConfig(String);

impl SiteConfig {
    fn get(&self, keyword: &str) -> Option<&str> {
        (self.0.lines()).find_map(|line| line.strip_prefix(keyword)?.strip_prefix(' '))
    }

    fn files(&self, keyword: &str) -> Vec<PathBuf> {
        let mut files: Vec<String> = Vec::new();
        let list = self.get(keyword).filter(|&list| list != "none");
        for word in list.into_iter().flat_map(|list| list.split(' ')) {
            match files.last_mut() {
                // `ssh -G` prints a path that contains spaces without quotes.
                Some(last) if !word.starts_with(['/', '~']) && !Path::new(last).is_file() => {
                    last.extend([" ", word]);
                }
                _ => files.push(word.to_owned()),
            }
        }
        let in_home = |file: &str| {
            let rest = file.strip_prefix("~/")?;
            Some(crate::state::account_home()?.join(rest))
        };
        let expand = |file: String| in_home(&file).unwrap_or_else(|| file.into());
        files.into_iter().map(expand).collect()
    }

    /// Whether the user's or the site's files hold a plain key of the host.
    async fn knows_host(&self, timeout: Duration) -> bool {
        let host = self.get("hostname").unwrap_or_default();
        let name = match (self.get("hostkeyalias"), self.get("port")) {
            (Some(alias), _) => alias.to_owned(),
            (None, None | Some("22")) => host.to_owned(),
            (None, Some(port)) => format!("[{host}]:{port}"),
        };
        let lists = ["userknownhostsfile", "globalknownhostsfile"].map(|it| self.files(it));
        for file in lists.concat() {
            if known_hosts::size(&file) == 0 {
                continue;
            }
            let args = ["-F", &name, "-f", &file.to_string_lossy()];
            let found = local::run("ssh-keygen", &args, timeout).await;
            let is_key = |line: &str| !line.starts_with(['#', '@']);
            if found.is_ok_and(|output| output.text().lines().any(is_key)) {
                return true;
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_host_is_split_into_user_port_and_host() {
        for (jump, args) in [
            ("gate", "-- gate"),
            ("me@site@gate:2222", "-l me@site -p 2222 -- gate"),
            ("[2001:db8::1]", "-- 2001:db8::1"),
            ("ssh://me@[2001:db8::1]:22", "-l me -p 22 -- 2001:db8::1"),
        ] {
            assert_eq!(jump_destination(jump).join(" "), args);
        }
    }

    #[test]
    fn a_path_with_a_space_stays_one_file() {
        let config = SiteConfig("userknownhostsfile /no such/a /no such/b\n".to_owned());
        let files = ["/no such/a", "/no such/b"].map(PathBuf::from);
        assert_eq!(config.files("userknownhostsfile"), files);
    }
}
