//! `lltop MOUNT | SERVERS`: live load.

use std::process::ExitCode;

use clap::Args;
use lltop_engine::{dry_run, load};
use lltop_model::host_role::HostRole;

use crate::cli::record::RecordArgs;
use crate::cli::sampling::SamplingArgs;
use crate::cli::servers::ServerArgs;
use crate::cli::view::ViewArgs;
use crate::failure::usage;
use crate::present;

#[derive(Debug, Args)]
pub struct LiveArgs {
    /// Print every remote command and the sudoers rules that allow them, without connecting to any host
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    pub servers: ServerArgs,

    #[command(flatten)]
    sampling: SamplingArgs,

    #[command(flatten)]
    view: ViewArgs,

    #[command(flatten)]
    record: RecordArgs,
}

impl LiveArgs {
    pub fn uses_screen(&self) -> bool {
        !self.dry_run && !self.view.is_batch()
    }
}

pub fn run(args: &LiveArgs) -> anyhow::Result<ExitCode> {
    let query = args.view.query(args.servers.reading.kind())?;
    let connection = args.servers.connection.resolve()?;
    let config = &connection.config;
    let names_nothing =
        args.servers.targets.is_empty() && config.servers.is_none() && config.mount.is_none();
    let source = args.servers.reading.source;
    if names_nothing && source == HostRole::Servers && config.recording.is_some() && !args.dry_run {
        if args.record.record.is_some() {
            return Err(usage(
                "--record needs servers, but the configuration names only a recording",
            ));
        }
        return super::replay::run(&super::replay::ReplayArgs {
            paths: Vec::new(),
            summary: false,
            detail: Default::default(),
            follow: true,
            site: args.servers.connection.site.clone(),
            period: Default::default(),
            reading: args.servers.reading.clone(),
            view: args.view.clone(),
            node_only: Default::default(),
        });
    }
    let mut site = args.servers.options(connection)?;
    site.usage_interval = args.sampling.interval(args.record.record.is_some());
    if args.dry_run {
        let out = &mut args.view.output.style.stdout();
        dry_run::print(out, &site)?;
    } else {
        present::load::live(&args.view, &args.record, query, async |purpose| {
            load::open(site, purpose).await
        })?;
    }
    Ok(ExitCode::SUCCESS)
}
