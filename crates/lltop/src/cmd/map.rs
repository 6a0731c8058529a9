//! `lltop map`: which server has which target.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use lltop_engine::map;
use lltop_model::hostlist;
use lltop_output::map::tables;
use lltop_output::{csv, json, text};

use crate::cli::connection::SiteArgs;
use crate::cli::output::{Format, OutputArgs};
use crate::cli::servers::default_mount;
use crate::failure::usage;

#[derive(Debug, clap::Args)]
pub struct MapArgs {
    /// A Lustre mount point, or a path below one [default: the configuration's `mount`, or the only one]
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
    let mount = match args.mount.as_ref().or(config.mount.as_ref()) {
        Some(mount) => mount.clone(),
        None if config.servers.is_some() || lltop_collect::discover::mounted().is_empty() => {
            return Err(usage("name a mount point, as in `lltop map /mnt/lustre`"));
        }
        None => default_mount(&config, args.site.fs.as_deref())?,
    };
    let with_heading = !args.output.style.no_header;
    let mut out = args.output.style.stdout();
    if args.servers {
        writeln!(out, "{}", hostlist::fold(map::servers(&mount, &nid_map)?))?;
        out.flush()?;
        return Ok(ExitCode::SUCCESS);
    }
    map::read(&mount, &nid_map, |document| {
        match args.output.format {
            Format::Json => json::write_line(&mut out, document)?,
            Format::Csv => csv::write_table(&mut out, &tables::by_target(document), with_heading)?,
            Format::Table => {
                if with_heading {
                    writeln!(out, "{}", tables::headline(document))?;
                }
                text::write_table(&mut out, &tables::by_server(document), with_heading)?;
            }
        }
        out.flush()
    })?;
    Ok(ExitCode::SUCCESS)
}
