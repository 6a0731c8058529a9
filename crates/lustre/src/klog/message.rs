//! Classifies one message, and extracts the target, NID and job that it names.

use std::net::{Ipv4Addr, Ipv6Addr};

use memchr::{memchr, memchr_iter, memrchr};

/// The type of event that a message reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    /// A request was sent, but timed out waiting for its reply.
    SlowReply,
    /// A request timed out before it could be sent.
    SentDelay,
    /// A request failed because of a network error.
    NetworkError,
    /// This node lost its connection to a target.
    ConnectionLost,
    /// A connection was restored.
    ConnectionRestored,
    /// An operation on a target returned an error.
    OperationFailed,
    /// This node was evicted.
    Evicted,
    /// A server restarted and no longer knows this node. If it is the MGS, no data is lost.
    EvictedByRestart,
    /// This server evicted the client with the message's NID.
    Evicting,
    /// The network is slow to release the buffers of finished RPCs.
    Sluggish,
    /// This client discarded dirty pages, so written data was lost.
    DataLost,
    /// A target started recovery.
    RecoveryStarted,
    /// A target finished recovery.
    RecoveryFinished,
    /// A service thread made no progress for a long time.
    Watchdog,
    /// An internal assertion failed.
    Lbug,
    /// The node has reached its limit of OBD devices.
    OutOfDevices,
    /// A file's layout names an OST that this client does not know.
    UnknownOst,
    /// Any other message.
    Other,
}

impl Kind {
    /// The name used in JSON and CSV.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A detail that changes how an event should be interpreted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hint {
    /// An administrator requested the eviction.
    ByAdministrator,
    /// An administrator deactivated the target. Activating it again logs an eviction.
    Deactivated,
    /// The target was unmounted on this server.
    Unmounted,
    /// The client in this connection is itself a server, such as an MDT that connects to an OST.
    BetweenServers,
    /// The server replied with an error such as "no space", so the connection works.
    ErrorReply,
}

/// One parsed message, which borrows from its line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Message<'a> {
    /// The message, starting at its prefix such as `Lustre:`.
    pub text: &'a str,
    /// The prefix and the source code location, which a `Skipped N` line repeats.
    pub origin: &'a str,
    /// What happened.
    pub kind: Kind,
    /// More detail about what happened.
    pub hint: Option<Hint>,
    /// The target that it names, such as `labfs-OST0001` or `MGS`.
    pub target: Option<&'a str>,
    /// The NID of the other node.
    pub nid: Option<&'a str>,
    /// The job ID of the request, which is untrusted text.
    pub job: Option<&'a str>,
    /// The count of a `Skipped N` line, which belongs to an earlier message and is not an event
    /// itself.
    pub skipped: Option<u64>,
}

const PREFIXES: [&str; 4] = ["Lustre:", "LustreError:", "LNet:", "LNetError:"];

/// Text copied from mail or web pages often has this instead of a space.
pub(super) const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

pub(super) fn starts_message(text: &[u8]) -> bool {
    PREFIXES.iter().any(|prefix| {
        let rest = text.strip_prefix(prefix.as_bytes());
        rest.is_some_and(|rest| {
            rest.first().is_none_or(u8::is_ascii_whitespace) || rest.starts_with(NO_BREAK_SPACE)
        })
    })
}

