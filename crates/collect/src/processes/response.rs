//! The lines that `sample.sh` prints, collected by process.

use std::collections::BTreeMap;
use std::sync::Arc;

use lltop_lustre::mounts;

use super::kernel::{SHARED_WAIT, is_lustre_function};
use crate::cgroup;

/// A value in the first reading and in the last.
pub(super) type Pair<T> = [Option<T>; 2];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    #[default]
    Banner,
    Node,
    First,
    Last,
    Commands,
    End,
}

/// A Lustre mount in some mount namespace.
#[derive(Debug, Clone)]
pub(super) struct Mount {
    pub point: String,
    pub fs: Arc<str>,
}

#[derive(Debug, Default)]
pub(super) struct Descriptor {
    pub path: String,
    pub mount_id: Option<u64>,
    pub inode: Pair<u64>,
    pub position: Pair<u64>,
}

/// The samples of one thread.
#[derive(Debug, Default)]
pub(super) struct Thread {
    pub sleeps: Pair<u64>,
    pub samples: u32,
    /// Those in which it was not runnable.
    pub asleep: u32,
    pub in_lustre_by_name: u32,
    pub in_lustre_by_stack: u32,
    pub in_shared_wait: u32,
    /// How often it was in each system call with each first argument.
    pub calls: BTreeMap<(u64, u64), u32>,
    pub shows_calls: bool,
}

#[derive(Debug, Default)]
pub(super) struct RawProcess {
    /// The text of `stat`, in which the name may hold line breaks.
    pub stat: [String; 2],
    pub uid: Option<Arc<str>>,
    pub cgroup_job: Option<Arc<str>>,
    pub environment_job: Option<Arc<str>>,
    pub pod: Option<String>,
    pub command: Option<String>,
    pub cwd: Option<String>,
    pub mount_ids: Vec<u64>,
    pub read_bytes: Pair<u64>,
    pub write_bytes: Pair<u64>,
    pub descriptors: BTreeMap<u64, Descriptor>,
    pub threads: BTreeMap<u32, Thread>,
}

/// Everything that one node printed.
#[derive(Debug, Default)]
pub struct Response {
    part: Part,
    pub(super) machine: String,
    pub(super) shows_stacks: bool,
    pub(super) uptime_s: Pair<f64>,
    /// By mount id, which is unique across namespaces.
    pub(super) mounts: BTreeMap<u64, Mount>,
    /// The mounts that the login itself has.
    pub(super) own_mounts: Vec<Mount>,
    pub(super) processes: BTreeMap<u32, RawProcess>,
}

impl Response {
    /// Whether both readings of the counters are complete.
    pub fn has_counters(&self) -> bool {
        self.part >= Part::Commands && self.uptime_s.iter().all(Option::is_some)
    }

    /// Takes more whole lines.
    pub fn add(&mut self, lines: &[u8]) {
        for line in String::from_utf8_lossy(lines).split_terminator('\n') {
            self.part = match line {
                "=node" => Part::Node,
                "=first" => Part::First,
                "=last" => Part::Last,
                "=commands" => Part::Commands,
                "=end" => Part::End,
                _ => {
                    self.add_line(line);
                    continue;
                }
            };
        }
    }

    /// A line that is not understood is skipped.
    fn add_line(&mut self, line: &str) -> Option<()> {
        let Some((file, text)) = line.split_once(':') else {
            if self.part == Part::Node && self.machine.is_empty() {
                line.clone_into(&mut self.machine);
            }
            return None;
        };
        let reading = usize::from(self.part == Part::Last);
        let mut path = file.split('/');
        match (path.next()?, path.next(), path.next(), path.next()) {
            ("uptime", ..) => self.uptime_s[reading] = text.split(' ').next()?.parse().ok(),
            ("self", Some("stack"), ..) => self.shows_stacks = true,
            ("self", Some("mountinfo"), ..) => self.own_mounts.push(mount(text)?.1),
            (pid, Some("mountinfo"), ..) => {
                let id = text.split(' ').next()?.parse().ok()?;
                if !self.mounts.contains_key(&id) {
                    self.mounts.extend([mount(text)?]);
                }
                self.processes
                    .entry(pid.parse().ok()?)
                    .or_default()
                    .mount_ids
                    .push(id);
            }
            (pid, Some("task"), Some(tid), Some(file)) => {
                let process = self.processes.entry(pid.parse().ok()?).or_default();
                if let Some(uids) = text.strip_prefix("Uid:").filter(|_| tid == pid) {
                    process.uid = Some(uids.split_whitespace().next()?.into());
                }
                process
                    .threads
                    .entry(tid.parse().ok()?)
                    .or_default()
                    .add(file, text, reading);
            }
            (pid, Some(file), number, _) => {
                let process = self.processes.entry(pid.parse().ok()?).or_default();
                process.add(file, number.and_then(|it| it.parse().ok()), text, reading);
            }
            _ => {}
        }
        Some(())
    }
}

