//! The benchmarks behind `docs/contributing/performance.md`, one subcommand each.

mod accounting;
mod doctor;
mod export;
mod keys;
mod live;
mod logs;
mod nodes;
mod parse;
mod recording;
mod reduce;
mod usage;
mod verdict;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

#[derive(Parser)]
struct Cli {
    /// The binary to measure
    #[arg(long, global = true, default_value = "target/release/lltop")]
    lltop: PathBuf,

    #[command(subcommand)]
    benchmark: Benchmark,
}

#[derive(Subcommand)]
enum Benchmark {
    /// How often the rules name the right cause on random sites
    Verdict(verdict::Args),
    /// How often `lltop job` gives the right verdict on those sites
    JobVerdict(verdict::Args),
    /// A recorded day: its size, a jump beside reading it all, and memory
    Recording(recording::Args),
    /// A recorded month: its summary, its report and one job beside reading every sample
    History(recording::history::Args),
    /// The size of the HTML report on large sites
    Report(recording::report::Args),
    /// The memory of `lltop doctor` on thousands of stand-in nodes
    Doctor(doctor::Args),
    /// The series and memory of `lltop export` while 100,000 jobs come and go
    Export,
    /// `lltop replay` of many exports and jobs beside `wc -l`, and beside the Python lltop
    Parse(parse::Args),
    /// The CPU time of each key on a screen of 10,000 clients and 100,000 jobs, beside a previous release
    Keys(keys::Args),
    /// `lltop usage` on 10,000 users and 1,000 targets beside `wc -l`, and its memory
    Usage(accounting::Args),
    /// `lltop logs` beside grep, and its memory on a long log
    Logs(logs::Args),
    /// `lltop nodes` beside collectl and sysstat, under a known load
    NodesAgree(nodes::agree::Args),
    /// What one sample costs a node, beside collectl
    NodesSample(nodes::sample::Args),
    /// Thousands of stand-in nodes, a tenth of them dead or hung
    NodesScale(nodes::scale::Args),
    /// What the ssh processes cost, against an sshd on loopback
    NodesSsh(nodes::ssh::Args),
    /// The awk filter's bytes beside plain text, and its CPU time beside gzip
    Reduce(reduce::filter::Args),
    /// 10,000 clients on 1,304 targets, from recorded output of the filter
    LargestSite(reduce::site::Args),
}

fn main() -> anyhow::Result<()> {
    let Cli { lltop, benchmark } = Cli::parse();
    match benchmark {
        Benchmark::Verdict(args) => verdict::run(&args),
        Benchmark::JobVerdict(args) => verdict::jobs::run(&args),
        Benchmark::Recording(args) => recording::run(&lltop, &args),
        Benchmark::History(args) => recording::history::run(&lltop, &args),
        Benchmark::Report(args) => recording::report::run(&lltop, &args),
        Benchmark::Doctor(args) => doctor::run(&lltop, &args),
        Benchmark::Export => export::run(&lltop),
        Benchmark::Parse(args) => parse::run(&lltop, &args),
        Benchmark::Keys(args) => keys::run(&lltop, &args),
        Benchmark::Usage(args) => accounting::run(&lltop, &args),
        Benchmark::Logs(args) => logs::run(&lltop, &args),
        Benchmark::NodesAgree(args) => nodes::agree::run(&lltop, &args),
        Benchmark::NodesSample(args) => nodes::sample::run(&lltop, &args),
        Benchmark::NodesScale(args) => nodes::scale::run(&lltop, &args),
        Benchmark::Reduce(args) => reduce::filter::run(&lltop, &args),
        Benchmark::LargestSite(args) => reduce::site::run(&lltop, &args),
        Benchmark::NodesSsh(args) => nodes::ssh::run(&lltop, &args),
    }
}
