//! Commands, flags, their values, the keys of the configuration and exit statuses.

use std::collections::BTreeSet;
use std::fs;

use lltop_model::node::Subsystem;
use lltop_model::query::Key;
use lltop_testkit::Programs;

use crate::{golden, lltop, stdout};

#[test]
fn no_command_flag_or_value_is_gone() {
    let words = stdout(&mut lltop("manual words"));
    // These are parsed by lltop, so the definition of the command line does not list them.
    let keys = Key::ALL.map(|key| format!("lltop --by={}", key.name()));
    let sources = Subsystem::ALL.map(|source| format!("lltop nodes --show={}", source.name()));
    let words = words.lines().map(str::to_owned);
    let mut found = BTreeSet::from_iter(words.chain(keys).chain(sources));
    // A recording of nodes was released with a flag set of its own, which `replay` now includes.
    // That list gave each switch the values `true` and `false`, which no user could type.
    for line in golden::broken("command-line", &found) {
        let word = line.replace("replay OF-NODES", "replay");
        if found.contains(word.trim_end_matches("=true").trim_end_matches("=false")) && word != line
        {
            found.insert(line);
        }
    }
    golden::hold("command-line", found);
}

#[test]
fn the_free_form_flags_still_take_their_words() {
    for flags in [
        "--reduce auto --scheduler auto",
        "--reduce always --scheduler slurm",
        "--reduce never --scheduler none",
        "-i 0.5 --jobid-format %j:%u:%H --filter job!=1*",
        "-i 2m",
    ] {
        stdout(lltop(flags).args(["--dry-run", "oss1"]));
    }
}

#[test]
fn no_key_of_the_configuration_is_gone() {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    let mut keys = Vec::new();
    for table in ["", "doctor."] {
        fs::write(&file, format!("{table}no_such_key = 1")).expect("our own file");
        let mut command = lltop("--dry-run oss1 --config");
        let refusal = command.arg(file.path()).output().expect("lltop").stderr;
        let refusal = String::from_utf8_lossy(&refusal);
        let (_, known) = refusal.split_once("expected one of").expect("a list");
        let quoted = known.split('`').skip(1).step_by(2);
        keys.extend(quoted.map(|key| format!("{table}{key}")));
    }
    golden::hold("configuration", keys);
}

#[test]
fn exit_statuses_are_as_released() {
    let programs = Programs::default();
    programs.add("lctl", "echo health_check=healthy");
    programs.add("refusing-shell", "echo 'Connection refused' >&2; exit 255");
    let unreachable = "--remote-shell refusing-shell";
    for (status, words) in [
        (0, "--version"),
        (0, "--help"),
        (0, "demo -c 1 -i 0.1"),
        (0, "demo logs"),
        (0, "stripe --size 1G --count 4"),
        (0, "replay --numeric readings/2.15.8/00 readings/2.15.8/01"),
        // Partial data.
        (
            0,
            "replay --numeric readings/2.15.8/00 readings/2.15.8/01/oss1",
        ),
        (1, &format!("--numeric -c 1 -i 0.1 {unreachable} oss1")),
        (1, &format!("nodes -c 1 -i 0.1 {unreachable} c1")),
        (1, &format!("logs {unreachable} --nodes c1")),
        (1, "replay --numeric layouts/lfs"),
        (2, "--no-such-flag"),
        (2, "demo --by colour"),
        (2, "--config layouts/four.txt --dry-run oss1"),
        (2, "stripe --size 1G --stripe-size 1000"),
        (2, "completions tcsh"),
        (0, "doctor --no-sudo --check health"),
        (1, "demo doctor --check versions"),
        (2, "demo doctor --check ost-fill"),
        (3, &format!("doctor {unreachable} c1")),
        (3, "doctor --no-such-flag"),
        (3, "--color never doctor"),
        (3, "--fs work doctor --check health"),
        (3, "demo --seed 2 doctor"),
        (2, "-i 1 demo"),
        (2, "logs --no-such-flag doctor"),
    ] {
        let output = lltop(words).env("PATH", programs.path()).output();
        let output = output.expect("lltop");
        assert_eq!(output.status.code(), Some(status), "{words}: {output:?}");
    }
}
