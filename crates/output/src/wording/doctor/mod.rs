//! The sentences of doctor's findings. A message follows its subject and a colon, so it does not
//! repeat the subject.

pub mod advice;
pub mod connection;
pub mod detail;
pub mod health;
pub mod probe;
pub mod settings;
pub mod space;
