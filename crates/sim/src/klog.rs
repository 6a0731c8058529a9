//! Six hours of a sick cluster's kernel logs, as `journalctl -o short-unix` prints them.
//!
//! | From | Fault |
//! |---|---|
//! | 5 h ago, for 10 min | `demo-OST0002` fails over |
//! | 4 h ago, for 3 min | a switch cuts `c[17-24]` off from every server |
//! | 3 h ago, until now | `demo-OST0005` is slow for `c[01-12]` |
//! | 2 h ago, until now | `c31` has a bad link |
//! | 8 min ago, until now | the server of `demo-OST0006` and `demo-OST0007` is down |

use std::ops::RangeInclusive;

const CLIENTS: u32 = 32;
const MINUTE: i64 = 60;
const HOUR: i64 = 3600;

const SLOW: &str = "timed out for slow reply";
const UNSENT: &str = "failed due to network error";

struct Journal {
    lines: Vec<(i64, String)>,
    requests: u64,
}

/// The log up to `now_s`, in epoch seconds. It is the same for the same time.
pub fn sick_cluster(now_s: i64) -> String {
    let mut journal = Journal {
        lines: Vec::new(),
        requests: 0,
    };
    let mut random = fastrand::Rng::with_seed(7);
    let mut each = |clients: RangeInclusive<u32>, at: i64| -> Vec<(u32, i64)> {
        clients
            .map(|client| (client, at + random.i64(0..20)))
            .collect()
    };

    for (client, at) in each(1..=CLIENTS, now_s - 6 * HOUR) {
        journal.client(client, at, "Lustre: Mounted demo-client");
    }

    let failover = now_s - 5 * HOUR;
    let back = failover + 10 * MINUTE;
    journal.say("oss2", failover, "Lustre: Failing over demo-OST0002");
    for (client, at) in each(1..=CLIENTS, failover + 10) {
        journal.request(client, at, 2, SLOW, "");
        journal.lost(client, at, 2);
        journal.restored(client, at + 9 * MINUTE, 2);
    }
    let recovery = "Lustre: demo-OST0002: Will be in recovery for at least 2:30, or until 32 clients reconnect";
    journal.say("oss2", back - MINUTE, recovery);
    let recovered = "Lustre: demo-OST0002: Recovery over after 1:00, of 32 clients 32 recovered and 0 were evicted.";
    journal.say("oss2", back, recovered);

    for (client, at) in each(17..=24, now_s - 4 * HOUR) {
        for ost in [0, 2, 4, 6] {
            journal.request(client, at, ost, UNSENT, "");
            journal.lost(client, at, ost);
            journal.restored(client, at + 3 * MINUTE, ost);
        }
    }

    for round in 0..18 {
        for (client, at) in each(1..=12, now_s - 3 * HOUR + round * 10 * MINUTE) {
            journal.request(client, at, 5, SLOW, "48213");
            journal.skipped(client, at, 9);
        }
    }

    for round in 0..58 {
        let (at, ost) = (now_s - 2 * HOUR + round * 2 * MINUTE, (round % 5) as u32);
        journal.request(31, at, ost, UNSENT, "48377");
        journal.lost(31, at, ost);
        journal.restored(31, at + 20, ost);
    }

    for (client, at) in each(1..=CLIENTS, now_s - 8 * MINUTE) {
        for ost in [6, 7] {
            journal.request(client, at, ost, UNSENT, "");
            journal.lost(client, at, ost);
        }
    }

    journal.lines.sort_by_key(|(at, _)| *at);
    journal.lines.into_iter().map(|(_, line)| line).collect()
}

fn device(client: u32, ost: u32) -> String {
    format!("demo-OST{ost:04x}-osc-ffff8880{client:04x}c000")
}

/// Each server has two OSTs.
fn nid(ost: u32) -> String {
    format!("192.0.2.{}@tcp", 21 + ost / 2)
}

impl Journal {
    const PLACE: &str = "Lustre: 149:0:(client.c:2289:ptlrpc_expire_one_request())";

    fn say(&mut self, node: &str, at: i64, text: &str) {
        self.lines
            .push((at, format!("{at}.000000 {node} kernel: {text}\n")));
    }

    fn client(&mut self, client: u32, at: i64, text: &str) {
        self.say(&format!("c{client:02}"), at, text);
    }

    fn request(&mut self, client: u32, at: i64, ost: u32, how: &str, job: &str) {
        self.requests += 64;
        let text = format!(
            "{} @@@ Request sent has {how}: [sent {sent}/real {sent}]  req@000000003b340546 x{}/t0(0) \
             o4->{}@{}:6/4 lens 488/448 e 0 to 1 dl {at} ref 2 fl Rpc:XQr/0/ffffffff rc 0/-1 job:'{job}'",
            Self::PLACE,
            1_885_522_391_350_528 + self.requests,
            device(client, ost),
            nid(ost),
            sent = at - 7,
        );
        self.client(client, at, &text);
    }

    fn skipped(&mut self, client: u32, at: i64, count: u32) {
        let text = format!("{} Skipped {count} previous similar messages", Self::PLACE);
        self.client(client, at, &text);
    }

    fn lost(&mut self, client: u32, at: i64, ost: u32) {
        let text = format!(
            "Lustre: {}: Connection to demo-OST{ost:04x} (at {}) was lost; in progress operations \
             using this service will wait for recovery to complete",
            device(client, ost),
            nid(ost)
        );
        self.client(client, at, &text);
    }

    fn restored(&mut self, client: u32, at: i64, ost: u32) {
        let (device, nid) = (device(client, ost), nid(ost));
        self.client(
            client,
            at,
            &format!("Lustre: {device}: Connection restored to {nid} (at {nid})"),
        );
    }
}
