//! Files and processes as JSON, and as tables for CSV.

use std::io::{self, Write};

use lltop_model::candidate::{Candidate, FileReport, Reason};
use lltop_model::names::Names;
use lltop_model::process::{Process, ProcessReport};
use lltop_model::table::{Column, Table, Unit, Value};
use lltop_model::target::Target;
use schemars::JsonSchema;
use serde::Serialize;

use super::line::cap;
use super::{files, processes};
use crate::json::{SCHEMA, SchemaVersion, write_line};

/// The open files that may be behind a load.
#[derive(Serialize, JsonSchema)]
pub(crate) struct FilesDocument<'a> {
    schema: SchemaVersion,
    /// The name of the file system.
    fs: &'a str,
    /// Whether every MDS listed all files, some match the filters, all of those were looked up, and
    /// the processes of the busiest clients were read.
    complete: bool,
    /// The kind of the finding against whose load the files are ranked, if any.
    finding: Option<&'static str>,
    /// How many files and directories are open, before any filter.
    open_files: usize,
    /// The candidates, likeliest first.
    files: Vec<FileEntry<'a>>,
    /// The directories of all candidates, likeliest first.
    directories: Vec<DirectoryEntry<'a>>,
    /// What could not be seen and why, as text.
    notices: Vec<String>,
}

/// An open file or directory.
#[derive(Serialize, JsonSchema)]
pub(crate) struct FileEntry<'a> {
    /// Its FID, in brackets.
    fid: &'a str,
    /// One of its paths. Bytes that are not UTF-8 are replaced.
    path: Option<&'a str>,
    /// Whether it is a directory.
    directory: Option<bool>,
    /// The uid of its owner.
    user: Option<&'a str>,
    /// How many clients have it open.
    clients: usize,
    /// Their NIDs.
    nids: Vec<&'a str>,
    /// The MDT that has its inode.
    mdt: &'a str,
    /// The targets that hold its data.
    targets: Option<Vec<&'a str>>,
    /// The weight of the evidence. Compare it only within one document. It is 0 without evidence.
    score: f64,
    /// Why it is listed.
    reasons: Vec<ReasonEntry>,
}

/// Evidence for or against a candidate.
#[derive(Serialize, JsonSchema)]
struct ReasonEntry {
    /// `in_use`, `modified`, `busy_targets`, `busy_clients`, `other_clients`, `held_by_most`,
    /// `other_owner`, `idle`, `layout_unknown` or `no_load`.
    kind: &'static str,
    /// The evidence as text.
    message: String,
}

/// The candidates in one directory.
#[derive(Serialize, JsonSchema)]
struct DirectoryEntry<'a> {
    /// Its path.
    path: &'a str,
    /// How many are directly in it. It is 0 if only the directory itself is open.
    files: usize,
}

/// The processes that use Lustre.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ProcessesDocument<'a> {
    schema: SchemaVersion,
    /// Whether every process of every node was seen.
    complete: bool,
    /// The likeliest cause of load first.
    processes: Vec<ProcessEntry<'a>>,
    /// What could not be seen and why, as text.
    notices: Vec<String>,
}

/// One process, over a sample of a few seconds.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ProcessEntry<'a> {
    /// The node, as it was named.
    node: &'a str,
    /// Its process id on the node.
    pid: u32,
    /// Its real uid.
    user: Option<&'a str>,
    /// The name of that user.
    user_name: Option<&'a str>,
    /// The scheduler's job, from its cgroup or else its environment.
    job: Option<&'a str>,
    /// The uid of its Kubernetes pod.
    pod: Option<&'a str>,
    /// The kernel's short name for it.
    name: &'a str,
    /// The start of its command line.
    command: Option<&'a str>,
    /// Its working directory, on any file system.
    cwd: Option<&'a str>,
    /// Its open Lustre files and directories, the busiest first.
    files: Vec<&'a str>,
    /// Those of `files` that it was seen to use.
    files_in_use: Vec<&'a str>,
    /// Whether it was seen to work in Lustre, and not only to have something open there.
    active: bool,
    /// What it read from all file systems, pipes and terminals together.
    read_bytes_per_s: Option<f64>,
    /// What it wrote to them.
    write_bytes_per_s: Option<f64>,
    /// The sampled share of the time that its most affected thread spent in any Lustre mount, from 0 to 1.
    wait_share: Option<f64>,
    /// The mean number of its threads that were in Lustre.
    waiting_threads: Option<f64>,
    /// An estimate of how often its threads began to wait in Lustre.
    waits_per_s: Option<f64>,
}

