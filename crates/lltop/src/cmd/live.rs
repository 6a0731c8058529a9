//! `lltop MOUNT | SERVERS`: live load.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use lltop_engine::{dry_run, load};
use lltop_model::query::Query;

use crate::cli::locked_out::offer_recordings;
use crate::cli::reading::ReadingArgs;
use crate::cli::record::RecordArgs;
use crate::cli::sampling::SamplingArgs;
use crate::cli::servers::ServerArgs;
use crate::cli::view::ViewArgs;
use crate::failure::usage;
use crate::present;

#[derive(Debug, Args)]
pub struct LiveArgs {
    /// Print the sudoers rules and every remote command, without connecting to any host
    #[arg(long)]
    dry_run: bool,

    /// With --dry-run, also print the awk filter that runs on large servers
    #[arg(long, requires = "dry_run")]
    show_awk: bool,

    /// Show every configured file system together; without a configuration, every mounted one
    #[arg(long, conflicts_with_all = ["targets", "fs", "record", "dry_run"])]
    all: bool,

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
    if args.all {
        return run_all(args, query);
    }
    let (connection, records) = (
        args.servers.connection.resolve()?,
        args.record.record.is_some(),
    );
    if args.servers.has_only_recording(&connection.config) && !args.dry_run {
        if records {
            return Err(usage(
                "--record needs servers, but the configuration names only a recording",
            ));
        }
        return follow(args, Vec::new(), args.servers.reading.clone());
    }
    let mut site = args.servers.options(connection)?;
    site.usage_interval = args.sampling.interval(records);
    if args.dry_run {
        let out = &mut args.view.output.style.stdout();
        dry_run::print(out, &site, args.show_awk)?;
        return Ok(ExitCode::SUCCESS);
    }
    let open = async |purpose| load::open(site, purpose).await;
    let Err(error) = present::load::live(&args.view, &args.record, query, open) else {
        return Ok(ExitCode::SUCCESS);
    };
    let recording = args.servers.recording_after(error, !records)?;
    let reading = ReadingArgs {
        interval: None,
        ..args.servers.reading.clone()
    };
    follow(args, vec![recording.directory], reading)
}

fn run_all(args: &LiveArgs, query: Query) -> anyhow::Result<ExitCode> {
    let (mut file_systems, all) = (Vec::new(), args.servers.of_every_file_system()?);
    for (name, servers) in &all {
        let options = servers
            .options(servers.connection.resolve()?)
            .map(|mut options| {
                options.usage_interval = args.sampling.interval(false);
                options
            });
        file_systems.push((name.clone(), options.map_err(|why| format!("{why:#}"))));
    }
    let readable = file_systems.iter().flat_map(|(_, options)| options);
    let formats = Vec::from_iter(readable.map(|options| &options.names.jobid_formats));
    if formats.windows(2).any(|pair| pair[0] != pair[1]) {
        return Err(usage(
            "--all needs the same `jobid_formats` for every file system; list them all at the top level of the configuration, or with --jobid-format",
        ));
    }
    present::load::live_of_all(&args.view, query, file_systems)
        .map_err(|error| offer_recordings(error, &all))?;
    Ok(ExitCode::SUCCESS)
}

fn follow(args: &LiveArgs, paths: Vec<PathBuf>, reading: ReadingArgs) -> anyhow::Result<ExitCode> {
    super::replay::run(&super::replay::ReplayArgs {
        paths,
        summary: false,
        detail: Default::default(),
        follow: true,
        site: args.servers.connection.site.clone(),
        period: Default::default(),
        reading,
        view: args.view.clone(),
        node_only: Default::default(),
    })
}
