//! Stands in for a host's shell. It does not run a script, but finds the command in it.

use crate::model::cluster::Cluster;
use crate::model::placement::Reach;
use crate::site::description::Host;

/// The programs that are recognized in a script that does not look its program up.
const PROGRAMS: [&str; 7] = ["lctl", "lfs", "lnetctl", "dmesg", "cat", "grep", "date"];
/// How a script that reads files of `/proc` and `/sys` starts.
const READ_FILES: &str = "grep -asH ^ ";
const NOT_FOUND: i32 = 127;

/// What becomes of a script that is sent to a host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The script has run.
    Ended {
        /// Its standard output.
        stdout: Vec<u8>,
        /// Its standard error.
        stderr: String,
        /// Its exit status.
        status: i32,
    },
    /// The host is down. This is what ssh prints.
    Unreachable(String),
    /// The host does not respond.
    Hung,
}

impl Cluster {
    /// What `host` prints at `now` for a script with one command, in any of lltop's wrappings.
    pub fn respond(&self, host: &str, script: &str, now: f64) -> Outcome {
        let found = self.host(host).map(|it| (it, self.reach_of(it, now)));
        match found {
            Some((found, Reach::Up)) => self.run(found, host, script, now),
            Some((_, Reach::Hung { .. })) => Outcome::Hung,
            _ => Outcome::Unreachable(format!(
                "ssh: connect to host {host} port 22: No route to host"
            )),
        }
    }

    fn run(&self, host: Host, name: &str, script: &str, now: f64) -> Outcome {
        let ended = |stdout, stderr, status| Outcome::Ended {
            stdout,
            stderr,
            status,
        };
        if script.contains(READ_FILES) {
            return ended(self.proc_files(host, name, script, now), String::new(), 0);
        }
        let words = shlex::split(script).unwrap_or_default();
        let command = command(script, &words);
        if let ["lctl", "get_param", patterns @ ..] = &command[..] {
            let mut stdout = Vec::new();
            return match self.get_param(name, patterns, now, &mut stdout) {
                Ok(exit) => ended(stdout, exit.stderr, exit.status.into()),
                Err(error) => Outcome::Unreachable(error.to_string()),
            };
        }
        let Some((stdout, status)) = self.command_output(host, &command, now) else {
            let program = command.first().unwrap_or(&"sh");
            return ended(Vec::new(), format!("{program}: not found\n"), NOT_FOUND);
        };
        let lines = Vec::from_iter(stdout.split_inclusive('\n'));
        let first = tail_length(&words).map_or(0, |length| lines.len().saturating_sub(length));
        ended(lines[first..].concat().into_bytes(), String::new(), status)
    }
}

/// The program and its arguments.
fn command<'a>(script: &'a str, words: &'a [String]) -> Vec<&'a str> {
    let words = words.iter().map(String::as_str);
    if let Some((_, rest)) = script.split_once("program=$(command -v ") {
        let args = words.skip_while(|&word| word != "$program").skip(1);
        return rest.split(')').take(1).chain(args).collect();
    }
    let mut command = Vec::new();
    for word in words.skip_while(|word| !PROGRAMS.contains(&word.trim_end_matches(';'))) {
        if word.starts_with(['|', '&', '>']) || word.starts_with("2>") {
            break;
        }
        command.push(word.trim_end_matches(';'));
        if word.ends_with(';') {
            break;
        }
    }
    command
}

/// The `N` of `tail -n N`.
fn tail_length(words: &[String]) -> Option<usize> {
    let tail = words
        .windows(3)
        .find(|it| it[0] == "tail" && it[1] == "-n")?;
    tail[2].parse().ok()
}
