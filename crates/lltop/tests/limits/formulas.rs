//! Other people's text in CSV, where a spreadsheet would run it.

use crate::{Desk, JOB_STATS, LOST, job};

#[test]
fn a_job_id_stays_text() {
    let desk = Desk::default();
    for id in ["=1+1", "+1", "-1+1", "@SUM(A1)"] {
        desk.put("jobs", [JOB_STATS, &job(id)].concat());
        let csv = desk.text("lltop replay --numeric -t 0 --by jobid,job jobs --format csv");
        assert!(csv.contains(&format!(",'{id},'{id},")), "{csv}");
    }
}

#[test]
fn the_node_of_a_log_stays_text() {
    let desk = Desk::default();
    desk.put("=1+1/000000", LOST);
    let csv = desk.text("lltop logs =1+1/000000 --format csv");
    assert!(csv.contains("\nconnection_lost,'=1+1,"), "{csv}");
}

#[test]
fn the_path_of_a_layout_stays_text() {
    let desk = Desk::default();
    let layout =
        "lmm_stripe_count: 1\nlmm_stripe_size: 65536\nobdidx objid objid group\n3 9 0x9 0\n";
    desk.put("layout", format!("@SUM(A1)\n{layout}"));
    let csv = desk.text("lltop stripe --layout layout --size 1K --format csv");
    assert_eq!(csv, "ost,bytes,path\n3,1024,'@SUM(A1)\n");
}
