//! The screen of Lustre load.
