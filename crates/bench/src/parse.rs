//! `lltop replay A B` on large readings, beside `wc -l` on the same text.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use lltop_sim::{Cluster, Scenario, Size, Spec};
use lltop_testkit::{Programs, process};
use nix::sys::signal::Signal;

use crate::usage::{self, least_cpu_s, peak_of_run_mib};

const TIMES_S: [f64; 2] = [0.0, 10.0];
const EXPORTS: [&str; 2] = ["*.*.exports.*.stats", "*.*.exports.*.ldlm_stats"];
const JOBS: [&str; 2] = ["*.*.job_stats", "*.*.exports.*.stats"];

#[derive(clap::Args)]
pub struct Args {
    /// `lltop.py` of the Python lltop, to run on the exports too
    #[arg(long, value_name = "PATH")]
    python_lltop: Option<PathBuf>,

    /// Write the readings here and keep them, to profile on
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

struct Work {
    name: &'static str,
    by: &'static str,
    size: Size,
}

fn works() -> [Work; 6] {
    let exports = |name, oss: usize, clients| Work {
        name,
        by: "client",
        size: Size {
            mds: 1,
            mdts: 1,
            oss,
            osts: 8 * oss - 1,
            clients,
            stripes: 8 * oss,
            ..Size::default()
        },
    };
    let jobs = |name, jobs| Work {
        name,
        by: "job",
        size: Size {
            mds: 1,
            mdts: 4,
            oss: 2,
            osts: 4,
            clients: 20,
            jobs: Some(jobs),
            stripes: 1,
            ..Size::default()
        },
    };
    [
        exports("32,000 exports, 1,000 clients", 4, 1000),
        exports("320,000 exports, 10,000 clients", 4, 10_000),
        exports("320,000 exports, 1,000 clients, 41 servers", 40, 1000),
        jobs("10,000 job records", 10_000),
        jobs("100,000 job records", 100_000),
        jobs("500,000 job records", 500_000),
    ]
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    println!(
        "| Work | MB a reading | `wc -l` | lltop | Ratio | Peak memory |\n|---|---|---|---|---|---|"
    );
    for (number, work) in works().into_iter().enumerate() {
        let scratch = tempfile::tempdir()?;
        let folder = args
            .keep
            .as_ref()
            .map_or(scratch.path().to_owned(), |keep| {
                keep.join(number.to_string())
            });
        let cluster = Cluster::new(Spec {
            size: work.size,
            ..Spec::new(Scenario::Large, 1)
        });
        let files = write_readings(
            &cluster,
            if work.by == "job" { &JOBS } else { &EXPORTS },
            &folder,
        )?;
        let megabytes = files
            .iter()
            .map(|file| Ok(fs::metadata(file)?.len()))
            .sum::<Result<u64>>()? as f64
            / 2e6;
        let (wc_s, _) = least_cpu_s(Command::new("wc").arg("-l").args(&files))?;
        let mut replay = Command::new(lltop);
        replay
            .args(["replay", "--numeric", "--format", "json", "--by", work.by])
            .args(["0", "1"].map(|reading| folder.join(reading)));
        let (lltop_s, printed) = least_cpu_s(&mut replay)?;
        check(&cluster, &printed)?;
        let row = |name: &str, cpu_s: f64, peak_mib: f64| {
            println!(
                "| {name} | {megabytes:.0} | {:.0} ms | {:.0} ms | {:.1}x | {peak_mib:.0} MiB |",
                wc_s * 500.0,
                cpu_s * 500.0,
                cpu_s / wc_s
            );
        };
        row(work.name, lltop_s, peak_of_run_mib(&replay)?);
        if let Some(peer) = args.python_lltop.as_ref().filter(|_| number == 1) {
            let (reading_s, peak_mib) = python_lltop(peer, &cluster, &folder)?;
            row("The same, by the Python lltop", 2.0 * reading_s, peak_mib);
        }
    }
    Ok(())
}

/// Writes the readings `0` and `1` into `folder`, and returns their files.
pub fn write_readings(cluster: &Cluster, patterns: &[&str], folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for (reading, now_s) in TIMES_S.into_iter().enumerate() {
        let reading = folder.join(reading.to_string());
        fs::create_dir_all(&reading)?;
        for server in &cluster.servers {
            let path = reading.join(&server.name);
            let mut file = BufWriter::new(File::create(&path)?);
            cluster.get_param(&server.name, patterns, now_s, &mut file)?;
            file.flush()?;
            files.push(path);
        }
    }
    Ok(files)
}

fn check(cluster: &Cluster, printed: &str) -> Result<()> {
    let delta = &serde_json::from_str::<serde_json::Value>(printed)?["total"]["delta"];
    let bytes = delta["read_bytes"]
        .as_u64()
        .zip(delta["write_bytes"].as_u64())
        .map(|(read, written)| read + written);
    let truth = cluster
        .truth(TIMES_S[0], TIMES_S[1])
        .into_iter()
        .filter(|traffic| !traffic.op.is_lock());
    let truth = truth.fold((0, 0), |(bytes, requests), traffic| {
        (bytes + traffic.bytes, requests + traffic.count)
    });
    ensure!(
        bytes.zip(delta["req"].as_u64()) == Some(truth),
        "lltop says {delta}; the true bytes and requests are {truth:?}"
    );
    Ok(())
}

/// The CPU time of its second reading, and its peak memory. It has no `--count`.
fn python_lltop(script: &Path, cluster: &Cluster, folder: &Path) -> Result<(f64, f64)> {
    const INTERVAL: Duration = Duration::from_secs(40);
    let programs = Programs::default();
    programs.add("sudo", "exec \"$@\"");
    programs.add("lctl", "[ -e \"$READINGS/$HOST.asked\" ] && exec cat \"$READINGS/1/$HOST\"\ntouch \"$READINGS/$HOST.asked\"\nexec cat \"$READINGS/0/$HOST\"");
    programs.add("remote-shell", "export HOST=$1\nshift\nexec sh -c \"$*\"");
    let mut peer = Command::new("python3");
    peer.arg(script).args([
        "-w",
        "1",
        "-i",
        &INTERVAL.as_secs().to_string(),
        "--remote-shell",
        "remote-shell",
    ]);
    peer.args(cluster.servers.iter().map(|server| &server.name))
        .env("PATH", programs.path())
        .env("READINGS", folder);
    let mut child = peer
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let with_worker = |measure: fn(u32) -> Result<f64>| {
        let family = process::family(child.id());
        family.into_iter().map(measure).sum::<Result<f64>>()
    };
    std::thread::sleep(INTERVAL.mul_f64(0.95));
    let first_s = with_worker(usage::own_cpu_s)?;
    std::thread::sleep(INTERVAL);
    let figures = (
        with_worker(usage::own_cpu_s)? - first_s,
        with_worker(usage::peak_rss_mib)?,
    );
    for pid in process::family(child.id()) {
        process::signal(pid, Signal::SIGKILL);
    }
    child.wait()?;
    Ok(figures)
}
