//! The state of each server and target, grouped by file system.

use std::collections::BTreeMap;

use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::observation::{ObservationKind, Severity};
use lltop_model::query::{Field, Row};
use lltop_model::status::{HostStatus, State, TargetStatus};
use lltop_model::target::{Kind, Target};
use lltop_model::text::natural_order;
use lltop_model::units;
use ratatui::text::Line;

use crate::load::columns::{self, Content};
use crate::load::concern::{self, Wait};
use crate::load::listing::Listing;

/// The worst thing about a server or target, in a word or two.
#[derive(Debug, Clone)]
pub(super) struct Problem {
    pub severity: Severity,
    pub words: String,
}

pub(super) struct FileSystem<'a> {
    pub name: &'a str,
    pub servers: Vec<Server<'a>>,
    /// The used share of the space on all OSTs.
    pub fill: Option<f64>,
}

pub(super) struct Server<'a> {
    /// Empty for the targets whose server is unknown.
    pub name: &'a str,
    /// Whether it was polled. When clients are read, nothing is known about the server itself.
    pub is_polled: bool,
    pub problem: Option<Problem>,
    pub targets: Vec<Place<'a>>,
}

/// One target.
pub(super) struct Place<'a> {
    pub target: Target,
    pub fill: Option<f64>,
    pub problem: Option<Problem>,
    listing: &'a Listing,
    index: usize,
}

impl Place<'_> {
    /// Its cell in the table by target.
    pub fn cell(&self, content: Content) -> Line<'static> {
        columns::cell(self.listing, content, Some(self.index), 0)
    }

    /// The title of that cell's column, if the hosts that were read know its value.
    pub fn title(&self, field: Field) -> Option<String> {
        let view = &self.listing.view;
        field
            .is_known_on(view.measured_on)
            .then(|| match field.sort() {
                Some(sort) if field == Field::Req => columns::title(view, sort),
                _ => field.column(view).title,
            })
    }
}

/// `targets` lists all targets of a frame. A server that has targets of several file systems is in
/// each of them, and those that report no target have a section without a name, unless there is
/// only one file system or the configuration says which is theirs.
pub(super) fn file_systems(targets: &Listing) -> Vec<FileSystem<'_>> {
    let frame = targets.frame.as_ref();
    let mut places: BTreeMap<&str, BTreeMap<&str, Vec<Place>>> = BTreeMap::new();
    for (index, row) in (0..).map_while(|index| Some((index, targets.row(index)?))) {
        let Some(Some(name)) = row.key.first() else {
            continue;
        };
        let target = Target::new(name.clone());
        let status = frame.status_of(&target);
        let fs = &name[..target.fs().len()];
        let server = places
            .entry(fs)
            .or_default()
            .entry(status.map_or("", |it| &it.server));
        server.or_default().push(Place {
            fill: TargetStatus::fill(status),
            problem: target_problem(frame, &target, row),
            target,
            listing: targets,
            index,
        });
    }
    let polled = frame
        .hosts
        .iter()
        .filter(|_| frame.measured_on == HostRole::Servers);
    for section in &frame.sections {
        let name = match section.lustre_names.first() {
            None => &*section.name,
            Some(only) if section.lustre_names.len() == 1 => only.as_str(),
            Some(_) => continue,
        };
        let servers = places.entry(name).or_default();
        for host in &section.hosts {
            servers.entry(host).or_default();
        }
    }
    let only_fs = places.keys().next().copied().filter(|_| places.len() == 1);
    for host in polled.clone() {
        if !places
            .values()
            .any(|servers| servers.contains_key(&*host.name))
        {
            places
                .entry(only_fs.unwrap_or_default())
                .or_default()
                .insert(&host.name, Vec::new());
        }
    }
    let mut file_systems = Vec::new();
    for (name, by_server) in places {
        let mut servers = Vec::new();
        for (name, mut targets) in by_server {
            targets.sort_by(|a, b| a.target.cmp(&b.target));
            let host = polled.clone().find(|host| &*host.name == name);
            servers.push(Server {
                name,
                is_polled: host.is_some(),
                problem: host.and_then(|host| server_problem(frame, host)),
                targets,
            });
        }
        servers.sort_by(|a, b| {
            (a.name.is_empty().cmp(&b.name.is_empty())).then(natural_order(a.name, b.name))
        });
        let is_own_ost = |target: &Target| target.fs() == name && target.kind() == Kind::Ost;
        let osts = frame.targets.iter().filter(|it| is_own_ost(&it.target));
        let fill =
            TargetStatus::fill(osts).filter(|_| !frame.missing_targets.iter().any(is_own_ost));
        file_systems.push(FileSystem {
            name,
            servers,
            fill,
        });
    }
    file_systems
}

