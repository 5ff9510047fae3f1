//! The operations on one strand's own content: [`Show`], [`Create`], [`Update`] and [`AddComment`].

mod comment;
mod create;
mod fields;
mod show;
mod update;

pub use comment::{AddComment, Commented};
pub use create::Create;
pub use fields::ProseFields;
pub use show::{Show, Shown};
pub use update::{Clearable, Update};
