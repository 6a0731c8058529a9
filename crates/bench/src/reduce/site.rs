//! The largest site. No one machine can print its 16 GB a tick, so one server's real filter output
//! is recorded, and each server plays it back under its own target names, busy clients and job ids.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use lltop_sim::Size;
use lltop_testkit::Programs;

use super::Watch;
use super::take::{Capture, KINDS, STEP_S};
use crate::usage;

const OSTS_EACH: usize = 8;
/// A server has one client in a hundred busy, and this many servers have no such client in common.
const SHIFTS: usize = 10;

/// Stands in for the filter. With no answer left, it waits for the connection to end.
const PLAYER: &str = r#"cd "$FOLDER/$HOST" || exit
clients=0 jobs=0
while echo "$lltop_mark pause" && read -r request; do
    case $request in
    *"lltop_frame jobs"*) kind=jobs; file=jobs.$jobs; jobs=$((jobs + 1)) ;;
    *) kind=clients; file=clients.$clients; clients=$((clients + 1)) ;;
    esac
    [ -e "$file" ] || exec cat >/dev/null
    echo "$lltop_mark begin $kind"
    cat "$file"
    printf '%s\n' "$lltop_mark status 0" "" "$lltop_mark end"
done"#;

#[derive(clap::Args)]
pub struct Args {
    /// Each has 8 OSTs
    #[arg(long, default_value_t = 163)]
    servers: usize,
    #[arg(long, default_value_t = 10_000)]
    clients: usize,
    /// Seconds between frames; less plays the same answers faster
    #[arg(long, default_value_t = STEP_S as f64)]
    interval: f64,
    /// Job records on all servers
    #[arg(long, default_value_t = 500_000)]
    jobs: usize,
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(2..))]
    frames: u8,
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    let size = Size {
        osts: OSTS_EACH,
        clients: args.clients,
        // The MDT, which is not read, gets its share.
        jobs: Some(args.jobs.div_ceil(args.servers.max(1)) * (OSTS_EACH + 1) / OSTS_EACH),
        busy_share: 0.1 / SHIFTS as f64,
        stripes: 1,
        ..Size::default()
    };
    let take = Capture::record(lltop, "mawk", size, usize::from(args.frames) + 1)?;
    let programs = Programs::default();
    programs.add("remote", r#"export HOST=$1; exec sh -c "$2""#);
    programs.add("lctl", "echo version=2.15.8");
    programs.add("awk", PLAYER);
    for server in 0..args.servers {
        let folder = programs.folder().join(format!("oss{}", server + 1));
        write_answers(&take, server, &folder)?;
    }
    println!(
        "{} clients x {} OSTs, {} job records",
        args.clients,
        args.servers * OSTS_EACH,
        args.jobs
    );

    let mut watch = Watch::start(
        lltop,
        &programs,
        &format!("-i {} oss[1-{}]", args.interval, args.servers),
    )?;
    let (pid, mut last) = (watch.frames.lltop.pid(), (Instant::now(), 0.0));
    for number in 1..=args.frames {
        let frame = watch.frame()?;
        let now = (Instant::now(), usage::own_cpu_s(pid)?);
        let (wall_s, cpu_s) = ((now.0 - last.0).as_secs_f64(), now.1 - last.1);
        let clients = frame["rows"].as_array().map_or(0, Vec::len) as u64
            + frame["hidden_rows"].as_u64().unwrap_or(0);
        println!(
            "frame {number} after {wall_s:.1} s: {cpu_s:.2} s of CPU ({:.3} of a core), {:.0} MiB at most, {clients} clients busy, complete: {}",
            cpu_s / wall_s,
            usage::peak_rss_mib(pid)?,
            frame["complete"],
        );
        last = now;
    }
    // It takes in any answer that was late.
    watch.frame()?;
    let truth = take.truth.map(|sum| sum * args.servers as u64);
    ensure!(
        watch.sums == truth,
        "lltop counted {:?}, not {truth:?}",
        watch.sums
    );
    println!("bytes written and requests are the simulator's: {truth:?}");
    Ok(())
}

fn write_answers(take: &Capture, server: usize, folder: &Path) -> Result<()> {
    let nodes = take.cluster.nodes();
    let nids: Vec<_> = nodes.map(|client| client.nid.as_str()).collect();
    let shifted = nids.iter().copied().cycle().skip(server % SHIFTS);
    let shifted: HashMap<_, _> = nids.iter().copied().zip(shifted).collect();
    let rename = |line: &str| {
        if let Some(id) = line.strip_prefix("- job_id:") {
            return Some(format!("- job_id: {}{server:03}\n", id.trim()));
        }
        let (kind, rest) = line.split_once("-OST")?;
        let (index, rest) = rest.split_at_checked(4)?;
        let index = usize::from_str_radix(index, 16).ok()? + server * OSTS_EACH;
        let export = rest
            .strip_prefix(".exports.")
            .and_then(|rest| rest.rsplit_once('.'));
        let export =
            export.and_then(|(nid, file)| Some(format!(".exports.{}.{file}", shifted.get(nid)?)));
        Some(format!(
            "{kind}-OST{index:04x}{}",
            export.as_deref().unwrap_or(rest)
        ))
    };
    fs::create_dir(folder)?;
    for (kind, answers) in KINDS.into_iter().zip(&take.answers) {
        for (round, answer) in answers.iter().enumerate() {
            let lines = answer.reduced.split_inclusive('\n').skip(1);
            let text: String = lines
                .take_while(|line| !line.starts_with("lltop-mark"))
                .map(|line| rename(line).unwrap_or_else(|| line.to_owned()))
                .collect();
            fs::write(folder.join(format!("{kind}.{round}")), text)?;
        }
    }
    Ok(())
}
