//! Decides from a node's samples which processes use Lustre, and how much.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use lltop_model::load::ratio;
use lltop_model::process::{Process, ProcessFile, ProcessGap, Waits};

use super::kernel::SystemCalls;
use super::response::{Descriptor, Mount, Pair, RawProcess, Response, Thread};

const KERNEL_THREAD_FLAG: u64 = 0x0020_0000;

/// A process whose waits cannot be told from those for a socket is listed from this rate on.
const SUSPECT_SLEEPS_PER_S: f64 = 20.0;

/// A position that moves tells a file's bytes, unless the process seeks. So calls on such a file
/// count only from this share of the samples: a log is caught in a call now and then too.
const MOSTLY_IN_CALLS: f64 = 0.25;

/// Which mounts count. By default all Lustre mounts do.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// The name of the only file system that counts.
    pub fs: Option<Arc<str>>,
    /// Its mount point, for a node whose mount table does not list it.
    pub mount: Option<String>,
}

/// The processes of one node that use Lustre.
#[derive(Debug, Clone, Default)]
pub struct NodeProcesses {
    /// In the order of their ids.
    pub processes: Vec<Process>,
    /// What could not be seen.
    pub gaps: Vec<ProcessGap>,
    /// Where the login finds the file system.
    pub mount: Option<String>,
}

/// The fields of `/proc/PID/stat` that are used. Positions are those of proc(5).
struct Stat<'a> {
    name: &'a str,
    is_user_process: bool,
    faults_of_children: u64,
    started: u64,
}

impl<'a> Stat<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (start, rest) = text.rsplit_once(") ")?;
        let field = |position: usize| rest.split(' ').nth(position - 3)?.parse::<u64>().ok();
        Some(Self {
            name: start.split_once(" (").map_or(start, |it| it.1),
            is_user_process: field(9)? & KERNEL_THREAD_FLAG == 0 && !rest.starts_with('Z'),
            faults_of_children: field(11)?,
            started: field(22)?,
        })
    }
}

struct Node<'a> {
    response: &'a Response,
    scope: &'a Scope,
    /// The scope's own mount point, if the node lists no mount of it.
    unlisted: Option<Mount>,
    calls: Option<SystemCalls>,
    span_s: f64,
}

/// The processes in the response of the node `name` that use Lustre.
pub fn processes(response: &Response, name: &Arc<str>, scope: &Scope) -> NodeProcesses {
    let is_wanted = |mount: &&Mount| scope.fs.as_ref().is_none_or(|fs| *fs == mount.fs);
    let is_listed = response.mounts.values().any(|it| is_wanted(&it));
    let unlisted = scope
        .mount
        .clone()
        .zip(scope.fs.clone())
        .filter(|_| !is_listed);
    if !is_listed && unlisted.is_none() {
        return NodeProcesses {
            gaps: vec![ProcessGap::NotMounted],
            ..NodeProcesses::default()
        };
    }
    let node = Node {
        response,
        scope,
        unlisted: unlisted.map(|(point, fs)| Mount { point, fs }),
        calls: SystemCalls::of(&response.machine),
        span_s: response.uptime_s[1].unwrap_or(0.0) - response.uptime_s[0].unwrap_or(0.0),
    };
    let processes = response
        .processes
        .iter()
        .filter_map(|(&pid, raw)| node.process(name, pid, raw));
    let processes = Vec::from_iter(processes);
    // With `hidepid`, not even the first process is listed.
    let sees_others = response
        .processes
        .get(&1)
        .is_some_and(|init| init.read_bytes[1].is_some());
    let gaps = [
        (!sees_others && !response.shows_stacks, ProcessGap::NotRoot),
        (
            processes
                .iter()
                .any(|it| it.is_active() && it.command.is_none()),
            ProcessGap::NoCommandLines,
        ),
    ];
    NodeProcesses {
        processes,
        gaps: gaps.into_iter().filter(|it| it.0).map(|it| it.1).collect(),
        mount: own_mount(response, scope),
    }
}

/// Where the login finds the file system.
pub(super) fn own_mount(response: &Response, scope: &Scope) -> Option<String> {
    let is_wanted = |mount: &&Mount| scope.fs.as_ref().is_none_or(|fs| *fs == mount.fs);
    Some(response.own_mounts.iter().find(is_wanted)?.point.clone())
}

