//! Checks that a name is safe to pass to ssh or a shell.

use super::error::{Error, Problem};
use super::limits::MAX_NAME_BYTES;

/// Rejects a `host` or `user@host` that ssh or a shell could interpret as anything other than a
/// name.
pub fn check(host: &str) -> Result<(), Error> {
    check_name("host name", host)
}

/// Like [`check`], for a login name.
pub fn check_user(user: &str) -> Result<(), Error> {
    check_name("user name", user)
}

pub(super) fn check_name(what: &'static str, name: &str) -> Result<(), Error> {
    let why = if let Some(odd) = name
        .chars()
        .find(|&c| !u8::try_from(c).is_ok_and(is_name_byte))
    {
        Problem::InvalidCharacter(odd)
    } else if name.split('@').any(|part| part.starts_with('-')) {
        Problem::LeadingHyphen
    } else if name.split('@').any(str::is_empty) {
        Problem::MissingName
    } else if name.len() > MAX_NAME_BYTES {
        Problem::NameTooLong
    } else {
        return Ok(());
    };
    Err(Error::new(what, name, why))
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_' | b':' | b'@' | b'%')
}
