//! What the runner needs of the computer that it runs on: folders, processes, sockets and time.

pub mod announcement;
pub mod files;
pub mod http_client;
pub mod machine;
pub mod network;
pub mod process;
pub mod wait;
