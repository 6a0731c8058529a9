//! What a client's counters add to a connection, under the names that servers use.

use lltop_lustre::stats::{Counter, Record, Scanner, Unit};
use lltop_model::delta::OpCount;
use lltop_model::mount::Connection;
use lltop_model::op::Op;
use lltop_model::target::Kind;

/// The changes to an MDT share one RPC, which `stats` leaves out and `md_stats` counts separately.
/// `create` is also `mkdir`, `mknod` and `symlink`, and `unlink` is also `rmdir`.
const CHANGES: [&str; 6] = ["create", "link", "rename", "setattr", "setxattr", "unlink"];

pub(crate) fn find<'a>(record: &'a Record, name: &str, scanner: &Scanner) -> Option<&'a Counter> {
    let mut counters = record.counters.iter();
    counters.find(|counter| scanner.name(counter.name) == name)
}

/// The operation of an RPC. Connecting and pinging do not count as load.
fn operation(rpc: &str, kind: Kind) -> Option<Op> {
    let bare = rpc.strip_prefix("ost_").or(rpc.strip_prefix("mds_"));
    Some(match bare.unwrap_or(rpc) {
        "obd_ping" | "connect" | "disconnect" => return None,
        lock if lock.starts_with("ldlm_") && lock.ends_with("_enqueue") => Op::ENQUEUE,
        "getattr_lock" => Op::GETATTR,
        "fallocate" if kind == Kind::Ost => Op::named("prealloc"),
        name => Op::named(name),
    })
}

/// Takes the increase of `stats`, and returns how many of its RPCs had no counter of their own.
pub(crate) fn add_rpcs(connection: &mut Connection, increase: &Record, scanner: &Scanner) -> u64 {
    let mut named = 0u64;
    for counter in increase.counters.iter().filter(|it| it.count > 0) {
        let cell = &mut connection.cell;
        // A negative sum of times comes from a wrap or a clock step.
        let is_timed = counter.unit == Unit::Micros && counter.sum.cast_signed() >= 0;
        match scanner.name(counter.name) {
            "req_waittime" if is_timed => {
                (connection.rpcs, connection.rpc_micros) = (counter.count, counter.sum);
            }
            "read_bytes" => {
                cell.read_bytes = counter.sum;
                cell.add_op(OpCount::untimed(Op::READ, counter.count));
            }
            "write_bytes" => {
                cell.write_bytes = counter.sum;
                cell.add_op(OpCount::untimed(Op::WRITE, counter.count));
            }
            name if name.starts_with("req") || name.ends_with("_bytes") => {}
            name if name.starts_with("mds_reint") => {}
            name => {
                named = named.saturating_add(counter.count);
                let Some(op) = operation(name, connection.target.kind()) else {
                    continue;
                };
                // `ost_read` and `ost_write` are the requests of the byte counters again.
                if op != Op::READ && op != Op::WRITE {
                    cell.add_op(OpCount::untimed(op, counter.count));
                }
                if is_timed {
                    connection.add_round_trips(OpCount {
                        op,
                        count: 0,
                        timed: counter.count,
                        micros: counter.sum,
                    });
                }
            }
        }
    }
    let cell = &connection.cell;
    connection.round_trips.retain(|it| cell.count(it.op) > 0);
    connection.rpcs.saturating_sub(named)
}

/// Takes the increase of `md_stats`, whose other counters repeat `stats` or are not RPCs.
pub(crate) fn add_changes(connection: &mut Connection, increase: &Record, scanner: &Scanner) {
    for counter in increase.counters.iter().filter(|it| it.count > 0) {
        let name = scanner.name(counter.name);
        if CHANGES.contains(&name) {
            let counted = OpCount::untimed(Op::named(name), counter.count);
            connection.cell.add_op(counted);
        }
    }
}

/// Without `md_stats`, changes are named after their RPC.
pub(crate) fn add_unnamed_changes(connection: &mut Connection, count: u64) {
    if count > 0 {
        let counted = OpCount::untimed(Op::named("reint"), count);
        connection.cell.add_op(counted);
    }
}