/// The first of the most severe.
fn worst(candidates: impl IntoIterator<Item = (Option<Severity>, String)>) -> Option<Problem> {
    let problems = candidates.into_iter();
    let problems = problems.filter_map(|(severity, words)| {
        Some(Problem {
            severity: severity?,
            words,
        })
    });
    problems.min_by_key(|it| std::cmp::Reverse(it.severity))
}

/// The findings that name a place.
fn findings<'a>(
    frame: &'a Frame,
    place: &'a str,
) -> impl Iterator<Item = (Option<Severity>, String)> + 'a {
    use ObservationKind::*;
    let all = frame.results.findings.iter();
    all.filter(move |it| it.places.iter().any(|other| other.id() == place))
        .filter_map(|it| {
            let word = match it.kind {
                // The client is at fault, and the place is not.
                SlowClient => return None,
                MetadataStorm | BandwidthHog | SmallIo | HotTarget => "busy",
                LockContention => "locks",
                SlowTarget => "slow",
                Queueing => "queue",
                ServerUnreachable => "unreachable",
                TargetMissing => "missing",
                TargetFull => "full",
                InodesFull => "inodes",
                kind => kind.name(),
            };
            Some((Some(it.severity), word.to_owned()))
        })
}

fn target_problem(frame: &Frame, target: &Target, row: &Row) -> Option<Problem> {
    let (status, name) = (frame.status_of(target), target.name());
    let own = [
        (
            frame
                .missing_targets
                .contains(target)
                .then_some(Severity::Critical),
            "missing",
        ),
        (
            status
                .is_some_and(TargetStatus::is_recovering)
                .then_some(Severity::Warning),
            "recovery",
        ),
    ];
    let gauges = [
        (
            concern::of_space(frame, name, TargetStatus::fill(status)),
            "full",
        ),
        (
            concern::of_inodes(frame, name, TargetStatus::inode_use(status)),
            "inodes",
        ),
        (row.is_stale.then_some(Severity::Warning), "late"),
    ];
    let owned = |(severity, word): (_, &str)| (severity, word.to_owned());
    worst(
        own.map(owned)
            .into_iter()
            .chain(findings(frame, name))
            .chain(gauges.map(owned)),
    )
}

fn server_problem(frame: &Frame, host: &HostStatus) -> Option<Problem> {
    let waits = [Kind::Mdt, Kind::Ost].map(|kind| Wait::of(frame.services(&host.name, Some(kind))));
    let wait = Wait::worst(waits.into_iter().flatten());
    let state = match host.state {
        State::Ok => None,
        State::Late => Some(Severity::Warning),
        State::Missing => Some(Severity::Critical),
    };
    let own = [
        (state, host.state.name().to_owned()),
        (
            (host.healthy == Some(false)).then_some(Severity::Critical),
            "unhealthy".to_owned(),
        ),
    ];
    let wait = wait.map(|it| (it.concern, format!("wait {}", units::micros(it.mean_us))));
    worst(
        own.into_iter()
            .chain(wait)
            .chain(findings(frame, &host.name)),
    )
}
