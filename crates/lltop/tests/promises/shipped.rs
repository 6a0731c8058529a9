//! What the packages hold beside the binary: the reference, man pages, completions and examples.

use std::fs;
use std::process::Command;

use lltop_testkit::sshd::{TEST_LCTL, TEST_USER};
use lltop_testkit::sudoers::Sudoers;
use lltop_testkit::{program, project_root};
use tempfile::TempDir;

use crate::{golden, lltop, stdout};

fn packaged(name: &str) -> String {
    fs::read_to_string(project_root().join("packaging").join(name)).expect("a packaged file")
}

#[test]
fn the_reference_is_current() {
    golden::assert_current(
        "docs/reference/commands.md",
        &stdout(&mut lltop("manual reference")),
    );
}

#[test]
fn each_command_has_a_man_page_with_the_flags_of_its_help() {
    let Some(mandoc) = program("mandoc") else {
        return;
    };
    let folder = TempDir::new().expect("a temporary folder");
    let status = lltop("manual man").arg(folder.path()).status();
    assert!(status.expect("lltop").success());
    let words = stdout(&mut lltop("manual words"));
    let is_command = |line: &&str| !line.contains(" -") && !line.contains(['$', 'O']);
    let commands = Vec::from_iter(words.lines().filter(is_command));
    assert!(commands.contains(&"lltop demo doctor"), "{commands:?}");
    let pages = fs::read_dir(folder.path()).expect("our own folder");
    assert_eq!(pages.count(), commands.len());
    for command in commands {
        let page = folder.path().join(command.replace(' ', "-") + ".1");
        let mut render = Command::new(&mandoc);
        let output = render.args(["-Thtml", "-Werror"]).arg(&page).output();
        let output = output.expect("mandoc");
        assert!(output.status.success(), "{command}: {output:?}");
        let page = String::from_utf8_lossy(&output.stdout);
        let help = stdout(lltop(command.trim_start_matches("lltop")).arg("-h"));
        let flags = help
            .split_whitespace()
            .filter(|word| word.starts_with("--"));
        for flag in flags.filter(|flag| flag.ends_with(char::is_alphabetic)) {
            assert!(page.contains(flag), "{command} {flag}");
        }
    }
}

/// What a shell prints when it runs `script` in a folder that has its completions as `_lltop`.
fn with_completions(shell: &str, script: &str) -> Option<String> {
    let mut command = Command::new(program(shell)?);
    let folder = TempDir::new().expect("a temporary folder");
    let completions = stdout(lltop("completions").arg(shell));
    assert!(!completions.contains("stand-in"));
    fs::write(folder.path().join("_lltop"), completions).expect("our own folder");
    command.current_dir(&folder).env("HOME", folder.path());
    Some(stdout(command.args(["-c", script])))
}

#[test]
fn bash_completes_a_value() {
    let script = r#". ./_lltop; COMP_WORDS=(lltop demo --scenario lock); COMP_CWORD=3
        _lltop lltop lock --scenario; echo "${COMPREPLY[@]}""#;
    if let Some(offered) = with_completions("bash", script) {
        assert_eq!(offered, "lock-fight\n");
    }
}

#[test]
fn fish_completes_a_value() {
    let script = "source _lltop; complete -C 'lltop demo --scenario lock'";
    if let Some(offered) = with_completions("fish", script) {
        assert_eq!(offered.split_whitespace().next(), Some("lock-fight"));
    }
}

#[test]
fn zsh_loads_its_completions() {
    let script = "zsh -n _lltop && fpath=($PWD $fpath) && autoload compinit && compinit -u -D && echo $_comps[lltop]";
    if let Some(function) = with_completions("zsh", script) {
        assert_eq!(function, "_lltop\n");
    }
}

#[test]
fn the_configuration_sets_nothing_and_each_of_its_examples_loads() {
    let text = packaged("config.toml");
    assert!(text.parse::<toml::Table>().expect("TOML").is_empty());
    let enabled = text.replace("\n# ", "\n");
    let folder = TempDir::new().expect("a temporary folder");
    let run = |text: &str, words: &str| {
        let file = folder.path().join("config.toml");
        fs::write(&file, text).expect("our own folder");
        stdout(lltop(words).env("LLTOP_CONFIG", file))
    };
    assert!(run(&text, "--dry-run oss1").contains("# Servers: oss1\n"));
    let plan = run(&enabled, "--dry-run");
    assert!(plan.contains("# Servers: mds[1-2],oss[01-16]\n"), "{plan}");
    assert!(plan.contains("-J gateway"), "{plan}");
    // These keys are checked only by the commands that use them.
    run(&enabled, "doctor --dry-run --fs scratch c1");
    run(&enabled, "replay --numeric readings/2.15.8/00");
}

const SUDOERS_HEAD: &str = "\
# Lets the login `lltop` run the exact commands with which lltop reads, and nothing else.
# They are those that `--dry-run` prints; that takes another login with -l.
# Check a copy with `visudo -cf`, and install it on the hosts in /etc/sudoers.d, with mode 0440.
";

/// Each example file, with the commands whose rules it holds.
const SUDOERS: [(&str, &[&str]); 3] = [
    ("sudoers", &["", "--no-persist", "--source clients"]),
    ("sudoers-files", &["files", "ps"]),
    ("sudoers-doctor", &["doctor"]),
];

#[test]
fn the_sudoers_examples_are_what_dry_run_prints() {
    for (name, commands) in SUDOERS {
        let mut text = SUDOERS_HEAD.to_owned();
        for words in commands {
            let plan = stdout(lltop(words).args(["--dry-run", "-l", "lltop", "host"]));
            let rules = plan.lines().filter(|line| line.starts_with("lltop ALL="));
            let new = rules.filter(|rule| !text.lines().any(|known| known == *rule));
            let new = String::from_iter(new.flat_map(|rule| [rule, "\n"]));
            if !new.is_empty() {
                text += &format!("\n# {}\n{new}", format!("lltop {words}").trim());
            }
        }
        golden::assert_current(&format!("packaging/{name}"), &text);
    }
}

#[test]
fn the_optional_rule_in_the_manual_is_the_packaged_one() {
    let rules = packaged("sudoers");
    let rule = rules.lines().find(|rule| rule.contains("brw_stats"));
    assert!(include_str!("../../../../docs/reference/security.md").contains(rule.unwrap()));
}

#[test]
fn real_sudo_lets_the_examples_read_and_not_write() {
    let rules = SUDOERS.map(|(name, _)| packaged(name)).concat();
    let rules = rules
        .replace("/usr/sbin/lctl", TEST_LCTL)
        .replace("\nlltop ALL", &format!("\n{TEST_USER} ALL"));
    let Some(sudoers) = Sudoers::check(&rules) else {
        return;
    };
    let allows = |words: &str| sudoers.allows(TEST_LCTL, &Vec::from_iter(words.split(' ')));
    assert!(allows("get_param health_check"));
    assert!(allows(
        "get_param mdt.*-MDT00a1.exports.*.stats mdt.*-MDT00a1.exports.*.ldlm_stats"
    ));
    assert!(!allows("set_param mdt.*.job_stats=clear"));
    assert!(!allows("get_param health_check version"));
    assert!(!allows("get_param mdt.x.recovery_status"));
}
