//! The CPU time and memory of a running process, from `/proc`.

use std::fs;

use anyhow::{Context, Result};

const TICKS_PER_S: f64 = 100.0;

/// User and system time of the process itself, in all its threads.
pub fn own_cpu_s(pid: u32) -> Result<f64> {
    stat_seconds(pid, 14..=15)
}

/// The same, with the children that it has waited for.
pub fn family_cpu_s(pid: u32) -> Result<f64> {
    stat_seconds(pid, 14..=17)
}

/// To the nanosecond, for a process with one thread that uses less than a tick.
pub fn main_thread_cpu_s(pid: u32) -> Result<f64> {
    let text = fs::read_to_string(format!("/proc/{pid}/schedstat"))?;
    let nanos: f64 = text.split(' ').next().context("empty schedstat")?.parse()?;
    Ok(nanos / 1e9)
}

fn stat_seconds(pid: u32, positions: std::ops::RangeInclusive<usize>) -> Result<f64> {
    let text = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, fields) = text.rsplit_once(") ").context("no name in stat")?;
    let wanted = (3..)
        .zip(fields.split(' '))
        .filter(|(position, _)| positions.contains(position));
    wanted
        .map(|(_, ticks)| Ok(ticks.parse::<f64>()? / TICKS_PER_S))
        .sum()
}

pub fn peak_rss_mib(pid: u32) -> Result<f64> {
    mebibytes(pid, "status", "VmHWM:")
}

/// Resident memory, with each shared page divided among those who share it.
pub fn proportional_mib(pid: u32) -> Result<f64> {
    mebibytes(pid, "smaps_rollup", "Pss:")
}

fn mebibytes(pid: u32, file: &str, label: &str) -> Result<f64> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}"))?;
    let line = text.lines().find_map(|line| line.strip_prefix(label));
    let kib: f64 = line
        .with_context(|| format!("no {label}"))?
        .trim_end_matches("kB")
        .trim()
        .parse()?;
    Ok(kib / 1024.0)
}

pub fn children(pid: u32) -> Result<Vec<u32>> {
    let mut children = Vec::new();
    for thread in fs::read_dir(format!("/proc/{pid}/task"))? {
        let list = fs::read_to_string(thread?.path().join("children")).unwrap_or_default();
        children.extend(
            list.split_whitespace()
                .filter_map(|child| child.parse::<u32>().ok()),
        );
    }
    Ok(children)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sees_a_child_and_memory_that_was_touched() {
        let me = std::process::id();
        let touched = std::hint::black_box(vec![1u8; 64 << 20]);
        assert!(peak_rss_mib(me).unwrap() >= (touched.len() >> 20) as f64);
        let mut child = std::process::Command::new("cat")
            .stdin(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        assert!(children(me).unwrap().contains(&child.id()));
        child.wait().unwrap();
    }
}
