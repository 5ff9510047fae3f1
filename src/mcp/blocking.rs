//! Runs work that blocks, away from the thread that serves the protocol.

use braid_base::error::{Result, UserError};

/// Runs `work` on a blocking thread.
///
/// A panic becomes an error, and so ends only its own request. Left to rmcp, that request would never be answered.
pub(super) async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(_panic) => {
            let error = UserError::new("internal error: braid failed on this request");
            Err(error.hint("the server's stderr has the details"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::run_blocking;

    #[tokio::test]
    async fn a_panic_becomes_an_error() {
        let result = run_blocking::<()>(|| panic!("a bug")).await;

        assert!(result.unwrap_err().message.starts_with("internal error"));
    }
}
