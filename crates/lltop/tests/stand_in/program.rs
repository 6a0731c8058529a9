//! `lltop-stand-in`: the `lctl` of one simulated host, for tests and benchmarks. It is not shipped.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use lltop_sim::{Cluster, Fault, JobIds, Reach, Scenario, Size, Spec, Version};

/// The status with which ssh reports that it could not connect.
const UNREACHABLE: u8 = 255;

#[derive(Debug, clap::Parser)]
struct Args {
    #[arg(long, default_value = "mixed")]
    scenario: Scenario,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// When the scenario began, in seconds since 1970
    #[arg(long)]
    epoch: f64,
    /// Answer for this second of the scenario instead of going by the clock
    #[arg(long, allow_negative_numbers = true)]
    at: Option<f64>,
    /// 2.12, 2.14, 2.15, 2.16 or 2.17
    #[arg(long, default_value = "2.15")]
    lustre: Version,
    /// compound, plain or off
    #[arg(long, default_value = "compound")]
    job_ids: JobIds,
    #[command(flatten)]
    size: SizeArgs,
    /// Zero the counters of a target, given by its index among MDTs and OSTs
    #[arg(long, num_args = 2, value_names = ["TARGET", "SECOND"])]
    clear: Vec<f64>,
    /// Move a target to the server with that index
    #[arg(long, num_args = 5, allow_negative_numbers = true, value_names = ["TARGET", "SERVER", "LEFT", "MOUNTED", "RECOVERED"])]
    failover: Vec<f64>,
    /// The host to act as
    #[arg(long)]
    host: String,
    #[arg(value_parser = ["get_param"])]
    command: String,
    #[arg(required = true)]
    patterns: Vec<String>,
}

#[derive(Debug, clap::Args)]
struct SizeArgs {
    #[arg(long, default_value_t = Size::default().mds)]
    mds: usize,
    #[arg(long, default_value_t = Size::default().mdts)]
    mdts: usize,
    #[arg(long, default_value_t = Size::default().oss)]
    oss: usize,
    #[arg(long, default_value_t = Size::default().osts)]
    osts: usize,
    #[arg(long, default_value_t = Size::default().clients)]
    clients: usize,
    #[arg(long)]
    jobs: Option<usize>,
    #[arg(long, default_value_t = Size::default().busy_share)]
    busy_share: f64,
    #[arg(long, default_value_t = Size::default().stripes)]
    stripes: usize,
    #[arg(long)]
    only_write: bool,
}

fn main() -> anyhow::Result<ExitCode> {
    let args: Args = clap::Parser::parse();
    let SizeArgs {
        mds,
        mdts,
        oss,
        osts,
        clients,
        jobs,
        busy_share,
        stripes,
        only_write,
    } = args.size;
    let mut cluster = Cluster::new(Spec {
        scenario: args.scenario,
        seed: args.seed,
        epoch: args.epoch,
        version: args.lustre,
        job_ids: args.job_ids,
        size: Size {
            mds,
            mdts,
            oss,
            osts,
            clients,
            jobs,
            busy_share,
            stripes,
            only_write,
        },
    });
    for &[target, at] in args.clear.as_chunks().0 {
        cluster.add_fault(Fault::clear(target as usize, at))?;
    }
    for &[target, to, at, mounted, recovered] in args.failover.as_chunks().0 {
        cluster.add_fault(Fault::failover(
            target as usize,
            to as usize,
            [at, mounted, recovered],
        ))?;
    }
    let mut now = match args.at {
        Some(at) => at,
        None => SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64() - args.epoch,
    };
    match cluster.reach(&args.host, now) {
        Reach::Up => {}
        Reach::Down => {
            eprintln!(
                "ssh: connect to host {} port 22: Connection refused",
                args.host
            );
            return Ok(ExitCode::from(UNREACHABLE));
        }
        Reach::Hung { until } => {
            std::thread::sleep(Duration::try_from_secs_f64(until - now).unwrap_or(Duration::MAX));
            now = until;
        }
    }
    let mut out = io::stdout().lock();
    let exit = cluster.get_param(&args.host, &args.patterns, now, &mut out)?;
    out.flush()?;
    eprint!("{}", exit.stderr);
    Ok(ExitCode::from(exit.status))
}
