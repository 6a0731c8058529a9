//! The short help, `-h`: the flags that most runs need, and examples. `--help` has every flag.

use clap::{Arg, Command};
use lltop_model::op::Op;

const MORE: &str = "--help lists every flag.";

/// The flags in the short help of `lltop` itself, with texts that fit on one line.
const MAIN_FLAGS: [(&str, &str); 12] = [
    (
        "targets",
        "A Lustre mount point, or servers such as oss[1-5] mds1",
    ),
    ("dry_run", "Print the sudoers rules and remote commands"),
    ("all", "Show every configured file system"),
    ("source", "Which hosts to read"),
    ("interval", "Time between frames [default: 10]"),
    ("fs", "Use this file system of the configuration"),
    ("by", "Group by client, job, user, account, target, ..."),
    ("filter", "Show only matching traffic, such as user=alice"),
    ("sort", "Sort by any column, such as write, lock or fill"),
    ("overview", "Open the screen on the overview"),
    ("count", "Print N frames in place of the screen"),
    ("format", "The output format"),
];

/// The flags that no short help lists.
const RARE_FLAGS: [&str; 24] = [
    "fanout",
    "workers",
    "remote_shell",
    "no_sudo",
    "no_persist",
    "timeout",
    "config",
    "nid_map",
    "reduce",
    "jobid_format",
    "scheduler",
    "usage_interval",
    "color",
    "no_header",
    "log_file",
    "verbose",
    "rotate",
    "daily_size",
    "keep_rollups",
    "no_rollups",
    "details",
    "default_view",
    "show_awk",
    "samples",
];

/// What the short help of some commands leaves out as well.
const RARE_IN: [(&str, &[&str]); 4] = [
    (
        "demo",
        &[
            "source",
            "ost",
            "mdt",
            "numeric",
            "threshold",
            "reverse",
            "keep",
            "max_size",
            "why",
            "batch",
            "seed",
        ],
    ),
    (
        "replay",
        &[
            "source",
            "ost",
            "mdt",
            "numeric",
            "threshold",
            "reverse",
            "columns",
            "hide_zeros",
            "outliers",
            "one_line",
            "show",
        ],
    ),
    (
        "export",
        &[
            "ost",
            "mdt",
            "numeric",
            "scrape_interval",
            "allow_user",
            "allow_all_users",
            "per_target",
        ],
    ),
    ("nodes", &["keep", "max_size", "one_line", "hide_zeros"]),
];

#[rustfmt::skip]
const EXAMPLES: [(&str, &[(&str, &str)]); 16] = [
    ("lltop", &[
        ("lltop", "Watch this site's file system"),
        ("lltop why /mnt/scratch", "Find out why it is slow"),
        ("lltop -c 1 -s fill /mnt/scratch", "Print the fullest targets"),
        ("lltop --by job --filter 'client=n[01-04]'", "Rank the jobs on four clients"),
        ("lltop demo", "Try it without Lustre"),
    ]),
    ("why", &[
        ("lltop why /mnt/scratch", "Diagnose it now"),
        ("lltop why --all", "Diagnose every file system"),
        ("lltop why --from 03:00 --to 03:30", "Diagnose from the recording"),
    ]),
    ("files", &[("lltop files /mnt/scratch --filter job=4242", "The files of one job")]),
    ("ps", &[("lltop ps 'login[1-2]'", "Who uses Lustre on the login nodes")]),
    ("usage", &[
        ("lltop usage /mnt/scratch --by project", "The largest projects"),
        ("lltop usage -s growth --duration 1m", "Who fills it now"),
    ]),
    ("job", &[
        ("lltop job 4242", "From the configured recording"),
        ("lltop job 4242 --live /mnt/scratch", "Watch a running job"),
    ]),
    ("demo", &[("lltop demo why --scenario slow-target", "Diagnose a simulated fault")]),
    ("record", &[("lltop record -o rec --keep 30d /mnt/scratch", "Keep a month")]),
    ("replay", &[
        ("lltop replay --follow", "Follow the recorder"),
        ("lltop replay --from -2h --summary --by user", "Rank the last two hours"),
    ]),
    ("report", &[("lltop report --from -24h -o day.html", "Report on the last day")]),
    ("compare", &[("lltop compare --from -1h --against tuesday", "What changed since then")]),
    ("export", &[("lltop export --record rec /mnt/scratch", "Serve metrics and record")]),
    ("map", &[("lltop map --servers /mnt/scratch", "The servers, for clush")]),
    ("logs", &[("lltop logs --nodes /mnt/scratch", "Read the servers' kernel logs")]),
    ("doctor", &[("lltop doctor /mnt/scratch 'c[01-64]'", "Check servers and clients")]),
    ("nodes", &[("lltop nodes --show disk 'oss[01-16]'", "Rank the servers' disks")]),
];

/// Adds the examples to `root` and its commands, and shortens their `-h`.
pub fn with_short_help(root: Command) -> Command {
    let examples = examples("lltop").unwrap_or_default();
    root.mut_args(for_main_help)
        .mut_subcommands(shortened)
        .after_help(format!(
            "{examples}\n\n{MORE} `lltop COMMAND -h` explains a command."
        ))
        .after_long_help(format!("{examples}\n\n{}", abbreviations()))
}

fn for_main_help(arg: Arg) -> Arg {
    match MAIN_FLAGS.iter().find(|(id, _)| arg.get_id() == id) {
        Some((_, short)) => {
            let long = arg.get_long_help().or(arg.get_help()).cloned();
            arg.long_help(long.unwrap_or_default()).help(short)
        }
        None => arg.hide_short_help(true),
    }
}

fn shortened(command: Command) -> Command {
    let name = command.get_name().to_owned();
    let also_rare = RARE_IN.iter().find(|(it, _)| *it == name);
    let also_rare = also_rare.map_or(&[][..], |(_, flags)| flags);
    let notes = command.get_after_help().map(ToString::to_string);
    let notes = Vec::from_iter(notes.into_iter().chain(examples(&name)));
    let is_rare = |arg: &Arg| {
        RARE_FLAGS
            .iter()
            .chain(also_rare)
            .any(|id| arg.get_id() == id)
    };
    let command = command.mut_args(|arg| match is_rare(&arg) {
        true => arg.hide_short_help(true),
        false => arg,
    });
    if notes.is_empty() {
        return command;
    }
    let notes = notes.join("\n\n");
    command
        .after_help(format!("{notes}\n\n{MORE}"))
        .after_long_help(notes)
}

fn examples(command: &str) -> Option<String> {
    let (_, examples) = EXAMPLES.iter().find(|(name, _)| *name == command)?;
    let width = examples.iter().map(|(line, _)| line.len()).max()?;
    let lines = (examples.iter()).map(|(line, purpose)| format!("\n  {line:width$}  # {purpose}"));
    Some(format!("Examples:{}", String::from_iter(lines)))
}

fn abbreviations() -> String {
    let row = |pairs: &[(&str, &str)]| {
        let cells: String = pairs
            .iter()
            .map(|(short, name)| format!("  {short:<3} : {name:<17}"))
            .collect();
        cells.trim_end().to_owned()
    };
    format!(
        "Output Abbreviations:\n{}",
        Vec::from_iter(Op::abbreviations().chunks(3).map(row)).join("\n")
    )
}
