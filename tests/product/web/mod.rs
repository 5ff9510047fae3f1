//! `braid ui`, in a browser and over plain HTTP.

mod browser;
mod guards;
