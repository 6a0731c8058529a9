//! `lltop files MOUNT`, with stand-ins for one server and for this machine's `lfs`.

use std::io::Read;
use std::process::Command;

use lltop_testkit::run::{json, labels, list, lltop, refusal, stdout};
use lltop_testkit::{Programs, shared};

/// Clients 1 and 2 write to OST0001.
const LCTL: &str = r#"cd "$(dirname "$0")"; n=$(date +%s%2N); case $* in
    *open_files*) [ -e needs-root ] && [ -z "$AS_ROOT" ] && { echo 'Permission denied' >&2; exit 13; }; cat open_files
        [ ! -e complaint ] || { cat complaint >&2; exit 2; } ;;
    *.import*) for device in mdc.fs-MDT0000-mdc osc.fs-OST0000-osc osc.fs-OST0001-osc; do
        printf '%s-ffff888005b7b000.import=\nimport:\n    state: FULL\n    connection:\n       failover_nids: [ 192.0.2.10@tcp ]\n       current_connection: 192.0.2.10@tcp\n' $device; done ;;
    *exports.*.stats*) for client in 1 2; do
        for target in mdt.fs-MDT0000 obdfilter.fs-OST0000 obdfilter.fs-OST0001; do
            printf '%s.exports.192.0.2.%s@tcp.stats=\nsnapshot_time             %s secs.nsecs\n' $target $client "$(date +%s.%N)"; done
        echo "write_bytes               $n samples [bytes] 1000 1000 ${n}000"; done ;;
esac"#;

/// File 2 is deleted, file 3 forges a line for the next, and only file 4 is on OST0001.
const LFS: &str = r#"cd "$(dirname "$0")"; command=$1; shift; case $command in
    getname) echo 'fs-ffff888005b7b000 /mnt/fs' ;;
    fid2path) [ -e hangs ] && exec sleep 600; shift 2; for fid; do
        [ -e needs-root ] && [ -z "$AS_ROOT" ] && { echo "lfs fid2path: cannot find /mnt/fs $fid: Operation not permitted" >&2; exit 1; }
        [ -e denial ] && [ -z "$AS_ROOT" ] && { sed "s/FID/$fid/" denial >&2; exit 0; }
        case $fid in
            *:0x1:0x0]) echo "/mnt/fs/a/-r \$(touch ran); 'x'" ;;
            *:0x2:0x0]) echo "lfs fid2path: cannot find /mnt/fs $fid: No such file or directory" >&2 ;;
            *:0x3:0x0]) printf '/mnt/fs/a/\033[2J\n/mnt/fs/innocent\n' ;;
            *) echo /mnt/fs/b/log ;;
        esac; done ;;
    getstripe) shift; for path; do ost=0; [ "$path" = /mnt/fs/b/log ] && ost=1
        printf 'lmm_stripe_count:  1\nlmm_stripe_size:   1048576\nlmm_pattern:       raid0\nlmm_layout_gen:    0\nlmm_stripe_offset: %s\n\tobdidx\t\t objid\t\t objid\t\t group\n\t %s\t 2\t 0x2\t 0x240000400\n\n' $ost $ost; done ;;
esac"#;

