//! What the runner needs of the computer that it runs on: folders, processes, sockets and time.

pub mod files;
pub mod machine;
pub mod network;
pub mod process;
pub mod wait;
