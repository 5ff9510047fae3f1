//! What a node's owner can do. Each operation is a method of [`Node`](crate::Node), and has its result type beside it.
//!
//! Each change is one transaction, so a refusal or a crash changes nothing. No operation reaches a relay. A door calls
//! [`Mailer::send_and_receive`](crate::Mailer::send_and_receive) before it reads, and after it changes something.
//!
//! The result types are the doors' JSON. Their doc comments would become descriptions in its schemas, which are part of
//! the product's interface, so those that are only for readers of the code have `#[schemars(description = "")]`.

pub mod calls;
pub mod capabilities;
mod lookup;
pub mod people;
pub mod publish;
pub mod servers;
mod terms;
mod warnings;
pub mod withdraw;

pub use warnings::{Warned, Warning};
