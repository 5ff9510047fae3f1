//! The name, format and tables of a skein's database.

use braid_system::sqlite::{Layout, Migration};

/// Describes the file, with every table but those of the index.
pub const LAYOUT: Layout = Layout {
    file: "skein.db",
    application_id: i32::from_be_bytes(*b"brai"),
    schema: include_str!("schema.sql"),
    migrations: &[Migration {
        statements: include_str!("migrations/2.sql"),
        stand_ins: include_str!("migrations/2-stand-ins.sql"),
    }],
    damage_remedy: "move it aside, and then run `braid sync`, or with no sync server `braid import` an export",
};

/// The statements that make the index. They are kept apart so that a repair can run them again.
pub const INDEX_SCHEMA: &str = include_str!("index/schema.sql");

/// The tables that [`INDEX_SCHEMA`] makes.
pub const INDEX_TABLES: [&str; 7] = ["strands", "records", "haystacks", "labels", "edges", "holds", "totals"];
