//! Each node is a real shell on this machine, reading this machine's `/proc`.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use super::{answering, watch_nodes};
use crate::usage;

/// Of every twenty nodes one refuses, and one takes the connection and never answers.
const REMOTE_SHELL: &str = r#"case $1 in
*[02468]0) echo "ssh: connect to host $1 port 22: Connection refused" >&2; exit 255 ;;
*0) exec sleep 3600 ;;
esac
exec $2
"#;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 2000)]
    nodes: usize,
    /// In seconds
    #[arg(long, default_value_t = 10.0)]
    interval: f64,
    /// How many to measure, after the first
    #[arg(long, default_value_t = 6)]
    frames: usize,
    #[arg(long, default_value = "cpu")]
    show: String,
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    let script = tempfile::NamedTempFile::new()?;
    std::fs::write(&script, REMOTE_SHELL)?;
    let shell = format!("sh {}", script.path().display());
    let (interval, nodes) = (
        args.interval.to_string(),
        format!("n[0001-{:04}]", args.nodes),
    );
    let started = Instant::now();
    let mut frames = watch_nodes(
        lltop,
        &[
            "--show",
            &args.show,
            "-i",
            &interval,
            "--remote-shell",
            &shell,
            &nodes,
        ],
    )?;
    let pid = frames.lltop.pid();
    let first = answering(&frames.next()?);
    let (settled, setup_cpu_s) = (Instant::now(), usage::own_cpu_s(pid)?);
    println!(
        "{} nodes, of which {} are dead or hung",
        args.nodes,
        args.nodes / 10
    );
    println!(
        "first frame after {:.1} s and {setup_cpu_s:.2} s of CPU: {first} answered",
        (settled - started).as_secs_f64()
    );
    let mut last = settled;
    for _ in 0..args.frames {
        let answered = answering(&frames.next()?);
        let gap = std::mem::replace(&mut last, Instant::now()).elapsed();
        println!(
            "next frame after {:.2} s: {answered} answered",
            gap.as_secs_f64()
        );
    }
    let cores = (usage::own_cpu_s(pid)? - setup_cpu_s) / settled.elapsed().as_secs_f64();
    println!(
        "lltop's own process: {cores:.3} of a core, {:.0} MiB at most",
        usage::peak_rss_mib(pid)?
    );
    Ok(())
}
