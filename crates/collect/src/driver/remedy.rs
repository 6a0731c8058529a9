//! The next step after a host could not be read.

use std::fmt;

use lltop_transport::denial;

/// What a host is read as. The advice after an error depends on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum HostKind {
    /// A Lustre MDS or OSS.
    Server,
    /// A node whose Lustre client counters are read.
    Client,
    /// Any machine.
    Node,
}

impl HostKind {
    pub(crate) fn plural(self) -> &'static str {
        match self {
            Self::Server => "servers",
            Self::Client => "clients",
            Self::Node => "nodes",
        }
    }

    /// The flags that print the commands for this kind of host.
    fn dry_run(self) -> &'static str {
        match self {
            Self::Client => "--source clients --dry-run",
            Self::Server | Self::Node => "--dry-run",
        }
    }
}

/// What an administrator can do about an error. It displays as a sentence without a full stop.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    /// The transport's advice about the connection.
    Connection(&'static str),
    /// The transport's advice about a setup of sudo that no rule can fix.
    SudoSetup(String),
    /// Install all rules for this kind of host.
    InstallRules(HostKind, Vec<String>),
    /// Add the one rule that a source needs.
    AddRule(String),
    /// The counters need root, and the command ran without it.
    BecomeRoot(HostKind),
    /// The host has no sudo.
    LogInAsRoot,
    /// The command ran as root, so something else hides the counters.
    CheckDebugfs,
    /// Reboot without kernel lockdown.
    LiftLockdown,
    /// The host lacks `lctl`, so it may be the wrong host.
    NameLustreHosts(HostKind),
    /// `lctl` shows no target or mount. If the host has one, the inner remedy applies.
    CheckMounted(HostKind, Box<Remedy>),
    /// Find out what ended the command.
    FindKiller,
    /// Run the command on the host and look at its output.
    RunByHand(HostKind),
    /// The key's forced command lacks the command.
    UpdateForcedCommand(HostKind),
    /// Give the run more time.
    RaiseDeadline,
    /// `dmesg` failed without root.
    ReadLogAsRoot,
    /// `dmesg` failed as root.
    ReadLogOnHost,
    /// Save the host's counters in every reading.
    SaveAllHosts,
}

impl Remedy {
    /// For counters that are hidden from a command that did or did not run as root.
    pub(crate) fn for_hidden_counters(kind: HostKind, ran_as_root: bool) -> Self {
        match ran_as_root {
            true => Self::CheckDebugfs,
            false => Self::BecomeRoot(kind),
        }
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CLIENTS_NEED_ROOT: &str =
            "a client's counters need root: run lltop or log in as root";
        match self {
            Self::Connection(advice) => f.write_str(advice),
            Self::SudoSetup(advice) => f.write_str(advice),
            Self::InstallRules(HostKind::Client, rules) => write!(
                f,
                "{CLIENTS_NEED_ROOT}, or put this rule in /etc/sudoers.d/lltop on each client:\n{}",
                rules.join("\n")
            ),
            Self::InstallRules(_, rules) => write!(
                f,
                "log in as root, or use --no-sudo (Lustre up to 2.16), or put these NOPASSWD rules \
                 in /etc/sudoers.d/lltop on each server:\n{}",
                rules.join("\n")
            ),
            Self::AddRule(rule) => write!(f, "log in as root, or add this sudoers rule: {rule}"),
            Self::BecomeRoot(HostKind::Client) => write!(
                f,
                "{CLIENTS_NEED_ROOT}, or allow `sudo lctl` by the rule that \
                 `lltop --source clients --dry-run` prints and drop --no-sudo"
            ),
            Self::BecomeRoot(_) => f.write_str(
                "these counters need root: log in as root, or allow `sudo lctl` by the rules that \
                 --dry-run prints and drop --no-sudo",
            ),
            Self::LogInAsRoot => {
                f.write_str("log in as root (-l root), or use --no-sudo (Lustre up to 2.16)")
            }
            Self::CheckDebugfs => f.write_str(denial::ROOT_REMEDY),
            Self::LiftLockdown => f.write_str(denial::LOCKDOWN_REMEDY),
            Self::NameLustreHosts(HostKind::Server) => f.write_str(
                "name the Lustre servers (MDS and OSS); on one, lctl is on PATH or in /usr/sbin",
            ),
            Self::NameLustreHosts(_) => {
                f.write_str("name nodes that mount Lustre; on one, lctl is on PATH or in /usr/sbin")
            }
            Self::CheckMounted(HostKind::Server, otherwise) => write!(
                f,
                "name the servers (MDS and OSS) or a mount point, and check that their targets are \
                 mounted; from Lustre 2.17 on, {otherwise}"
            ),
            Self::CheckMounted(_, otherwise) => {
                write!(f, "name nodes that mount Lustre; {otherwise}")
            }
            Self::FindKiller => {
                f.write_str("look on the host for what ended lctl, such as the OOM killer")
            }
            Self::RunByHand(kind) => write!(
                f,
                "run the command that {} shows on the host, and look at what it prints",
                kind.dry_run()
            ),
            Self::UpdateForcedCommand(kind) => write!(
                f,
                "give its key the forced command that {} --no-persist prints",
                kind.dry_run()
            ),
            Self::RaiseDeadline => {
                f.write_str("raise --deadline, or --fanout if there are many nodes")
            }
            Self::ReadLogAsRoot => {
                f.write_str("reading the kernel log takes root, sudo for dmesg, or a saved log")
            }
            Self::ReadLogOnHost => f.write_str(
                "dmesg already ran as root, so a container without CAP_SYSLOG or a security module \
                 may be blocking it: read the log on the host itself, or give a saved log",
            ),
            Self::SaveAllHosts => {
                f.write_str("save the counters of the same hosts in every reading")
            }
        }
    }
}
