//! `lltop map`, with stand-in `lctl` and `lfs` that answer as real clients did.

mod configuration;

use std::collections::BTreeMap;
use std::process::Command;

use lltop_testkit::run::{json, list, lltop, refusal, stdout};
use lltop_testkit::{Programs, lab_capture, shared};
use serde_json::{Value, json};

fn map(programs: &Programs) -> Command {
    let mut command = lltop("map");
    command
        .env("PATH", programs.path())
        .env("XDG_CONFIG_HOME", programs.folder())
        .env_remove("LLTOP_CONFIG");
    command
}

/// One field of every target.
fn column(document: &Value, field: &str) -> Value {
    list(document, "targets")
        .iter()
        .map(|target| target[field].clone())
        .collect()
}

fn lab(client: &str) -> Option<Programs> {
    Some(Programs::lab_client(&lab_capture(client)?))
}

/// A failover pair on Slingshot. OST000a has failed over and OST000b is down, so `lfs df` hangs.
fn slingshot() -> Programs {
    let programs = Programs::default();
    let import = |target: &str, state: &str, nid: &str| {
        format!(
            "osc.my-fs-{target}-osc-ffff888005b7b000.import=\nimport:\n    state: {state}\n    connection:\n       \
             failover_nids: [ 17@kfi, 18@kfi ]\n       current_connection: {nid}\n"
        )
    };
    let imports = [
        import("OST0009", "IDLE", "18@kfi"),
        import("OST000a", "FULL", "18@kfi"),
        import("OST000b", "DISCONN", "18@kfi"),
    ];
    let sizes = r#"for t in 0009:200 000a:800; do for f in total=1024 free=${t#*:} avail=${t#*:}; do
        echo "osc.my-fs-OST${t%:*}-osc-ffff888005b7b000.kbytes$f"; done; done"#;
    programs.add(
        "lctl",
        &format!(
            "case $* in *000b*) sleep 600 ;; *kbytes*) {sizes} ;; *) echo '{}' ;; esac",
            imports.concat()
        ),
    );
    programs.add(
        "lfs",
        r#"case $* in
            "getname /mnt/my-fs") echo my-fs-ffff888005b7b000 ;;
            getname*) echo "lfs getname: cannot get name for '$2': Inappropriate ioctl for device" >&2; exit 25 ;;
            df*) sleep 600 ;;
            "pool_list my-fs") printf 'Pools from my-fs:\nmy-fs.fast\n' ;;
            "pool_list my-fs.fast") printf 'Pool: my-fs.fast\nmy-fs-OST0009_UUID\nmy-fs-OST000a_UUID\n' ;;
        esac"#,
    );
    programs
}

#[test]
fn a_target_that_is_down_costs_only_its_own_fill() {
    let table = stdout(map(&slingshot()).arg("/mnt/my-fs/"));
    let rows: Vec<_> = table
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        rows,
        [
            "my-fs on /mnt/my-fs | Servers: 2 | MDTs: 0 | OSTs: 3",
            "SERVER NIDS PARTNERS TARGETS STATE POOLS SIZE FILL",
            "17@kfi 17@kfi - - standby - - -",
            "18@kfi 18@kfi 17@kfi OST[0009-000a] up fast 2.0 MiB [########..] 22-80%",
            "18@kfi 18@kfi 17@kfi OST000b down - ? ?",
        ]
    );
}

#[test]
fn a_path_that_is_not_lustre_and_a_nid_that_is_no_address_are_errors() {
    for (args, words) in [
        (&["/tmp"][..], "/tmp is not on a Lustre file system"),
        (&["/mnt/my-fs", "--servers"], "`18@kfi HOST`"),
    ] {
        let said = refusal(map(&slingshot()).args(args), 1);
        assert!(said.contains(words), "{said}");
    }
}

