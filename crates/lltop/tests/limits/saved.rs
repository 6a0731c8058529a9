//! The limits on saved counters, logs and layouts.

use crate::{Desk, JOB_STATS, LOST, export, job, limit, written};

const REPLAY: &str = "lltop replay --numeric -t 0";

#[test]
fn a_line() {
    let (desk, most) = (Desk::default(), limit("A line"));
    let with_line = |length: usize| "x".repeat(length - 1) + "\n" + &export(0);
    desk.put("at", with_line(most))
        .put("past", with_line(most + 1));
    assert_eq!(written(&desk.json(&format!("{REPLAY} at"))), 4096);
    desk.refuses(&format!("{REPLAY} past"), 1, "over the limit of 1 MiB");
}

#[test]
fn a_small_archive_of_a_huge_line() {
    let desk = Desk::default();
    desk.run("head -c 20000000 /dev/zero | gzip >zeros", 0);
    for command in [REPLAY, "lltop logs", "lltop stripe --layout"] {
        desk.refuses(&format!("{command} zeros"), 1, "over the limit of 1 MiB");
    }
}

#[test]
fn a_line_in_the_middle_of_a_log() {
    let (desk, most) = (Desk::default(), limit("A line of a log"));
    let with_line = |length: usize| format!("{LOST}{}\n{LOST}", "\0".repeat(length - 1));
    desk.put("at", with_line(most))
        .put("past", with_line(most + 1));
    assert_eq!(desk.json("lltop logs at")["events"][0]["count"], 2);
    desk.refuses("lltop logs at past", 1, "cut -b -4096");
    let shortened = desk.json("cut -b -4096 past | lltop logs");
    assert_eq!(shortened["events"][0]["count"], 2);

    desk.put("no-log", "x".repeat(most + 1));
    assert_eq!(desk.json("lltop logs at no-log")["complete"], false);
}

#[test]
fn targets() {
    let (desk, most) = (Desk::default(), limit("Targets on one server"));
    desk.put("at", String::from_iter((0..most).map(export)));
    desk.put("past", String::from_iter((0..=most).map(export)));
    assert_eq!(written(&desk.json(&format!("{REPLAY} at"))), most * 4096);
    desk.refuses(&format!("{REPLAY} past"), 1, &format!("{most} targets"));
}

#[test]
fn hosts_in_a_file() {
    let (desk, most) = (Desk::default(), limit("Hosts named in one saved file"));
    let of_host = |host| {
        String::from_iter(
            export(host)
                .lines()
                .map(|line| format!("oss{host}: {line}\n")),
        )
    };
    let text =
        |hosts| "a banner is no host\n".to_owned() + &String::from_iter((0..hosts).map(of_host));
    desk.put("at", text(most)).put("past", text(most + 1));
    assert_eq!(written(&desk.json(&format!("{REPLAY} at"))), most * 4096);
    for source in ["servers", "clients"] {
        let command = format!("{REPLAY} --source {source} past");
        desk.refuses(&command, 1, &format!("{most} hosts"));
    }
}

#[test]
fn many_files_that_are_each_within_the_limits_do_not_exhaust_memory() {
    let desk = Desk::default();
    for file in 0..12 {
        let lines = (0..4000).map(|host| format!("oss{file}-{host}: version=2.15.8\n"));
        desk.put(&format!("reading/{file}"), String::from_iter(lines));
    }
    desk.refuses(&format!("{REPLAY} reading"), 1, "limit of 512 MiB");
}

#[test]
fn a_job_id() {
    let (desk, most) = (Desk::default(), limit("A job id"));
    let ids = [most, most + 1].map(|length| "j".repeat(length));
    desk.put("jobs", [JOB_STATS, &job(&ids[0]), &job(&ids[1])].concat());
    let output = desk.run(&format!("{REPLAY} --by jobid --format csv jobs"), 0);
    let [rows, notes] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(rows.contains(&ids[0]) && !rows.contains(&ids[1]), "{rows}");
    assert!(notes.contains("skipped: 1"), "{notes}");
}

#[test]
fn endless_text_ends_every_command_that_keeps_it() {
    let desk = Desk::default();
    let endless = format!("yes '#{}' |", "x".repeat(20_000));
    for (command, status, what) in [
        ("replay", 1, "Saved text in a row with no parameter"),
        ("stripe --layout", 1, "Saved layouts"),
        ("map --nid-map", 2, "A map file"),
        ("map --config", 2, "A configuration or group file"),
    ] {
        let cause = format!("limit of {} MiB", limit(what) >> 20);
        desk.refuses(
            &format!("{endless} lltop {command} /dev/stdin"),
            status,
            &cause,
        );
    }
}

#[test]
fn endless_text_below_a_parameter() {
    let desk = Desk::default();
    desk.put("start", export(0));
    let script = format!(
        "yes '#{}' | cat start - | {REPLAY} /dev/stdin",
        "x".repeat(20_000)
    );
    desk.refuses(&script, 1, "no Lustre parameter in it");
}

#[test]
fn a_pipe_among_the_files_is_not_waited_for() {
    let desk = Desk::default();
    desk.put("reading/oss1", export(0))
        .run("mkfifo reading/pipe", 0);
    assert_eq!(written(&desk.json(&format!("{REPLAY} reading"))), 4096);
}

#[test]
fn a_log_of_too_many_nodes_with_trouble_of_their_own_still_counts() {
    let (desk, most) = (Desk::default(), limit("Nodes in logs"));
    let line = |node: usize| {
        let message = LOST.replace("0001", &format!("{:04x}", node % 40_000));
        format!("2025-06-01T12:00:00Z c{node} kernel: {message}")
    };
    desk.put("log", String::from_iter((0..=most).map(line)));
    let page = desk.text("lltop logs log");
    let status = format!(
        "Events: {} | Skipped by the kernel: 0 | Nodes: {most}\n",
        most + 1
    );
    assert!(
        page.contains(&status) && page.contains("1 line past the limits"),
        "{page}"
    );
}

#[test]
fn a_long_csv_of_a_log_has_every_row_and_one_heading() {
    let desk = Desk::default();
    let line = |node| format!("2025-06-01T12:00:00Z c{node} kernel: {LOST}");
    desk.put("log", String::from_iter((0..2500).map(line)));
    let csv = desk.text("lltop logs log --format csv");
    assert_eq!(
        (
            csv.matches("\nconnection_lost,c").count(),
            csv.lines().count()
        ),
        (2500, 2501)
    );
}

#[test]
fn the_largest_plan() {
    let desk = Desk::default();
    let (osts, stripes) = (limit("`--osts`"), limit("Stripes of a component"));
    let plan = |osts, stripes| format!("lltop stripe --size 7E -S 64K --osts {osts} -c {stripes}");
    assert_eq!(desk.json(&plan(osts, stripes))["osts_used"], stripes);
    desk.run(&plan(osts + 1, stripes), 2);
    desk.run(&plan(osts, stripes + 1), 2);
    desk.run("lltop stripe --size 8E", 2);
}
