//! The name, format and tables of a skein's database.

use braid_system::sqlite::{Layout, Migration};

/// Describes the file, with every table but those of [`INDEX_SCHEMA`].
pub const LAYOUT: Layout = Layout {
    file: "skein.db",
    application_id: i32::from_be_bytes(*b"brai"),
    schema: include_str!("schema.sql"),
    migrations: &[
        Migration {
            statements: include_str!("migrations/2.sql"),
            stand_ins: include_str!("migrations/2-stand-ins.sql"),
        },
        Migration { statements: FORMAT_3_SCHEMA, stand_ins: include_str!("migrations/3-stand-ins.sql") },
    ],
    damage_remedy: "move it aside, and then run `braid sync`, or with no sync server `braid import` an export",
};

/// The statements that make the index. They are kept apart so that a repair can run them again.
pub const INDEX_SCHEMA: &str = include_str!("index/schema.sql");

/// The tables that [`INDEX_SCHEMA`] makes.
pub const INDEX_TABLES: [&str; 7] = ["strands", "records", "haystacks", "labels", "edges", "holds", "totals"];

/// The statements that make the [late tables](super::index::late_tables) of the index.
pub const FORMAT_3_SCHEMA: &str = concat!(
    include_str!("migrations/3.sql"),
    include_str!("migrations/3-log.sql"),
    include_str!("migrations/3-words.sql")
);
/// The part of them that makes the log.
pub const LOG_SCHEMA: &str = include_str!("migrations/3-log.sql");
/// The part of them that makes the full-text index.
pub const WORDS_SCHEMA: &str = include_str!("migrations/3-words.sql");

/// Every document has changed since this revision.
pub const BEFORE_FIRST_REVISION: i64 = -1;
