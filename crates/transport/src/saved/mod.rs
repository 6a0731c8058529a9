//! Reads saved text, which may be compressed or contain a byte order mark, CRLF or colour codes.

mod clean;
mod labels;
mod reader;

pub(crate) use clean::drop_terminal_codes;
pub use labels::{Headings, is_rule, split_host_prefix};
pub use reader::{LineTooLong, Reader, read_text};
