//! The name, format and tables of a node's database.

use braid_system::sqlite::Layout;

pub const LAYOUT: Layout = Layout {
    file: "node.db",
    application_id: i32::from_be_bytes(*b"bran"),
    schema: include_str!("schema.sql"),
    migrations: &[],
    damage_remedy: "move it aside and run `braid node init`",
};