impl<'a> Message<'a> {
    /// Parses a message. Returns `None` unless `text` starts with a prefix such as `LustreError:`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim_ascii_end();
        let rest = PREFIXES.iter().find_map(|p| text.strip_prefix(p))?;
        let body = after_location(rest.trim_ascii_start()).unwrap_or(rest);
        let origin = &text[..text.len() - body.len()];
        let body = after_code(body.trim_ascii_start());
        let mut message = Self {
            text,
            origin,
            kind: Kind::Other,
            hint: None,
            target: None,
            nid: None,
            job: None,
            skipped: skipped(body),
        };
        if message.skipped.is_none() {
            match body.strip_prefix("@@@ ") {
                Some(request) => message.read_request(request),
                None => message.read_sentence(body),
            }
        }
        Some(message)
    }

    /// Parses a request dump: `... o3->DEVICE@NID:6/4 lens ... job:'ID'`. Users control the job ID,
    /// so it is removed before anything else is matched.
    fn read_request(&mut self, body: &'a str) {
        let mut dump = body;
        let opening = memchr_iter(b'\'', body.as_bytes()).find(|&at| body[..at].ends_with("job:"));
        if let Some(at) = opening {
            dump = &body[..at];
            let quoted = &body[at + 1..];
            self.job = memrchr(b'\'', quoted.as_bytes())
                .map(|end| &quoted[..end])
                .filter(|job| !job.is_empty());
        }
        if let Some(how) = dump.strip_prefix("Request sent has ") {
            if how.starts_with("timed out for slow reply") {
                self.kind = Kind::SlowReply;
            } else if how.starts_with("timed out for sent delay") {
                self.kind = Kind::SentDelay;
            } else if how.starts_with("failed due to network error") {
                self.kind = Kind::NetworkError;
            }
        }
        let arrow = memchr_iter(b'>', dump.as_bytes()).find(|&at| dump[..at].ends_with('-'));
        if let Some(at) = arrow {
            let peer = &dump[at + 1..];
            let peer = &peer[..memchr(b' ', peer.as_bytes()).unwrap_or(peer.len())];
            // On a server, the arrow is followed by the client's name, not by a target.
            self.target = target(peer).filter(|_| !peer.contains("_UUID"));
            self.nid = nid(peer);
            self.hint = is_server_device(peer).then_some(Hint::BetweenServers);
        }
    }

    fn read_sentence(&mut self, body: &'a str) {
        let first = &body[..memchr(b' ', body.as_bytes()).unwrap_or(body.len())];
        let (device, sentence) = match first.strip_suffix(':') {
            Some(device) => (device, body[first.len()..].trim_ascii_start()),
            None => ("", body),
        };
        self.kind = kind(sentence);
        self.target = target(device).or_else(|| target(sentence));
        self.nid = nid(sentence);
        self.hint = match self.kind {
            Kind::Evicting if sentence.contains("strative request") => Some(Hint::ByAdministrator),
            Kind::Evicting if sentence.contains("-lwp-") || sentence.contains("-mdtlov") => {
                Some(Hint::BetweenServers)
            }
            Kind::OperationFailed if is_reply_from_server(sentence) => Some(Hint::ErrorReply),
            Kind::Other if sentence.ends_with("INACTIVE by administrator request") => {
                Some(Hint::Deactivated)
            }
            Kind::Other if sentence.starts_with("Failing over ") => Some(Hint::Unmounted),
            _ => is_server_device(device).then_some(Hint::BetweenServers),
        };
        match self.kind {
            // The NID in this message is the MGS's, and users control the path in it.
            Kind::DataLost => (self.target, self.nid) = (None, None),
            Kind::EvictedByRestart if sentence.starts_with("Evicted from MGS") => {
                self.target = Some("MGS");
            }
            _ => {}
        }
    }
}

/// Classifies a message mainly by how it starts, because later parts may contain text from users.
fn kind(sentence: &str) -> Kind {
    let starts = |phrase| sentence.starts_with(phrase);
    let has = |phrase| sentence.contains(phrase);
    if starts("Connection restored") {
        Kind::ConnectionRestored
    } else if starts("Connection to ") && has("was lost") {
        Kind::ConnectionLost
    } else if starts("operation ") && has(" failed")
        || starts("Communicating with ") && has(" failed")
        || starts("an error occurred while communicating with ")
    {
        Kind::OperationFailed
    } else if starts("This client was evicted") {
        Kind::Evicted
    } else if starts("Evicted from ") {
        Kind::EvictedByRestart
    } else if starts("Unregistering RPCs found") || starts("RPCs in \"Unregistering\" phase") {
        Kind::Sluggish
    } else if starts("dirty page discard") {
        Kind::DataLost
    } else if starts("### lock callback timer expired")
        || starts("A client on nid ") && has("was evicted")
        || starts("haven't heard from client")
        || starts("evicting ") && has("strative request")
    {
        Kind::Evicting
    } else if starts("Will be in recovery") {
        Kind::RecoveryStarted
    } else if starts("Recovery over after") {
        Kind::RecoveryFinished
    } else if (starts("Service thread pid") || starts("service thread pid")) && has("was inactive")
    {
        Kind::Watchdog
    } else if sentence.ends_with("LBUG") || starts("LBUG") {
        Kind::Lbug
    } else if starts("all ") && has("increase MAX_OBD_DEVICES") {
        Kind::OutOfDevices
    } else if starts("OST index ") && has("more than OST count") {
        Kind::UnknownOst
    } else {
        Kind::Other
    }
}

