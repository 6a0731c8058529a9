//! The filter's bytes beside plain text, and its CPU time beside `gzip -6`.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use lltop_sim::Size;

use super::take::{Capture, KINDS};
use crate::usage;

const ROUNDS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 5000)]
    clients: usize,
    #[arg(long, default_value_t = 4)]
    osts: usize,
    #[arg(long, default_value_t = 10_000)]
    jobs: usize,
    /// Repeatable
    #[arg(long, default_values = ["gawk", "mawk", "busybox awk"])]
    awk: Vec<String>,
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    println!(
        "| awk | Busy ones | Answer | Plain | Fewer bytes: first, second, steady | CPU over gzip's: first, second, steady |"
    );
    println!("|---|---|---|---|---|---|");
    for awk in &args.awk {
        for (only_write, load) in [(false, "move all"), (true, "only write")] {
            let size = Size {
                osts: args.osts,
                clients: args.clients,
                jobs: Some(args.jobs),
                only_write,
                ..Size::default()
            };
            let take = Capture::record(lltop, awk, size, ROUNDS)?;
            for (kind, answers) in take.answers.iter().enumerate() {
                let mut gzip = Command::new("gzip");
                gzip.args(["-6", "-c"]).arg(take.last_plain(kind));
                let (gzip_s, _) = usage::least_cpu_s(gzip.stdout(Stdio::null()))?;
                let (mut bytes, mut cpu) = (Vec::new(), Vec::new());
                // The third answer brings the last of the idle counts.
                for phase in [&answers[..1], &answers[1..2], &answers[3..]] {
                    let plain: usize = phase.iter().map(|answer| answer.plain_bytes).sum();
                    let reduced: usize = phase.iter().map(|answer| answer.reduced.len()).sum();
                    let least_s = phase
                        .iter()
                        .map(|answer| answer.awk_cpu_s)
                        .fold(f64::MAX, f64::min);
                    bytes.push(format!("{:.0}x", plain as f64 / reduced as f64));
                    cpu.push(format!("{:.2}", least_s / gzip_s));
                }
                let megabytes = answers[ROUNDS - 1].plain_bytes as f64 / 1e6;
                println!(
                    "| {awk} | {load} | {} | {megabytes:.0} MB | {} | {} |",
                    KINDS[kind],
                    bytes.join(", "),
                    cpu.join(", ")
                );
            }
        }
    }
    Ok(())
}
