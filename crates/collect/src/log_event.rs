//! Turns a message of a kernel log into an event for a frame.

use std::sync::Arc;

use jiff::Timestamp;
use lltop_lustre::klog;
use lltop_lustre::name::TargetName;
use lltop_model::entity::Entity;
use lltop_model::log_event::{LogEvent, LogEventKind, LogHint};

/// A request dump is longer, and has what matters at its start.
const MAX_TEXT_CHARS: usize = 400;

/// The opcodes of a server's blocking, completion and glimpse callbacks, and the words with which it
/// evicts a client that ignores one.
const LOCK_CALLBACKS: [&str; 5] = [" o104->", " o105->", " o106->", " callback time", " AST "];

/// `None` for a message of no known kind.
pub(crate) fn event(message: klog::Event, host: &Arc<str>, time: Timestamp) -> Option<LogEvent> {
    let kind = match message.kind {
        klog::Kind::SlowReply => LogEventKind::SlowReply,
        klog::Kind::SentDelay => LogEventKind::SentDelay,
        klog::Kind::NetworkError => LogEventKind::NetworkError,
        klog::Kind::ConnectionLost => LogEventKind::ConnectionLost,
        klog::Kind::ConnectionRestored => LogEventKind::ConnectionRestored,
        klog::Kind::OperationFailed => LogEventKind::OperationFailed,
        klog::Kind::Evicted => LogEventKind::Evicted,
        klog::Kind::EvictedByRestart => LogEventKind::EvictedByRestart,
        klog::Kind::Evicting => LogEventKind::Evicting,
        klog::Kind::Sluggish => LogEventKind::Sluggish,
        klog::Kind::DataLost => LogEventKind::DataLost,
        klog::Kind::RecoveryStarted => LogEventKind::RecoveryStarted,
        klog::Kind::RecoveryFinished => LogEventKind::RecoveryFinished,
        klog::Kind::Watchdog => LogEventKind::Watchdog,
        klog::Kind::Lbug => LogEventKind::Lbug,
        klog::Kind::OutOfDevices => LogEventKind::OutOfDevices,
        klog::Kind::UnknownOst => LogEventKind::UnknownOst,
        klog::Kind::Other => return None,
    };
    let hint = message.hint.map(|hint| match hint {
        klog::Hint::ByAdministrator => LogHint::ByAdministrator,
        klog::Hint::Deactivated => LogHint::Deactivated,
        klog::Hint::Unmounted => LogHint::Unmounted,
        klog::Hint::BetweenServers => LogHint::BetweenServers,
        klog::Hint::ErrorReply => LogHint::ErrorReply,
    });
    let is_callback = LOCK_CALLBACKS.iter().any(|it| message.text.contains(it));
    let hint = hint.or(is_callback.then_some(LogHint::LockCallback));
    // The MGS is named like a target, and is neither an OST nor an MDT.
    let target = message
        .target
        .filter(|name| TargetName::parse(name).is_some());
    let entities = [
        target.map(|name| Entity::target(&name)),
        message.nid.map(|nid| Entity::Nid(nid.into())),
    ];
    Some(LogEvent {
        time,
        host: host.clone(),
        kind,
        hint,
        entities: entities.into_iter().flatten().collect(),
        job_id: message.job.map(Arc::from),
        skipped: message.skipped,
        text: message.text.chars().take(MAX_TEXT_CHARS).collect(),
    })
}
