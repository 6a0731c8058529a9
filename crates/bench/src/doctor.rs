//! The memory of `lltop doctor` on stand-in clients with many imports and a full kernel log.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Functions in place of programs, so that a probe costs few processes.
const REMOTE_SHELL: &str = r#"{ echo "folder=${0%/*}"; cat <<'END'; exec cat; } | sh
timeout() {
    case $* in
    *dmesg*) cat "$folder/log" ;;
    *.import*) cat "$folder/imports" ;;
    *uptime*) echo 100000.00 1.00 ;;
    *'id -u'*) echo uid 0 ;;
    *date*) echo 1800000000 ;;
    esac
}
command() { echo "$2"; }
END
"#;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value_t = 2000)]
    nodes: usize,
    /// On each node
    #[arg(long, default_value_t = 500)]
    imports: usize,
    /// How many of them are disconnected
    #[arg(long, default_value_t = 16)]
    down: usize,
    /// The size of each node's kernel log
    #[arg(long, default_value_t = 2048)]
    log_kib: usize,
    /// For `ulimit -v`
    #[arg(long, default_value_t = 512)]
    cap_mib: usize,
}

fn imports(args: &Args) -> Result<String> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::new();
    for index in 0..args.imports {
        let target = format!("fs-OST{index:04x}");
        let device = format!("{target}-osc-ffff888005b7c000");
        let nid = format!("192.0.2.{}@o2ib", index / 8 % 250 + 1);
        let state = if index < args.down { "DISCONN" } else { "FULL" };
        let [wait, transno, rpcs] = [(); 3].map(|()| random.u32(..));
        writeln!(
            text,
            "osc.{device}.import=\nimport:\n    name: {device}\n    target: {target}_UUID\n    state: {state}\n    \
             connect_flags: [ write_grant, server_lock, version, request_portal, max_byte_per_rpc, early_lock_cancel, \
             adaptive_timeouts, lru_resize, alt_checksum_algorithm, fid_is_enabled, version_recovery, grant_shrink, full20, \
             layout_lock, 64bithash, object_max_bytes, jobstats, einprogress, grant_param, lvb_type, short_io, lfsck, bulk_mbits ]\n    \
             import_flags: [ replayable, pingable, connect_tried ]\n    connection:\n       failover_nids: [ {nid} ]\n       \
             current_connection: {nid}\n       connection_attempts: 3\n       generation: 2\n       in-progress_invalidations: 0\n    \
             rpcs:\n       inflight: 0\n       unregistering: 0\n       timeouts: 0\n       avg_waittime: {wait} usecs\n    \
             transactions:\n       last_replay: 0\n       peer_committed: {transno}\n       last_checked: {transno}\n    \
             write_data_averages:\n       bytes_per_rpc: {rpcs}\n\
             osc.{device}.active=1\nosc.{device}.state=\ncurrent_state: {state}\nstate_history:"
        )?;
        for step in 0..16 {
            let state = ["CONNECTING", "FULL"][step % 2];
            writeln!(
                text,
                " - [ {}, {state} ]",
                1_790_000_000 + 4000 * step + random.usize(..4000)
            )?;
        }
    }
    Ok(text)
}

fn kernel_log(bytes: usize) -> Result<String> {
    let mut random = fastrand::Rng::with_seed(2);
    let (mut text, mut seconds) = (String::new(), 0.0);
    while text.len() < bytes {
        seconds += random.f64();
        let (pid, request, xid) = (random.u16(..), random.u32(..), random.u64(..1 << 50));
        let (sent, ost) = (1_790_000_000 + seconds as u64, random.u8(..));
        writeln!(
            text,
            "[{seconds:12.6}] Lustre: {pid}:0:(client.c:2338:ptlrpc_expire_one_request()) @@@ Request sent has timed out for slow \
             reply: [sent {sent}/real {sent}]  req@ffff8880{request:08x} x{xid}/t0(0) o4->fs-OST{ost:04x}-osc-ffff888005b7c000@\
             192.0.2.1@o2ib:6/4 lens 488/448 e 0 to 1 dl {sent} ref 2 fl Rpc:XQr/0/ffffffff rc 0/-1 job:'dd.0'"
        )?;
    }
    Ok(text)
}

pub fn run(lltop: &Path, args: &Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (imports, log) = (imports(args)?, kernel_log(args.log_kib << 10)?);
    let input_mib = (args.nodes * (imports.len() + log.len())) as f64 / f64::from(1 << 20);
    for (name, text) in [
        ("imports", &*imports),
        ("log", &log),
        ("shell", REMOTE_SHELL),
    ] {
        fs::write(folder.path().join(name), text)?;
    }
    let capped = format!(r#"ulimit -v {} && exec "$@""#, args.cap_mib << 10);
    let output = Command::new("time")
        .args(["-f", "%M", "sh", "-c", &capped, "sh"])
        .arg(lltop)
        .args("doctor --check imports,kernel-log --format json --timeout 10m".split(' '))
        .arg(format!(
            "--remote-shell=sh {}/shell",
            folder.path().display()
        ))
        .arg(format!("n[1-{}]", args.nodes))
        .output()
        .context("GNU time is needed")?;
    let report = String::from_utf8_lossy(&output.stderr);
    let stdout = String::from_utf8_lossy(&output.stdout);
    let all_nodes = format!(r#""nodes":"n[1-{}]""#, args.nodes);
    ensure!(
        stdout.contains(&all_nodes) && !stdout.contains(r#""severity":"unknown""#),
        "not every node was judged: {report}{stdout:.600}"
    );
    let peak_kib: f64 = report.lines().last().unwrap_or_default().parse()?;
    println!(
        "{} nodes printed {input_mib:.0} MiB; lltop took {:.0} MiB at most, {:.3} of that",
        args.nodes,
        peak_kib / 1024.0,
        peak_kib / 1024.0 / input_mib
    );
    Ok(())
}