fn increase([first, last]: Pair<u64>) -> Option<u64> {
    last?.checked_sub(first?)
}

impl Node<'_> {
    fn is_wanted(&self, mount: &Mount) -> bool {
        self.scope.fs.as_ref().is_none_or(|fs| *fs == mount.fs)
    }

    fn mount_of_path(&self, raw: &RawProcess, path: &str) -> Option<&Mount> {
        let listed = raw
            .mount_ids
            .iter()
            .filter_map(|id| self.response.mounts.get(id));
        let holding = listed
            .chain(&self.unlisted)
            .filter(|it| Path::new(path).starts_with(&it.point));
        holding.max_by_key(|it| it.point.len())
    }

    fn mount_of_file(&self, raw: &RawProcess, file: &Descriptor) -> Option<&Mount> {
        match file.mount_id {
            Some(id) if self.unlisted.is_none() => self.response.mounts.get(&id),
            _ => self.mount_of_path(raw, &file.path),
        }
    }

    fn process(&self, node: &Arc<str>, pid: u32, raw: &RawProcess) -> Option<Process> {
        let last = Stat::parse(&raw.stat[1]).filter(|it| it.is_user_process)?;
        let first = Stat::parse(&raw.stat[0]);
        if first
            .as_ref()
            .is_some_and(|first| first.started != last.started)
        {
            return None;
        }
        let mounts = raw
            .descriptors
            .iter()
            .filter_map(|(&fd, it)| Some((fd, self.mount_of_file(raw, it)?)));
        let (open, elsewhere): (BTreeMap<_, _>, BTreeMap<_, _>) =
            mounts.partition(|it| self.is_wanted(it.1));
        let cwd_mount = raw
            .cwd
            .as_ref()
            .and_then(|cwd| self.mount_of_path(raw, cwd));
        // A process inherits the lifetime I/O of each child that it reaps, which would be a spike.
        let has_short_children =
            first.is_some_and(|it| last.faults_of_children > it.faults_of_children);
        let rate = |pair| {
            ratio(
                increase(pair).filter(|_| !has_short_children)? as f64,
                self.span_s,
            )
        };
        let mut process = Process {
            node: node.clone(),
            pid,
            uid: raw.uid.clone(),
            job: raw.cgroup_job.clone().or(raw.environment_job.clone()),
            pod: raw.pod.clone(),
            name: last.name.to_owned(),
            command: raw.command.clone(),
            cwd: raw.cwd.clone(),
            files: Vec::new(),
            read_bytes_per_s: rate(raw.read_bytes),
            write_bytes_per_s: rate(raw.write_bytes),
            moved_bytes_per_s: 0.0,
            waits: self.waits(raw, |fd| open.contains_key(&fd)),
            sleeps_per_s: raw.threads.values().map(|it| self.sleeps_per_s(it)).sum(),
            has_short_children,
        };
        (process.files, process.moved_bytes_per_s) = self.files(raw, &open, &process);
        let holds_it = !open.is_empty() || cwd_mount.is_some_and(|it| self.is_wanted(it));
        // A wait does not show which Lustre file system it is for.
        let holds_another = !elsewhere.is_empty() || cwd_mount.is_some();
        let may_wait = raw.threads.values().any(|it| it.in_shared_wait > 0)
            && process.waits.is_none()
            && process.sleeps_per_s >= SUSPECT_SLEEPS_PER_S;
        (holds_it || ((process.is_active() || may_wait) && !holds_another)).then_some(process)
    }

    fn sleeps_per_s(&self, thread: &Thread) -> f64 {
        increase(thread.sleeps)
            .and_then(|count| ratio(count as f64, self.span_s))
            .unwrap_or(0.0)
    }

    /// In how many samples the thread was in Lustre, if that can be told.
    fn samples_in_lustre(&self, thread: &Thread, is_lustre: impl Fn(u64) -> bool) -> Option<u32> {
        if self.response.shows_stacks || thread.in_shared_wait == 0 {
            return Some(thread.in_lustre_by_stack.max(thread.in_lustre_by_name));
        }
        let known = self.calls.as_ref().filter(|_| thread.shows_calls)?;
        let on_files = thread.calls.iter().filter(|((number, argument), _)| {
            known.on_path.contains(number)
                || (known.on_descriptor.contains(number) && is_lustre(*argument))
        });
        Some(thread.in_lustre_by_name + thread.in_shared_wait.min(on_files.map(|it| it.1).sum()))
    }

    fn waits(&self, raw: &RawProcess, is_lustre: impl Fn(u64) -> bool) -> Option<Waits> {
        // A login that may not read `io` reads 0 in `wchan`.
        raw.read_bytes[1]?;
        let (mut waits, mut is_in_doubt) = (Waits::default(), false);
        for thread in raw.threads.values() {
            let Some(hits) = self.samples_in_lustre(thread, &is_lustre) else {
                is_in_doubt = true;
                continue;
            };
            let part_of =
                |samples: u32| ratio(hits.into(), samples.max(hits).into()).unwrap_or(0.0);
            waits.share = waits.share.max(part_of(thread.samples));
            waits.threads += part_of(thread.samples);
            waits.per_s += part_of(thread.asleep) * self.sleeps_per_s(thread);
        }
        (waits.share > 0.0 || !is_in_doubt).then_some(waits)
    }

    /// A file is in use if a thread was in a call on it, or if its position moved. Also returns the
    /// bytes a second by which the positions moved.
    fn files(
        &self,
        raw: &RawProcess,
        open: &BTreeMap<u64, &Mount>,
        process: &Process,
    ) -> (Vec<ProcessFile>, f64) {
        let mut sampled = BTreeMap::<u64, f64>::new();
        for (&(number, fd), &count) in raw.threads.values().flat_map(|it| &it.calls) {
            let is_on_file = |known: &SystemCalls| {
                known.on_descriptor.contains(&number) || known.on_path.contains(&number)
            };
            if open.contains_key(&fd) && self.calls.as_ref().is_some_and(is_on_file) {
                *sampled.entry(fd).or_default() += f64::from(count);
            }
        }
        // This includes the bytes of the children that it has reaped, so it is an upper bound.
        let counts = [raw.read_bytes, raw.write_bytes].into_iter();
        let bytes: f64 = counts.filter_map(increase).map(|it| it as f64).sum();
        let rounds = raw.threads.values().map(|it| it.samples).max().unwrap_or(0);
        let mut all_moved = 0.0;
        let samples: f64 = sampled.values().sum();
        let mut by_path = BTreeMap::<&str, ProcessFile>::new();
        for (fd, mount) in open {
            let Some(descriptor) = raw.descriptors.get(fd) else {
                continue;
            };
            // The descriptor may have been closed and used for another file.
            let is_same = descriptor.inode[0] == descriptor.inode[1];
            let [from, to] = descriptor.position;
            let moved = from.zip(to).map_or(0, |(from, to)| from.abs_diff(to)) as f64;
            // A shell shares its position with its children, and then has no bytes of its own.
            let by_position = ratio(moved.min(bytes), bytes).unwrap_or(0.0);
            let by_samples = sampled
                .get(fd)
                .filter(|&&count| {
                    by_position == 0.0 || count >= MOSTLY_IN_CALLS * f64::from(rounds)
                })
                .and_then(|&count| ratio(count, samples))
                .unwrap_or(0.0);
            let file = by_path
                .entry(&descriptor.path)
                .or_insert_with(|| ProcessFile {
                    path: descriptor.path.clone(),
                    fs: mount.fs.clone(),
                    inode: descriptor.inode[0].filter(|_| is_same),
                    use_share: 0.0,
                });
            let share = if is_same {
                all_moved += moved;
                by_position.max(by_samples)
            } else {
                0.0
            };
            file.use_share = (file.use_share + share).min(1.0);
        }
        let mut files = Vec::from_iter(by_path.into_values());
        // `pread` and `pwrite` leave the position alone, and not every login can see calls.
        if let [only] = &mut files[..]
            && only.use_share == 0.0
            && bytes > 0.0
            && !process.has_short_children
            && !raw.threads.values().any(|it| it.shows_calls)
            && process.is_active()
        {
            only.use_share = 1.0;
        }
        files.sort_by(|a, b| b.use_share.total_cmp(&a.use_share));
        (
            files,
            ratio(bytes.min(all_moved), self.span_s).unwrap_or(0.0),
        )
    }
}
