//! Asks a client for the paths, layouts and owners of files.
//!
//! These are the only commands that hold text from a host. A FID is printed from its numbers. A
//! path is quoted, and is used only if it starts with the mount point, so it is never an option.
//!
//! `lfs` does not label its results in every version, and a name may hold line breaks. So results
//! are matched to arguments by position, and a batch whose count is wrong is split and run again.

use std::collections::HashMap;
use std::time::Duration;

use lltop_lustre::fid::Fid;
use lltop_lustre::layout::{Pattern, getstripe};
use lltop_transport::{Connector, Reply};
use tokio::time::Instant;

use crate::driver::single::Call;
use crate::driver::{HostCommand, HostError, HostShell, Privilege};

const MAX_BYTES: u64 = 64 << 20;

/// Only the end of a standard error that is longer than this has been kept.
const WHOLE_STDERR_BYTES: usize = 3500;

const NOT_PERMITTED: &str = "Operation not permitted";

/// What `lfs fid2path` says to a login that is not root. If the MDS does not know the uid, it
/// cannot "resolve" or "open" the mount point, gives a wrong cause, and may exit with 0.
const PATH_DENIALS: [&str; 3] = [NOT_PERMITTED, "Permission denied", " mount point for "];

/// Why a lookup gave nothing. The same command should not be tried again.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LookupError {
    /// It needs root, and sudo is off or refused.
    #[error("it needs root")]
    NotPermitted,
    /// It did not run, or it hung.
    #[error(transparent)]
    Host(#[from] HostError),
    /// It failed without naming a file.
    #[error("{0}")]
    Failed(String),
}

/// Where a file's data is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileLayout {
    /// It is a directory, which has no data.
    pub is_directory: bool,
    /// The indexes of the OSTs that have objects of it.
    pub osts: Vec<u32>,
    /// Its first bytes are on its MDT.
    pub has_data_on_mdt: bool,
}

/// What `stat` says about a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileStatus {
    /// The owner.
    pub uid: u32,
    /// The time of the last change of its data, in seconds since 1970.
    pub modified_s: i64,
}

fn fid2path(mount: &str) -> HostCommand {
    HostCommand::new("paths", "lfs", &["fid2path", "--link=0", mount])
        .purpose("One path of each FID; as root only if it fails without")
        .privilege(Privilege::UserThenRoot)
}

/// Without `-d`, a directory would list all of its files.
fn getstripe() -> HostCommand {
    HostCommand::new("layouts", "lfs", &["getstripe", "-d"])
        .purpose("The OSTs of each path; as root if fid2path was")
        .privilege(Privilege::UserThenRoot)
}

fn stat() -> HostCommand {
    HostCommand::new("owners", "stat", &["-c", "%i %u %Y"])
        .purpose("The owner and last change of each path; never through sudo")
}

fn with_args(mut command: HostCommand, args: &[String]) -> HostCommand {
    command.args.extend_from_slice(args);
    command
}

/// A connection to a client that mounts the file system.
pub struct Resolver {
    shell: HostShell,
    mount: String,
    call: Call,
}

impl Resolver {
    /// `mount` is an absolute path on `host`. Each command is killed after `timeout`.
    pub fn new(
        connector: &Connector,
        host: &str,
        mount: &str,
        timeout: Duration,
        deadline: Instant,
    ) -> Self {
        Self {
            shell: HostShell::with_deadline(connector, host, deadline),
            mount: mount.trim_end_matches('/').to_owned(),
            call: Call {
                as_root: false,
                timeout,
                max_bytes: MAX_BYTES,
            },
        }
    }

    /// Its commands for `--dry-run`, with placeholders for the FIDs and paths.
    pub fn commands(mount: &str) -> Vec<HostCommand> {
        let (fids, paths) = (["FID...".to_owned()], [format!("{mount}/PATH...")]);
        vec![
            with_args(fid2path(mount), &fids),
            with_args(getstripe(), &paths),
            with_args(stat(), &paths),
        ]
    }

    /// The sudoers rules that allow those commands to `user`.
    pub fn sudoers(mount: &str, user: &str) -> Vec<String> {
        let below_mount = with_args(getstripe(), &[format!("{mount}/")]);
        vec![
            fid2path(mount).rule(user) + r" \[0x*",
            below_mount.rule(user) + "*",
        ]
    }

    /// The path of each FID. A deleted file has none.
    pub async fn paths(&mut self, fids: &[Fid]) -> Result<Vec<Option<String>>, LookupError> {
        let (command, args) = (
            fid2path(&self.mount),
            Vec::from_iter(fids.iter().map(Fid::to_string)),
        );
        let parse = |text: &str, expected: usize| match text.strip_suffix('\n') {
            Some(only) if expected == 1 => vec![only.to_owned()],
            _ => text.split_terminator('\n').map(str::to_owned).collect(),
        };
        let is_named = |stderr: &str, fid: &str| stderr.contains(fid);
        let mut paths = self
            .for_each(&command, &args, &PATH_DENIALS, is_named, parse)
            .await;
        if paths == Err(LookupError::NotPermitted) && !self.call.as_root && self.shell.may_try_root
        {
            self.call.as_root = true;
            paths = self
                .for_each(&command, &args, &PATH_DENIALS, is_named, parse)
                .await;
        }
        // The root of the file system is printed with two slashes at its end.
        let tidy = |path: String| path.trim_end_matches('/').to_owned();
        Ok(paths?
            .into_iter()
            .map(|path| path.map(tidy).filter(|it| self.is_below_mount(it)))
            .collect())
    }