#[test]
fn a_client_of_each_version_finds_the_server_of_every_target() {
    for client in [
        "2.15.8/12-client-healthy/01/c1",
        "2.16.1/00-fresh-mount/00/c1",
        "2.17.0/12-client-healthy/01/c1",
    ] {
        let document = json(map(&lab(client).unwrap()).arg("/mnt/labfs"));
        let servers = [10, 10, 21, 21, 22, 22].map(|host| format!("192.0.2.{host}"));
        assert_eq!(column(&document, "server"), json!(servers), "{client}");
        assert_eq!(column(&document, "state"), json!(vec!["up"; 6]), "{client}");
    }
}

#[test]
fn every_lab_client_sees_three_servers() {
    for (client, mds) in [
        ("2.15.8/12-client-healthy/01/c1", "192.0.2.10"),
        ("2.15.8/12-client-healthy/01/c3", "192.0.2.138"),
        ("2.15.8/12-client-healthy/02/c1", "192.0.2.10"),
        ("2.17.0/12-client-healthy/01/c2", "192.0.2.10"),
        ("2.17.0/12-client-healthy/01/c4", "2001:db8::10"),
        ("2.17.0/12-client-healthy/02/c1", "192.0.2.10"),
    ] {
        let Some(programs) = lab(client) else { return };
        let document = json(map(&programs).arg("/mnt/labfs"));
        let (oss1, oss2) = ("192.0.2.21", "192.0.2.22");
        assert_eq!(
            column(&document, "server"),
            json!([mds, mds, oss1, oss1, oss2, oss2]),
            "{client}"
        );
        assert_eq!(column(&document, "state"), json!(vec!["up"; 6]), "{client}");
        assert_eq!(document["servers"].as_array().unwrap().len(), 3, "{client}");
        assert_eq!(
            document["targets"][2]["total_bytes"],
            3_933_700_u64 * 1024,
            "{client}"
        );
    }
}

#[test]
fn lab_outages_show_on_their_targets() {
    for (client, states) in [
        (
            "2.17.0/08a-ost-umount/01/c1",
            ["up", "up", "up", "down", "up", "up"],
        ),
        (
            "2.15.8/16-ost-deactivated/00/c1",
            ["up", "up", "up", "up", "up", "deactivated"],
        ),
        (
            "2.15.8/08b-oss-frozen/01/c1",
            [
                "connected",
                "connected",
                "connected",
                "connected",
                "down",
                "down",
            ],
        ),
    ] {
        let Some(programs) = lab(client) else { return };
        assert_eq!(
            column(&json(map(&programs).arg("/mnt/labfs")), "state"),
            json!(states),
            "{client}"
        );
    }
}

#[test]
fn a_large_site_maps_as_its_device_list_says() {
    let Some(site) = shared("field/nersc-cray") else {
        return;
    };
    let programs = Programs::default();
    programs.add(
        "lctl",
        &format!("[ $1 = dl ] && cat '{}/2017-lctl-dl-t.txt'", site.display()),
    );
    let getname = "echo snx11168-ffff881f71711400 /global/cscratch1";
    programs.add(
        "lfs",
        &format!(
            "case $1 in getname) {getname} ;; df) cat '{}/2017-lfs-df.txt' ;; esac",
            site.display()
        ),
    );

    let devices = std::fs::read_to_string(site.join("2017-lctl-dl-t.txt")).unwrap();
    let expected: BTreeMap<_, _> = (devices
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>()))
    .filter(|words| words.len() == 7 && words[3].starts_with("snx11168-"))
    .map(|words| (&words[3][..16], words[6]))
    .collect();
    assert_eq!(expected.len(), 5 + 248);
    let csv = stdout(map(&programs).args(["/global/cscratch1", "--format", "csv", "--no-header"]));
    let rows: Vec<Vec<_>> = csv.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(
        rows.iter()
            .map(|row| (row[0], row[2]))
            .collect::<BTreeMap<_, _>>(),
        expected
    );
    let ost_bytes: u64 = rows[5..]
        .iter()
        .map(|row| row[7].parse::<u64>().unwrap())
        .sum();
    assert_eq!(
        ost_bytes,
        29_763_608_416_864 * 1024,
        "the summary line of lfs df"
    );
}
