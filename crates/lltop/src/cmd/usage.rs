//! `lltop usage`: space and inodes by owner, and their growth.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, ValueEnum};
use lltop_engine::past::Past;
use lltop_engine::usage::{self, Directory, LiveUsage, Request};
use lltop_engine::warning::warn;
use lltop_model::host_role::HostRole;
use lltop_model::query::Filter;
use lltop_model::usage::{Grouping, Order, Owner, Report};
use lltop_output::csv;
use lltop_output::usage::{data, page};

use super::why::parse_length;
use crate::cli::cluster::ClusterArgs;
use crate::cli::output::{Format, OutputArgs};
use crate::cli::period::PeriodArgs;
use crate::cli::reading::ReadingArgs;
use crate::cli::servers::ServerArgs;
use crate::failure::usage as wrong;

#[derive(Debug, Args)]
#[command(mut_args(hide_flags_of_load))]
pub struct UsageArgs {
    /// Read a recording, or saved `lctl get_param` output, in place of live hosts; growth is from the first reading to the last
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["targets", "duration", "dry_run"])]
    replay: Vec<PathBuf>,

    /// Print the commands and the sudoers rules that allow them, without connecting to any host
    #[arg(long)]
    dry_run: bool,

    /// With --dry-run, also print the awk filter
    #[arg(long, requires = "dry_run")]
    show_awk: bool,

    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    period: PeriodArgs,

    #[command(flatten)]
    servers: ServerArgs,
}

#[derive(Debug, Args)]
#[command(mut_args(hide_flags_of_load))]
#[command(mut_arg("scenario", |arg| arg.default_value("filling")))]
#[command(mut_arg("duration", |arg| arg.default_value("2")))]
pub struct DemoUsageArgs {
    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    cluster: ClusterArgs,
}

fn hide_flags_of_load(arg: clap::Arg) -> clap::Arg {
    let is_of_load =
        ["source", "interval", "jobid_format", "scheduler"].contains(&arg.get_id().as_str());
    if is_of_load { arg.hide(true) } else { arg }
}

