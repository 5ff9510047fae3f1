//! The relay, as its clients and its operator meet it: the real binary, on real sockets and databases.

/// Makes two tests of each function that takes a [`rig::Database`].
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $test() {
                super::$test(&super::Database::sqlite());
            })*
        }
        mod postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL"]
            fn $test() {
                super::$test(&super::Database::postgres());
            })*
        }
    };
}

mod bad_entries;
mod blindness;
mod guards;
mod node_token;
mod operating;
pub mod rig;
mod scaling_out;
mod storage;
mod tls;
