//! The transport against real shells, real sshd and real sudo.

mod saved;
mod sessions;
mod sshd;
mod sudo;
