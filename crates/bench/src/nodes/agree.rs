//! lltop, collectl and sar watch this machine at once, while it carries a steady known load.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{rows, watch_nodes};
use crate::live::Running;

const KIB: f64 = 1024.0;
const WRITE_BYTES: usize = 1 << 20;
const SEND_BYTES: usize = 4 << 20;
const STEPS_PER_S: u32 = 20;

/// Our column; then collectl's and sar's headings for it, to be added up; then their unit.
const FIGURES: [(&str, &str, &str, f64); 15] = [
    ("user_pct", "[CPU]User% [CPU]Nice%", "%user %nice", 1.0),
    ("system_pct", "[CPU]Sys%", "", 1.0),
    ("iowait_pct", "[CPU]Wait%", "%iowait", 1.0),
    ("interrupts_per_s", "[CPU]Intrpt/sec", "all", 1.0),
    ("context_switches_per_s", "[CPU]Ctx/sec", "cswch/s", 1.0),
    ("load1", "[CPU]L-Avg1", "ldavg-1", 1.0),
    ("free_bytes", "[MEM]Free", "kbmemfree", KIB),
    ("cache_bytes", "[MEM]Cached", "kbcached", KIB),
    ("slab_bytes", "[MEM]Slab", "kbslab", KIB),
    ("write_bytes_per_s", "[DSK:DISK]WKBytes", "DISK:wkB/s", KIB),
    ("util_pct", "[DSK:DISK]Util", "DISK:%util", 1.0),
    ("await_ms", "[DSK:DISK]Wait", "DISK:await", 1.0),
    ("rx_bytes_per_s", "[NET:lo]RxKB", "lo:rxkB/s", KIB),
    ("tcp_in_per_s", "", "iseg/s", 1.0),
    ("sockets", "[SOCK]Used", "totsck", 1.0),
];

#[derive(clap::Args)]
pub struct Args {
    /// The disk that holds the current folder, as /proc/diskstats names it
    disk: String,
    #[arg(long, default_value = "collectl")]
    collectl: PathBuf,
    #[arg(long, default_value_t = 20)]
    seconds: u32,
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    start_load()?;
    let seconds = args.seconds.to_string();
    let start =
        |command: &mut Command| Running::start(command.env("LC_ALL", "C").stdout(Stdio::piped()));
    let mut collectl = start(
        Command::new(&args.collectl).args(["-scmsDN", "-P", "-o2", "-i", "1", "-c", &seconds]),
    )?;
    let all = "-u -w -q -r ALL -I SUM -d -n DEV,TCP,SOCK".split(' ');
    let mut sar = start(Command::new("sar").args(all).args([&seconds, "1"]))?;
    let show = "cpu,memory,disk,net,tcp,sockets";
    let frame = watch_nodes(lltop, &["--show", show, "-i", &seconds, "localhost"])?.next()?;
    let (collectl, sar) = (collectl_values(&mut collectl)?, sar_values(&mut sar)?);

    let per_s = |bytes: usize| (bytes >> 20) * STEPS_PER_S as usize;
    println!(
        "load: one busy CPU, {} MiB/s to disk, {} MiB/s over loopback",
        per_s(WRITE_BYTES),
        per_s(SEND_BYTES)
    );
    println!(
        "{:24} {:>12} {:>12} {:>12}",
        "figure (bytes in KiB)", "lltop", "collectl", "sar"
    );
    for (name, in_collectl, in_sar, unit) in FIGURES {
        let watched = rows(&frame).filter(|row| {
            row["item"]
                .as_str()
                .is_none_or(|item| item == "lo" || item == args.disk)
        });
        let ours = watched
            .filter_map(|row| row["values"][name].as_f64())
            .next();
        let theirs = |values: &[(String, f64)], headings: &str| {
            let value = |heading: &str| {
                values
                    .iter()
                    .find(|(own, _)| own == heading)
                    .map(|(_, value)| *value)
            };
            headings
                .replace("DISK", &args.disk)
                .split(' ')
                .map(value)
                .sum::<Option<f64>>()
        };
        let [ours, collectl, sar] = [
            ours.map(|value| value / unit),
            theirs(&collectl, in_collectl),
            theirs(&sar, in_sar),
        ]
        .map(|value| value.map_or("-".to_owned(), |value| format!("{value:.2}")));
        println!("{name:24} {ours:>12} {collectl:>12} {sar:>12}");
    }
    Ok(())
}

/// The threads last until the benchmark exits.
fn start_load() -> Result<()> {
    thread::spawn(|| {
        loop {
            std::hint::spin_loop();
        }
    });
    let (mut file, block) = (tempfile::tempfile_in(".")?, vec![1; WRITE_BYTES]);
    repeat(move || file.write_all(&block).and_then(|()| file.sync_data()));
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let (mut sender, block) = (
        TcpStream::connect(listener.local_addr()?)?,
        vec![1; SEND_BYTES],
    );
    let (mut receiver, _) = listener.accept()?;
    thread::spawn(move || io::copy(&mut receiver, &mut io::sink()));
    repeat(move || sender.write_all(&block));
    thread::sleep(Duration::from_secs(1));
    Ok(())
}

fn repeat(mut step: impl FnMut() -> io::Result<()> + Send + 'static) {
    let mut due = Instant::now();
    thread::spawn(move || {
        while step().is_ok() {
            due += Duration::from_secs(1) / STEPS_PER_S;
            thread::sleep(due.saturating_duration_since(Instant::now()));
        }
    });
}

fn paired(prefix: &str, headings: &str, values: &str) -> Vec<(String, f64)> {
    let pairs = headings.split_whitespace().zip(values.split_whitespace());
    pairs
        .filter_map(|(heading, value)| Some((format!("{prefix}{heading}"), value.parse().ok()?)))
        .collect()
}

/// The means of its plot format. It starts a longer interval late, so it takes a sample a second.
fn collectl_values(collectl: &mut Running) -> Result<Vec<(String, f64)>> {
    let text = io::read_to_string(collectl.output()?)?;
    let mut lines = text.lines().skip_while(|line| !line.starts_with("#Date"));
    let headings = lines.next().context("collectl printed no sample")?;
    let samples = Vec::from_iter(lines.map(|values| paired("", headings, values)));
    let mut means = std::collections::BTreeMap::new();
    for (heading, value) in samples.iter().flatten() {
        *means.entry(heading.clone()).or_default() += value / samples.len() as f64;
    }
    Ok(means.into_iter().collect())
}

/// Its averages are paragraphs: headings, then a line for each device or for the whole machine.
fn sar_values(sar: &mut Running) -> Result<Vec<(String, f64)>> {
    let text = io::read_to_string(sar.output()?)?;
    let mut found = Vec::new();
    for paragraph in text
        .split("\n\n")
        .filter(|paragraph| paragraph.starts_with("Average:"))
    {
        let mut lines = paragraph.lines();
        let headings = lines.next().unwrap_or_default();
        for values in lines {
            let by_device = headings.contains(" DEV ") || headings.contains(" IFACE ");
            let device = values.split_whitespace().nth(1).filter(|_| by_device);
            found.extend(paired(
                &device.map(|name| format!("{name}:")).unwrap_or_default(),
                headings,
                values,
            ));
        }
    }
    Ok(found)
}
