//! The operations on strands' own content: [`Show`], [`Create`], [`Update`] and [`AddComment`].

mod comment;
mod create;
mod duplicates;
mod field_changes;
mod fields;
mod show;
mod update;

pub use comment::{AddComment, Commented};
pub use create::Create;
pub(super) use create::generate_unused_id;
pub use field_changes::{Clearable, FieldChanges};
pub use fields::ProseFields;
pub use show::{Link, Show, Shown};
pub use update::{Update, Updated};
