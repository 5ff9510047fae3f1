//! Shows that the suite can fail.
//!
//! Each check starts the runner again, on two scenarios, against a braid that has one fault. The faulty braid is also
//! the runner's executable: started under the name of a fault, it wraps a sound braid and breaks one behaviour.

mod checks;
mod faults;
mod faulty_braid;

pub use checks::run;
pub use faults::act_as_faulty_braid_if_named;
