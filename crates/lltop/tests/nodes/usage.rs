//! The command line.

use super::*;

#[test]
fn the_list_names_each_column_with_its_unit() {
    let csv = stdout(&mut lltop("nodes --show list --format csv"));
    assert!(csv.contains("\nmemory,node,total_bytes,TOTAL,bytes,"));
    assert!(csv.contains("\ndisk,device,await_ms,AWAITms,ms,"));
    let document = frames(&mut lltop("nodes --show list")).remove(0);
    assert!(
        labels(list(&document, "columns"), &["column", "unit"]).contains(&"util_pct %".to_owned())
    );
}

#[test]
fn a_wrong_command_line_exits_2_and_says_what_would_do() {
    for (flags, hint) in [
        ("--show gpu localhost", "use one of cpu, memory"),
        ("-s speed localhost", "--show list"),
        ("-s 99 localhost", "1 to 10"),
        ("--show cpu -s await_ms localhost", "--show disk"),
        ("--filter job=1 localhost", "node=GLOB"),
        ("--outliers --one-line localhost", "cannot be used with"),
        ("-i 0 localhost", "interval"),
        ("--show cpu", "name the nodes"),
        ("-- -oProxyCommand=x", "bad"),
    ] {
        let said = refusal(&mut lltop(&format!("nodes {flags}")), 2);
        assert!(said.contains(hint), "{flags}: {said}");
    }
}

#[test]
fn too_few_descriptors_are_refused_at_the_start_with_the_numbers() {
    let mut command = Command::new("sh");
    command.args([
        "-c",
        r#"ulimit -n 256; exec "$0" nodes --remote-shell false 'n[1-2000]'"#,
        env!("CARGO_BIN_EXE_lltop"),
    ]);
    let said = refusal(command.env("LLTOP_CONFIG", "/dev/null"), 1);
    assert!(said.contains("2000") && said.contains("256"), "{said}");
}
