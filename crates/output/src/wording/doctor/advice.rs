//! The next steps of doctor's findings. People paste these commands as root, so each one touches
//! only what its finding is about, and has its undo where there is one.

use lltop_model::observation::{DeviceSelection, DoctorAdvice, ParameterChange};
use lltop_model::text::{or_placeholder, shell_safe};

use crate::wording::log_message::next_step_of;

/// The text of one next step.
pub fn step(advice: &DoctorAdvice) -> String {
    use DoctorAdvice::*;
    let sentence = match advice {
        SetParameter(change) => return set_parameter(change),
        MoveFilesOff { target } => return move_files_off(target.name()),
        EnableHsm {
            target,
            is_disabled,
        } => return enable_hsm(target.name(), *is_disabled),
        RestartReader { target, reader } => return restart_reader(target.name(), reader),
        FixAccess { remedy } => return as_sentence(remedy),
        RunByHand => "On the node, run the command that --dry-run shows for this check.",
        RaiseDeadline => "Raise --deadline, or --fanout if there are many nodes.",
        FindAwaitedTarget => {
            "Find the target that it waits for with `lltop doctor --check imports --check \
             hang`. If the node is only slow, raise --timeout."
        }
        AllowRoot => "Log in as root, or install the sudoers lines that --dry-run prints.",
        InstallProgram => "Install it, or leave out the nodes that have no Lustre.",
        CheckDebugfs => {
            "Check that Lustre is loaded and has this role on the node, and that debugfs is \
             mounted."
        }
        CheckRootAccess => {
            "Check that Lustre is loaded and has this role on the node, and that the login may \
             use root."
        }
        LoadModules => "Check that the Lustre modules are loaded.",
        UseEc2Host => "This check is for EC2 instances, and needs ethtool.",
        InstallEnaTools => "Install ethtool, and version 2.2.10 or later of the ENA driver.",
        NameClient => "Also name a node that has Lustre mounted.",
        CheckImports => "Run --check imports to see which targets are not connected.",
        ReadRecoveryStatus => "Read the target's recovery_status on its server.",
        FreeMdtSpace => {
            "Delete files. Also look for stalled changelog readers and for Data-on-MDT layouts, \
             which fill an MDT."
        }
        FreeOstSpace => "Delete data or add OSTs.",
        FreeInodes => "Delete or pack small files. `lfs quota` shows who has the most.",
        StripeLargeFiles => "Stripe new large files over more OSTs.",
        CheckBackingStore => {
            "Look for disk errors in its server's kernel log. The target needs a file system \
             check."
        }
        CheckRaid => {
            "Check whether its RAID set is rebuilding. The mark is `obdfilter.*.degraded` on \
             its server."
        }
        ReduceQuotaUse => "Ask the owner to delete data, or raise the limit with `lfs setquota`.",
        AwaitReconnection => {
            "I/O to the target resumes by itself. `lltop doctor --check recovery SERVER` shows \
             the time left."
        }
        CheckServerAndTarget => {
            "Check that its server is up and has the target mounted, and check the network to \
             that server."
        }
        CheckTargetMounted => {
            "Check whether the target is mounted on its server or on the failover partner."
        }
        CheckServer => "Check whether that server is down or frozen, and check the network to it.",
        FindEvictionCause => {
            "Jobs on these nodes may have had I/O errors and lost unwritten data. `lltop logs \
             --nodes SERVER` shows why the server evicted them."
        }
        CheckOstSpace => "Free space on the OST. --check ost-fill shows how full it is.",
        ReadMdsAndOssLogs => {
            "Look for this OST in the kernel logs of the MDS and of the OST's server."
        }
        AwaitRecovery => "Wait. Recovery ends when all clients are back, or when its time is up.",
        CheckClientsReachServer => "Check that the clients can reach this server.",
        MountOtherMdts => "Mount the MDTs that its recovery_status lists as not ready.",
        FindEvictedClients => {
            "Jobs on those clients may have lost data. To find them, run --check imports on the \
             clients."
        }
        CheckLinksToPeers => {
            "Check the links and the switch ports. `lnetctl peer show -v 3` shows which peers \
             are affected."
        }
        ConfigureLnet => "Check `networks=` in /etc/modprobe.d, or /etc/lnet.conf.",
        CheckLink => "Check its link with `ip link` or `ibstat`.",
        CheckSwitchPort => "Check its link and its switch port.",
        CheckPeer => "Check that the peer is up, and check the network to it.",
        CheckRouters => "Check those routers, and both of their networks.",
        CheckMultiRail => {
            "Check with `lnetctl peer show` that the peers are Multi-Rail, and that discovery \
             is on."
        }
        CheckEfa => {
            "Check that the file system has EFA enabled, and that `lnetctl udsp show` prefers \
             the efa network."
        }
        ConfigureEfa => {
            "If the instance has an EFA device, install its driver and add it to LNet. Otherwise \
             add \"lnet:missing efa*\" to `accept` under [doctor] in the configuration."
        }
        UseLargerInstance => "Use a larger instance type, or spread the work over more instances.",
        CheckNetwork => "Check the node's network. See also --check lnet.",
        RebootOrFailOver => "Save the kernel log, then reboot the node or fail its targets over.",
        Reboot => "Save the kernel log, then reboot the node.",
        ReadHostLog => {
            "Look for disk errors and stalled threads in the node's kernel log: `lltop logs \
             --nodes NODE`."
        }
        CompareLogs => {
            "To find the cause, run `lltop logs --nodes NODES` on these nodes and the servers."
        }
        RewriteLostFiles => {
            "`dmesg` on the node names the files. Their jobs must write them again."
        }
        RemountAfterUnmounting => {
            "Unmount the file systems that are not in use, then mount this one again."
        }
        Remount => "Mount the file system again. See also --check obd-devices.",
        LogMessageStep { message } => next_step_of(message),
        ReadStackTrace => {
            "The stack trace in `dmesg` shows what the thread waits for, which is often a disk."
        }
        FindDisconnectedTarget => {
            "Run --check imports to see which targets are not connected. The processes continue \
             when those are back."
        }
        MountFewer => {
            "Do not mount more file systems on this node, and unmount those that are not in \
             use."
        }
        ReleaseOldMount => {
            "Find what holds the old mount, such as a process after `umount -l` or a \
             container's mount namespace, and end it. Otherwise reboot."
        }
        StartCopytools => {
            "Start the copytools. Reading a released file hangs until one is running."
        }
        CheckArchiveId => {
            "Check that a copytool serves the archive id of the requests, and that \
             hsm.max_requests is not 0."
        }
        AddCopytools => "Add copytools, or raise hsm.max_requests.",
        AlignOrAccept => {
            "Make these nodes match the others. If the difference is intended, add \
             CHECK:SUBJECT to `accept` under [doctor] in the configuration."
        }
        InstallModuleForKernel => {
            "Install the Lustre module for that kernel, or keep the running kernel as the \
             default. Then lock both versions together."
        }
        InstallOneRelease => {
            "Install the tools and the modules of the same release, and reload the modules."
        }
        ReloadModules => "Reload the modules or reboot, to finish the update.",
        MountConfigured => "Mount it. If that fails, `lltop logs` on the node shows why.",
        AddNetdev => "Add _netdev to its options in /etc/fstab or in its mount unit.",
        MountWithFlock => "Mount it again with -o flock.",
        MountWithLazystatfs => "Mount it again with -o lazystatfs.",
        DisableSelinux => "Disable SELinux on the node, if the site's policy allows that.",
        SetJobName => {
            "Set jobid_name in the scheduler's prologue, or set it to a pattern such as %e.%u."
        }
        RemovePidFromJobName => "Remove %p from the pattern.",
    };
    sentence.to_owned()
}

