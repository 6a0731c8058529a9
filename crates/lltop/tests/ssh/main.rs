//! The real binary through real ssh, sshd and sudo, with a stand-in `lctl` behind them.

mod access;
mod configuration;
mod host_keys;
mod load;
mod names;
mod site;