fn site() -> Programs {
    let programs = Programs::default();
    programs.add("lctl", LCTL);
    programs.add("lfs", LFS);
    programs.add("sudo", r#"shift; AS_ROOT=1 exec "$@""#);
    programs.add("remote-shell", r#"shift; exec sh -c "$*""#);
    let export = |client, objects: &[u32]| {
        let fids = String::from_iter(
            objects
                .iter()
                .map(|it| format!("[0x200000402:{it:#x}:0x0]\n")),
        );
        format!("mdt.fs-MDT0000.exports.192.0.2.{client}@tcp.open_files=\n{fids}")
    };
    programs.put("open_files", export(1, &[1, 2, 3, 4]) + &export(2, &[1, 4]));
    programs
}

fn files(programs: &Programs, words: &str) -> Command {
    let mut command = lltop(&format!(
        "files /mnt/fs --numeric --duration 2 {words} --remote-shell"
    ));
    command
        .arg(programs.file("remote-shell"))
        .env("PATH", programs.path())
        .current_dir(programs.folder());
    command
}

#[test]
fn each_fid_gets_its_own_path_whatever_the_names_hold() {
    let programs = site();
    let report = json(&mut files(&programs, ""));
    let mut found = labels(list(&report, "files"), &["fid", "path"]);
    assert_eq!(found[0], "[0x200000402:0x4:0x0] /mnt/fs/b/log");
    found.sort();
    assert_eq!(
        found[..3],
        [
            "[0x200000402:0x1:0x0] /mnt/fs/a/-r $(touch ran); 'x'",
            "[0x200000402:0x2:0x0] -",
            "[0x200000402:0x3:0x0] /mnt/fs/a/\x1b[2J\n/mnt/fs/innocent",
        ]
    );
    let first = &report["files"][0];
    assert!(
        first["clients"] == 2 && first["targets"][0] == "fs-OST0001",
        "{first}"
    );
    assert!(!stdout(&mut files(&programs, "-n 0")).contains('\x1b'));
    assert!(!programs.file("ran").exists());
}

#[test]
fn filters_exclude_other_clients_and_targets() {
    let report = json(&mut files(
        &site(),
        "--filter client=192.0.2.2 --filter target=*OST0000",
    ));
    assert_eq!(
        labels(list(&report, "files"), &["fid"]),
        ["[0x200000402:0x1:0x0]"]
    );
}

#[test]
fn a_hung_mount_costs_only_the_paths() {
    let programs = site();
    programs.put("hangs", "");
    let report = json(&mut files(&programs, "--timeout 3"));
    assert_eq!(labels(list(&report, "files"), &["path"]), ["-"; 4]);
    assert_eq!(report["complete"], false);
    assert!(
        report["notices"]
            .to_string()
            .contains("`lfs fid2path` failed"),
        "{report}"
    );
}

#[test]
fn sudo_is_used_where_root_is_needed_and_its_absence_is_explained() {
    let programs = site();
    programs.put("needs-root", "");
    assert_eq!(
        json(&mut files(&programs, ""))["files"][0]["path"],
        "/mnt/fs/b/log"
    );
    let message = refusal(&mut files(&programs, "--no-sudo"), 1);
    assert!(
        message.contains(r"get_param mdt.\*.exports.\*.open_files"),
        "{message}"
    );

    programs.add("lctl", &format!("AS_ROOT=1; {LCTL}"));
    let page = stdout(&mut files(&programs, "--no-sudo"));
    assert!(
        page.contains("Run `lfs fid2path /mnt/fs '[0x200000402:0x1:0x0]'` there as root"),
        "{page}"
    );
}

#[test]
fn a_login_that_the_mds_does_not_know_resolves_paths_through_sudo() {
    for denial in [
        "lfs fid2path: cannot open mount point for '/mnt/fs': Success\n",
        "lfs fid2path: cannot resolve mount point for '/mnt/fs': No such device\n",
        "lfs fid2path: cannot find /mnt/fs FID: Permission denied\n",
    ] {
        let programs = site();
        programs.put("denial", denial);
        let report = json(&mut files(&programs, ""));
        assert_eq!(report["files"][0]["path"], "/mnt/fs/b/log");
        let page = stdout(&mut files(&programs, "--no-sudo"));
        assert!(page.contains("Resolving FIDs needs root"), "{page}");
    }
}

#[test]
fn a_client_that_the_mds_cannot_list_is_a_gap_unless_it_has_gone() {
    let programs = site();
    for (error, is_gap) in [
        ("Cannot allocate memory", true),
        ("No such file or directory", false),
    ] {
        let path = "/proc/fs/lustre/mdt/fs-MDT0000/exports/192.0.2.3@tcp/open_files";
        programs.put(
            "complaint",
            format!("error: read_param: '{path}': {error}\n"),
        );
        programs.add("stat", "echo 1 0 0");
        let report = json(&mut files(&programs, "--max-clients 0"));
        assert_eq!(report["open_files"], 4);
        assert_eq!(report["complete"], !is_gap, "{report}");
        assert_eq!(report["notices"].to_string().contains(error), is_gap);
    }
}

#[test]
fn unknown_owners_and_unread_processes_are_reported() {
    let programs = site();
    programs.add("stat", "echo 1 0 0");
    assert_eq!(json(&mut files(&programs, ""))["complete"], false);
    programs.add(
        "stat",
        "echo 'stat: cannot statx: Permission denied' >&2; exit 1",
    );
    let report = json(&mut files(&programs, "--max-clients 0"));
    assert_eq!(report["complete"], false);
    assert!(
        report["notices"].to_string().contains("`stat` failed"),
        "{report}"
    );
}

#[test]
fn a_filter_that_matches_nothing_is_no_all_clear() {
    let programs = site();
    assert!(refusal(&mut files(&programs, "--filter target=OST0009"), 1).contains("No target"));
    let page = stdout(&mut files(&programs, "--filter client=192.0.2.9"));
    assert!(
        page.contains("idle or unknown") && !page.contains("No candidates"),
        "{page}"
    );
}

/// The count is that of `sort -u` on the capture's lines of FIDs.
#[test]
fn a_production_mds_is_counted_whole_and_resolved_only_in_part() {
    let Some(capture) = shared("field/ziyht/2.12.5-mds-open_files.txt.gz") else {
        return;
    };
    let (programs, mut text) = (site(), String::new());
    flate2::read::GzDecoder::new(std::fs::File::open(capture).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    programs.put("open_files", text.replace("public1-", "fs-"));
    let report = json(&mut files(&programs, "-n 0 --max-files 50"));
    assert_eq!(report["open_files"], 49_778);
    let clients = Vec::from_iter(
        list(&report, "files")
            .iter()
            .filter_map(|it| it["clients"].as_u64()),
    );
    // The file that 574 of the 674 clients hold is not among them.
    assert_eq!((clients.len(), clients.iter().max()), (50, Some(&78)));
}