#[derive(Debug, Args)]
struct CommonArgs {
    /// What a row stands for: an owner, a target, or both, as in user,target
    #[arg(
        long,
        value_name = "KEY",
        value_enum,
        value_delimiter = ',',
        default_value = "user"
    )]
    by: Vec<By>,

    /// Count only some targets or owners: target=GLOB, fs=GLOB, pool=NAME, or user=, group= or project= with names or ids; can be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    filter: Vec<String>,

    /// What the rows are ranked by
    #[arg(
        short,
        long,
        value_name = "COLUMN",
        value_enum,
        default_value = "bytes"
    )]
    sort: Sort,

    /// Show at most N rows; 0 shows all [default: 20 in a table, otherwise 0]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,

    /// Read twice, this far apart, to show growth, such as 30 (seconds) or 5m
    #[arg(long, value_name = "TIME", value_parser = parse_length)]
    duration: Option<Duration>,

    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum By {
    User,
    Group,
    Project,
    Target,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Sort {
    Bytes,
    Files,
    Growth,
}

impl CommonArgs {
    fn request(&self, reading: &ReadingArgs, directory: Directory) -> anyhow::Result<Request> {
        if reading.source == HostRole::Clients {
            return Err(wrong(
                "only the servers have the accounting; on a client, use `lfs quota -u USER MOUNT`",
            ));
        }
        let mut owners = BTreeSet::from_iter(self.by.iter().filter_map(|by| match by {
            By::User => Some(Owner::User),
            By::Group => Some(Owner::Group),
            By::Project => Some(Owner::Project),
            By::Target => None,
        }));
        let mut request = Request {
            owner: Owner::User,
            grouping: match (owners.is_empty(), self.by.contains(&By::Target)) {
                (true, _) => Grouping::Target,
                (false, true) => Grouping::OwnerAndTarget,
                (false, false) => Grouping::Owner,
            },
            filters: Vec::new(),
            pool: None,
            ids: None,
            order: match self.sort {
                Sort::Bytes => Order::Bytes,
                Sort::Files => Order::Files,
                Sort::Growth => Order::Growth,
            },
            limit: self
                .limit
                .unwrap_or(if self.output.format == Format::Table {
                    20
                } else {
                    0
                }),
            directory: (!reading.numeric).then_some(directory),
        };
        let of_kind = match (reading.ost, reading.mdt) {
            (true, false) => Some("target=*-OST????"),
            (false, true) => Some("target=*-MDT????"),
            _ => None,
        };
        for filter in self.filter.iter().map(String::as_str).chain(of_kind) {
            owners.extend(add_filter(&mut request, filter, directory)?);
        }
        if owners.len() > 1 {
            return Err(wrong(
                "Lustre counts users, groups and projects separately; use only one of them in --by and --filter",
            ));
        }
        request.owner = owners.pop_first().unwrap_or(Owner::User);
        Ok(request)
    }

    fn live(&self, request: Request) -> anyhow::Result<LiveUsage> {
        if self.sort == Sort::Growth && self.duration.is_none() {
            return Err(wrong(
                "growth needs two readings; add --duration, as in --duration 1m",
            ));
        }
        Ok(LiveUsage {
            request,
            duration: self.duration,
        })
    }

    fn print(&self, report: &Report) -> anyhow::Result<ExitCode> {
        let (mut out, with_heading) = (self.output.style.stdout(), !self.output.style.no_header);
        match self.output.format {
            Format::Table => page::write(&mut out, report, with_heading)?,
            Format::Json => data::write_json(&mut out, report)?,
            Format::Csv => csv::write_table(&mut out, &data::table(report), with_heading)?,
        }
        out.flush()?;
        page::notices(&report.gaps, report.owner)
            .iter()
            .for_each(warn);
        if self.sort == Sort::Growth && !report.has_growth {
            warn("There is only one reading, so the rows are ranked by space.");
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns the kind of owner that the filter is about, if any.
fn add_filter(
    request: &mut Request,
    text: &str,
    directory: Directory,
) -> anyhow::Result<Option<Owner>> {
    let invalid = || {
        wrong(format!(
            "invalid filter '{text}'; write target=GLOB, fs=GLOB, or one each of pool=NAME and user=, group= or project=NAME[,NAME]"
        ))
    };
    let (key, value) = text.split_once('=').ok_or_else(invalid)?;
    match (key, key.parse::<Owner>()) {
        ("target" | "target!" | "fs" | "fs!", _) => {
            request.filters.push(text.parse::<Filter>().map_err(wrong)?)
        }
        ("pool", _) if request.pool.is_none() => {
            // `lfs pool_list` writes a pool as FS.POOL.
            let (fs, pool) = value.split_once('.').unwrap_or(("*", value));
            request
                .filters
                .push(format!("fs={fs}").parse::<Filter>().map_err(wrong)?);
            request.pool = Some(pool.to_owned());
        }
        (_, Ok(owner)) if request.ids.is_none() => {
            let id = |name| {
                directory.id_of(owner, name).ok_or_else(|| {
                    wrong(format!(
                        "this machine has no {key} '{name}'; give its number"
                    ))
                })
            };
            request.ids = Some(value.split(',').map(id).collect::<Result<_, _>>()?);
            return Ok(Some(owner));
        }
        _ => return Err(invalid()),
    }
    Ok(None)
}

pub fn run(args: &UsageArgs) -> anyhow::Result<ExitCode> {
    let (period, servers) = (args.period.period()?, &args.servers);
    let request = args.common.request(&servers.reading, Directory::System)?;
    if period.is_limited() && !servers.targets.is_empty() {
        return Err(wrong(
            "--from and --to need a recording; name it with --replay in place of the hosts",
        ));
    }
    if !args.replay.is_empty() || period.is_limited() {
        return args
            .common
            .print(&match servers.connection.site.past(&args.replay, period)? {
                Past::Text(readings) => usage::of_saved_text(&readings, &request)?,
                Past::Recordings(paths) => usage::of_recording(&paths, period, &request)?,
            });
    }
    let hosts = servers.options(servers.connection.resolve()?)?;
    if args.dry_run {
        usage::dry_run(
            &mut args.common.output.style.stdout(),
            &hosts,
            args.show_awk,
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    args.common
        .print(&usage::of_servers(&hosts, args.common.live(request)?)?)
}

pub fn run_demo(args: &DemoUsageArgs) -> anyhow::Result<ExitCode> {
    let request = args
        .common
        .request(&args.cluster.reading, Directory::Simulated)?;
    let usage = args.common.live(request)?;
    args.common
        .print(&usage::of_demo(&args.cluster.simulation.start(), usage)?)
}
