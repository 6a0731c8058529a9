//! Child processes. Each one leads its own process group, which is killed when the child is
//! dropped.

use std::collections::HashMap;
use std::fmt;
use std::io;
use std::pin::Pin;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getsid};
use tokio::io::AsyncWrite;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

use super::fault::Fault;

/// Shared with the registry, which closes it on shutdown.
type Input = Arc<Mutex<Option<ChildStdin>>>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A process that is still running after SIGKILL, because it is blocked in the kernel or belongs to
/// root.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnkillableProcess {
    /// The host that the process was started for.
    pub host: String,
    /// Its process ID on this machine.
    pub pid: u32,
    /// Its command name.
    pub program: String,
}

impl fmt::Display for UnkillableProcess {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} (pid {}, for {}) did not end when killed",
            self.program, self.pid, self.host
        )
    }
}

/// All children of a connector, so that they can be killed on shutdown.
#[derive(Default)]
pub(crate) struct Registry(Mutex<Groups>);

#[derive(Default)]
struct Groups {
    closed: bool,
    running: HashMap<Pid, (String, Input)>,
    /// The group last killed for each host.
    killed: HashMap<String, Pid>,
}

impl Registry {
    /// Kills every child, and prevents new ones from starting. Returns the killed groups and their
    /// hosts.
    pub fn close(&self) -> HashMap<Pid, String> {
        let mut groups = lock(&self.0);
        groups.closed = true;
        let mut dying: HashMap<_, _> = groups
            .killed
            .drain()
            .map(|(host, group)| (group, host))
            .collect();
        for (group, (host, input)) in groups.running.drain() {
            lock(&input).take();
            let _ = killpg(group, Signal::SIGKILL);
            dying.insert(group, host);
        }
        dying
    }

    pub async fn shutdown(&self) -> Vec<UnkillableProcess> {
        let deadline = Instant::now() + Duration::from_secs(1);
        let dying = self.close();
        let step = Duration::from_millis(10);
        loop {
            let survivors = survivors(&dying);
            if survivors.is_empty() || Instant::now() + step >= deadline {
                return survivors;
            }
            tokio::time::sleep(step).await;
        }
    }

    /// A process that is still running from the child last killed for `host`.
    pub fn survivor_for(&self, host: &str) -> Option<UnkillableProcess> {
        let group = *lock(&self.0).killed.get(host)?;
        survivors(&HashMap::from([(group, host.to_owned())])).pop()
    }
}

/// The members of these groups that are not zombies.
fn survivors(groups: &HashMap<Pid, String>) -> Vec<UnkillableProcess> {
    if groups
        .keys()
        .all(|&group| killpg(group, None) == Err(nix::Error::ESRCH))
    {
        return Vec::new();
    }
    let our_session = getsid(None).ok();
    let survivor = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let (program, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = fields.splitn(5, ' ').collect();
        let id = |field: usize| fields.get(field)?.parse().ok().map(Pid::from_raw);
        let host = groups.get(&id(2)?)?;
        // The group's ID may have been reused by an unrelated process, so check the session too.
        let alive = !matches!(fields[0], "Z" | "X") && id(3) == our_session;
        alive.then(|| UnkillableProcess {
            host: host.clone(),
            pid,
            program: program.to_owned(),
        })
    };
    std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(survivor)
        .collect()
}

pub(crate) struct Child {
    pub process: tokio::process::Child,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
    input: Input,
    group: Pid,
    registry: Arc<Registry>,
}

impl Child {
    pub fn spawn(
        mut command: Command,
        host: &str,
        registry: &Arc<Registry>,
    ) -> Result<Self, Fault> {
        let program = command
            .as_std()
            .get_program()
            .to_string_lossy()
            .into_owned();
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => Fault::NotFound {
                program: program.clone(),
            },
            _ => Fault::Spawn {
                program: program.clone(),
                cause: error.to_string(),
            },
        };
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);

        // The lock is held during the spawn, so that a shutdown cannot miss the new child.
        let mut groups = lock(&registry.0);
        if groups.closed {
            return Err(Fault::ShutDown);
        }
        let mut process = command.spawn().map_err(failed)?;
        let (Some(pid), Some(stdout), Some(stderr)) =
            (process.id(), process.stdout.take(), process.stderr.take())
        else {
            return Err(failed(io::ErrorKind::BrokenPipe.into()));
        };
        let group = Pid::from_raw(pid.cast_signed());
        let input = Arc::new(Mutex::new(process.stdin.take()));
        groups
            .running
            .insert(group, (host.to_owned(), input.clone()));
        Ok(Self {
            process,
            stdout,
            stderr,
            input,
            group,
            registry: registry.clone(),
        })
    }

    pub async fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let written = std::future::poll_fn(|context| match lock(&self.input).as_mut() {
                Some(input) => Pin::new(input).poll_write(context, bytes),
                None => Err(io::ErrorKind::BrokenPipe.into()).into(),
            });
            bytes = &bytes[written.await?..];
        }
        Ok(())
    }

    pub fn close_input(&self) {
        lock(&self.input).take();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let mut groups = lock(&self.registry.0);
        if let Some((host, _)) = groups.running.remove(&self.group) {
            let _ = killpg(self.group, Signal::SIGKILL);
            groups.killed.insert(host, self.group);
        }
    }
}
