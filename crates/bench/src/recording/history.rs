//! A recorded month: the cost of its summary, its report and one of its jobs, beside that of
//! reading every sample.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use lltop_model::delta::{Cell, Who};
use lltop_model::frame::Frame;
use lltop_store::{Options, Writer};
use serde_json::Value;

use super::day::{Day, INTERVAL_S};
use super::month::{JOB_S, Month, START};

const HOUR_S: i64 = 3600;
const FINE_S: i64 = INTERVAL_S as i64;
/// The first hour and the last three always have a frame every 10 s.
const FINE_END_S: i64 = 3 * HOUR_S;
/// The period starts and ends this far within the month, so that both its edges need samples and
/// roll-ups of every length.
const MARGIN_S: i64 = 15;

#[derive(clap::Args)]
pub struct Args {
    /// How much to record
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(i64).range(1..=60))]
    days: i64,

    /// The seconds between frames, except at both ends; 10 needs 30 GB and hours
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(i64).range(10..=600))]
    interval: i64,

    /// Keep the recording here, and use it again if it exists
    #[arg(long)]
    directory: Option<PathBuf>,
}

/// Read bytes, written bytes and requests.
type Counts = [u64; 3];

/// What was put into the frames of the period.
#[derive(Default)]
struct Truth {
    frames: usize,
    by_client: BTreeMap<String, Counts>,
    by_target: BTreeMap<String, Counts>,
    by_user: BTreeMap<String, Counts>,
    by_job: BTreeMap<String, Counts>,
}

impl Truth {
    fn add(&mut self, frame: &Frame) {
        let add = |sums: &mut BTreeMap<String, Counts>, key: &str, cell: &Cell| {
            let requests = cell
                .ops
                .iter()
                .filter(|it| !it.op.is_lock())
                .map(|it| it.count)
                .sum();
            let sum = sums.entry(key.to_owned()).or_default().iter_mut();
            sum.zip([cell.read_bytes, cell.write_bytes, requests])
                .for_each(|(sum, more)| *sum += more);
        };
        self.frames += 1;
        for entry in frame.clients.deltas.iter().chain(&frame.jobs.deltas) {
            for cell in &entry.delta.cells {
                if let Who::Client(nid) = &cell.who {
                    add(&mut self.by_client, nid, cell);
                    add(&mut self.by_target, entry.delta.target.name(), cell);
                } else if let Who::Job(id) = &cell.who {
                    add(&mut self.by_job, id, cell);
                    add(
                        &mut self.by_user,
                        frame.names.jobs[id].uid.as_deref().unwrap_or(""),
                        cell,
                    );
                }
            }
        }
    }
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    ensure!(
        HOUR_S % args.interval == 0 && args.interval % FINE_S == 0,
        "--interval must divide an hour, in steps of 10"
    );
    let scratch = tempfile::tempdir()?;
    let directory = args
        .directory
        .clone()
        .unwrap_or_else(|| scratch.path().join("month"));
    let (month, end) = (Month::new(&Day::new(4, false)), args.days * 24 * HOUR_S);
    let truth = record(&directory, &month, end, args.interval)?;
    println!(
        "{} frames of {} clients, {} targets, {} users and {} jobs",
        truth.frames,
        truth.by_client.len(),
        truth.by_target.len(),
        truth.by_user.len(),
        truth.by_job.len()
    );
    let page = scratch.path().join("page.html");
    let run = |words: &str, from: i64, to: i64| {
        let mut command = Command::new(lltop);
        command.args(words.split(' ')).arg(&directory);
        command.args([
            "--from",
            &(START + from).to_string(),
            "--to",
            &(START + to).to_string(),
        ]);
        match words.starts_with("report") {
            true => command.arg("-o").arg(&page),
            false => command.args(["--format", "json"]),
        };
        Cost::of(&command)
    };
    let whole = |words: &str| run(words, MARGIN_S, end - MARGIN_S);

    let _ = fs::remove_dir_all(directory.join(".rollups"));
    let first = whole("replay --summary")?;
    println!(
        "Building the roll-ups: {:.0} s, {:.0} MiB",
        first.cpu_s, first.peak_mib
    );
    println!(
        "Samples: {:.0} MB; roll-ups: {:.0} MB",
        size_mb(&directory)?,
        size_mb(&directory.join(".rollups"))?
    );
    // This builds the roll-ups that only the other commands need.
    run("replay --summary", 0, end)?;

