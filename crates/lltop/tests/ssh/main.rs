//! The real binary through real ssh, sshd and sudo, with a stand-in `lctl` behind them.

mod access;
mod load;
mod site;
