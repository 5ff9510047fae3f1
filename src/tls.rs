//! The cryptography behind every TLS client.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

/// Makes it the process's default too, which is where the HTTP client looks.
pub fn provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler to build")]
    let provider = rustls::crypto::ring::default_provider();
    provider.clone().install_default().ok();
    provider.into()
}
