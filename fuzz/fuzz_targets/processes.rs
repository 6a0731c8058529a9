//! The sample of `lltop ps`, and the MDS's lists of open files. Shares stay between 0 and 1, and no
//! command line or path acts on the terminal.

#![no_main]

use lltop_collect::processes::{Response, Scope, processes};
use lltop_fuzz::show::{assert_harmless, assert_json_line, printed};
use lltop_lustre::fid::Fid;
use lltop_lustre::open_files;
use lltop_model::process::ProcessReport;
use lltop_output::trace::{self, write_page, write_processes_json};

lltop_fuzz::mutate_numbers!();

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut response = Response::default();
    response.add(input);
    let report = ProcessReport {
        processes: processes(&response, &"c1".into(), &Scope::default()).processes,
        ..ProcessReport::default()
    };
    for process in &report.processes {
        let files = process.files.iter().map(|it| it.use_share);
        for share in files.chain(process.waits.map(|it| it.share)) {
            assert!((0.0..=1.0).contains(&share), "{process:?}");
        }
    }
    let page = trace::processes::page(&report, 0);
    assert_harmless(&printed(|out| write_page(out, &page, true)));
    assert_json_line(&printed(|out| write_processes_json(out, &report, 0)));

    let mut exports = Vec::new();
    open_files::parse_into(&mut exports, input);
    for file in open_files::by_file(&exports) {
        assert_eq!(Fid::parse(&file.fid.to_string()), Some(file.fid));
    }
});
