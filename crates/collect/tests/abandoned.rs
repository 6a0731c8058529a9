//! An answer that was cut leaves nothing behind.

use lltop_collect::ledger::{Ledger, Scope, Selection};

#[test]
fn a_value_at_the_cut_is_not_taken_for_the_next_answers_first() {
    let mut ledger = Ledger::new("oss".into(), Selection::default());
    ledger.feed(b"osd-zfs.fs-OST0000.filesfree=7\n");
    ledger.abandon();
    ledger.feed(
        b"osd-zfs.fs-OST0000.kbytesfree=9000\n\
          obdfilter.fs-OST0000.exports.0@lo.stats=\nsnapshot_time 1.0 secs.usecs\n",
    );
    let entry = ledger.commit(Scope::Clients, None).unwrap();
    assert_eq!(entry.clients.targets[0].free_kib, Some(9000));
}