/// Whether the error code came from a working server. The listed codes mean that the target is
/// down, has evicted the client, or did not reply.
fn is_reply_from_server(sentence: &str) -> bool {
    let code =
        memrchr(b' ', sentence.as_bytes()).map(|at| sentence[at + 1..].trim_end_matches('.'));
    code.and_then(|code| code.parse::<i32>().ok())
        .is_some_and(|code| !matches!(code, -5 | -16 | -19 | -107 | -108 | -110 | -113))
}

/// Skips `149:0:(client.c:2289:ptlrpc_expire_one_request())`.
fn after_location(text: &str) -> Option<&str> {
    let digits = text
        .bytes()
        .position(|b| !b.is_ascii_digit() && b != b':')
        .filter(|&digits| digits > 0)?;
    let place = text[digits..].trim_ascii_start().strip_prefix('(')?;
    place[memchr(b')', place.as_bytes())?..].strip_prefix("))")
}

/// Skips a code such as `11-0: ` or `138-a: `.
fn after_code(text: &str) -> &str {
    let digits = text
        .bytes()
        .take(4)
        .take_while(u8::is_ascii_hexdigit)
        .count();
    match text.as_bytes()[digits..] {
        [b'-', check, b':', b' ', ..] if digits > 0 && check.is_ascii_hexdigit() => {
            &text[digits + 4..]
        }
        _ => text,
    }
}

fn skipped(body: &str) -> Option<u64> {
    let (count, rest) = body.strip_prefix("Skipped ")?.split_once(' ')?;
    // The kernel's count is an `int`. Keeping to 32 bits ensures that sums cannot overflow.
    let count = count.parse::<u32>().ok()?;
    rest.starts_with("previous similar").then_some(count.into())
}

/// Whether a device connects one server to another, such as `fs-OST0001-osc-MDT0000` or
/// `fs-MDT0000-lwp-OST0002`.
fn is_server_device(device: &str) -> bool {
    device.contains("-osc-MDT") || device.contains("-osp-") || device.contains("-lwp-")
}

/// The first target that `text` names.
fn target(text: &str) -> Option<&str> {
    if text.starts_with("MGC") || text == "MGS" {
        return Some("MGS");
    }
    let bytes = text.as_bytes();
    memchr_iter(b'T', bytes).find_map(|at| {
        let before = bytes[..at]
            .strip_suffix(b"-OS")
            .or_else(|| bytes[..at].strip_suffix(b"-MD"))?;
        let index = bytes.get(at + 1..at + 5)?;
        let whole = index.iter().all(u8::is_ascii_hexdigit)
            && !bytes.get(at + 5).is_some_and(u8::is_ascii_alphanumeric);
        let in_name = |b: &&u8| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-');
        let fs = before.iter().rev().take(65).take_while(in_name).count();
        if !whole || !(1..=64).contains(&fs) {
            return None;
        }
        let name = &text[before.len() - fs..at + 5];
        // The names of lock namespaces and sequence servers have a role before the target.
        let roles = ["filter-", "mdt-", "srv-", "ctl-", "cli-"];
        let bare = roles.iter().find_map(|role| name.strip_prefix(role));
        Some(bare.filter(|bare| bare.len() > 8).unwrap_or(name))
    })
}

/// The first NID in `text` that is not part of a device name such as `MGC192.0.2.1@tcp`.
fn nid(text: &str) -> Option<&str> {
    let bytes = text.as_bytes();
    memchr_iter(b'@', bytes).find_map(|at| {
        let after = bytes[at + 1..].iter().take(16);
        let network = &text[at + 1..][..after.take_while(|b| b.is_ascii_alphanumeric()).count()];
        let in_address = |b: &&u8| b.is_ascii_alphanumeric() || matches!(b, b'.' | b':');
        let length = bytes[..at]
            .iter()
            .rev()
            .take(48)
            .take_while(in_address)
            .count();
        let address = &text[at - length..at];
        let is_nid = match network.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "tcp" | "o2ib" | "efa" => {
                address.parse::<Ipv4Addr>().is_ok() || address.parse::<Ipv6Addr>().is_ok()
            }
            "lo" | "kfi" | "gni" | "gip" | "ptlf" | "bxi3f" => {
                address.parse::<u32>().is_ok() || address.parse::<Ipv4Addr>().is_ok()
            }
            _ => false,
        };
        is_nid.then(|| &text[at - length..=at + network.len()])
    })
}
