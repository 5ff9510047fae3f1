//! The relay, as its clients and its operator meet it: the real binary, on real sockets and databases.

/// Makes two tests of each function named, which must take a `&Database`: one on SQLite, and one on PostgreSQL.
macro_rules! test_on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(
                #[test]
                fn $test() {
                    super::$test(&super::Database::sqlite());
                }
            )*
        }

        mod postgres {
            $(
                #[test]
                #[ignore = "needs PostgreSQL"]
                fn $test() {
                    super::$test(&super::Database::postgres());
                }
            )*
        }
    };
}

mod bad_entries;
mod blindness;
mod certificates;
mod concurrency;
mod database_tls;
mod frame_proxy;
mod guards;
mod node_token;
mod operating;
mod outbound_proxies;
mod proxy_tls;
mod recording_proxy;
mod scaling_out;
mod shared_link;
mod silence;
mod storage;
