//! The only place where bytes become rates.
