//! Flags, configuration and `--dry-run`.

use std::process::Command;

use crate::cluster::{Cluster, Run};

#[test]
fn whatever_is_wrong_exits_with_3() {
    let cluster = Cluster::new();
    for (words, cause) in [
        ("--check nonsense", "ost-imbalance"),
        ("--nonsense", "--nonsense"),
        ("--deadline soon", "soon"),
        ("c[1-", "c[1-"),
        ("c1 --instance-id i-1", "--format emf"),
    ] {
        let run = cluster.run(words);
        assert!(
            run.code == 3 && run.stderr.contains(cause),
            "{words}: {}",
            run.stderr
        );
    }
    for (line, cause) in [
        ("fill_warning = 80", "fill_warning_percent"),
        ("fill_warning_percent = 180", "0 to 100"),
        ("fill_warning_percent = 95", "fill_critical_percent"),
        ("accept = ['lnet']", "CHECK:SUBJECT"),
    ] {
        cluster.configure(&format!("[doctor]\n{line}\n"));
        let run = cluster.run("c1 --format nagios");
        assert_eq!(run.says("LUSTRE UNKNOWN").says(cause).code, 3);
    }
    assert_eq!(cluster.run("--help").code, 0);
}

#[test]
fn this_machine_is_the_default() {
    let cluster = Cluster::new();
    let node = cluster.node("here");
    node.params("health_check=NOT HEALTHY");
    let path = format!("{}:/usr/bin:/bin", cluster.path("bin").display());
    let mut command = Command::new(env!("CARGO_BIN_EXE_lltop"));
    command.args([
        "doctor",
        "--check",
        "health",
        "--format",
        "json",
        "--timeout",
        "60",
    ]);
    command
        .env("PATH", path)
        .env("NODE", &node.0)
        .env("LLTOP_CONFIG", cluster.path("config.toml"));
    let name = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    assert_eq!(
        Run::of(&mut command).findings(),
        [format!("critical health {} -", name.trim())]
    );
}

#[test]
fn a_dry_run_runs_nothing_and_its_sudoers_lines_are_sound() {
    let cluster = Cluster::new();
    let node = cluster.node("c1");
    let run = cluster.run("c1 --dry-run --user mon");
    assert_eq!(
        run.says("\nlfs df\n")
            .says("\nsudo -n lctl get_param health_check\n")
            .code,
        0
    );
    assert!(node.calls().is_empty());
    assert!(
        !cluster
            .run("c1 --dry-run --check imports")
            .stdout
            .contains("lfs df")
    );

    let Some(visudo) = lltop_testkit::program("visudo") else {
        return;
    };
    let rules = run
        .stdout
        .lines()
        .filter(|line| line.starts_with("mon ALL=(root) NOPASSWD: "));
    let rules = Vec::from_iter(rules.map(|rule| format!("{rule}\n")));
    let with_sudo = std::collections::BTreeSet::from_iter(
        run.stdout
            .lines()
            .filter(|line| line.starts_with("sudo -n")),
    );
    assert_eq!(rules.len(), with_sudo.len());
    std::fs::write(cluster.path("sudoers"), rules.concat()).unwrap();
    assert_eq!(
        Run::of(Command::new(visudo).arg("-cf").arg(cluster.path("sudoers"))).code,
        0
    );
}
