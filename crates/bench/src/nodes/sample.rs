//! The CPU time that a node spends on one sample. Starting up is left out for both programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use lltop_testkit::process;

use super::{answering, watch_nodes};
use crate::usage;

/// The same metrics, as lltop and as collectl name them.
const SETS: [(&str, &[&str]); 4] = [
    ("cpu", &["-sc", "-i", "0.1"]),
    ("cpu,memory,disk,net", &["-scmDN", "-i", "0.1"]),
    ("slab", &["-sY", "-i", "0.1:0.1"]),
    ("process", &["-sZ", "-i", "0.1:0.1"]),
];

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value = "collectl")]
    collectl: PathBuf,
    #[arg(long, default_value_t = 200)]
    samples: usize,
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    println!(
        "{:22} {:>9} {:>12} {:>6} {:>10}",
        "figures", "lltop ms", "collectl ms", "ratio", "shell MiB"
    );
    for (show, flags) in SETS {
        let (ours, shell_mib) = lltop_sample(lltop, show, args.samples)?;
        let [short, long] =
            [10, 10 + args.samples].map(|count| collectl_cpu_s(&args.collectl, flags, count));
        let theirs = (long? - short?) / args.samples as f64;
        println!(
            "{show:22} {:9.2} {:12.2} {:6.2} {shell_mib:10.1}",
            ours * 1e3,
            theirs * 1e3,
            ours / theirs
        );
    }
    Ok(())
}

/// Of the shell that stands on the node, with all that it starts.
fn lltop_sample(lltop: &Path, show: &str, samples: usize) -> Result<(f64, f64)> {
    let mut frames = watch_nodes(lltop, &["--show", show, "-i", "0.1", "localhost"])?;
    frames.next()?;
    let shells = process::children(frames.lltop.pid());
    let mut shell = *shells.first().context("no shell")?;
    // A shell that does not replace itself by its last command leaves the work to a child.
    if std::fs::read(format!("/proc/{shell}/cmdline"))? != b"sh\0" {
        shell = *process::children(shell).first().context("no inner shell")?;
    }
    let before = usage::family_cpu_s(shell)?;
    let mut taken = 0;
    while taken < samples {
        taken += answering(&frames.next()?);
    }
    Ok((
        (usage::family_cpu_s(shell)? - before) / samples as f64,
        usage::peak_rss_mib(shell)?,
    ))
}

fn collectl_cpu_s(collectl: &Path, flags: &[&str], count: usize) -> Result<f64> {
    let before = usage::family_cpu_s(std::process::id())?;
    let status = Command::new(collectl)
        .args(flags)
        .args(["-c", &count.to_string()])
        .stdout(Stdio::null())
        .status()?;
    ensure!(status.success(), "collectl {flags:?} failed");
    Ok(usage::family_cpu_s(std::process::id())? - before)
}
