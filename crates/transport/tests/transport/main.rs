//! The transport against real shells, real sshd and real sudo.

mod sessions;
