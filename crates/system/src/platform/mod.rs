//! All that differs between Linux, macOS and Windows. No other part of the product asks which of them it runs on.
//!
//! A rule that needs no call to the system is compiled everywhere and chosen with `cfg!`, so that its tests run on any
//! machine. `docs/platforms.md` describes the differences to users.

mod ancestors;
mod command_line;
mod files;
mod folders;
mod paths;
mod permissions;
mod process;
mod replace;
mod signals;
mod socket_owner;
mod terminal;

pub use ancestors::variable_names_of_ancestors;
pub use command_line::{join_command_line, split_command_line};
pub use files::{
    SQLITE_VFS_WITHOUT_LOCKS, file_identity, never_follow_link, rename, sync_folder, try_lock_as_sqlite_reader,
};
pub use folders::{HOME_VARIABLE, STATE_FOLDER_VARIABLE, UserFolders};
pub use paths::{canonicalize, verbatim};
pub use permissions::{
    MODE_COVERAGE, ModeCoverage, is_open_to_others, make_private, private_file_options, private_folder_builder,
    private_temporary_folder,
};
pub use process::{Ending, KillSwitch, Process, ProcessTree, SYSTEM_VARIABLES, find_program, spawn_tree};
pub use replace::replace_process;
pub use signals::listen_for_stop_signal;
pub use socket_owner::may_be_from_another_user;
pub use terminal::enable_terminal_colour;
