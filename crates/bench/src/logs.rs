//! `lltop logs` beside `grep -c Lustre`, and its memory as the log grows.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::usage::{self, least_cpu_s};

const NODES: u64 = 2000;
const TARGETS: u64 = 200;
const LINES_PER_S: u64 = 200;

#[derive(clap::Args)]
pub struct Args {
    /// The size of the file that is timed, in MB
    #[arg(long, default_value_t = 500)]
    file_mb: u64,

    /// How much is piped through to see the memory, in MB
    #[arg(long, default_value_t = 10_000)]
    pipe_mb: u64,
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("messages");
    println!("Lustre's share of lines  grep CPU s  lltop CPU s  ratio");
    for one_in in [100, 10, 1] {
        let mut log = Syslog::new(one_in);
        log.write_up_to(args.file_mb, File::create(&path)?)?;
        let (grep_s, found) = least_cpu_s(Command::new("grep").args(["-c", "Lustre"]).arg(&path))?;
        let (lltop_s, json) = least_cpu_s(
            Command::new(lltop)
                .args(["logs", "--format", "json"])
                .arg(&path),
        )?;
        ensure!(
            found.trim() == log.events.to_string(),
            "grep counted {found}"
        );
        log.check(&json)?;
        println!(
            "{:>22}%  {grep_s:>10.2}  {lltop_s:>11.2}  {:>5.1}",
            100 / one_in,
            lltop_s / grep_s
        );
    }

    let mut child = Command::new(lltop)
        .args(["logs", "--format", "json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut pipe = child.stdin.take().context("no pipe")?;
    let mut log = Syslog::new(10);
    println!("\nMB read  peak MiB");
    for megabytes in [100, 10, 2, 1].map(|part| args.pipe_mb / part) {
        log.write_up_to(megabytes, &mut pipe)?;
        println!("{megabytes:>7}  {:>8.0}", usage::peak_rss_mib(child.id())?);
    }
    drop(pipe);
    log.check(&String::from_utf8(child.wait_with_output()?.stdout)?)
}

/// A log host's file. Each node has trouble with 8 targets, at random and without end.
struct Syslog {
    one_in: u64,
    random: fastrand::Rng,
    bytes: u64,
    lines: u64,
    events: u64,
}

impl Syslog {
    fn new(one_in: u64) -> Self {
        Self {
            one_in,
            random: fastrand::Rng::with_seed(1),
            bytes: 0,
            lines: 0,
            events: 0,
        }
    }

    fn write_up_to(&mut self, megabytes: u64, out: impl Write) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let mut second = Vec::new();
        while self.bytes < megabytes * 1_000_000 {
            let now = self.lines / LINES_PER_S;
            let (day, hour, minute) = (1 + now / 86_400 % 28, now / 3600 % 24, now / 60 % 60);
            let date = format!("Mar {day:2} {hour:02}:{minute:02}:{:02}", now % 60);
            second.clear();
            for _ in 0..LINES_PER_S {
                self.write_line(&date, &mut second)?;
            }
            self.bytes += second.len() as u64;
            out.write_all(&second)?;
        }
        Ok(out.flush()?)
    }

    fn write_line(&mut self, date: &str, out: &mut Vec<u8>) -> std::io::Result<()> {
        self.lines += 1;
        let (line, node) = (self.lines, self.random.u64(..NODES));
        write!(out, "{date} c{node:04} ")?;
        if !line.is_multiple_of(self.one_in) {
            return writeln!(
                out,
                "systemd[1]: Started session-{line}.scope - Session {line} of User batch."
            );
        }
        self.events += 1;
        let ost = (node + self.random.u64(..8)) % TARGETS;
        let device = format!("fs-OST{ost:04x}-osc-ffff888005b7c000");
        let nid = format!("192.0.2.{}@o2ib", 1 + ost / 4);
        match self.random.u8(..4) {
            0 => writeln!(
                out,
                "kernel: Lustre: {device}: Connection restored to {nid} (at {nid})"
            ),
            1 => writeln!(
                out,
                "kernel: Lustre: {device}: Connection to fs-OST{ost:04x} (at {nid}) was lost; \
                 in progress operations using this service will wait for recovery to complete"
            ),
            _ => writeln!(
                out,
                "kernel: Lustre: 149:0:(client.c:2289:ptlrpc_expire_one_request()) @@@ Request sent \
                 has timed out for slow reply: [sent 1798175133/real 1798175133]  req@000000003b340546 \
                 x{line}/t0(0) o4->{device}@{nid}:6/4 lens 488/440 e 0 to 1 dl 1798175140 ref 2 \
                 fl Rpc:XQr/0/ffffffff rc 0/-1 job:'{}'",
                node / 8
            ),
        }
    }

    fn check(&self, json: &str) -> Result<()> {
        let document: Value = serde_json::from_str(json)?;
        let events = document["events"].as_array().context("no events")?;
        let counted: u64 = events
            .iter()
            .filter_map(|event| event["count"].as_u64())
            .sum();
        ensure!(
            counted == self.events && document["lines"] == self.lines,
            "lltop counted {counted} of {}",
            self.events
        );
        Ok(())
    }
}
