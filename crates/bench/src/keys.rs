//! The CPU time of keys on the screen of a very large frame.
//!
//! The frame comes from saved text, which every release reads and which keeps every row.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use lltop_sim::{Cluster, Scenario, Size, Spec};

use crate::parse::write_readings;
use crate::usage::main_thread_cpu_s;

const CLIENTS: usize = 10_000;
const JOBS: usize = 100_000;
const PATTERNS: [&str; 3] = [
    "*.*.job_stats",
    "*.*.exports.*.stats",
    "*.*.exports.*.ldlm_stats",
];

/// Longer than the screen waits before it computes what is beside the table.
const IDLE: Duration = Duration::from_millis(400);
const TIMEOUT: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Args {
    /// The binary of a previous release, to measure too
    #[arg(long, value_name = "PATH")]
    previous: Option<PathBuf>,

    /// Report the least time of this many runs
    #[arg(long, default_value_t = 3)]
    runs: usize,

    /// Keep the readings here, and use them again
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

/// A name, the keys as tmux calls them, and text that the screen must show afterwards.
type Step = (&'static str, &'static [&'static str], &'static str);

/// Each step starts where the last one ended. One without a name is not reported.
const STEPS: &[Step] = &[
    ("Clients: down", &["Down"], " 2/"),
    ("Clients: page down", &["NPage"], "[client]"),
    ("Clients: end", &["End"], "[client]"),
    ("Clients: sort", &["s", "1"], "Sort: write"),
    ("Clients: Enter", &["Enter"], "all > client"),
    ("Clients: Esc", &["Escape"], "[client]"),
    ("Tab to the jobs", &["Tab"], "[job]"),
    ("Jobs: down", &["Down"], " 2/"),
    ("Jobs: page down", &["NPage"], "[job]"),
    ("Jobs: end", &["End"], "[job]"),
    ("Jobs: sort", &["s", "5"], "Sort: req"),
    ("Jobs: invert", &["I"], "▲"),
    ("Jobs: sort by name", &[">"], "Sort: name"),
    ("Jobs: sort by the next column", &[">"], "[job]"),
    ("", &["s", "5"], "Sort: req"),
    ("", &["/"], "Enter keeps it"),
    ("Jobs: search", &["7"], "all > /7"),
    ("", &["Escape"], "[job]"),
    ("Jobs: Enter", &["Enter"], "all > job"),
    ("Jobs: Esc", &["Escape"], "[job]"),
    ("Jobs: only OSTs", &["o"], "all > OSTs"),
    ("", &["o"], "[job]"),
    ("Tab to the users", &["Tab"], "[user]"),
    ("", &["Tab"], "[program]"),
    ("Tab to the targets", &["Tab"], "[target]"),
    ("Targets: down", &["Down"], " 2/"),
    ("", &["Tab", "Tab"], "[op]"),
    ("Tab to the heat map", &["Tab"], "up to"),
    ("Heat map: down", &["Down"], " 2/"),
    ("Heat map: page down", &["NPage"], "up to"),
];

/// The previous release has no overview.
const OVERVIEW: Step = ("Overview", &["v"], "Top jobs");

/// The CPU time of a step, in seconds.
#[derive(Clone, Copy)]
struct Cost {
    /// Until the first draw after the keys.
    drawn_s: f64,
    /// Until the process is idle, with the panels that it fills in afterwards.
    idle_s: f64,
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = args.keep.as_deref().unwrap_or(scratch.path());
    if !folder.join("1").exists() {
        let size = Size {
            clients: CLIENTS,
            jobs: Some(JOBS),
            busy_share: 1.0,
            stripes: 4,
            ..Size::default()
        };
        let cluster = Cluster::new(Spec {
            size,
            ..Spec::new(Scenario::Large, 1)
        });
        write_readings(&cluster, &PATTERNS, folder)?;
    }
    let steps = [STEPS, &[OVERVIEW]].concat();
    let now = least_costs(lltop, folder, &steps, args.runs)?;
    let previous = args.previous.as_deref();
    let previous = previous
        .map(|it| least_costs(it, folder, STEPS, args.runs))
        .transpose()?;
    println!(
        "| Key | Until drawn | Until idle | Previous: drawn | Previous: idle | Ratio, drawn |"
    );
    println!("|---|---|---|---|---|---|");
    let show = |it: &Cost| format!("{:.0} ms | {:.0} ms", it.drawn_s * 1e3, it.idle_s * 1e3);
    for (at, ((name, ..), cost)) in steps.iter().zip(&now).enumerate() {
        let beside = match previous.as_ref().and_then(|all| all.get(at)) {
            Some(it) => format!("{} | {:.2}x", show(it), cost.drawn_s / it.drawn_s),
            None => "- | - | -".to_owned(),
        };
        if !name.is_empty() {
            println!("| {name} | {} | {beside} |", show(cost));
        }
    }
    Ok(())
}

fn least_costs(lltop: &Path, folder: &Path, steps: &[Step], runs: usize) -> Result<Vec<Cost>> {
    let mut least = vec![
        Cost {
            drawn_s: f64::MAX,
            idle_s: f64::MAX
        };
        steps.len()
    ];
    for _ in 0..runs.max(1) {
        let screen = Screen::open(lltop, folder)?;
        for (step, least) in steps.iter().zip(&mut least) {
            let cost = screen.press(step)?;
            least.drawn_s = least.drawn_s.min(cost.drawn_s);
            least.idle_s = least.idle_s.min(cost.idle_s);
        }
    }
    Ok(least)
}

/// `lltop replay` in a tmux of its own, at 200x50. Its main thread draws the screen.
struct Screen {
    socket: tempfile::TempDir,
    pid: u32,
}

impl Screen {
    fn open(lltop: &Path, folder: &Path) -> Result<Self> {
        let mut screen = Self {
            socket: tempfile::tempdir()?,
            pid: 0,
        };
        let paths = [lltop.to_owned(), folder.join("0"), folder.join("1")];
        let [lltop, first, second] = paths.map(|path| path.display().to_string());
        let session = ["new-session", "-d", "-x200", "-y50", "-P", "-F#{pane_pid}"];
        let replay = [&lltop, "replay", "--numeric", "-t", "0", &first, &second];
        screen.pid = screen
            .tmux(&[&session[..], &replay].concat())?
            .trim()
            .parse()?;
        let started = Instant::now();
        while !screen.text()?.contains("[client]") {
            ensure!(started.elapsed() < TIMEOUT, "{lltop} showed no table");
            sleep(IDLE);
        }
        screen.wait_until_idle()?;
        Ok(screen)
    }

    fn tmux(&self, args: &[&str]) -> Result<String> {
        let mut tmux = Command::new("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.socket.path().join("socket"));
        let output = tmux
            .args(args)
            .env("LC_ALL", "C.UTF-8")
            .output()
            .context("tmux is needed")?;
        ensure!(
            output.status.success(),
            "tmux {args:?} failed; did lltop end?"
        );
        Ok(String::from_utf8(output.stdout)?)
    }

    fn text(&self) -> Result<String> {
        self.tmux(&["capture-pane", "-p"])
    }

    /// Only the last key is measured. Those before it open a prompt, or lead to the view.
    fn press(&self, (name, keys, expected): &Step) -> Result<Cost> {
        let mut cost = Cost {
            drawn_s: 0.0,
            idle_s: 0.0,
        };
        for key in *keys {
            let (before_s, written) = (main_thread_cpu_s(self.pid)?, self.written()?);
            self.tmux(&["send-keys", key])?;
            let pressed = Instant::now();
            while self.written()? == written {
                ensure!(pressed.elapsed() < TIMEOUT, "{key} drew nothing");
                sleep(Duration::from_micros(500));
            }
            cost.drawn_s = main_thread_cpu_s(self.pid)? - before_s;
            self.wait_until_idle()?;
            cost.idle_s = main_thread_cpu_s(self.pid)? - before_s;
        }
        let text = self.text()?;
        ensure!(
            text.contains(expected),
            "{name} {keys:?} did not show '{expected}':\n{text}"
        );
        Ok(cost)
    }

    /// The number of bytes that the main thread has written.
    fn written(&self) -> Result<u64> {
        let io = fs::read_to_string(format!("/proc/{0}/task/{0}/io", self.pid))?;
        let bytes = io.lines().find_map(|line| line.strip_prefix("wchar: "));
        Ok(bytes.context("no wchar in io")?.parse()?)
    }

    fn wait_until_idle(&self) -> Result<()> {
        loop {
            let before_s = main_thread_cpu_s(self.pid)?;
            sleep(IDLE);
            let is_asleep =
                fs::read_to_string(format!("/proc/{}/stat", self.pid))?.contains(") S ");
            if is_asleep && main_thread_cpu_s(self.pid)? - before_s < 0.001 {
                return Ok(());
            }
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.tmux(&["kill-server"]);
    }
}
