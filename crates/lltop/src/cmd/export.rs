//! `lltop export`: frames as Prometheus metrics, over HTTP or in a file.

mod acl;
mod board;
mod guard;
pub mod http;
mod journal;
mod peer;
mod readers;
mod textfile;
mod web_config;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context;
use clap::Args;
use lltop_model::units::parse_duration;
use lltop_output::prometheus::{LINGER_S, Limits, Totals};
use tokio::net::TcpListener;

use self::board::Board;
use self::guard::Guard;
use self::journal::Journal;
use self::readers::{ReaderArgs, Readers};
use self::textfile::Textfile;
use crate::cli::record::RecordArgs;
use crate::failure::{usage, warn};
use crate::runtime;
use crate::source::demo::ClusterArgs;
use crate::source::servers::ServerArgs;
use crate::source::{Frames, Purpose, Update};

const DEFAULT_ADDRESS: &str = "127.0.0.1:9723";

const PURPOSE: Purpose = Purpose::Batch { shows_jobs: true };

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
    /// Serve /metrics and /healthz here; :PORT is every interface [default: 127.0.0.1:9723]
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: Option<String>,

    /// Replace this file at every reading, for node_exporter; then listen only with --listen
    #[arg(long, value_name = "PATH")]
    textfile: Option<PathBuf>,

    /// At most N clients, N jobs and N users have series; the others are added up as rest="true"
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
    readers: ReaderArgs,

    #[command(flatten)]
    record: RecordArgs,
}

fn parse_address(text: &str) -> Result<String, String> {
    match text.rsplit_once(':') {
        Some(("", port)) if port.parse::<u16>().is_ok() => Ok(format!("0.0.0.0:{port}")),
        Some((_, port)) if port.parse::<u16>().is_ok() => Ok(text.to_owned()),
        _ => Err(format!(
            "give an address and a port, as in {DEFAULT_ADDRESS} or [::1]:9723"
        )),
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
    runtime::block_on(args.metrics.export(args.servers.open(connection, PURPOSE)))
}

pub fn run_demo(args: &DemoExportArgs) -> anyhow::Result<ExitCode> {
    let open = async { Ok(args.cluster.open(PURPOSE)) };
    runtime::block_on(args.metrics.export(open))
}

impl MetricsArgs {
    async fn export(
        &self,
        open: impl Future<Output = anyhow::Result<Frames>>,
    ) -> anyhow::Result<ExitCode> {
        let mut stop = std::pin::pin!(runtime::stop_signal()?);
        if self.web_config.is_some() && self.address().is_none() {
            return Err(usage(
                "--web.config.file does not protect --textfile; add --listen, or give the file to node_exporter",
            ));
        }
        let readers = Arc::new(Readers::new(&self.readers, self.record.record.as_deref()));
        let guard = Guard::new(readers.clone(), self.web_config.clone())?;
        let textfile = self.textfile.clone();
        let textfile = textfile
            .map(|path| Textfile::new(path, readers))
            .transpose()?;
        let mut frames = tokio::select! {
            frames = open => frames?,
            () = &mut stop => return Ok(ExitCode::SUCCESS),
        };
        frames.recorder = self.record.start()?;
        let outcome = tokio::select! {
            Err(error) = self.publish(&mut frames, guard, textfile) => Err(error),
            () = stop => Ok(ExitCode::SUCCESS),
        };
        frames.close().await;
        outcome
    }

    fn address(&self) -> Option<&str> {
        let default = self.textfile.is_none().then_some(DEFAULT_ADDRESS);
        self.listen.as_deref().or(default)
    }

    /// Ends only with an error.
    async fn publish(
        &self,
        frames: &mut Frames,
        guard: Guard,
        textfile: Option<Textfile>,
    ) -> anyhow::Result<()> {
        let board = Arc::new(Board::new());
        if let Some(address) = self.address() {
            let listener = TcpListener::bind(address).await.with_context(|| {
                format!("cannot listen on {address} (--listen takes another address)")
            })?;
            let address = listener.local_addr()?;
            let scheme = guard.initial.tls.as_ref().map_or("http", |_| "https");
            warn(format_args!("listening on {scheme}://{address}/metrics"));
            if !address.ip().to_canonical().is_loopback() && !guard.initial.authenticates() {
                warn(
                    "other machines can read job and user names from this address; --web.config.file can require a password",
                );
            }
            tokio::spawn(http::serve(listener, board.clone(), Arc::new(guard)));
        }
        if let Some(textfile) = textfile {
            tokio::spawn(textfile.follow(board.subscribe()));
        }
        let mut totals = Totals::new(Limits {
            top: self.top,
            per_target: self.per_target,
            scrape_interval_s: self.scrape_interval,
        });
        let mut journal = Journal::default();
        loop {
            if let Update::Frame(frame) = frames.next().await? {
                let snapshot = totals.add(&frame, board.now_s());
                board.post(snapshot, &frame);
                let news = journal.news(&frame, frames.diagnose(&frame));
                news.into_iter().for_each(warn);
            }
        }
    }
}
