//! The one way in which a problem that does not end the run reaches the user.
//!
//! A warning is a `tracing` event with the target [`TARGET`]. The binary's subscriber prints it on
//! standard error, and holds it back while a screen is open. Events with any other target are
//! diagnostics, which appear only with `--verbose`.

use std::fmt::Display;

/// The `tracing` target of messages for the user.
pub const TARGET: &str = "user";

/// Tells the user. The message may have several lines, and may quote other people's text.
pub fn warn(message: impl Display) {
    tracing::warn!(target: TARGET, "{message}");
}

/// Like [`warn`], but silent while the message stays the same.
pub fn warn_of_changes() -> impl FnMut(String) {
    let mut last = String::new();
    move |message| {
        if message != last {
            warn(&message);
            last = message;
        }
    }
}
