//! Inspects processes by ID. A process that no longer exists gives empty results.

use std::fs;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// The direct children of a process, including zombies.
pub fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task"));
    let lists = threads.into_iter().flatten().flatten();
    let lists = lists.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    let children: String = lists.collect();
    children.split_whitespace().flat_map(str::parse).collect()
}

/// A process and all its descendants.
pub fn family(pid: u32) -> Vec<u32> {
    let descendants = children(pid).into_iter().flat_map(family);
    [pid].into_iter().chain(descendants).collect()
}

/// The first word of a field in `/proc/PID/status`, such as `VmRSS`.
pub fn status(pid: u32, field: &str) -> Option<String> {
    let text = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let mut lines = text.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = lines.find(|(name, _)| *name == field)?;
    value.split_whitespace().next().map(str::to_owned)
}

/// The number of open file descriptors.
pub fn descriptors(pid: u32) -> usize {
    fs::read_dir(format!("/proc/{pid}/fd")).map_or(0, Iterator::count)
}

/// Whether the process exists and is not a zombie.
pub fn is_running(pid: u32) -> bool {
    status(pid, "State").is_some_and(|state| state != "Z")
}

/// Sends a signal, and ignores a process that has already exited.
pub fn signal(pid: u32, signal: Signal) {
    let _ = kill(Pid::from_raw(pid.cast_signed()), signal);
}
