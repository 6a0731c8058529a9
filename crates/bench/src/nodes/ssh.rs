//! Real `ssh` clients, all connected to one `sshd` on loopback.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use lltop_testkit::process;
use lltop_testkit::sshd::Sshd;

use super::{answering, watch_nodes};
use crate::usage;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 300)]
    nodes: usize,
    /// How many to measure, 10 s apart, once all nodes answer
    #[arg(long, default_value_t = 3)]
    frames: usize,
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    let sshd = Sshd::start().context("no sshd")?;
    sshd.set_host_key_policy("accept-new");
    let shell = format!("{} -T -o BatchMode=yes", sshd.file("ssh").display());
    let nodes = format!("n[1-{}]", args.nodes);
    let mut frames = watch_nodes(
        lltop,
        &[
            "-i",
            "10",
            "--fanout",
            "8",
            "--remote-shell",
            &shell,
            &nodes,
        ],
    )?;
    let mut all_answer = || Ok::<_, anyhow::Error>(answering(&frames.next()?) == args.nodes);
    (0..12)
        .find_map(|_| all_answer().map(|all| all.then_some(())).transpose())
        .context("some nodes never answered")??;

    let clients = process::children(frames.lltop.pid());
    let mean = |of: fn(u32) -> Result<f64>| {
        Ok::<_, anyhow::Error>(
            clients.iter().map(|&pid| of(pid)).sum::<Result<f64>>()? / clients.len() as f64,
        )
    };
    let (setup_s, settled) = (mean(usage::main_thread_cpu_s)?, Instant::now());
    for _ in 0..args.frames {
        frames.next()?;
    }
    let cores = (mean(usage::main_thread_cpu_s)? - setup_s) / settled.elapsed().as_secs_f64();
    let mebibytes = mean(usage::proportional_mib)?;
    println!(
        "{} ssh processes, each: {mebibytes:.2} MiB, {:.0} ms of CPU to connect, {:.2} ms a sample",
        clients.len(),
        setup_s * 1e3,
        cores * 1e4
    );
    println!(
        "scaled to 2,000: {:.0} MiB, {:.3} of a core",
        mebibytes * 2000.0,
        cores * 2000.0
    );
    Ok(())
}
