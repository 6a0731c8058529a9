//! Two stand-in servers. One client writes 100 MiB/s to each, and `oss2` has a fault.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use lltop_testkit::run::lltop;
use lltop_testkit::{Programs, Watch};

const REMOTE_SHELL: &str = r#"folder=$(dirname "$0")
HOST=$1 PATH=$folder:$PATH
export HOST PATH
echo $$ >>"$folder/pids"
[ ! -e "$folder/$HOST.login" ] || . "$folder/$HOST.login"
shift
exec sh -c "$*""#;

pub struct Servers(pub Programs);

impl Servers {
    /// `fault` is shell text; see `lctl.sh`.
    pub fn with(fault: &str) -> Self {
        let programs = Programs::default();
        let born = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() / 10 - 100_000;
        programs.put("born", born.to_string());
        programs.put("fault", fault);
        programs.add("lctl", include_str!("lctl.sh"));
        programs.add("sudo", r#"shift; exec "$@""#);
        programs.add("remote-shell", REMOTE_SHELL);
        Self(programs)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.file(name)
    }

    pub fn put(&self, name: &str, text: &str) {
        self.0.put(name, text);
    }

    /// The number of lines in a file that a stand-in appends to.
    pub fn lines(&self, name: &str) -> usize {
        fs::read_to_string(self.path(name)).map_or(0, |text| text.lines().count())
    }

    /// Logs in as `monitor`, whose sudo refuses the commands that match a `case` pattern, and
    /// lists them in the file `refusals`.
    pub fn refuse(&self, pattern: &str) {
        let sudo = format!(
            r#"shift; case "$*" in {pattern})
            echo "$*" >>"$(dirname "$0")/refusals"
            echo 'sudo: a password is required' >&2; exit 1
        esac; exec "$@""#
        );
        self.0.add("sudo", &sudo);
        self.0
            .add("id", r#"[ "$1" = -u ] && echo 1000 || echo monitor"#);
    }

    /// As [`Servers::refuse`], for every command that the released sudoers rules do not name.
    pub fn install_released_rules(&self) {
        let rules = include_str!("released-sudoers.txt").lines();
        let calls = rules.filter_map(|rule| Some(rule.split_once("/usr/sbin/lctl ")?.1));
        let patterns = Vec::from_iter(calls.map(|call| format!("*/lctl {call}")));
        let allowed = patterns.join("|").replace(' ', "\\ ");
        self.refuse(&format!("{allowed}) ;; *"));
    }

    pub fn command(&self, flags: &str) -> Command {
        let mut command = lltop("--format json -i 0.4 --remote-shell");
        command.arg(self.path("remote-shell"));
        command.args(flags.split_whitespace());
        command
    }

    pub fn watch(&self, flags: &str) -> Watch {
        Watch::start(&mut self.command(&format!("--numeric {flags}")))
    }

    /// The processes that are left in the groups of all remote shells so far.
    pub fn processes(&self) -> usize {
        let groups = fs::read_to_string(self.path("pids")).unwrap();
        let stats = fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| fs::read_to_string(entry.ok()?.path().join("stat")).ok());
        let is_ours = |stat: &String| {
            let fields: Vec<_> = stat.rsplit(") ").next().unwrap().split(' ').collect();
            fields[0] != "Z" && groups.lines().any(|group| group == fields[2])
        };
        stats.filter(is_ours).count()
    }
}
