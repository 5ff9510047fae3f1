//! Text on its way in from a file that a person saved, and on its way out to be read by one.

mod diff;
mod input;
mod json;
mod output;

pub use diff::{DiffLine, DiffPiece, changed_lines, mark_changed_words, signed_lines};
pub use input::{decode_by_bom, toml_error, utf8};
pub use json::{json_for_approval, json_name, parse_exact_json_object};
pub use output::{escape_controls, excerpt, is_control, shortened};
