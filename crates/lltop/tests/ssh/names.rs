//! Names stay data: none reaches ssh as an option, or a host as part of a command.

use std::fs;
use std::process::{Command, Output};

use lltop_testkit::Programs;

use crate::site::text;

/// Keeps its arguments and its input, and runs the command here.
const SSH: &str = r#"[ "$1" != -G ] || exit
folder=$(dirname "$0")
for command; do :; done
printf '%s\n' "$command" >>"$folder/sent"
tee -a "$folder/sent" | sh -c "$command""#;

/// A large server of Lustre 2.17, whose targets are read one by one.
const LCTL: &str = r#"for target in canary-OST0000 canary-OST0001 '$(canary)-OST0002'; do
    echo "obdfilter.$target.num_exports=20000"
    case $* in *.exports.* | *job_stats*) ;; *) continue ;; esac
    printf 'obdfilter.%s.exports.192.0.2.1@tcp.stats=\nsnapshot_time 1800000000.0 secs.nsecs\n' "$target"
    printf 'obdfilter.%s.job_stats=\njob_stats:\n- job_id: ;canary\n' "$target"
done
echo version=2.17.0"#;

const COMMANDS: [&str; 5] = [
    "-c2 -i0.1 --numeric",
    "-c1 -i0.1 --numeric --source clients",
    "nodes -c1 -i0.1",
    "doctor --check recovery,jobstats,health --wait 0.01",
    "logs --nodes",
];

fn run(programs: &Programs, words: &str, configuration: &str) -> Output {
    let file = programs.folder().join("config.toml");
    fs::write(&file, configuration).expect("our own folder");
    let mut command = Command::new(env!("CARGO_BIN_EXE_lltop"));
    command
        .env("PATH", programs.path())
        .env("LLTOP_CONFIG", file);
    command.args(words.split(' ')).output().expect("lltop")
}

fn host() -> Programs {
    let programs = Programs::default();
    programs.add("ssh", SSH);
    programs.add("lctl", LCTL);
    programs.add(
        "dmesg",
        "echo '[1.0] LustreError: canary-OST0000: $(canary)'",
    );
    programs
}

#[test]
fn no_name_from_a_server_a_file_or_a_flag_is_sent_to_a_host() {
    let configuration = "user = 'canary'\njobid_formats = ['%j.canary']\n\
                         nid_map = { '192.0.2.1@tcp' = 'canary1' }\n[fs.canary]\nsudo = false\n";
    let filtered = "-c2 -i0.1 --numeric --by job --filter fs=canary --filter job=*canary*";
    for command in COMMANDS.into_iter().chain([filtered]) {
        for way in ["", " --no-persist"] {
            let programs = host();
            let words = format!("{command} canary1 --fs canary --timeout 60{way}");
            let output = run(&programs, &words, configuration);
            let sent = fs::read_to_string(programs.folder().join("sent"));
            let sent = sent.unwrap_or_else(|_| panic!("{words}: {}", text(&output)));
            assert!(!sent.contains("canary"), "{words}\n{sent}");
            if command == filtered && way.is_empty() {
                assert!(sent.contains("*-OST0001"), "{sent}");
            }
        }
    }
}

#[test]
fn no_host_or_login_reaches_ssh_as_an_option() {
    let programs = host();
    for command in COMMANDS {
        let before_host = if command.ends_with("--nodes") {
            "="
        } else {
            " -- "
        };
        let (flags, _) = command.split_once(" --nodes").unwrap_or((command, ""));
        let host = |name: &str| format!("{command}{before_host}{name}");
        for (words, configuration) in [
            (host("-V"), ""),
            (host("oss1,-V"), ""),
            (host("-V@oss1"), ""),
            (host("root@-V"), ""),
            (host("oss1;true"), ""),
            (
                host("oss1").replacen(flags, &format!("{flags} --user=-V"), 1),
                "",
            ),
            (host("oss1"), "user = '-V'"),
        ] {
            let output = run(&programs, &words, configuration);
            assert!(
                text(&output).contains("it may not"),
                "{words}: {}",
                text(&output)
            );
        }
    }
    for configuration in [
        "servers = '-V'",
        "nid_map = { '1@kfi' = '-V' }\nservers = 'oss1'",
    ] {
        let output = run(&programs, COMMANDS[0], configuration);
        assert_eq!(output.status.code(), Some(2), "{}", text(&output));
    }
    assert!(!programs.folder().join("sent").exists());
}
