//! The shutdown sequence through the public API, on a paused clock wherever one can be used.
//!
//! Declared hooks belong to the whole binary, so each test selects its own with `only`.

mod allowances;
mod deferring;
mod failures;
mod fixture;
mod inert;
mod isolation;
mod parameters;
mod stages;
mod state;
mod steps;
mod work;