impl<'a> FileEntry<'a> {
    pub(crate) fn of(candidate: &'a Candidate) -> Self {
        let reason = |reason: &Reason| ReasonEntry {
            kind: match reason {
                Reason::InUse { .. } => "in_use",
                Reason::Modified(_) => "modified",
                Reason::OnBusyTargets(_) => "busy_targets",
                Reason::OnBusyClients(_) => "busy_clients",
                Reason::OnOtherClients(_) => "other_clients",
                Reason::Idle => "idle",
                Reason::HeldByMost => "held_by_most",
                Reason::OtherOwner => "other_owner",
                Reason::LayoutUnknown => "layout_unknown",
                Reason::NoLoad => "no_load",
            },
            message: files::reason(reason),
        };
        Self {
            fid: &candidate.fid,
            path: candidate.path.as_deref(),
            directory: candidate.is_directory,
            user: candidate.owner.as_deref(),
            clients: candidate.clients.len(),
            nids: candidate.clients.iter().map(AsRef::as_ref).collect(),
            mdt: candidate.mdt.name(),
            targets: candidate
                .targets
                .as_ref()
                .map(|it| it.iter().map(Target::name).collect()),
            score: candidate.score,
            reasons: candidate.reasons.iter().map(reason).collect(),
        }
    }
}

impl<'a> ProcessEntry<'a> {
    pub(crate) fn of(process: &'a Process, names: &'a Names) -> Self {
        let in_use = process.files.iter().filter(|it| it.use_share > 0.0);
        Self {
            node: &process.node,
            pid: process.pid,
            user: process.uid.as_deref(),
            user_name: process
                .uid
                .as_ref()
                .and_then(|uid| names.users.get(uid))
                .map(AsRef::as_ref),
            job: process.job.as_deref(),
            pod: process.pod.as_deref(),
            name: &process.name,
            command: process.command.as_deref(),
            cwd: process.cwd.as_deref(),
            files: process.files.iter().map(|it| it.path.as_str()).collect(),
            files_in_use: in_use.map(|it| it.path.as_str()).collect(),
            active: process.is_active(),
            read_bytes_per_s: process.read_bytes_per_s,
            write_bytes_per_s: process.write_bytes_per_s,
            wait_share: process.waits.map(|it| it.share),
            waiting_threads: process.waits.map(|it| it.threads),
            waits_per_s: process.waits.map(|it| it.per_s),
        }
    }
}

fn first<T>(items: &[T], limit: usize) -> std::slice::Iter<'_, T> {
    items[..cap(limit, items.len())].iter()
}

/// Writes one line of JSON with the first `limit` files and directories, or all if it is 0.
pub fn write_files_json(out: &mut impl Write, report: &FileReport, limit: usize) -> io::Result<()> {
    let directories = first(&report.directories, limit).map(|it| DirectoryEntry {
        path: &it.path,
        files: it.files,
    });
    let document = FilesDocument {
        schema: SCHEMA,
        fs: &report.fs,
        complete: report.is_complete(),
        finding: report.finding.as_ref().map(|it| it.kind.name()),
        open_files: report.open_files,
        files: first(&report.candidates, limit)
            .map(FileEntry::of)
            .collect(),
        directories: directories.collect(),
        notices: files::notices(report),
    };
    write_line(out, &document)
}

/// Writes one line of JSON with the first `limit` processes, or all if it is 0.
pub fn write_processes_json(
    out: &mut impl Write,
    report: &ProcessReport,
    limit: usize,
) -> io::Result<()> {
    let document = ProcessesDocument {
        schema: SCHEMA,
        complete: report.gaps.is_empty(),
        processes: first(&report.processes, limit)
            .map(|it| ProcessEntry::of(it, &report.names))
            .collect(),
        notices: processes::notices(report),
    };
    write_line(out, &document)
}

fn table<const N: usize>(names: [&str; N], rows: impl Iterator<Item = [Value; N]>) -> Table {
    Table {
        columns: names
            .map(|name| Column::new(name, name.to_uppercase(), Unit::Text))
            .into(),
        rows: rows.map(Vec::from).collect(),
    }
}

/// A row for each of the first `limit` files.
pub fn files_table(report: &FileReport, limit: usize) -> Table {
    let row = |candidate| {
        let it = FileEntry::of(candidate);
        [
            it.fid.into(),
            it.path.into(),
            it.directory.map(|is| is.to_string()).into(),
            it.user.into(),
            (it.clients as u64).into(),
            it.mdt.into(),
            it.targets.map(|names| names.join(" ")).into(),
            it.score.into(),
            files::reasons(candidate).into(),
        ]
    };
    let names = [
        "fid",
        "path",
        "directory",
        "user",
        "clients",
        "mdt",
        "targets",
        "score",
        "reasons",
    ];
    table(names, first(&report.candidates, limit).map(row))
}

/// A row for each of the first `limit` processes.
pub fn processes_table(report: &ProcessReport, limit: usize) -> Table {
    let row = |process| {
        let it = ProcessEntry::of(process, &report.names);
        [
            it.node.into(),
            u64::from(it.pid).into(),
            it.user.into(),
            it.job.into(),
            it.pod.into(),
            it.wait_share.into(),
            it.waits_per_s.into(),
            it.read_bytes_per_s.into(),
            it.write_bytes_per_s.into(),
            processes::command(process).into(),
            it.cwd.into(),
            (it.files.len() as u64).into(),
            it.files.first().copied().into(),
        ]
    };
    let names = [
        "node",
        "pid",
        "user",
        "job",
        "pod",
        "wait_share",
        "waits_per_s",
        "read_bytes_per_s",
        "write_bytes_per_s",
        "command",
        "cwd",
        "open_files",
        "first_file",
    ];
    table(names, first(&report.processes, limit).map(row))
}