fn set_parameter(change: &ParameterChange) -> String {
    let (devices, others) = match &change.devices {
        DeviceSelection::FileSystem(fs) => (devices_of(&change.kind, or_placeholder(fs, "FS")), 0),
        DeviceSelection::Device { name, others } => {
            (or_placeholder(name, "DEVICE").to_owned(), *others)
        }
    };
    let is_plain = change.key.split('_').all(|word| shell_safe(word).is_some());
    let key = if is_plain { &change.key } else { "PARAMETER" };
    let name = format!("{}.{devices}.{key}", or_placeholder(&change.kind, "TYPE"));
    let [new, old] = [&change.value, &change.old_value].map(|it| or_placeholder(it, "VALUE"));
    let others = match others {
        0 => String::new(),
        _ => format!(", and do the same for the {others} other devices with this value"),
    };
    let undo = match change.can_undo {
        true => format!("undo: `lctl set_param '{name}={old}'`"),
        false => format!("there is no undo, because Lustre would now refuse {old}"),
    };
    format!("Run `lctl set_param '{name}={new}'` on the node{others} ({undo}).")
}

/// `FS-*` would also match a file system named `FS-2`.
fn devices_of(kind: &str, fs: &str) -> String {
    match kind {
        "osc" | "obdfilter" => format!("{fs}-OST*"),
        "mdc" | "mdt" => format!("{fs}-MDT*"),
        // A mount's instance is 16 hexadecimal digits.
        _ => format!("{fs}-{}", "?".repeat(16)),
    }
}

/// `lfs_migrate` falls back to rsync and can lose writes, and a plain `lfs migrate` blocks the
/// file's users. `lfs find` reads an index such as 0010 as octal, so the OST is named by its UUID.
fn move_files_off(ost: &str) -> String {
    let ost = or_placeholder(ost, "OST");
    format!(
        "If other OSTs have room, list the large files on {ost} with \
         `lfs find MOUNT --type f --ost {ost}_UUID --size +1G` on a client, and move one with \
         `lfs migrate --non-block FILE`, which refuses a file that is in use. The MDS may choose \
         the same OST again; if so, repeat the command."
    )
}

fn enable_hsm(mdt: &str, is_disabled: bool) -> String {
    let set = format!(
        "lctl set_param mdt.{}.hsm_control",
        or_placeholder(mdt, "MDT")
    );
    let undo = if is_disabled { "disabled" } else { "shutdown" };
    format!(
        "If that is not intended, run `{set}=enabled` on the node, which starts the waiting \
         requests (undo: `{set}={undo}`)."
    )
}

fn restart_reader(mdt: &str, reader: &str) -> String {
    format!(
        "Restart the reader. Only if it is gone for good, run \
         `lctl --device {} changelog_deregister {}` on the node. That discards its unread records \
         and cannot be undone.",
        or_placeholder(mdt, "MDT"),
        or_placeholder(reader, "READER"),
    )
}

fn as_sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    let first = letters.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(letters).chain(['.']).collect()
}
