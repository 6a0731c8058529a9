//! The guide's tasks, at 80x24.

use crate::{demo, demo_with};

#[test]
fn steady_jobs_show_their_known_rates() {
    let Some(tmux) = demo("steady") else { return };
    tmux.press(&["Tab"]);
    // Each of job 1001's four nodes makes 12.5 writes of 1 MiB a second on each of eight OSTs,
    // so one second holds 32 times 12 or 13.
    tmux.wait_until("job 1001 at 400 MiB/s", |screen| {
        let row = screen
            .lines()
            .find(|line| line.starts_with("1001 "))
            .unwrap_or("");
        let mut figures = row
            .split_whitespace()
            .filter(|word| word.contains('.'))
            .filter_map(|word| word.parse::<f64>().ok());
        row.contains("n[01-04]")
            && figures
                .next()
                .is_some_and(|write| (383.0..=417.0).contains(&write))
    });
}

#[test]
fn a_hot_target_opens_to_its_jobs_and_clients() {
    let Some(tmux) = demo("hot-target") else {
        return;
    };
    tmux.press(&["Tab", "Tab", "Tab", "Tab", "o", "s", "3", "Enter"]);
    tmux.wait_until("the target's jobs and clients", |screen| {
        [
            "all > OSTs > target demo-OST",
            "[job]",
            " clients ",
            "Next: ",
        ]
        .iter()
        .all(|part| screen.contains(part))
    });
}

#[test]
fn a_job_opens_to_its_latency_beside_everyones() {
    let Some(tmux) = demo("slow-target") else {
        return;
    };
    tmux.press(&["Tab", "s", "3", "Enter"]);
    tmux.wait_for("HANDLER EVERYONE");
}

#[test]
fn a_finding_opens_to_its_file_and_a_row_to_its_processes() {
    let Some(tmux) = demo("lock-fight") else {
        return;
    };
    tmux.wait_for("lock contention");
    tmux.press(&["f", "F"]);
    tmux.wait_for("shared.out");
    tmux.press(&["q", "s", "4", "P"]);
    tmux.wait_for("./shared-log");
}

#[test]
fn the_overview_leads_from_an_incident_to_the_full_target() {
    let Some(tmux) = demo_with("", "--scenario target-full --overview --color never") else {
        return;
    };
    tmux.wait_until("the incident and its cell", |screen| {
        ["CRITICAL  demo: 1 incident", "100% !!full", "Top jobs"]
            .iter()
            .all(|part| screen.contains(part))
    });
    tmux.press(&["Enter"]);
    tmux.wait_until("its evidence and row", |screen| {
        screen.contains("Cause:") && screen.contains("!!100%")
    });
}
