//! `lltop map`: which server holds which target.

mod document;
mod tables;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use lltop_collect::discover::{self, FileSystem, Topology};
use lltop_model::hostlist;
use lltop_output::{csv, json, text};

use crate::cli::connection::SiteArgs;
use crate::cli::output::{Format, OutputArgs};
use crate::failure::{usage, warn};
use crate::runtime;
use document::Document;

#[derive(Debug, clap::Args)]
pub struct MapArgs {
    /// A Lustre mount point, or a path below one [default: the configuration's `mount`]
    mount: Option<PathBuf>,

    /// Print only the servers, failover partners included, as a node set for clush
    #[arg(long, conflicts_with = "format")]
    servers: bool,

    #[command(flatten)]
    site: SiteArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: &MapArgs) -> anyhow::Result<ExitCode> {
    let (config, nid_map) = args.site.load()?;
    let mount = (args.mount.clone().or(config.mount))
        .ok_or_else(|| usage("name a mount point, as in `lltop map /mnt/lustre`"))?;
    runtime::block_on(async {
        let stop = runtime::stop_signal()?;
        let work = async {
            let fs = discover::find(&mount).await?;
            let topology = discover::discover(&fs, &nid_map).await?;
            if args.servers {
                print_servers(args, &topology)
            } else {
                print_map(args, &fs, &topology).await
            }
        };
        tokio::select! {
            result = work => result.map(|()| ExitCode::SUCCESS),
            () = stop => anyhow::bail!("interrupted"),
        }
    })
}

fn print_servers(args: &MapArgs, topology: &Topology) -> anyhow::Result<()> {
    let hosts = topology.hosts()?;
    let unmapped = topology
        .servers
        .iter()
        .filter(|server| server.host.is_none());
    let unmapped = hostlist::fold(unmapped.map(|server| &server.name));
    if !unmapped.is_empty() {
        warn(format_args!(
            "left out {unmapped}, standing by with no ssh address; --nid-map gives one"
        ));
    }
    let mut out = args.output.style.stdout();
    writeln!(out, "{}", hostlist::fold(hosts))?;
    Ok(out.flush()?)
}

async fn print_map(args: &MapArgs, fs: &FileSystem, topology: &Topology) -> anyhow::Result<()> {
    let (space, pools) = tokio::join!(discover::space(fs, topology), discover::pools(fs));
    let document = Document::new(fs, topology, &space, pools.as_ref().ok());
    let with_heading = !args.output.style.no_header;
    let mut out = args.output.style.stdout();
    match args.output.format {
        Format::Json => json::write_line(&mut out, &document)?,
        Format::Csv => csv::write_table(&mut out, &tables::by_target(&document), with_heading)?,
        Format::Table => {
            if with_heading {
                writeln!(out, "{}", tables::headline(&document))?;
            }
            text::write_table(&mut out, &tables::by_server(&document), with_heading)?;
        }
    }
    out.flush()?;

    let unmeasured = document
        .targets
        .iter()
        .filter(|target| target.fill.is_none() && !target.deactivated)
        .count();
    if unmeasured > 0 {
        let why = space.trouble.as_deref().unwrap_or("lfs df gives none");
        warn(format_args!(
            "the fill of {unmeasured} of {} targets is unknown ({why})",
            document.targets.len()
        ));
    }
    if let Err(why) = &pools {
        warn(format_args!("pools are unknown ({why})"));
    }
    if document
        .targets
        .iter()
        .all(|target| target.partners.is_none())
    {
        let why = discover::why_no_imports().await;
        warn(format_args!("failover partners are unknown ({why})"));
    }
    Ok(())
}
