//! The CPU time and memory of a process.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

const TICKS_PER_S: f64 = 100.0;

/// The least of three runs, and what the command printed.
pub fn least_cpu_s(command: &mut Command) -> Result<(f64, String)> {
    let spent_s = || -> Result<f64> {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
        Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
    };
    let (mut least_s, mut printed) = (f64::MAX, Vec::new());
    for _ in 0..3 {
        let before_s = spent_s()?;
        let output = command.output()?;
        ensure!(output.status.success(), "{command:?} failed");
        printed = output.stdout;
        least_s = least_s.min(spent_s()? - before_s);
    }
    Ok((least_s, String::from_utf8(printed)?))
}

/// The peak memory of one more run of `command`, by GNU time.
pub fn peak_of_run_mib(command: &Command) -> Result<f64> {
    let mut timed = Command::new("time");
    timed
        .args(["-f", "%M"])
        .arg(command.get_program())
        .args(command.get_args());
    let report = timed
        .stdout(Stdio::null())
        .output()
        .context("GNU time is needed")?
        .stderr;
    let kib: f64 = String::from_utf8(report)?
        .lines()
        .last()
        .context("no report from time")?
        .parse()?;
    Ok(kib / 1024.0)
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sees_memory_that_was_touched() {
        let me = std::process::id();
        let touched = std::hint::black_box(vec![1u8; 64 << 20]);
        assert!(peak_rss_mib(me).unwrap() >= (touched.len() >> 20) as f64);
    }
}