    /// The layout of each path.
    pub async fn layouts(
        &mut self,
        paths: &[&str],
    ) -> Result<HashMap<String, FileLayout>, LookupError> {
        let args = self.arguments(paths);
        let parse = |text: &str, _| {
            let layouts = getstripe::parse(text).into_iter();
            layouts
                .map(|layout| {
                    let layout = layout.ok()?;
                    let mut osts =
                        Vec::from_iter(layout.current().flat_map(|it| it.osts.iter().copied()));
                    osts.sort_unstable();
                    osts.dedup();
                    Some(FileLayout {
                        is_directory: layout.is_default,
                        osts,
                        has_data_on_mdt: !layout.is_default
                            && layout.current().any(|it| it.pattern == Pattern::Mdt),
                    })
                })
                .collect()
        };
        let is_named = |stderr: &str, path: &str| stderr.contains(&format!("'{path}' failed"));
        let layouts = self
            .for_each(&getstripe(), &args, &[NOT_PERMITTED], is_named, parse)
            .await?;
        Ok(args
            .into_iter()
            .zip(layouts)
            .filter_map(|(path, layout)| Some((path.trim_end_matches('/').to_owned(), layout??)))
            .collect())
    }

    /// The status of those `paths` that the login may see, by inode number, and the error if it
    /// lacks others than deleted files.
    pub async fn statuses(
        &mut self,
        paths: &[&str],
    ) -> Result<(HashMap<u64, FileStatus>, Option<LookupError>), LookupError> {
        let args = self.arguments(paths);
        if args.is_empty() {
            return Ok((HashMap::new(), None));
        }
        let (text, reply) = self.run(&stat(), &args).await?;
        let only_deleted = !text.is_empty()
            && (reply.stderr.lines()).all(|it| it.ends_with("No such file or directory"));
        let error =
            (reply.status != 0 && !only_deleted).then(|| LookupError::Failed(reply.complaint()));
        let status = |line: &str| {
            let mut words = line.split(' ');
            let (inode, uid) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
            Some((
                inode,
                FileStatus {
                    uid,
                    modified_s: words.next()?.parse().ok()?,
                },
            ))
        };
        Ok((text.lines().filter_map(status).collect(), error))
    }

    fn is_below_mount(&self, path: &str) -> bool {
        let rest = path
            .strip_prefix(&self.mount)
            .filter(|_| path.starts_with('/'));
        rest.is_some_and(|rest| {
            rest.is_empty() || (rest.starts_with('/') && !rest.split('/').any(|it| it == ".."))
        })
    }

    /// The paths that can be arguments. One that was not UTF-8 has lost its real name.
    fn arguments(&self, paths: &[&str]) -> Vec<String> {
        let is_usable = |path: &&&str| {
            self.is_below_mount(path) && !path.contains(['\0', char::REPLACEMENT_CHARACTER])
        };
        // The sudoers rule needs the slash after the mount point.
        let argument = |path: &&str| {
            if *path == self.mount {
                format!("{path}/")
            } else {
                (*path).to_owned()
            }
        };
        paths.iter().filter(is_usable).map(argument).collect()
    }

    async fn run(
        &mut self,
        command: &HostCommand,
        args: &[String],
    ) -> Result<(String, Reply), LookupError> {
        let (command, mut bytes) = (with_args(command.clone(), args), Vec::new());
        match self
            .shell
            .call(&command, self.call, |lines| bytes.extend_from_slice(lines))
            .await
        {
            Ok(reply) => Ok((String::from_utf8_lossy(&bytes).into_owned(), reply)),
            Err(error) if error.is_from_sudo() => Err(LookupError::NotPermitted),
            Err(error) => Err(error.into()),
        }
    }

    /// One result for each argument. `is_named` finds an argument that failed in the error messages.
    async fn for_each<T>(
        &mut self,
        command: &HostCommand,
        args: &[String],
        denials: &[&str],
        is_named: impl Fn(&str, &str) -> bool,
        parse: impl Fn(&str, usize) -> Vec<T>,
    ) -> Result<Vec<Option<T>>, LookupError> {
        let mut results = Vec::new();
        let mut batches = Vec::from_iter((!args.is_empty()).then_some(args));
        while let Some(batch) = batches.pop() {
            let (text, reply) = self.run(command, batch).await?;
            let has_failed = Vec::from_iter(batch.iter().map(|arg| is_named(&reply.stderr, arg)));
            let expected = has_failed.iter().filter(|failed| !**failed).count();
            if text.is_empty() && (reply.status != 0 || !reply.stderr.is_empty()) {
                let is_denied = denials.iter().any(|it| reply.stderr.contains(it));
                if is_denied && !self.call.as_root {
                    return Err(LookupError::NotPermitted);
                }
                if is_denied || (expected == batch.len() && batch.len() == args.len()) {
                    return Err(LookupError::Failed(reply.complaint()));
                }
                results.extend(batch.iter().map(|_| None));
                continue;
            }
            let found = parse(&text, expected);
            if found.len() == expected && reply.stderr.len() < WHOLE_STDERR_BYTES {
                let mut found = found.into_iter();
                results.extend(
                    has_failed
                        .into_iter()
                        .map(|failed| if failed { None } else { found.next() }),
                );
            } else if batch.len() == 1 {
                results.push(None);
            } else {
                let (first, second) = batch.split_at(batch.len() / 2);
                batches.extend([second, first]);
            }
        }
        Ok(results)
    }
}
