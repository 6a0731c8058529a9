//! `lltop export`: frames as Prometheus metrics, over HTTP or in a file.

use std::path::{PathBuf, absolute};
use std::process::ExitCode;

use anyhow::{Context, bail};
use clap::Args;
use lltop_engine::load::{self, LoadFeed};
use lltop_engine::recorder::OnLoss;
use lltop_engine::run::{self, RunOptions};
use lltop_engine::warning::warn;
use lltop_engine::{Error, Purpose};
use lltop_model::units::parse_duration;
use lltop_output::prometheus::{LINGER_S, Limits};
use lltop_serve::{ExportOptions, LocalAccess, PreparedExporter};
use nix::unistd::{Group, User};

use crate::cli::cluster::ClusterArgs;
use crate::cli::record::RecordArgs;
use crate::cli::sampling::SamplingArgs;
use crate::cli::servers::ServerArgs;

const DEFAULT_ADDRESS: &str = "127.0.0.1:9723";

#[derive(Debug, Args)]
pub struct ExportArgs {
    #[command(flatten)]
    servers: ServerArgs,

    #[command(flatten)]
    metrics: MetricsArgs,
}

#[derive(Debug, Args)]
pub struct DemoExportArgs {
    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    metrics: MetricsArgs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Metrics")]
struct MetricsArgs {
    /// Serve /metrics and /healthz on this address; :PORT means all interfaces [default: the configuration's `listen`, or 127.0.0.1:9723]
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: Option<String>,

    /// Write the metrics to this file after every poll, for node_exporter; HTTP is then off unless --listen is given
    #[arg(long, value_name = "PATH")]
    textfile: Option<PathBuf>,

    /// Export series for at most N clients, N jobs and N users; the others are summed as rest="true"
    #[arg(long, value_name = "N", default_value_t = Limits::default().top)]
    top: usize,

    /// Split the series of clients, jobs and users by target, which multiplies their number
    #[arg(long)]
    per_target: bool,

    /// The longest time between two scrapes; new series stay at 0 this long [default: 6 intervals, at most 1m]
    #[arg(long, value_name = "TIME", value_parser = parse_scrape_interval)]
    scrape_interval: Option<f64>,

    /// Prometheus's web configuration file, for TLS and basic authentication
    #[arg(long = "web.config.file", value_name = "FILE", help_heading = "Access")]
    web_config: Option<PathBuf>,

    #[command(flatten)]
    sampling: SamplingArgs,

    #[command(flatten)]
    readers: ReaderArgs,

    #[command(flatten)]
    record: RecordArgs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Access")]
struct ReaderArgs {
    /// Also let this local user read the metrics; can be repeated
    #[arg(long, value_name = "USER", value_parser = parse_user)]
    allow_user: Vec<u32>,

    /// Also let the members of this group read the metrics; can be repeated
    #[arg(long, value_name = "GROUP", value_parser = parse_group)]
    allow_group: Vec<u32>,

    /// Let every local user read the metrics, which contain job and user names
    #[arg(long)]
    allow_all_users: bool,
}

fn parse_user(text: &str) -> anyhow::Result<u32> {
    let by_name = || Some(User::from_name(text).ok()??.uid.as_raw());
    text.parse().ok().or_else(by_name).context("no such user")
}

fn parse_group(text: &str) -> anyhow::Result<u32> {
    let by_name = || Some(Group::from_name(text).ok()??.gid.as_raw());
    text.parse().ok().or_else(by_name).context("no such group")
}

fn parse_address(text: &str) -> anyhow::Result<String> {
    match text.rsplit_once(':') {
        Some(("", port)) if port.parse::<u16>().is_ok() => Ok(format!("0.0.0.0:{port}")),
        Some((_, port)) if port.parse::<u16>().is_ok() => Ok(text.to_owned()),
        _ => bail!("give an address and a port, as in {DEFAULT_ADDRESS} or [::1]:9723"),
    }
}

fn parse_scrape_interval(text: &str) -> anyhow::Result<f64> {
    let seconds = parse_duration(text)?.as_secs_f64();
    anyhow::ensure!(
        seconds <= LINGER_S,
        "the limit is 5m, because the series of a finished job are removed after that time"
    );
    Ok(seconds)
}

pub fn run(args: &ExportArgs) -> anyhow::Result<ExitCode> {
    let connection = args.servers.connection.resolve()?;
    let config = &connection.config;
    let listen = config.listen.as_deref().map(parse_address).transpose();
    let listen = listen.map_err(|why| config.invalid_value("listen", why))?;
    if let Some((configured, used)) = config
        .recording
        .as_ref()
        .zip(args.metrics.record.record.as_ref())
        && args.servers.connection.site.fs.is_some()
        && args.servers.targets.is_empty()
        && absolute(configured).ok() != absolute(used).ok()
    {
        warn(format_args!(
            "recording into {}, but other commands will look in the configuration's `recording`, {}",
            used.display(),
            configured.display()
        ));
    }
    let mut site = args.servers.options(connection)?;
    site.usage_interval = args.metrics.sampling.interval(true);
    args.metrics
        .export(listen, async |purpose| load::open(site, purpose).await)
}

pub fn run_demo(args: &DemoExportArgs) -> anyhow::Result<ExitCode> {
    let mut demo = args.cluster.options();
    demo.usage_interval = args.metrics.sampling.interval(true);
    args.metrics
        .export(None, async |purpose| Ok(demo.open(purpose)))
}

impl MetricsArgs {
    fn export(
        &self,
        configured_address: Option<String>,
        open: impl AsyncFnOnce(Purpose) -> Result<LoadFeed, Error>,
    ) -> anyhow::Result<ExitCode> {
        let default_address = self.textfile.is_none().then(|| DEFAULT_ADDRESS.to_owned());
        let exporter = PreparedExporter::new(ExportOptions {
            listen: self
                .listen
                .clone()
                .or(configured_address)
                .or(default_address),
            textfile: self.textfile.clone(),
            web_config: self.web_config.clone(),
            access: LocalAccess {
                users: self.readers.allow_user.clone(),
                groups: self.readers.allow_group.clone(),
                is_everyone: self.readers.allow_all_users,
                recording: self.record.record.clone(),
            },
            limits: Limits {
                top: self.top,
                per_target: self.per_target,
                scrape_interval_s: self.scrape_interval,
            },
        })?;
        let options = RunOptions {
            purpose: Purpose::Exporter,
            count: None,
            recorder: self.record.options(OnLoss::Warn),
        };
        run::run(options, open, async |_| anyhow::Ok(exporter.start().await?))?;
        Ok(ExitCode::SUCCESS)
    }
}