    let every_sample_s = |words: &str| -> Result<f64> {
        let cost = run(&format!("{words} --samples"), end - FINE_END_S + 1, end)?;
        Ok(cost.cpu_s * end as f64 / FINE_END_S as f64)
    };
    let (summary_s, report_s) = (
        every_sample_s("replay --summary")?,
        every_sample_s("report")?,
    );
    println!(
        "Every sample of a month at 10 s, scaled from 3 hours: summary {summary_s:.0} s, report {report_s:.0} s"
    );
    println!("{:32} CPU s  Of all samples  Peak MiB  MB read", "Command");
    let show = |words: &str, cost: &Cost, all_s: f64| {
        let ratio = format!("1/{:.0}", all_s / cost.cpu_s);
        println!(
            "{words:32} {:5.2}  {ratio:>14}  {:8.0}  {:7.1}",
            cost.cpu_s, cost.peak_mib, cost.read_mb
        );
    };
    for (key, truth) in [
        ("client", &truth.by_client),
        ("target", &truth.by_target),
        ("user", &truth.by_user),
        ("job", &truth.by_job),
    ] {
        let words = format!("replay --summary --by {key}");
        show(&words, &whole(&words)?, summary_s);
        check(&whole(&format!("{words} -n 0 -t 0"))?.json()?, key, truth)?;
    }
    show("report", &whole("report")?, report_s);
    for (words, all_s) in [("replay --summary", summary_s), ("report", report_s)] {
        let cost = run(words, 1, end)?;
        show(&format!("{words}, whole days"), &cost, all_s);
    }
    let words = "compare --against previous";
    show(
        words,
        &run(words, end / 2 + MARGIN_S, end - MARGIN_S)?,
        summary_s,
    );

    let job = month.newest_job(end - JOB_S - HOUR_S / 2);
    let words = format!("job {job}");
    let cost = whole(&words)?;
    show(&words, &cost, summary_s);
    ensure!(
        counts(&cost.json()?) == truth.by_job.get(&job).copied(),
        "the totals of job {job} are wrong"
    );
    let own = run("replay --summary --samples", end - JOB_S + 1, end)?;
    show("the samples of as long a period", &own, summary_s);
    Ok(())
}

/// Writes the frames unless the directory exists.
fn record(directory: &Path, month: &Month, end: i64, interval_s: i64) -> Result<Truth> {
    let mut writer = (!directory.exists()).then(|| Writer::new(Options::new(directory)));
    let (mut truth, mut second) = (Truth::default(), 0);
    for sequence in 0.. {
        let is_fine = !(HOUR_S..end - FINE_END_S).contains(&second);
        let span_s = if is_fine { FINE_S } else { interval_s };
        second += span_s;
        if second > end {
            break;
        }
        let frame = month.frame(second, span_s);
        if (MARGIN_S..=end - MARGIN_S).contains(&second) {
            truth.add(&frame);
        }
        writer
            .iter_mut()
            .try_for_each(|it| it.write(sequence, &frame))?;
    }
    writer.iter_mut().try_for_each(Writer::close)?;
    Ok(truth)
}

fn counts(row: &Value) -> Option<Counts> {
    let [read, written, requests] =
        ["read_bytes", "write_bytes", "req"].map(|it| row["delta"][it].as_u64());
    Some([read?, written?, requests?])
}

/// Checks the total and each row. Only jobs may be summed.
fn check(summary: &Value, key: &str, truth: &BTreeMap<String, Counts>) -> Result<()> {
    let total: Counts = std::array::from_fn(|at| truth.values().map(|it| it[at]).sum());
    ensure!(
        counts(&summary["total"]) == Some(total),
        "the total by {key} is wrong"
    );
    let rows = summary["rows"].as_array().context("no rows")?.iter();
    let rows =
        Vec::from_iter(rows.filter_map(|row| Some((row["key"][key].as_str()?, counts(row)))));
    let exact = rows
        .iter()
        .filter(|(id, found)| *found == truth.get(*id).copied())
        .count();
    println!(
        "  The total is exact; {exact} of the {} listed rows are, of {}",
        rows.len(),
        truth.len()
    );
    ensure!(
        exact == truth.len() || key == "job",
        "some rows by {key} are wrong or missing"
    );
    Ok(())
}

fn size_mb(directory: &Path) -> Result<f64> {
    let sizes = directory
        .read_dir()?
        .map(|entry| Ok(entry?.metadata()?.len()));
    Ok(sizes.sum::<Result<u64>>()? as f64 / 1e6)
}

/// What one run of a command took, and what it printed.
struct Cost {
    cpu_s: f64,
    peak_mib: f64,
    read_mb: f64,
    stdout: Vec<u8>,
}

impl Cost {
    fn of(command: &Command) -> Result<Self> {
        // The kernel adds the reads of a child to its parent's when it has ended.
        let read_bytes = || -> Result<f64> {
            let text = fs::read_to_string("/proc/self/io")?;
            let line = text.lines().find_map(|line| line.strip_prefix("rchar: "));
            Ok(line.context("no rchar")?.parse()?)
        };
        let mut timed = Command::new("time");
        timed
            .args(["-f", "%U %S %M"])
            .arg(command.get_program())
            .args(command.get_args());
        let before = read_bytes()?;
        let output = timed.output().context("GNU time is needed")?;
        let read_mb = (read_bytes()? - before - output.stdout.len() as f64) / 1e6;
        let stderr = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{command:?} failed: {stderr}");
        let words = stderr.lines().last().unwrap_or_default().split(' ');
        let [user_s, system_s, kib] = Vec::from_iter(words.flat_map(str::parse::<f64>))[..] else {
            anyhow::bail!("no report from time");
        };
        Ok(Self {
            cpu_s: user_s + system_s,
            peak_mib: kib / 1024.0,
            read_mb,
            stdout: output.stdout,
        })
    }

    fn json(&self) -> Result<Value> {
        Ok(serde_json::from_slice(&self.stdout)?)
    }
}
