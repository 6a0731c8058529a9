//! Evidence, details and advice of doctor's checks.
//!
//! Hosts with equal evidence share one line of the report. So a value that differs from host to
//! host, such as an age or a pid, belongs in a [`DoctorDetail`] and not in the evidence.

mod advice;
mod connection;
mod detail;
mod health;
mod probe;
mod settings;
mod space;

pub use self::advice::*;
pub use self::connection::*;
pub use self::detail::*;
pub use self::health::*;
pub use self::probe::*;
pub use self::settings::*;
pub use self::space::*;
