//! Output of real Lustre, before and after a known workload.

use lltop_testkit::exporter::{Exporter, values};
use lltop_testkit::run::lltop;
use lltop_testkit::{Programs, fixture};

#[test]
fn a_write_of_64_mib_and_a_read_of_32_are_counted_once() {
    // On 2.16.1 the workload also writes 4 MiB to each of the four OSTs, in one request each.
    for (scenario, per_ost) in [
        ("2.15.8/02-write64-read32", 0),
        ("2.16.1/01-write64-read32", 1),
        ("2.17.0/02-write64-read32", 0),
    ] {
        let captures = fixture("lab").join(scenario);
        let written = (64 + 16 * per_ost) << 20;
        let programs = Programs::default();
        programs.add(
            "shell",
            r#"export SERVER="$1" PATH="${0%/*}:$PATH"; shift; exec sh -c "$*""#,
        );
        programs.add(
            "lctl",
            r#"cd -P "${0%/*}/now/$SERVER" || exit
            case $* in *exports*) cat exports.txt targets.txt ;; esac
            case $* in *job_stats*) cat job_stats.txt ;; esac"#,
        );
        let show = |step: &str| {
            let [draft, now] = ["draft", "now"].map(|name| programs.folder().join(name));
            std::os::unix::fs::symlink(captures.join(step), &draft).unwrap();
            std::fs::rename(draft, now).unwrap();
        };
        show("00");
        let shell = programs.folder().join("shell").display().to_string();
        let mut command = lltop("export -i0.3 --timeout=100 --numeric --no-sudo mds1,oss[1-2]");
        let exporter = Exporter::start(command.args(["--remote-shell", &shell]));
        exporter.scrape_until(|text| values(text, "lltop_server_up{") == [1.0; 3]);
        show("01");
        let expected = [
            ("lustre_write_bytes_total{", written),
            ("lustre_client_write_bytes_total{", written),
            ("lustre_write_samples_total{", 64 + 4 * per_ost),
            ("lustre_read_bytes_total{", 32 << 20),
            ("lustre_client_read_bytes_total{", 32 << 20),
        ];
        let is_right = |text: &str| {
            expected
                .iter()
                .all(|&(name, total)| values(text, name).iter().sum::<f64>() == f64::from(total))
        };
        let text = exporter.scrape_until(is_right);
        let clock = |text: &str| values(text, "lltop_last_reading")[0];
        let later = exporter.scrape_until(|later| clock(later) > clock(&text) + 1.0);
        assert!(is_right(&later), "{later}");
        let written = r#"lustre_write_bytes_total{fs="labfs",component="ost",target="labfs-OST0000",server="oss1"}"#;
        assert_eq!(
            values(&later, written),
            [f64::from((64 + 4 * per_ost) << 20)]
        );
        assert_eq!(values(&later, "lltop_skipped_lines_total"), [0.0; 3]);
    }
}
