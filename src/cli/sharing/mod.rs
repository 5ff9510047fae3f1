//! What the commands for sharing tools have in common: reaching this installation's node, and pieces of their text.

mod node_access;
mod result_text;

pub use node_access::{
    change_and_send, change_warn_and_send, count_awaited_approvals, note_audiences, note_if_not_running, open_mailer,
    open_node, receive_and_read, scope_of_flag,
};
pub use result_text::{first_line, needs_fields, tool_result_text, tools_text};
