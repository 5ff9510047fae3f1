//! The cryptography behind every TLS client.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

/// The provider that braid uses. This call also makes it the process's default, which is where the HTTP client looks.
pub fn provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler to build")]
    let provider = rustls::crypto::ring::default_provider();
    // This fails only if an earlier call has installed it already.
    provider.clone().install_default().ok();
    Arc::new(provider)
}
