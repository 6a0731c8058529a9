//! The counters of a client's Lustre mounts.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use lltop_lustre::param;
use lltop_transport::{Reply, Script, Sink};
use tokio::time::Instant;

use super::settings::SourceSettings;
use crate::clients::counters::{ClientCounters, ClientDeltas};
use crate::clients::errors;
use crate::clients::identity::MountInstance;
use crate::clients::identity::{Identity, RecentMounts};
use crate::clients::paths::Paths;
use crate::clients::pods::PodNames;
use crate::clients::response::CALLBACKS;
use crate::driver::command::{HostCommand, Privilege};
use crate::driver::error::HostError;
use crate::driver::remedy::HostKind;
use crate::driver::shell::HostShell;
use crate::driver::source::{Emit, ReadFuture, ReadSource, ReadTimeout, Source, SourceSpec};
use crate::stopwatch::Stopwatch;

const COUNTERS: &str = "counters";
const GETNAME_TIMEOUT: Duration = Duration::from_secs(3);
/// An `lfs getname` that hangs may stay in state D, so they must not pile up. Each hang doubles this.
const GETNAME_BACKOFF: Duration = Duration::from_secs(600);
/// A pod gets its log directory a moment after its volumes, so a missing name is sought again.
const POD_NAME_RETRY: Duration = Duration::from_secs(10);
const MAX_MOUNT_TABLE_BYTES: usize = 16 << 20;

/// Sites have this list in their sudoers rules, so it may not change. `version` comes last, so
/// that a response without it is known to be truncated.
const PATTERNS: [&str; 19] = [
    "llite.*.stats",
    "osc.*.stats",
    "mdc.*.stats",
    "mdc.*.md_stats",
    CALLBACKS,
    "llite.*.read_ahead_stats",
    "llite.*.extents_stats",
    "llite.*.extents_stats_per_process",
    "llite.*.pcc",
    "osc.*.rpc_stats",
    "mdc.*.rpc_stats",
    "osc.*.max_rpcs_in_flight",
    "mdc.*.max_mod_rpcs_in_flight",
    "osc.*.cur_dirty_bytes",
    "osc.*.ost_conn_uuid",
    "mdc.*.mds_conn_uuid",
    "osc.*.ost_server_uuid",
    "mdc.*.mds_server_uuid",
    "version",
];

/// The commands that run at every interval.
fn regular_commands() -> [HostCommand; 2] {
    [
        HostCommand::new("mounts", "grep", &[" lustre ", "/proc/mounts"])
            .purpose("the mounts' paths"),
        HostCommand::get_param(COUNTERS, &PATTERNS),
    ]
}

fn getname_command() -> HostCommand {
    HostCommand::new("paths", "lfs", &["getname"])
        .persistent_only()
        .purpose("for a new mount whose path is in doubt")
}

fn uuid_command() -> HostCommand {
    HostCommand::get_param("uuids", &["llite.*.uuid"])
        .privilege(Privilege::User)
        .persistent_only()
        .purpose("for a new mount that another node seems to show too")
}

fn pods_command(privilege: Privilege) -> HostCommand {
    HostCommand::new("pods", "ls", &["/var/log/pods"])
        .privilege(privilege)
        .persistent_only()
        .purpose(match privilege {
            Privilege::User => "for the name of a new Kubernetes pod that has a mount",
            _ => "optional: the same, if that is denied",
        })
}

/// What a client's mounts gained, and how many seconds the response took.
pub(crate) type ClientSample = (ClientDeltas, f64);

pub(crate) struct ClientSource {
    timeout: Duration,
    counters: ClientCounters,
    paths: Paths,
    pod_names: PodNames,
    /// The earliest time for the next listing of pods.
    pods_from: Instant,
    /// False once sudo has refused that listing.
    may_list_pods_as_root: bool,
    /// The earliest time for the next `lfs getname`. `None` if it must never run again.
    getname_from: Option<Instant>,
    getname_backoff: Duration,
    sightings: RecentMounts,
    instances: Vec<MountInstance>,
    /// By parameter name. `None` until they are requested.
    uuids: Option<BTreeMap<String, Arc<str>>>,
    responses: u32,
    /// The client prints `version`, so a response without it was truncated.
    has_sentinel: bool,
}

impl Source for ClientSource {
    fn spec(&self) -> SourceSpec {
        SourceSpec::required("clients", "load", ReadTimeout::Fixed(self.timeout))
    }

    fn commands(&self) -> Vec<HostCommand> {
        let pods = [Privilege::User, Privilege::Root].map(pods_command);
        [
            pods,
            regular_commands(),
            [getname_command(), uuid_command()],
        ]
        .concat()
    }
}

impl ReadSource for ClientSource {
    type Sample = ClientSample;

    fn read<'a>(
        &'a mut self,
        shell: &'a mut HostShell,
        emit: Emit<'a, ClientSample>,
    ) -> ReadFuture<'a> {
        Box::pin(async move {
            self.counters.abandon();
            let mut intake = ClientIntake {
                counters: &mut self.counters,
                mount_table: Vec::new(),
                stopwatch: Stopwatch::start(),
                has_begun_counters: false,
                reply: None,
            };
            let script = shell.script(&regular_commands());
            shell.send(&script, &mut intake).await?;
            let table = String::from_utf8_lossy(&intake.mount_table).into_owned();
            let reply = (intake.reply).ok_or_else(|| HostError::other_command(HostKind::Client))?;
            let window = intake.stopwatch.window();
            self.check(&reply, &table)?;
            let mut deltas = self.counters.commit(Some(window));
            self.responses = self.responses.saturating_add(1);
            self.identify(&mut deltas.identities, shell).await;
            if self.paths.update(&deltas.instances, &table) && shell.is_persistent() {
                self.read_paths(&deltas.instances, shell).await;
            }
            self.read_pod_names(shell).await;
            for mount in &mut deltas.mounts {
                mount.pod = self.pod_names.owner(&self.paths.points_of(&mount.instance));
                mount.path = self.paths.of(&mount.instance);
            }
            emit((deltas, window.fetch().as_secs_f64()));
            Ok(())
        })
    }

    fn has_rates(&self) -> bool {
        self.responses > 1
    }
}

