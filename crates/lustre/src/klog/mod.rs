//! Lustre's messages in kernel logs, in whatever form the log was saved.
//!
//! [`events`] reads a whole text; [`Reader`] streams. Lustre limits its own rate by source line,
//! so a `Skipped N` may concern other targets than the message that it follows, and the end of a
//! burst is never reported: counts are lower bounds.

mod export;
mod header;
mod message;
mod reader;
mod recent;
mod stamp;
#[cfg(test)]
mod tests;

pub use message::{Hint, Kind, Message};
pub use reader::{Line, Reader};
pub use recent::Recent;
pub use stamp::{Stamp, Wall};

/// One message, with the count of the `Skipped N` line that followed it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    pub kind: Kind,
    pub hint: Option<Hint>,
    pub node: Option<String>,
    pub stamp: Stamp,
    pub target: Option<String>,
    pub nid: Option<String>,
    pub job: Option<String>,
    /// From `Lustre:` on. It is other people's text.
    pub text: String,
    pub skipped: u64,
}

/// Every message of Lustre and LNet in a log of any known form, in the log's order.
/// A `Skipped N` whose message is not in the log is left out.
pub fn events(log: &[u8]) -> Vec<Event> {
    let mut events: Vec<Event> = Vec::new();
    let mut recent = std::collections::HashMap::<Option<String>, Recent<usize>>::new();
    let mut take = |line: &Line<'_>| {
        let node = line.node.map(String::from);
        let recent = recent.entry(node.clone()).or_default();
        let message = &line.message;
        if let Some(skipped) = message.skipped {
            if let Some(event) = recent.take(line).and_then(|index| events.get_mut(index)) {
                event.skipped = skipped;
            }
            return;
        }
        recent.remember(line, events.len());
        events.push(Event {
            kind: message.kind,
            hint: message.hint,
            node,
            stamp: line.stamp,
            target: message.target.map(String::from),
            nid: message.nid.map(String::from),
            job: message.job.map(String::from),
            text: message.text.to_owned(),
            skipped: 0,
        });
    };
    let mut reader = Reader::default();
    reader.push(log, &mut take);
    reader.flush(&mut take);
    events
}

/// The time stamps that start a line of any program.
pub fn stamp(line: &[u8]) -> Stamp {
    header::Header::parse(&reader::front(line)).stamp
}
