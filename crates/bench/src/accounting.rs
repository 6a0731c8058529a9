//! `lltop usage` on the accounting of a large site, beside `wc -l`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::usage::{least_cpu_s, peak_of_run_mib};

#[derive(clap::Args)]
pub struct Args {
    /// The users on each target
    #[arg(long, default_value_t = 10_000)]
    ids: u32,

    /// The OSTs
    #[arg(long, default_value_t = 1000)]
    targets: u16,
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("accounting");
    let total_kib = write_site(&path, args)?;
    let (wc_s, _) = least_cpu_s(Command::new("wc").arg("-l").arg(&path))?;
    println!(
        "{} MB, wc -l {wc_s:.2} s",
        path.metadata()?.len() / 1_000_000
    );
    println!("--by          CPU s  ratio  peak MiB");
    for by in ["user", "target", "user,target"] {
        let mut command = Command::new(lltop);
        command
            .args([
                "usage",
                "--numeric",
                "--format",
                "json",
                "-n",
                "20",
                "--by",
                by,
                "--replay",
            ])
            .arg(&path);
        let (lltop_s, json) = least_cpu_s(&mut command)?;
        let shown = &json.parse::<Value>()?["total_bytes"];
        ensure!(*shown == total_kib * 1024, "lltop counted {shown} bytes");
        let peak_mib = peak_of_run_mib(&command)?;
        println!(
            "{by:<12} {lltop_s:>6.2} {:>6.1} {peak_mib:>9.0}",
            lltop_s / wc_s
        );
    }
    Ok(())
}

/// Every user has files on every target, in sizes of all magnitudes. Returns the sum of their KiB.
fn write_site(path: &Path, args: &Args) -> Result<u64> {
    let (mut out, mut random) = (
        BufWriter::new(File::create(path)?),
        fastrand::Rng::with_seed(1),
    );
    let mut total_kib = 0;
    for index in 0..args.targets {
        writeln!(
            out,
            "osd-ldiskfs.big-OST{index:04x}.quota_slave.acct_user=\nusr_accounting:"
        )?;
        for id in 1000..1000 + args.ids {
            let [inodes, kib] =
                [20, 30].map(|bits| 1 + (random.u64(..1 << bits) >> random.u32(..bits)));
            writeln!(
                out,
                "- id:      {id}\n  usage:   {{ inodes: {inodes:12}, kbytes: {kib:12} }}"
            )?;
            total_kib += kib;
        }
    }
    out.flush()?;
    Ok(total_kib)
}