/// Parses a line of `mountinfo`, if it is of a Lustre client.
fn mount(line: &str) -> Option<(u64, Mount)> {
    let (left, right) = line.split_once(" - lustre ")?;
    let (id, point) = (left.split(' ').next()?, left.split(' ').nth(4)?);
    let listed = mounts::parse(&format!("{} {point} lustre rw", right.split(' ').next()?)).pop()?;
    let fs = listed.client()?.fs.into();
    Some((
        id.parse().ok()?,
        Mount {
            point: listed.point,
            fs,
        },
    ))
}

fn number_after(text: &str, label: &str) -> Option<u64> {
    text.strip_prefix(label)?.trim().parse().ok()
}

/// Sets `value` if `text` has this label.
fn take(value: &mut Option<u64>, text: &str, label: &str) {
    *value = number_after(text, label).or(*value);
}

impl RawProcess {
    fn add(
        &mut self,
        file: &str,
        descriptor: Option<u64>,
        text: &str,
        reading: usize,
    ) -> Option<()> {
        let with_line_breaks = || text.replace('\u{1}', "\n");
        match file {
            "stat" => self.stat[reading].push_str(text),
            "cwd" => self.cwd = Some(with_line_breaks()),
            "fd" => self.descriptors.entry(descriptor?).or_default().path = with_line_breaks(),
            "fdinfo" => {
                let descriptor = self.descriptors.get_mut(&descriptor?)?;
                take(&mut descriptor.position[reading], text, "pos:");
                take(&mut descriptor.inode[reading], text, "ino:");
                descriptor.mount_id = descriptor.mount_id.or(number_after(text, "mnt_id:"));
            }
            "io" => {
                take(&mut self.read_bytes[reading], text, "rchar:");
                take(&mut self.write_bytes[reading], text, "wchar:");
            }
            "cgroup" => {
                self.cgroup_job = cgroup::slurm_job(text)
                    .map(Arc::from)
                    .or(self.cgroup_job.take());
                self.pod = cgroup::pod_uid(text).or(self.pod.take());
            }
            // `JOB_ID` is such a common name that every other variable goes before it.
            "environ" if self.environment_job.is_none() || !text.starts_with("JOB_ID=") => {
                self.environment_job = Some(text.split_once('=')?.1.into());
            }
            "cmdline" => {
                let line = text.trim_end_matches('\0').replace('\0', " ");
                self.command = Some(
                    self.command
                        .take()
                        .map_or(line.clone(), |start| format!("{start}\n{line}")),
                );
            }
            _ => {}
        }
        Some(())
    }
}

impl Thread {
    fn add(&mut self, file: &str, text: &str, reading: usize) -> Option<()> {
        match file {
            "status" => take(&mut self.sleeps[reading], text, "voluntary_ctxt_switches:"),
            "stack" => {
                self.in_lustre_by_stack += u32::from(matches!(text, "[lustre]" | "[ptlrpc]"))
            }
            "wchan" => {
                self.samples += 1;
                self.asleep += u32::from(text != "0");
                self.in_lustre_by_name += u32::from(is_lustre_function(text));
                self.in_shared_wait += u32::from(text == SHARED_WAIT);
            }
            "syscall" => {
                self.shows_calls = true;
                let (number, argument) = text.split_once(" 0x")?;
                let call = (
                    number.parse().ok()?,
                    u64::from_str_radix(argument, 16).ok()?,
                );
                *self.calls.entry(call).or_default() += 1;
            }
            _ => {}
        }
        Some(())
    }
}
