//! The RPC counters of the NFS client and server. Each file exists once its module is loaded.

use lltop_model::node::Section;

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, Numbers};

pub const FILES: &str = "/proc/net/rpc/nfs /proc/net/rpc/nfsd";

pub fn read(
    response: &NodeResponse,
    meter: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    let client = response.lines("/proc/net/rpc/nfs").unwrap_or_default();
    let server = response.lines("/proc/net/rpc/nfsd").unwrap_or_default();
    match (client, server) {
        ([], []) => return Err(GroupError::NoNfs),
        ([], _) => meter.cause = Some("the NFS client is not loaded"),
        (_, []) => meter.cause = Some("the NFS server is not loaded"),
        _ => {}
    }
    let rpc = Numbers::after(client, "rpc ");
    // After the number of procedures come their counts. A version that is not loaded has no line.
    let (v3, v4) = (
        Numbers::after(client, "proc3 "),
        Numbers::after(client, "proc4 "),
    );
    let both = |in_v3, in_v4| {
        rpc.at(0)?;
        v3.at(in_v3)
            .unwrap_or(0)
            .checked_add(v4.at(in_v4).unwrap_or(0))
    };
    let served = Numbers::after(server, "rpc ").at(0);
    section.push(
        "",
        meter.rates(
            "",
            0,
            [rpc.at(0), both(7, 2), both(8, 3), rpc.at(1), served],
        ),
    );
    Ok(())
}
