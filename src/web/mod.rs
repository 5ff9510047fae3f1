//! The web door, `braid ui`: pages for people, about a skein, a node, or both.
//!
//! A *page* answers a GET and only reads. An *action* answers the POST of a form and writes. Both are plain functions
//! that call the same operations as the command line. A request passes through these modules, in this order:
//!
//! | Module | Job |
//! |---|---|
//! | `guard` | Refuses a request that lacks the token or comes from another site |
//! | `routes` | Picks the page or action for the path |
//! | `handlers` | Runs it on a blocking thread, with the [`WebServer`] and the request's `fields`. `submissions` keeps a form from running twice |
//! | `tracker` or `sharing` | The pages and actions themselves, built from the pieces in `markup` |
//! | `responses`, with `frame` | Turns the result into a response, and takes the doc id out of it |
//!
//! Every page works without scripts. With those in `assets/`, an open page stays current.

mod action;
mod fields;
mod frame;
mod guard;
mod handlers;
mod hash;
mod logins;
mod markup;
mod page;
mod responses;
mod routes;
mod serve;
mod server;
mod sessions;
mod sharing;
mod submissions;
mod tracker;

pub(crate) use server::WebServer;
