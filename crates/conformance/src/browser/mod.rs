//! A [`Browser`] uses `braid ui` as a person would, by the words on its pages. It runs no scripts.

mod form;
mod html;
mod session;

pub use form::Entry;
pub use session::Browser;
