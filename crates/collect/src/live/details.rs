//! The optional read of disk latency and request policies. The counters never depend on it.

use std::time::Duration;

use lltop_transport::Reply;
use lltop_transport::sudo::Obstacle;
use tokio::time::Instant;

use super::plan::Call;

/// sudo logs each refusal, and may mail it to root.
const RETRY_AFTER_REFUSAL: Duration = Duration::from_secs(3600);
const RETRY_AFTER_HANG: Duration = Duration::from_secs(600);
/// A real answer has about 10 kB for each target.
const MAX_BYTES: usize = 16 << 20;
const UNKNOWN: &str = "disk latency is unknown";

/// What one answer held of the optional read.
#[derive(Default)]
pub(super) struct Section {
    text: Vec<u8>,
    pub is_open: bool,
    reply: Option<Reply>,
}

impl Section {
    pub fn push(&mut self, lines: &[u8]) {
        if self.text.len() <= MAX_BYTES {
            self.text.extend_from_slice(lines);
        }
    }

    pub fn end(&mut self, reply: Reply) {
        (self.is_open, self.reply) = (false, Some(reply));
    }

    /// Empty unless it is complete.
    pub fn text(&self) -> &[u8] {
        match &self.reply {
            Some(reply) if !reply.was_cut() && self.text.len() <= MAX_BYTES => &self.text,
            _ => &[],
        }
    }
}

/// Decides whether the optional read is part of the next request.
#[derive(Default)]
pub(super) struct Details {
    retry_at: Option<Instant>,
    /// The last request timed out in this read. The next one shows whether the whole server hangs.
    has_hung: bool,
    is_server_down: bool,
    has_reported_refusal: bool,
}

impl Details {
    pub fn is_due(&self) -> bool {
        !self.has_hung
            && !self.is_server_down
            && self.retry_at.is_none_or(|at| Instant::now() >= at)
    }

    pub fn note_hang(&mut self) {
        self.has_hung = true;
    }

    /// The counters failed too, so the optional read was not at fault.
    pub fn note_failed_counters(&mut self) {
        self.is_server_down |= std::mem::take(&mut self.has_hung);
    }

    /// Takes the section that came with good counters, and returns what to tell the user.
    pub fn note_answer(&mut self, section: &Section) -> Option<String> {
        self.is_server_down = false;
        if std::mem::take(&mut self.has_hung) {
            self.retry_at = Some(Instant::now() + RETRY_AFTER_HANG);
            return Some(format!(
                "{UNKNOWN} for 10 minutes, because the read of brw_stats timed out"
            ));
        }
        let reply = section.reply.as_ref()?;
        if !matches!(Obstacle::of(reply), Some(Obstacle::SudoRefused(_))) {
            return None;
        }
        self.retry_at = Some(Instant::now() + RETRY_AFTER_REFUSAL);
        let is_news = !std::mem::replace(&mut self.has_reported_refusal, true);
        let rule = Call::details().rule_for(reply);
        is_news.then(|| format!("{UNKNOWN}; add this sudoers rule and restart lltop: {rule}"))
    }
}
