//! The exporter's series and memory over the 200 s in which the demo runs 100,000 jobs.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use lltop_testkit::exporter::values;

use crate::live::Running;
use crate::usage;

const STEP_S: u64 = 25;
const STORY_S: u64 = 200;

pub fn run(lltop: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("lltop.prom");
    let demo = ["demo", "export", "--scenario", "churn", "--textfile"];
    let exporter = Running::start(Command::new(lltop).args(demo).arg(&path))?;
    println!("| Second | Series | Jobs with series | Peak memory | Jobs' bytes over targets' |");
    println!("|---|---|---|---|---|");
    for step in 1..=STORY_S / STEP_S {
        std::thread::sleep(Duration::from_secs(STEP_S));
        let text = std::fs::read_to_string(&path)?;

        let sum = |prefix| values(&text, prefix).iter().sum::<f64>();
        println!(
            "| {} | {} | {} | {:.0} MiB | {:.4} |",
            step * STEP_S,
            text.lines().filter(|line| !line.starts_with('#')).count(),
            values(&text, "lustre_job_info").len(),
            usage::peak_rss_mib(exporter.pid())?,
            sum("lustre_job_write_bytes_total") / sum("lustre_write_bytes_total"),
        );
    }
    Ok(())
}