impl ClientSource {
    /// All clients of a run share `sightings`.
    pub fn new(name: Arc<str>, settings: &SourceSettings, sightings: RecentMounts) -> Self {
        Self {
            timeout: settings.counter_timeout(),
            counters: ClientCounters::new(name, settings.selection.clone(), false),
            paths: Paths::default(),
            pod_names: PodNames::default(),
            pods_from: Instant::now(),
            may_list_pods_as_root: true,
            getname_from: Some(Instant::now()),
            getname_backoff: GETNAME_BACKOFF,
            sightings,
            instances: Vec::new(),
            uuids: None,
            responses: 0,
            has_sentinel: false,
        }
    }

    fn check(&mut self, reply: &Reply, mount_table: &str) -> Result<(), HostError> {
        self.counters.end_block();
        let response = &self.counters.response;
        let ends_well = response.names.contains("version");
        let is_truncated = self.has_sentinel && response.has_params && !ends_well;
        self.has_sentinel |= ends_well;
        HostError::check_complete(reply, HostKind::Client)?;
        if is_truncated {
            return Err(HostError::truncated(reply));
        }
        let may_be_unmounted = self.responses > 0 && !mount_table.contains(":/");
        errors::check(response, may_be_unmounted, Some(reply))
    }

    /// Adds the mounts' UUIDs where another node shows a mount that looks the same.
    async fn identify(&mut self, identities: &mut [Identity], shell: &mut HostShell) {
        let instances = Vec::from_iter(identities.iter().map(Identity::birth));
        let is_in_doubt = self.sightings.replace(&self.instances, &instances);
        if instances != self.instances {
            (self.instances, self.uuids) = (instances, None);
        }
        if is_in_doubt
            && shell.is_persistent()
            && self.uuids.is_none()
            && let Ok(text) = shell.output(uuid_command()).await
        {
            let params = param::parse(&String::from_utf8_lossy(&text)).into_iter();
            let uuids = params.filter(|param| param.name.ends_with(".uuid"));
            self.uuids = Some(uuids.map(|it| (it.name, it.value.trim().into())).collect());
        }
        for identity in identities {
            let name = format!("llite.{}.uuid", identity.instance);
            let uuid = self.uuids.as_ref().and_then(|uuids| uuids.get(&name));
            identity.uuid = uuid.filter(|uuid| !uuid.is_empty()).cloned();
        }
    }

    async fn read_pod_names(&mut self, shell: &mut HostShell) {
        let uids = self.paths.pods();
        let are_named = uids.iter().all(|uid| self.pod_names.knows(uid));
        if are_named || !shell.is_persistent() || Instant::now() < self.pods_from {
            return;
        }
        self.pods_from = Instant::now() + POD_NAME_RETRY;
        let mut listing = Vec::new();
        let mut take = |_: &str, lines: &[u8]| listing.extend_from_slice(lines);
        let reply = shell.run(&[pods_command(Privilege::User)], &mut take).await;
        if reply.is_ok_and(|it| it.stderr.contains("Permission denied"))
            && self.may_list_pods_as_root
        {
            let reply = shell.run(&[pods_command(Privilege::Root)], &mut take).await;
            self.may_list_pods_as_root = !reply.is_err_and(|it| it.is_from_sudo());
        }
        self.pod_names
            .learn(&String::from_utf8_lossy(&listing), &uids);
    }

    async fn read_paths(&mut self, instances: &[MountInstance], shell: &mut HostShell) {
        if self.getname_from.is_none_or(|from| Instant::now() < from) {
            return;
        }
        let (script, mut names) = (Script::new(getname_command().line()), Vec::new());
        match shell
            .send_within(&script, GETNAME_TIMEOUT, &mut names)
            .await
        {
            Ok(_) => self
                .paths
                .learn(instances, &String::from_utf8_lossy(&names)),
            Err(_) => {
                self.getname_from = Instant::now().checked_add(self.getname_backoff);
                self.getname_backoff = self.getname_backoff.saturating_mul(2);
            }
        }
    }
}

struct ClientIntake<'a> {
    counters: &'a mut ClientCounters,
    mount_table: Vec<u8>,
    stopwatch: Stopwatch,
    has_begun_counters: bool,
    reply: Option<Reply>,
}

impl Sink for ClientIntake<'_> {
    fn lines(&mut self, lines: &[u8]) {
        if self.has_begun_counters {
            self.counters.feed(lines);
        } else if self.mount_table.len() < MAX_MOUNT_TABLE_BYTES {
            self.mount_table.extend_from_slice(lines);
        }
    }

    fn section_began(&mut self, name: &str) {
        if name == COUNTERS {
            self.has_begun_counters = true;
            self.stopwatch.note_beginning();
        }
    }

    fn section_ended(&mut self, name: &str, reply: Reply) {
        if name == COUNTERS {
            self.reply = Some(reply);
        }
    }
}
